"""The engine's flags for one stack, from the options for a whole run."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path

from terraloom.errors import ProjectError, did_you_mean
from terraloom.plans.addresses import block_address
from terraloom.workflow.model.configuration import configuration_files
from terraloom.workflow.model.options import Options
from terraloom.workflow.model.stacks import Stack
from terraloom.workflow.stack.workdir import Workdir

_RESOURCE = re.compile(r"(?!(?:var|local|output|provider|check)\.)[\w-]+(\.[\w-]+)+")


def common_flags(options: Options) -> list[str]:
    flags = ["-json", "-input=false", f"-lock-timeout={options.lock_timeout:.3f}s"]
    if options.terraform_parallelism > 0:
        flags.append(f"-parallelism={options.terraform_parallelism}")
    return flags


def variable_flags(workdir: Workdir) -> list[str]:
    """Files first and --var last, so that the more particular wins. A stack gets only what it declares."""
    context, declared = workdir.context, workdir.configuration.variables
    for name, variable in declared.items():
        if variable.sensitive or variable.ephemeral:
            given = (context.options.variables.get(name), os.environ.get(f"TF_VAR_{name}"))
            context.secrets.add([*given, variable.default])
    if not declared:
        return []
    root = context.root
    files = [
        file for name in ("terraform.tfvars", "terraform.tfvars.json") if (file := root / name).is_file()
    ]
    files += sorted([*root.glob("*.auto.tfvars"), *root.glob("*.auto.tfvars.json")])
    files += [Path(os.path.abspath(file)) for file in context.options.var_files]
    values = (f"-var={name}={value}" for name, value in context.options.variables.items() if name in declared)
    return [*(f"-var-file={file}" for file in files), *values]


def apply_variable_flags(workdir: Workdir) -> list[str]:
    """A plan holds its variables, except ephemeral ones. Giving some again means giving all, as before."""
    if any(variable.ephemeral for variable in workdir.configuration.variables.values()):
        return variable_flags(workdir)
    return early_variable_flags(workdir)


def early_variable_flags(workdir: Workdir) -> list[str]:
    """OpenTofu allows variables in backends, encryption and module sources. Then every command needs them."""
    if workdir.context.engine.kind != "opentofu" or not configuration_files(workdir.folder):
        return []
    is_needed = re.search(r"\b(var|local)\.", json.dumps(workdir.configuration.requirements))
    return variable_flags(workdir) if is_needed else []


def _addresses_in(stack: Stack, wanted: str) -> list[str]:
    """What an `ADDRESS`, a `STACK:ADDRESS` or a construct path means in one stack."""
    if wanted.startswith(f"{stack.name}:"):
        return [wanted.removeprefix(f"{stack.name}:")]
    constructs = stack.metadata["constructs"]
    by_path = [
        address
        for address, (path, _) in constructs.items()
        if f"{path}/".startswith(f"{wanted}/") and _RESOURCE.fullmatch(address)
    ]
    is_address = "." in wanted and not set("/:") & set(wanted.partition("[")[0])
    return by_path or ([wanted] if is_address and block_address(wanted) in constructs else [])


def resolve_addresses(stacks: Sequence[Stack], wanted: Sequence[str], flag: str) -> dict[str, list[str]]:
    """Addresses by stack. The engine ignores one that matches nothing, so that is refused here."""
    found: dict[str, list[str]] = {}
    for each in wanted:
        matched = {stack.name: hits for stack in stacks if (hits := _addresses_in(stack, each))}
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
