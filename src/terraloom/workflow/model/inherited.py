"""The flags in TF_CLI_ARGS, with the meaning that they have under CDKTF.

There, `diff` runs the engine's `plan`, `deploy` its `apply` and `destroy` its `destroy`. Here each of them
plans to a file, so the engine would give the flags to the wrong command, or to none.
"""

import os
import shlex
from collections.abc import Iterator

from terraloom.errors import ProjectError
from terraloom.workflow.model.options import InheritedFlag, Options

_TAKE_A_VALUE = ("var", "var-file", "target", "replace", "parallelism", "lock-timeout", "backend-config")
# terraloom shows and asks in its own way.
_WITHOUT_EFFECT = (
    "no-color",
    "compact-warnings",
    "concise",
    "input",
    "consolidate-warnings",
    "consolidate-errors",
)
_FOR_ALL = ("var", "var-file", "lock", "lock-timeout")
_FOR_PLANS = ("target", "replace", "refresh-only", "refresh", "parallelism")
# Those that `init` keeps for itself would move a state behind the guards' backs, or set up none.
_NOT_FOR_INIT = ("migrate-state", "force-copy", "backend", "cloud", "from-module", "get", "json")
_WAYS_ON = {
    "auto-approve": "Pass --auto-approve.",
    "destroy": "Run `terraloom destroy`.",
    "detailed-exitcode": "Pass --detailed-exitcode.",
    "force-copy": "Pass --migrate-state.",
    "json": "Pass --json.",
    "migrate-state": "Pass --migrate-state.",
    "out": "Pass --out.",
}


def with_inherited_flags(
    options: Options, command: str, *, approved: bool = False, saved: bool = False
) -> Options:
    """The options of a run that stands for the engine's `command`, with what the environment asks of that.

    Raises ProjectError for a flag that cannot be honoured. A `saved` plan has been made already.
    """
    for each in _flags("TF_CLI_ARGS_init"):
        if (each.name in _NOT_FOR_INIT and each.value != "true") or each.name in _WAYS_ON:
            raise _refusal(each)
    known = [*_FOR_ALL, *(_FOR_PLANS if command in ("plan", "apply", "destroy") else ())]
    flags = [*_flags("TF_CLI_ARGS"), *_flags(f"TF_CLI_ARGS_{command}")]
    for each in flags:
        if each.name in _WITHOUT_EFFECT or (each.name == "auto-approve" and approved):
            continue
        if each.name not in known or (each.name == "var" and "=" not in each.value):
            raise _refusal(each)
        if saved and each.name in ("target", "replace", "refresh-only"):
            raise _refusal(each, "A saved plan is applied as it is. Give that to `plan`.")

    def values(name: str) -> list[str]:
        return [each.value for each in flags if each.name == name]

    # What the command line says comes later, and so wins.
    overruled = "lock-timeout" if options.lock_timeout != Options().lock_timeout else ""
    return options._replace(
        targets=[*options.targets, *(f"*:{address}" for address in values("target"))],
        replace=[*options.replace, *(f"*:{address}" for address in values("replace"))],
        refresh_only=options.refresh_only or values("refresh-only")[-1:] in ([""], ["true"], ["1"]),
        inherited=[each for each in flags if each.name != overruled],
    )


def _flags(variable: str) -> Iterator[InheritedFlag]:
    try:
        words = iter(shlex.split(os.environ.get(variable, "")))
    except ValueError as error:
        raise ProjectError(f"{str(error).lower()}.", where=variable) from None
    for word in words:
        if not word.startswith("-") and variable != "TF_CLI_ARGS_init":
            raise ProjectError("only flags can be given here.", where=variable)
        name, has_value, value = word.lstrip("-").partition("=")
        yield InheritedFlag(
            variable, name, next(words, "") if name in _TAKE_A_VALUE and not has_value else value
        )


def _refusal(flag: InheritedFlag, way_on: str = "") -> ProjectError:
    way_on = way_on or _WAYS_ON.get(flag.name, "For the engine's own command, use `terraloom exec`.")
    return ProjectError(
        f"terraloom cannot honour -{flag.name} as it is given here, so nothing was done.",
        f"Take it out of {flag.variable}. {way_on}",
        where=flag.variable,
    )
