"""Terraform configuration to Python."""

from terraloom.convert.project import Summary, convert_project, convert_source

__all__ = ["Summary", "convert_project", "convert_source"]
