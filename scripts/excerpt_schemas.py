"""Write the few aws and azurerm resources that pools use, without descriptions, for the three-clouds example.

It needs `install_engines.py --slow`. With the excerpt, the demo and the quick tests need neither provider.
"""

import gzip
import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
EXCERPT = ROOT / "examples" / "three_clouds" / "schema.json.gz"
RESOURCES = ("aws_eks_node_group", "aws_launch_template", "azurerm_kubernetes_cluster_node_pool")


def whole_schemas() -> Any:
    providers = {name: {"source": f"hashicorp/{name}"} for name in ("aws", "azurerm")}
    environment = os.environ | {"TF_CLI_CONFIG_FILE": str(ROOT / ".tools" / "slow" / "mirror.tfrc")}
    with tempfile.TemporaryDirectory() as folder:
        configuration = {"terraform": {"required_providers": providers}}
        Path(folder, "main.tf.json").write_text(json.dumps(configuration), encoding="utf-8")
        for arguments in (["init"], ["providers", "schema", "-json"]):
            output = subprocess.check_output(
                [ROOT / ".tools/bin/tofu", *arguments], cwd=folder, env=environment
            )
    return json.loads(output)


def structure(value: Any) -> Any:
    if type(value) is not dict:
        return value
    # A field may be named "description" too, and is then an object.
    prose = [key for key in ("description", "description_kind") if type(value.get(key)) is str]
    return {key: structure(inner) for key, inner in value.items() if key not in prose}


def excerpt(document: Any) -> Any:
    providers = {
        source: {
            "provider": schema["provider"],
            "resource_schemas": {
                name: one for name, one in schema["resource_schemas"].items() if name in RESOURCES
            },
        }
        for source, schema in document["provider_schemas"].items()
    }
    return structure(document | {"provider_schemas": providers})


if __name__ == "__main__":
    EXCERPT.write_bytes(gzip.compress(json.dumps(excerpt(whole_schemas()), sort_keys=True).encode(), mtime=0))
