"""Configuration that an engine generated for imports. Only a comment above each block says what it adopts."""

from __future__ import annotations

import ast
import re
from contextlib import suppress

from terraloom.document.hcl.syntax import Attribute, Block, Keyword, Name, text

# Stands among a resource's arguments, where no real one can have this name.
IMPORT_ID = "<import>"
_BANNER = re.compile(
    r" (?:__generated__ by (?:OpenTofu|Terraform)|Please review these resources and move them .*)"
)
_ORIGIN = re.compile(r' __generated__ by (?:OpenTofu|Terraform) from ("(?:[^"\\]|\\.)*")')


def keep_imports(module: Block) -> list[str]:
    """Give each generated resource its import, and put them in order. Returns what the user should know."""
    notes, generated = [], []
    imported = {each.attributes["to"].source for each in module.blocks("import") if "to" in each.attributes}
    for block in module.blocks("resource"):
        lines = block.comments.above
        origin = _ORIGIN.fullmatch(lines[-1]) if lines else None
        if not (origin or (lines and _BANNER.fullmatch(lines[-1]))) or {"count", "for_each"} & {
            *block.attributes
        }:
            continue
        generated.append(block)
        block.comments.above = [
            line for line in lines if not (_BANNER.fullmatch(line) or _ORIGIN.fullmatch(line))
        ]
        _drop_defaults(block)
        if (address := ".".join(block.labels)) not in imported:
            with suppress(SyntaxError, ValueError):
                if origin:
                    # Go quotes a string as Python does.
                    block.entries.append(
                        Attribute(IMPORT_ID, text(ast.literal_eval(origin[1])), place=block.place)
                    )
            if IMPORT_ID not in block.attributes:
                notes.append(
                    f"{block.place}: the engine did not write the id of {address}. Call import_from on it, "
                    "or a deploy creates a new one."
                )
    # The engines write them in the order in which they happened to read them.
    ours, ordered = set(map(id, generated)), iter(sorted(generated, key=lambda block: block.labels))
    module.entries = [next(ordered) if id(entry) in ours else entry for entry in module.entries]
    return notes


def _drop_defaults(resource: Block) -> None:
    """The engines spell out every unset argument, and the default provider. A secret is marked, and stays."""
    default = Name("".join(resource.labels[:1]).partition("_")[0])
    for block in [resource, *(each for each in resource.descendants() if isinstance(each, Block))]:
        block.entries = [
            entry
            for entry in block.entries
            if isinstance(entry, Block)
            or entry.comments.lines()
            or not (entry.value == Keyword(None) or (entry.name, entry.value) == ("provider", default))
        ]
