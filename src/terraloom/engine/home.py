"""The user's own folders: the engines', which has credentials and `*.tfrc` files, and our cache."""

from __future__ import annotations

import os
import sys
from pathlib import Path


def config_folder(*, opentofu: bool = True) -> Path:
    """OpenTofu reads the XDG folder only while `~/.terraform.d` is missing, so making that would hide it."""
    if sys.platform == "win32":
        return Path(os.environ["APPDATA"], "terraform.d")
    usual, xdg = Path(os.path.expanduser("~"), ".terraform.d"), os.environ.get("XDG_CONFIG_HOME")
    return Path(xdg, "opentofu") if opentofu and xdg and not usual.exists() else usual


def settings_files(*, opentofu: bool = True) -> list[Path]:
    """The files that the engine takes its own settings from, if they exist. The first to give one wins."""
    if named := os.environ.get("TF_CLI_CONFIG_FILE") or os.environ.get("TERRAFORM_CONFIG"):
        return [Path(named)]
    if sys.platform == "win32":
        own, shared = Path(os.environ["APPDATA"], "tofu.rc"), Path(os.environ["APPDATA"], "terraform.rc")
    else:
        own, shared = Path(os.path.expanduser("~/.tofurc")), Path(os.path.expanduser("~/.terraformrc"))
    choices = [own, shared] if opentofu else [shared]
    if opentofu and sys.platform != "win32" and (xdg := os.environ.get("XDG_CONFIG_HOME")):
        choices.append(Path(xdg, "opentofu", "tofurc"))
    folder = config_folder(opentofu=opentofu)
    others = sorted([*folder.glob("*.tfrc"), *folder.glob("*.tfrc.json")])
    return [next(filter(os.path.exists, choices), shared), *others]


def user_cache() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("TERRALOOM_CACHE_DIR") or user_cache_path("terraloom"))
