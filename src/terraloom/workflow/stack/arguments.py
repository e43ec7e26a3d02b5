"""The engine's flags for one stack, from the options for a whole run."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from terraloom.errors import ProjectError, did_you_mean
from terraloom.workflow.model.configuration import configuration_files
from terraloom.workflow.model.options import Options
from terraloom.workflow.model.stacks import Stack, block_address

if TYPE_CHECKING:
    from terraloom.workflow.stack.session import Session
    from terraloom.workflow.stack.workdir import Workdir


_RESOURCE = re.compile(r"(?!(?:var|local|output|provider|check)\.)[\w-]+(\.[\w-]+)+")


def common_flags(options: Options) -> list[str]:
    flags = ["-json", "-input=false", f"-lock-timeout={options.lock_timeout:.3f}s"]
    if options.terraform_parallelism > 0:
        flags.append(f"-parallelism={options.terraform_parallelism}")
    return flags


def variable_flags(workdir: Workdir) -> list[str]:
    """Files first and --var last, so that the more particular wins. A stack gets only what it declares."""
    session, declared = workdir.session, workdir.configuration.variables
    for name, variable in declared.items():
        if variable.sensitive or variable.ephemeral:
            given = (session.options.variables.get(name), os.environ.get(f"TF_VAR_{name}"))
            session.secrets.add([*given, variable.default])
    if not declared:
        return []
    files = [*_automatic_files(session.root), *map(os.path.abspath, session.options.var_files)]
    values = (f"-var={name}={value}" for name, value in session.options.variables.items() if name in declared)
    return [*(f"-var-file={file}" for file in files), *values]


def apply_variable_flags(workdir: Workdir) -> list[str]:
    """A plan holds its variables, except ephemeral ones. Giving some again means giving all, as before."""
    if any(variable.ephemeral for variable in workdir.configuration.variables.values()):
        return variable_flags(workdir)
    return early_variable_flags(workdir)


def early_variable_flags(workdir: Workdir) -> list[str]:
    """OpenTofu allows variables in backends, encryption and module sources. Then every command needs them."""
    if workdir.session.engine.kind != "opentofu" or not configuration_files(workdir.folder):
        return []
    is_needed = re.search(r"\b(var|local)\.", json.dumps(workdir.configuration.requirements))
    return variable_flags(workdir) if is_needed else []


def check_variables(session: Session, names: Sequence[str]) -> None:
    for file in session.options.var_files:
        if not os.path.isfile(file):
            raise ProjectError("there is no such variable file.", where=os.fspath(file))
    if session.options.variables:
        everywhere = {*session.stacks, *(n for n in names if configuration_files(session.workdir(n).folder))}
        declared = {each for name in everywhere for each in session.workdir(name).configuration.variables}
        if unknown := session.options.variables.keys() - declared:
            name = min(unknown)
            raise ProjectError(f'no stack declares the variable "{name}".', did_you_mean(name, declared))


def _automatic_files(root: Path) -> Iterator[Path]:
    yield from (
        file for name in ("terraform.tfvars", "terraform.tfvars.json") if (file := root / name).is_file()
    )
    yield from sorted([*root.glob("*.auto.tfvars"), *root.glob("*.auto.tfvars.json")])


def addresses_in(stack: Stack, wanted: str, *, anywhere: bool = False) -> list[str]:
    """What an `ADDRESS`, a `STACK:ADDRESS` or a construct path means in one stack.

    A plain address must be in the stack's configuration, unless it may be `anywhere`.
    """
    if wanted.startswith(f"{stack.name}:"):
        return [wanted.removeprefix(f"{stack.name}:")]
    constructs = stack.metadata["constructs"]
    by_path = [
        address
        for address, (path, _) in constructs.items()
        if f"{path}/".startswith(f"{wanted}/") and _RESOURCE.fullmatch(address)
    ]
    is_address = "." in wanted and not set("/:") & set(wanted.partition("[")[0])
    return by_path or ([wanted] if is_address and (anywhere or block_address(wanted) in constructs) else [])


def resolve_addresses(stacks: Sequence[Stack], wanted: Sequence[str], flag: str) -> dict[str, list[str]]:
    """Addresses by stack. The engine ignores one that matches nothing, so that is refused here."""
    found: dict[str, list[str]] = {}
    for each in wanted:
        matched = {stack.name: hits for stack in stacks if (hits := addresses_in(stack, each))}
        if not matched:
            known = [
                name
                for stack in stacks
                for item in stack.metadata["constructs"].items()
                for name in (item[0], item[1][0])
            ]
            raise ProjectError(
                f'{flag} "{each}" matches nothing in the chosen stacks.',
                f"{did_you_mean(each, known)} For what only the state has, write STACK:ADDRESS.".strip(),
            )
        for name, hits in matched.items():
            found.setdefault(name, []).extend(hits)
    return found
