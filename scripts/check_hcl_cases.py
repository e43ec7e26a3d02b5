"""Synthesize every conformance case as HCL and as JSON, and hold the two against the real engine.

    python scripts/check_hcl_cases.py SHARED_FOLDER [GLOB ...]

Every stack's HCL must be formatted. Where its providers are in the mirror it must validate as its JSON does,
and where it needs no cloud it must give the same plan.
"""

import fnmatch
import importlib.util
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

TOOLS = Path(__file__).resolve().parent.parent / ".tools"
LOCAL_PROVIDERS = {"random", "local", "null", "tls"}
TEMPLATE_MODE = {"CDKTF_CONTEXT_JSON": '{"terraloom:strings": "template"}'}


def tofu(folder, *arguments):
    return subprocess.run(["tofu", *arguments], cwd=folder, capture_output=True, encoding="utf-8")


def must(folder, *arguments):
    done = tofu(folder, *arguments)
    if done.returncode:
        raise AssertionError(f"tofu {arguments[0]}: {' '.join((done.stdout + done.stderr).split())[:500]}")
    return done.stdout


def plan(folder):
    must(folder, "plan", "-input=false", "-no-color", "-out=plan")
    # The two forms lie in different folders, which `abspath` shows.
    shown = json.loads(must(folder, "show", "-json", "plan").replace(folder.as_posix(), "<folder>"))
    return [shown.get(key) for key in ("variables", "resource_changes", "output_changes")]


def check_stack(as_json, as_hcl):
    """The furthest check that the stack can take. The JSON decides that, and the HCL must then pass it."""
    must(as_hcl, "fmt", "-check", "-diff", "-no-color")
    config = json.loads((as_json / "cdk.tf.json").read_text(encoding="utf-8"))
    providers = config["terraform"].get("required_providers", {})
    # The cases name versions that the mirror lacks, and backends that must not be contacted.
    unpinned = {name: {"source": wanted.get("source", name)} for name, wanted in providers.items()}
    for folder in (as_json, as_hcl):
        settings = {"required_providers": unpinned, "backend": {"local": {"path": "none.tfstate"}}}
        (folder / "check_override.tf.json").write_text(json.dumps({"terraform": settings}))
    calls = [call["source"] for call in config.get("module", {}).values()]
    if not all(source.startswith(("./", "../")) for source in calls):
        return "formatted"
    for step in (("init", "-input=false", "-no-color"), ("validate", "-no-color")):
        if tofu(as_json, *step).returncode:
            return "formatted"
        must(as_hcl, *step)
    states = config.get("data", {}).get("terraform_remote_state", {}).values()
    if providers.keys() - LOCAL_PROVIDERS or any(state["backend"] != "local" for state in states):
        return "validated"
    values = {
        name: sample(body.get("type", ""))
        for name, body in config.get("variable", {}).items()
        if "default" not in body
    }
    for folder in (as_json, as_hcl):
        (folder / "check.auto.tfvars.json").write_text(json.dumps(values))
    try:
        wanted = plan(as_json)
    except AssertionError:
        return "validated"
    if plan(as_hcl) != wanted:
        raise AssertionError("the plans differ")
    return "planned"


def sample(type_):
    return {"number": 16, "bool": True, "list": [], "set": [], "map": {}}.get(type_.partition("(")[0], "dev")


def main(shared, *globs):
    os.environ["PATH"] = os.pathsep.join([str(TOOLS / "bin"), os.environ["PATH"]])
    os.environ.setdefault("TF_CLI_CONFIG_FILE", str(TOOLS / "mirror.tfrc"))
    os.environ["CHECKPOINT_DISABLE"] = "1"
    spec = importlib.util.spec_from_file_location("check", Path(shared, "conformance", "check.py"))
    check = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(check)
    counts = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        bench = check.Workbench(Path(scratch).resolve(), sys.executable, False)
        for case in sorted(path for path in (check.HERE / "cases").iterdir() if path.is_dir()):
            if globs and not any(fnmatch.fnmatch(case.name, glob) for glob in globs):
                continue
            try:
                folder = bench.prepare(case)
                out, stacks = bench.synthesize(folder, TEMPLATE_MODE)
                as_json = out.rename(f"{out}-json")
                bench.synthesize(folder, TEMPLATE_MODE | {"SYNTH_HCL_OUTPUT": "true"})
                for stack in stacks.values():
                    inside = stack["workingDirectory"]
                    counts[check_stack(as_json / inside, out / inside)] += 1
                    counts["with a JSON remainder"] += (out / inside / "untyped.tf.json").exists()
                counts["cases"] += 1
            except (AssertionError, check.Mismatch) as error:
                counts["failed"] += 1
                print(f"FAIL {case.name}: {error}", flush=True)
    valid = counts["validated"] + counts["planned"]
    print(
        f"{counts['cases']} cases passed, {counts['failed']} failed. Stacks: {counts['formatted'] + valid} "
        f"formatted, {valid} valid, {counts['planned']} with the same plan, "
        f"{counts['with a JSON remainder']} with a part left as JSON."
    )
    return 1 if counts["failed"] or not counts["cases"] else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)
