"""Your own rules on a plan, and waivers of any rule. docs/policies.md is the guide."""

from terraloom._support.lazy import export_lazily

_MODULES = {
    "plans.values": "UNKNOWN",
    "policy.changes": "PlannedResource",
    "policy.rules": "Policy policy",
    "policy.waivers": "waive",
}
export_lazily(globals(), _MODULES)
