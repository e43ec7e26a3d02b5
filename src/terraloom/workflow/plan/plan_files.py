"""One run of `plan` in one stack, and the file that it leaves."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from terraloom._support.aside import write_file
from terraloom.engine.runner import Event
from terraloom.errors import EngineError
from terraloom.plans.reading import Plan
from terraloom.plans.state import State, parse_state
from terraloom.project.file_names import CROSS_STACK_PREFIX
from terraloom.workflow.model.files import shown_path
from terraloom.workflow.model.results import Diagnostic, StackFailure
from terraloom.workflow.plan.previews import PlannedOutputs, preview_folder
from terraloom.workflow.stack.arguments import common_flags
from terraloom.workflow.stack.commands import needs_init, read, stream
from terraloom.workflow.stack.guards import check_state
from terraloom.workflow.stack.initialising import initialise
from terraloom.workflow.stack.workdir import Workdir, extra_file

GENERATED_FILE = "generated_resources.tf"
_LINK_IS_MISSING = re.compile(f'Unable to find remote state|attribute named\\s+"{CROSS_STACK_PREFIX}')


class PlanFile:
    """A plan as the engine made it, secrets included."""

    def __init__(self, workdir: Workdir, file: Path, has_changes: bool) -> None:
        self.workdir = workdir
        self.file = file
        self.has_changes = has_changes
        self.is_preview = self.has_drift = False
        self.warnings: Sequence[Diagnostic] = ()
        self.generated: Path | None = None
        self.retained: dict[
            str, list[str]
        ] = {}  # Outputs kept although the app dropped them, to their readers.
        self._document: Plan | None = None
        self._rendering: str | None = None

    def document(self, folder: Path | None = None) -> Plan:
        """The plan's JSON. It costs a run of the engine, which a plan without changes seldom needs."""
        if self._document is None:
            try:
                document = json.loads(read(self.workdir, "show -json", str(self.file), folder=folder))
            except (ValueError, RecursionError):
                raise EngineError(
                    "the engine's JSON for the plan cannot be read.",
                    "If the engine is behind a wrapper that prints text of its own, turn that off.",
                ) from None
            stack, secrets = self.workdir.stack, self.workdir.context.secrets
            self._document = Plan(document, secrets, stack.name, stack.metadata["constructs"])
        return self._document

    def state(self) -> State | None:
        """The refreshed state in the file, unless that is encrypted or only names a remote run."""
        import zipfile

        with suppress(zipfile.BadZipFile, KeyError, EngineError), zipfile.ZipFile(self.file) as archive:
            return parse_state(archive.read("tfstate").decode(errors="replace"), self.workdir.context.secrets)
        return None

    def imports(self) -> set[str]:
        return {change.address for change in self.document().changes if change.imported}

    def rendering(self, folder: Path | None = None) -> str:
        """The engine's own text for this plan, which hides only what the engine has marked."""
        if self._rendering is None:
            self._rendering = read(self.workdir, "show -no-color", str(self.file), folder=folder)
        return self._rendering


def make_plan_file(
    workdir: Workdir,
    flags: Sequence[str],
    *,
    planned_outputs: PlannedOutputs | None = None,
    retained: Mapping[str, str] | None = None,
    generate: bool = False,
) -> PlanFile:
    """Plan a stack: against `planned_outputs` if it is a preview, and keeping the `retained` outputs."""
    with workdir.busy:
        try:
            plan_file = _attempt(workdir, flags, planned_outputs, retained, generate)
        except StackFailure as failure:
            if needs_init(failure.diagnostics):
                initialise(workdir, force=True)
            elif "-destroy" in flags and _LINK_IS_MISSING.search(str(failure)):
                # Deleting needs only what the stack's own state holds, but a refresh works out everything.
                flags = [*flags, "-refresh=false"]
            else:
                raise
            plan_file = _attempt(workdir, flags, planned_outputs, retained, generate)
        if plan_file.has_changes and not workdir.is_checked and not plan_file.generated:
            check_state(workdir, plan_file.imports())
        return plan_file


def _attempt(
    workdir: Workdir,
    flags: Sequence[str],
    planned_outputs: PlannedOutputs | None,
    retained: Mapping[str, str] | None,
    generate: bool,
) -> PlanFile:
    context = workdir.context
    file = context.scratch / f"{os.urandom(8).hex()}.tfplan"
    generated = file.with_suffix(".tf")
    command = ["plan", *common_flags(context.options), "-detailed-exitcode", f"-out={file}", *flags]
    if generate and workdir.configuration.has_imports:
        command.append(f"-generate-config-out={generated}")
    (workdir.folder / GENERATED_FILE).unlink(missing_ok=True)
    with ExitStack() as during:
        during.enter_context(workdir.phase("planning"))
        during.enter_context(extra_file(workdir, "retained", _retaining(retained or {})))
        during.enter_context(extra_file(workdir, "links_override", workdir.links))
        folder = (
            during.enter_context(preview_folder(workdir.folder, planned_outputs))
            if planned_outputs
            else workdir.folder
        )
        actions: set[str] = set()
        code, diagnostics = stream(
            workdir,
            command,
            folder,
            lambda event: actions.update(_actions(event)),
        )
        # Some CI wrappers around the engine turn 2 into 0, and a plan without changes is applied unasked.
        if code == 0 and actions - {"noop", "read", "open", "drift"}:
            code = 2
        context.stop.check()
        workdir.check_unchanged()
        plan_file = PlanFile(workdir, file, code == 2)
        plan_file.has_drift = "drift" in actions
        if generated.exists():
            plan_file.generated = workdir.folder / GENERATED_FILE
        if code == 2 and not plan_file.generated:
            plan_file.document(folder)
            if context.options.engine_output:
                plan_file.rendering(folder)
        elif file.exists() and code != 0:
            with suppress(StackFailure, EngineError):
                plan_file.document(folder)  # Even a failed plan tells which values its errors must not show.
        plan_file.warnings = diagnostics()
    if plan_file.generated:
        write_file(plan_file.generated, generated.read_bytes(), private=True)
    if code not in (0, 2):
        raise StackFailure(
            [_placed(item, generated.name, plan_file.generated) for item in plan_file.warnings]
        )
    if planned_outputs:
        plan_file.is_preview = True
        file.unlink()
        plan_file._document = plan_file._document or Plan({"resource_changes": []})
    return plan_file


def _placed(item: Diagnostic, scratch_name: str, generated: Path | None) -> Diagnostic:
    """Providers often refuse the configuration that the engine has just generated from their own state."""
    if not generated or scratch_name not in item.detail:
        return item
    file = shown_path(generated)
    detail = item.detail.replace(scratch_name, file)
    return item._replace(
        detail=f"{detail}\nThe engine wrote that for the imports. Go on with `terraloom convert < {file}`."
    )


def _retaining(outputs: Mapping[str, str]) -> dict[str, object]:
    blocks = {name: {"value": f"${{{value}}}", "sensitive": True} for name, value in outputs.items()}
    return {"output": blocks} if blocks else {}


def _actions(event: Event) -> list[str]:
    if event.get("type") == "resource_drift":
        return ["drift"]
    if event.get("type") == "planned_change":
        return [event["change"]["action"]]
    outputs = event["outputs"].values() if event.get("type") == "outputs" else ()
    return [output.get("action", "noop") for output in outputs]
