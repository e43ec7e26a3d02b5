"""Has pytest run the project's modules, its tests among them, with checks. `-p no:terraloom` turns it off."""

from __future__ import annotations

import os
from contextlib import suppress
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from terraloom._support.aside import write_file
from terraloom.checks import SWITCH
from terraloom.checks.loading import check_imports
from terraloom.checks.scope import is_checked


def pytest_load_initial_conftests(early_config: Any) -> None:
    """Start before any `conftest.py` can import the project."""
    if os.environ.get(SWITCH) == "off":
        return
    has_cache = early_config.pluginmanager.has_plugin("cacheprovider")
    early_config.add_cleanup(check_imports(_cache_folder(early_config) if has_cache else None))
    if (hook := early_config.pluginmanager.rewrite_hook) and hasattr(hook, "exec_module"):
        _check_tests(hook, early_config)


def _cache_folder(config: Any) -> str:
    """pytest hides its folder from git only if it is the first to make it."""
    folder = config.rootpath / config.getini("cache_dir")
    if not (folder / ".gitignore").exists():
        with suppress(OSError):
            write_file(folder / ".gitignore", "*\n")
    return str(folder / "terraloom")


def _check_tests(hook: Any, config: Any) -> None:
    """pytest loads test modules itself, to explain their asserts. Those stay its own; the rest is checked."""
    from _pytest.assertion.rewrite import rewrite_asserts

    from terraloom.checks import runtime
    from terraloom.checks.rewriting import compile_with_checks

    load = hook.exec_module

    def exec_module(module: ModuleType) -> None:
        __tracebackhide__ = True
        spec: ModuleSpec | None = module.__spec__
        source = hook.get_data(file) if (file := spec and spec.origin) and is_checked(file) else b""
        if not file or b"terraloom" not in source:
            load(module)
            return
        runtime.publish()
        exec(
            compile_with_checks(source, file, lambda tree: rewrite_asserts(tree, source, file, config)),
            vars(module),
        )

    hook.exec_module = exec_module
