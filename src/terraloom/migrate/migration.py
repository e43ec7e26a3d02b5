"""One migration, from survey to commit."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from terraloom import codegen
from terraloom.errors import EngineError, ProjectError
from terraloom.migrate.bridge import remove_bridge
from terraloom.migrate.changes import OLD_BINDINGS, FileEdit, commit
from terraloom.migrate.compare import archives_in_use
from terraloom.migrate.import_map import ImportMap, ProviderPackage
from terraloom.migrate.installed import Environment
from terraloom.migrate.notices import Notice, Place
from terraloom.migrate.output import Output, read_old_output
from terraloom.migrate.places import Places
from terraloom.migrate.proof import Proof, Verdict
from terraloom.migrate.providers import (
    Provider,
    Releases,
    carried_locks,
    pinned,
    unpinned_notes,
    without_release,
)
from terraloom.migrate.requirements import updated_requirements
from terraloom.migrate.scratch import Scratch, scratch_copy
from terraloom.migrate.settings_file import updated_settings
from terraloom.migrate.sources import Rewritten
from terraloom.migrate.survey import NEW_SETTINGS, Survey
from terraloom.project import Settings, load_settings
from terraloom.project.file_names import KEPT_ARCHIVES, LOCKS_FOLDER, PRIVATE_FOLDER
from terraloom.project.settings import CDKTF_JSON
from terraloom.workflow.get import get
from terraloom.workflow.model.records import private_folder
from terraloom.workflow.setup.origin import own_origin


@dataclass
class Report:
    """Lines are those of the files as they are on disk once the migration has returned."""

    # What cannot be moved, and so was not tried.
    blockers: list[Notice] = field(default_factory=list)
    # Why the rewritten app stopped.
    failure: Notice | None = None
    # Lines that treat a reference as its value, which CDKTF let pass and terraloom refuses.
    edits: list[Notice] = field(default_factory=list)
    differences: list[Notice] = field(default_factory=list)
    # Each context key and value that the proof needs, with the lines that need it.
    needs: dict[tuple[str, str], list[Notice]] = field(default_factory=dict)
    notes: list[Notice] = field(default_factory=list)
    stacks: list[str] = field(default_factory=list)
    providers: list[Provider] = field(default_factory=list)
    changes: list[FileEdit] = field(default_factory=list)
    is_written: bool = False

    @property
    def is_proven(self) -> bool:
        """Whether the rewritten app ran and wrote the same configuration as the old tool."""
        return not (self.blockers or self.failure or self.edits or self.differences)


def migrate(
    folder: str | os.PathLike[str] = ".",
    *,
    against: str | os.PathLike[str] | Output | None = None,
    app: str | None = None,
    releases: Sequence[str] = (),
    dry_run: bool = False,
    accept_changes: bool = False,
    get_bindings: Callable[[Settings], object] = get,
) -> Report:
    """Move the project at or above `folder` to terraloom, if that leaves its configuration as it is.

    `against` is the old tool's output, and `app` the command to use in the proof. `releases` moves providers
    to other releases, each as `SOURCE@VERSION`. `accept_changes` writes the project even where the
    configuration differs, and `dry_run` never does.

    The report says what was found and done; a project that has been moved gives an empty one. Raises
    ProjectError if there is no CDKTF project or no old output, and EngineError if bindings cannot be made.
    """
    survey = Survey(folder)
    environment = Environment(survey.root)
    blockers = environment.construct_libraries(survey.uses, survey.own_names)
    if not (blockers or survey.uses_old_tool() or survey.old_bindings()):
        unused = Notice(
            "no Python file in the project imports CDKTF.", "Hidden folders and links are not read."
        )
        return Report([] if survey.uses_terraloom() else survey.notes or [unused])
    if survey.settings.file and not survey.settings.file.endswith(CDKTF_JSON):
        raise ProjectError(
            "the project has terraloom's settings, but still imports the old tool.",
            f"Put {CDKTF_JSON} back in place of [tool.terraloom], and run the command again.",
            where=survey.settings.file,
        )
    if blockers:
        return Report(blockers + [each for one in survey.rewriters for each in remove_bridge(one.source)[1]])
    old = against if isinstance(against, dict) else read_old_output(Path(against or survey.output).absolute())
    providers, blockers = Releases(survey.settings, old, environment, releases).choose(survey.uses)
    report = Report(
        blockers, notes=[*survey.notes, *unpinned_notes(providers)], stacks=list(old), providers=providers
    )
    if not survey.bindings.resolve().is_relative_to(survey.root):
        message = (
            f"the bindings in {survey.settings.imports} are outside the project, where others may use them."
        )
        blockers.append(Notice(message, 'Point "codeMakerOutput" at a folder inside it.', Place(CDKTF_JSON)))
    if not blockers:
        _Migration(survey, old, report).run(app, dry_run, accept_changes, get_bindings)
    return report


class _Migration:
    def __init__(self, survey: Survey, old: Output, report: Report) -> None:
        self._survey = survey
        self._old = old
        self._report = report
        self._root = survey.root
        self._settings_file = survey.root / CDKTF_JSON
        self._retired = survey.old_bindings()
        self._locks = carried_locks(survey.settings, old)
        self._rewritten: dict[str, Rewritten] = {}
        self._edited: dict[Path, bytes] = {}
        # What the files held when they were read.
        self._before = {self._settings_file: self._settings_file.read_bytes()} if survey.settings.file else {}

    def run(
        self, app: str | None, dry_run: bool, accept_changes: bool, get_bindings: Callable[[Settings], object]
    ) -> None:
        survey, report = self._survey, self._report
        written = [survey.output, survey.bindings, self._root / LOCKS_FOLDER, self._root / PRIVATE_FOLDER]
        left_out = [survey.output, self._root / PRIVATE_FOLDER, *self._retired]
        with scratch_copy(self._root, left_out, written) as scratch:
            scratch.write({self._settings_file: self._new_settings({}), **self._locks})
            settings = self._get_bindings(scratch, get_bindings)
            made = scratch.path_of(survey.bindings)
            folders = {each: each.bundled or made / each.package for each in report.providers}
            by_name = {each.package: ProviderPackage(folders[each], bool(each.bundled)) for each in folders}
            self._rewrite(ImportMap(survey.prefix, by_name, settings.modules))
            if report.blockers:
                return
            scratch.write(self._edited)
            archives = self._archives()
            scratch.write({target: source.read_bytes() for target, source in archives.items()})
            packages = {provider.source: folder for provider, folder in folders.items()}
            real = settings._replace(root=str(self._root), app=app or settings.app)
            places = Places(scratch.root, list(self._rewritten))
            verdict = Proof(scratch, real, pinned(self._old, report.providers), packages, places).run()
            self._list_changes(dict(verdict.needs.keys()))
            if not (
                dry_run or verdict.failure or verdict.edits or (verdict.differences and not accept_changes)
            ):
                self._commit(scratch, archives)
            self._record(verdict)

    def _new_settings(self, context: dict[str, str]) -> bytes:
        content = self._before.get(self._settings_file, NEW_SETTINGS)
        return updated_settings(content, self._survey.settings, self._report.providers, context)

    def _get_bindings(self, scratch: Scratch, get_bindings: Callable[[Settings], object]) -> Settings:
        settings = load_settings(scratch.root)
        assert settings
        in_copy = os.path.relpath(scratch.path_of(self._survey.bindings), scratch.root)
        try:
            get_bindings(settings._replace(imports=in_copy))
        except (EngineError, ProjectError) as error:
            error.where = scratch.relocate(error.where)
            way_on = without_release(self._report.providers) if isinstance(error, EngineError) else ""
            error.hint = "\n".join(
                filter(None, [scratch.relocate(error.hint), way_on, "Nothing was changed."])
            )
            raise
        return settings

    def _rewrite(self, import_map: ImportMap) -> None:
        self._edited, notes = updated_requirements(self._root, self._survey.files, own_origin())
        self._report.notes += notes
        self._before |= {path: path.read_bytes() for path in self._edited}
        for rewriter in self._survey.rewriters:
            edits, blockers = rewriter.edits(import_map)
            self._report.blockers += sorted(set(blockers), key=lambda notice: notice.place)
            if edits:
                name = rewriter.source.name
                self._rewritten[name] = rewriter.source.apply(edits)
                self._edited[self._root / name] = self._rewritten[name].content
                self._before[self._root / name] = rewriter.source.content

    def _archives(self) -> dict[Path, Path]:
        """The old tool's archives that are in use, by where synthesis looks for bytes to keep."""
        kept = self._root / KEPT_ARCHIVES
        return {
            kept / stack_name / name.removeprefix("assets/"): stack.folder / name
            for stack_name, stack in self._old.items()
            if stack.folder
            for name in archives_in_use(stack)
        }

    def _list_changes(self, context: dict[str, str]) -> None:
        """The programs come last, so that a run that is killed half way can be repeated."""
        files = {**self._locks, self._settings_file: self._new_settings(context), **self._edited}
        changes = (
            FileEdit(path.relative_to(self._root).as_posix(), self._before.get(path), content)
            for path, content in files.items()
        )
        self._report.changes = [change for change in changes if change.old != change.new]

    def _commit(self, scratch: Scratch, archives: dict[Path, Path]) -> None:
        bindings = self._survey.bindings
        made = scratch.path_of(bindings)
        copies = {
            bindings / each.relative_to(made): each for each in sorted(codegen.generated_packages(made))
        }
        if copies and not (bindings / "__init__.py").exists() and (made / "__init__.py").exists():
            copies[bindings / "__init__.py"] = made / "__init__.py"
        retired = [*self._retired, *codegen.generated_packages(bindings).keys() & copies.keys()]
        if archives:
            private_folder(self._root)
        commit(self._root, self._report.changes, retired, copies | archives)
        self._report.is_written = True
        if self._retired:
            message = f"the old tool's bindings were moved to {PRIVATE_FOLDER}/{OLD_BINDINGS}."
            self._report.notes.append(
                Notice(message, "Delete that folder when you no longer need the old tool.")
            )
        if any(not (provider.bundled or provider.listed) for provider in self._report.providers):
            message = f"bindings in {self._survey.settings.imports} take the place of prebuilt packages."
            self._report.notes.append(
                Notice(message, "Commit them, or run `terraloom get` in each checkout.")
            )
        if archives:
            self._report.notes.append(
                Notice(
                    f"the old tool's archives are kept in {KEPT_ARCHIVES}, so their hashes stay.",
                    "Git ignores that folder. A checkout without it packs the same files in other bytes, and "
                    "uploads them once.",
                )
            )

    def _record(self, verdict: Verdict) -> None:
        report = self._report
        report.failure = self._on_disk([verdict.failure])[0] if verdict.failure else None
        report.edits = self._on_disk(verdict.edits)
        report.differences = self._on_disk(verdict.differences)
        report.needs = {habit: self._on_disk(lines) for habit, lines in verdict.needs.items()}
        report.notes += verdict.notes

    def _on_disk(self, notices: Iterable[Notice]) -> list[Notice]:
        """In the order of the program, with the line numbers that its user sees."""
        moved = []
        for notice in notices:
            file, line = notice.place
            if not self._report.is_written and line and (rewritten := self._rewritten.get(file)):
                line = rewritten.origins[min(line, len(rewritten.origins)) - 1]
            moved.append(notice._replace(place=notice.place._replace(line=line)))
        return sorted(dict.fromkeys(moved), key=lambda notice: (not notice.place.file, notice.place))
