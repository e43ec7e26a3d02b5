"""One exception tree, source locations and spelling suggestions."""

from terraloom.errors._exceptions import (
    ConstructError,
    EngineError,
    FieldError,
    ForecastError,
    GuardError,
    Interrupted,
    LimitError,
    PlanError,
    PlanFileError,
    ProjectError,
    ReviewError,
    RunError,
    SchemaError,
    SynthesisError,
    TerraloomError,
    TextError,
    UnknownValueError,
)
from terraloom.errors._sites import Site, caller_site, describe_site
from terraloom.errors._suggestions import did_you_mean

__all__ = [
    "ConstructError",
    "EngineError",
    "FieldError",
    "ForecastError",
    "GuardError",
    "Interrupted",
    "LimitError",
    "PlanError",
    "PlanFileError",
    "ProjectError",
    "ReviewError",
    "RunError",
    "SchemaError",
    "Site",
    "SynthesisError",
    "TerraloomError",
    "TextError",
    "UnknownValueError",
    "caller_site",
    "describe_site",
    "did_you_mean",
]
