"""An OpenTofu in the user's cache, for machines that have no engine."""

from __future__ import annotations

import re
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from terraloom._support.aside import Aside
from terraloom._support.locks import sole_writer
from terraloom.engine.home import user_cache
from terraloom.engine.runner import OLDEST
from terraloom.errors import EngineError

if TYPE_CHECKING:
    from rattler import RepoDataRecord

_PREFIX = "opentofu-"
_WANTED = f"opentofu >={OLDEST['opentofu']},<2"


def installed_program() -> str | None:
    """The newest that has been installed."""
    prefixes = sorted(user_cache().glob(f"{_PREFIX}*"), key=_release, reverse=True)
    return next(filter(None, map(_program_in, prefixes)), None)


def install_opentofu(warn: Callable[[str], None]) -> str:
    """Install conda-forge's newest supported release, unless it is there, and return the program's path.

    Where conda-forge is out of reach, one that was installed before will do, with a warning.
    """
    try:
        import rattler
    except ImportError:
        raise EngineError(
            "installing an engine needs the `engine` extra.", "Run `pip install 'terraloom[engine]'` first."
        ) from None
    import asyncio

    with sole_writer(user_cache()):
        try:
            system = rattler.VirtualPackage.detect()
            records = asyncio.run(rattler.solve(["conda-forge"], [_WANTED], virtual_packages=system))
            prefix = user_cache() / f"{_PREFIX}{_version(records)}"
            if not _program_in(prefix):
                # Moved into place when whole, so that an interrupted download is never taken for an engine.
                with Aside(prefix.parent) as aside:
                    asyncio.run(rattler.install(records, fresh := aside.path(), show_progress=False))
                    aside.move_in(fresh, prefix.name)
        except Exception as error:  # The library's errors share no narrower base.
            if not installed_program():
                raise EngineError("cannot install OpenTofu from conda-forge.", str(error)) from None
            warn(f"cannot get a newer OpenTofu from conda-forge: {error}")
    if program := installed_program():
        return program
    raise EngineError(f"the OpenTofu package put no `tofu` program in {user_cache()}.")


def _release(prefix: Path) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", prefix.name)]


def _version(records: list[RepoDataRecord]) -> str:
    return next(str(record.version) for record in records if record.name.normalized == "opentofu")


def _program_in(prefix: Path) -> str | None:
    places = (prefix / "bin", prefix / "Library" / "bin", prefix)
    return next(filter(None, (shutil.which("tofu", path=place) for place in places)), None)
