"""The document model in Terraform's native syntax."""

from terraloom.document.hcl._blocks import write_hcl
from terraloom.document.hcl._language import Layout

__all__ = ["Layout", "write_hcl"]
