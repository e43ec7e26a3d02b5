import gzip
import json
import re

import pytest
from support import ROOT, TOOLS, run

from terraloom.plans.reading import Plan
from terraloom.plans.stateful import HOLDS, review_data_loss


def is_stopped(kind, actions="delete", **before):
    change = {"actions": actions.split(), "before": {"id": "1", **before}}
    plan = Plan({"resource_changes": [{"address": f"{kind}.a", "type": kind, "change": change}]})
    return bool(list(review_data_loss(plan, notes={})))


@pytest.mark.parametrize(
    "actions", ["delete", "delete create", "create delete", "update", "forget", "create forget"]
)
def test_only_destroying_loses_data(actions):
    assert is_stopped("aws_s3_bucket", actions) == ("delete" in actions)
    assert not is_stopped("aws_s3_bucket_policy", actions)


def test_some_types_lose_data_only_with_some_settings():
    assert not is_stopped("google_sql_database", deletion_policy="ABANDON")
    assert not is_stopped("aws_cloudwatch_log_group", skip_destroy=True)
    assert [is_stopped("aws_ssm_parameter", type=each) for each in ("String", "SecureString")] == [
        False,
        True,
    ]
    manifests = ({"kind": each} for each in ("Service", "Namespace"))
    assert [is_stopped("kubernetes_manifest", manifest=each) for each in manifests] == [False, True]


def check_table(provider, resources):
    """Each type in the table exists. So does none outside it that guards itself as stores of data do."""
    assert {name for name in HOLDS if name.startswith(f"{provider}_")} - resources.keys() == set()
    stores = re.compile(r"_(bucket|cluster|database|dataset|disk|namespace|table|vault|volume)$")
    guards = {"deletion_protection", "deletion_protection_enabled", "force_destroy", "skip_final_snapshot"}
    guarded = {
        name
        for name, schema in resources.items()
        if stores.search(name) and guards & schema["block"].get("attributes", {}).keys()
    }
    # The pool review has the first two. A global cluster only joins the clusters that hold the data.
    others = guarded - HOLDS.keys() - {"google_container_cluster", "aws_eks_cluster"}
    assert [name for name in others if not name.endswith("_global_cluster")] == []


@pytest.mark.parametrize(("file", "provider"), [("google-beta", "google"), ("digitalocean", "digitalocean")])
def test_the_table_agrees_with_the_bundled_schemas(file, provider):
    document = json.loads(gzip.decompress((ROOT / "schemas" / f"{file}.json.gz").read_bytes()))
    (schema,) = document["provider_schemas"].values()
    check_table(provider, schema["resource_schemas"])


@pytest.mark.slow
@pytest.mark.parametrize(
    "source", ["hashicorp/aws", "hashicorp/azurerm", "hashicorp/kubernetes", "hashicorp/postgresql"]
)
def test_the_table_agrees_with_the_real_providers(source, tmp_path, monkeypatch):
    monkeypatch.setenv("TF_CLI_CONFIG_FILE", str(TOOLS / "slow" / "mirror.tfrc"))
    provider = source.partition("/")[2]
    required = {"terraform": {"required_providers": {provider: {"source": source}}}}
    (tmp_path / "main.tf.json").write_text(json.dumps(required))
    run("tofu", "init", cwd=tmp_path)
    document = json.loads(run("tofu", "providers", "schema", "-json", cwd=tmp_path))
    (schema,) = document["provider_schemas"].values()
    check_table(provider, schema["resource_schemas"])
