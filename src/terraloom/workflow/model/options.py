from __future__ import annotations

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import NamedTuple


class Options(NamedTuple):
    """How to plan and apply. Each field is the command line's flag of the same name."""

    variables: Mapping[str, str] = {}
    var_files: Sequence[str | PathLike[str]] = ()
    targets: Sequence[str] = ()
    replace: Sequence[str] = ()
    refresh_only: bool = False
    parallelism: int = 8  # Stacks at a time; below 1, all of them.
    terraform_parallelism: int = -1  # Resources at a time in each stack; below 1, the engine's default.
    lock_timeout: float = 300
    allow_disruption: Sequence[str] = ()
    ignore_missing_stack_dependencies: bool = False
    ignore_removed_stacks: Sequence[str] = ()
    migrate_state: bool = False
    reconfigure: bool = False
    skip_synth: bool = False
