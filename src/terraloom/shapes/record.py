"""The literal form in which generated modules carry their schema."""

from typing import TypeAlias

# Raised whenever the form below changes, so that stale bindings fail with a clear message.
FORMAT = 1

# "string", "number", "bool" or "any"; the index of an object's shape in the module's table; or
# ("list" | "set" | "map", item). A tuple type is "any".
TypeRecord: TypeAlias = "str | int | tuple[str, TypeRecord]"

# Terraform's name, the Python name ("" if the same), the type, flags, least items, most items (0: no limit).
# Flags: r required, o optional, c computed, s sensitive, w write-only, d deprecated,
#        b nested block, p object-typed attribute (every key must be sent, so absent ones are null).
# A field with neither r nor o is read-only. A list or set block of at most one item is given as one object.
FieldRecord: TypeAlias = tuple[str, str, TypeRecord, str, int, int]

# The name of the struct class, and its fields. Shape 0 is the element's own, named for its Config class.
ShapeRecord: TypeAlias = tuple[str, tuple[FieldRecord, ...]]

# A provider function: Terraform's name, the Python name, the Python names of its parameters, the name of the
# variadic one ("" if none; it takes a list, as in CDKTF), and the result's type (an object is "any").
FunctionRecord: TypeAlias = tuple[str, str, tuple[str, ...], str, TypeRecord]
