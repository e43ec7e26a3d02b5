"""Plans of node pools in the engines' format, built by hand."""

from terraloom.pools import review_plan

POOL = "google_container_node_pool.batch"
GROUP = "google_compute_region_instance_group_manager.web"
TEMPLATE = "projects/acme/global/instanceTemplates/web-1"
CLUSTER = "google_container_cluster.a"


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


def rules(pool):
    return [finding.rule for finding in (*pool.problems, *pool.warnings)]


def verdicts(*entries, **more):
    """Each reviewed pool's effect and rules, by the last part of its name."""
    review = review_plan(plan(*entries, **more))
    return {pool.name.rpartition(".")[2]: (pool.effect, *rules(pool)) for pool in review}


def configured(*resources, **more):
    """The `configuration` of a plan, from each resource's address and what is written for it."""
    return {"root_module": {"resources": [{"address": address, **own} for address, own in resources], **more}}


def eks(name="a", size=6, **fields):
    return {
        "arn": f"arn:aws:eks:eu-west-1:123:nodegroup/main/{name}",
        "cluster_name": "main",
        "node_group_name": name,
        "version": "1.33",
        "subnet_ids": ["a", "b"],
        "scaling_config": [{"min_size": 0, "desired_size": size, "max_size": 100}],
    } | fields


AKS_ID = "/subscriptions/s/resourceGroups/g/providers/Microsoft.ContainerService/managedClusters/main"


def aks(name="a", **fields):
    own = {"name": name, "kubernetes_cluster_id": AKS_ID, "node_count": 10, "vm_size": "Standard_D4s_v5"}
    return own | {"orchestrator_version": "1.33.1", "os_sku": "Ubuntu"} | fields


def update(address, before, unknown=None, **changes):
    """An update of some fields, or with none a no-op."""
    actions = "update" if changes or unknown else "no-op"
    return entry(before, before | changes, actions, address, after_unknown=unknown or {})
