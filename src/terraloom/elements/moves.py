"""What a resource's `move_*` and `import_from` methods record."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from terraloom.elements.provider import TerraformProvider
from terraloom.errors import SynthesisError, did_you_mean

if TYPE_CHECKING:
    from terraloom.synth.lowering import Lowering


class TerraformResourceMoveByTarget(NamedTuple):
    move_target: str
    index: str | float | None = None  # type: ignore[assignment]


class TerraformResourceMoveById(NamedTuple):
    from_: str
    to: str


class TerraformResourceImport(NamedTuple):
    id: str
    provider: TerraformProvider | None = None


def destination(lowering: Lowering, move: TerraformResourceMoveByTarget | str) -> str:
    if not isinstance(move, str):
        target = lowering.stack.move_targets.get_resource_by_target(move.move_target)
        return lowering.bare(target.fqn) + ("" if move.index is None else f"[{lowering.code(move.index)}]")
    address = lowering.bare(move)
    resource, known = re.sub(r"\[.*", "", address), lowering.index.addresses
    # The engine would follow a move to nowhere, and then destroy the object.
    if resource not in known and not resource.startswith("module.") and not lowering.stack._raw_overrides:
        raise SynthesisError(f"the stack has no {resource} to move to.", did_you_mean(resource, known))
    return address
