"""Put every CDKTF program in SHARED/conformance/cases through `migrate`, against its recorded output.

No engine runs: bindings come from the schemas in SHARED/schemas, labelled with the case's release.
"""

import argparse
import fnmatch
import json
import lzma
import shutil
import sys
import tempfile
from pathlib import Path

from terraloom import codegen, schema
from terraloom._support.collector import collector_paused
from terraloom.errors import TerraloomError
from terraloom.migrate import migrate
from terraloom.migrate.output import AssetFile, Stack


class SavedSchemas:
    """Stands in for `get`. Each package is generated once, and linked into every project that lists it."""

    def __init__(self, schemas: Path, folder: Path) -> None:
        self.schemas, self.folder = schemas, folder

    def __call__(self, settings) -> None:
        for source, version, *_ in settings.providers:
            name = source.rpartition("/")[2]
            package = self.folder / str(version) / schema.package_name(name)
            if not package.exists():
                (packed,) = self.schemas.glob(f"{name}-[0-9]*.json.xz")
                with collector_paused():
                    bodies = schema.provider_bodies(json.loads(lzma.decompress(packed.read_bytes())))
                    provider = schema.parse_provider(source, version, bodies[source][1])
                    codegen.generate_provider(provider, package.parent)
            Path(settings.root, settings.imports, package.name).symlink_to(package)


def recorded_output(case: Path, project: Path) -> dict[str, Stack]:
    """Of an archive, the record holds the files and not the bytes."""

    def load(path):
        text = path.read_text(encoding="utf-8")
        return json.loads(text.replace("<CASE>", json.dumps(str(project))[1:-1]))

    manifest = case / "expected-manifest.json"
    extras = load(manifest) if manifest.exists() else {}
    output = {}
    for path in sorted(case.glob("expected/*.json")):
        extra = extras.get(path.stem, {})
        assets = {
            name: AssetFile(None, content) if isinstance(content, dict) else AssetFile(content)
            for name, content in extra.get("assets", {}).items()
        }
        output[path.stem] = Stack(load(path), assets, extra.get("dependencies", []))
    return output


def check(case: Path, scratch: Path, bindings: SavedSchemas) -> tuple[list[str], list[str]]:
    """What is wrong, and the context keys that the case needs."""
    project = scratch / "cases" / case.name
    shutil.copytree(case, project, copy_function=shutil.copyfile, ignore=shutil.ignore_patterns("expected*"))
    try:
        report = migrate(project, against=recorded_output(case, project), dry_run=True, get_bindings=bindings)
    except TerraloomError as error:
        return [str(error)], []
    findings = [*report.blockers, *filter(None, [report.failure]), *report.differences]
    problems = [" ".join([finding.headline, *(finding.values or ())]) for finding in findings]
    if not problems and "main.py" not in [change.name for change in report.changes]:
        problems.append("the program was not rewritten")
    return problems, [key for key, _ in report.needs]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("globs", nargs="*", default=["*"])
    arguments = parser.parse_args()
    cases = [
        case
        for case in sorted((arguments.shared / "conformance" / "cases").iterdir())
        if any(fnmatch.fnmatch(case.name, glob) for glob in arguments.globs)
    ]
    failed, needs = 0, []
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        bindings = SavedSchemas(arguments.shared / "schemas", scratch / "bindings")
        for case in cases:
            problems, keys = check(case, scratch, bindings)
            failed += bool(problems)
            needs += keys
            for problem in problems[:5]:
                print(f"FAIL {case.name}: {problem[:600]}", flush=True)
    habits = "".join(f"; {needs.count(key)} with {key}" for key in sorted(set(needs)))
    print(f"migrated cases: {len(cases) - failed} passed, {failed} failed{habits}")
    return 1 if failed or not cases else 0


if __name__ == "__main__":
    sys.exit(main())
