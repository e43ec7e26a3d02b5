"""When the engine changes each resource: after all that it refers to or depends on, and ten at a time."""

import heapq
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from terraloom.plans.addresses import without_keys
from terraloom.plans.reading import Plan
from terraloom.plans.values import Block, block, blocks

# The default of both engines.
PARALLELISM = 10


class Job(NamedTuple):
    """How long the engine is busy with one address, and how many steps of the order that counts as."""

    seconds: float
    steps: int = 1


class Start(NamedTuple):
    """When a job starts, and how many steps come before it."""

    seconds: float = 0
    step: int = 0


def schedule(plan: Plan, jobs: Mapping[str, Job]) -> dict[str, Start]:
    """The start of each job, by its address. Everything else in the plan is taken to need no time.

    A plan's configuration does not say what a local value refers to, so an order that passes through one is
    missed. That errs towards more at once.
    """
    instances: dict[str, list[str]] = {}
    for address in jobs:
        instances.setdefault(without_keys(address), []).append(address)
    needs = _Graph(plan).needs_from(instances) if len(instances) > 1 else {node: set() for node in instances}
    waiting = {node: len(needed) for node, needed in needs.items()}
    followers: dict[str, list[str]] = {}
    for node, needed in needs.items():
        for other in needed:
            followers.setdefault(other, []).append(node)

    starts, earliest = dict.fromkeys(jobs, Start()), dict.fromkeys(needs, Start())
    ready = [(0.0, number, node) for number, node in enumerate(needs) if not waiting[node]]
    slots = [0.0] * PARALLELISM
    while ready:
        time, number, node = heapq.heappop(ready)
        end, step, next_step = time, earliest[node].step, earliest[node].step
        for address in instances.get(node, ()):
            starts[address] = Start(start := max(time, slots[0]), step)
            heapq.heapreplace(slots, start + jobs[address].seconds)
            end, next_step = (
                max(end, start + jobs[address].seconds),
                max(next_step, step + jobs[address].steps),
            )
        for other in followers.get(node, ()):
            earliest[other] = Start(max(end, earliest[other].seconds), max(next_step, earliest[other].step))
            waiting[other] -= 1
            if not waiting[other]:
                heapq.heappush(ready, (earliest[other].seconds, number, other))
    return starts


class _Graph:
    """The nodes are resources, `module.m.var.x`, `module.m.output.y`, and a module's start and its whole."""

    def __init__(self, plan: Plan) -> None:
        # For each node: the module in which its expressions stand, those, and the nodes that it also needs.
        self._nodes: dict[str, tuple[str, Any, list[str]]] = {}
        modules = [("", block(block(plan, "configuration"), "root_module"))]
        while modules:
            prefix, module = modules.pop()
            start, inside = [f"{prefix}(start)"] if prefix else [], []
            for resource in blocks(module, "resources"):
                inside.append(f"{prefix}{resource.get('address')}")
                self._nodes[inside[-1]] = prefix, resource, start
            for name, output in _entries(module, "outputs"):
                self._nodes[f"{prefix}output.{name}"] = prefix, output, start
            for name, call in _entries(module, "module_calls"):
                inside.append(inner := f"{prefix}module.{name}")
                own = {
                    key: call.get(key) for key in ("depends_on", "count_expression", "for_each_expression")
                }
                self._nodes[f"{inner}.(start)"] = prefix, own, start
                for variable, expression in _entries(call, "expressions"):
                    self._nodes[f"{inner}.var.{variable}"] = prefix, expression, []
                modules.append((f"{inner}.", block(call, "module")))
            self._nodes[prefix.rstrip(".")] = prefix, {}, inside

    def needs_from(self, roots: Mapping[str, object]) -> dict[str, set[str]]:
        """What each node needs directly, for the roots and all that they need."""
        needs: dict[str, set[str]] = {}
        pending = list(reversed(list(roots)))
        while pending:
            if (node := pending.pop()) not in needs:
                prefix, written, more = self._nodes.get(node, ("", {}, []))
                needs[node] = {*more, *self._targets(prefix, written)} - {node}
                pending += sorted(needs[node])
        return needs

    def _targets(self, prefix: str, written: Any) -> Iterator[str]:
        for references in _reference_lists(written):
            paths = [without_keys(each).split(".") for each in references if type(each) is str]
            # With `module.m.y` an engine also lists `module.m`, which alone would mean all of the module.
            narrowed = {path[1] for path in paths if path[0] == "module" and len(path) > 2}
            for path in paths:
                if path[0] == "module" and len(path) > 2:
                    name = f"module.{path[1]}.output.{path[2]}"
                elif path[0] == "module" and path[-1] in narrowed:
                    continue
                else:
                    name = ".".join(path[: 3 if path[0] in ("data", "ephemeral") else 2])
                if prefix + name in self._nodes:
                    yield prefix + name


def _entries(owner: Block, name: str) -> list[tuple[str, Block]]:
    table = block(owner, name)
    return [(key, block(table, key)) for key in table] if type(table) is dict else []


def _reference_lists(written: Any) -> list[list[Any]]:
    found, pending = [], [written]
    while pending:
        if type(value := pending.pop()) is list:
            pending += value
        elif type(value) is dict:
            for key, inner in value.items():
                if type(inner) is list and (key == "references" or key == "depends_on"):
                    found.append(inner)
                elif key != "constant_value":
                    pending.append(inner)
    return found
