"""What a resource's `move_*` and `import_from` methods record."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from terraloom.elements.emitter import Emitter
from terraloom.elements.nodes import ElementNode
from terraloom.elements.provider import TerraformProvider, provider_name
from terraloom.errors import FieldError, SynthesisError, did_you_mean
from terraloom.expr import data
from terraloom.expr.nodes import Call, Data, For, Loop, LoopVariable
from terraloom.expr.refs import AnyRef, ListRef, MapRef, Ref

_IMPORTS = {
    None: "Pass one id.",
    "count": "Pass a list with an id, or None, for each instance; or use TerraformImport.",
    "for_each": "Pass a dict from keys to ids, or an id made from the iterator; or use TerraformImport.",
}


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
    """The `import` blocks that fill an element, or its instances, from existing objects."""
    chosen = {"provider": provider_name(provider, node, out)} if provider else {}
    for block in _import_blocks(node, out, id):
        if "for_each" in block:
            out.targets.require("import with for_each")
        out.append("import", block | chosen)


def _import_blocks(node: ElementNode, out: Emitter, id: Data) -> list[dict[str, Any]]:
    repetition, count = (
        node.repetition,
        node.overrides.get("count", data.snapshot(node.settings.get("count"))),
    )
    if (isinstance(id, dict) and repetition != "for_each") or (
        isinstance(id, list) and repetition != "count"
    ):
        raise FieldError(
            "import_from takes a dict only under for_each, and a list only under count.", _IMPORTS[repetition]
        )
    if isinstance(id, ListRef):
        # OpenTofu takes a tuple here, and no list.
        id = ListRef(For(loop := Loop(id), AnyRef(LoopVariable(loop, is_key=False))))
    if isinstance(id, ListRef | MapRef):
        return [
            out.expressions({"for_each": id}) | {"id": "${each.value}", "to": f"{node.address}[each.key]"}
        ]
    if isinstance(id, dict | list):
        if type(count) is int and len(id) > count:
            raise FieldError(f"import_from has {len(id)} ids, and count is {count}.", _IMPORTS["count"])
        keys = _fixed_keys(node)
        if keys is not None and (
            key := next((each for each in id if "{" not in each and each not in keys), "")
        ):
            raise FieldError(f'import_from names "{key}", which for_each lacks.', did_you_mean(key, keys))
        ids = id.items() if isinstance(id, dict) else enumerate(id)
        return [
            out.expressions({"id": each}) | {"to": out.address(node.address, key)}
            for key, each in ids
            if each is not None
        ]
    block = out.expressions({"id": id})
    if repetition is None or (repetition == "count" and type(count) is int and count == 1):
        return [block | {"to": node.address + ("[0]" if repetition else "")}]
    if node.loop and re.search(r"\$\{.*\beach\.(?:key|value)\b", str(block["id"]), re.DOTALL):
        return [block | out.expressions({"for_each": node.loop.keyed}) | {"to": f"{node.address}[each.key]"}]
    raise FieldError(f"import_from has one id, and the resource has {repetition}.", _IMPORTS[repetition])


def _fixed_keys(node: ElementNode) -> set[str] | None:
    """The keys of an element's instances, if the program has written them out."""
    keys: Any = node.loop.keyed if node.loop and "for_each" not in node.overrides else None
    if isinstance(keys, Ref) and isinstance(call := keys.__node__, Call) and call.name == "toset":
        keys = call.arguments[0]
    is_fixed = type(keys) in (list, dict) and all(type(key) is str and "{" not in key for key in keys or ())
    return set(keys or ()) if is_fixed else None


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
