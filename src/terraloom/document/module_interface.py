"""A module's interface, read from its files.

OpenTofu can list the variables itself, but Terraform cannot.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from terraloom.document.hcl import syntax
from terraloom.document.hcl.files import decode, read_bounded
from terraloom.document.hcl.reader import read_hcl
from terraloom.document.hcl.syntax import Attribute, Block, Expression, Keyword, Place, plain_text
from terraloom.document.secret_attributes import handed_on, is_secret_attribute
from terraloom.document.secrets import SecretTrace, mentions, reads
from terraloom.errors import HclError, SchemaError, TerraloomError
from terraloom.project.secret_names import names_secret
from terraloom.schema import ModuleSchema, configuration_files, is_local, module_schema

_DECLARES = re.compile(r"\b(?:variable|output|locals|module)(?:\s*[\"/{]|\s+[\w-]+\s*\{)")
_NAMED_TYPES = {
    "string": "string",
    "number": "number",
    "bool": "bool",
    "any": "dynamic",
    "list": ["list", "dynamic"],
    "map": ["map", "dynamic"],
}

_Arguments = dict[str, Attribute]
_being_read: set[object] = set()


def read_module(files: list[Path], name: str, source: str, version: str | None = None) -> ModuleSchema:
    """The interface that a module's files declare, override files last. `name` is that of its class."""
    declared: dict[str, dict[str, _Arguments]] = {
        "variable": {},
        "output": {},
        "module": {},
        "locals": {"": {}},
    }
    for block in (block for path in files for block in _blocks(path)):
        if block.name in declared and len(block.labels) == (block.name != "locals"):
            declared[block.name].setdefault("".join(block.labels), {}).update(block.attributes)
    variables = {key: _settings(arguments) for key, arguments in declared["variable"].items()}
    outputs = {key: _settings(arguments) for key, arguments in declared["output"].items()}
    # Only a root module must mark an output that it fills from a secret, so the rest are found by reading.
    trace = SecretTrace[tuple[str, ...]](lambda path: _sources(path, declared, files[0].parent))
    for key, settings in outputs.items():
        settings["sensitive"] |= trace.is_secret(("output", key))
    try:
        return module_schema(name, source, version, variables, outputs)
    except SchemaError as error:
        error.where = str(files[0].parent)
        raise


def secret_outputs(folder: str | Path) -> Mapping[str, bool]:
    """Whether each output of a local module may be secret. Empty if the module cannot be read."""
    try:
        files = configuration_files(Path(folder).resolve())
        return _secret_outputs(tuple((file, file.stat().st_mtime_ns) for file in files))
    except (TerraloomError, OSError):
        return {}


@lru_cache(maxsize=64)
def _secret_outputs(versions: tuple[tuple[Path, int], ...]) -> Mapping[str, bool]:
    if versions in _being_read:
        return {}  # A module that calls itself, which the engine will refuse.
    _being_read.add(versions)
    try:
        outputs = read_module([file for file, _ in versions], "Module", "").outputs
    finally:
        _being_read.remove(versions)
    return {output.name: output.sensitive for output in outputs}


def _blocks(path: Path) -> list[Block]:
    text = decode(read_bounded(path), str(path))
    if path.suffix == ".json":
        try:
            return list(_json_blocks(json.loads(text), Place(str(path), 1)))
        except (ValueError, RecursionError) as error:
            raise HclError(path, f"not valid JSON: {error}.") from None
    # Parsing is slow, and much of a module's text is in files that declare nothing.
    return (
        read_hcl(text, str(path)).blocks("variable", "output", "locals", "module")
        if _DECLARES.search(text)
        else []
    )


def _json_blocks(document: object, place: Place) -> Iterator[Block]:
    def objects(value: Any) -> list[dict[str, Any]]:
        """In JSON syntax, any object may be a list of objects."""
        items: list[Any] = value if isinstance(value, list) else [value]
        if not all(isinstance(item, dict) for item in items):
            raise HclError(place.file, "expected an object where variables and outputs are declared.")
        return items

    def argument(kind: str, key: str, value: object) -> Attribute:
        if key == "value" or (kind == "module" and key != "source"):
            return Attribute(key, mentions(value))
        if key == "type":
            return read_hcl(f"type = {value}", place.file).attributes["type"]
        return Attribute(key, syntax.text(value) if isinstance(value, str) else Keyword(bool(value)))

    for group in (group for root in objects(document) for group in objects(root.get("locals", []))):
        yield Block("locals", (), [Attribute(key, mentions(value)) for key, value in group.items()], place)
    for kind in ("variable", "output", "module"):
        groups = [group for root in objects(document) for group in objects(root.get(kind, []))]
        for name, bodies in (entry for group in groups for entry in group.items() if entry[0] != "//"):
            for body in objects(bodies):
                yield Block(kind, (name,), [argument(kind, *pair) for pair in body.items()], place)


def _settings(arguments: _Arguments) -> dict[str, Any]:
    """A variable or an output, in the form that provider schemas give an attribute."""
    values = {key: attribute.value for key, attribute in arguments.items()}
    return {
        "type": _constraint(values["type"], arguments["type"].place) if "type" in values else "dynamic",
        "optional" if "default" in values else "required": True,
        "sensitive": values.get("sensitive") not in (None, Keyword(False), syntax.text("false")),
        "deprecated": "deprecated" in values,
        "description": plain_text(values.get("description")) or "",
    }


def _constraint(expression: Expression, place: Place) -> Any:
    """A type expression as the engine writes it in JSON."""
    match expression:
        case syntax.Name(name) if name in _NAMED_TYPES:
            return _NAMED_TYPES[name]
        case syntax.Call("list" | "set" | "map" as kind, (item,)):
            return [kind, _constraint(item, place)]
        case syntax.Call("tuple", _):
            return "dynamic"
        case syntax.Call("object", (syntax.Object(items),)):
            members, optional = {}, []
            for member in items:
                key, value = plain_text(member.key) or "", member.value
                if isinstance(value, syntax.Call) and value.name == "optional" and value.arguments:
                    value = value.arguments[0]
                    optional.append(key)
                members[key] = _constraint(value, place)
            return ["object", members, optional]
        case syntax.Name(name) | syntax.Call(name, _):
            raise HclError(place, f'"{name}" is not a Terraform type.')
    raise HclError(place, "this is not a Terraform type.", "Write a type without quotes, as in list(string).")


def _sources(
    path: tuple[str, ...], declared: dict[str, dict[str, _Arguments]], folder: Path
) -> list[tuple[str, ...]] | None:
    """What a path in a module reads. Of a resource only the names are known, so they decide."""
    match path:
        case "whole", *rest:
            return _sources_of_whole(rest, declared)
        case "var", name, *_:
            return None if _settings(declared["variable"].get(name, {}))["sensitive"] else []
        case "local", name, *_:
            given = [declared["locals"][""].get(name)]
        case "output", name:
            if not (output := declared["output"].get(name, {}).get("value")):
                return []
            named = reads(output.value)
            return named and [*named, *(("whole", *each) for each in handed_on(output.value))]
        case base, *steps if is_secret_attribute(path) or any(
            map(names_secret, steps[1 + (base == "data") :])
        ):
            return None
        case "module", name, *attributes if name in declared["module"]:
            if _is_secret_output(declared["module"][name], attributes, folder):
                return None
            given = [*declared["module"][name].values()]  # Any input may come out again.
        case _:
            return []
    return reads(syntax.Call("", tuple(attribute.value for attribute in given if attribute)))


def _sources_of_whole(
    path: list[str], declared: dict[str, dict[str, _Arguments]]
) -> list[tuple[str, ...]] | None:
    """For a value that leaves the module with all its attributes, any one of them may be the secret."""
    if path[0] == "local" and (local := declared["locals"][""].get("".join(path[1:2]))):
        return [("whole", *each, *path[2:]) for each in handed_on(local.value)]
    return None if is_secret_attribute(tuple(path), or_holds_one=True) else []


def _is_secret_output(call: _Arguments, attributes: list[str], folder: Path) -> bool:
    """Of a module that is called from `folder`. As in a stack, what cannot be seen counts as secret."""
    source = plain_text(call["source"].value) if "source" in call else None
    secret = secret_outputs(folder / source) if source and is_local(source) else {}
    named = [secret[name] for name in attributes if name in secret]
    return named[0] if named else not secret or any(secret.values())
