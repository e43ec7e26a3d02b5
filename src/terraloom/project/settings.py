"""Settings from `[tool.terraloom]` in pyproject.toml or from cdktf.json, as one model."""

import json
import os
import re
from typing import Any, NamedTuple

from terraloom.errors import ProjectError, did_you_mean

PYPROJECT = "pyproject.toml"
CDKTF_JSON = "cdktf.json"
CONTEXT_VARIABLE = "CDKTF_CONTEXT_JSON"


class Dependency(NamedTuple):
    """A provider or module that `terraloom get` makes bindings for."""

    source: str
    version: str | None = None
    name: str | None = None
    # For a second set of one provider's bindings, at another version: the folder that it gets.
    package: str | None = None


class Settings(NamedTuple):
    """What a project says about itself. `output` and `imports` are relative to `root`."""

    root: str
    file: str | None = None
    app: str | None = None
    output: str = "cdktf.out"
    imports: str = "imports"
    engine: str | None = None
    providers: tuple[Dependency, ...] = ()
    modules: tuple[Dependency, ...] = ()
    context: dict[str, Any] = {}  # noqa: RUF012
    target_versions: dict[str, str] = {}  # noqa: RUF012
    watch: tuple[str, ...] = ()
    policies: tuple[str, ...] = ()
    kube_contexts: dict[str, str] = {}  # noqa: RUF012
    validate_installed_binary: bool = False
    language: str = "python"

    def app_context(self) -> dict[str, Any]:
        """The context that every app of this project starts with."""
        context = dict(self.context)
        if self.target_versions:
            context.setdefault("targetVersions", self.target_versions)
        if local := [module.source for module in self.modules if module.source.startswith(("./", "../"))]:
            context.setdefault("cdktfRelativeModules", local)
        return context


# field: (key in pyproject.toml, key in cdktf.json, type)
_KEYS: dict[str, tuple[str | None, str, type]] = {
    "app": ("app", "app", str),
    "output": ("output", "output", str),
    "imports": ("imports", "codeMakerOutput", str),
    "engine": ("engine", "engine", str),
    "providers": ("providers", "terraformProviders", list),
    "modules": ("modules", "terraformModules", list),
    "context": ("context", "context", dict),
    "target_versions": ("target-versions", "targetVersions", dict),
    "watch": ("watch", "watchPattern", list),
    "policies": ("policies", "policies", list),
    "kube_contexts": ("kube-contexts", "kubeContexts", dict),
    "validate_installed_binary": ("validate-installed-binary", "validateInstalledBinary", bool),
    "language": (None, "language", str),
}
_TYPE_NAMES = {str: "a string", list: "a list", dict: "a table of keys and values", bool: "true or false"}


def find_settings(start: str | os.PathLike[str] = ".") -> Settings:
    """The settings of the nearest project at or above `start`; defaults, with no `file`, if there is none."""
    folder = first = os.path.abspath(start)
    while (settings := load_settings(folder)) is None:
        if folder == (folder := os.path.dirname(folder)):
            return Settings(first)
    return settings


def load_settings(folder: str | os.PathLike[str]) -> Settings | None:
    """The settings of the project in exactly this folder."""
    root = os.path.abspath(folder)
    toml_path, json_path = os.path.join(root, PYPROJECT), os.path.join(root, CDKTF_JSON)
    table = _read_pyproject(toml_path) if os.path.isfile(toml_path) else None
    if os.path.isfile(json_path):
        if table is not None:
            raise ProjectError(
                f"the project has settings in both {CDKTF_JSON} and [tool.terraloom] of {PYPROJECT}.",
                "Keep one of them.",
                where=root,
            )
        # cdktf.json may hold keys of other tools, so unknown ones pass.
        fields = {key: field for field, (_, key, _) in _KEYS.items()}
        return _build(Settings(root, json_path, imports=".gen"), _read_cdktf_json(json_path), fields)
    if table is None:
        return None
    fields = {key: field for field, (key, _, _) in _KEYS.items() if key}
    if unknown := [key for key in table if key not in fields]:
        raise ProjectError(
            f'[tool.terraloom] has no key "{unknown[0]}".', did_you_mean(unknown[0], fields), where=toml_path
        )
    return _build(Settings(root, toml_path), table, fields)


def context_from_environment() -> dict[str, Any]:
    """Context that beats the settings' own."""
    try:
        context = json.loads(os.environ.get(CONTEXT_VARIABLE) or "{}")
    except (ValueError, RecursionError) as error:
        raise ProjectError(f"not valid JSON: {error}.", where=CONTEXT_VARIABLE) from None
    if not isinstance(context, dict):
        raise ProjectError('the value must be an object, such as {"env": "dev"}.', where=CONTEXT_VARIABLE)
    return context


def _read_text(path: str) -> str:
    try:
        with open(path, encoding="utf-8-sig") as file:
            return file.read()
    except UnicodeDecodeError:
        raise ProjectError("the file is not UTF-8 text.", "Save it as UTF-8.", where=path) from None
    except OSError as error:
        raise ProjectError(f"cannot read the file: {error.strerror}.", where=path) from None


def _read_pyproject(path: str) -> dict[str, Any] | None:
    text = _read_text(path)
    if "terraloom" not in text:
        return None
    import tomllib

    try:
        tools = tomllib.loads(text).get("tool", {})
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ProjectError(f"not valid TOML: {error}.", where=path) from None
    table = tools.get("terraloom") if isinstance(tools, dict) else None
    if table is not None and not isinstance(table, dict):
        raise ProjectError("tool.terraloom must be a table.", "Write it as [tool.terraloom].", where=path)
    return table


def _read_cdktf_json(path: str) -> dict[str, Any]:
    try:
        table = json.loads(_read_text(path))
    except (ValueError, RecursionError) as error:
        raise ProjectError(f"not valid JSON: {error}.", where=path) from None
    if not isinstance(table, dict):
        raise ProjectError('the file must hold one object, such as {"app": "python main.py"}.', where=path)
    return table


def _build(defaults: Settings, table: dict[str, Any], fields: dict[str, str]) -> Settings:
    where = defaults.file or ""
    values: dict[str, Any] = {}
    for key, field in fields.items():
        if (value := table.get(key)) is None:
            continue
        wanted = _KEYS[field][2]
        if not isinstance(value, wanted):
            raise ProjectError(f'"{key}" must be {_TYPE_NAMES[wanted]}, not {value!r}.', where=where)
        if field in ("providers", "modules"):
            value = tuple(_dependency(entry, key, where) for entry in table[key])
        elif field in ("watch", "target_versions", "policies", "kube_contexts"):
            texts = table[key].values() if wanted is dict else table[key]
            if not all(isinstance(text, str) for text in texts):
                raise ProjectError(f'every entry of "{key}" must be a string.', where=where)
        values[field] = tuple(value) if isinstance(value, list) else value
    return defaults._replace(**values)


def _dependency(entry: object, key: str, where: str) -> Dependency:
    match entry:
        case str() if entry.strip():
            # A git address has an "@" of its own, so only what looks like a constraint counts as one.
            pinned = re.fullmatch(r"(.+?)\s*@\s*([*=!<>~^\d][^/:@]*)", entry.strip())
            source, version = pinned.groups() if pinned else (entry.strip(), None)
            return Dependency(source, None if version == "*" else version)
        case dict():
            name, version, package = entry.get("name"), entry.get("version"), entry.get("package")
            source = entry.get("source", name)
            if isinstance(source, str) and all(
                isinstance(each, str | None) for each in (name, version, package)
            ):
                return Dependency(source, version, name, package)
    raise ProjectError(
        f'cannot read the entry {entry!r} of "{key}".',
        'Write "namespace/name@constraint", or give name, source and version as keys.',
        where=where,
    )
