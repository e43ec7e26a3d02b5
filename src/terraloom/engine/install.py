"""A pinned OpenTofu in the user's cache, for machines that have no engine."""

from __future__ import annotations

import shutil
from pathlib import Path

from terraloom._support.aside import Aside
from terraloom._support.locks import sole_writer
from terraloom.engine.home import user_cache
from terraloom.errors import EngineError

OPENTOFU_VERSION = "1.11.5"


def installed_program() -> str | None:
    prefix = _prefix()
    places = (prefix / "bin", prefix / "Library" / "bin", prefix)
    return next(filter(None, (shutil.which("tofu", path=place) for place in places)), None)


def install_opentofu() -> str:
    """Install conda-forge's build, unless it is there already, and return the program's path."""
    with sole_writer(user_cache()):
        return installed_program() or _install()


def _install() -> str:
    try:
        import rattler
    except ImportError:
        raise EngineError(
            "installing an engine needs the `engine` extra.", "Run `pip install 'terraloom[engine]'` first."
        ) from None
    import asyncio

    async def install(target: str) -> None:
        wanted = [f"opentofu =={OPENTOFU_VERSION}"]
        records = await rattler.solve(
            ["conda-forge"], wanted, virtual_packages=rattler.VirtualPackage.detect()
        )
        await rattler.install(records, target, show_progress=False)

    prefix = _prefix()
    # Moved into place when whole, so that an interrupted download is never taken for an engine.
    with Aside(prefix.parent) as aside:
        try:
            asyncio.run(install(fresh := aside.path()))
        except Exception as error:  # The library's errors share no narrower base.
            raise EngineError(
                f"cannot install OpenTofu {OPENTOFU_VERSION} from conda-forge.", str(error)
            ) from None
        aside.move_in(fresh, prefix.name)
    if program := installed_program():
        return program
    raise EngineError(f"the OpenTofu package put no `tofu` program in {prefix}.")


def _prefix() -> Path:
    return user_cache() / f"opentofu-{OPENTOFU_VERSION}"
