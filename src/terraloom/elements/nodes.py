"""What terraloom keeps about each element and stack. It is on `.node`, out of a subclass's way."""

# No `from __future__ import annotations`: a NamedTuple would compile each, which costs start-up time.
from _weakref import ref as weak_reference  # `weakref` itself takes longer to load than this module
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple, TypeVar

from terraloom.document import merging
from terraloom.errors import ConstructError, TerraloomError
from terraloom.expr import data, markers
from terraloom.expr.nodes import Attribute, Data, Loop, Source
from terraloom.expr.refs import AnyRef, Kind, ListRef
from terraloom.project.file_names import CROSS_STACK_PREFIX
from terraloom.project.logical_ids import logical_id, short_hash
from terraloom.shapes import Shape
from terraloom.tree.construct import Node

# The context value at which relative paths start.
PROJECT_FOLDER = "terraloom:project-folder"
# The types of the metadata that `protect`, `unprotect` and `moved_from` attach.
PROTECT, MOVED_FROM = "@terraloom/protect", "@terraloom/moved-from"
Checked = TypeVar("Checked")
# Shared by all nodes, and so replaced and never changed.
EMPTY: Any = {}


class BlockType(NamedTuple):
    """What the elements of one class have in common. The class has it as `__block__`."""

    # The block's keyword, such as "resource", "variable" or "backend".
    section: str = ""
    # What stands before the name in an address; None if the block has no name.
    prefix: str | None = None
    # Whether an expression can name it, and whether it then has attributes.
    is_value: bool = True
    is_object: bool = False
    # The meta-arguments that its constructor takes, and the schema of the other arguments.
    settings: frozenset[str] = frozenset()
    shape: Shape | None = None
    # Makes the reference to one instance, under count or for_each.
    instance: Kind = AnyRef

    def of_type(self, name: str) -> "BlockType":
        """The same, for one type of resource."""
        return self._replace(prefix=name if self.section == "resource" else f"{self.section}.{name}")


class _Overridable(Node):
    # Defaults live on the class, so that a node costs only what it uses.
    overrides: dict[str, Any] = EMPTY

    def checked(self, check: Callable[[Any], Checked], value: object, argument: str = "") -> Checked:
        """`check(value)`, whose error names the caller's line, the construct and the argument."""
        try:
            return check(value)
        except TerraloomError as error:
            raise (error.inside(argument) if argument else error).here(self.path) from None

    def add_override(self, path: str, value: object) -> None:
        """Record a change to what is written."""
        self.overrides = self.overrides or {}
        self.checked(lambda given: merging.add_override(self.overrides, path, data.snapshot(given)), value)


class StackNode(_Overridable):
    """The node of a stack, which is a region of the tree."""

    def start_region(self) -> None:
        """Begin with no backend, no files and no links to other stacks."""
        super().start_region()
        self.backends: list[ElementNode] = []
        self.assets: list[Any] = []
        self.added_files: list[Any] = []
        self.local_modules: dict[Any, str] = {}  # The folder of each one that is called in place.
        # Output name to code, for what other stacks read here; and what this stack reads of others.
        self.exports: dict[str, str] = {}
        self.reads: dict[StackNode, tuple[ElementNode, set[str]]] = {}
        # Those of the outputs that it reads which are secret, where the configuration must not say so.
        self.unmarked_secrets: dict[StackNode, set[str]] = {}

    def export(self, identifier: str, code: str) -> str:
        """The name of the output that holds `code`. It is CDKTF's, unless another export has that name."""
        name = logical_id(f"{CROSS_STACK_PREFIX}{identifier}".replace("/", "--"))
        if self.exports.setdefault(name, code) != code:
            name = f"{name}_{short_hash(identifier)}"
            self.exports[name] = code
        return name


def stack_of(node: Node) -> StackNode:
    """The stack in which a construct is to have a name. Raises `ConstructError` if it can have none."""
    if markers.has_marker(node.path):
        named = next(scope.node for scope in node.scopes if markers.has_marker(scope.node.id))
        raise ConstructError(
            "an id cannot hold a reference: it names the construct before any value is known.",
            "Use a fixed id, and for_each to repeat a resource.",
        ).at(named.site, markers.readable(named.path))
    if not isinstance(node.region, StackNode):
        raise node.error(
            f"a {type(node.host).__name__} must be inside a stack.",
            "Pass a TerraformStack, or a construct in one, as its scope.",
        )
    return node.region


class ElementNode(_Overridable):
    """The node of an element. It is also what a reference to the element points at."""

    # What every element has. The rest has its default on the class, so most nodes need no dict.
    __slots__ = ("block", "name", "values")
    region: StackNode
    block: BlockType
    # The name in the configuration, once it is chosen or first asked for.
    name: str | None
    # What the name is unless it is overridden, if that does not follow from the path.
    given_name: str | None = None
    has_static_id = is_moved_away = False
    # Meta-arguments, and the other arguments under Terraform's names; both are checked.
    settings: Mapping[str, Any] = EMPTY
    values: dict[str, Data]
    # Whether `values` was changed in part since it was checked as a whole.
    is_changed = False
    engine_features: tuple[str, ...] = ()
    # So that reading an attribute again gives the same expression, at once.
    field_references: dict[object, Any] = EMPTY
    _attributes: dict[str, Attribute] = EMPTY

    @property
    def address(self) -> str:
        """Such as `random_pet.a`, `var.b`, `provider.google` or `terraform.backend`; "" if it has none."""
        section, prefix = self.block[:2]
        if prefix is not None:
            return f"{prefix}.{self.host.friendly_unique_id}"
        if section == "provider":
            return f"provider.{self.host.fqn}"
        return f"terraform.{section}" if section in ("backend", "encryption") else ""

    @property
    def enclosing_check(self) -> tuple[str, ...]:
        """For a data source that belongs to a check, the path of the check's block."""
        check = self.scope.node if self.scope and self.block.section == "data" else None
        is_check = isinstance(check, ElementNode) and check.block.section == "check"
        return ("check", check.host.friendly_unique_id) if check and is_check else ()

    @property
    def is_object(self) -> bool:
        """Whether it is a resource or the like, of which a program means an attribute."""
        return self.block.is_object

    @property
    def repetition(self) -> Literal["count", "for_each", None]:
        """What gives the element several instances, overrides included."""
        if not self.settings and not self.overrides:
            return None
        given = (
            merging.table_at({**self.settings, **self.overrides}) if "count" in self.block.settings else ()
        )
        return "for_each" if "for_each" in given else "count" if "count" in given else None

    @property
    def loop(self) -> Loop | None:
        """The loop of its `for_each`."""
        return self.settings["for_each"].loop if "for_each" in self.settings else None

    @property
    def stated_values(self) -> list[Data]:
        """What the program itself says that it may hold: a variable's default, or a local's expression."""
        key = {"variable": "default", "locals": "expression"}.get(self.block.section)
        given = merging.table_at({**self.settings, **self.values, **self.overrides}) if key else {}
        return [given[key]] if key in given else []

    def flag(self, name: str) -> bool:
        """Whether a setting such as `sensitive` is on, overrides included."""
        flag = self.overrides.get(name, self.settings.get(name))
        return flag is True or (type(flag) is str and flag == "true")

    def attribute(self, path: str) -> Attribute:
        """The expression for a path such as `.rule[0].name`; "" is the whole element."""
        if (attribute := self._attributes.get(path)) is None:
            self._attributes = self._attributes or {}
            attribute = self._attributes[path] = Attribute(weak_reference(self), path)
        return attribute

    def reference(self, path: str, kind: Kind) -> Any:
        """A typed reference to a hand-written path. Of a repeated element, it lists every instance's."""
        path = path if path.startswith("[") else f".{path}"
        if markers.has_marker(path):
            return kind(Source(f"{self.host.fqn}{path}"))
        attribute = self.attribute(path)
        return ListRef(attribute, kind) if self.repetition and names_attribute(path) else kind(attribute)


def names_attribute(path: str) -> bool:
    """Whether a path starts with an attribute's name, and so does not pick an instance itself."""
    return path[:1] == "." and (path[1:2].isalpha() or path[1:2] == "_")


def fixed_index(key: object) -> str | None:
    """`[0]` or `["a"]`, for a key that is simple enough to be part of an attribute's path."""
    if type(key) is int and key >= 0:
        return f"[{key}]"
    return f'["{key}"]' if type(key) is str and key.replace("-", "_").isidentifier() else None
