"""`terraloom review`: what a saved plan of any project does to its node pools."""

from __future__ import annotations

from functools import partial
from typing import Any, BinaryIO

import click

from terraloom._support.collector import collector_paused
from terraloom.cli import options
from terraloom.cli.arguments import argument, flag, option
from terraloom.cli.display.review import show_review
from terraloom.errors import FieldError, PlanFileError
from terraloom.plans.gate import judge
from terraloom.plans.reading import read_plan_file
from terraloom.pools.review.reviewer import review_plan
from terraloom.pools.waivers import require_rule


def _read_waivers(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> Any:
    waivers = [value.rpartition("=")[::2] for value in values]
    for address, rule in waivers:
        if not address:
            raise click.BadParameter("write ADDRESS=RULE.")
        try:
            require_rule(rule)
        except FieldError as error:
            raise click.BadParameter(f"{error.message} {error.hint}") from None
    return waivers


class Review(options.Json, options.Gate):
    plan: BinaryIO = argument(metavar="PLAN.json", type=click.File("rb"))
    waive: list[tuple[str, str]] = option(
        "--waive",
        metavar="ADDRESS=RULE",
        multiple=True,
        callback=_read_waivers,
        help="Set a rule aside for a resource or a module. Repeat for more.",
    )
    markdown = flag("--markdown", "Print a comment for a pull request.")


@Review.command("review")
@collector_paused()
def command(given: Review) -> int:
    """Show what any project's plan does to its node pools.

    PLAN.json is the output of `tofu show -json` or `terraform show -json` for a saved plan; - reads it
    from standard input. Exits with 3 if a rule is broken, or a pool or its cluster is replaced or deleted.
    """
    if given.as_json and given.markdown:
        raise click.UsageError("Give either --json or --markdown.")
    try:
        plan = read_plan_file(given.plan)
        reviewer = partial(review_plan, waivers=given.waive, time_per_node=given.time_per_node)
        verdict = judge(plan, [reviewer], notes={}, allowed=given.allow_disruption, waivers=given.waive)
    except PlanFileError as error:
        error.where = given.plan.name
        raise
    show_review(verdict, as_json=given.as_json, markdown=given.markdown)
    if any(finding.stops for finding in verdict.findings):
        return options.STOPPED
    if plan.get("errored") is True:
        raise PlanFileError(
            "planning failed, so this plan may lack changes.",
            "Fix that and plan again.",
            where=given.plan.name,
        )
    return 0
