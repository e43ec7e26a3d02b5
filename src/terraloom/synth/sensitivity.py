"""Whether a value is secret in its own stack. State does not pass that on, so the consumer must be told.

The rule is that of `document.secrets`. Here it is given each element's lowered block, so hand-written
templates, overrides and lazy values count too.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from terraloom.document.secrets import SecretTrace, mentions, reads
from terraloom.elements.nodes import ElementNode
from terraloom.expr.nodes import Attribute
from terraloom.synth.index import block_of
from terraloom.synth.linking import Linker

# An element, and the names of the attributes below it.
_Value = tuple[ElementNode, tuple[str, ...]]
# Gives the configuration of one element, in which a function has written each reference.
_Lower = Callable[[ElementNode, Callable[[Attribute], str]], dict[str, Any]]


class Sensitivity:
    """Traces the values of all the stacks of one synthesis."""

    def __init__(self, linker: Linker, lower: _Lower) -> None:
        self._linker, self._lower = linker, lower
        self._trace = SecretTrace(self._sources)
        self._bodies: dict[ElementNode, Any] = {}
        self._references: dict[str, _Value] = {}

    def marked(self, attribute: Attribute, read: str) -> str:
        """`read`, the code by which another stack gets the attribute, with what is secret in it marked."""
        node, _ = value = _value_of(attribute)
        if not self._trace.is_secret(value):
            return read
        if attribute.path or not node.repetition:
            return f"sensitive({read})"
        # The engine refuses to loop over a secret, so the instances' keys and public attributes stay plain.
        item = "sensitive(item)"
        if node.block.shape and node.block.section != "module":
            names = [name for name in node.block.shape.fields if self._trace.is_secret((node, (name,)))]
            marks = ", ".join(f"{name} = sensitive(item.{name})" for name in names)
            item = f"merge(item, {{{marks}}})" if names else item
        if node.repetition == "count":
            return f"[for item in {read}: {item}]"
        return f"{{for key, item in {read}: key => {item}}}"

    def _note(self, attribute: Attribute) -> str:
        """A reference stays a node, whichever stack it names, and so links nothing."""
        self._references[name := f"r{len(self._references)}"] = _value_of(attribute)
        return f"terraloom.{name}"

    def _sources(self, value: _Value) -> list[_Value] | None:
        node, names = value
        if node.host.__is_secret__(names):
            return None
        if (paths := reads(mentions(part)) if (part := self._arguments(node, names)) else []) is None:
            return None
        sources, addresses = [], self._linker.index(node.region).addresses
        for path in paths:
            length = 3 if path[0] in ("data", "ephemeral") else 2
            if path[0] == "terraloom" and path[1] in self._references:
                target, start = self._references[path[1]]
                sources.append((target, start + path[2:]))
            elif named := addresses.get(".".join(path[:length])):
                sources.append((named, path[length:]))
            elif path[:2] == ("each", "value"):
                sources.append((node, ("for_each",)))
        return sources

    def _arguments(self, node: ElementNode, names: tuple[str, ...]) -> Any:
        """The part of an element's block that the names lead to."""
        section, prefix, shape = node.block.section, str(node.block.prefix), node.block.shape
        if prefix == "terraform_data" and names[:1] == ("output",):
            names = ("input", *names[1:])
        elif section == "module":
            names = ()  # any input may come out again
        # Most of what crosses stacks is computed, and is then no argument at all.
        field = shape.fields.get(names[0]) if shape and names else None
        if section == "variable" or (field and not field.settable):
            return None
        if node not in self._bodies:
            self._bodies[node] = block_of(self._lower(node, self._note), node)
        part = self._bodies[node]
        for name in names:
            if type(part) is not dict or "dynamic" in part or any("${" in key for key in part):
                break
            part = part.get(name)
        return part


def _value_of(attribute: Attribute) -> _Value:
    return attribute.target(), tuple(re.findall(r"\.([^\W\d][\w-]*)", attribute.path))  # type: ignore[return-value]
