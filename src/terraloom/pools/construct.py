"""What every pool construct shares: choosing bindings, making resources, and running the rules."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from itertools import pairwise
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, NoReturn, TypedDict, TypeVar
from weakref import WeakKeyDictionary, ref

from terraloom.errors import FieldError, TerraloomError, did_you_mean
from terraloom.expr.data import is_list, simplify
from terraloom.expr.refs import ListRef, Ref
from terraloom.plans.findings import WAIVER_NOTE
from terraloom.plans.values import UNKNOWN
from terraloom.pools.description import Pool, TaintEffect
from terraloom.pools.fields import Text, as_text, given, plain, reference
from terraloom.pools.rules.checks import check
from terraloom.pools.values import text
from terraloom.tree.aspects import Annotations
from terraloom.tree.construct import Construct

if TYPE_CHECKING:
    from types import ModuleType

    from terraloom.bindings import Resource
    from terraloom.elements.lifecycle import LifecycleDict, TerraformResourceLifecycle
    from terraloom.elements.provider import TerraformProvider

Main = TypeVar("Main", bound="Resource")
_PROVIDERS: WeakKeyDictionary[Construct, dict[str, ref[TerraformProvider]]] = WeakKeyDictionary()


class Options(TypedDict, total=False):
    """What every pool construct takes."""

    # The name in the cloud; the construct's id by default.
    name: Text | None
    # A package of generated bindings. By default that of `provider`, or else the bundled one.
    bindings: ModuleType | None
    provider: TerraformProvider | None
    depends_on: Sequence[object] | None
    # For the main resource, on top of the construct's own settings.
    lifecycle: LifecycleDict | TerraformResourceLifecycle | None


class Target(NamedTuple):
    """What a construct says about its cloud."""

    name: str
    # For each field of a Pool that it lacks, what to do instead.
    lacks: Mapping[str, str] = {}
    # The same for a field that the bindings turn out not to have.
    hints: Mapping[str, str] = {}
    # The bundled package. Without one, the name of the provider whose bindings the stack uses.
    bindings: str = "terraloom.providers.google"
    rollouts: tuple[type, ...] = ()
    options: Collection[str] = Options.__annotations__


class PoolConstruct(Construct, Generic[Main]):
    """The base of every cloud's construct. It raises `FieldError` for what that cloud cannot express.

    `resource` is the main resource. It has the address that a raw resource with the same id would.
    """

    resource: Main

    def __init__(
        self, scope: Construct, id: str, target: Target, options: Options, build: Callable[[Builder], None]
    ) -> None:
        super().__init__(scope, id)
        try:
            if options and (unknown := options.keys() - target.options):
                from inspect import signature

                known = [*target.options, *signature(type(self)).parameters]
                raise FieldError(f'there is no argument "{min(unknown)}".', did_you_mean(min(unknown), known))
            build(Builder(self, target, options))
        except TerraloomError as error:
            scope.node.try_remove_child(self.node.id)
            error.construct_path = self.node.path
            for field, hint in target.hints.items():
                if error.message == f'there is no field "{field}".':
                    error.hint = hint
            raise error.at(self.node.site) from None
        self.node.add_validation(self)

    def waive(self, rule: str, *, reason: str) -> None:
        """Set a rule aside, at synthesis and in reviews. Raises `FieldError` without a reason."""
        from terraloom.policy.waivers import waive

        waive(self, rule, reason=reason)

    def validate(self) -> list[str]:
        """The broken rules that refuse, and waivers of no rule. Rules that warn become annotations."""
        waived = {entry.data["rule"] for entry in self.resource.node.metadata if entry.type == WAIVER_NOTE}
        problems: list[str] = []
        if waived:
            from terraloom.pools.rules.catalog import misspelling

            problems += filter(None, map(misspelling, sorted(waived)))
        for finding in check(self.resource.TF_RESOURCE_TYPE, self.__checked__()):
            if finding.rule in waived:
                continue
            if finding.stops:
                problems.append(f'{finding}\nFix it, or call .waive("{finding.rule}", reason="...") on it.')
            elif not any(entry.data == str(finding) for entry in self.node.metadata):
                Annotations.of(self).add_warning(str(finding))
        return problems

    def __checked__(self) -> dict[str, Any]:
        """The values that the rules see."""
        return self.resource.terraform_arguments


class Builder:
    """Makes one construct's resources. It stands apart, so that a user's subclass meets none of its names."""

    def __init__(self, construct: PoolConstruct[Any], target: Target, options: Options) -> None:
        self.construct, self.target, self.options = construct, target, options
        name = options.get("name")
        self.name: Any = construct.node.id if name is None else name

    def admit(self, pool: Pool) -> None:
        """Refuse a description that the target cannot express in full."""
        if not isinstance(pool, Pool):
            raise FieldError(f"expected a Pool, but got {type(pool).__name__}.", "Write Pool(size=...).")
        for field, instead in self.target.lacks.items():
            if (value := getattr(pool, field)) is not None and value is not False:
                without = f"pool.replace({field}={False if field in ('spot', 'per_zone') else None})"
                self.cannot(field, "no such setting", f"{instead} To go without, pass {without}.")
        if pool.rollout is not None and not isinstance(pool.rollout, self.target.rollouts):
            choices = " or ".join(kind.__name__ for kind in self.target.rollouts)
            self.cannot("rollout", f"no {type(pool.rollout).__name__}", f"Use {choices}.")

    def cannot(self, field: str, what: str, hint: str) -> NoReturn:
        """Refuse a field of the pool, because the target has `what`."""
        raise FieldError(f"{self.target.name} has {what}.", hint.strip()).inside(field)

    def need(self, pool: Pool, field: str) -> Any:
        """A field of the pool that the target has no default for."""
        if (value := getattr(pool, field)) is None:
            self.cannot(field, "no default for this", f"Pass pool.replace({field}=...).")
        return value

    def add(self, id: str, module: str, /, **arguments: Any) -> Any:
        """Make a resource from the bindings' module of that name."""
        package = self._package() if self.options or "." not in self.target.bindings else self.target.bindings
        if options := self.options:
            arguments |= given(provider=options.get("provider"), depends_on=options.get("depends_on"))
        return _resource_class(package, module)(self.construct, id, **arguments)

    def add_main(self, module: str, lifecycle: dict[str, Any] | None = None, **arguments: Any) -> None:
        """Make the construct's `resource`, with the user's lifecycle on top of this one."""
        if (own := self.options.get("lifecycle")) is not None:
            if not isinstance(own := simplify(own), Mapping):
                raise FieldError("must be a dict or a TerraformResourceLifecycle.").inside("lifecycle")
            ignored = (lifecycle or {}).get("ignore_changes")
            lifecycle = {**(lifecycle or {}), **own}
            if ignored and not isinstance(also := own.get("ignore_changes") or (), str):
                lifecycle["ignore_changes"] = [*ignored, *also]
        if lifecycle:
            arguments["lifecycle"] = lifecycle
        # A logical id leaves "Default" out.
        self.construct.resource = self.add("Default", module, **arguments)

    def _package(self) -> str:
        if (bindings := self.options.get("bindings")) is not None:
            if not hasattr(bindings, "__path__"):
                hint = "Write `from imports import google`, and pass bindings=google."
                raise FieldError("must be a provider's package of bindings.", hint).inside("bindings")
            return bindings.__name__
        name, provider = self.target.bindings, self.options.get("provider")
        if provider is None and "." not in name:
            provider = _provider_of(self.construct, name)
        # A provider's own bindings hold the class just above the runtime's, whatever subclasses it has.
        for own, base in pairwise(type(provider).__mro__):
            if base.__module__.startswith("terraloom.bindings"):
                return own.__module__.rpartition(".")[0]
        if "." not in name:
            raise FieldError(
                f"the {name} bindings are not bundled, and the stack has no {name} provider yet.",
                f'Add "hashicorp/{name}" to the project\'s providers, run `terraloom get`, and make the '
                "provider before the pool. Or pass bindings=.",
            )
        return name


def _provider_of(construct: Construct, name: str) -> TerraformProvider | None:
    from terraloom.elements.stack import TerraformStack

    stack = TerraformStack.of(construct)
    # Searching the whole stack for each of many pools would take quadratic time.
    known = _PROVIDERS.setdefault(stack, {})
    if name not in known or known[name]() is None:
        known |= {each.terraform_resource_type: ref(each) for each in stack.all_providers()}
    return known[name]() if name in known else None


@cache
def _resource_class(package: str, module: str) -> Any:
    # Only the google provider's own bindings drop the "google_" from a resource's name.
    for name in (module, f"google_{module}"):
        if find_spec(f"{package}.{name}"):
            return getattr(import_module(f"{package}.{name}"), name.title().replace("_", ""))
    raise FieldError(
        f"the bindings {package} have no {module}.", "Pass the bindings or the provider of this pool's cloud."
    )


def without_references(value: Any) -> Any:
    """Arguments with UNKNOWN for each reference, as in a plan, for rules that compare values freely."""
    if type(value) is dict:
        return {name: without_references(inner) for name, inner in value.items()}
    if type(value) is list:
        return list(map(without_references, value))
    return value if value is None or type(value) in (str, int, float, bool) else UNKNOWN


def blocks_of(parts: Any, block: Callable[[Callable[[str], Any]], dict[str, Any]]) -> Any:
    """One nested block for each part, or for each item of a reference. `block` gets a reader of fields."""
    if parts is None:
        return None
    if not isinstance(parts, Ref):
        return [block(vars(part).__getitem__) for part in parts]
    from terraloom.expr.iterators import TerraformIterator

    each = TerraformIterator.over(parts)
    return each.dynamic(block(each.get_any))


def label_map(pool: Pool) -> Any:
    """The bindings check a dict much faster than another mapping."""
    return pool.labels.copy() if type(pool.labels) is MappingProxyType else pool.labels


def taint_blocks(pool: Pool, spell: Callable[[Any], Any] = plain) -> Any:
    """A block for each taint, with the effect as `spell` writes it."""
    return blocks_of(
        pool.taints, lambda get: {"key": get("key"), "value": get("value"), "effect": spell(get("effect"))}
    )


def in_kubernetes(effect: Any) -> Any:
    """A taint's effect in Kubernetes' spelling, also if it is a reference."""
    if isinstance(effect, TaintEffect):
        return effect.in_kubernetes
    from terraloom.expr.fn import Fn

    return Fn.lookup({each.value: each.in_kubernetes for each in TaintEffect}, effect, effect)


def gpu_blocks(pool: Pool) -> Any:
    """A `guest_accelerator` block for each kind of GPU."""
    return blocks_of(pool.gpus, lambda get: {"type": get("type"), "count": get("count")})


def choose(condition: Any, if_true: Any, if_false: Any) -> Any:
    """`if_true if condition else if_false`, also where the condition is a reference."""
    if not isinstance(condition, Ref):
        return if_true if condition else if_false
    from terraloom.expr.fn import Fn
    from terraloom.expr.token import Token

    return Fn.conditional(
        condition, *(Token.null_value() if one is None else one for one in (if_true, if_false))
    )


def count_zones(zones: object) -> Any:
    """How many zones a list has, or a reference to that number."""
    if is_list(zones):
        if not zones or len({str(as_text("zones", zone)) for zone in zones}) < len(zones):
            raise FieldError("must name at least one zone, and none twice.").inside("zones")
        return len(zones)
    from terraloom.expr.fn import Fn

    return Fn.length_of(Fn.toset(reference("zones", zones, ListRef, "a list of zones")))


def sliceable(words: str) -> str:
    """Text that holds a reference would be damaged by a slice, so it becomes one reference first."""
    if text(words, "") is not None:
        return words
    from terraloom.expr.fn import Fn

    return Fn.tostring(words)
