"""A whole module as Python: a class for each of its files, and a stack that makes them in turn."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from terraloom.convert import graph
from terraloom.convert.bodies import with_argument
from terraloom.convert.catalog import Catalog, provider_of
from terraloom.convert.formatting import LINE_LENGTH, formatted
from terraloom.convert.graph import Declaration
from terraloom.convert.layout import PATHS, File, Layout, Stage
from terraloom.convert.python import Imports, comment_lines, quote
from terraloom.convert.statements import Statement
from terraloom.convert.writer import Writer
from terraloom.document.hcl.syntax import Attribute, Block, Place
from terraloom.engine.runner import Kind
from terraloom.schema.naming import class_name, unused

PROGRAM = "main.py"
_ELEMENTS = ("resource", "data", "ephemeral")
_INDENT = " " * 8
_STACK = """\
class {stack_class}(TerraformStack):
    def __init__(self, scope: Construct, id: str) -> None:
        super().__init__(scope, id)

{body}

if __name__ == "__main__":
    app = App()
    {stack_class}(app, {stack})
    app.synth()
"""


class AddedFiles(NamedTuple):
    """A file or folder of the project, and its path from the stack's folder."""

    path: str
    to: str
    # Whether a fresh checkout lacks it, because git ignores it.
    is_optional: bool = False


@dataclass
class Setting:
    """What the program needs to know of the project around it. With no `package`, it is one file."""

    stack: str = "main"
    engine: Kind | None = None
    package: str = ""
    files: list[AddedFiles] = field(default_factory=list)
    # Python for the names that the project has put into the tree, with the comment above each.
    constants: dict[str, tuple[str, str]] = field(default_factory=dict)
    # The comment that each file opens with, such as its licence.
    headers: Mapping[str, list[str]] = field(default_factory=dict)


class Program(NamedTuple):
    """`files` holds the Python by its path, and `modules` the paths that draw on each file of HCL.

    `fallbacks` are the arguments, of `expressions` in all, that needed `template` or an override.
    """

    files: dict[str, str]
    modules: dict[str, list[str]]
    blocks: int
    expressions: int
    fallbacks: Sequence[tuple[Place, str]]

    @property
    def source(self) -> str:
        """The text of main.py."""
        return self.files[PROGRAM]


def write_program(module: Block, catalog: Catalog, setting: Setting) -> Program:
    """Raises HclError for configuration that the engine would refuse too."""
    expressions = sum(isinstance(entry, Attribute) for entry in module.descendants())
    blocks = sum(bool(each.entries or each.labels) for each in module.entries if isinstance(each, Block))
    declarations = graph.declare(module)
    implied, unnamed = _implied_providers(declarations, catalog)
    graph.link(declarations := [*implied, *declarations])
    stack_class = f"{class_name(setting.stack)}Stack".replace("TerraformStack", "RootStack")
    layout = Layout(declarations, [stack_class])
    writer = Writer(catalog, layout, setting.engine, f"{setting.package}.{PATHS}")
    writer.declarations |= {each.address: each for each in unnamed}
    stages: dict[File, list[Stage]] = {}
    for stage in layout.stages:
        stages.setdefault(stage.file, []).append(stage)

    classes = [stack_class, *(file.class_name for file in stages)]
    main = Imports(*classes)
    imports = {
        file: Imports(file.class_name, *(each.class_name for each in file.needs)) if setting.package else main
        for file in stages
    }
    bodies = {stage: _body(writer, stage, imports[stage.file]) for stage in layout.stages}
    ours = _body(writer, Stage(File("", "", "", ""), unnamed), main)
    # The stack's own providers have their names as ids.
    ids = {each.label for each in unnamed}
    stack = _stack(stack_class, layout, setting, ours, main)

    files, inline = {}, ""
    modules: dict[str, list[str]] = {}
    for file, own in stages.items():
        header = comment_lines(setting.headers.get(file.source, [])) + "\n"
        source = _class(file, unused(file.module, ids, ".tf"), own, bodies, imports[file])
        if setting.package:
            path = f"{setting.package}/{file.module}.py"
            files[path] = header + _imports_of(file, own, imports[file], setting.package) + source
            # An override file has no module of its own.
            blocks_of = [each.block for stage in own for each in stage.declarations]
            drawn_on = {each.place.file for block in blocks_of for each in (block, *block.descendants())}
            for name in filter(None, drawn_on):
                modules.setdefault(os.path.basename(name), []).append(path)
            main.core(file.class_name, f"{setting.package}.{file.module}")
        else:
            inline += header + source
    if setting.package:
        files[f"{setting.package}/__init__.py"] = ""
    if setting.constants:
        lines = [f"{note}\n{name} = {value}\n" for name, (value, note) in setting.constants.items()]
        files[f"{setting.package}/{PATHS}.py"] = "from pathlib import Path\n" + "".join(lines)
    is_circular = not setting.package and any(file.circle for file in stages)
    files[PROGRAM] = "from __future__ import annotations\n" * is_circular + main.source() + inline + stack
    fallbacks = [(place, what) for (place, _), what in writer.fallbacks.items()]
    return Program(formatted(files, setting.package), modules, blocks, expressions, fallbacks)


def _body(writer: Writer, stage: Stage, imports: Imports) -> str:
    writer.stage, writer.imports = stage, imports
    paragraphs = []
    for declaration in stage.declarations:
        writer.remark(declaration.block.comments.lines())
        Statement(writer, declaration).write()
        writer.remark(declaration.block.comments.below)
        paragraphs.append(writer.finish())
    text = ""
    for above, lines in pairwise([[], *paragraphs]):
        text += "\n" * (not (_is_one_line(above) and _is_one_line(lines)))
        text += "".join(f"{_INDENT}{line}\n" for line in lines)
    return text


def _is_one_line(lines: list[str]) -> bool:
    return len(lines) == 1 and "\n" not in lines[0] and len(_INDENT + lines[0]) <= LINE_LENGTH


def _parameters(stage: Stage) -> list[File]:
    return sorted(stage.reads, key=lambda file: (file.instance != "var", file.instance))


def _class(file: File, id: str, stages: list[Stage], bodies: dict[Stage, str], imports: Imports) -> str:
    source = f"class {file.class_name}({imports.core('TerraformFile')}):\n"
    for stage in stages:
        parameters = "".join(f", {each.instance}: {each.class_name}" for each in _parameters(stage))
        if stage is stages[0]:
            source += (
                f"    def __init__(self, stack: {imports.core('TerraformStack')}{parameters}) -> None:\n"
            )
            source += f"{_INDENT}super().__init__(stack, {quote(id)})\n"
        else:
            source += f"    def {stage.method}(self{parameters}) -> None:\n"
            if waits_for := sorted(each.class_name for each in stage.reads if each in file.circle):
                source += f'{_INDENT}"""The part that has to wait for {" and ".join(waits_for)}."""\n'
        source += bodies[stage] if stage is stages[0] else bodies[stage].lstrip("\n")
    return source


def _imports_of(file: File, stages: list[Stage], imports: Imports, package: str) -> str:
    later = Imports()
    for other in {each for stage in stages for each in stage.reads}:
        (later if other in file.circle else imports).core(other.class_name, f"{package}.{other.module}")
    if not later.source():
        return imports.source()
    imports.core("annotations", "__future__")
    imports.core("TYPE_CHECKING", "typing")
    return f"{imports.source()}if TYPE_CHECKING:\n{later.source('    ')}"


def _stack(stack_class: str, layout: Layout, setting: Setting, providers: str, imports: Imports) -> str:
    for name in ("App", "Construct", "TerraformStack"):
        imports.core(name)
    added = []
    for path, to, is_optional in setting.files:
        call = f"self.add_files({quote(path)}{'' if to == path else f', to={quote(to)}'})"
        if is_optional:
            here = f"{imports.core('Path', 'pathlib')}(__file__).parent"
            call = f"if ({here} / {quote(path)}).exists():  # Git ignores it.\n{_INDENT}    {call}"
        added.append(call)
    used = {file for stage in layout.stages for file in stage.reads}
    used |= {stage.file for stage in layout.stages if stage.method != "__init__"}
    calls = []
    for stage in layout.stages:
        file, arguments = stage.file, [each.instance for each in _parameters(stage)]
        if stage.method != "__init__":
            calls.append(f"{file.instance}.{stage.method}({', '.join(arguments)})")
        else:
            call = f"{file.class_name}({', '.join(['self', *arguments])})"
            calls.append(f"{file.instance} = {call}" if file in used else call)
    before, after = ("".join(f"{_INDENT}{line}\n" for line in lines) for lines in (added, calls))
    body = "\n".join(filter(None, [before, providers.lstrip("\n"), after]))
    return _STACK.format(stack_class=stack_class, body=body, stack=quote(setting.stack))


def _implied_providers(
    declarations: list[Declaration], catalog: Catalog
) -> tuple[list[Declaration], list[Declaration]]:
    """The engine makes up an empty configuration for a provider that has none, and Python needs it written.

    It goes where it is required or first named. The second list has those that no file names.
    """
    configured = {each.address for each in declarations} | {"provider.terraform"}
    names = {each.block.labels[0] for each in declarations if each.kind == "provider"}
    implied: dict[str, Place] = {}
    named = set()
    for each in declarations:
        for block in [each.block, *(each.block.blocks("data") if each.kind == "check" else ())]:
            if block.name in _ELEMENTS and block.labels and (name := provider_of(block)) not in names:
                implied.setdefault(f"provider.{name}", block.place)
        for address in map(graph.provider_address, graph.providers_named(each.block)):
            implied.setdefault(address, each.block.place)
            named.add(address)
    placed: list[Declaration] = []
    unnamed: list[Declaration] = []
    for address, place in implied.items():
        _, name, *alias = address.split(".")
        required = catalog.required.get(name)
        if address in configured or (alias and not (required and address in required.aliases)):
            continue
        entry = required and required.attribute
        block = Block("provider", (name,), place=entry.place if entry else place)
        if alias:
            block = with_argument(block, "alias", alias[0])
            block.comments.above.append(" The module's caller used to configure this provider.")
            catalog.notes.append(
                f"{block.place}: {name}.{alias[0]} has no settings yet. Give it those of the caller."
            )
        (placed if entry or address in named else unnamed).append(Declaration(address, block))
    return placed, unnamed
