"""Constructs and aspects, which know no Terraform class."""
