"""The differences between two outputs that could change a plan."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple, TypeAlias

from terraloom.migrate.expressions import read_template
from terraloom.migrate.output import Output, Stack

Steps: TypeAlias = tuple[str | int, ...]


class _Absent:
    def __repr__(self) -> str:
        return "(nothing)"


ABSENT: Any = _Absent()


class Difference(NamedTuple):
    """`address` is as in a stack's metadata, and `steps` lead from that block to the value."""

    kind: Literal["value", "key", "block", "address", "stack", "order", "asset", "archive", "mode"]
    stack: str
    address: str = ""
    steps: Steps = ()
    old: Any = ABSENT
    new: Any = ABSENT


_TYPED = {"resource": "", "data": "data.", "ephemeral": "ephemeral."}
_NAMED = {"module": "module.", "variable": "var.", "output": "output.", "locals": "local.", "check": "check."}
BACKEND = "the backend"


def compare(old: Output, new: Output) -> list[Difference]:
    differences = []
    for name in dict.fromkeys([*old, *new]):
        if name in old and name in new:
            differences += [
                *_compare_blocks(name, old[name], new[name]),
                *_compare_assets(name, old[name], new[name]),
            ]
            lost = set(old[name].dependencies) - set(new[name].dependencies)
            differences += [Difference("order", name, old=dependency) for dependency in sorted(lost)]
        else:
            differences.append(Difference("stack", name, old=name in old, new=name in new))
    return differences


def blocks_of(config: dict[str, Any]) -> dict[str, Any]:
    """Every block of a configuration, by its address."""
    blocks: dict[str, Any] = {}
    for section, content in config.items():
        if section in _TYPED:
            for type_, group in content.items():
                blocks |= {f"{_TYPED[section]}{type_}.{name}": body for name, body in group.items()}
        elif section in _NAMED:
            blocks |= {_NAMED[section] + name: body for name, body in content.items() if name != "//"}
        elif section == "provider":
            for name, bodies in content.items():
                for body in bodies if isinstance(bodies, list) else [bodies]:
                    address = ".".join(filter(None, ["provider", name, body.get("alias")]))
                    while address in blocks:
                        address += " again"
                    blocks[address] = body
        elif section == "terraform":
            backend = {key: content[key] for key in content.keys() & {"backend", "cloud"}}
            blocks[BACKEND] = backend
            blocks[section] = {key: value for key, value in content.items() if key not in backend and value}
        elif section in ("moved", "import", "removed") and isinstance(content, list):
            blocks[section] = sorted(content, key=lambda body: str((body.get("to"), body.get("from"))))
        elif section != "//":
            blocks[section] = content
    return blocks


def construct_path(body: Any) -> str:
    """What the old tool noted in a block, if anything."""
    match body:
        case {"//": {"metadata": {"path": str(path)}}}:
            return path
    return ""


def _compare_blocks(stack: str, old_stack: Stack, new_stack: Stack) -> Iterator[Difference]:
    old, new = blocks_of(old_stack.config), blocks_of(new_stack.config)
    by_path = {
        path: address for address, (path, _) in (new_stack.constructs or {}).items() if address not in old
    }
    renamed = {}
    for address, body in old.items():
        moved_to = by_path.get(construct_path(body), "") if address not in new else ""
        if moved_to in new and moved_to.rpartition(".")[0] == address.rpartition(".")[0]:
            renamed[address] = moved_to
            yield Difference("address", stack, moved_to, old=address, new=moved_to)
    if renamed:
        # One notice for each name is enough, so every reference to it follows.
        names = re.compile(r"(?<![\w.-])(?:data\.|ephemeral\.)?[\w-]+\.[\w-]+")
        old = json.loads(names.sub(lambda found: renamed.get(found[0], found[0]), json.dumps(old)))
    for address in dict.fromkeys([*old, *new]):
        if address not in old or address not in new:
            yield Difference("block", stack, address, (), old.get(address, ABSENT), new.get(address, ABSENT))
            continue
        sides = _plain(address, old[address]), _plain(address, new[address])
        if not address.startswith("local.") and all(isinstance(side, dict) for side in sides):
            _drop_added_order(*sides)
        for kind, steps, was, now in _walk(*sides, address, ()):
            yield Difference(kind, stack, address, steps, was, now)


def _plain(address: str, body: Any) -> Any:
    """A block without what the engine skips. A null is a value for a module, a local and a default."""
    if not isinstance(body, dict) or address.startswith("local."):
        return body
    keeps_null = address.startswith(("module.", "var."))
    body = {key: value for key, value in body.items() if key != "//" and (keeps_null or value is not None)}
    if body.get("provider") == address.removeprefix("data.").removeprefix("ephemeral.").partition("_")[0]:
        del body["provider"]  # The engine takes that one anyway.
    if isinstance(names := body.pop("depends_on", []), list):
        names = sorted({re.sub(r"^\$\{(.*)\}$", r"\1", str(name)) for name in names})
    if address.startswith("var.") and isinstance(body.get("type"), str):
        body["type"] = re.sub(r"\s*([^\w\s])\s*", r"\1", body["type"])
    return body | ({"depends_on": names} if names else {})


def _drop_added_order(old: dict[str, Any], new: dict[str, Any]) -> None:
    """CDKTF ignored `node.add_dependency`. To wait for more changes no object."""
    was, now = old.get("depends_on", []), new.get("depends_on", [])
    if isinstance(was, list) and isinstance(now, list) and set(was) < set(now):
        old.pop("depends_on", None)
        del new["depends_on"]


def _is_template(address: str, steps: Steps) -> bool:
    if address.startswith(("var.", "output.")):
        return steps[:1] not in (("default",), ("description",))
    return address not in (BACKEND, "terraform")


_Found: TypeAlias = tuple[Literal["value", "key"], Steps, Any, Any]


def _walk(old: Any, new: Any, address: str, steps: Steps) -> Iterator[_Found]:
    if isinstance(old, dict) and isinstance(new, dict):
        yield from _walk_keys(old, new, address, steps)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, (was, now) in enumerate(zip(old, new, strict=True)):
            yield from _walk(was, now, address, (*steps, index))
    elif old != new or isinstance(old, bool) != isinstance(new, bool):
        texts = isinstance(old, str) and isinstance(new, str) and _is_template(address, steps)
        if not texts or (tree := read_template(old)) is None or tree != read_template(new):
            yield "value", steps, old, new


def _walk_keys(old: dict[str, Any], new: dict[str, Any], address: str, steps: Steps) -> Iterator[_Found]:
    same: dict[object, str] = {}
    respelt: dict[str, str] = {}
    for key in sorted(new.keys() - old.keys()):
        respelt[_letters(key)] = key
        if _is_template(address, steps) and (tree := read_template(key)):
            same[tree] = key
    left = dict(new)
    for key, was in old.items():
        match = key if key in new else same.get(read_template(key))
        if match not in left and (match := respelt.get(_letters(key))) in left:
            yield "key", (*steps, str(match)), key, match
        if match is not None and match in left:
            yield from _walk(was, left.pop(match), address, (*steps, match))
        else:
            yield "value", (*steps, key), was, ABSENT
    for key, now in left.items():
        yield "value", (*steps, key), ABSENT, now


def _letters(key: str) -> str:
    return re.sub(r"[\W_]", "", key.lower())


def asset_folder(name: str) -> str:
    """`assets/<logical id>/<hash>`."""
    return "/".join(name.split("/")[:3])


def _compare_assets(stack: str, old: Stack, new: Stack) -> Iterator[Difference]:
    """An asset's path holds a hash of it, so one that moved has shown up in the configuration already."""
    shared = {asset_folder(name) for name in old.assets} & {asset_folder(name) for name in new.assets}
    users = archives_in_use(new)
    for name in sorted(old.assets.keys() | new.assets.keys()):
        was, now = old.assets.get(name), new.assets.get(name)
        if asset_folder(name) not in shared:
            continue
        if not (
            was and now and (was[:2] == now[:2] or (was.members is not None and was.members == now.members))
        ):
            yield Difference("asset", stack, name, old=was, new=now)
        elif was.executable is not None and was.executable != now.executable:
            yield Difference("mode", stack, name, old=was.executable, new=now.executable)
        elif was.digest and was.digest != now.digest and name in users:
            yield Difference("archive", stack, users[name], old=name, new=name)


def archives_in_use(stack: Stack) -> dict[str, str]:
    """Each archive that the configuration names, and the address of the first block that does."""
    archives = {asset_folder(name): name for name, file in stack.assets.items() if file.members is not None}
    users: dict[str, str] = {}
    for address, body in blocks_of(stack.config).items() if archives else ():
        for folder in re.findall(r'assets/[\w-]+/[^/"\\]+', json.dumps(body, ensure_ascii=False)):
            if folder in archives:
                users.setdefault(archives[folder], address)
    return users
