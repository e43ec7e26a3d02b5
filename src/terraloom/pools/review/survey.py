"""Assess every pool of a plan. Text comes from the values that may be shown, verdicts from the real ones."""

from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import NamedTuple

from terraloom.plans.model import ResourceChange
from terraloom.plans.reading import Plan
from terraloom.plans.values import ABSENT, SENSITIVE, holds
from terraloom.pools.clouds import CLOUD_OF, part_of
from terraloom.pools.review.assessment import Assessment, Kind
from terraloom.pools.review.model import Cause, Effect
from terraloom.pools.review.strangers import unknown_kinds
from terraloom.pools.review.view import Place, PlanView, current
from terraloom.pools.rules.checks import rules_of
from terraloom.pools.values import text

_SECRET_BREACH = "a sensitive value breaks this rule."
_EFFECTS = {"create": Effect.CREATE, "replace": Effect.REPLACE, "delete": Effect.DELETE}


class Assessed(NamedTuple):
    """One pool or cluster, changed or not. `change` has the values that may be shown."""

    change: ResourceChange
    cloud: str
    kind: Kind
    effect: Effect
    result: Assessment

    @property
    def inner_name(self) -> str:
        """What tells a pool that is written inside its cluster from others under the same address."""
        if self.change.type in CLOUD_OF or not self.cloud:
            return ""
        if self.kind.name.endswith("default pool"):
            return "default pool"
        return f"pool {text(self.change.before.get('name')) or SENSITIVE.label}"

    @property
    def name(self) -> str:
        """As `PoolChange.name`."""
        return f"{self.change.address} ({inner})" if (inner := self.inner_name) else self.change.address


def survey(plan: Plan, time_per_node: timedelta | None = None) -> tuple[list[Assessed], PlanView]:
    """Every pool and cluster in the plan's order, and the view that finds one from another."""
    types = {each.type: each for each in plan.changes}
    clouds = {CLOUD_OF[name] for name in types if name in CLOUD_OF}
    kinds = {name: (cloud, kind) for cloud in clouds for name, kind in part_of(cloud, "review").KINDS.items()}
    kinds |= {name: ("", kind) for name, kind in unknown_kinds(types.values()) if name not in kinds}
    owners = {name: cloud for own, (cloud, kind) in kinds.items() for name in (own, *kind.parts)}
    places = {name: kind.place for name, (_, kind) in kinds.items() if kind.place}

    changes = [each for each in plan.changes if each.type in owners and each.action != "read"]
    secretive = {owners[each.type] for each in changes if each.sensitive and _hides_a_setting(each, kinds)}
    pairs = list(_with_inner_pools(PlanView(plan, changes, places), kinds))
    real = PlanView(plan, [change for change, _ in pairs], places)
    shown = PlanView(plan, [safe for _, safe in pairs], places)

    def assess(cloud: str, kind: Kind, change: ResourceChange, view: PlanView) -> Assessment:
        result = Assessment(rules_of(cloud), time_per_node)
        result.nodes = kind.size(current(change))
        if kind.check and change.after is not ABSENT and change.action != "no-op":
            result.check(kind.check, change.after, change.kept)
        if change.action == "update" and kind.fields:
            result.require_known(change.before, change.after, kind.fields)
        elif change.creates_first and kind.unique_name:
            _require_new_name(change, kind.unique_name, kind.place, result)
        cluster = view.cluster(change)
        is_lost = cluster and cluster is not change and cluster.destroys and change.kept is not ABSENT
        if cluster and is_lost and not change.destroys and kinds[cluster.type][1].takes_pools:
            result.effect, result.part_of = Effect.DELETE, cluster.address
            return result
        kind.assess(change, view, result)
        if change.action == "no-op":
            result.concerns_pools = bool(result.causes or result.notes or result.effect)
        return result

    found = []
    for change, safe in pairs:
        if change.type in kinds:
            cloud, kind = kinds[change.type]
            result = assess(cloud, kind, safe, shown)
            if cloud in secretive or (kind.credentials and change.sensitive and change.action == "update"):
                _correct(result, assess(cloud, kind, change, real))
            effect = _EFFECTS.get(change.action) or result.effect
            found.append(
                Assessed(safe, cloud, kind, effect or (Effect.ROLL if result.rolls else Effect.KEEP), result)
            )
    return found, shown


def _with_inner_pools(
    view: PlanView, kinds: dict[str, tuple[str, Kind]]
) -> Iterator[tuple[ResourceChange, ResourceChange]]:
    """Each change as it is and as it may be shown, and after a cluster that stays, the pools inside it."""
    for change in view.changes:
        safe = change.masked()
        yield change, safe
        inner = change.type in kinds and kinds[change.type][1].inner
        if inner and change.action in ("update", "no-op"):
            for pool in inner(change, view):
                real = ResourceChange(
                    change.address, pool.type, pool.action, *pool.pick(change), (), pool.reason
                )
                before, after = pool.pick(safe)
                yield real, real if safe is change else real._replace(before=before, after=after)


def _hides_a_setting(change: ResourceChange, kinds: dict[str, tuple[str, Kind]]) -> bool:
    """If no change does, the values that may be shown are enough for the verdicts on pools too."""
    unread = kinds[change.type][1].credentials if change.type in kinds else frozenset()
    return any(
        holds(
            [mark for name, mark in marks.items() if name not in unread] if type(marks) is dict else marks,
            True,
        )
        for marks in change.sensitive or ()
    )


def _require_new_name(change: ResourceChange, field: str, place: Place | None, result: Assessment) -> None:
    name = text(change.after.get(field))
    stays = place is None or place.read(change.before) == place.read(change.after)
    if name and name == change.before.get(field) and stays:
        result.find([("name-taken", f'the new pool is created first, and {field} stays "{name}".')])


def _correct(result: Assessment, truth: Assessment) -> None:
    for verdict in ("concerns_pools", "effect", "rolls", "emptied", "part_of", "in_turn", "waits"):
        setattr(result, verdict, getattr(truth, verdict))
    described = dict(result.causes)
    # A field's name goes two levels down at most before it could be a key of a sensitive map.
    fields = (field if field in described else ".".join(field.split(".")[:2]) for field, _ in truth.causes)
    result.causes = [Cause(field, described.get(field, SENSITIVE.label)) for field in dict.fromkeys(fields)]
    safe = set(result.findings)
    found = (one if one in safe else (one[0], _SECRET_BREACH) for one in truth.findings)
    result.findings = list(dict.fromkeys(found))
    result.notes = _shared(result.notes, truth.notes)
    result.roll_notes = _shared(result.roll_notes, truth.roll_notes)
    result.rollouts = [rollout for rollout in result.rollouts if rollout in truth.rollouts]
    if truth.rollouts and not result.rollouts:
        result.roll_notes.append("There is no forecast: it would give away a sensitive value.")


def _shared(notes: Iterable[str], true_ones: list[str]) -> list[str]:
    return [note for note in notes if note in true_ones]
