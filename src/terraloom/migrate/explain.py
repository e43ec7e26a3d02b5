"""Each difference as a notice: where it comes from, why, and the edit that keeps today's infrastructure."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterator
from os.path import commonprefix
from typing import Any

from terraloom.migrate.compare import ABSENT, BACKEND, Difference, Steps, asset_folder, construct_path
from terraloom.migrate.expressions import NULL, Tree, divergences, read_template, subtrees
from terraloom.migrate.notices import Notice, Place
from terraloom.migrate.output import Output
from terraloom.migrate.places import Places
from terraloom.migrate.secrecy import Secrecy
from terraloom.project.secret_names import may_name_secret

_STALE = "The old output may be out of date: synthesize with the old tool again, in the same environment."
_LEAKED = re.compile(r"-\d\.\d+e\+[23]\d\d|(?i:TfToken)|object at 0x[0-9a-f]+")
_ASSET_HASH = re.compile(r"(?<=/)[0-9A-F]{32}\b")
_LONGEST_SHOWN = 200
_MOST_NAMED = 10
_UNTYPED_IN_JSON = (
    "CDKTF put this value in quotes in JSON, whatever its type. To do without the setting, pass it through "
    "Fn.tostring, or check the plan: a number or bool loses its quotes."
)
_DEFAULT_PROVIDER = (
    "CDKTF left this resource to the provider that its type names, which is google for a google-beta class.",
    "pass the stack's GoogleProvider as provider=, and create one if it has none.",
)

# A cause, and the edit that keeps what the old tool wrote.
_Reason = tuple[str, str]


class Explainer:
    def __init__(self, new: Output, places: Places, secrecy: Secrecy) -> None:
        self._new = new
        self._places = places
        self._secrecy = secrecy

    def locate(self, difference: Difference) -> Notice:
        """A notice that says where, and nothing more."""
        stack, address = self._new.get(difference.stack), difference.address
        constructs = (stack and stack.constructs) or {}
        path, where = constructs.get(address) or (construct_path(difference.old) or difference.stack, "")
        steps = _own_steps(difference)
        place = self._places.of_field(Place.parse(where), steps) if where else Place()
        field = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)
        return Notice("", "", place, path, field.removeprefix(".") if where else address + field)

    def need(self, difference: Difference) -> Notice:
        """Where an old habit is needed, with the way out if it is not the habit's usual one."""
        if difference.steps == ("provider",) and difference.old is ABSENT:
            cause, edit = _DEFAULT_PROVIDER
            return self.locate(difference)._replace(fix=f"{cause} To do without the setting, {edit}")
        if difference.kind == "value" and re.search(r"regexall\(.*== tostring\(", str(difference.new)):
            return self.locate(difference)._replace(fix=_UNTYPED_IN_JSON)
        return self.locate(difference)

    def explain(self, difference: Difference) -> Notice:
        notice = self.locate(difference)
        if difference.kind != "value":
            cause, edit = _whole_reason(difference)
            return notice._replace(message=cause, fix=edit)
        hidden = self._secrecy.hides(difference)
        # A block that no line of the program creates cannot be given an override.
        override = _override(difference) if notice.place.line and not hidden else ""
        cause, edit = self._value_reason(difference, override)
        values = ("(hidden)", "(hidden)") if hidden else _shown(difference.old, difference.new)
        return notice._replace(message=cause, fix=edit, values=values)

    def _value_reason(self, difference: Difference, override: str) -> _Reason:
        old, new = difference.old, difference.new
        if difference.address == BACKEND:
            return (
                "the backend differs, so another state would be read.",
                f"Give it the old settings. {_STALE}",
            )
        *above, key = difference.steps or [""]
        # An item of a list of objects is padded, so there the dropped key shows as null.
        if (
            old in (ABSENT, None)
            and new not in (ABSENT, None)
            and "_" in str(key)
            and int in map(type, above)
        ):
            cause = "CDKTF dropped this key: in a dict inside a list it read camelCase only."
            return cause, _keep("remove the key.")
        if old is ABSENT:
            return self._added_reason(difference)
        if (
            isinstance(old, list)
            and isinstance(new, list)
            and old == [each for each in new if each is not None]
        ):
            return "CDKTF dropped None from this list.", _keep("remove the None.")
        if _LEAKED.search(str(old)):
            return (
                "CDKTF let one of its placeholders through, where a reference was meant.",
                _keep(override or "write that value as a plain one."),
            )
        if isinstance(old, str) and isinstance(new, str):
            if _ASSET_HASH.sub("", old) == _ASSET_HASH.sub("", new):
                return "the asset's files are not those that the old tool saw.", _STALE
            if reason := next(_expression_reasons(old, new), None):
                return reason[0], _keep(f"{reason[1]} {override and 'Or ' + override}")
            if re.sub(r"[()\s]", "", old) == re.sub(r"[()\s]", "", new):
                return "CDKTF left out parentheses, and so grouped this otherwise.", _keep(override)
            if read_template(old) is None and read_template(new):
                return (
                    "CDKTF's text is probably not valid, and then it was never deployed.",
                    "Check that with the old tool's `diff`. If so, take the new text with --accept-changes.",
                )
        what = "terraloom does not write this." if new is ABSENT else "the value differs."
        return what, _keep(override or "give it the old value.")

    def _added_reason(self, difference: Difference) -> _Reason:
        key = difference.steps[-1]
        if difference.new is None:
            return "CDKTF dropped this key, because its value is None.", _keep("remove the key.")
        if key == "provider":
            return _DEFAULT_PROVIDER[0], _keep(_DEFAULT_PROVIDER[1])
        if key == "precondition" and difference.address.startswith("output."):
            return "CDKTF never wrote an output's precondition.", _keep("remove it.")
        if aspect := self._places.aspect_on_app:
            return (
                f"CDKTF did not write this. It never ran aspects added to the app, and {aspect} adds one.",
                _keep("remove that aspect, if it sets this, or else the argument."),
            )
        return "CDKTF did not write this.", _keep("remove it.")


def _keep(edit: str) -> str:
    return f"To keep today's infrastructure: {edit.strip() or 'write what CDKTF wrote.'}"


def _own_steps(difference: Difference) -> Steps:
    """Without the backend's type, which no program writes as a field."""
    if difference.address == BACKEND and difference.steps[:1] == ("backend",) and difference.steps[2:]:
        return difference.steps[2:]
    return difference.steps


def _whole_reason(difference: Difference) -> _Reason:
    old, new = difference.old, difference.new
    match difference.kind:
        case "key":
            return f'CDKTF changed the key "{new}" to "{old}".', _keep(f'write the key as "{old}".')
        case "address":
            return (
                f"CDKTF named this {old}. As {new} it would be destroyed and created again.",
                _keep(
                    f'call .override_logical_id("{old.rpartition(".")[2]}") on it, after any other such call.'
                ),
            )
        case "archive":
            return (
                f"{old} holds the same files in other bytes, so whatever hashes it would change once.",
                "The files are the same, so the change is an upload at most. Take it with --accept-changes.",
            )
        case "mode":
            changes = [
                (f"{_some(names)} would {verb} executable", f"chmod {sign}x {_some(names)}")
                for names, verb, sign in ((old - new, "no longer be", "+"), (new - old, "become", "-"))
                if names
            ]
            cause, edit = (" and ".join(parts) for parts in zip(*changes, strict=True))
            return f"{cause}.", _keep(
                f"{edit} in the asset's source. To take the new mode, use --accept-changes."
            )
        case "asset":
            state = "is new" if not old else "is gone" if not new else "has other content"
            return f"this file {state}, though the path {asset_folder(difference.address)} stays.", _STALE
        case "order":
            return f"the stack no longer comes after {old}.", _keep("call add_dependency on it.")
        case "stack":
            return f"only {'CDKTF' if old else 'terraloom'} writes this stack.", _STALE
    if new is ABSENT:
        return "only CDKTF writes this block.", _STALE
    return "only terraloom writes this block.", _keep("remove it.")


def _some(names: Collection[str]) -> str:
    rest = len(names) - _MOST_NAMED
    return ", ".join(sorted(names)[:_MOST_NAMED]) + (f" and {rest} more" if rest > 0 else "")


def _expression_reasons(old: str, new: str) -> Iterator[_Reason]:
    was, now = read_template(old), read_template(new)
    for before, after in divergences(was, now) if was and now else ():
        kept = before in subtrees(after)
        if only_marks_secrets(before, after):
            yield (
                "terraloom marks this secret from another stack as sensitive.",
                "pass it through Fn.nonsensitive.",
            )
        elif kept and after[0] in ("+", "-", "*", "/", "%"):
            yield "CDKTF lost the arithmetic on this reference.", "remove the arithmetic."
        elif kept and after[0] == "call" and after[1] != "lookup":
            yield f"in CDKTF the call that is now {after[1]}() did nothing to the value.", "remove the call."
        elif after[:2] == ("call", "lookup") and before[0] == "path":
            yield "CDKTF ignored this default, because it is empty, zero or False.", "remove the default."
        elif before == tuple(part for part in after if not _holds_null(part)):
            yield "CDKTF dropped None from this expression.", "remove the None."


def _holds_null(part: object) -> bool:
    return part == NULL or (isinstance(part, tuple) and part[0] == "pair" and part[2] == NULL)


def only_marks_secrets(old: Tree, new: Tree) -> bool:
    """Whether all that is new is `sensitive(...)` around reads of another stack's state."""
    state = (("name", "data"), ("text", "terraform_remote_state"))

    def unmarked(tree: Any) -> Any:
        if not isinstance(tree, tuple):
            return tree
        if tree[:2] == ("call", "sensitive") and len(tree) == 3 and tree[2][1:3] == state:
            return tree[2]
        parts = tuple(map(unmarked, tree))
        is_continued = parts[0] == "path" and parts[1] != tree[1] and parts[1][1:3] == state
        return (*parts[1], *parts[2:]) if is_continued else parts

    return bool(unmarked(old) == unmarked(new))


def _override(difference: Difference) -> str:
    """An override means the same to both tools, so it can always pin a value that has a plain path."""
    old, steps = difference.old, difference.steps
    is_plain = isinstance(old, str | int | float) and len(repr(old)) <= _LONGEST_SHOWN
    if not (steps and is_plain and "." in difference.address) or any("." in str(step) for step in steps):
        return ""
    value = json.dumps(old, ensure_ascii=False) if isinstance(old, str) else repr(old)
    return f"call .add_override({json.dumps('.'.join(map(str, steps)))}, {value}) on it."


def _masked(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: "(hidden)" if may_name_secret(key) else _masked(item) for key, item in value.items()}
    return [_masked(item) for item in value] if isinstance(value, list) else value


def _shown(old: Any, new: Any) -> tuple[str, str]:
    """Both values; of long ones, the part around the first character that differs."""
    was, now = (
        repr(each) if each is ABSENT else json.dumps(_masked(each), ensure_ascii=False) for each in (old, new)
    )
    start = 0
    if max(len(was), len(now)) > _LONGEST_SHOWN:
        start = max(0, len(commonprefix([was, now])) - _LONGEST_SHOWN // 4)  # noqa: RUF071
    end = start + _LONGEST_SHOWN

    def cut(text: str) -> str:
        return ("..." if start else "") + text[start:end] + ("..." if text[end:] else "")

    return cut(was), cut(now)
