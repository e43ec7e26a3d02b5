"""What every block of a configuration has: a name, an address, overrides and references to it."""

from __future__ import annotations

from typing import Any, ClassVar, TypeGuard

from terraloom.elements.emitter import Emitter
from terraloom.elements.nodes import EMPTY, BlockType, ElementNode, stack_of
from terraloom.errors import ConstructError
from terraloom.expr import data, markers
from terraloom.expr.refs import AnyRef, BoolRef, Kind, ListRef, MapRef, NumberRef, StringRef, list_of, map_of
from terraloom.project.features import ProviderFeature
from terraloom.tree.construct import Construct


def lowered_alone(construct: Construct) -> Any:
    """For CDKTF's `to_terraform()`: the one place where an element or a stack calls up into synthesis."""
    from terraloom.synth.lowering import lower_alone

    return lower_alone(construct)


class TerraformFile(Construct):
    """A scope whose blocks have their ids as their Terraform names, as the blocks of a `.tf` file do.

    `Vpc(file, "this")` is `aws_vpc.this` wherever the file stands in its stack, with no path and no hash, and
    blocks of different types may share an id. A block's `node.id` is its address. Other constructs in the
    file, and what they hold, are named as anywhere else.
    """


def _keeps_ids(scope: Construct) -> bool:
    node = scope.node
    is_check = isinstance(node, ElementNode) and node.block.section == "check"
    return isinstance(node.scope if is_check else scope, TerraformFile)


class TerraformElement(Construct):
    """A construct that writes part of its stack's configuration.

    Subclass it and define `to_terraform` for a block that has no class of its own. `element_type` is what
    stands before the name in its address. Raises `ConstructError` if `scope` is in no stack.
    """

    __node_class__ = ElementNode
    __block__: ClassVar[BlockType] = BlockType()
    node: ElementNode

    def __init__(self, scope: Construct, id: str, element_type: str | None = None) -> None:
        block = self.__block__ if element_type is None else self.__block__._replace(prefix=element_type)
        if (
            isinstance(scope, _MAY_KEEP_IDS)
            and _keeps_ids(scope)
            and isinstance(name := data.simplify(id), str)
        ):
            Construct.__init__(
                self, scope, name and f"{block.prefix or block.section or type(self).__name__}.{name}"
            )
            self.node.given_name = name
        else:
            Construct.__init__(self, scope, id)
        node = self.node
        node.block, node.name, node.values = block, None, EMPTY
        if node.region is None or "{" in node.path:
            try:
                stack_of(node)
            except ConstructError:
                if scope is not None:
                    scope.node.try_remove_child(node.id)
                raise

    @staticmethod
    def is_terraform_element(x: object) -> TypeGuard[TerraformElement]:
        """Whether `x` is a `TerraformElement`."""
        return isinstance(x, TerraformElement)

    @property
    def cdktf_stack(self) -> Any:
        """The `TerraformStack` that holds the element."""
        return self.node.region.host

    @property
    def friendly_unique_id(self) -> str:
        """The element's name in the configuration and in state."""
        node = self.node
        if node.name is None:
            node.name = node.given_name or (
                node.id if node.has_static_id else node.region.host.get_logical_id(self)
            )
        return node.name

    def override_logical_id(self, new_logical_id: str) -> None:
        """Choose the name. References that were taken earlier follow it."""
        if not isinstance(new_logical_id, str) or markers.has_marker(new_logical_id):
            raise ConstructError("a logical id must be a fixed string.").here(self.node.path)
        self.node.name = new_logical_id

    def reset_override_logical_id(self) -> None:
        """Go back to the name that follows from the element's path."""
        self.node.name = None

    @property
    def fqn(self) -> Any:
        """A reference to the whole element."""
        return AnyRef(self.node.attribute(""))

    def __str__(self) -> str:
        # In an f-string a resource is a slip for one of its attributes, so synthesis must refuse the text.
        return markers.damaged_form(self.node.path) if self.node.is_object else super().__str__()

    def __as_value__(self) -> Any:
        if self.node.block.prefix is None or not self.node.block.is_value:
            raise ConstructError(f"{self.node.path} is a {type(self).__name__}, which is not a value.")
        return self.fqn

    def __emit__(self, out: Emitter) -> None:
        """Put this element's blocks into the configuration."""

    def __is_secret__(self, names: tuple[str, ...]) -> bool:
        """Whether what is declared, apart from the arguments' values, makes this attribute secret."""
        return False

    def __reference__(self, path: str, kind: Kind) -> Any:
        return self.node.reference(path, kind)

    def add_override(self, path: str, value: object) -> None:
        """Change the written block. Strings are Terraform's template syntax; None deletes."""
        self.node.add_override(path, value)

    def _register_provider_feature_usage(self, feature: ProviderFeature) -> None:
        self.node.engine_features += (feature.value,)

    def to_terraform(self) -> Any:
        """This element's part of the configuration."""
        return data.as_templates(lowered_alone(self).config)

    def to_hcl_terraform(self) -> dict[str, Any]:
        """This element's part of the configuration as text under "hcl", and its "metadata"."""
        return {"hcl": lowered_alone(self).as_hcl()[0], "metadata": self.to_metadata()}

    def to_metadata(self) -> dict[str, Any]:
        """Which arguments are overridden, as CDKTF reports it."""
        return (
            {"overrides": {self.node.block.prefix: list(self.node.overrides)}} if self.node.overrides else {}
        )


_MAY_KEEP_IDS = (TerraformFile, TerraformElement)


class AttributeGetters:
    """References to attributes by their Terraform path, such as `"rule[0].name"`."""

    def __reference__(self, path: str, kind: Kind) -> Any:
        raise NotImplementedError

    def interpolation_for_attribute(self, terraform_attribute: str) -> Any:
        """A reference to the attribute at this path, of whatever type."""
        return self.__reference__(terraform_attribute, AnyRef)

    def get_string_attribute(self, terraform_attribute: str) -> str:
        """A reference to the attribute at this path, as a string."""
        return self.__reference__(terraform_attribute, StringRef)  # type: ignore[no-any-return]

    def get_number_attribute(self, terraform_attribute: str) -> float:
        """A reference to the attribute at this path, as a number."""
        return self.__reference__(terraform_attribute, NumberRef)  # type: ignore[no-any-return]

    def get_boolean_attribute(self, terraform_attribute: str) -> BoolRef:
        """A reference to the attribute at this path, as a bool."""
        return self.__reference__(terraform_attribute, BoolRef)  # type: ignore[no-any-return]

    def get_list_attribute(self, terraform_attribute: str) -> ListRef[Any]:
        """A reference to the attribute at this path, as a list."""
        return self.__reference__(terraform_attribute, ListRef)  # type: ignore[no-any-return]

    def get_number_list_attribute(self, terraform_attribute: str) -> ListRef[float]:
        """A reference to the attribute at this path, as a list of numbers."""
        return self.__reference__(terraform_attribute, list_of(NumberRef))  # type: ignore[no-any-return]

    def get_any_map_attribute(self, terraform_attribute: str) -> MapRef[Any]:
        """A reference to the attribute at this path, as a map."""
        return self.__reference__(terraform_attribute, MapRef)  # type: ignore[no-any-return]

    def get_string_map_attribute(self, terraform_attribute: str) -> MapRef[str]:
        """A reference to the attribute at this path, as a map of strings."""
        return self.__reference__(terraform_attribute, map_of(StringRef))  # type: ignore[no-any-return]

    def get_number_map_attribute(self, terraform_attribute: str) -> MapRef[float]:
        """A reference to the attribute at this path, as a map of numbers."""
        return self.__reference__(terraform_attribute, map_of(NumberRef))  # type: ignore[no-any-return]

    def get_boolean_map_attribute(self, terraform_attribute: str) -> MapRef[bool]:
        """A reference to the attribute at this path, as a map of bools."""
        return self.__reference__(terraform_attribute, map_of(BoolRef))  # type: ignore[no-any-return]
