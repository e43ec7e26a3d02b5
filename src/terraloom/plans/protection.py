"""What a program protects, and what it protected once and has not let go of."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from terraloom.errors import GuardError
from terraloom.plans.addresses import block_address
from terraloom.plans.findings import Finding, Notes
from terraloom.plans.reading import Plan

PROTECTED, UNPROTECTED = "terraloom:protected", "terraloom:unprotected"


def protected_now(
    remembered: Mapping[str, str], notes: Notes, constructs: Mapping[str, Sequence[str]]
) -> dict[str, str]:
    """The construct path of each protected block, by its address. Only `unprotect` takes one out."""
    kept = {
        address: path for address, path in remembered.items() if UNPROTECTED not in notes.get(address, ())
    }
    return kept | {address: constructs[address][0] for address, each in notes.items() if PROTECTED in each}


def protected_moves(protected: Mapping[str, str], plan: Plan, notes: Notes) -> dict[str, str]:
    """The new addresses of protected objects that a plan moves."""
    return {
        new: plan.origin(new)[0]
        for change in plan.changes
        if change.moved_from and block_address(change.moved_from) in protected
        if UNPROTECTED not in notes.get(new := block_address(change.address), ())
    }


def check_bare_apply(
    protected: Mapping[str, str], notes: Notes, stored: Iterable[str], staying: Collection[str]
) -> None:
    """Stop an apply that no gate will see, if it deletes a protected block. It keeps those `staying`."""
    # The engine itself refuses for these.
    enforced = {
        address
        for address, each in notes.items()
        if any(note["by"] == "prevent_destroy" for note in each.get(PROTECTED, ()))
    }
    if lost := sorted((protected.keys() & set(map(block_address, stored))) - enforced - set(staying)):
        raise GuardError(
            f"{protected[lost[0]] or lost[0]} is protected, and the engine alone could delete it.",
            "Use `terraloom deploy` or `terraloom destroy`, which review the plan. Or call unprotect().",
        )


def review_protection(protected: Mapping[str, str], plan: Plan, /, *, notes: Notes) -> Iterator[Finding]:
    for change in plan.changes if protected else ():
        if change.destroys and (address := block_address(change.address)) in protected:
            is_remembered = PROTECTED not in notes.get(address, ())
            yield Finding(
                change.address,
                "protected",
                f"It is protected, and would be {change.action}d.",
                "disruption",
                why="Protection outlasts its line, until unprotect() lifts it." if is_remembered else "",
                construct_path=protected[address],
            )
