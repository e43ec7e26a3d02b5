"""Small CDKTF projects for the migration tests, each with the output that the old tool writes for it."""

import json
import os
from textwrap import dedent

SETTINGS = """{
  "language": "python",
  "app": "python main.py",
  "projectId": "0",
  "terraformProviders": [],
  "codeMakerOutput": "imports",
  "context": {}
}
"""
HEAD = """\
from cdktf import App, DataResource, Fn, TerraformOutput, TerraformStack, TerraformVariable
app = App()
stack = TerraformStack(app, "web")
"""


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else dedent(content).encode())


def write_output(root, stacks, folder="cdktf.out", home=None):
    """`stacks` holds each configuration, apart from its default backend."""
    entries = {}
    for name, config in stacks.items():
        backend = {"local": {"path": os.path.join(home or root, f"terraform.{name}.tfstate")}}
        whole = {
            "//": {"metadata": {"backend": "local", "stackName": name, "version": "0.21.0"}, "outputs": {}},
            **config,
            "terraform": {"backend": backend, **config.get("terraform", {})},
        }
        write(root / folder, {f"stacks/{name}/cdk.tf.json": json.dumps(whole, indent=2)})
        entries[name] = {
            "name": name,
            "synthesizedStackPath": f"stacks/{name}/cdk.tf.json",
            "dependencies": [],
        }
    write(root / folder, {"manifest.json": json.dumps({"version": "0.21.0", "stacks": entries})})


def project(root, body, config, head=HEAD):
    """One stack, `web`. With the usual head, the body starts on line 4."""
    write(root, {"cdktf.json": SETTINGS, "main.py": f"{head}{dedent(body).lstrip()}\napp.synth()\n"})
    write_output(root, {"web": config})
    return root


def outputs(**values):
    return {"output": {name: {"value": value} for name, value in values.items()}}


def with_provider(name, version, config=None, settings=None):
    required = {name: {"source": f"hashicorp/{name}", "version": version}}
    return {
        "provider": {name: [settings or {}]},
        "terraform": {"required_providers": required},
        **(config or {}),
    }


def lock(source, version, host="registry.opentofu.org"):
    return f'provider "{host}/{source}" {{\n  version = "{version}"\n}}\n'


def snapshot(root):
    return {str(path.relative_to(root)): path.is_file() and path.read_bytes() for path in root.rglob("*")}
