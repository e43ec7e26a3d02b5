"""Which of a root module's files a project needs, and where they go.

The engine will run in the stack's folder, so each file is put there at the relative path that it had.
Such paths end up in state, which is why they must not change. That goes for `../../modules/x` too.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Container, Iterator
from dataclasses import replace
from pathlib import Path

from terraloom import schema
from terraloom.convert.loading import Sources
from terraloom.convert.program import AddedFiles
from terraloom.document.hcl import syntax
from terraloom.document.hcl.syntax import Attribute, Block, Call, Expression, Name, Text, plain_text
from terraloom.errors import HclError

OUTSIDE = "external"
PATH_CWD, PATH_ROOT, _PATH_MODULE = (syntax.Path(Name("path"), (each,)) for each in ("cwd", "root", "module"))
# Stand for the module's folder, the root's, and a part that only the engine knows.
_MODULE, _ROOT, _UNKNOWN = "\1", "\2", "\3"
_FOLDERS = {"module": _MODULE, "root": _ROOT, "cwd": _ROOT}
_NEVER = re.compile(
    r"\.(git|hg|venv|terraform|terraloom|terraform\.lock\.hcl)|__pycache__|cdktf\.out|.*\.tfstate(\..*)?"
)
_CONFIGURATION = re.compile(r".*\.(tf|tofu)(\.json)?")
_VALUES = re.compile(r".*\.tfvars(\.json)?")
_AUTOMATIC_VALUES = re.compile(r"(terraform|.*\.auto)\.tfvars(\.json)?")
# Names that the project has its own use for, or that Python would import in place of a library.
_OURS = re.compile(r"(?i).*\.pyi?|pyproject\.toml|cdktf\.json|\.gitignore|imports|terraloom(-locks)?")
# Not part of "the whole folder": these come along only where a string names them.
_PAPERWORK = re.compile(
    r"\.(editorconfig|git.*|pre-commit.*|releaserc.*|tflint.*)|(CHANGELOG|LICENSE|README)(\.md)?"
)
_ASIDE = "files"
# From a stack's folder, this many steps up stay inside the output folder.
_ROOM = 2


class Files:
    """Finds the files, and points the module's own paths at the copies of those that lie outside it."""

    def __init__(self, root: Path, target: Path, list_files: Callable[[Path], list[Path]]) -> None:
        self._root = root
        self._target = target
        self._list_files = list_files
        # Path in the stack's folder, to the file that goes there.
        self._placed: dict[str, Path] = {}
        self._modules: dict[Path, Block] = {}
        # Path from the stack's folder, to what is put there from where it lies, with no copy in the project.
        self._borrowed: dict[str, Path] = {}
        # How many steps lead up from the stack's folder to the project's, once a module depends on that.
        self.depth: int | None = None
        self.notes: list[str] = []

    @property
    def modules(self) -> list[Block]:
        """The local modules."""
        return list(self._modules.values())

    @property
    def copies(self) -> dict[str, Path]:
        """Path in the project, to the file that goes there."""
        values = [path for path in self._walk(self._root, 2) if _VALUES.fullmatch(path.name)]
        placed = {self._relative(path): path for path in values} | self._placed
        return {_in_project(name): path for name, path in sorted(placed.items())}

    def added(self, ignored: Container[Path]) -> list[AddedFiles]:
        """What the program puts in place: each topmost file or folder."""
        is_optional: dict[str, bool] = {}
        for name, file in sorted(self._placed.items()):
            top = "/".join(name.split("/")[: _steps_up(name) + 1])
            is_optional[top] = is_optional.get(top, True) and file in ignored
        return [
            *(AddedFiles(_in_project(top), top, optional) for top, optional in is_optional.items()),
            *(
                AddedFiles(from_project(path, self._target), name, path in ignored)
                for name, path in sorted(self._borrowed.items())
                if not any(other in self._borrowed.values() for other in path.parents)
            ),
        ]

    def collect(self, module: Block) -> None:
        for path in self._walk(self._root, 2):
            if _VALUES.fullmatch(path.name):
                words = re.findall(r'"([^"\n]+)"', path.read_text(encoding="utf-8", errors="replace"))
                self._place([found for word in words for found in self._named(word, self._root, False)])
                if path.parent == self._root and _AUTOMATIC_VALUES.fullmatch(path.name):
                    self._place([path])
        for entry in module.descendants():
            if isinstance(entry, Attribute):
                entry.value = syntax.rewrite(entry.value, self._read_from_copy)
        self._place(list(self._used_by(module, self._root)))
        for call in module.blocks("module"):
            if folder := self._called(call, self._root):
                call.attributes["source"].value = syntax.text(f"./{self._place_module(call, folder)}")

    # Finding.

    def _walk(self, path: Path, depth: int = 100, above: tuple[Path, ...] = ()) -> Iterator[Path]:
        if path.is_file():
            yield path
        elif path.is_dir() and depth and (real := path.resolve()) not in above:
            for entry in sorted(path.iterdir()):
                if not _NEVER.fullmatch(entry.name) and entry != self._target:
                    yield from self._walk(entry, depth - 1, (*above, real))

    def _used_by(self, module: Block, folder: Path) -> Iterator[Path]:
        for entry in module.descendants():
            if isinstance(entry, Block):
                # A script can read anything.
                if (entry.name, *entry.labels[:1]) in (("provisioner", "local-exec"), ("data", "external")):
                    yield folder
            elif entry.name not in ("description", "error_message") and not self._is_source(entry, module):
                for pattern, is_read in _patterns(entry.value):
                    for word in {pattern, *re.split(r"""[\s'"=;]+""", pattern)}:
                        if (
                            word == pattern
                            or "/" in word
                            or word in (_MODULE, _ROOT)
                            or "." in word.strip(".")
                        ):
                            yield from self._named(word, folder, is_read and word == pattern, entry)

    def _is_source(self, attribute: Attribute, module: Block) -> bool:
        return attribute.name == "source" and any(
            call.attributes.get("source") is attribute for call in module.blocks("module")
        )

    def _named(self, word: str, folder: Path, is_read: bool, user: Attribute | None = None) -> Iterator[Path]:
        """The file that a word names, or the folder that holds whichever file it turns out to name."""
        is_anchored = word.startswith((_MODULE, _ROOT))
        known, unknown, _ = (f".{word[1:]}" if is_anchored else word).partition(_UNKNOWN)
        known = known.rpartition("/")[0] if unknown else known
        if word.startswith(("/", "~")) or not (known.strip("./") or is_anchored or is_read):
            return
        path = Path(os.path.normpath((folder if word.startswith(_MODULE) else self._root) / known))
        if not os.path.exists(path) or _NEVER.fullmatch(path.name):
            return
        if path.is_relative_to(self._root) or (folder != self._root and word.startswith(_MODULE)):
            yield path
        elif user and self._steps_to(path) in range(1, _ROOM + 1):
            self._borrowed[self._relative(path)] = path
            self.notes.append(
                f"{user.place}: {known} lies outside the module. The engine gets a fresh copy of it at that "
                "path, so what it writes there does not reach the original."
            )
        elif user:
            self.notes.append(
                f"{user.place}: {known} lies outside the module. The engine now runs in the stack's folder, "
                "so check that path."
            )

    def _called(self, call: Block, folder: Path) -> Path | None:
        source = plain_text(call.value("source")) or ""
        if not schema.is_local(source):
            return None
        called = Path(os.path.normpath(folder / source.replace("\\", "/")))
        if not called.is_dir() or called == self._root:
            raise HclError(call.place, f"the module's source {source} is not another folder.")
        return called

    # Placing.

    def _relative(self, path: Path) -> str:
        return Path(os.path.relpath(path, self._root)).as_posix()

    def _steps_to(self, path: Path) -> int:
        """How far up the way to a path beside the root leads. 0 for one inside the root or above it."""
        return 0 if self._root.is_relative_to(path) else _steps_up(self._relative(path))

    def _outside(self, path: Path) -> str:
        """Where a path goes that lies outside the root: `../shared/a` becomes `external/shared/a`."""
        parts = Path(os.path.relpath(path, self._root)).parts
        return "/".join(
            [OUTSIDE, *(path.parts[-1:] if set(parts) == {".."} else [p for p in parts if p != ".."])]
        )

    def _place(self, paths: list[Path], name_of: Callable[[Path], str] | None = None) -> None:
        for path in dict.fromkeys(paths):
            for file in self._walk(path):
                if path == self._root and _PAPERWORK.fullmatch(file.relative_to(path).parts[0]):
                    continue
                name = (name_of or self._relative)(file)
                if "/" not in name and _CONFIGURATION.fullmatch(name):
                    continue
                if self._placed.setdefault(name, file) != file:
                    raise HclError(
                        file, f"this file and {self._placed[name]} would both become {name}.", "Rename one."
                    )

    def _place_module(self, call: Block, first: Path) -> str:
        """Place a module, those that it calls, and what they read. Returns its folder's new path."""
        folders, paths = [first], []
        for folder in folders:
            if folder not in self._modules:
                self._modules[folder] = Sources.of_files(self._list_files(folder)).read()
                if _names_working_folder(self._modules[folder]):
                    self.notes.append(
                        f"{folder}: the module uses path.cwd or abspath(), which now give the stack's "
                        "folder. Where that reaches an argument, the plan shows it changing."
                    )
            module = self._modules[folder]
            paths += [*schema.configuration_files(folder), *self._used_by(module, folder)]
            called = [self._called(inner, folder) for inner in module.blocks("module")]
            folders += [each for each in dict.fromkeys(called) if each and each not in folders]
        inside = [path for path in paths if path.is_relative_to(self._root)]
        self._place(inside)
        if len(inside) == len(paths):
            return self._relative(first)
        shows_its_path = any(_passes_on_its_path(self._modules[folder]) for folder in folders)
        if shows_its_path and self._can_stay([*folders, *paths]):
            self._place(paths)
            return _in_project(self._relative(first))
        # They refer to each other by relative paths, so they move together.
        top = Path(os.path.commonpath([*folders, *paths]))

        def moved(path: Path) -> str:
            return "/".join([self._outside(top), *path.relative_to(top).parts])

        self._place(paths, moved)
        if shows_its_path:
            self.notes.append(
                f"{call.place}: the module moves to {moved(first)}. If its path.module is part of "
                "an argument, the plan shows that argument changing."
            )
        return moved(first)

    def _can_stay(self, paths: list[Path]) -> bool:
        """Whether these can keep their paths: inside the output folder or, further up, in the project's."""
        steps = {path: self._steps_to(path) for path in paths}
        far = [path for path in paths if steps[path] > _ROOM]
        depths = {steps[path] for path in far} | {self.depth or 0} - {0}
        names = [self._relative(path).split("/")[steps[path]] for path in far]
        if 0 in steps.values() or len(depths) > 1 or any(map(_OURS.fullmatch, names)):
            return False
        self.depth = max(depths, default=None)
        return True

    def _read_from_copy(self, call: Expression) -> Expression:
        """A file outside the root that a function reads is copied in. Only its content reaches state."""
        if not (isinstance(call, Call) and reads_file(call)):
            return call
        argument = call.arguments[0]
        parts = list(argument.parts) if isinstance(argument, Text) else []
        is_anchored = bool(parts) and _pattern(Text((parts[0],))) in (_MODULE, _ROOT)
        parts = parts[is_anchored:]
        if not parts or not isinstance(parts[0], str):
            return call
        known = "." * is_anchored + parts[0]
        known, slash, rest = known.rpartition("/") if parts[1:] else (known, "", "")
        path = Path(os.path.normpath(self._root / known))
        if os.path.isabs(known) or self._root.is_relative_to(path) or path.is_relative_to(self._root):
            return call
        if not os.path.exists(path):
            return call
        self._place([path], self._outside)
        return replace(
            call, arguments=(Text((self._outside(path) + slash + rest, *parts[1:])), *call.arguments[1:])
        )


def from_project(path: Path, project: Path) -> str:
    """How the project names a path: relative to itself, unless the two have nothing in common."""
    is_near = path.drive == project.drive and len(Path(os.path.commonpath([path, project])).parts) > 1
    return Path(os.path.relpath(path, project) if is_near else path).as_posix()


def _steps_up(name: str) -> int:
    return name.split("/").count("..")


def _in_project(name: str) -> str:
    if steps := _steps_up(name):
        return name[3 * steps :] if steps > _ROOM else f"{OUTSIDE}/{name[3 * steps :]}"
    return f"{_ASIDE}/{name}" if _OURS.fullmatch(name.partition("/")[0]) else name


def reads_file(call: Call) -> bool:
    name = call.name.removeprefix("core::")
    return bool(call.arguments) and (name.startswith("file") or name == "templatefile")


def _pattern(expression: Expression) -> str:
    match expression:
        case syntax.Path(Name("path"), (str(which),)) if which in _FOLDERS:
            return _FOLDERS[which]
        case Text(parts):
            return "".join(part if isinstance(part, str) else _pattern(part) for part in parts)
    return _UNKNOWN


def _patterns(expression: Expression) -> Iterator[tuple[str, bool]]:
    """Each string in an expression as a pattern of paths, and whether a function reads that path."""
    pending = [expression]
    while pending:
        current = pending.pop()
        inner = syntax.children(current)
        if isinstance(current, Call) and reads_file(current):
            yield _pattern(inner[0]), True
        if (pattern := _pattern(current)) != _UNKNOWN:
            yield pattern, False
            inner = [child for child in inner if _pattern(child) == _UNKNOWN]
        pending += inner


def _passes_on_its_path(module: Block) -> bool:
    """Whether `path.module` is used for more than reading a file, and so may be in state."""

    def without_reads(node: Expression) -> Expression:
        return (
            replace(node, arguments=node.arguments[1:])
            if isinstance(node, Call) and reads_file(node)
            else node
        )

    values = [entry.value for entry in module.descendants() if isinstance(entry, Attribute)]
    return any(_PATH_MODULE in syntax.walk(syntax.rewrite(value, without_reads)) for value in values)


def _names_working_folder(module: Block) -> bool:
    values = [entry.value for entry in module.descendants() if isinstance(entry, Attribute)]
    return any(is_absolute(node) for value in values for node in syntax.walk(value))


def is_absolute(node: Expression) -> bool:
    """Whether this is one of the two expressions that give the engine's working folder."""
    return node == PATH_CWD or (isinstance(node, Call) and node.name == "abspath")
