"""The one gate: every reviewer reads one plan, and each finding is placed, masked, and lifted or not."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Protocol

from terraloom.plans.addresses import block_address
from terraloom.plans.findings import Finding, Notes, Waivers
from terraloom.plans.reading import Plan


class Reviewer(Protocol):
    """Any function of this form. A run takes one, or several."""

    def __call__(self, plan: Plan, /, *, notes: Notes) -> Any:
        """Review a `show -json` plan, which has secrets in it, given the stack's notes by address.

        Return `Finding`s, or an object that has them as `findings`, or one with `broken` and
        `disruptions(allowed)`, each a sequence of things that have an `address`.
        """


class Verdict(NamedTuple):
    findings: tuple[Finding, ...] = ()
    reviews: tuple[object, ...] = ()  # What each reviewer returned.


def judge(
    plan: Plan,
    reviewers: Iterable[Reviewer],
    *,
    notes: Notes,
    allowed: Sequence[str] = (),
    waivers: Iterable[tuple[str, str]] = (),
) -> Verdict:
    """`allowed` is what --allow-disruption was given. `waivers` are `(address, rule)`."""
    reviews = tuple(reviewer(plan, notes=notes) for reviewer in reviewers)
    waived, allowance = Waivers(notes, waivers), _pattern(allowed, plan.stack)

    def judged(finding: Finding) -> Finding:
        path, source = plan.origin(finding.address)
        path = finding.construct_path or path or plan.former_paths.get(block_address(finding.address), "")
        if finding.kind == "disruption":
            lifted = bool(allowance.fullmatch(finding.address) or (path and allowance.fullmatch(path)))
        else:
            lifted = waived.cover(finding)
        return finding._replace(
            message=plan.secrets.hide(finding.message),
            source=finding.source or source,
            construct_path=path,
            lifted=finding.lifted or lifted,
        )

    findings = (judged(finding) for review in reviews for finding in _findings_of(review))
    return Verdict(tuple(dict.fromkeys(findings)), reviews)


def _findings_of(review: Any) -> Iterable[Finding]:
    if hasattr(review, "findings") or not hasattr(review, "broken"):
        return tuple(getattr(review, "findings", review) or ())
    return [
        *(Finding(each.address, "reviewer", "It breaks a reviewer's rule.") for each in review.broken),
        *(
            Finding(each.address, "reviewer", "A reviewer holds this change.", "disruption")
            for each in review.disruptions(())
        ),
    ]


def _pattern(allowed: Sequence[str], stack: str) -> re.Pattern[str]:
    """Each name, and the construct paths below it. Brackets belong to addresses, so only * and ? are wild."""
    names = (re.escape(each.removeprefix(f"{stack}:")) for each in allowed if each)
    either = "|".join(names).replace(r"\*", ".*").replace(r"\?", ".")
    return re.compile(f"(?:{either or '(?!)'})(?:/.*)?", re.DOTALL)
