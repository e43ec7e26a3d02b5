"""`terraloom review`: what a saved plan of any project does to its node pools."""

from __future__ import annotations

import json
import sys
from datetime import timedelta
from typing import Any, BinaryIO

import click

from terraloom._support.collector import collector_paused
from terraloom.cli.display import pool_review
from terraloom.cli.display.terminal import echo, write
from terraloom.errors import FieldError, PlanFileError
from terraloom.pools.review.plan import HOW_TO_SAVE
from terraloom.pools.review.reviewer import review_plan
from terraloom.pools.waivers import require_rule

# About 60,000 changed pools.
LARGEST_PLAN = 2**30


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


@click.command("review")
@click.argument("plan", metavar="PLAN.json", type=click.File("rb"))
@pool_review.allow_disruption_option
@click.option(
    "--waive",
    metavar="ADDRESS=RULE",
    multiple=True,
    callback=_read_waivers,
    help="Set a rule aside for a resource or a module. Repeat for more.",
)
@pool_review.time_per_node_option
@click.option("--json", "as_json", is_flag=True, help="Print a list with one object for each changed pool.")
@click.option("--markdown", is_flag=True, help="Print a comment for a pull request.")
@collector_paused()
def command(
    plan: BinaryIO,
    allow_disruption: tuple[str, ...],
    waive: list[tuple[str, str]],
    time_per_node: timedelta | None,
    as_json: bool,
    markdown: bool,
) -> None:
    """Show what any project's plan does to its node pools.

    PLAN.json is the output of `tofu show -json` or `terraform show -json` for a saved plan; - reads it
    from standard input. Exits with 3 if a rule is broken, or a pool or its cluster is replaced or deleted.
    """
    if as_json and markdown:
        raise click.UsageError("Give either --json or --markdown.")
    try:
        document = _parse(_read(plan))
        review = review_plan(document, waivers=waive, time_per_node=time_per_node)
        if as_json:
            # One pool to a line: indenting would leave the fast encoder.
            pools = ",\n ".join(map(json.dumps, pool_review.as_json(review, allow_disruption)))
            write(sys.stdout, f"[{pools}]\n")
        elif markdown:
            echo(pool_review.markdown(review, allow_disruption, has_program=False))
        else:
            write(sys.stdout, pool_review.terminal(review, allow_disruption) + "\n")
    except PlanFileError as error:
        error.where = plan.name
        raise
    if review.stops(allow_disruption):
        echo("\n" + pool_review.verdict(review, allow_disruption, has_program=False), "red", err=True)
        raise click.exceptions.Exit(pool_review.STOPPED)
    if document.get("errored") is True:
        raise PlanFileError(
            "planning failed, so this plan may lack changes.", "Fix that and plan again.", where=plan.name
        )


def _read(plan: BinaryIO) -> bytearray:
    content = bytearray()
    while part := plan.read(2**24):
        content += part
        if len(content) > LARGEST_PLAN:
            raise PlanFileError(
                f"the file is larger than {LARGEST_PLAN // 2**20:,} MiB.", "Plan fewer resources at once."
            )
    return content


def _parse(content: bytearray) -> Any:
    if content.startswith(b"PK\x03\x04"):
        raise PlanFileError(
            "this is the engine's own plan file, not JSON.", "Pass it through `tofu show -json`."
        )
    try:
        return json.loads(content)
    except json.JSONDecodeError as error:
        if b'"@level"' in content[:200]:
            raise PlanFileError("this is the log of `plan -json`, not a plan.", HOW_TO_SAVE) from None
        raise PlanFileError(f"not a plan, because it is not valid JSON: {error}.", HOW_TO_SAVE) from None
    except (ValueError, RecursionError):
        raise PlanFileError("not a plan: it is not JSON text, or it nests too deeply.", HOW_TO_SAVE) from None
