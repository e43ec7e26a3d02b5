from terraloom.plans.values import UNKNOWN as UNKNOWN
from terraloom.policy.changes import PlannedResource as PlannedResource
from terraloom.policy.rules import Policy as Policy, policy as policy
from terraloom.policy.waivers import waive as waive
