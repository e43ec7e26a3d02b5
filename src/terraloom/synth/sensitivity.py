"""Whether a value is secret in its own stack. State does not pass that on, so the consumer must be told.

It is read from the lowered configuration, so hand-written templates, overrides and lazy values count too.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from terraloom.elements.element import TerraformElement
from terraloom.elements.stack import TerraformStack
from terraloom.expr import scanner
from terraloom.expr.nodes import Attribute
from terraloom.synth.linking import Linker
from terraloom.synth.lowering import Lowering

# An element and a path below it.
_Value = tuple[TerraformElement, str]

_ADDRESS = re.compile(
    r"(?<![\w.-])((?:data\.|ephemeral\.)?[^\W\d][\w-]*\.[\w-]+)((?:\)?\[[^\[\]]*\]|\.[\w*-]+)*)"
)


class _Tracer(Lowering):
    """Lowers an element only to see what it reads, so a value of another stack is noted and not linked."""

    def __init__(self, stack: TerraformStack, linker: Linker) -> None:
        super().__init__(stack, linker)
        self.foreign: list[_Value] = []

    def address(self, attribute: Attribute) -> str:
        target = self.linker.target_of(attribute, self.stack)
        if target.cdktf_stack is self.stack:
            return f"{target._terraform_address}{attribute.path}"
        self.foreign.append((target, attribute.path))
        return f"foreign.f{len(self.foreign) - 1}"


class Sensitivity:
    def __init__(self, linker: Linker) -> None:
        self._linker = linker
        self._tracers: dict[TerraformStack, _Tracer] = {}
        self._bodies: dict[TerraformElement, Any] = {}
        self._known: dict[_Value, bool] = {}

    def of(self, element: TerraformElement, path: str) -> bool:
        """Search what the value is made from. Chains of locals can be long, so this is a loop."""
        start = (element, path)
        came_from: dict[_Value, _Value | None] = {start: None}
        pending = [start]
        while pending:
            value = pending.pop()
            if (known := self._known.get(value)) is False:
                continue
            sources = None if known or value[0]._is_sensitive(value[1]) else self._sources(*value)
            if sources is None:
                step: _Value | None = value
                while step:
                    self._known[step] = True
                    step = came_from[step]
                return True
            for source in sources:
                if source not in came_from:
                    came_from[source] = value
                    pending.append(source)
        self._known |= dict.fromkeys(came_from, False)
        return False

    def _sources(self, element: TerraformElement, path: str) -> list[_Value] | None:
        """What a value's arguments read; None if they call `sensitive`."""
        stack = element.cdktf_stack
        tracer = self._tracers.get(stack) or self._tracers.setdefault(stack, _Tracer(stack, self._linker))
        sources: list[_Value] = []
        for text in _templates(self._arguments(tracer, element, path)):
            code = _without_nonsensitive(
                "".join(
                    piece if kind == scanner.CODE else " " for kind, piece in scanner.Scanner().feed(text)
                )
            )
            if re.search(r"(?<![\w.-])sensitive\s*\(", code):
                return None
            for address, below in _ADDRESS.findall(code):
                if address.startswith("foreign.f"):
                    sources.append(tracer.foreign[int(address[9:])])
                elif address in tracer.index.addresses:
                    sources.append((tracer.index.addresses[address], below))
                elif address == "each.value" and path != ".for_each":
                    sources.append((element, ".for_each"))
        return sources

    def _arguments(self, tracer: _Tracer, element: TerraformElement, path: str) -> Any:
        """The part of an element's block that a path reads."""
        prefix = str(element._address_prefix)
        names = re.findall(r"\.([^\W\d][\w-]*)", path)
        if prefix == "terraform_data" and names[:1] == ["output"]:
            names[0] = "input"
        elif prefix == "module":
            names = []  # any input may come out again
        # Most of what crosses stacks is computed, and is then no argument at all.
        if prefix == "var" or (names and not _may_have_argument(element, names[0])):
            return None
        if element not in self._bodies:
            tracer.config, tracer._groups = {}, {}
            tracer.add(element)
            section = {"local": ["locals"], "module": ["module"]}.get(prefix) or prefix.split(".")
            body = tracer.config.get("resource", tracer.config)
            for key in [*section, element.friendly_unique_id]:
                body = body.get(key, {})
            self._bodies[element] = body
        part = self._bodies[element]
        for name in names:
            if type(part) is not dict or "dynamic" in part or any("${" in key for key in part):
                break
            part = part.get(name)
        return part


def _may_have_argument(element: TerraformElement, name: str) -> bool:
    shape = getattr(element, "_shape", None)
    field = shape.fields.get(name) if shape else None
    return field is None or field.settable


def _templates(part: Any) -> Iterator[str]:
    pending = [part]
    while pending:
        part = pending.pop()
        if isinstance(part, str) and "{" in part:
            yield part
        elif type(part) is dict:
            pending.extend([*part, *(item for key, item in part.items() if key not in ("//", "lifecycle"))])
        elif type(part) is list:
            pending.extend(part)


def _without_nonsensitive(code: str) -> str:
    if "nonsensitive" not in code:
        return code
    kept, depth = [], 0
    for token in re.split(r"(\bnonsensitive\s*\(|[()])", code):
        if depth or token.startswith("nonsensitive"):
            depth += token.endswith("(") - (token == ")")
        else:
            kept.append(token)
    return "".join(kept)
