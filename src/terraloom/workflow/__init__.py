"""Synthesize, plan, deploy and destroy the stacks of a project. docs/workflow-api.md is the guide."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from terraloom.engine import Interrupted
    from terraloom.engine.plans import AttributeChange, Change, Hidden
    from terraloom.workflow.options import Options
    from terraloom.workflow.project import Project
    from terraloom.workflow.results import (
        Approver,
        Decision,
        Diagnostic,
        Finding,
        GuardError,
        Observer,
        PlanError,
        Progress,
        Rename,
        Review,
        Reviewer,
        ReviewError,
        RunError,
        StackOutput,
        StackPlan,
        StackResult,
    )
    from terraloom.workflow.stacks import Stack, stages

__all__ = [
    "Approver",
    "AttributeChange",
    "Change",
    "Decision",
    "Diagnostic",
    "Finding",
    "GuardError",
    "Hidden",
    "Interrupted",
    "Observer",
    "Options",
    "PlanError",
    "Progress",
    "Project",
    "Rename",
    "Review",
    "ReviewError",
    "Reviewer",
    "RunError",
    "Stack",
    "StackOutput",
    "StackPlan",
    "StackResult",
    "stages",
]

_MODULES = (
    "workflow.results",
    "workflow.options",
    "workflow.stacks",
    "engine",
    "engine.plans",
    "workflow.project",
)


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that a command that needs one module does not pay for all of them.
    for module in _MODULES if name in __all__ else ():
        if found := getattr(import_module(f"terraloom.{module}"), name, None):
            return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
