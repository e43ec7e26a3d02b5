"""Terraform's blocks, backends and assets."""
