"""Where each declaration goes: a module and a class for each file, and the order in which they run."""

from __future__ import annotations

import builtins
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import terraloom
from terraloom.convert import graph
from terraloom.convert.graph import Declaration
from terraloom.convert.python import Names, attribute_names, snake, variable_names
from terraloom.schema.naming import class_name, unused

# The module that holds the paths of the state and of the old folder.
PATHS = "paths"
STDIN = "<stdin>"
# So that a reference reads as it did: `var.region`, `local.tags`.
_INSTANCES = {"variables": "var", "vars": "var", "inputs": "var", "locals": "local"}
_SAYS_NOTHING = frozenset(["current", "default", "example", "main", "self", "test", "this"])
# As the last word of a type, these need the word before them.
_VAGUE = frozenset(
    {
        "account",
        "association",
        "attachment",
        "binding",
        "config",
        "configuration",
        "context",
        "data",
        "definition",
    }
    | {"entry", "group", "id", "identity", "member", "resource", "set", "version"}
)
_FIRST_CHOICE = {"variable": 0, "local": 1, "resource": 2, "module": 2}


@dataclass(eq=False)
class File:
    """One file of the configuration. `instance` is what other files call the object of its class."""

    source: str
    module: str
    class_name: str
    instance: str
    needs: dict[File, None] = field(default_factory=dict)
    # The files that it needs and that need it, through others too.
    circle: set[File] = field(default_factory=set)
    variables: Names = field(default_factory=variable_names)
    attributes: Names = field(default_factory=attribute_names)


@dataclass(eq=False)
class Stage:
    """A method of a file's class. Only files that refer to each other need more than `__init__`."""

    file: File
    declarations: list[Declaration]
    method: str = "__init__"
    # The other files that it reads, which become its parameters.
    reads: dict[File, None] = field(default_factory=dict)


class Layout:
    """`stages` are in the order in which they run. `taken` are names that no class can have."""

    def __init__(self, declarations: list[Declaration], taken: Iterable[str]) -> None:
        files = _files(declarations, taken)
        self.stages = _stages(declarations, files)
        self.stage_of = {each: stage for stage in self.stages for each in stage.declarations}
        self._used = {needed for each in declarations for needed in each.needs}
        # What another method reads has to be an attribute.
        self._shared = {
            needed
            for each in declarations
            for needed in each.needs
            if self.stage_of[needed] is not self.stage_of[each]
        }
        self._names: dict[Declaration, str] = {}
        for each in sorted(declarations, key=lambda each: _FIRST_CHOICE.get(each.kind, 3)):
            if each in self._used:
                self.name_of(each)
        started = set()
        for stage in self.stages:
            if stage.file in started:
                chief = min(stage.declarations, key=lambda each: each.kind not in ("resource", "module"))
                stage.method = stage.file.attributes.take(*(f"add_{wish}" for wish in wishes(chief)))
            started.add(stage.file)

    def adopt(self, declaration: Declaration, stage: Stage) -> None:
        """Take in a block that stands inside another: a check's data source."""
        self.stage_of[declaration] = stage
        self._used.add(declaration)

    def is_used(self, declaration: Declaration) -> bool:
        return declaration in self._used

    def name_of(self, declaration: Declaration) -> str:
        """What its own class calls a declaration: `subnet`, or `self.subnet`."""
        if declaration not in self._names:
            file = self.stage_of[declaration].file
            # A constant that nothing reads would be an unused variable.
            is_idle = declaration.kind == "local" and declaration not in self._used
            is_attribute = declaration in self._shared or is_idle
            own, other = (
                (file.attributes, file.variables) if is_attribute else (file.variables, file.attributes)
            )
            other.reserve([name := own.take(*wishes(declaration))])
            self._names[declaration] = f"self.{name}" if is_attribute else name
        return self._names[declaration]


def _files(declarations: list[Declaration], taken: Iterable[str]) -> dict[str, File]:
    modules, instances = attribute_names(PATHS), variable_names()
    classes = {*dir(builtins), *dir(terraloom), "Any", "Path", *taken}
    files = {}
    for source in dict.fromkeys(each.source for each in declarations):
        stem = "main" if source.startswith(STDIN) else snake(Path(source.removesuffix(".json")).stem)
        module = modules.take(stem, f"{stem}_blocks")
        classes.add(name := unused(class_name(module), classes, "Blocks"))
        instance = instances.take(_INSTANCES.get(stem, stem), stem, f"{stem}_blocks")
        files[source] = File(source, module, name, instance)
    for each in declarations:
        file = files[each.source]
        file.needs |= {files[needed.source]: None for needed in each.needs if needed.source != each.source}
    reach = {file: set(graph.needs_first(file.needs, lambda each: each.needs)) for file in files.values()}
    for file in files.values():
        file.circle = {other for other in reach[file] if file in reach[other]}
        file.variables.reserve(other.instance for other in file.needs)
    return files


def _stages(declarations: list[Declaration], files: dict[str, File]) -> list[Stage]:
    """Whole files wherever possible; else as much as can be made of the file that most others wait for."""
    left: dict[File, list[Declaration]] = {}
    for each in graph.in_order(declarations):
        left.setdefault(files[each.source], []).append(each)
    places = {each: place for place, each in enumerate(declarations)}
    done: set[Declaration] = set()

    def ready(file: File) -> set[Declaration]:
        found: set[Declaration] = set()
        for each in left[file]:
            if all(needed in done or needed in found for needed in each.needs):
                found.add(each)
        return found

    # The other files that need each declaration. None of them is done before it is.
    readers: dict[Declaration, set[str]] = {each: set() for each in declarations}
    for each in declarations:
        for needed in each.needs:
            readers[needed] |= {each.source} - {needed.source}

    def worth(file: File) -> tuple[int, float]:
        found = ready(file)
        return len({reader for each in found for reader in readers[each]}), len(found) / len(left[file])

    stages = []
    while left:
        whole = (each for each in left if len(ready(each)) == len(left[each]))
        done |= (made := ready(file := next(whole, None) or max(left, key=worth)))
        stages.append(Stage(file, graph.in_order(sorted(made, key=places.__getitem__))))
        left[file] = [each for each in left[file] if each not in made]
        if not left[file]:
            del left[file]
    return stages


def wishes(declaration: Declaration) -> list[str]:
    """Names for a declaration, best first. Its type comes in only where its own name will not do."""
    kind, labels = declaration.kind, declaration.block.labels
    if kind == "provider":
        name = declaration.address.partition(".")[2]
        return [name, f"{name}_provider"]
    if len(labels) < 2:
        name = "".join(labels) or kind
        return [name, f"{name}_{'var' if kind == 'variable' else kind}"]
    type_, label = labels
    words = type_.split("_")
    shortest = 2 if words[-1] in _VAGUE and words[1:] else 1
    nouns = ["_".join(words[-count:]) for count in range(shortest, len(words) + 1)]
    if label in _SAYS_NOTHING:
        return [*nouns, f"{label}_{type_}"]
    own = snake(label).split("_")
    return [
        label,
        *("_".join([label, *(word for word in noun.split("_") if word not in own)]) for noun in nouns),
    ]
