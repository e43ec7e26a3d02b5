"""Load the modules that hold a project's policies."""

from __future__ import annotations

import io
import os
import sys
import threading
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from functools import partial
from importlib import import_module, invalidate_caches
from typing import Any

from terraloom.errors import PolicyError, TerraloomError, is_installed
from terraloom.plans.findings import Notes
from terraloom.plans.gate import Reviewer
from terraloom.plans.reading import Plan
from terraloom.plans.secrets import Secrets

# Stacks are reviewed side by side, and standard output is the whole process's.
_ONE_AT_A_TIME = threading.Lock()


@contextmanager
def loaded_policies(folder: str, modules: Sequence[str]) -> Iterator[list[Reviewer]]:
    """The policies in modules of `folder`, or installed ones. The folder's are read afresh for each run."""
    if not modules:
        yield []
        return
    known = set(sys.modules)
    sys.path.insert(0, folder)
    invalidate_caches()
    try:
        with redirect_stdout(sys.stderr):
            found = dict.fromkeys(each for name in modules for each in _policies_in(name, folder))
        yield [partial(_review, each) for each in found]
    finally:
        sys.path.remove(folder)
        for name in sys.modules.keys() - known:
            start = os.path.join(folder, name.partition(".")[0])
            if (getattr(sys.modules[name], "__file__", None) or "").startswith((start + ".", start + os.sep)):
                del sys.modules[name]


def _review(policy: Reviewer, plan: Plan, /, *, notes: Notes) -> Any:
    with _ONE_AT_A_TIME, redirect_stdout(_Aside(plan.secrets)):
        return policy(plan, notes=notes)


class _Aside(io.TextIOBase):
    """What a policy prints goes to standard error, masked, so that a JSON report stays whole."""

    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets

    def write(self, text: str) -> int:
        sys.stderr.write(self._secrets.hide(text))
        return len(text)


def _policies_in(name: str, folder: str) -> list[Reviewer]:
    if os.path.isabs(name) or name.startswith(".."):
        raise PolicyError(
            f'"{name}" is a path, not the name of a module.',
            "Put its folder on PYTHONPATH, or install it, and give the module's name.",
        )
    try:
        module = import_module(name.removesuffix(".py").removeprefix("./").replace("/", "."))
    except TerraloomError:
        raise
    except (Exception, SystemExit) as error:
        frames = [
            each for each in traceback.extract_tb(error.__traceback__) if each.filename.startswith(folder)
        ]
        own = [each for each in frames if not is_installed(each.filename) and each.filename != __file__]
        raise PolicyError(
            f'cannot load the policies in "{name}": {type(error).__name__}: {error}',
            "" if own else "Name a module in the project's folder, or an installed one.",
            where=f"{os.path.relpath(own[-1].filename)}:{own[-1].lineno}" if own else "",
        ) from None
    if found := [each for each in vars(module).values() if getattr(type(each), "is_policy", False) is True]:
        return found
    raise PolicyError(
        f'the module "{name}" has no policy.',
        "Put @policy(...) above each function, or import the policies there by name.",
        where=module.__file__ or "",
    )
