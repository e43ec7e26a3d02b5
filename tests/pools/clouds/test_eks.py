from datetime import timedelta

import pytest
from pool_plans import configured, eks, entry, fields, only, plan, shape, update, verdicts

from terraloom.pools import EksUpdate, forecast, review_plan

GROUP, ASG, TEMPLATE, CLUSTER = (
    f"aws_{kind}.a" for kind in ("eks_node_group", "autoscaling_group", "launch_template", "eks_cluster")
)
LINKED = {"launch_template": [{"id": "lt-1", "name": "a", "version": "1"}]}
FOLLOWS = {"launch_template": [{"version": True}]}
MAIN = {"name": "main", "arn": "arn:aws:eks:eu-west-1:123:cluster/main", "version": "1.33"}


def template(latest=1, **changes):
    before = {"id": "lt-1", "name": "a", "latest_version": latest}
    return update(TEMPLATE, before, {"latest_version": True}, **changes)


def scaled(**fields):
    return {"min_size": 1, "desired_capacity": 20, "max_size": 30, "availability_zones": ["a"]} | fields


def refresh(**settings):
    return {"instance_refresh": [{"strategy": "Rolling", **settings}]}


@pytest.mark.parametrize(
    ("strategy", "zones", "wanted"),
    [
        (EksUpdate(), [6] * 5, (30, 30, 40)),
        (EksUpdate(max_unavailable=20), [6] * 5, (2, 30, 50)),
        (EksUpdate(max_unavailable="33%", minimal=True), [10], (3, 6, 10)),
    ],
)
def test_the_examples_of_aws(strategy, zones, wanted):
    result = forecast(strategy, zones, time_per_node="4m")
    assert (result.waves, result.least_nodes, result.peak_nodes) == wanted
    assert result.duration == timedelta(minutes=5 * result.waves)


def test_a_group_rolls_once_under_its_old_settings():
    before = eks(update_config=[{"max_unavailable": 2, "max_unavailable_percentage": 0}])
    changes = {
        "version": "1.34",
        "release_version": "1.34.1-20270101",
        "update_config": [{"max_unavailable": 6}],
    }
    pool = only(update(GROUP, before, **changes))
    assert (pool.rolls, fields(pool), *map(shape, pool.rollouts)) == (
        1,
        ["version", "release_version"],
        (3, 6, 10),
    )


@pytest.mark.parametrize("address", [GROUP, ASG])
@pytest.mark.parametrize(
    ("change", "effect"),
    [
        (template(tag_specifications=[{"tags": {"a": "b"}}]), "roll"),
        (template(tags={"a": "b"}), "keep"),
        (template(tags={"a": "b"}, description="new"), "roll"),
        (template(latest=2, tags={"a": "b"}), "roll"),
        (update("random_pet.a", {}), "roll"),
    ],
)
def test_an_unknown_template_version_rolls_only_if_it_will_be_another(address, change, effect):
    before = eks(**LINKED) if address == GROUP else scaled(**LINKED, **refresh())
    assert only(change, update(address, before, FOLLOWS)).effect == effect


def test_user_data_is_named_and_not_shown():
    pool = only(
        template(user_data="c2VjcmV0"), update(GROUP, eks(**LINKED, ami_type="BOTTLEROCKET"), FOLLOWS)
    )
    assert pool.causes == (("template.user_data", ""),)


def test_a_pinned_group_is_told_of_the_version_that_it_does_not_take():
    pool = only(template(iam_instance_profile=[{"name": "a"}]), update(GROUP, eks(**LINKED)))
    assert (pool.effect, pool.problems, "keep the old one" in pool.notes[0]) == ("keep", (), True)


def test_a_new_group_finds_its_new_template_by_reference():
    new = entry(None, {"instance_type": "t4g.large"}, "create", f'module.m.{TEMPLATE}["x"]')
    unknown = {"launch_template": [{"id": True, "version": True}], "ami_type": True}
    group = entry(None, eks(launch_template=[{}]), "create", f'module.m.{GROUP}["x"]', after_unknown=unknown)
    written = {"expressions": {"launch_template": [{"id": {"references": [TEMPLATE, "each.key"]}}]}}
    module = {"module": configured((GROUP, written))["root_module"]}
    found = verdicts(new, group, configuration=configured(module_calls={"m": module}))
    assert found == {'a["x"]': ("create", "eks-architecture")}


def test_a_group_and_its_cluster():
    upgrade = update(GROUP, eks(), version="1.34")
    assert verdicts(update(CLUSTER, MAIN, version="1.34"), upgrade) == {"a": ("roll",)}
    assert verdicts(update(CLUSTER, MAIN), upgrade) == {"a": ("roll", "version-above-control-plane")}
    assert verdicts(update(CLUSTER, MAIN, version="1.34"), update(GROUP, eks())) == {}
    replaced = entry(MAIN, MAIN, "delete create", CLUSTER)
    assert verdicts(replaced, update(GROUP, eks())) == {"a": ("replace", "eks-cluster-has-groups")}


@pytest.mark.parametrize(
    "change",
    [
        update(GROUP, eks(), scaling_config=eks(size=0)["scaling_config"]),
        update(ASG, scaled(), min_size=0, max_size=0),
        update(ASG, scaled(), availability_zones=["b"]),
    ],
)
def test_losing_every_node_is_a_disruption(change):
    assert review_plan(plan(change)).stops()


@pytest.mark.parametrize(
    ("settings", "wanted"),
    [
        ({}, []),
        (refresh(), []),
        (refresh(triggers=["tag"]), [(10, 18, 20)]),
        (refresh(triggers=["tag"], preferences=[{"min_healthy_percentage": 100}]), [(20, 20, 21)]),
        (
            refresh(
                triggers=["tag"], preferences=[{"min_healthy_percentage": 75, "max_healthy_percentage": 125}]
            ),
            [(2, 15, 25)],
        ),
    ],
)
def test_a_trigger_starts_a_refresh(settings, wanted):
    assert list(map(shape, only(update(ASG, scaled(**settings), tag=[{"key": "a"}])).rollouts)) == wanted


@pytest.mark.parametrize(
    ("change", "effect"), [(template(image_id="b"), "roll"), (template(tags={"a": "b"}), "keep")]
)
def test_a_template_inside_a_mixed_policy(change, effect):
    def policy(**link):
        return {"mixed_instances_policy": [{"launch_template": [{"launch_template_specification": [link]}]}]}

    before = scaled(**policy(launch_template_id="lt-1", version="1"), **refresh())
    assert only(change, update(ASG, before, policy(version=True))).effect == effect
