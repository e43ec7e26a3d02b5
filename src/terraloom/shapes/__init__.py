"""What a block accepts, and the checks that turn a caller's arguments into Terraform-named data."""

from terraloom.shapes.shape import Field, FieldType, Shape
from terraloom.shapes.struct import Struct

__all__ = ["Field", "FieldType", "Shape", "Struct"]
