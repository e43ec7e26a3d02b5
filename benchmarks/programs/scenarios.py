"""`scenarios.py NAME SIZE`: the same programs on terraloom and, with PEER=1, on CDK Terrain."""

import importlib
import os
import sys

if PEER := os.environ.get("PEER"):
    import cdktn as tf
    from constructs import Construct
else:
    import terraloom as tf
    from terraloom import Construct


def bindings(module):
    return importlib.import_module(
        f"{'cdktn_provider_google' if PEER else 'terraloom.providers.google'}.{module}"
    )


def clusters(app, stacks, pools):
    provider, cluster, pool = map(bindings, ("provider", "container_cluster", "container_node_pool"))
    for number in range(stacks):
        stack = tf.TerraformStack(app, f"region-{number}")
        provider.GoogleProvider(stack, "google", project="acme")
        main = cluster.ContainerCluster(stack, "main", name=f"main-{number}", initial_node_count=1)
        for index in range(pools):
            pool.ContainerNodePool(
                Construct(stack, f"tenant-{index}"),
                "nodes",
                cluster=main.name,
                name_prefix=f"t{index}-",
                node_locations=["europe-west4-a", "europe-west4-b"],
                autoscaling={"total_min_node_count": 0, "total_max_node_count": 3 + index % 40},
                node_config={
                    "machine_type": ("e2-medium", "n2d-highmem-4", "c3-standard-8")[index % 3],
                    "service_account": f"nodes-{index}@{main.project}.iam.gserviceaccount.com",
                    "tags": [f"tenant-{index}", "gke"],
                    "resource_labels": {"cost-center": f"cc{index % 17}", "cluster": main.name},
                    "kubelet_config": {"cpu_manager_policy": "static", "pod_pids_limit": 4096},
                    "gcfs_config": {"enabled": index % 2 == 0},
                },
                timeouts={"update": "90m"},
            )


def wide(app, size):
    clusters(app, 1, size)


def stacks(app, size):
    clusters(app, size, 5)


def deep(app, size):
    stack = tf.TerraformStack(app, "main")
    for tower in range(size):
        scope = Construct(stack, f"tower{tower}")
        for level in range(100):
            scope = Construct(scope, f"level{level}")
            tf.TerraformLocal(scope, "name", f"{tower}/{level}")


def calls(app, size):
    """Five function calls for each step of the size."""
    stack = tf.TerraformStack(app, "main")
    cidr = tf.TerraformVariable(stack, "cidr", type="string").string_value
    for index in range(size // 5):
        subnet = tf.Fn.cidrsubnet(cidr, 12, index)
        label = tf.Fn.lower(tf.Fn.format("%s-%s", [f"net{index}", tf.Fn.replace(subnet, "/", "-")]))
        tf.TerraformLocal(stack, f"net{index}", {"host": tf.Fn.cidrhost(subnet, 1), "label": label})


def cross(app, size):
    producer, consumer = tf.TerraformStack(app, "producer"), tf.TerraformStack(app, "consumer")
    for index in range(size):
        source = tf.DataResource(producer, f"source{index}")
        tf.TerraformLocal(consumer, f"copy{index}", source.id)


def assets(app, size):
    stack = tf.TerraformStack(app, "main")
    tf.TerraformAsset(stack, "site", path=os.path.abspath(f"site{size}"))
    tf.TerraformAsset(stack, "bundle", path=os.path.abspath(f"site{size}"), type=tf.AssetType.ARCHIVE)


def unit_tests(app, size):
    for _ in range(size):
        scratch = tf.Testing.app()
        clusters(scratch, 1, 5)
        text = tf.Testing.synth(scratch.node.children[0])
        assert tf.Testing.to_have_resource_with_properties(
            text, "google_container_node_pool", {"name_prefix": "t3-"}
        )


app = tf.App()
globals()[sys.argv[1]](app, int(sys.argv[2]))
app.synth()
