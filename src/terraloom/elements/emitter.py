"""How elements and synthesis meet.

Synthesis reads an element's `node` (see `nodes.py`) and calls two methods of the element:

- `__emit__(out)` puts its blocks into the stack's configuration, through the `Emitter` below.
- `__is_secret__(names)` says whether an attribute is declared secret, for a reader in another stack.

The engine reads a JSON string in a different way in each position, so every value passes through the method
that is named for its position.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from terraloom.elements.nodes import ElementNode
from terraloom.expr.nodes import Data
from terraloom.project.features import Targets


class Emitter(Protocol):
    """The configuration of one stack, while it is being filled."""

    # The engines that the stack must work on.
    targets: Targets
    # Whether the element's plain strings are read as CDKTF reads them.
    reads_templates: bool

    def expressions(self, values: dict[str, Data]) -> dict[str, Any]:
        """Checked values, where the engine evaluates `${...}`."""

    def arguments(self, values: Mapping[str, object]) -> dict[str, Any]:
        """The same, for values that no schema has checked. None leaves one out."""

    def literals(self, values: dict[str, Data]) -> dict[str, Any]:
        """Values that the engine takes as they are written. A reference is refused."""

    def overrides(self, values: dict[str, Data]) -> dict[str, Any]:
        """Values whose strings are template syntax, and whose loops may be written by hand."""

    def overridden(self, node: ElementNode, body: dict[str, Any]) -> dict[str, Any]:
        """`body`, after the element's overrides have changed it."""

    def address(self, value: object, key: Data = None) -> str:
        """An address or a name in this stack, where the engine takes no `${...}`. `key` picks an instance."""

    def depends_on(self, dependencies: Sequence[object]) -> dict[str, list[str]]:
        """The `depends_on` argument. A dependency in another stack orders the two stacks instead."""

    def section(self, *path: str) -> dict[str, Any]:
        """The table at a path of the configuration, made if it is not there."""

    def blocks_like(self, node: ElementNode, inside: tuple[str, ...] = ()) -> Any:
        """The blocks of an element's section and type: a table by name, or for providers a list."""

    def append(self, section: str, block: dict[str, Any]) -> None:
        """Add a block that has no name, such as `moved`."""

    def name_output(self, construct_path: str, name: str) -> None:
        """Note which output a construct became."""

    def addresses(self) -> Mapping[str, ElementNode]:
        """Everything that the stack declares."""

    def lacks_provider(self, name: str) -> bool:
        """Whether the stack must declare this provider and does not."""
