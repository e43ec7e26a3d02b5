"""What a module declares, what each declaration refers to, and an order in which Python can make them."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

from terraloom.document.hcl.syntax import (
    Attribute,
    Block,
    Expression,
    For,
    Name,
    Path,
    children,
    plain_text,
)
from terraloom.errors import HclError, did_you_mean
from terraloom.expr.nodes import is_valid_name

T = TypeVar("T")

# The number of labels of each top-level block, in the order in which the program takes them up.
_LABELS = {
    "terraform": 0, "variable": 1, "provider": 1, "locals": 0, "data": 2, "ephemeral": 2, "resource": 2,
    "module": 1, "action": 2, "import": 0, "moved": 0, "removed": 0, "check": 1, "output": 1,
}  # fmt: skip
_RANK = {"terraform": 0, "variable": 1, "provider": 2, "output": 4}
_PLAIN = ("variable", "local")
_ROOT = {"variable": "var", "resource": ""}
_NOUN = {"var": "variable", "local": "local value", "module": "module", "data": "data source"}
# Names that the engine supplies.
AMBIENT = frozenset({"path", "terraform", "tofu", "self", "count", "each"})
# Arguments that hold keywords, or addresses that need not exist.
_NOT_REFERENCES = {
    "variable": {"type"},
    "output": {"type"},
    "lifecycle": {"ignore_changes"},
    "action_trigger": {"events"},
    "provisioner": {"when", "on_failure"},
    "dynamic": {"iterator"},
    "moved": {"from", "to"},
    "removed": {"from"},
    "import": {"to", "provider"},
    "module": {"providers"},
    "resource": {"provider"},
    "data": {"provider"},
    "ephemeral": {"provider"},
    "action": {"provider"},
}
# Arguments that reach the configuration as they were written.
_KEPT_AS_TEXT = ("depends_on", "provider", "providers", "replace_triggered_by", "to", "actions")


@dataclass(eq=False)
class Declaration:
    """A top-level block or one local value. `address` is empty for a block without a name."""

    address: str
    block: Block
    needs: dict[Declaration, None] = field(default_factory=dict)
    # Whether Terraform's own code names it, so that it must stay in the configuration.
    is_named_in_text: bool = False
    # Among the blocks of its kind that have no name.
    number: int = 0

    @property
    def source(self) -> str:
        """The name of its file."""
        return os.path.basename(self.block.place.file)

    @property
    def kind(self) -> str:
        return self.block.name

    @property
    def label(self) -> str:
        return self.block.labels[-1]


def split_reference(expression: Expression) -> tuple[Name, list[str], tuple[str | Expression, ...]] | None:
    """The root of `var.a.b[0]`, the words of the address that it starts with, and the remaining steps."""
    base, steps = (expression.base, expression.steps) if isinstance(expression, Path) else (expression, ())
    if not isinstance(base, Name):
        return None
    words = [] if base.name == "resource" else [base.name]
    wanted = 2 if base.name in ("data", "ephemeral", "action", "resource") else 1
    for step in steps[:wanted]:
        words.append(step if isinstance(step, str) else plain_text(step) or "")
    return base, words, steps[wanted:]


def provider_address(expression: Expression) -> str:
    """`provider.aws.west` for `aws.west`, also in the old quoted form."""
    if reference := split_reference(expression):
        return ".".join(["provider", *reference[1]])
    return f"provider.{plain_text(expression)}"


def iterator_name(dynamic: Block) -> str:
    iterator = dynamic.value("iterator")
    return iterator.name if isinstance(iterator, Name) else plain_text(iterator) or "".join(dynamic.labels)


def declare(module: Block) -> list[Declaration]:
    """The module's declarations, in the order of its source."""
    declarations: list[Declaration] = []
    for block in module.entries:
        assert isinstance(block, Block)
        if block.name not in _LABELS:
            raise HclError(
                block.place, f'there is no "{block.name}" block.', did_you_mean(block.name, _LABELS)
            )
        if len(block.labels) != _LABELS[block.name]:
            raise HclError(block.place, f'"{block.name}" takes {_LABELS[block.name]} labels.')
        for label in block.labels:
            if not is_valid_name(label):
                hint = "Start with a letter or _, and go on with letters, digits, _ and -."
                raise HclError(block.place, f"{label!r} is not a valid name.", hint)
        declarations += _locals(block) if block.name == "locals" else [Declaration(_address(block), block)]
    seen: dict[str, Declaration] = {}
    unnamed: Counter[tuple[str, str]] = Counter()
    for declaration in declarations:
        if not declaration.address:
            unnamed[declaration.source, declaration.kind] += 1
            declaration.number = unnamed[declaration.source, declaration.kind]
        elif (first := seen.setdefault(declaration.address, declaration)) is not declaration:
            message = f"{declaration.address} is already declared at {first.block.place}."
            raise HclError(declaration.block.place, message)
    return declarations


def _address(block: Block) -> str:
    alias = plain_text(block.value("alias")) if block.name == "provider" else None
    words = [_ROOT.get(block.name, block.name), *block.labels, alias]
    return ".".join(filter(None, words)) if block.labels else ""


def _locals(block: Block) -> list[Declaration]:
    """Each local value as a block of its own, with the value as its one argument."""
    blocks = []
    for entry in block.entries:
        if isinstance(entry, Block):
            raise HclError(entry.place, "locals holds no blocks.", f"Write {entry.name} = {{ ... }}.")
        value = Attribute("value", entry.value, entry.source, entry.place)
        blocks.append(Block("local", (entry.name,), [value], entry.place, entry.comments))
    if not blocks:
        return [Declaration("", block)]
    blocks[0].comments.above[:0] = block.comments.above
    blocks[-1].comments.below += [
        *block.closing,
        *filter(None, [block.comments.beside]),
        *block.comments.below,
    ]
    return [Declaration(_address(local), local) for local in blocks]


def link(declarations: list[Declaration]) -> None:
    """Note what each declaration needs before it.

    Modules may feed each other, so a cycle is no error: one of its references will point forward.
    """
    by_address = {declaration.address: declaration for declaration in declarations if declaration.address}
    for declaration in declarations:
        found = (by_address.get(address) for address in _needs(declaration, by_address))
        declaration.needs = dict.fromkeys(filter(None, found))
        for entry in declaration.block.descendants():
            if isinstance(entry, Attribute) and (
                entry.name in _KEPT_AS_TEXT or declaration.kind == "terraform"
            ):
                for named in filter(None, map(by_address.get, re.findall(r"local\.[\w-]+", entry.source))):
                    named.is_named_in_text = True
    earlier: set[Declaration] = set()
    for declaration in in_order(declarations):
        declaration.needs = {needed: None for needed in declaration.needs if needed in earlier}
        earlier.add(declaration)


def in_order(declarations: list[Declaration]) -> list[Declaration]:
    """Each declaration after those of the list that it needs, and otherwise where the source has it."""

    def rank(declaration: Declaration) -> float:
        # Such a local waits for its first reader, or it would pull a resource to the top of the file.
        if declaration.kind == "local" and any(each.kind not in _PLAIN for each in declaration.needs):
            return 3.5
        return _RANK.get(declaration.kind, 3)

    listed = set(declarations)
    return needs_first(sorted(declarations, key=rank), lambda each: filter(listed.__contains__, each.needs))


def needs_first(wanted: Iterable[T], needs: Callable[[T], Iterable[T]]) -> list[T]:
    """What is wanted and all that it needs, each after its own needs as far as cycles allow."""
    ordered: list[T] = []
    seen: set[T] = set()
    stack: list[tuple[T | None, Iterator[T]]] = [(None, iter(wanted))]
    while stack:
        if (following := next(stack[-1][1], None)) is None:
            ordered += filter(None, [stack.pop()[0]])
        elif following not in seen:
            seen.add(following)
            stack.append((following, iter(needs(following))))
    return ordered


def providers_named(block: Block) -> list[Expression]:
    """The provider configurations that a block picks by name."""
    if block.name == "module":
        return [item.value for item in getattr(block.value("providers"), "items", ())]
    if block.name == "check":
        return [named for data in block.blocks("data") for named in providers_named(data)]
    chosen = block.value("provider") if "provider" in _NOT_REFERENCES.get(block.name, ()) else None
    return [chosen] if chosen else []


def _needs(declaration: Declaration, by_address: dict[str, Declaration]) -> Iterator[str]:
    block = declaration.block
    yield from map(provider_address, providers_named(block))
    if block.name == "terraform":
        return
    scoped = {_address(data) for data in block.blocks("data")} if block.name == "check" else set()
    for root, words in _block_references(block, block.name, frozenset()):
        address = ".".join(words)
        if root.name in AMBIENT or root.name.startswith("<") or address in scoped:
            continue
        if address not in by_address or root.name in ("provider", "output", "check"):
            noun = _NOUN.get(root.name, "resource" if words[1:] else "name")
            alike = [known for known in by_address if known.partition(".")[0] == root.name]
            hint = did_you_mean(address, alike) or ("" if words[1:] else "Put text in double quotes.")
            raise HclError(root.place, f"the {noun} {address} is not declared.", hint)
        yield address


def _block_references(block: Block, kind: str, bound: frozenset[str]) -> Iterator[tuple[Name, list[str]]]:
    for entry in block.entries:
        if isinstance(entry, Attribute):
            if entry.name not in _NOT_REFERENCES.get(kind, ()):
                yield from _references(entry.value, bound)
        else:
            is_meta = (
                entry.name in ("lifecycle", "action_trigger", "provisioner", "dynamic") or kind == "check"
            )
            inner = bound | {iterator_name(block)} if kind == "dynamic" else bound
            yield from _block_references(entry, entry.name if is_meta else "", inner)


def _references(expression: Expression, bound: frozenset[str]) -> Iterator[tuple[Name, list[str]]]:
    pending = [(expression, bound)]
    while pending:
        expression, bound = pending.pop()
        inner = children(expression)
        if reference := split_reference(expression):
            inner = inner[1:]
            if reference[0].name not in bound:
                yield reference[0], reference[1]
        scope = bound
        if isinstance(expression, For):
            scope = bound | {expression.key_name or "", expression.value_name}
        pending += [(child, scope if index else bound) for index, child in enumerate(inner)][::-1]
