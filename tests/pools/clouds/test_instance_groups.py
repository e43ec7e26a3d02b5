import pytest
from pool_plans import (
    GROUP,
    entry,
    group,
    new_template,
    only,
    shape,
)


def test_a_group_rolls_under_its_new_policy_and_names_the_templates_field():
    pool = only(*new_template("machine_type", max_surge_fixed=6))
    assert (pool.effect, pool.causes) == ("roll", (("template.machine_type", '"a" → "b"'),))
    assert list(map(shape, pool.rollouts)) == [(2, 12, 18)]
    assert only(*new_template("machine_type", type="OPPORTUNISTIC")).effect == "keep"


def test_a_restart_does_not_surge():
    assert list(map(shape, only(*new_template("machine_type", minimal_action="REFRESH")).rollouts)) == [
        (4, 9, 12)
    ]


@pytest.mark.parametrize(
    ("field", "enough", "too_weak"),
    [("tags", "REFRESH", "NONE"), ("machine_type", "RESTART", "REFRESH"), ("disk", "REPLACE", "RESTART")],
)
def test_a_change_that_needs_more_than_is_allowed(field, enough, too_weak):
    def problems(allowed):
        pool = only(*new_template(field, minimal_action="NONE", most_disruptive_allowed_action=allowed))
        return [problem.rule for problem in pool.problems]

    assert (problems(enough), problems(too_weak)) == ([], ["group-action-too-weak"])


@pytest.mark.parametrize(("reached", "effect"), [(True, "keep"), (False, "roll")])
def test_turning_proactive_rolls_stale_instances(reached, effect):
    before = group(type="OPPORTUNISTIC") | {"status": [{"version_target": [{"is_reached": reached}]}]}
    assert only(entry(before, group(), address=GROUP)).effect == effect


def test_an_autoscaler_is_part_of_its_group():
    def autoscaler(least):
        return {"target": group()["id"], "autoscaling_policy": [{"min_replicas": least, "max_replicas": 20}]}

    unchanged = entry(group(), group(), "no-op", GROUP)
    pool = only(unchanged, entry(autoscaler(1), autoscaler(21), address="google_compute_region_autoscaler.a"))
    assert (pool.address, pool.effect, pool.problems[0].rule) == (GROUP, "keep", "size-min-above-max")
