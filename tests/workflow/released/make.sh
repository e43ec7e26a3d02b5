#!/usr/bin/env bash
# Writes project.zip: a project as the first release (commit f451119) leaves it. Needs that `terraloom` on PATH.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
cd "$(mktemp -d)"
echo '[tool.terraloom]' >pyproject.toml
cat >main.py <<'END'
import os

from terraloom import App, DataResource, LocalBackend, TerraformStack, TerraformVariable

app = App()
base, web, inside, saved = (TerraformStack(app, name) for name in ("base", "web", "inside", "saved"))
DataResource(web, "site", input=DataResource(base, "network").id)
LocalBackend(inside, path="inside.tfstate")
DataResource(inside, "thing")
LocalBackend(saved, path="../../../saved.tfstate")
DataResource(saved, "thing", input=TerraformVariable(saved, "size", default="small").value)
if "GONE" in os.environ:
    DataResource(TerraformStack(app, "gone"), "thing")
app.synth()
END
export TERRAFORM_BINARY_NAME=tofu
TF_WORKSPACE=prod terraloom deploy base web --auto-approve
GONE=1 terraloom deploy '*' --auto-approve
terraloom plan saved --var size=large --out large.tfplan
find . -type f ! -name '*.tfplan' -exec sed -i "s|$PWD|/ROOT|g" {} +
find . -name '*.backup' -delete
python -m zipfile -c "$here/project.zip" .
