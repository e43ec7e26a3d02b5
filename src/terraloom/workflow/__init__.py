"""Synthesize, plan, deploy and destroy the stacks of a project. docs/workflow-api.md is the guide."""

from terraloom._support.lazy import export_lazily

_MODULES = {
    "errors": "GuardError Interrupted PlanError ReviewError RunError",
    "plans.diff": "AttributeChange Change",
    "plans.findings": "Finding",
    "plans.gate": "Reviewer",
    "plans.reading": "Plan",
    "plans.values": "Hidden",
    "workflow.model.options": "Options",
    "workflow.model.results": "Approver Decision Diagnostic Move MoveResult Observer Progress Rename "
    "StackOutput StackPlan StackResult",
    "workflow.model.stacks": "Stack stages",
    "workflow.project": "Project",
}
export_lazily(globals(), _MODULES)
