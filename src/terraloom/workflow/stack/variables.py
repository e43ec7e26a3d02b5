"""The values of variables: where they come from, and how they reach the engine without a command line."""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from terraloom._support.aside import write_file
from terraloom.engine.runner import Changes
from terraloom.engine.variable_files import read_variable_file
from terraloom.errors import ProjectError, did_you_mean
from terraloom.workflow.model.configuration import Variable, configuration_files
from terraloom.workflow.stack.diagnostics import GIVEN_VALUE
from terraloom.workflow.stack.workdir import Workdir

_PREFIX = "TF_VAR_"
_ENVIRONMENT = "the environment"
# How alike two names must be for one to be taken for a slip of the other.
_ALIKE = 0.8
_EVALUATING = ("plan", "apply", "destroy", "refresh", "import", "console", "test", "query")
_EARLY = ("init", "validate", "show", "providers", "get", "graph", "taint")
_OPENTOFU_EARLY = (*_EARLY, "state", "workspace", "output", "untaint", "force-unlock")
_TERRAFORM_EARLY = (
    *_EARLY,
    "modules",
    *(f"state {each}" for each in ("pull", "push", "mv", "rm", "replace-provider")),
)


class _Source(NamedTuple):
    name: str
    values: Mapping[str, object]
    file: Path | None = None


def given_variables(workdir: Workdir) -> dict[str, tuple[object, str]]:
    """The winning value of each of a stack's variables that is given one, and where it comes from.

    A value is the text as typed, or what a file holds: JSON's data, and of HCL a plain string or the code.
    """
    declared = _declared(workdir)
    return {
        name: (value, _PREFIX + name if source.name == _ENVIRONMENT else source.name)
        for source in _sources(workdir)
        for name, value in source.values.items()
        if name in declared
    }


def variable_flags(workdir: Workdir) -> list[str]:
    """A `-var-file` for each file, and for each `--var` that the stack declares. The last wins."""
    declared, files = _declared(workdir), []
    for source in _sources(workdir) if declared else ():
        given = {name: value for name, value in source.values.items() if name in declared}
        for name, value in given.items():
            if declared[name].is_secret:
                workdir.context.secrets.add(_as_data(value, declared[name]), name)
        if source.file:
            files.append(source.file)
        elif source.name != _ENVIRONMENT:
            files += [_private_file(workdir, name, str(text), declared[name]) for name, text in given.items()]
    for name, variable in declared.items():
        if variable.is_secret:
            workdir.context.secrets.add(variable.default, name)
    return [f"-var-file={file}" for file in files]


def variable_environment(workdir: Workdir, *, only_winners: bool = False) -> Changes:
    """Each TF_VAR_ of the stack's as the engine must see it spelt, which Windows forgets.

    With `only_winners`, one that a file or a flag overrules is removed.
    """
    changes: dict[str, str | None] = {}
    listed, given = set(os.environ), given_variables(workdir) if only_winners else {}
    for name in _declared(workdir):
        if (value := os.environ.get(key := _PREFIX + name)) is not None:
            changes |= {} if key in listed else {key.upper(): None}
            changes[key] = None if only_winners and given[name][1] != key else value
    return changes


def needs_variables(workdir: Workdir, command: str) -> bool:
    """Whether a command, such as "state pull", is to be given the values of variables."""
    first, declared = command.partition(" ")[0], _declared(workdir).values()
    if first in _EVALUATING or not declared:
        return bool(declared)
    if workdir.context.engine.kind == "opentofu":  # Any variable may choose a module, a backend or a key.
        return first in _OPENTOFU_EARLY
    is_taken = first in _TERRAFORM_EARLY or command in _TERRAFORM_EARLY
    return is_taken and any(variable.const for variable in declared)


def apply_needs_variables(workdir: Workdir) -> bool:
    """A plan holds its variables, except ephemeral ones and those that are needed to open it."""
    if any(variable.ephemeral for variable in _declared(workdir).values()):
        return True
    early = json.dumps([workdir.configuration.requirements, os.environ.get("TF_ENCRYPTION")])
    return workdir.context.engine.kind == "opentofu" and bool(re.search(r"\b(var|local)\.", early))


def check_variables(chosen: Sequence[Workdir], others: Sequence[Workdir]) -> None:
    """Speak up about values that no stack takes. Raises ProjectError for one that must be a mistake."""
    if not chosen:
        return
    context = chosen[0].context
    sources = {source.name: source for workdir in chosen for source in _sources(workdir)}
    given = {name for source in sources.values() for name in source.values}
    unknown, declared = set(given), set[str]()
    for workdir in (*chosen, *others):
        if not unknown:
            return
        declared |= _declared(workdir).keys()
        unknown -= declared | {_listed_name(name) for name in declared}
    unset = _unset_names(chosen, given)
    for source in sources.values():
        names = sorted(unknown & source.values.keys())
        where = source.file.name if source.file else source.name
        for name in names:
            message = f'no stack declares the variable "{name}".'
            if meant := _meant(name, unset):
                raise ProjectError(message, f'Did you mean "{meant}", which gets no value?', where=where)
            if not source.file and source.name != _ENVIRONMENT:
                raise ProjectError(message, did_you_mean(name, declared), where=where)
        if names:
            spelt = ", ".join(_PREFIX * (source.name == _ENVIRONMENT) + name for name in names)
            context.observer.warning("", f"{where} sets {spelt}, which no stack declares.")


def _unset_names(workdirs: Sequence[Workdir], given: set[str]) -> dict[str, str]:
    """The variables that get no value, by their names and by their constructs' ids."""
    return {
        alias.lower(): name
        for workdir in workdirs
        for name in _declared(workdir)
        if name not in given and _listed_name(name) not in given
        for alias in (name, workdir.stack.origin(f"var.{name}")[0].rpartition("/")[2])
    }


def _meant(name: str, unset: dict[str, str]) -> str | None:
    from difflib import get_close_matches

    return next((unset[each] for each in get_close_matches(name.lower(), unset, 1, _ALIKE)), None)


def _listed_name(name: str) -> str:
    """A variable's name as `os.environ` lists it, which on Windows is in upper case."""
    is_folded = _PREFIX + name in os.environ and _PREFIX + name not in set(os.environ)
    return name.upper() if is_folded else name


def _declared(workdir: Workdir) -> dict[str, Variable]:
    if not configuration_files(workdir.folder):
        return {}
    return workdir.configuration.added_variables | workdir.configuration.variables


def _sources(workdir: Workdir) -> Iterator[_Source]:
    """The later wins."""
    root, options = workdir.context.root, workdir.context.options
    names = {key.removeprefix(_PREFIX) for key in os.environ if key.startswith(_PREFIX)}
    names |= {name for name in _declared(workdir) if _PREFIX + name in os.environ}
    yield _Source(_ENVIRONMENT, {name: os.environ[_PREFIX + name] for name in names})
    for origin, flag, value in options.inherited:
        if flag == "var":
            yield _Source(f"{origin} (-var {value.partition('=')[0]})", dict([value.split("=", 1)]))
        elif flag == "var-file":
            yield _from_file(workdir.folder / value, f"{origin}: {value}")  # The engine runs in that folder.
    automatic = [root / "terraform.tfvars", root / "terraform.tfvars.json"]
    automatic += sorted([*root.glob("*.auto.tfvars"), *root.glob("*.auto.tfvars.json")])
    yield from (_from_file(file, file.name) for file in automatic if file.is_file())
    yield from (_from_file(Path(os.path.abspath(file)), os.fspath(file)) for file in options.var_files)
    yield _Source("--var", dict(options.variables))


def _from_file(file: Path, name: str) -> _Source:
    if not file.is_file():
        raise ProjectError("there is no such variable file.", where=name)
    return _Source(name, read_variable_file(file), file)


def _as_data(value: object, variable: Variable) -> object:
    """Of a map that is given as code, the plain strings. A plan will tell the rest."""
    if variable.takes_text or not isinstance(value, str):
        return value
    return [{key: text} for key, text in re.findall(r'([\w-]+)"?\s*[=:]\s*"([^"\\]*)"', value)] or value


def _private_file(workdir: Workdir, name: str, text: str, variable: Variable) -> Path:
    """A file that means what `-var=name=text` would. Any user of the machine can read a command line."""
    content = json.dumps({name: text}) if variable.takes_text else f"{name} = (\n{text}\n)\n"
    data = content.encode(errors="replace")
    folder = workdir.context.scratch / hashlib.sha256(data).hexdigest()[:16]
    if not (file := folder / f"{name}{GIVEN_VALUE}{'.json' * variable.takes_text}").exists():
        write_file(file, data, private=True)
    return file
