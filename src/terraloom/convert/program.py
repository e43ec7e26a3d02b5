"""A whole module as one Python program."""

from __future__ import annotations

import subprocess
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ruff.__main__ import find_ruff_bin  # type: ignore[import-untyped]

from terraloom.convert import graph
from terraloom.convert.catalog import Catalog, provider_of
from terraloom.convert.code import Code, Writer
from terraloom.convert.graph import Declaration
from terraloom.convert.python import Imports, quote
from terraloom.convert.statements import Statement
from terraloom.document.hcl.syntax import Attribute, Block, Place
from terraloom.engine.runner import Kind
from terraloom.errors import TerraloomError
from terraloom.project.logical_ids import logical_id
from terraloom.schema.naming import class_name

_ELEMENTS = ("resource", "data", "ephemeral")
_NAMED_BY_ADDRESS = '''
    def _allocate_logical_id(self, tf_element: Any) -> str:
        """An id such as "var.region" is an address, whose last part is the name that state knows."""
        prefix, _, name = str(tf_element.node.id).rpartition(".")
        return name if prefix else super()._allocate_logical_id(tf_element)
'''
_PROGRAM = """\
{imports}
{constants}

class {stack_class}(TerraformStack):
    def __init__(self, scope: Construct, id: str) -> None:
        super().__init__(scope, id)

{body}
{methods}

if __name__ == "__main__":
    app = App()
    {stack_class}(app, {stack})
    app.synth()
"""


@dataclass
class Setting:
    """What the program needs to know of the project around it."""

    stack: str = "main"
    engine: Kind | None = None
    # Each file or folder for the stack's own folder: its path in the project, and its path there.
    files: list[tuple[str, str]] = field(default_factory=list)
    # Python for the names that the project has put into the tree, with the comment above each.
    constants: dict[str, tuple[str, str]] = field(default_factory=dict)


class Program(NamedTuple):
    """`fallbacks` are the arguments, of `expressions` in all, that needed `template` or an override."""

    source: str
    blocks: int
    expressions: int
    fallbacks: Sequence[tuple[Place, str]]


def write_program(module: Block, catalog: Catalog, setting: Setting) -> Program:
    blocks = len(module.entries)
    expressions = sum(isinstance(entry, Attribute) for entry in module.descendants())
    declarations = graph.declare(module)
    ordered = graph.order([*_implied_providers(declarations), *declarations])
    constants = {f"<{name}>": Code(name, "string") for name in setting.constants}
    stack_class = f"{class_name(setting.stack)}Stack".replace("TerraformStack", "RootStack")
    writer = Writer(
        catalog,
        {each.address: each for each in ordered},
        _ids(ordered),
        setting.engine,
        constants,
        Imports(stack_class),
    )
    for declaration in sorted(ordered, key=lambda each: each.kind != "variable"):
        if declaration.is_used:
            writer.variable_of(declaration)

    writer.remark(module.comments.below)
    paragraphs = [writer.finish(), [_add_files(*pair) for pair in setting.files]]
    for declaration in ordered:
        writer.remark(declaration.block.comments.lines())
        Statement(writer, declaration).write()
        writer.remark(declaration.block.comments.below)
        paragraphs.append(writer.finish())

    by_address = any("." in id for each, id in writer.ids.items() if each.kind != "provider")
    for name in ("App", "Construct", "TerraformStack"):
        writer.imports.core(name)
    if by_address:
        writer.imports.core("Any", "typing")
    if setting.constants:
        writer.imports.core("Path", "pathlib")
    source = _PROGRAM.format(
        imports=writer.imports.source(),
        constants="".join(f"{note}\n{name} = {value}\n" for name, (value, note) in setting.constants.items()),
        stack_class=stack_class,
        body="\n".join("".join(f"        {line}\n" for line in lines) for lines in paragraphs if lines),
        methods=_NAMED_BY_ADDRESS if by_address else "",
        stack=quote(setting.stack),
    )
    return Program(
        _formatted(source),
        blocks,
        expressions,
        [(place, what) for (place, _), what in writer.fallbacks.items()],
    )


def _add_files(path: str, to: str) -> str:
    return f"self.add_files({quote(path)}{'' if to == path else f', to={quote(to)}'})"


def _implied_providers(declarations: list[Declaration]) -> list[Declaration]:
    """The engine makes up an empty configuration for a provider that has none, and Python needs it named."""
    configured = {each.address for each in declarations}
    names = {each.block.labels[0] for each in declarations if each.kind == "provider"}
    implied: dict[str, Declaration] = {}
    for declaration in declarations:
        blocks = [
            declaration.block,
            *(declaration.block.blocks("data") if declaration.kind == "check" else ()),
        ]
        wanted = [graph.provider_address(named) for named in graph.providers_named(declaration.block)]
        wanted += [
            f"provider.{name}"
            for block in blocks
            if block.name in _ELEMENTS and block.labels and (name := provider_of(block)) not in names
        ]
        for address in wanted:
            if address not in configured and address.count(".") == 1 and address != "provider.terraform":
                block = Block("provider", (address.partition(".")[2],), place=declaration.block.place)
                implied.setdefault(address, Declaration(address, block))
    return list(implied.values())


def _ids(declarations: list[Declaration]) -> dict[Declaration, str]:
    """A construct's id is its Terraform name, or its whole address where the name alone would not do."""
    names = {each: each.address.rpartition(".")[2] for each in declarations if each.address}
    uses = Counter([*names.values(), "backend"])
    numbers: Counter[str] = Counter()
    ids = {}
    for declaration in declarations:
        if (name := names.get(declaration)) is None:
            numbers[declaration.kind] += 1
            ids[declaration] = f"{declaration.kind} {numbers[declaration.kind]}"
        elif declaration.kind == "provider":
            ids[declaration] = (
                name if uses[name] == 1 and declaration.address.count(".") == 1 else declaration.address
            )
        else:
            ids[declaration] = name if uses[name] == 1 and logical_id(name) == name else declaration.address
    return ids


def _formatted(source: str) -> str:
    sections = "--config=lint.isort={known-first-party=['imports'], known-third-party=['terraloom']}"
    options = ["--isolated", "--no-cache", "--quiet", "--target-version=py311", "--stdin-filename=main.py"]
    for command in (["check", "--select=I", "--fix-only", sections], ["format"]):
        done = subprocess.run(
            [find_ruff_bin(), *command, *options], input=source.encode(), capture_output=True
        )
        if done.returncode:
            raise TerraloomError("ruff could not format the program.", done.stderr.decode(errors="replace"))
        source = done.stdout.decode()
    return source
