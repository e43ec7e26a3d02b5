"""What the review does for any cloud. Plans from the real providers are in clouds/."""

import json
from datetime import timedelta

import pytest
from damage import damaged
from hypothesis import given, settings, strategies as st
from pool_plans import (
    BROKEN,
    CLUSTER,
    GROUP,
    POOL,
    REPLACE,
    ROLL,
    aks,
    eks,
    entry,
    fields,
    gke,
    group,
    new_template,
    only,
    plan,
    rules,
    update,
    verdicts,
)

from terraloom.cli.display import findings, pool_review
from terraloom.cli.display.markdown import Section, comment
from terraloom.cli.display.reports import pool_pieces
from terraloom.cli.main import run
from terraloom.errors import PlanFileError
from terraloom.plans.findings import WAIVER_NOTE
from terraloom.plans.reading import Plan
from terraloom.pools import review_plan
from terraloom.pools.review.planned import planned_pools

SECRET = "hunter2 hunter2"


def test_null_and_empty_are_the_same():
    assert only(entry(gke(resource_labels=None), gke(resource_labels={}))).effect == "keep"


def test_a_value_that_is_unknown_may_roll():
    pool = only(entry(gke(), gke(machine_type=None), after_unknown={"node_config": [{"machine_type": True}]}))
    assert (pool.effect, pool.causes[0].change) == ("roll", '"n2-standard-4" → (known after apply)')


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
    after = {"name": "other"} if "create" in actions else None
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


def as_markdown(review):
    return comment("", [Section("", list(pool_pieces(review)))])


def everything_shown(document):
    review = review_plan(document, time_per_node=timedelta(minutes=9))
    shown = [
        pool_review.terminal(review, width=10_000),
        as_markdown(review),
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
        entry(gke(), gke(machine_type="x-hunter2Kq9zT")),
        variables={"m": {"value": {"inner": ["hunter2Kq9zT"]}}},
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
    lines = as_markdown(review).splitlines()
    assert [line for line in lines if line.lstrip().startswith("```")] == ["````text", "````"] * 2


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
    template = {"id": "lt", "latest_version": 1, "user_data": "YQ=="}
    link, version = (
        {"launch_template": [{"id": "lt", "version": "1"}]},
        {"launch_template": [{"version": True}]},
    )
    scaled = link | {
        "desired_capacity": 3,
        "instance_refresh": [{"preferences": [{}]}],
        "tag": [{"key": "a"}],
    }
    azure = {"id": aks()["kubernetes_cluster_id"], "default_node_pool": [aks("b")], "location": "l"}
    others += [
        update("aws_launch_template.a", template, {"latest_version": True}, image_id="a"),
        update("aws_eks_node_group.a", eks(**link, taint=[{}]), version, labels={"a": "b"}),
        update("aws_autoscaling_group.a", scaled, version, availability_zones=["a"]),
        update("azurerm_kubernetes_cluster.a", azure, http_proxy_config=[{}]),
        update("azurerm_kubernetes_cluster_node_pool.a", aks(node_taints=["a=b:NoExecute"]), zones=["1"]),
    ]
    document = damaged(data, plan(*entries, *others), "resource_changes")
    try:
        planned_pools(Plan(document))
        assert everything_shown(document).startswith("Node pools: ")
    except PlanFileError as error:
        assert "resource_changes" in str(error)  # noqa: PT017


def test_a_waiver_of_no_rule_warns_and_that_of_a_policy_does_not():
    notes = {POOL: {WAIVER_NOTE: [{"rule": rule} for rule in ("name-lenght", "name-length", "my_policy")]}}
    (finding,) = review_plan(plan(), notes).findings
    assert (finding.address, finding.stops) == (POOL, False)
    assert 'Did you mean "name-length"' in finding.message


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("oci_containerengine_node_pool", {}),
        ("google_container_azure_node_pool", {}),
        ("openstack_containerinfra_nodegroup_v1", {}),
        ("azurerm_linux_virtual_machine_scale_set", {}),
        ("linode_lke_cluster", {"pool": [{"count": 3}]}),
    ],
)
def test_an_unknown_kind_of_pool_is_named(kind, values):
    review = review_plan(plan(update(f"{kind}.a", values | {"size": 1}, size=2)))
    assert (pool_review.summary(review), rules(review[0])) == ("Node pools: 1 not reviewed", ["not-reviewed"])
    assert not review.stops()
    assert only(entry(values | {"size": 1}, None, "delete", f"{kind}.a")).disruptive


@pytest.mark.parametrize(
    "kind", ["google_cloudbuild_worker_pool", "aws_cognito_user_pool", "aws_rds_cluster"]
)
def test_other_pools_are_no_node_pools(kind):
    assert verdicts(update(f"{kind}.a", {"size": 1}, size=2)) == {}


@pytest.mark.parametrize(
    ("change", "field"),
    [
        (update(POOL, gke(), brand_new=True), "brand_new"),
        (update(POOL, gke(), node_config=gke(brand_new=True)["node_config"]), "node_config.brand_new"),
        (update(CLUSTER, {"name": "a"}, brand_new=True), "brand_new"),
        (update(GROUP, group(), brand_new=True), "brand_new"),
        (update("aws_eks_node_group.a", eks(), brand_new=[{}]), "brand_new"),
        (
            update(
                "azurerm_kubernetes_cluster.a", {"default_node_pool": [aks()]}, default_node_pool=[aks(new=1)]
            ),
            "new",
        ),
    ],
)
def test_a_field_that_the_tables_lack_is_named(change, field):
    review = review_plan(plan(change))
    assert pool_review.summary(review) == "Node pools: 1 not reviewed"
    assert [finding.message for finding in review.findings] == [f"{field} changes, and is not reviewed."]


@pytest.mark.parametrize(("cluster", "broken"), [("main", ["name-taken"]), ("other", [])])
def test_creating_first_needs_a_free_name(cluster, broken):
    pool = only(entry(eks(), eks(cluster_name=cluster), "create delete", "aws_eks_node_group.a"))
    assert rules(pool) == broken


def test_a_replacement_that_starts_smaller_says_so():
    pool = only(entry(eks(size=20), eks("b", 3), "create delete", "aws_eks_node_group.a"))
    assert "The new one starts with 3 nodes, where the old one has 20." in pool.notes
