"""The engine's own rendering of a plan, without the copies of secrets that the engine leaves unmarked."""

import re

from terraloom.plans.addresses import without_keys
from terraloom.plans.comparing import Comparer, Side
from terraloom.plans.reading import Plan
from terraloom.plans.values import MASK, SENSITIVE, marked

_RESOURCE = re.compile(r'[-+/~<=. ]{4}(?:resource|data) "([^"]+)" "([^"]+)" \{')
# What stands directly in a resource, and under "Changes to Outputs". All that is inside is indented further.
_ATTRIBUTE, _OUTPUT = (re.compile(rf" {{{indent}}}[-+~ ] ([\w-]+) +[={{]") for indent in (6, 2))


def masked_rendering(text: str, plan: Plan) -> str:
    """An attribute with such a copy is left out whole: the engine reformats text, past recognition."""
    unsafe = _copies(plan)
    lines, owner, closing = [], "", None
    for line in text.strip("\n").split("\n"):
        if closing is not None and (not line.strip() or closing.match(line)):
            continue
        closing = None
        if resource := _RESOURCE.match(line):
            owner = f"{resource[1]}.{resource[2]}"
        elif line.startswith("Changes to Outputs"):
            owner = "output"
        elif (found := (_OUTPUT if owner == "output" else _ATTRIBUTE).match(line)) and (
            (owner, found[1]) in unsafe
        ):
            closing = re.compile(rf" {{{found.start(1)}}}(?: |[\])}}]|EOT)")
            line = f"{line[: found.end(1)]} = {MASK}"
        lines.append(line)
    return plan.secrets.hide("\n".join(lines))


def _copies(plan: Plan) -> set[tuple[str, str]]:
    """The `type.name` and attribute, or "output" and name, of each value that the engine may leak."""
    comparer, found = Comparer(plan.secrets), set()

    def holds_copy(side: Side) -> bool:
        value = marked(side.value, side.marks, SENSITIVE)
        return bool(comparer.shown(value) != value)

    for change in (*plan.changes, *plan.drift):
        owner = ".".join(without_keys(change.address).split(".")[-2:])
        for side in map(Side, (change.before, change.after), change.sensitive or (None, None)):
            found |= {(owner, key) for key in side.value if holds_copy(side.child(key))}
            if change.type == "terraform_data" and side.child("output").marks is True:
                found.add((owner, "output"))  # That mark is ours.
    for name, output in plan.outputs.items():
        if any(map(holds_copy, map(Side, (output.before, output.after), output.sensitive))):
            found.add(("output", name))
    return found
