"""The pods that wait for a node, and when each is worth another try."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from heapq import heapify, heappop, heappush
from itertools import count
from typing import TypeAlias

from terraloom.pools.drain.model import Pod, Workload

# With more lines than this, trying all of them after every node would take time in the square of the size.
# Only those of the workloads on the move are then tried, and the others when the pool is done.
_FEW_LINES = 24
# A ReplicaSet makes a new pod at once, a StatefulSet when the old one has ended, and a Job after a back-off.
_DELAYS = {"StatefulSet": 1, "Job": 2}

# By priority, then by arrival.
_Entry: TypeAlias = tuple[int, int, Pod]


@dataclass(slots=True, eq=False)
class Reason:
    """What a pod waits for: other pods to move, or room. Pods with the same reason fare the same."""

    is_other_pods: bool


class Queue:
    """`schedule` places a pod or gives a reason. A pod that fails `could_land` is not tried again."""

    def __init__(self, schedule: Callable[[Pod], Reason | None], could_land: Callable[[Pod], bool]) -> None:
        self.has_new_room = False
        self._schedule, self._could_land = schedule, could_land
        self._tickets = count()
        self._fresh: list[tuple[int, _Entry]] = []
        self._lines: dict[Reason, deque[_Entry]] = {}
        self._reasons: dict[Workload, set[Reason]] = defaultdict(set)
        self._woken: set[Reason] = set()

    def add(self, pod: Pod) -> None:
        entry = (-pod.template.spec.priority, next(self._tickets), pod)
        heappush(self._fresh, (_DELAYS.get(pod.template.workload.kind, 0), entry))

    def wake(self, pods: Iterable[Pod]) -> None:
        """These are about to go, so it matters now whether the others of their workloads can start."""
        for pod in pods if self._lines else ():
            self._woken.update(self._reasons.get(pod.template.workload, ()))

    def run(self, thoroughly: bool) -> None:
        self.has_new_room |= thoroughly
        has_moved = True
        while has_moved:
            has_moved = self._retry(thoroughly) if self._lines else False
            while self._fresh:
                _, entry = heappop(self._fresh)
                if entry[2].exists and (reason := self._schedule(entry[2])):
                    self._wait(entry, reason)
                else:
                    has_moved = True

    def _retry(self, thoroughly: bool) -> bool:
        lines = self._lines
        due = lines if thoroughly or len(lines) <= _FEW_LINES else self._woken & lines.keys()
        heads = [(lines[reason][0], reason) for reason in due if self.has_new_room or reason.is_other_pods]
        heapify(heads)
        self._woken, self.has_new_room, has_moved = set(), False, False
        while heads:
            entry, reason = heappop(heads)
            again = self._schedule(entry[2]) if entry[2].exists else None
            if again is reason:
                continue
            line = lines[reason]
            line.popleft()
            if line:
                heappush(heads, (line[0], reason))
            else:
                del lines[reason]
            if again:
                self._wait(entry, again)
            else:
                has_moved = True
        return has_moved

    def _wait(self, entry: _Entry, reason: Reason) -> None:
        if reason in self._lines or self._could_land(entry[2]):
            self._lines.setdefault(reason, deque()).append(entry)
            self._reasons[entry[2].template.workload].add(reason)
