"""What a saved plan was made for: a workspace, a state as it then was, and the values of variables.

The engine checks some of this, but only as it applies each stack, when others may have been applied.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from terraloom.errors import GuardError
from terraloom.plans.state import State
from terraloom.workflow.model.options import Options
from terraloom.workflow.plan.plan_files import PlanFile
from terraloom.workflow.stack.guards import check_state
from terraloom.workflow.stack.state_reading import read_state
from terraloom.workflow.stack.variables import given_variables
from terraloom.workflow.stack.workdir import Workdir

KEYS = {"workspace": str, "place": str, "state": list, "variables": dict, "overruled": list}
PLAN_AGAIN = "Nothing was applied. Plan again."

_Saved = Mapping[str, Any] | None  # None in a plan that an earlier release saved.


def of(plan_file: PlanFile) -> dict[str, Any]:
    workdir = plan_file.workdir
    given, standing = given_variables(workdir), _standing(workdir)
    secret = {name for name, variable in workdir.configuration.variables.items() if variable.is_secret}
    return {
        "workspace": workdir.workspace,
        "place": workdir.target().place,
        "state": _version(plan_file.state() or read_state(workdir)),
        "variables": {name: _digest(value) for name, (value, _) in given.items() if name not in secret},
        "overruled": sorted(name for name in standing if standing[name] != given[name]),
    }


def check_workspace(workdir: Workdir, saved: _Saved) -> None:
    if saved and saved["workspace"] != workdir.workspace:
        raise GuardError(
            f'stack "{workdir.stack.name}" was planned in workspace "{saved["workspace"]}", '
            f'not in "{workdir.workspace}".',
            "Nothing was applied. Set TF_WORKSPACE, or plan again.",
        )


def check(plan_file: PlanFile, saved: _Saved) -> None:
    """For a stack that has been opened."""
    workdir = plan_file.workdir
    _check_variables(plan_file, saved)
    if saved and saved["place"] != workdir.target().place:
        raise GuardError(
            f"{workdir.title} was planned against a state in another place.",
            "Nothing was applied. Give the same variables and -backend-config, or plan again.",
        )
    planned = saved["state"] if saved else (state := plan_file.state()) and _version(state)
    if planned is not None and planned != _version(read_state(workdir)):
        raise GuardError(f"the plan of {workdir.title} is stale: its state has changed since.", PLAN_AGAIN)
    if not workdir.is_checked:
        check_state(workdir, plan_file.imports())


def _check_variables(plan_file: PlanFile, saved: _Saved) -> None:
    """A value need not be given again, but one that is given must be the plan's."""
    workdir, standing = plan_file.workdir, _standing(plan_file.workdir)
    for name, (value, source) in given_variables(workdir).items():
        variable = workdir.configuration.variables.get(name)
        has_lost = standing.get(name) == (value, source) and (not saved or name in saved["overruled"])
        digest = saved and saved["variables"].get(name)
        if has_lost or (variable and variable.ephemeral) or digest == _digest(value):
            continue
        planned = plan_file.document().get("variables", {}).get(name, {}).get("value")
        readings = [value]
        with suppress(ValueError, TypeError, RecursionError):
            readings.append(json.loads(value))  # type: ignore[arg-type]
        if _plain(planned) in map(_plain, readings):
            continue
        # What only the engine can read, such as a map in HCL, counts as different where a digest says so.
        is_code = (
            len(readings) == 1 and isinstance(value, str) and value.lstrip().startswith(("{", "[", "<<", '"'))
        )
        has_no_digest = not saved or (variable and variable.is_secret)
        if not (is_code and has_no_digest):
            raise GuardError(
                f'{source} gives "{name}" another value than {workdir.title} was planned with.',
                "Nothing was applied. A saved plan holds its variables: leave this one out, or plan again.",
            )


def _standing(workdir: Workdir) -> dict[str, tuple[object, str]]:
    """The values that come from the environment and the project's files, without being asked for."""
    return given_variables(Workdir(replace(workdir.context, options=Options()), workdir.stack))


def _version(state: State) -> list[object]:
    """The engine makes up a lineage each time that it finds no state."""
    return [state.lineage, state.serial] if state.serial else []


def _plain(value: object) -> object:
    """The engine converts between strings, numbers and booleans."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    return value if isinstance(value, str) else json.dumps(value).removesuffix(".0")


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
