"""Synthesize a stack in memory, and assert on what it holds."""

from __future__ import annotations

from typing import Any

from terraloom.elements.provider import ProvidedElement
from terraloom.elements.stack import TerraformStack
from terraloom.errors import did_you_mean
from terraloom.shapes import Shape
from terraloom.synth.annotations import annotations_of, refuse_errors
from terraloom.synth.linking import Linker, refuse_cycles
from terraloom.synth.lowering import Lowering, deep_recursion, lower_stack
from terraloom.testing.matching import blocks_of, differences
from terraloom.tree.aspects import run_aspects


def lowered(stack: TerraformStack, validate: bool) -> Lowering:
    """A stack after its aspects, without the comments that hold paths and versions."""
    with deep_recursion():
        run_aspects(stack)
        if validate:
            stack.run_all_validations()
        lowering = lower_stack(stack, Linker(strict=validate))
    lowering.config.pop("//", None)
    for section in ("resource", "data", "ephemeral", "action"):
        for blocks in lowering.config.get(section, {}).values():
            for block in blocks.values():
                block.pop("//", None)
    for block in lowering.config.get("module", {}).values():
        block.pop("//", None)
    return lowering


def synth(stack: TerraformStack) -> Configuration:
    """Run the stack's aspects and validations, and return its configuration. No file is written."""
    lowering = lowered(stack, validate=True)
    refuse_cycles([stack, *stack.dependencies])
    refuse_errors(annotations_of(lowering.index.annotated))
    return Configuration(lowering)


class Configuration:
    """A stack's configuration. `kind` is a generated class, or a resource type such as `"random_pet"`.

    Wanted arguments are written as in the constructor, and may hold references. Those not named are ignored,
    and None asks for one to be unset.
    """

    def __init__(self, lowering: Lowering) -> None:
        self._lowering = lowering
        self.json: dict[str, Any] = lowering.config

    def find(self, kind: type[ProvidedElement] | str, /, **wanted: object) -> dict[str, dict[str, Any]]:
        """The blocks that match, by address."""
        blocks, expected = self._prepare(kind, wanted)
        return {address: block for address, block in blocks.items() if not any(differences(expected, block))}

    def assert_has(self, kind: type[ProvidedElement] | str, /, **wanted: object) -> dict[str, Any]:
        """The first block that matches. A failure shows the nearest one, and how it differs."""
        __tracebackhide__ = True
        for block in self.find(kind, **wanted).values():
            return block
        raise AssertionError(self._nearest(kind, wanted))

    def assert_count(self, kind: type[ProvidedElement] | str, count: int, /, **wanted: object) -> None:
        """Raise `AssertionError` unless exactly `count` blocks match."""
        __tracebackhide__ = True
        if len(found := self.find(kind, **wanted)) != count:
            lines = [
                f"wanted {count} of {_type_name(kind)}, found {len(found)}: {', '.join(list(found)[:10])}"
            ]
            raise AssertionError(
                "\n".join([*lines, self._nearest(kind, wanted)] if len(found) < count else lines)
            )

    def assert_output(self, name: str, value: object) -> None:
        """Raise `AssertionError` unless the output of this name has this value."""
        __tracebackhide__ = True
        outputs = self.json.get("output", {})
        if name not in outputs:
            raise AssertionError(f'there is no output "{name}". {did_you_mean(name, outputs)}')
        if found := list(differences(self._lowering.written(value), outputs[name].get("value"), name)):
            raise AssertionError("\n".join(found))

    @property
    def warnings(self) -> list[str]:
        """The warning annotations, each as `construct/path: message`."""
        notes = annotations_of(self._lowering.index.annotated)
        return [f"{note.construct_path}: {note.message}" for note in notes if note.level.name == "WARN"]

    def _prepare(self, kind: type[ProvidedElement] | str, wanted: object) -> tuple[dict[str, Any], Any]:
        if isinstance(kind, str):
            return blocks_of(self.json, "resource", kind), self._lowering.written(wanted)
        blocks = blocks_of(self.json, kind.__block__.section, _type_name(kind))
        return blocks, _renamed(kind.__block__.shape, self._lowering.written(wanted))

    def _nearest(self, kind: type[ProvidedElement] | str, wanted: object) -> str:
        blocks, expected = self._prepare(kind, wanted)
        name = _type_name(kind)
        misses = {
            address: found
            for address, block in blocks.items()
            if (found := list(differences(expected, block)))
        }
        if not blocks:
            return f"the stack has no {name}. {did_you_mean(name, self.json.get('resource', ()))}"
        if not misses:
            return f"the stack has no other {name}."
        address = min(misses, key=lambda each: len(misses[each]))
        element = self._lowering.index.addresses.get(address)
        origin = f" ({element.path})" if element else ""
        return "\n  ".join([f"the nearest that does not match is {address}{origin}:", *misses[address]])


def _type_name(kind: type[ProvidedElement] | str) -> str:
    return kind if isinstance(kind, str) else kind.terraform_resource_type


_META = frozenset(
    ["alias", "connection", "count", "depends_on", "dynamic", "for_each", "lifecycle", "provider"]
)


def _renamed(shape: Shape | None, wanted: Any) -> Any:
    """Under Terraform's names. A misspelt name raises, or a test that asks for none would always pass."""
    if type(wanted) is list:
        return [_renamed(shape, item) for item in wanted]
    if shape is None or type(wanted) is not dict:
        return wanted
    renamed = {}
    for key, value in wanted.items():
        if field := shape.spellings.get(key):
            is_map = isinstance(field.type, tuple) and field.type[0] == "map"
            renamed[field.name] = value if is_map else _renamed(field.shape, value)
        elif key in _META or key == "provisioner":
            renamed[key] = value
        else:
            raise shape.unknown(key).here()
    return renamed
