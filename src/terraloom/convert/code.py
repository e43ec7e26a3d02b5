"""A Python expression with what is known of its value, and the place where one is put together."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from terraloom.convert.catalog import Binding, Catalog
from terraloom.convert.graph import Declaration
from terraloom.convert.python import Imports, Names, comment
from terraloom.document.hcl.syntax import Attribute, Block, Place
from terraloom.engine.runner import Kind
from terraloom.schema.naming import class_name

# How tightly Python binds, tightest first.
ATOM, UNARY, PRODUCT, SUM, AND, OR, COMPARISON = range(7)
# Python's parser takes 200 open brackets, and a reader far fewer.
_DEEPEST = 12


@dataclass(frozen=True)
class Code:
    """`kind` is a field type of `terraloom.shapes`, "null", "data" for a list or dict, or "loop"."""

    text: str
    kind: Any = "any"
    is_reference: bool = True
    rank: int = ATOM
    depth: float = 0
    # Whether type checkers see `Any`, whatever the kind is at run time.
    unchecked: bool = False

    def at_most(self, rank: int) -> str:
        return self.text if self.rank <= rank else f"({self.text})"


# The loop variables in reach, by their names in the HCL.
Bound = Mapping[str, Code]


@dataclass
class Writer:
    """The state of a program while its statements are written, one declaration after another."""

    catalog: Catalog
    declarations: dict[str, Declaration]
    ids: dict[Declaration, str]
    engine: Kind | None
    constants: Bound
    imports: Imports
    names: Names = field(default_factory=Names)
    # The Python variable of each declaration that has been written.
    variables: dict[str, str] = field(default_factory=dict)
    state_readers: set[str] = field(default_factory=set)
    statements: list[str] = field(default_factory=list)
    # The argument that is being written.
    _argument: Attribute | Block = field(default_factory=lambda: Block(""))
    subject: str = ""
    owner: str = ""
    fallbacks: dict[tuple[Place, str], str] = field(default_factory=dict)
    _variables: dict[Declaration, str] = field(default_factory=dict)
    _loop_names: dict[str, list[str]] = field(default_factory=dict)
    _open_loops: dict[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.names.take("count")
        self._loop_names["each"] = [self.names.take("each")]

    def variable_of(self, declaration: Declaration) -> str:
        if declaration not in self._variables:
            self._variables[declaration] = self.names.take(*_wishes(declaration))
        return self._variables[declaration]

    def class_of(self, binding: Binding) -> str:
        if binding.module == "terraloom":
            return self.imports.core(binding.name)
        package = binding.module.removeprefix("terraloom.").split(".")[1]
        return self.imports.generated(binding.module, binding.name, class_name(package))

    def start_argument(self, entry: Attribute | Block) -> None:
        self._argument = entry
        self.subject = entry.name if entry.name != "value" else self.owner

    def call(self, function: str, *arguments: Code, kind: Any = "any") -> Code:
        """A call of `Fn.x`, `Op.x` or another name that the package exports."""
        self.imports.core(function.partition(".")[0])
        text = f"{function}({', '.join(argument.text for argument in arguments)})"
        return Code(text, kind, depth=depth_of(*arguments))

    def as_any(self, code: Code) -> Code:
        if code.kind == "null":
            return self.call("Token.null_value")
        return code if code.kind == "any" else self.call("Token.as_any", code)

    def remark(self, lines: Iterable[str]) -> None:
        self.statements += map(comment, lines)

    def fall_back(self, what: str) -> None:
        self.fallbacks.setdefault((self._argument.place, self._argument.name), what)

    def named(self, code: Code, annotation: str = "") -> Code:
        """The same value, from a variable of its own."""
        name = self.names.take(self.subject, f"{self.subject}_part")
        self.statements.append(f"{name}{annotation} = {code.text}")
        return replace(code, text=name, rank=ATOM, depth=0)

    def shallow(self, code: Code) -> Code:
        if code.depth < _DEEPEST:
            return code
        return self.named(code, f": {self.imports.core('Any', 'typing')}")

    def iterator(self, wish: str, collection: Code) -> str:
        """Start a loop. Its variable is used again by later declarations, as a person would."""
        names, used = self._loop_names.setdefault(wish, []), self._open_loops.get(wish, 0)
        if used == len(names):
            names.append(self.names.take(wish, f"each_{wish}"))
        self._open_loops[wish] = used + 1
        self.statements.append(f"{names[used]} = {self.call('TerraformIterator.over', collection).text}")
        return names[used]

    def finish(self) -> list[str]:
        """The statements of the declaration that is now whole."""
        statements, self.statements = self.statements, []
        self._open_loops.clear()
        return statements


def _wishes(declaration: Declaration) -> list[str]:
    """Names for a declaration's variable, best first."""
    kind, labels = declaration.kind, declaration.block.labels
    if kind == "provider":
        name = declaration.address.partition(".")[2]
        return [name, f"{name}_provider"]
    if len(labels) < 2:
        name = "".join(labels) or kind
        return [name, f"{name}_{'var' if kind == 'variable' else kind}"]
    type_, label = labels
    noun = type_.partition("_")[2] or type_
    if label in ("this", "main", "default") or label in noun.split("_"):
        return [noun, f"{label}_{noun}", type_, f"{label}_{type_}"]
    name = label if noun.rpartition("_")[2] in label else f"{label}_{noun}"
    return [name, f"{label}_{type_}"]


def depth_of(*parts: Code) -> float:
    return 1 + max((part.depth for part in parts), default=0)


def fits(kind: Any, wanted: Any) -> bool:
    """Whether the runtime and type checkers both take a reference of this kind for that type."""
    if "any" in (kind, wanted):
        return True
    if isinstance(kind, tuple) and isinstance(wanted, tuple):
        return (kind[0] == "map") == (wanted[0] == "map") and fits(kind[1], wanted[1])
    return bool(kind == wanted)
