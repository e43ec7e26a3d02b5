from __future__ import annotations

from typing import Any, Self

from terraloom.errors._sites import Site, describe_site, running_site


class TerraloomError(Exception):
    """A mistake that the user can fix, shown as `file:line: construct/path: field: what`, then how."""

    def __init__(self, message: str, hint: str = "", *, where: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.where = where
        self.construct_path = ""
        self._steps: list[str | int] = []

    def inside(self, step: str | int) -> Self:
        """Note, while unwinding, the field name or list index that the faulty value sits under."""
        self._steps.append(step)
        return self

    def at(self, site: Site | None, construct_path: str = "") -> Self:
        """Say where the mistake is, unless something closer to it already has."""
        if not self.where and site is not None:
            self.where = describe_site(site)
        self.construct_path = self.construct_path or construct_path
        return self

    def here(self, construct_path: str = "") -> Self:
        """Blame the line of the user's program that is running now."""
        return self.at(running_site(), construct_path)

    @property
    def field_path(self) -> str:
        steps = self._steps[::-1]
        if len(steps) > 24:
            steps = [*steps[:20], "(and deeper)"]
        return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps).lstrip(".")

    def __str__(self) -> str:
        headline = ": ".join(filter(None, [self.where, self.construct_path, self.field_path, self.message]))
        return f"{headline}\n{self.hint}" if self.hint else headline


class ConstructError(TerraloomError):
    """The construct tree is put together wrongly."""


class FieldError(TerraloomError, TypeError):
    """An argument is unknown, missing or of the wrong type."""


class UnknownValueError(TerraloomError):
    """Python was asked for a value that only the engine will know.

    Not a TypeError: `str.join` and others would replace the message with their own.
    """


class TextError(TerraloomError):
    """A string could be read in two ways, or holds a damaged reference."""


class LimitError(TerraloomError):
    """Input is past a stated limit of size or nesting."""


class SynthesisError(TerraloomError):
    """The tree cannot be written as configuration."""


class SchemaError(TerraloomError):
    """A provider schema, or bindings made from one, cannot be used."""


class ProjectError(TerraloomError):
    """The project's settings or output folder cannot be used."""


class EngineError(TerraloomError):
    """OpenTofu or Terraform is missing, or failed."""


class HclError(TerraloomError):
    """Terraform source is invalid, or asks for what cannot be done. `place` is its file and line."""

    def __init__(self, place: object, message: str, hint: str = "") -> None:
        super().__init__(message, hint, where=str(place))


class ClusterError(TerraloomError):
    """A Kubernetes cluster cannot be read, or is not the one that the change is for."""


class PolicyError(TerraloomError):
    """A policy cannot be loaded, or raised an exception."""


class Interrupted(TerraloomError):
    """The run was asked to stop."""

    def __init__(self) -> None:
        super().__init__("interrupted.")


class GuardError(TerraloomError):
    """Going on could lose or duplicate infrastructure, so nothing was done."""


class PlanFileError(TerraloomError):
    """A file or a document is not the JSON of a plan."""


class ForecastError(TerraloomError):
    """The rollout cannot make progress."""


class _PlansError(TerraloomError):
    def __init__(self, message: str, hint: str, plans: list[Any]) -> None:
        super().__init__(message, hint)
        self.plans = plans


class PlanError(_PlansError):
    """At least one stack could not be planned. `plans` has the `StackPlan` of every stack."""


class ReviewError(_PlansError):
    """A finding stopped a run before anything was touched. `plans` has the `StackPlan`s that it held."""


class RunError(TerraloomError):
    """A deploy or destroy was left unfinished. `results` has the `StackResult` of every stack."""

    def __init__(self, message: str, hint: str, results: list[Any]) -> None:
        super().__init__(message, hint)
        self.results = results
