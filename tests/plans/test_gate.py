from types import SimpleNamespace

import pytest

from terraloom.cli.display import findings
from terraloom.plans.findings import WAIVER_NOTE, Finding
from terraloom.plans.gate import judge
from terraloom.plans.reading import Plan

ADDRESS = 'module.db.thing.a["x"]'
SECRET = {"actions": ["create"], "after": {"key": "hunter22"}, "after_sensitive": {"key": True}}


def judged(*reviews, notes=None, **options):
    document = {"resource_changes": [{"address": "other.b", "type": "other", "change": SECRET}]}
    plan = Plan(document, None, "prod", {"module.db": ("prod/data/db", "main.py:7")})
    reviewers = [lambda plan, *, notes, review=review: review for review in reviews]
    return judge(plan, reviewers, notes=notes or {}, **options).findings


def test_each_reviewers_findings_are_placed_and_masked():
    first, second = judged(
        [Finding(ADDRESS, "one", "it holds hunter22")], iter([Finding(ADDRESS, "two", "")])
    )
    assert (first.message, first.source, first.construct_path) == (
        "it holds (sensitive)",
        "main.py:7",
        "prod/data/db",
    )
    assert (second.rule, second.stops) == ("two", True)


def test_a_review_may_have_only_addresses():
    things = [SimpleNamespace(address=ADDRESS)]
    review = SimpleNamespace(broken=things, disruptions=lambda allowed: things)
    assert [(each.kind, each.stops) for each in judged(review, allowed=[ADDRESS])] == [
        ("rule", True),
        ("disruption", False),
    ]


@pytest.mark.parametrize(
    ("allowed", "lifts"),
    [
        *((each, True) for each in (ADDRESS, f"prod:{ADDRESS}", "prod/data/db", "prod/data", "prod/*", "*")),
        *((each, True) for each in ("module.db.*", 'module.db.thing.?["x"]', "*/db")),
        *((each, False) for each in ("module.db.thing.a", f"dev:{ADDRESS}", "prod/dat", "data", "", "dev/*")),
    ],
)
def test_what_allows_a_disruption(allowed, lifts):
    found = [Finding(ADDRESS, "loss", "", "disruption"), Finding(ADDRESS, "rule", "")]
    assert [each.stops for each in judged(found, allowed=[allowed])] == [not lifts, True]


def test_a_waiver_lifts_no_disruption_and_can_name_one_subject():
    found = [
        Finding(ADDRESS, "r", "", "disruption"),
        Finding(ADDRESS, "r", "", subject="Deployment/shop/web"),
        Finding(ADDRESS, "r", "", subject="Deployment/shop/api"),
    ]
    whole = {"module.db": {WAIVER_NOTE: [{"rule": "r"}]}}
    one = [("module.db.thing.a.Deployment/shop/web", "r")]
    assert [each.stops for each in judged(found, notes=whole)] == [True, False, False]
    assert [each.stops for each in judged(found, waivers=one)] == [True, False, True]


def test_a_stop_names_the_way_on():
    shown = findings.text(judged([Finding(ADDRESS, "loss", "It goes.", "disruption")]))
    assert shown.split("\n") == [
        f"✗ main.py:7: prod/data/db ({ADDRESS})",
        "    It goes. [loss]",
        "    To go ahead:",
        f"      --allow-disruption '{ADDRESS}'",
    ]
