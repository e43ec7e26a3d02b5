from terraloom.errors import (
    GuardError as GuardError,
    Interrupted as Interrupted,
    PlanError as PlanError,
    ReviewError as ReviewError,
    RunError as RunError,
)
from terraloom.plans.diff import AttributeChange as AttributeChange, Change as Change, Hidden as Hidden
from terraloom.workflow.model.options import Options as Options
from terraloom.workflow.model.results import (
    Approver as Approver,
    Decision as Decision,
    Diagnostic as Diagnostic,
    Finding as Finding,
    Observer as Observer,
    Progress as Progress,
    Rename as Rename,
    Review as Review,
    Reviewer as Reviewer,
    StackOutput as StackOutput,
    StackPlan as StackPlan,
    StackResult as StackResult,
)
from terraloom.workflow.model.stacks import Stack as Stack, stages as stages
from terraloom.workflow.project import Project as Project
