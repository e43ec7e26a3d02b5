"""Generate the bundled bindings from schemas/, as a build hook or with `python hatch_build.py`."""

from __future__ import annotations

import hashlib
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent


def generate_bundled_bindings() -> None:
    # The generator is part of the package being built, and needs only the standard library.
    sys.path.insert(0, str(ROOT / "src"))
    from terraloom.codegen import current_origin, generate_provider, read_stamp, remove_package
    from terraloom.schema import package_name, read_schemas

    output = ROOT / "src" / "terraloom" / "providers"
    schemas = {
        output / package_name(path.name.removesuffix(".json.gz")): path
        for path in ROOT.glob("schemas/*.json.gz")
    }
    for package, path in schemas.items():
        digest = hashlib.sha256(path.read_bytes()).hexdigest()
        if (current_origin(package) or {}).get("schema") != digest:
            (provider,) = read_schemas(path)
            generate_provider(provider, output, {"schema": digest})
    for package in set(output.iterdir()) - set(schemas):
        if read_stamp(package):
            remove_package(package)


if __name__ == "__main__":
    generate_bundled_bindings()
else:
    from hatchling.builders.hooks.plugin.interface import BuildHookInterface

    class BundledBindings(BuildHookInterface):
        def initialize(self, version: str, build_data: dict[str, Any]) -> None:
            generate_bundled_bindings()
