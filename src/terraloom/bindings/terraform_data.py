"""`terraform_data`, the one resource that the engines have without any provider."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Unpack

from terraloom.bindings.elements import Resource
from terraloom.bindings.fields import Attr
from terraloom.bindings.namespace import define
from terraloom.shapes import Struct
from terraloom.shapes.record import FORMAT
from terraloom.tree.construct import Construct

if TYPE_CHECKING:
    from terraloom.elements.argument_types import MetaArguments

    class DataConfig(Struct):
        """The keyword arguments of `DataResource`, as one value."""

        def __getattr__(self, name: str) -> Any: ...

    class DataResource(Resource):
        """Keeps `input` in state and gives it back as `output`.

        A change of `triggers_replace` replaces it.
        """

        id: Attr[str, str]
        input: Attr[Any, object]
        output: Attr[Any, object]
        triggers_replace: Attr[Any, object]
        input_input: Any
        triggers_replace_input: Any

        def __init__(
            self,
            scope: Construct,
            id: str,
            *,
            input: object = None,
            triggers_replace: object = None,
            **meta: Unpack[MetaArguments],
        ) -> None: ...
        def reset_input(self) -> None:
            """Leave `input` out."""

        def reset_triggers_replace(self) -> None:
            """Leave `triggers_replace` out."""


_FIELDS = (
    ("id", "", "string", "c", 0, 0),
    ("input", "", "any", "o", 0, 0),
    ("output", "", "any", "c", 0, 0),
    ("triggers_replace", "", "any", "o", 0, 0),
)
define(
    globals(),
    FORMAT,
    kind="resource",
    type="terraform_data",
    name="DataResource",
    provider=("terraform", "terraform.io/builtin/terraform", None),
    shapes=(("DataConfig", _FIELDS),),
)
DataResource.terraform_generator_metadata = None
# What `help()` shows. Type checkers read the docstrings above.
DataResource.__doc__ = "The `terraform_data` resource, which keeps `input` in state and gives it as `output`."
globals()["__getattr__"]("DataConfig").__doc__ = "The keyword arguments of `DataResource`, as one value."
