"""What every block of a configuration has: a name, an address, overrides and references to it."""

from __future__ import annotations

from _weakref import ref as weak_reference  # `weakref` itself takes longer to load than this module
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeGuard

from terraloom.document import merging
from terraloom.elements.features import ProviderFeature
from terraloom.errors import ConstructError, TerraloomError
from terraloom.expr import data, markers
from terraloom.expr.nodes import Attribute, Loop, Source
from terraloom.expr.refs import AnyRef, BoolRef, Kind, ListRef, MapRef, NumberRef, StringRef, list_of, map_of
from terraloom.tree.construct import Construct

if TYPE_CHECKING:
    from terraloom.elements.stack import TerraformStack
    from terraloom.synth.lowering import Lowering


def record_override(overrides: dict[str, Any], owner: Construct, path: str, value: object) -> dict[str, Any]:
    try:
        merging.add_override(overrides, path, data.snapshot(value))
    except TerraloomError as error:
        raise error.here(owner.node.path) from None
    return overrides


class TerraformElement(Construct):
    """A construct that writes part of its stack's configuration.

    Subclass it and define `to_terraform` for a block that has no class of its own.
    """

    # Defaults live on the class, so that an element costs only what it uses.
    _raw_overrides: dict[str, Any] | None = None
    _logical_id: str | None = None
    _has_static_id = False
    _attribute_nodes: dict[str, Attribute] | None = None
    _engine_features: tuple[str, ...] = ()
    # What stands before the logical id in the address; None if there is no address.
    _address_prefix: str | None = None
    _is_value: ClassVar[bool] = True
    _is_object: ClassVar[bool] = False

    def __init__(self, scope: Construct, id: str, element_type: str | None = None) -> None:
        Construct.__init__(self, scope, id)
        if self.node._stack is None:
            if scope is not None:
                scope.node.try_remove_child(self.node.id)
            raise self.node.error(
                f"a {type(self).__name__} must be inside a stack.",
                "Pass a TerraformStack, or a construct in one, as its scope.",
            )
        if element_type is not None:
            self._address_prefix = element_type

    @staticmethod
    def is_terraform_element(x: object) -> TypeGuard[TerraformElement]:
        return isinstance(x, TerraformElement)

    @property
    def cdktf_stack(self) -> TerraformStack:
        return self.node._stack  # type: ignore[return-value]

    @property
    def friendly_unique_id(self) -> str:
        """The element's name in the configuration and in state."""
        if (name := self._logical_id) is None:
            name = self.node.id if self._has_static_id else self.cdktf_stack.get_logical_id(self)
            object.__setattr__(self, "_logical_id", name)
        return name

    def override_logical_id(self, new_logical_id: str) -> None:
        """Choose the name. References that were taken earlier follow it."""
        if not isinstance(new_logical_id, str) or markers.has_marker(new_logical_id):
            raise ConstructError("a logical id must be a fixed string.").here(self.node.path)
        self._logical_id = new_logical_id

    def reset_override_logical_id(self) -> None:
        self._logical_id = None

    @property
    def _terraform_address(self) -> str | None:
        prefix = self._address_prefix
        return None if prefix is None else f"{prefix}.{self.friendly_unique_id}"

    @property
    def _repetition(self) -> Literal["count", "for_each", None]:
        return None

    @property
    def _loop(self) -> Loop | None:
        return None

    @property
    def fqn(self) -> Any:
        """A reference to the whole element."""
        return AnyRef(self._attribute(""))

    def __str__(self) -> str:
        # In an f-string a resource is a slip for one of its attributes, so synthesis must refuse the text.
        return markers.damaged_form(self.node.path) if self._is_object else super().__str__()

    def _as_value(self) -> Any:
        if self._address_prefix is None or not self._is_value:
            raise ConstructError(f"{self.node.path} is a {type(self).__name__}, which is not a value.")
        return self.fqn

    def _attribute(self, path: str) -> Attribute:
        if self._attribute_nodes is None:
            self._attribute_nodes = {}
        return self._attribute_nodes.get(path) or self._attribute_nodes.setdefault(
            path, Attribute(weak_reference(self), path)
        )

    def _reference(self, path: str, kind: Kind) -> Any:
        """A typed reference to a hand-written path. Of a repeated element, it lists every instance's."""
        path = path if path.startswith("[") else f".{path}"
        if markers.has_marker(path):
            return kind(Source(f"{self.fqn}{path}"))
        node = self._attribute(path)
        return ListRef(node, kind) if self._repetition and names_attribute(path) else kind(node)

    def _is_sensitive(self, path: str) -> bool:
        """Whether what is declared about this element, apart from its arguments, makes a path secret."""
        return False

    def add_override(self, path: str, value: object) -> None:
        """Change the written block. Strings are Terraform's template syntax; None deletes."""
        self._raw_overrides = record_override(self._raw_overrides or {}, self, path, value)

    def _register_provider_feature_usage(self, feature: ProviderFeature) -> None:
        self._engine_features = (*self._engine_features, feature.value)

    def _emit(self, lowering: Lowering) -> None:
        """Put this element's blocks into `lowering.config`."""

    def to_terraform(self) -> Any:
        """This element's part of the configuration."""
        return data.as_templates(self._lowered().config)

    def to_hcl_terraform(self) -> dict[str, Any]:
        return {"hcl": self._lowered().as_hcl()[0], "metadata": self.to_metadata()}

    def _lowered(self) -> Lowering:
        from terraloom.synth.lowering import lower_alone

        return lower_alone(self)

    def to_metadata(self) -> dict[str, Any]:
        return {"overrides": {self._address_prefix: list(self._raw_overrides)}} if self._raw_overrides else {}


def names_attribute(path: str) -> bool:
    """Whether a path starts with an attribute's name, and so does not pick an instance itself."""
    return path[:1] == "." and (path[1:2].isalpha() or path[1:2] == "_")


def fixed_index(key: object) -> str | None:
    """`[0]` or `["a"]`, for a key that is simple enough to be part of an attribute's path."""
    if type(key) is int and key >= 0:
        return f"[{key}]"
    return f'["{key}"]' if type(key) is str and key.replace("-", "_").isidentifier() else None


class AttributeGetters:
    """References to attributes by their Terraform path, such as `"rule[0].name"`."""

    def _reference(self, path: str, kind: Kind) -> Any:
        raise NotImplementedError

    def interpolation_for_attribute(self, terraform_attribute: str) -> Any:
        return self._reference(terraform_attribute, AnyRef)

    def get_string_attribute(self, terraform_attribute: str) -> str:
        return self._reference(terraform_attribute, StringRef)  # type: ignore[no-any-return]

    def get_number_attribute(self, terraform_attribute: str) -> float:
        return self._reference(terraform_attribute, NumberRef)  # type: ignore[no-any-return]

    def get_boolean_attribute(self, terraform_attribute: str) -> BoolRef:
        return self._reference(terraform_attribute, BoolRef)  # type: ignore[no-any-return]

    def get_list_attribute(self, terraform_attribute: str) -> ListRef[Any]:
        return self._reference(terraform_attribute, ListRef)  # type: ignore[no-any-return]

    def get_number_list_attribute(self, terraform_attribute: str) -> ListRef[float]:
        return self._reference(terraform_attribute, list_of(NumberRef))  # type: ignore[no-any-return]

    def get_any_map_attribute(self, terraform_attribute: str) -> MapRef[Any]:
        return self._reference(terraform_attribute, MapRef)  # type: ignore[no-any-return]

    def get_string_map_attribute(self, terraform_attribute: str) -> MapRef[str]:
        return self._reference(terraform_attribute, map_of(StringRef))  # type: ignore[no-any-return]

    def get_number_map_attribute(self, terraform_attribute: str) -> MapRef[float]:
        return self._reference(terraform_attribute, map_of(NumberRef))  # type: ignore[no-any-return]

    def get_boolean_map_attribute(self, terraform_attribute: str) -> MapRef[bool]:
        return self._reference(terraform_attribute, map_of(BoolRef))  # type: ignore[no-any-return]
