"""What a resource's `move_*` and `import_from` methods record."""

from __future__ import annotations

import re
from typing import NamedTuple

from terraloom.elements.emitter import Emitter
from terraloom.elements.nodes import ElementNode
from terraloom.elements.provider import TerraformProvider, provider_name
from terraloom.errors import SynthesisError, did_you_mean
from terraloom.expr.nodes import Data


class TerraformResourceMoveByTarget(NamedTuple):
    """A move to the resource that has this move target, or to its instance at `index`."""

    move_target: str
    index: str | float | None = None  # type: ignore[assignment]


class TerraformResourceMoveById(NamedTuple):
    """A move from one address to another."""

    from_: str
    to: str


class TerraformResourceImport(NamedTuple):
    """The id of the object to adopt, and the provider that reads it."""

    id: str
    provider: TerraformProvider | None = None


def emit_import(node: ElementNode, out: Emitter, id: Data, provider: TerraformProvider | None) -> None:
    """The `import` block that fills an element from an existing object."""
    chosen = {"provider": provider_name(provider, node)} if provider else {}
    out.append("import", out.expressions({"id": id}) | {"to": node.address} | chosen)


def destination(node: ElementNode, out: Emitter, move: TerraformResourceMoveByTarget | str) -> str:
    """The address to which a resource hands its state."""
    if not isinstance(move, str):
        return out.address(node.region.host.move_targets.get_resource_by_target(move.move_target), move.index)
    address = out.address(move)
    resource, known = re.sub(r"\[.*", "", address), out.addresses()
    # The engine would follow a move to nowhere, and then destroy the object.
    if resource not in known and not resource.startswith("module.") and not node.region.overrides:
        raise SynthesisError(f"the stack has no {resource} to move to.", did_you_mean(resource, known))
    return address
