"""The start of a reference: as much of its path as Python has names for."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Protocol

from terraloom.convert.code import Bound, Code, depth_of
from terraloom.convert.graph import Declaration, split_reference
from terraloom.convert.python import quote
from terraloom.convert.writer import Writer
from terraloom.document.hcl.syntax import SPLAT, Expression, Name, Number, Path, plain_text
from terraloom.errors import HclError
from terraloom.expr.nodes import is_valid_name
from terraloom.shapes import Shape

Steps = tuple[str | Expression, ...]

_AMBIENT = {
    "path.cwd": "path_cwd",
    "path.module": "path_module",
    "path.root": "path_root",
    "terraform.workspace": "workspace",
    "tofu.workspace": "workspace",
}
_ONLY_WITH = {"each": "for_each", "count": "count"}


class Expressions(Protocol):
    """What a reference needs from the translator of the expression around it."""

    writer: Writer
    bound: Bound

    def code(self, expression: Expression) -> Code: ...
    def template(self, why: str, *source: str | Code) -> Code: ...
    def follow(self, base: Code, steps: Steps, *, as_template: bool = False) -> Code: ...


def start(expressions: Expressions, root: Name, steps: Steps) -> tuple[Code, Steps]:
    """The Python for the first part of a reference, and the steps that remain."""
    writer, first = expressions.writer, _word(steps[0]) if steps else None
    if variable := expressions.bound.get(root.name):
        if first and variable.members and first in variable.members:
            return variable.members[first], steps[1:]
        if variable.members:
            whole = ", ".join(f"{quote(name)}: {code.text}" for name, code in variable.members.items())
            return Code(f"{{{whole}}}", "data", is_reference=False), steps
        if variable.kind != "raw":
            return variable, steps
    elif root.name.startswith("<"):
        return Code(writer.imports.core(root.name.strip("<>"), writer.paths), "string", False), steps
    elif root.name in _ONLY_WITH:
        raise HclError(root.place, f'"{root.name}" exists only in a block that has {_ONLY_WITH[root.name]}.')
    if root.name == "self" and first:
        return writer.call("TerraformSelf.get_any", Code(quote(first))), steps[1:]
    _, words, rest = split_reference(Path(root, steps)) or (root, [], ())
    address = ".".join(words)
    if not all(map(is_valid_name, words)):
        raise HclError(root.place, f'"{root.name}" must be followed by a name.')
    if address in _AMBIENT:
        return Code(f"{writer.imports.core('Terraform')}.{_AMBIENT[address]}", "string"), rest
    if not (code := writer.reach(address)):
        # Keep a module's output in the address, or the reference would wait for the whole module.
        if rest and isinstance(rest[0], str) and rest[0] != SPLAT:
            return expressions.template(address, f"{address}.{rest[0]}"), rest[1:]
        return expressions.template(address, address), rest
    declaration = writer.declarations[address]
    if declaration.kind in ("variable", "local"):
        return code, rest
    return _element(expressions, code.text, declaration, rest)


def _word(step: str | Expression) -> str | None:
    word = step if isinstance(step, str) else plain_text(step)
    return word if word and is_valid_name(word) else None


def _element(
    expressions: Expressions, name: str, declaration: Declaration, steps: Steps
) -> tuple[Code, Steps]:
    base, given = Code(name), declaration.block.attributes
    output = _word(steps[1]) if steps[1:] and steps[0] == "outputs" else None
    if output and declaration.address in expressions.writer.state_readers:
        return Code(f"{name}.get({quote(output)})"), steps[2:]
    if steps and steps[0] == SPLAT:
        word = _word(steps[1]) if len(steps) == 2 else None
        if word and "count" in given and declaration.kind != "module":
            return Code(f"{name}.get_list_attribute({quote(word)})", ("list", "any")), ()
        if "for_each" in given:
            # Terraform's splat wraps the map of instances in a list, and ours lists the instances.
            return expressions.follow(Code(f"{name}.fqn"), steps, as_template=True), ()
    elif steps and ("count" in given or "for_each" in given):
        key = _key(expressions, steps[0])
        base, steps = Code(f"{name}[{key.text}]", depth=depth_of(key)), steps[1:]
    if not steps or steps[0] == SPLAT:
        return replace(base, text=f"{base.text}.fqn"), steps
    binding = expressions.writer.catalog.binding(declaration.block)
    # One instance of a module has no typed attributes.
    is_typed = declaration.kind != "module" or base.text == name
    if binding and is_typed and (typed := _typed_path(base, binding.attributes, steps)):
        return typed
    return expressions.follow(base, steps[:1]), steps[1:]


def _key(expressions: Expressions, step: str | Expression) -> Code:
    if isinstance(step, str):
        return Code(quote(step))
    key = expressions.code(step)
    is_plain = key.kind == "string" or (key.kind == "number" and (key.is_reference or key.value >= 0))
    return key if is_plain else expressions.writer.as_any(key)


def _typed_path(base: Code, kind: Any, steps: Steps) -> tuple[Code, Steps] | None:
    """Follow the bindings' own attributes down to a plain value, if they mean just what the HCL does.

    They do not for a set, which they make a list, nor for a list of one block, which they unwrap.
    """
    source = base.text
    while isinstance(kind, Shape) and steps:
        field = kind.fields.get(_word(steps[0]) or "")
        if field is None or field.write_only:
            return None
        source, kind, steps = f"{source}.{field.python_name}", field.type, steps[1:]
        if field.shape and isinstance(kind, tuple):
            index = steps[0] if steps else None
            if kind[0] != "list" or not isinstance(index, Number) or not str(index.value).isdigit():
                return None
            if field.is_single and index.value:
                return None
            source, kind, steps = source + ("" if field.is_single else f"[{index.value}]"), kind[1], steps[1:]
    return (replace(base, text=source, kind=kind), steps) if _is_plain(kind) else None


def _is_plain(kind: Any) -> bool:
    return kind[0] != "set" and _is_plain(kind[1]) if isinstance(kind, tuple) else isinstance(kind, str)
