"""Share downloaded providers between stacks and projects without breaking a run that is using them.

Terraform, and OpenTofu before 1.10, overwrite a cached provider in place, even while it runs. Later OpenTofu
locks an entry only while writing it, and deletes and links again one that comes from an unpacked mirror.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from terraloom._support.locks import FileLock
from terraloom.engine.home import config_folder, user_cache
from terraloom.engine.process import Stop

VARIABLE = "TF_PLUGIN_CACHE_DIR"


def cache_folder(environment: Mapping[str, str]) -> str | None:
    """The cache to use, created if need be. None if it is turned off, or cannot be written."""
    folder = environment.get(VARIABLE)
    if not folder:
        if environment.get("CDKTF_DISABLE_PLUGIN_CACHE_ENV", "").lower() in ("1", "true"):
            return None
        folder = _default_folder()
    try:
        os.makedirs(folder, exist_ok=True)
    except OSError:
        return None
    return os.path.abspath(folder) if os.access(folder, os.W_OK) else None


def _default_folder() -> str:
    """CDKTF's, unless making that would hide the user's own settings from OpenTofu."""
    if config_folder() == config_folder(opentofu=False):
        return os.path.expanduser(os.path.join("~", ".terraform.d", "plugin-cache"))
    return str(user_cache() / "plugin-cache")


@contextmanager
def using(folder: str | None, stop: Stop) -> Iterator[None]:
    """Keep installers out of the cache while its providers may be running."""
    if folder is None:
        yield
        return
    with FileLock(os.path.join(folder, ".terraloom-use.lock")) as use:
        use.take(stop.check, shared=True)
        yield


@contextmanager
def installing(folder: str, stop: Stop) -> Iterator[bool]:
    """Wait for other installers, and say whether the cache is free to be written.

    It does not wait for users: another project's apply can take an hour.
    """
    with (
        FileLock(os.path.join(folder, ".terraloom-install.lock")) as install,
        FileLock(os.path.join(folder, ".terraloom-use.lock")) as use,
    ):
        install.take(stop.check)
        yield use.try_take()
