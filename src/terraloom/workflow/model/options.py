from __future__ import annotations

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import NamedTuple


class InheritedFlag(NamedTuple):
    """One of the engine's flags, from a variable such as TF_CLI_ARGS_apply."""

    variable: str
    name: str
    value: str


class Options(NamedTuple):
    """How a run plans and applies, as in `Options(variables={"size": "3"}, targets=["prod/db"])`.

    Each field is the command line's flag of the same name.

    Attributes:
        variables: Values by name, written as for `--var`. Each stack gets those that it declares.
        var_files: Files of values. A later one wins, and `variables` wins over all.
        targets: Limits the run to these addresses, construct paths or `STACK:ADDRESS`es.
        replace: Resources to replace, named in the same ways.
        refresh_only: Only bring the state in line with what exists.
        parallelism: Stacks at a time; below 1, all of them.
        terraform_parallelism: Resources at a time in each stack; below 1, the engine's default.
        lock_timeout: Seconds to wait for another run that holds the project or a state.
        allow_disruption: What may be lost: addresses, construct paths, or globs of either.
        waivers: Rules to set aside, as `(address, rule)`: the flag `--waive`.
        ignore_missing_stack_dependencies: Run stacks without those that they depend on or serve.
        ignore_removed_stacks: Globs of stacks that may have left the app with resources.
        migrate_state: Copy the state of a stack whose backend has changed.
        reconfigure: Take each backend as it is, whatever state was recorded before.
        skip_synth: Use the last output, without running the app.
        engine_output: Also keep the engine's own rendering of each plan, as `StackPlan.engine_output`.
        changed: A git revision. `validate`, `plan` and `deploy` then take only the stacks that differ from
            it, and those that depend on them.
        inherited: What TF_CLI_ARGS asks for. A run fills this in itself.
    """

    variables: Mapping[str, str] = {}
    var_files: Sequence[str | PathLike[str]] = ()
    targets: Sequence[str] = ()
    replace: Sequence[str] = ()
    refresh_only: bool = False
    parallelism: int = 8
    terraform_parallelism: int = -1
    lock_timeout: float = 300
    allow_disruption: Sequence[str] = ()
    waivers: Sequence[tuple[str, str]] = ()
    ignore_missing_stack_dependencies: bool = False
    ignore_removed_stacks: Sequence[str] = ()
    migrate_state: bool = False
    reconfigure: bool = False
    skip_synth: bool = False
    engine_output: bool = False
    inherited: Sequence[InheritedFlag] = ()
    changed: str | None = None
