from terraloom.errors import (
    GuardError as GuardError,
    Interrupted as Interrupted,
    PlanError as PlanError,
    ReviewError as ReviewError,
    RunError as RunError,
)
from terraloom.plans.diff import AttributeChange as AttributeChange, Change as Change
from terraloom.plans.findings import Finding as Finding
from terraloom.plans.gate import Reviewer as Reviewer
from terraloom.plans.reading import Plan as Plan
from terraloom.plans.values import Hidden as Hidden
from terraloom.workflow.model.options import Options as Options
from terraloom.workflow.model.results import (
    Approver as Approver,
    Decision as Decision,
    Diagnostic as Diagnostic,
    Move as Move,
    MoveResult as MoveResult,
    Observer as Observer,
    Progress as Progress,
    Rename as Rename,
    StackOutput as StackOutput,
    StackPlan as StackPlan,
    StackResult as StackResult,
)
from terraloom.workflow.model.stacks import Stack as Stack, stages as stages
from terraloom.workflow.project import Project as Project
