"""The engine's flags for one stack, from the options for a whole run."""

from __future__ import annotations

import re
from collections.abc import Sequence

from terraloom.engine.private_files import close_to_others
from terraloom.engine.runner import Changes
from terraloom.errors import ProjectError, did_you_mean
from terraloom.plans.addresses import block_address
from terraloom.workflow.model.options import Options
from terraloom.workflow.model.stacks import Stack
from terraloom.workflow.stack.variables import (
    apply_needs_variables,
    needs_variables,
    variable_environment,
    variable_flags,
)
from terraloom.workflow.stack.workdir import Workdir

_RESOURCE = re.compile(r"(?!(?:var|local|output|provider|check)\.)[\w-]+(\.[\w-]+)+")


def common_flags(options: Options) -> list[str]:
    """For `plan` and `apply`. Of two flags with one name, the engine takes the later."""
    flags = ["-json", "-input=false", f"-lock-timeout={options.lock_timeout:.3f}s"]
    flags += _inherited(options, "lock", "lock-timeout", "parallelism")
    if options.terraform_parallelism > 0:
        flags.append(f"-parallelism={options.terraform_parallelism}")
    return flags


def invocation(workdir: Workdir, command: str, *rest: str) -> tuple[list[str], Changes]:
    """The arguments and the environment for a command such as "state pull", with the stack's variables."""
    close_to_others(
        workdir.folder
    )  # The engine copies the backend's credentials there, and at worst a state.
    if command == "apply" and _ends_in_a_plan(workdir, rest) and not apply_needs_variables(workdir):
        # OpenTofu refuses a plan while a TF_VAR_ variable disagrees with it, even one that had lost.
        return ["apply", *rest], variable_environment(workdir, only_winners=True)
    flags = variable_flags(workdir) if needs_variables(workdir, command) else []
    flags += _inherited(workdir.context.options, "refresh") if command == "plan" else []
    return [*command.split(), *flags, *rest], variable_environment(workdir)


def _ends_in_a_plan(workdir: Workdir, words: Sequence[str]) -> bool:
    *_, before, last = ("", "", *words)
    return before.lstrip("-") not in ("var-file", "state", "backup") and (workdir.folder / last).is_file()


def _inherited(options: Options, *names: str) -> list[str]:
    return [f"-{name}={value or 'true'}" for _, name, value in options.inherited if name in names]


def _addresses_in(stack: Stack, wanted: str) -> list[str]:
    """What an `ADDRESS`, a `STACK:ADDRESS`, a `*:ADDRESS` or a construct path means in one stack."""
    for prefix in (f"{stack.name}:", "*:"):
        if wanted.startswith(prefix):
            return [wanted.removeprefix(prefix)]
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
