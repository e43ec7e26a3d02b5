"""The files of a module, wherever its source says they are."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from terraloom.engine import find_engine
from terraloom.errors import EngineError, ProjectError
from terraloom.project import Dependency, Settings
from terraloom.schema import ModuleSchema, configuration_files, is_local, is_registry, module_names
from terraloom.workflow.get.schemas import PRIVATE_DATA, stub_configuration

# Terraform fails a call that lacks required inputs, and then writes no modules.json. By then it has fetched
# the module, and both engines have printed where to.
_FETCHED = re.compile(r"^- wanted in (.+?)\r?$", re.MULTILINE)


def module_interface(module: Dependency, settings: Settings) -> ModuleSchema:
    """The variables and outputs of a module, which is fetched unless it is local.

    A local source is relative to `settings.root`. Raises `EngineError` if the module cannot be fetched,
    `SchemaError` if it cannot be read, and `ProjectError` for a version on a source that can have none.
    """
    # The HCL parser takes longer to load than all else that `get` does when it has nothing to do.
    from terraloom.document.module_interface import read_module

    with module_files(module, settings) as files:
        return read_module(files, module_names(module.source, module.name)[1], module.source, module.version)


def local_files(module: Dependency, settings: Settings) -> list[Path]:
    folder = Path(settings.root, module.source.replace("\\", "/"))
    return files_to_read(folder, lambda: find_engine(settings).kind)


def files_to_read(folder: Path, engine: Callable[[], str]) -> list[Path]:
    """Which engine it is matters only where there are `.tofu` files, so none is needed otherwise."""
    files = configuration_files(folder)
    if any(".tofu" in file.suffixes for file in files) and engine() != "opentofu":
        return configuration_files(folder, opentofu=False)
    return files


@contextmanager
def module_files(module: Dependency, settings: Settings) -> Iterator[list[Path]]:
    if module.version and not is_registry(module.source):
        raise ProjectError(
            f"the module {module.source} has a version, but only a module from a registry can.",
            'Remove it. A git source takes "?ref=TAG".',
            where=settings.file or "",
        )
    if is_local(module.source):
        yield local_files(module, settings)
        return
    engine = find_engine(settings)
    call = {"source": module.source, **({"version": module.version} if module.version else {})}
    with stub_configuration({"module": {"wanted": call}}) as folder:
        _, printed, complaint = engine.call(folder, "get", "-no-color", env=PRIVATE_DATA)
        engine.stop.check()
        if not (fetched := _FETCHED.search(printed)):
            raise EngineError(
                f"{engine.title} could not fetch the module {module.source}.", complaint.strip()
            )
        yield configuration_files(folder / fetched[1], opentofu=engine.kind == "opentofu")
