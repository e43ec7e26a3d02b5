"""Choose the engine for a project, and find its program."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from terraloom.engine.lockfiles import RECORD_FILE, REGISTRIES, WORKING_LOCK, read_lock
from terraloom.engine.process import Stop
from terraloom.engine.runner import PROGRAMS, TITLES, Engine, Kind
from terraloom.errors import EngineError
from terraloom.project import Settings
from terraloom.project.file_names import LOCKS_FOLDER
from terraloom.project.versions import is_in_range

_DEFAULT_TARGETS = {"terraform": ">=1.5.7", "opentofu": ">=1.6.0"}
_HOW_TO_INSTALL = (
    "Run `pip install 'terraloom[engine]'` and `terraloom engine install` to get OpenTofu, or put `tofu` "
    "(https://opentofu.org/docs/intro/install/) or `terraform` on PATH."
)


def find_engine(
    settings: Settings | None = None, *, name: str | None = None, stop: Stop | None = None
) -> Engine:
    """The engine that is named, else the one that the project has used, else `tofu`, else `terraform`.

    A name is `name`, TERRAFORM_BINARY_NAME or the `engine` setting, in that order.
    """
    named = name or os.environ.get("TERRAFORM_BINARY_NAME")
    if not named and settings and settings.engine:
        is_path = os.path.dirname(settings.engine)
        named = os.path.join(settings.root, settings.engine) if is_path else settings.engine
    if named:
        if path := _locate(PROGRAMS["opentofu"] if named == "opentofu" else named):
            return Engine(path, stop)
        raise EngineError(f'the engine "{named}" was not found.', _HOW_TO_INSTALL)
    if settings and (kind := _engine_in_use(settings)):
        if path := _locate(PROGRAMS[kind]):
            return Engine(path, stop)
        (other,) = set(PROGRAMS.values()) - {PROGRAMS[kind]}
        raise EngineError(
            f"this project was initialised with {TITLES[kind]}, but `{PROGRAMS[kind]}` is not on PATH.",
            f'{_HOW_TO_INSTALL}\nTo move the project to the other engine, set engine = "{other}".',
        )
    if path := shutil.which("tofu") or shutil.which("terraform") or _locate("tofu"):
        return Engine(os.path.abspath(path), stop)
    raise EngineError("neither OpenTofu nor Terraform is installed.", _HOW_TO_INSTALL)


def check_target_version(engine: Engine, settings: Settings) -> None:
    """For `validate-installed-binary`: the engine must be one that the project targets."""
    targets = settings.target_versions or _DEFAULT_TARGETS
    if not is_in_range(engine.version, targets.get(engine.kind, "<0")):
        raise EngineError(
            f"{engine.title} {engine.version} is not among the project's target versions.",
            f"They are: {', '.join(f'{kind} {versions}' for kind, versions in targets.items())}.",
            where=settings.file or "",
        )


def _locate(program: str) -> str | None:
    path = shutil.which(program)
    if path is None and program == "tofu":
        from terraloom.engine.install import installed_program

        path = installed_program()
    return path and os.path.abspath(path)


def _engine_in_use(settings: Settings) -> Kind | None:
    return next(_traces_of_use(Path(settings.root), settings.output), None)


def _traces_of_use(root: Path, output: str) -> Iterator[Kind]:
    """Our own records first, then what CDKTF or a bare engine left behind."""
    for record in sorted(root.glob(f"{LOCKS_FOLDER}/*/{RECORD_FILE}")):
        yield from (kind for kind in PROGRAMS if re.search(rf'"engine":\s*"{kind}"', read_lock(record)))
    for kind in PROGRAMS:
        yield from (kind for _ in root.glob(f"{LOCKS_FOLDER}/*/{kind}.lock.hcl"))
    for file in (*(root / output).glob(f"stacks/*/{WORKING_LOCK}"), *root.glob("terraform.*.tfstate")):
        text = read_lock(file)
        yield from (
            kind for kind, host in REGISTRIES.items() if re.search(rf'provider( |\[\\)"{host}/', text)
        )
