"""The review of plans in the engines' format. Plans from the real providers are in test_real_plans.py."""

import json
from datetime import timedelta

import pytest
from damage import damaged
from hypothesis import given, settings, strategies as st

from terraloom.cli.display import findings, pool_review
from terraloom.cli.main import run
from terraloom.errors import PlanFileError
from terraloom.pools import review_plan

POOL = "google_container_node_pool.batch"
GROUP = "google_compute_region_instance_group_manager.web"
TEMPLATE = "projects/acme/global/instanceTemplates/web-1"
SECRET = "hunter2 hunter2"


def gke(upgrade=None, **nodes):
    return {
        "name": "batch",
        "id": "batch",
        "node_count": 10,
        "initial_node_count": 10,
        "node_locations": ["b", "c", "d"],
        "version": "1.34.1-gke.1",
        "upgrade_settings": [upgrade or {"strategy": "SURGE", "max_surge": 2, "max_unavailable": 1}],
        "node_config": [{"machine_type": "n2-standard-4", "labels": {}, "tags": None, "spot": False} | nodes],
    }


def group(**policy):
    limits = {
        "type": "PROACTIVE",
        "minimal_action": "REPLACE",
        "max_surge_fixed": 3,
        "max_unavailable_fixed": 0,
    }
    return {
        "id": "projects/acme/regions/r/instanceGroupManagers/web",
        "target_size": 12,
        "distribution_policy_zones": ["b", "c", "d"],
        "version": [{"instance_template": f"https://www.googleapis.com/compute/v1/{TEMPLATE}"}],
        "update_policy": [limits | policy],
    }


def entry(before, after, actions="update", address=POOL, **more):
    change = {"actions": actions.split(), "before": before, "after": after, **more}
    return {"address": address, "mode": "managed", "type": address.split(".")[-2], "change": change}


def plan(*entries, **more):
    return {"format_version": "1.2", "planned_values": {}, "resource_changes": list(entries), **more}


def only(*entries, **options):
    (pool,) = review_plan(plan(*entries), **options)
    return pool


def fields(pool):
    return [cause.field for cause in pool.causes]


def shape(rollout):
    return rollout.forecast.waves, rollout.forecast.least_nodes, rollout.forecast.peak_nodes


ROLL = entry(gke(), gke(machine_type="n2-standard-8"))
REPLACE = entry(gke(), gke(spot=True), "delete create", replace_paths=[["node_config", 0, "spot"]])
BROKEN = entry(None, gke(disk_size_gb=10) | {"initial_node_count": None}, "create")


def new_template(field, before="a", after="b", **policy):
    """A template replaced for one field, and the group that takes it."""
    old, new = {"id": TEMPLATE, "disk": [{}], field: before}, {"disk": [{}], field: after}
    path = ["disk", 0, "source_image"] if field == "disk" else [field]
    unknown = {"version": [{"instance_template": True}]}
    return (
        entry(old, new, "create delete", "google_compute_instance_template.web", replace_paths=[path]),
        entry(group(), group(**policy), address=GROUP, after_unknown=unknown),
    )


def test_a_machine_change_rolls():
    pool = only(ROLL)
    assert (pool.effect, pool.rolls, pool.nodes, pool.problems, pool.warnings) == ("roll", 1, 30, (), ())
    assert pool.causes == (("node_config.machine_type", '"n2-standard-4" → "n2-standard-8"'),)
    assert list(map(shape, pool.rollouts)) == [(12, 29, 32)]


def test_one_apply_rolls_several_times_under_the_old_settings():
    after = gke(
        {"max_surge": 10}, machine_type="m", disk_size_gb=50, resource_labels={"a": "b"}, image_type="U"
    )
    pool = only(entry(gke(), after | {"version": "1.35.1-gke.1"}))
    assert pool.rolls == 4
    assert list(map(shape, pool.rollouts)) == [(12, 29, 32)]
    assert any("sent after the roll" in note for note in pool.notes)


@pytest.mark.parametrize(
    "nodes",
    [{"labels": {"a": ""}}, {"tags": ["a"]}, {"taint": [{"key": "a", "value": "", "effect": "NO_SCHEDULE"}]}],
)
def test_labels_tags_and_taints_keep_the_nodes(nodes):
    pool = only(entry(gke(), gke(**nodes)))
    assert (pool.effect, fields(pool), pool.notes) == ("keep", [f"node_config.{next(iter(nodes))}"], ())


def test_null_and_empty_are_the_same():
    assert only(entry(gke(resource_labels=None), gke(resource_labels={}))).effect == "keep"


def test_a_value_that_is_unknown_may_roll():
    pool = only(entry(gke(), gke(machine_type=None), after_unknown={"node_config": [{"machine_type": True}]}))
    assert (pool.effect, pool.causes[0].change) == ("roll", '"n2-standard-4" → (known after apply)')


def test_shrinking_and_evicting_are_told():
    after = gke(taint=[{"key": "a", "value": "", "effect": "NO_EXECUTE"}]) | {"node_locations": ["b"]}
    assert only(entry(gke(), after)).notes == (
        "20 nodes of 30 will be removed.",
        "A new NO_EXECUTE taint evicts the pods that do not tolerate it.",
    )


@pytest.mark.parametrize(
    ("change", "peaks"),
    [({"image_type": "U"}, [60]), ({"machine_type": "m"}, [60, 31]), ({"gvnic": [{}]}, [31])],
)
def test_a_blue_green_pool_surges_for_some_changes(change, peaks):
    policy = {"batch_node_count": 0, "batch_percentage": 0.5}
    upgrade = {"strategy": "BLUE_GREEN", "blue_green_settings": [{"standard_rollout_policy": [policy]}]}
    pool = only(entry(gke(upgrade), gke(upgrade, **change)))
    assert [rollout.forecast.peak_nodes for rollout in pool.rollouts] == peaks


@pytest.mark.parametrize(
    ("minutes", "timeout", "warns"),
    [(5, None, False), (6, None, True), (10, "2h", False), (10, "1h59m", True)],
)
def test_the_timeout_warning(minutes, timeout, warns):
    after = gke(machine_type="m") | {"timeouts": timeout and {"update": timeout}}
    pool = only(entry(gke(), after), time_per_node=timedelta(minutes=minutes))
    assert any("outlasts" in note for note in pool.notes) == warns
    assert pool.rollouts[0].forecast.duration == timedelta(minutes=12 * minutes)


def test_without_a_time_the_warning_names_its_assumption():
    pool = only(entry(gke({"max_surge": 1}), gke({"max_surge": 1}, machine_type="m")))
    assert pool.notes[0].startswith("At an assumed 5m a node, this takes 2h30m and outlasts the 1h update")
    assert pool.rollouts[0].forecast.duration is None


@pytest.mark.parametrize(
    ("actions", "effect", "stops"),
    [
        ("delete create", "replace", True),
        ("create delete", "replace", True),
        ("delete", "delete", True),
        ("forget", "keep", False),
    ],
)
def test_disruptions_stop_unless_named(actions, effect, stops):
    after = {"name": "batch"} if "create" in actions else None
    review = review_plan(plan(entry(gke(), after, actions, f"{POOL}[0]")))
    assert (review[0].effect, review.stops(), review.stops([POOL])) == (effect, stops, stops)
    assert not review.stops([f"{POOL}[0]"])


def test_what_is_left_out():
    data = entry(None, gke(), "read") | {"mode": "data"}
    others = [entry(gke(), gke(), "no-op"), data, entry({}, None, "delete", "random_pet.a")]
    cluster = entry(None, {"remove_default_node_pool": True}, "create", "google_container_cluster.a")
    assert review_plan(plan(*others, cluster)) == ()


@pytest.mark.parametrize(
    "kind",
    [
        "google_container_cluster",
        "google_container_aws_cluster",
        "google_edgecontainer_cluster",
        "digitalocean_kubernetes_cluster",
    ],
)
def test_losing_a_cluster_is_a_disruption(kind):
    assert only(entry({"name": "a"}, None, "delete", f"{kind}.a")).disruptive


def test_pools_inside_a_cluster():
    address = "google_container_cluster.a"
    created = only(entry(None, {"node_pool": [{"name": "ok"}, {"name": "a" * 50}]}, "create", address))
    assert [(each.rule, each.message[:13]) for each in created.problems] == [("name-length", "node_pool[1]:")]
    rolled = only(entry({"node_pool": [gke()]}, {"node_pool": [gke(image_type="U")]}, address=address))
    assert (rolled.effect, fields(rolled)) == ("roll", ["node_pool[0].node_config.image_type"])
    before = {"node_pool": [gke() | {"name": "default-pool"}], "node_version": "1.34.1-gke.1"}
    upgraded = only(entry(before, before | {"node_version": "1.35.1-gke.1"}, address=address))
    assert list(map(shape, upgraded.rollouts)) == [(12, 29, 32)]
    assert review_plan(plan(entry(before, before | {"description": "a"}, address=address))) == ()


CLUSTER = "google_container_cluster.a"


@pytest.mark.parametrize(
    ("was", "pool", "marks", "stops"),
    [
        (False, "default-pool", {}, True),
        (None, "default-pool", {}, True),
        (False, "default-pool", {"before_sensitive": {"node_pool": True}}, True),
        (False, "default-pool", {"after_unknown": {"remove_default_node_pool": True}}, True),
        (True, "default-pool", {}, False),
        (False, "batch", {}, False),
    ],
)
def test_removing_the_default_pool_is_a_disruption(was, pool, marks, stops):
    before = {"node_pool": [gke() | {"name": pool}], "remove_default_node_pool": was}
    review = review_plan(
        plan(entry(before, before | {"remove_default_node_pool": True}, "update", CLUSTER, **marks))
    )
    assert review.stops() == stops
    assert not review.stops([CLUSTER])
    assert ("default pool would be deleted" in findings.text(review.findings)) == stops


@pytest.mark.parametrize(
    "setting",
    [
        {"enable_shielded_nodes": True},
        {"node_pool_defaults": [{"node_config_defaults": [{"gcfs_config": [{"enabled": True}]}]}]},
    ],
)
def test_a_setting_of_the_cluster_rolls_every_pool(setting):
    before = {"node_pool": [gke(), gke() | {"node_count": 1}]}
    pool = only(entry(before, before | setting, address=CLUSTER))
    assert (pool.effect, pool.nodes) == ("roll", 33)
    assert list(map(shape, pool.rollouts)) == [(12, 29, 32), (3, 2, 4)]


def test_a_setting_that_stays_off_rolls_nothing():
    after = {"network_policy": [{"enabled": False}], "addons_config": [{"http_load_balancing": [{}]}]}
    assert review_plan(plan(entry({"name": "a"}, after, address=CLUSTER))) == ()


def test_a_zone_that_is_swapped_for_another_loses_its_nodes():
    after = gke() | {"node_locations": ["b", "c", "e"]}
    assert only(entry(gke(), after)).notes == ("10 nodes of 30 will be removed.",)


def test_a_new_digitalocean_taint_may_evict():
    after = {"taint": [{"key": "a", "value": "", "effect": "NoExecute"}]}
    pool = only(entry({"taint": []}, after, address="digitalocean_kubernetes_node_pool.a"))
    assert pool.notes == ("A new NoExecute taint evicts the pods that do not tolerate it.",)


@pytest.mark.parametrize(
    ("kind", "setting", "words"),
    [
        ("google_container_cluster", "deletion_protection", "the apply will fail"),
        ("digitalocean_kubernetes_cluster", "destroy_all_associated_resources", "volumes"),
    ],
)
@pytest.mark.parametrize("is_on", [True, False])
def test_what_state_adds_to_a_deletion(kind, setting, words, is_on):
    assert (words in only(entry({setting: is_on}, None, "delete", f"{kind}.a")).notes[-1]) == is_on


def test_a_digitalocean_upgrade_rolls_each_pool_in_turn():
    cluster = {"id": "c", "version": "1", "surge_upgrade": True, "node_pool": [{"actual_node_count": 12}]}
    other = {"cluster_id": "c", "actual_node_count": 3}
    pool = only(
        entry(cluster, cluster | {"version": "2"}, address="digitalocean_kubernetes_cluster.a"),
        entry(other, other, "no-op", "digitalocean_kubernetes_node_pool.b"),
    )
    assert (pool.effect, list(map(shape, pool.rollouts))) == ("roll", [(3, 15, 25)])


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


@pytest.mark.parametrize(
    ("constraint", "problems"), [("~> 7.0", 1), (">= 6.0, < 9", 1), ("8.1.0", 0), (">= 8", 0)]
)
def test_provider_8_takes_a_longer_prefix(constraint, problems):
    configuration = {
        "provider_config": {"google": {"version_constraint": constraint}},
        "root_module": {"resources": [{"address": POOL, "provider_config_key": "google"}]},
    }
    document = plan(entry(None, {"name_prefix": "a" * 20}, "create"), configuration=configuration)
    assert len(review_plan(document)[0].problems) == problems


@pytest.mark.parametrize(
    ("waived", "covers"),
    [
        ("module.m", True),
        (f"module.m.{POOL}", True),
        (f'module.m[0].{POOL}["a"]', True),
        (f'module.m[0].{POOL}["b"]', False),
        ("module.m[1]", False),
        ("module.mm", False),
        (POOL, False),
    ],
)
def test_what_a_waiver_covers(waived, covers):
    change = BROKEN | {"address": f'module.m[0].{POOL}["a"]'}
    pool = only(change, waivers=[(waived, "gke-disk-size"), ("module.m", "name-length")])
    assert (len(pool.waived), len(pool.problems)) == (covers, not covers)


def everything_shown(document):
    review = review_plan(document, time_per_node=timedelta(minutes=9))
    shown = [
        pool_review.terminal(review, width=10_000),
        pool_review.markdown(review),
        findings.text(review.findings),
    ]
    return "\n".join(
        [*shown, *map(findings.question, review.findings), json.dumps(pool_review.as_json(review, ()))]
    )


@pytest.mark.parametrize("side", ["before_sensitive", "after_sensitive"])
@pytest.mark.parametrize(
    "marks", [True, {"node_config": True}, {"node_config": [{"machine_type": True, "labels": True}]}]
)
@pytest.mark.parametrize("actions", ["update", "delete create"])
def test_sensitive_values_decide_but_are_never_shown(side, marks, actions):
    paths = [["node_config", 0, "labels", SECRET], ["node_config", 0, "machine_type"]]
    after = gke(machine_type=f"new {SECRET}", labels={SECRET: SECRET})
    change = entry(gke(machine_type=SECRET), after, actions, replace_paths=paths, **{side: marks})
    pool = only(change)
    assert pool.effect == ("roll" if actions == "update" else "replace")
    assert "label-syntax" in [problem.rule for problem in pool.problems]
    assert "hunter2" not in everything_shown(plan(change))


def test_a_sensitive_value_that_stays_changes_nothing():
    marks = {"node_config": [{"machine_type": True}]}
    pool = only(entry(gke(), gke(tags=["a"]), before_sensitive=marks, after_sensitive=marks))
    assert (pool.effect, fields(pool), pool.rollouts) == ("keep", ["node_config.tags"], ())


def test_a_sensitive_size_gives_no_forecast():
    sized = {"node_count": 777, "initial_node_count": 777}
    change = entry(gke() | sized, gke(machine_type="m") | sized, after_sensitive={"node_count": True})
    assert (only(change).effect, only(change).nodes, only(change).rollouts) == ("roll", None, ())
    assert not {"777", "2,331", "2331"} & set(everything_shown(plan(change)).replace("(", " ").split())


def test_a_sensitive_size_is_not_shown_through_its_unmarked_copy():
    before, address = {"node_count": 77, "actual_node_count": 77}, "digitalocean_kubernetes_node_pool.a"
    assert only(entry(before, None, "delete", address, before_sensitive={"node_count": True})).nodes is None


def test_a_short_list_is_spelled_out():
    (cause,) = only(entry(gke(), gke() | {"node_locations": ["b"]})).causes
    assert cause.change == '["b", "c", "d"] → ["b"]'


def test_a_sensitive_template_is_not_shown_through_its_group():
    template, change = new_template("metadata", {SECRET: "a"}, {SECRET: "b"})
    template["change"] |= {"after_sensitive": {"metadata": True}, "replace_paths": [["metadata", SECRET]]}
    assert only(template, change).causes == (("template.metadata", "(sensitive)"),)


def test_a_sensitive_variable_that_lost_its_mark():
    document = plan(
        entry(gke(), gke(machine_type=f"x-{SECRET}")),
        variables={"m": {"value": {"inner": [SECRET]}}},
        configuration={"root_module": {"variables": {"m": {"sensitive": True}}}},
    )
    assert '"x-(sensitive)"' in everything_shown(document)
    assert "hunter2" not in everything_shown(document)


def test_text_from_a_plan_stays_text():
    hostile = "a\x1b[2J\n```\n<b>%s"
    review = review_plan(
        plan(entry(gke(), gke(machine_type=hostile)), REPLACE | {"address": f'{POOL}["{hostile}"]'})
    )
    assert "\x1b" not in pool_review.terminal(review, color=False) + findings.text(review.findings)
    assert "\x1b[2J" not in pool_review.terminal(review, color=True)
    lines = pool_review.markdown(review).splitlines()
    assert [line for line in lines if line.lstrip().startswith("```")] == ["````text", "````"]


def test_the_terminal_display():
    assert pool_review.terminal(review_plan(plan(ROLL)), color=False, width=80).splitlines() == [
        "Node pools: 1 rolled",
        "",
        "↻ google_container_node_pool.batch  rolls once (GKE pool, 30 nodes)",
        '    node_config.machine_type: "n2-standard-4" → "n2-standard-8"',
        "    forecast (surge 2, unavailable 1): 12 waves, between 29 and 32 nodes",
        "      before  ░░░░░░░░░░░░░░░░░░░░░░░░░░░░░░   30",
        "      wave 1  ░░░░░░░░░░░░░░░░░░░░░░░░░░░░░▒▒▒ 29 to 32",
        "      wave 6  █████████████░░░░░░░░░░░░░░░░▒▒▒ 29 to 32",
        "      wave 12 █████████████████████████████▒▒  29 to 31",
        "      after   ██████████████████████████████   30",
        "              █ new  ░ old  ▒ coming or going",
    ]


@pytest.fixture
def review(tmp_path, capsys):
    def review(content, *flags):
        file = tmp_path / "plan é.json"
        file.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return run(["review", str(file), *flags]), *capsys.readouterr()

    return review


def test_exit_codes(review):
    assert review(plan())[:2] == (0, "Node pools: no changes\n")
    assert review(plan(ROLL))[0] == 0
    code, _, errors = review(plan(REPLACE))
    assert (code, errors.split()[-2:]) == (3, ["--allow-disruption", POOL])
    assert review(plan(REPLACE), "--allow-disruption", POOL)[0] == 3  # It sets both node counts.
    waiver = ["--waive", f"{POOL}=gke-two-node-counts"]
    assert review(plan(REPLACE), *waiver)[0] == 3
    assert review(plan(REPLACE), "--allow-disruption", POOL, *waiver)[0] == 0
    assert review(plan(errored=True))[0] == 1


def test_json_output(review):
    code, out, _ = review(plan(ROLL, BROKEN | {"address": f"{POOL}2"}), "--json", "--time-per-node", "1m")
    rolled, created = json.loads(out)
    assert (code, rolled["address"], rolled["effect"], rolled["problems"]) == (3, POOL, "roll", [])
    assert rolled["forecasts"][0]["seconds"] == 720
    assert (created["effect"], created["problems"][0]["rule"], created["stops"]) == (
        "create",
        "gke-disk-size",
        True,
    )
    assert json.loads(review(plan(), "--json")[1]) == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_plan_as_windows_saves_it(review, encoding):
    assert review((json.dumps(plan(ROLL)) + "\r\n").encode(encoding)) == review(plan(ROLL))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "not valid JSON"),
        (b'{"planned_values": ', "not valid JSON"),
        (b"PK\x03\x04\xff", "own plan file"),
        (b"\xff\xfe\xfd", "not JSON text"),
        pytest.param(b"[" * 200_000, "nests too deeply", id="deep"),
        (b'{"@level":"info"}\n{"@level":"info"}\n', "log of `plan -json`"),
        ([], "not a plan"),
        ({"resource": {}}, "not a plan"),
        ({"format_version": "1.0", "values": {}}, "state, not a plan"),
        (plan(format_version="2.0"), "newer than"),
        (plan(entry({}, {}, "explode")), "resource_changes[0]"),
        (plan(7), "resource_changes[0]"),
    ],
)
def test_a_file_that_is_not_a_plan(review, content, words):
    code, out, errors = review(content)
    assert (code, out) == (1, "")
    assert "plan é.json" in errors
    assert words in errors


def test_a_file_past_the_size_limit(review, monkeypatch):
    monkeypatch.setattr("terraloom.plans.reading.LARGEST_PLAN", 2**20)
    code, _, errors = review(b" " * (2**20 + 1))
    assert (code, "larger than 1 MiB" in errors) == (1, True)


def test_an_absurd_size_gives_no_forecast():
    huge = {"node_count": 10**18}
    assert only(entry(gke() | huge, gke(machine_type="m") | huge)).rollouts == ()


@pytest.mark.parametrize("flags", [["--waive", "a"], ["--waive", "a=gke-disk"], ["--time-per-node", "5"]])
def test_bad_flags(review, flags):
    assert review(plan(), *flags)[0] == 1


@settings(max_examples=300)
@given(st.data())
def test_a_damaged_plan_never_crashes(data):
    cluster = {"node_pool": [gke() | {"name": "default-pool"}], "node_locations": ["b", "c"]}
    settings = {
        "remove_default_node_pool": True,
        "network_policy": [{"enabled": True}],
        "node_locations": ["b"],
    }
    others = [
        entry(gke() | {"taint": [{}], "config": [{}]}, gke(spot=True) | {"version": "2"}, address=f"{kind}.a")
        for kind in (
            "digitalocean_kubernetes_cluster",
            "google_container_aws_node_pool",
            "google_edgecontainer_cluster",
        )
    ]
    entries = [
        ROLL,
        REPLACE,
        *new_template("machine_type"),
        entry(cluster, cluster | settings, address=CLUSTER),
    ]
    document = damaged(data, plan(*entries, *others), "resource_changes")
    try:
        assert everything_shown(document).startswith("Node pools: ")
    except PlanFileError as error:
        assert "resource_changes" in str(error)  # noqa: PT017
