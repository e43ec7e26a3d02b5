"""`terraloom review`: the gate of a deploy, for a saved plan of any project."""

from __future__ import annotations

import os
from functools import partial
from typing import BinaryIO

import click

from terraloom._support.collector import collector_paused
from terraloom.cli import options
from terraloom.cli.arguments import argument, flag, texts
from terraloom.cli.clusters import drain_reviewers
from terraloom.cli.display.review import show_review
from terraloom.errors import PlanFileError
from terraloom.plans.gate import Reviewer, judge
from terraloom.plans.reading import read_plan_file
from terraloom.plans.stateful import review_data_loss
from terraloom.pools.review.reviewer import review_plan
from terraloom.project import load_settings
from terraloom.workflow.plan.policies import loaded_policies
from terraloom.workflow.plan.renames import review_renames


class Review(options.Json, options.Gate):
    plan: BinaryIO = argument(metavar="PLAN.json", type=click.File("rb"))
    policies = texts("--policy", "MODULE", "Also apply the policies in this Python module. Repeat for more.")
    markdown = flag("--markdown", "Print a comment for a pull request.")


@Review.command("review")
@collector_paused()
def command(given: Review) -> int:
    """Review any project's plan: node pools, loss of data, renames and your own policies.

    PLAN.json is the output of `tofu show -json` or `terraform show -json` for a saved plan; - reads it
    from standard input. Exits with 3 if a finding would stop a deploy.
    """
    if given.as_json and given.markdown:
        raise click.UsageError("Give either --json or --markdown.")
    try:
        plan = read_plan_file(given.plan)
        settings = load_settings(os.getcwd())
        drains = drain_reviewers(
            given.cluster, given.kube_context, settings.kube_contexts if settings else {}
        )
        modules = [*(settings.policies if settings else ()), *given.policies]
        with loaded_policies(os.getcwd(), modules) as policies:
            pools = partial(review_plan, waivers=given.waivers, time_per_node=given.time_per_node)
            reviewers: list[Reviewer] = [review_renames, review_data_loss, pools, *drains, *policies]
            verdict = judge(plan, reviewers, notes={}, allowed=given.allow_disruption, waivers=given.waivers)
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
