"""A stack's metadata.json: what commands must know of it, so that none reads the program or parses HCL."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from terraloom.elements.backends.backend import STATE_FOLDER
from terraloom.elements.nodes import ElementNode
from terraloom.errors import describe_site
from terraloom.synth.lowering import Lowering
from terraloom.synth.protection import protection_notes

if TYPE_CHECKING:
    from terraloom.project.manifest import StackMetadata


def stack_metadata(lowering: Lowering, with_outline: bool) -> StackMetadata:
    """`with_outline` is for HCL output."""
    index, config = lowering.index, lowering.config
    kind, settings = lowering.backend()
    line = lowering.linker.line_of
    metadata: StackMetadata = {
        "metadata": config.get("//", {}).get("metadata", {}),
        "outputs": lowering.output_names,
        "backend": {"type": kind, "config": settings},
        "reads": {
            producer.id: {"dataSource": state.host.friendly_unique_id, "outputs": sorted(names)}
            for producer, (state, names) in index.stack.reads.items()
        },
        "constructs": {address: (node.path, line(node)) for address, node in index.addresses.items()},
        "scopes": {node.path: line(node) for node in index.scopes},
        "notes": _notes(lowering),
    }
    for address in metadata["notes"].keys() - index.addresses.keys():
        metadata["constructs"][address] = index.owner(address).path, line(index.owner(address))
    for producer, names in index.stack.unmarked_secrets.items():
        metadata["reads"][producer.id]["secrets"] = sorted(names)
    if features := lowering.features:
        metadata["features"] = {
            name: f"{describe_site(node.site)}: {node.path}" for name, node in features.items()
        }
    if root := _root_of_states(lowering):
        metadata["root"] = root
    if with_outline:
        metadata["outline"] = _outline(config)
    return metadata


def _notes(lowering: Lowering) -> dict[str, dict[str, list[object]]]:
    own = [
        (node.address, entry.type, entry.data)
        for node in lowering.index.annotated
        for entry in node.metadata
        if entry.type.startswith("terraloom:") and isinstance(node, ElementNode) and node.address
    ]
    notes: dict[str, dict[str, list[object]]] = {}
    for address, kind, data in [*own, *protection_notes(lowering.index, lowering.config)]:
        notes.setdefault(address, {}).setdefault(kind, []).append(data)
    return notes


def _root_of_states(lowering: Lowering) -> str | None:
    """The project's folder, if the stack's state or one that it reads is named by a path below it."""
    root = lowering.stack.context.get(STATE_FOLDER)
    readers = [state.values for state, _ in lowering.stack.reads.values()]
    places = [lowering.backend(), *((each.get("backend"), each.get("config", {})) for each in readers)]
    paths = [settings.get("path") for kind, settings in places if kind == "local"]
    is_below = root and any(type(path) is str and path.startswith(os.path.join(root, "")) for path in paths)
    return root if is_below else None


def _outline(config: dict[str, Any]) -> dict[str, Any]:
    calls = {
        name: {key: call.get(key) for key in ("source", "version")}
        for name, call in config.get("module", {}).items()
    }
    names = ["terraform", "provider", "variable", "import"]
    # The backend and the encryption may read locals, and commands then work them out before the engine does.
    names += ["locals"] if "${" in repr(config.get("terraform")) else []
    return {name: config[name] for name in names if name in config} | {"module": calls}
