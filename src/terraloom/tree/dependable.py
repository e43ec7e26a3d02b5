"""What `node.add_dependency` accepts besides constructs."""

from __future__ import annotations

from typing import Protocol

from terraloom.errors import ConstructError
from terraloom.tree.construct import Construct


class IDependable(Protocol):
    """A construct, a `DependencyGroup`, or an object given to `Dependable.implement`."""


class Dependable:
    @property
    def dependency_roots(self) -> list[Construct]:
        raise NotImplementedError

    @staticmethod
    def implement(instance: object, trait: Dependable) -> None:
        vars(instance)["_dependable"] = trait

    @staticmethod
    def of(instance: object) -> Dependable:
        trait = getattr(instance, "_dependable", instance)
        if isinstance(trait, Dependable):
            return trait
        if isinstance(instance, Construct):
            return _Itself(instance)
        raise ConstructError(
            f"nothing can depend on a {type(instance).__name__}.", "Pass a construct."
        ).here()

    get = of


class _Itself(Dependable):
    def __init__(self, construct: Construct) -> None:
        self._construct = construct

    @property
    def dependency_roots(self) -> list[Construct]:
        return [self._construct]


class DependencyGroup(Dependable):
    def __init__(self, *deps: IDependable) -> None:
        self._members = list(deps)

    def add(self, *scopes: IDependable) -> None:
        self._members.extend(scopes)

    @property
    def dependency_roots(self) -> list[Construct]:
        return [root for member in self._members for root in Dependable.of(member).dependency_roots]
