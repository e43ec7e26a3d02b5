"""The pools of a plan and their parts, either with their real values or as they may be shown."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from terraloom.plans.model import ResourceChange
from terraloom.plans.reading import Plan
from terraloom.plans.values import Block
from terraloom.project.versions import oldest


class PlanView:
    """`changes` holds the pools and their parts, so that one can find another."""

    def __init__(self, plan: Plan, changes: list[ResourceChange]) -> None:
        self.changes = changes
        self._plan = plan
        self._indexes: dict[object, dict[str, list[ResourceChange]]] = {}

    def find(
        self, keys_of: Callable[[PlanView, ResourceChange], Iterable[str | None]], key: str | None
    ) -> list[ResourceChange]:
        """The changes for which `keys_of` gives `key`."""
        if keys_of not in self._indexes:
            index = self._indexes[keys_of] = {}
            for change in self.changes:
                for found in filter(None, set(keys_of(self, change))):
                    index.setdefault(found, []).append(change)
        return self._indexes[keys_of].get(key or "", [])

    def expressions(self, change: ResourceChange) -> Block:
        """What the configuration writes for a resource, or UNKNOWN."""
        return self._plan.expressions(change.address)

    def provider_major(self, change: ResourceChange) -> int:
        """The least major version that the resource's provider can have, or 0."""
        return oldest(self._plan.provider_constraint(change.address))[0]
