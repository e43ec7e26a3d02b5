"""A group's launch template: which one it is, and whether a plan really gives the group a new version."""

from collections.abc import Iterator
from typing import Any

from terraloom.plans.model import ResourceChange
from terraloom.plans.values import ABSENT, UNKNOWN, Block, block
from terraloom.pools.review.assessment import names
from terraloom.pools.review.comparison import changed
from terraloom.pools.review.model import Cause
from terraloom.pools.review.view import PlanView
from terraloom.pools.values import block_at, text, whole

TEMPLATE = "aws_launch_template"
# A change to any other field makes a new version. For these a plan may also call the version unknown.
_OF_NO_VERSION = names("arn default_version id latest_version tags tags_all update_default_version")


def template_of(
    change: ResourceChange, plan: PlanView, path: str = "launch_template"
) -> ResourceChange | None:
    """The template that the block at a dotted path names after the change, if this plan has it."""
    link = block_at(change.after, path)
    if link is ABSENT:
        return None
    written = block_at(plan.expressions(change), path)
    references = (plan.referred(change, block(written, name)) for name in ("version", "id", "name"))
    return named(link, plan) or next((each for each in references if each and each.type == TEMPLATE), None)


def named(link: Block, plan: PlanView) -> ResourceChange | None:
    """The template with a link's id, or else the only one with its name."""
    by_id = text(link.get("id") or link.get("launch_template_id"))
    found = plan.find(_ids_and_names, by_id or text(link.get("name") or link.get("launch_template_name")))
    return found[0] if len(found) == 1 else None


def data_in_use(link: Block, template: ResourceChange | None) -> Block:
    """The template's new values if they are those of the version in the link, and otherwise UNKNOWN."""
    if template is None:
        return ABSENT if link is ABSENT else UNKNOWN
    version, latest = link.get("version"), template.after.get("latest_version")
    is_latest = (
        version is UNKNOWN or version == "$Latest" or (version == str(latest) and not new_data(template))
    )
    return template.after if is_latest or template.before is ABSENT else UNKNOWN


def new_data(template: ResourceChange) -> list[Cause]:
    """The fields for which an update makes a new version."""
    if template.action != "update":
        return []
    causes = changed(template.before, template.after, "template.")
    return [
        # User data is long, encoded, and often holds secrets that nobody marked.
        Cause(field) if field == "template.user_data" else Cause(field, words)
        for field, words in causes
        if field.removeprefix("template.") not in _OF_NO_VERSION
    ]


def settled(value: Any, plan: PlanView, causes: list[Cause]) -> Any:
    """A value in which each template version that only looks unknown is the number that it will be.

    For the versions that really are new, the fields that make them so are added to `causes`.
    """
    if type(value) is list:
        return [settled(item, plan, causes) for item in value]
    if type(value) is not dict:
        return value
    template = named(value, plan) if value.get("version") is UNKNOWN else None
    if template and template.action == "update" and template.after.get("latest_version") is UNKNOWN:
        causes += (data := new_data(template))
        if not data and (latest := whole(template.before.get("latest_version"))):
            return value | {"version": str(latest)}
    return {name: settled(inner, plan, causes) for name, inner in value.items()}


def notes_on_a_version_not_taken(link: Block, template: ResourceChange | None) -> Iterator[str]:
    """For a group whose own version stays while its template gets a new one."""
    if template and (data := new_data(template)):
        is_latest = link.get("version") == str(template.before.get("latest_version"))
        if is_latest and [field for field, _ in data] == ["template.description"]:
            yield "The template's description makes a new version. If the group follows, the next plan rolls."
        else:
            yield f"{template.address} gets a new version, and the running nodes keep the old one."


def _ids_and_names(plan: PlanView, change: ResourceChange) -> Iterator[str | None]:
    if change.type == TEMPLATE and change.after is not ABSENT:
        yield from (text(change.after.get(name)) for name in ("id", "name"))
