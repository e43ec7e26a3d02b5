"""The document model in Terraform's native syntax."""

from terraloom.document.hcl._blocks import write_hcl
from terraloom.document.hcl._language import ONLY_ATTRIBUTES, Layout

__all__ = ["ONLY_ATTRIBUTES", "Layout", "write_hcl"]
