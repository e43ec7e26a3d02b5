"""Which engine a project runs on: one that its `required_version` allows."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

from terraloom.convert.catalog import constraint_of
from terraloom.document.hcl.syntax import Attribute, Block
from terraloom.engine import Engine, find_engine
from terraloom.engine.runner import PROGRAMS, Kind
from terraloom.errors import EngineError
from terraloom.project import Settings
from terraloom.project.versions import meets_constraint


def choose_engine(modules: Iterable[Block], settings: Settings) -> tuple[Kind | None, list[str]]:
    """The engine to name in the settings, if the usual one is excluded, and what the user should know.

    The engine that `settings` names has written the state, so the project never leaves it.
    """
    demands = [
        (attribute, constraint_of(attribute.value, attribute.place))
        for module in modules
        for block in module.blocks("terraform")
        if (attribute := block.attributes.get("required_version"))
    ]

    def unmet(engine: Engine) -> tuple[Attribute, str | None] | None:
        return next((each for each in demands if not meets_constraint(engine.version, each[1])), None)

    with suppress(EngineError):  # With no engine at all, the first plan says how to get one.
        if demands and (demand := unmet(usual := find_engine(settings))):
            said = f'{demand[0].place}: required_version "{demand[1]}" excludes {usual.title} {usual.version}'
            (kind,) = PROGRAMS.keys() - {usual.kind}
            with suppress(EngineError):
                if not settings.engine and not unmet(other := find_engine(name=PROGRAMS[kind])):
                    return kind, [f"{said}, so the project's settings name {other.title}."]
            return None, [f"{said}, so a plan will stop. Install a version that fits, or change it."]
    return None, []
