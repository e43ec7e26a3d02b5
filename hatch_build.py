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
    from terraloom.codegen import current_origin, generate_provider, generated_packages, remove_package
    from terraloom.schema import package_name, read_schemas

    output = ROOT / "src" / "terraloom" / "providers"
    files = {path.name.removesuffix(".json.gz"): path for path in sorted(ROOT.glob("schemas/*.json.gz"))}
    origin = {"schemas": hashlib.sha256(b"".join(path.read_bytes() for path in files.values())).hexdigest()}
    packages = {output / package_name(name) for name in files}
    for package in generated_packages(output).keys() - packages:
        remove_package(package)
    if not all(origin.items() <= (current_origin(package) or {}).items() for package in packages):
        providers = {name: read_schemas(path)[0] for name, path in files.items()}
        for name, provider in providers.items():
            stable = providers.get(name.removesuffix("-beta")) if name.endswith("-beta") else None
            generate_provider(provider, output, origin, beside=stable)


if __name__ == "__main__":
    generate_bundled_bindings()
else:
    from hatchling.builders.hooks.plugin.interface import BuildHookInterface

    class BundledBindings(BuildHookInterface):
        def initialize(self, version: str, build_data: dict[str, Any]) -> None:
            generate_bundled_bindings()
