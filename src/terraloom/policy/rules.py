"""A user's function as a reviewer of plans."""

from __future__ import annotations

import os
import traceback
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from types import GeneratorType
from typing import Any, Literal, get_args

from terraloom.errors import FieldError, PolicyError, did_you_mean
from terraloom.plans.findings import Finding, Notes
from terraloom.plans.model import ResourceChange
from terraloom.plans.reading import Plan
from terraloom.plans.values import MASK, marked
from terraloom.policy.changes import Action, PlannedResource, Undecided, Unknown, Values

Check = Callable[[PlannedResource], Iterable[str] | str | None]
_WAYS_TO_KNOW = 'Deploy its source first, test change.is_known(...), or give @policy unknown="warn".'
_WITHHELD = "Its message is not shown, because it may come from a sensitive value."


def policy(
    *types: str,
    actions: Collection[Action] = get_args(Action),
    warn: bool = False,
    unknown: Literal["stop", "warn"] = "stop",
) -> Callable[[Check], Policy]:
    """Make a policy of a function that takes a `PlannedResource` and yields a message for each fault.

    It sees the changes to `types`, which may be globs, and only those with one of `actions`. A message stops
    the deploy, unless `warn` is set. So does reading a value that is not known until the apply, unless
    `unknown` is "warn". Raises `FieldError` for a wrong argument.
    """
    if not types or not all(isinstance(each, str) for each in types):
        raise FieldError("a policy needs its resource types.", 'Write @policy("aws_s3_*"), or "*".').here()
    for field, words, choices in (
        ("actions", actions, get_args(Action)),
        ("unknown", [unknown], ("stop", "warn")),
    ):
        if wrong := sorted(set(words) - set(choices)):
            raise (
                FieldError(f'"{wrong[0]}" is no choice.', did_you_mean(wrong[0], choices))
                .inside(field)
                .here()
            )
    return lambda check: Policy(check, types, frozenset(actions), warn, warn or unknown == "warn")


class Policy:
    """What `@policy` makes of a function. It is a reviewer, and its findings have the function's name."""

    is_policy = True  # How a project's modules are searched, by code that cannot import this class.

    def __init__(
        self, check: Check, types: tuple[str, ...], actions: frozenset[str], warns: bool, may_not_know: bool
    ) -> None:
        self.name = check.__name__
        self._check, self._types, self._actions = check, types, actions
        self._warns, self._may_not_know = warns, may_not_know

    def test(
        self, type: str, *, after: Mapping[str, Any] | None = None, before: Mapping[str, Any] | None = None,
        action: Action | None = None, name: str = "test", stack: str = "", construct_path: str = "",
    ) -> list[str]:  # fmt: skip
        """The messages for one resource, with no engine. Write `UNKNOWN` for what a plan would not know.

        `action` follows from which of `before` and `after` are given. Raises `PolicyError` as a run would.
        """
        action = action or ("create" if before is None else "delete" if after is None else "update")
        address = f"{type}.{name}"
        plan = Plan({"resource_changes": []}, None, stack, {address: (construct_path, "")})
        planned = "no-op" if action == "import" else action
        change = ResourceChange(address, type, planned, dict(before or {}), dict(after or {}))
        plan.changes.append(change._replace(imported=action == "import"))
        return [finding.message for finding in self(plan, notes={})]

    def __call__(self, plan: Plan, /, *, notes: Notes) -> list[Finding]:
        plan = Plan.of(plan)
        if __name__ not in plan.derived:
            plan.derived[__name__] = _by_type(plan)
        found: list[Finding] = []
        for kind, changes in plan.derived[__name__].items():
            if any(fnmatchcase(kind, pattern) for pattern in self._types):
                for change, seen in changes:
                    if seen.action in self._actions:
                        self._review(plan, change, seen, found)
        return found

    def _review(
        self, plan: Plan, change: ResourceChange, seen: PlannedResource, found: list[Finding]
    ) -> None:
        try:
            given = self._check(seen)
            for message in given if type(given) is GeneratorType else _messages(given):
                if not isinstance(message, str):
                    raise TypeError(f"a policy yields text, not {type(message).__name__}")
                if change.sensitive and not self._is_harmless(message, change, seen):
                    message = _WITHHELD
                frame = getattr(given, "gi_frame", None)
                where = self._place(frame.f_lineno if frame else self._check.__code__.co_firstlineno)
                kind: Any = "warning" if self._warns else "rule"
                found.append(Finding(seen.address, self.name, message, kind, f"({where})"))
        except Undecided as error:
            found.append(self._undecided(plan, seen, error, error.field))
        except (Exception, SystemExit) as error:
            # `str.join` and its like ask nothing of a value, but name its class.
            if type(error) is TypeError and Unknown.__name__ in str(error):
                found.append(self._undecided(plan, seen, error, "a value"))
                return
            said = "" if change.sensitive else f": {plan.secrets.hide(str(error))}"
            empty = {"create": "before", "delete": "after", "forget": "after"}.get(seen.action)
            raise PolicyError(
                f"the policy {self.name} raised {type(error).__name__} on {seen.address}{said}",
                f"For a {seen.action}, change.{empty} is empty." if empty and type(error) is KeyError else "",
                where=self._place_of(error),
            ) from None

    def _undecided(self, plan: Plan, seen: PlannedResource, error: BaseException, field: str) -> Finding:
        message = f"The policy cannot decide: {field} is not known until the apply."
        why = f"({self._place_of(error)})"
        # A preview is planned again, with more known, before anything of it is applied.
        if self._may_not_know or plan.is_preview:
            return Finding(seen.address, self.name, message, "warning", why)
        return Finding(seen.address, self.name, message, "rule", f"{why} {_WAYS_TO_KNOW}")

    def _is_harmless(self, message: str, change: ResourceChange, seen: PlannedResource) -> bool:
        """Masking misses a secret that was cut or encoded, so a message must also arise without it."""
        if message in self._check.__code__.co_consts:
            return True
        was, now = change.sensitive or (False, False)
        before, after = (
            Values(marked(marked(side, was, MASK), now, MASK)) for side in (change.before, change.after)
        )
        try:
            return message in _messages(self._check(seen._replace(before=before, after=after)))
        except (Exception, Undecided):
            return False

    def _place_of(self, error: BaseException) -> str:
        code = self._check.__code__
        lines = traceback.walk_tb(error.__traceback__)
        own = [line for frame, line in lines if frame.f_code.co_filename == code.co_filename]
        return self._place(own[-1] if own else code.co_firstlineno)

    def _place(self, line: int) -> str:
        return f"{self._check.__code__.co_filename.removeprefix(os.getcwd() + os.sep)}:{line}"


def _messages(given: Iterable[str] | None) -> Iterable[object]:
    """A policy that returns False means something by it, so only None and empty text are no message."""
    if given is None or given == "":
        return ()
    return (given,) if isinstance(given, (str, int)) else given


def _by_type(plan: Plan) -> dict[str, list[tuple[ResourceChange, PlannedResource]]]:
    changes: dict[str, list[tuple[ResourceChange, PlannedResource]]] = {}
    for change, action in _actions(plan):
        before = Values({} if action == "create" else change.before)  # type: ignore[arg-type]
        after = Values({} if action == "forget" else change.after)  # type: ignore[arg-type]
        path = plan.origin(change.address)[0]
        seen = PlannedResource(change.address, change.type, action, before, after, plan.stack, path)
        changes.setdefault(change.type, []).append((change, seen))
    return changes


def _actions(plan: Plan) -> Iterator[tuple[ResourceChange, Action]]:
    for change in plan.changes:
        if change.action == "no-op":
            if change.imported:
                yield change, "import"
        elif change.action != "read":
            yield change, change.action
