"""Reading a project before anything is tried: its files, its imports and its generated bindings."""

from __future__ import annotations

import os
import posixpath
import re
from collections import Counter
from itertools import pairwise
from pathlib import Path

from terraloom import codegen
from terraloom.errors import ProjectError
from terraloom.migrate.import_map import CORE, split_bindings
from terraloom.migrate.notices import Notice, Place
from terraloom.migrate.providers import GENERATED_VERSIONS
from terraloom.migrate.rewrite import Rewriter
from terraloom.migrate.sources import Source, is_foreign, is_old_bindings, own_files
from terraloom.project import Settings, find_settings
from terraloom.project.settings import CDKTF_JSON

# For a project that was only ever run as `python main.py`.
NEW_SETTINGS = b'{\n  "language": "python",\n  "app": "python main.py"\n}\n'
_IMPORTS_OLD_TOOL = re.compile(rb"(?:from|import)\W+(?:cdkt[fn]|constructs)")


class Survey:
    def __init__(self, start: str | os.PathLike[str]) -> None:
        self.settings = settings = _settings_at(start)
        self.root = Path(settings.root)
        self.output = Path(os.path.normpath(self.root / settings.output))
        generated = codegen.generated_packages(self.root / settings.imports)
        self.files = list(own_files(self.root, {self.output, *generated}))
        self.rewriters: list[Rewriter] = []
        self.notes: list[Notice] = []
        programs = [path for path in self.files if path.suffix in (".py", ".pyi")]
        # A project may hold thousands of files that are only packed, such as a function's libraries.
        folder = re.escape(Path(settings.imports).name).encode()
        of_interest = re.compile(rb"cdk|jsii|constructs|terraloom|imports|%b" % folder)
        for path in programs:
            if of_interest.search(content := path.read_bytes()):
                self._read(path.relative_to(self.root).as_posix(), content)
        self.uses = [use for rewriter in self.rewriters for use in rewriter.uses()]
        self.own_names = {
            part for path in programs for part in path.relative_to(self.root).with_suffix("").parts
        }
        self.prefix = self._place_bindings()
        self.bindings = Path(os.path.normpath(self.root / self.settings.imports))

    def _read(self, name: str, content: bytes) -> None:
        try:
            self.rewriters.append(Rewriter(Source(name, content)))
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            if _IMPORTS_OLD_TOOL.search(content):
                place = Place(name, getattr(error, "lineno", None) or 0)
                message = f"left alone, as this Python cannot read it: {getattr(error, 'msg', error)}."
                self.notes.append(
                    Notice(message, "If it is in use, run terraloom on the project's own Python.", place)
                )

    def _place_bindings(self) -> str:
        """How programs import the generated folder. A project that has none gets one beside its program."""
        settings = self.settings
        folder = posixpath.normpath(settings.imports.replace("\\", "/"))
        heads = Counter(
            found.head
            for use in self.uses
            if (found := split_bindings(use.name, posixpath.basename(folder)))
            if found.head and not found.head.startswith(".") and (settings.providers or settings.modules)
        )
        if heads:
            return heads.most_common(1)[0][0]
        home = self._program_folder()
        parts = posixpath.relpath(folder, home).split("/")
        is_in_use = (settings.providers or settings.modules) and (self.root / folder).is_dir()
        if not is_in_use and not all(part.isidentifier() for part in parts):
            self.settings = settings._replace(imports=posixpath.normpath(f"{home}/imports"))
            return "imports"
        return ".".join(part for part in parts if part != "..")

    def _program_folder(self) -> str:
        """Where the app's Python looks for imports first: beside its script, or in a folder that is run."""
        found = re.findall(r""""([^"]*)"|'([^']*)'|((?:\\ |\S)+)""", self.settings.app or "")
        words = ["".join(each).replace("\\ ", " ").replace("\\", "/") for each in found]
        for before, word in pairwise(["", *words]):
            is_run = before != "-m" and (self.root / word / "__main__.py").is_file()
            if is_run or word.endswith(".py"):
                home = posixpath.normpath(word if is_run else posixpath.dirname(word))
                return "." if home.startswith(("/", "..")) else home
        return "."

    def old_bindings(self) -> list[Path]:
        """What the old tool generated, apart from anything that the project keeps beside it."""
        found: list[Path] = []
        for folder, children, _ in os.walk(self.bindings):
            paths = [path for child in children if not is_foreign(path := Path(folder, child))]
            found += filter(is_old_bindings, paths)
            children[:] = [path.name for path in paths if not is_old_bindings(path)]
        records = [self.bindings / name for name in (GENERATED_VERSIONS, "constraints.json")]
        return sorted([*found, *filter(Path.is_file, records)])

    def uses_terraloom(self) -> bool:
        return any(use.name.partition(".")[0] == "terraloom" for use in self.uses)

    def uses_old_tool(self) -> bool:
        tops = {use.name.partition(".")[0] for use in self.uses}
        return any(top in CORE or split_bindings(top, "") for top in tops - {""})


def _settings_at(start: str | os.PathLike[str]) -> Settings:
    settings = find_settings(Path(start).resolve())
    if settings.file is None and not os.path.isfile(os.path.join(settings.root, "main.py")):
        raise ProjectError(
            f"there is no CDKTF project here: no {CDKTF_JSON} and no main.py.",
            "Run the command in the project's folder.",
            where=settings.root,
        )
    if settings.language != "python":
        raise ProjectError(
            f"the project's language is {settings.language}, and only Python programs can be moved.",
            "`terraloom convert` can write Python from a stack's synthesized cdk.tf.json.",
            where=settings.file or "",
        )
    return settings if settings.file else settings._replace(app="python main.py", imports=".gen")
