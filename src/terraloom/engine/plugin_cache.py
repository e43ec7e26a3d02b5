"""Share downloaded providers between stacks and projects without breaking a run that is using them.

Terraform, and OpenTofu before 1.10, overwrite a cached provider in place, even while it runs. Later OpenTofu
locks an entry only while writing it, and deletes and links again one that comes from an unpacked mirror.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from terraloom._support.locks import FileLock
from terraloom.engine.home import config_folder, settings_files, user_cache
from terraloom.engine.process import Stop

VARIABLE = "TF_PLUGIN_CACHE_DIR"
_SETTING = re.compile(
    r'(?s)"?\bplugin_cache_dir"?\s*[=:]\s*"((?:[^"\\]|\\.)*)"|"(?:[^"\\]|\\.)*"|(?:#|//)[^\n]*|/\*.*?\*/'
)


def configured_folder(*, opentofu: bool = True) -> str:
    """The `plugin_cache_dir` in the user's settings for the engine; empty if there is none."""
    for file in settings_files(opentofu=opentofu):
        with suppress(OSError):
            if folder := next(filter(None, _SETTING.findall(file.read_text("utf-8", "replace"))), ""):
                # As the engine expands it: no `~`, and nothing for a variable that is not set.
                return re.sub(
                    r"\\(.)|\$(\w+)|\$\{(\w+)\}",
                    lambda found: found[1] or os.environ.get(found[2] or found[3], ""),
                    folder,
                )
    return ""


def cache_folder(configured: str = "") -> str | None:
    """The cache to use, created if need be. None if it is turned off, or cannot be written."""
    folder = os.environ.get(VARIABLE) or configured
    if not folder:
        if os.environ.get("CDKTF_DISABLE_PLUGIN_CACHE_ENV", "").lower() in ("1", "true"):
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
