"""Configuration that an engine generated for imports, in which only a comment gives each id."""

from __future__ import annotations

import ast
import json
import re
from contextlib import suppress
from pathlib import Path

from terraloom.convert.catalog import Catalog
from terraloom.convert.loading import Sources
from terraloom.document.hcl.syntax import Attribute, Block, Keyword, Name, Object, Tuple, plain_text, text
from terraloom.errors import HclError
from terraloom.project.file_names import HCL_FILE, JSON_FILE
from terraloom.shapes import Shape

# Stands among a resource's arguments, where no real one can have this name.
IMPORT_ID = "<import>"
_MARK = re.compile(r' __generated__ by (?:OpenTofu|Terraform)(?: from ("(?:[^"\\]|\\.)*"))?')
_PLEA = " Please review these resources and move them"
_EMPTY = (Tuple(()), Object(()), text(""))


def keep_imports(module: Block, catalog: Catalog, stack_folder: Path | None) -> None:
    """Give each generated resource its import, and put them in order.

    `stack_folder` is where the engine wrote the file. Raises HclError for a resource whose id is nowhere.
    """
    generated = []
    imported = _imports(module)
    for block in module.blocks("resource"):
        lines = block.comments.above
        mark = _MARK.fullmatch(lines[-1]) if lines else None
        if not mark or len(block.labels) != 2 or block.attributes.keys() & {"count", "for_each"}:
            continue
        generated.append(block)
        lines[:] = [line for line in lines if not (_MARK.fullmatch(line) or line.startswith(_PLEA))]
        if block.value("provider") == Name(block.labels[0].partition("_")[0]):
            block.entries.remove(block.attributes["provider"])
        if binding := catalog.binding(block):
            # Only resources that are built on the older SDK let a configuration set `id`.
            id_field = binding.arguments.fields.get("id")
            _drop_unset(block, binding.arguments, is_legacy=bool(id_field and id_field.settable))
        if ".".join(block.labels) not in imported:
            block.entries.append(
                Attribute(IMPORT_ID, text(_id_of(block, mark[1], stack_folder)), place=block.place)
            )
    # The engines write them in the order in which they happened to read them.
    ours, ordered = set(map(id, generated)), iter(sorted(generated, key=lambda block: block.labels))
    module.entries = [next(ordered) if id(entry) in ours else entry for entry in module.entries]


def _imports(module: Block) -> dict[str, str | None]:
    blocks = [each for each in module.blocks("import") if "to" in each.attributes]
    return {each.attributes["to"].source: plain_text(each.value("id")) for each in blocks}


def _id_of(resource: Block, quoted: str | None, stack_folder: Path | None) -> str:
    """If the provider refused the generated arguments, only the stack's own imports have it."""
    with suppress(SyntaxError, ValueError):
        if quoted:
            return str(ast.literal_eval(quoted))  # Go quotes a string as Python does.
    address = ".".join(resource.labels)
    for path in (stack_folder / name for name in (JSON_FILE, HCL_FILE) if stack_folder):
        with suppress(OSError, ValueError, KeyError):
            data = path.read_bytes()
            if path.name == JSON_FILE:
                data = json.dumps({"import": json.loads(data)["import"]}).encode()
            if found := _imports(Sources({str(path): data}).read()).get(address):
                return found
    raise HclError(
        resource.place,
        f"the engine did not write the id of {address}, so a deploy would create a new one.",
        "Add its import block to this file. If it is imported already, delete the __generated__ comment.",
    )


def _drop_unset(block: Block, shape: Shape, *, is_legacy: bool) -> None:
    """The engines spell out every argument. A secret has a comment, and stays.

    To the older SDK an empty value is an unset one, except that it conflicts with other arguments.
    """
    kept = []
    for entry in block.entries:
        field = shape.fields.get(entry.name)
        if isinstance(entry, Block) and field and field.shape:
            _drop_unset(entry, field.shape, is_legacy=is_legacy)
        is_optional = field and not field.required and not entry.comments.lines()
        value = entry.value if isinstance(entry, Attribute) and is_optional else None
        if not (value == Keyword(None) or (is_legacy and value in _EMPTY)):
            kept.append(entry)
    block.entries = kept
