"""The state of a program while its statements are written, one declaration after another."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from terraloom.convert.catalog import Binding, Catalog
from terraloom.convert.code import ATOM, Code, depth_of
from terraloom.convert.graph import Declaration
from terraloom.convert.layout import Layout, Stage
from terraloom.convert.python import Imports, comment
from terraloom.document.hcl.syntax import Attribute, Block, Place
from terraloom.engine.runner import Kind
from terraloom.schema.naming import class_name

# Python's parser takes 200 open brackets, and a reader far fewer.
_DEEPEST = 20


class Writer:
    """`paths` is the module from which the project's own constants come."""

    stage: Stage
    imports: Imports

    def __init__(self, catalog: Catalog, layout: Layout, engine: Kind | None, paths: str) -> None:
        self.catalog = catalog
        self.layout = layout
        self.engine = engine
        self.paths = paths
        self.declarations = {each.address: each for each in layout.stage_of}
        # What a reference to each declaration that has been written starts with, in its own class.
        self.written: dict[str, Code] = {}
        self.state_readers: set[str] = set()
        self.statements: list[str] = []
        self.fallbacks: dict[tuple[Place, str], str] = {}
        # What is being written, after which parts that need a name are named.
        self.owner = self.subject = ""
        self._argument: Attribute | Block = Block("")
        self._parameters: list[str] = []

    @property
    def stack(self) -> str:
        return (
            "stack" if self.stage.method == "__init__" else f"{self.imports.core('TerraformStack')}.of(self)"
        )

    @property
    def is_in_lambda(self) -> bool:
        return bool(self._parameters)

    def reach(self, address: str) -> Code | None:
        """A declaration as the current method reads it. None if it is yet to be made."""
        if (code := self.written.get(address)) is None:
            return None
        stage = self.layout.stage_of[self.declarations[address]]
        if stage is not self.stage and not code.text.startswith("self."):
            return None
        if stage.file is self.stage.file:
            return code
        self.stage.reads[stage.file] = None
        return replace(code, text=stage.file.instance + code.text.removeprefix("self"))

    def class_of(self, binding: Binding) -> str:
        if binding.module == "terraloom":
            return self.imports.core(binding.name)
        package, *element = binding.module.removeprefix("terraloom.").split(".")[1:]
        other = class_name(package) + binding.name if element else f"{binding.name}Module"
        return self.imports.generated(binding.module, binding.name, other)

    def start_argument(self, entry: Attribute | Block) -> None:
        self._argument = entry
        self.subject = entry.name if entry.name != "value" else self.owner

    def call(self, function: str, *arguments: Code, kind: Any = "any") -> Code:
        """A call of `Fn.x`, `Op.x` or another name that the package exports."""
        self.imports.core(function.partition(".")[0])
        text = f"{function}({', '.join(argument.text for argument in arguments)})"
        return Code(text, kind, depth=depth_of(*arguments))

    def as_any(self, code: Code) -> Code:
        if code.text == "None":
            return self.call("Token.null_value")
        return code if code.kind == "any" else self.call("Token.as_any", code)

    def remark(self, lines: Iterable[str]) -> None:
        self.statements += map(comment, lines)

    def fall_back(self, what: str) -> None:
        self.fallbacks.setdefault((self._argument.place, self._argument.name), what)

    @contextmanager
    def parameters(self, *wishes: list[str]) -> Iterator[list[str]]:
        """Names for a lambda's parameters that hide nothing, for as long as its body is written."""
        names = [self.stage.file.variables.take(*each) for each in wishes]
        self._parameters += names
        yield names
        for _ in names:
            self.stage.file.variables.release(self._parameters.pop())

    def named(self, code: Code, *, as_any: bool = False) -> Code:
        """The same value, from a variable of its own or, inside a lambda, from a function."""
        name = self.stage.file.variables.take(self.subject, f"{self.subject}_part")
        any_ = self.imports.core("Any", "typing") if as_any or self._parameters else ""
        if self._parameters:
            parameters = ", ".join(f"{each}: Any" for each in self._parameters)
            self.statements.append(f"def {name}({parameters}) -> Any: return {code.text}")
            name += f"({', '.join(self._parameters)})"
        else:
            self.statements.append(f"{name}{any_ and ': Any'} = {code.text}")
        return replace(code, text=name, rank=ATOM, depth=0)

    def shallow(self, code: Code) -> Code:
        return code if code.depth < _DEEPEST else self.named(code, as_any=True)

    def define(self, declaration: Declaration, source: str, annotation: str, code: Code | None = None) -> str:
        """Assign to the declaration's name. `code` says what the name then holds, if not a construct."""
        name = self.layout.name_of(declaration)
        code = replace(code or Code(""), text=name)
        # Type checkers cannot infer attributes across modules that import each other.
        is_circular = self.stage.file.circle and name.startswith("self.")
        if is_circular or (code.unchecked and code.is_constant):
            for word, module in (("Any", "typing"), ("BoolRef", "terraloom")):
                if word in annotation.rstrip("]").replace("[", " ").split():
                    self.imports.core(word, module)
            self.statements.append(f"{name}: {annotation} = {source}")
        else:
            self.statements.append(f"{name} = {source}")
        self.written[declaration.address] = code
        return name

    def finish(self) -> list[str]:
        """The statements of the declaration that is now whole."""
        statements, self.statements = self.statements, []
        return statements
