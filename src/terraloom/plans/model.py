"""One change in a plan, with its real values."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from terraloom.plans.values import ABSENT, SENSITIVE, WAS_SENSITIVE, Block, marked

Action = Literal["no-op", "create", "update", "replace", "delete", "forget", "read"]


class ResourceChange(NamedTuple):
    """One instance. `before` or `after` is ABSENT if it is new or goes. `after` may hold UNKNOWN."""

    address: str
    type: str
    action: Action
    before: Block
    after: Block
    replace_paths: Sequence[Any] = ()
    reason: str = ""  # The words after "because".
    creates_first: bool = False
    # The marks of `before` and of `after`, if either has any.
    sensitive: tuple[Any, Any] | None = None
    moved_from: str | None = None
    imported: bool = False
    deposed: str = ""  # The key of an old copy, left by a replacement that did not finish.

    @property
    def kept(self) -> Block:
        """The values that the change starts from, which a new object does not."""
        return ABSENT if self.action in ("create", "replace") else self.before

    @property
    def destroys(self) -> bool:
        return self.action in ("replace", "delete")

    @property
    def arrives(self) -> bool:
        """Whether the state gains it."""
        return self.action == "create" or self.imported

    def masked(self) -> ResourceChange:
        """The change as it may be shown. A value that is sensitive on one side is hidden on both."""
        if self.sensitive is None:
            return self
        was, now = self.sensitive
        before, after = (
            side if side is ABSENT else marked(marked(side, was, hidden), now, hidden)
            for side, hidden in ((self.before, WAS_SENSITIVE), (self.after, SENSITIVE))
        )
        return self._replace(before=before, after=after)


class OutputChange(NamedTuple):
    """`after` may be or hold UNKNOWN. `type` is the engine's, where the plan gives it."""

    action: str
    before: Any
    after: Any
    sensitive: tuple[Any, Any]
    type: Any
