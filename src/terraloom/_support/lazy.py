"""Names that load their module on first use, because start-up is most of a small program's time."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping

from terraloom._support.collector import collector_paused

TYPE_CHECKING = False  # So that `typing` loads later, while the collector is paused.
if TYPE_CHECKING:
    from typing import Any


def load(module: str, name: str) -> Any:
    """A name from one of terraloom's modules, such as `load("tree.construct", "Node")`."""
    __import__(module := f"terraloom.{module}")
    return getattr(sys.modules[module], name)


def export_lazily(namespace: dict[str, Any], modules: Mapping[str, str]) -> None:
    """Give a package the names that `modules` lists, between spaces, for each module."""
    owners = {name: module for module, names in modules.items() for name in names.split()}

    def find(name: str) -> Any:
        if name not in owners:
            raise AttributeError(f"module {namespace['__name__']!r} has no attribute {name!r}", name=name)
        with collector_paused():
            return namespace.setdefault(name, load(owners[name], name))

    namespace.update(__all__=sorted(owners), __getattr__=find, __dir__=lambda: sorted(owners))


def loaded_later(module: str, name: str) -> Callable[..., Any]:
    """A function whose module loads at its first call."""
    return lambda *arguments, **keywords: load(module, name)(*arguments, **keywords)
