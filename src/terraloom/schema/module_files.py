"""The variable and output blocks of a module's folder, in the form that provider schemas give attributes.

OpenTofu can list them itself, but Terraform cannot, and neither says which members are optional.
"""

from __future__ import annotations

import json
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

from terraloom.errors import SchemaError
from terraloom.schema.blocks import MAX_DEPTH
from terraloom.schema.checks import shown

MAX_FILE_BYTES = 4 << 20  # The largest variables.tf of the popular modules has about 100 kB.

# "variable" or "output", then the block's name, then its settings.
Declarations: TypeAlias = dict[str, dict[str, dict[str, Any]]]
_Block: TypeAlias = tuple[str, str, dict[str, Any]]
_Tree: TypeAlias = Any  # A node of python-hcl2's parse tree.

_KINDS = ("variable", "output")
_MARKS = {"default", "deprecated"}  # Only whether these are present matters.
_DECLARES = re.compile(r"\b(?:variable|output)(?:\s*[\"/]|\s+[\w-]+\s*\{)")
_ESCAPE = re.compile(r"\\u[0-9a-fA-F]{4}|\\U000[0-9a-fA-F]{5}|\\[nrt\"\\]")
_NAMED_TYPES = {
    "string": "string",
    "number": "number",
    "bool": "bool",
    "any": "dynamic",
    "list": ["list", "dynamic"],
    "map": ["map", "dynamic"],
}


def configuration_files(folder: Path, *, opentofu: bool = True) -> list[Path]:
    """The files that the engine reads in a folder, override files last."""
    if not folder.is_dir():
        raise SchemaError("there is no such folder, so it cannot be a module.", where=str(folder))
    files: dict[tuple[bool, str, str], Path] = {}
    for path in sorted(folder.iterdir()):
        found = re.fullmatch(r"([^.].*)\.(tf|tofu)(\.json|)", path.name)
        if found and path.is_file() and (opentofu or found[2] == "tf"):
            is_override = found[1] == "override" or found[1].endswith("_override")
            files[is_override, found[1], found[3]] = path  # x.tofu sorts after x.tf, and hides it.
    if not files:
        raise SchemaError("the folder holds no .tf files, so it is not a module.", where=str(folder))
    return [files[key] for key in sorted(files)]


def read_declarations(files: list[Path]) -> Declarations:
    declarations: Declarations = {kind: {} for kind in _KINDS}
    for path in files:
        try:
            for kind, name, settings in _blocks(path):
                declarations[kind].setdefault(name, {}).update(settings)
        except SchemaError as error:
            error.where = f"{path}{error.where}"
            raise
        except RecursionError:
            raise SchemaError("an expression nests too deeply to be read.", where=str(path)) from None
    return declarations


def _blocks(path: Path) -> Iterator[_Block]:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise SchemaError(f"the file is larger than {MAX_FILE_BYTES >> 20} MB, which is the limit.")
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise SchemaError("the file is not UTF-8 text.", "Save it as UTF-8.") from None
    except OSError as error:
        raise SchemaError(f"cannot read the file: {error.strerror}.") from None
    if path.suffix == ".json":
        return _json_blocks(text)
    # Parsing is slow, and most of a module's text is in files that declare nothing.
    return _native_blocks(text) if _DECLARES.search(text) else iter(())


def _json_blocks(text: str) -> Iterator[_Block]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise SchemaError(f"not valid JSON: {error}.") from None
    for kind in _KINDS:
        groups = [group for root in _objects(document) for group in _objects(root.get(kind, []))]
        for name, bodies in (entry for group in groups for entry in group.items() if entry[0] != "//"):
            for body in _objects(bodies):
                settings: dict[str, Any] = dict.fromkeys(body.keys() & _MARKS, True)
                if "sensitive" in body:
                    settings["sensitive"] = body["sensitive"] not in (False, "false")
                if isinstance(body.get("description"), str):
                    settings["description"] = body["description"]
                if "type" in body:
                    settings["type"] = _quoted_type(body["type"])
                yield kind, name, settings


def _objects(value: object) -> list[dict[str, Any]]:
    """In JSON syntax, any object may be a list of objects."""
    items: list[Any] = value if isinstance(value, list) else [value]
    if not all(isinstance(item, dict) for item in items):
        raise SchemaError(f"expected an object, found {shown(value)}.")
    return items


def _quoted_type(text: object) -> Any:
    try:
        (attribute,) = _children(_parse(f"type = {text}"))
        return _constraint(attribute.children[-1], 0)
    except (SchemaError, ValueError):
        raise SchemaError(f"{shown(text)} is not a Terraform type.") from None


def _native_blocks(text: str) -> Iterator[_Block]:
    for block in _children(_parse(text), "block"):
        *labels, body = _children(block)
        if len(labels) == 2 and (kind := _text(labels[0])) in _KINDS:
            values = {
                _text(item.children[0]): _bare(item.children[-1]) for item in _children(body, "attribute")
            }
            settings: dict[str, Any] = dict.fromkeys(values.keys() & _MARKS, True)
            if "sensitive" in values:
                settings["sensitive"] = _text(values["sensitive"]) != "false"
            if "description" in values:
                settings["description"] = _text(values["description"])
            if "type" in values:
                settings["type"] = _constraint(values["type"], 0)
            yield kind, _text(labels[1]), settings


def _parse(text: str) -> _Tree:
    import hcl2
    from lark.exceptions import LarkError

    try:
        return hcl2.parses_to_tree(text).children[0]
    except LarkError as error:
        line = getattr(error, "line", 0)
        hint = "Run `tofu validate` in the module's folder to see what is wrong."
        raise SchemaError("not valid HCL.", hint, where=f":{line}" if line > 0 else "") from None


def _constraint(node: _Tree, depth: int) -> Any:
    """A type expression as the engine writes it in JSON."""
    if depth > MAX_DEPTH:
        raise SchemaError(f"a type nests more than {MAX_DEPTH} deep, which is the limit.")
    function, arguments = _call(node)
    if not function and (named := _NAMED_TYPES.get(_text(node))):
        return named
    if function in ("list", "set", "map") and len(arguments) == 1:
        return [function, _constraint(arguments[0], depth + 1)]
    if function == "tuple":
        return "dynamic"
    if function == "object" and len(arguments) == 1 and arguments[0].data == "object":
        members, optional = {}, []
        for member in _children(arguments[0], "object_elem"):
            key, value = _children(member)
            wrapper, wrapped = _call(value)
            if wrapper == "optional" and wrapped:
                value = wrapped[0]
                optional.append(_text(key))
            members[_text(key)] = _constraint(value, depth + 1)
        return ["object", members, optional]
    line = next(node.scan_values(lambda token: getattr(token, "line", None)), None)
    word = function or _text(node)
    raise SchemaError(f"{shown(word)} is not a Terraform type.", where=f":{line.line}" if line else "")


def _call(node: _Tree) -> tuple[str, list[_Tree]]:
    node = _bare(node)
    if node.data != "function_call":
        return "", []
    arguments = [_bare(item) for listed in _children(node, "arguments") for item in _children(listed)]
    return _text(node.children[0]), arguments


def _children(node: _Tree, rule: str = "") -> list[_Tree]:
    trees = [
        child for child in node.children if getattr(child, "data", None) not in (None, "new_line_or_comment")
    ]
    return [tree for tree in trees if rule in ("", tree.data)]


def _bare(node: _Tree) -> _Tree:
    """An expression without the parentheses and rules that only wrap it."""
    while node.data in ("expr_term", "object_elem_key") and len(inner := _children(node)) == 1:
        node = inner[0]
    return node


def _text(node: _Tree) -> str:
    """What a name, a literal, a quoted string or a heredoc says."""
    node = _bare(node)
    text = "".join(node.scan_values(lambda token: token is not None))
    if node.data == "string":
        text = _ESCAPE.sub(lambda found: found[0].encode().decode("unicode_escape"), text[1:-1])
    elif node.data.startswith("heredoc"):
        text = textwrap.dedent("\n".join(text.rstrip().split("\n")[1:-1]))
    return text.replace("$${", "${").replace("%%{", "%{")
