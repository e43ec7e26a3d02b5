"""What the project's environment has installed: prebuilt providers, and libraries built on the old tool."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from terraloom.migrate.import_map import CORE, Use, split_bindings
from terraloom.migrate.notices import Notice
from terraloom.migrate.sources import is_environment, is_old_bindings

_BUILT_ON_IT = re.compile(r"(?i)(?:cdktf|cdktn|constructs|jsii)(?![\w.-])(?!.*\bextra\b)")
_BY_NAME = re.compile(r"(?:^|_)(?:cdktf|cdktn|cdk8s|aws_cdk)")


class Environment:
    """The virtual environments in the project's folder, and the one that runs this command."""

    def __init__(self, root: Path) -> None:
        own = [folder for folder in sorted(root.iterdir()) if is_environment(folder)]
        patterns = ("lib/python*/site-packages", "Lib/site-packages")
        self._folders = [found for folder in own for pattern in patterns for found in folder.glob(pattern)]
        self._folders += [Path(entry) for entry in sys.path if entry.endswith("-packages")]

    def _distribution(self, package: str) -> metadata.Distribution | None:
        found = metadata.distributions(name=package, path=[str(folder) for folder in self._folders])
        return next(iter(found), None)

    def prebuilt_release(self, package: str) -> tuple[str, str] | None:
        """The provider's source and version, from the title of the package's description."""
        distribution = self._distribution(package)
        text = distribution.read_text("METADATA") if distribution else None
        found = re.search(r"prebuilt bindings for (\S+) provider version (\d\S*)", text or "")
        return (found[1], found[2]) if found else None

    def _is_construct_library(self, package: str) -> bool:
        if _BY_NAME.search(package) or any(is_old_bindings(folder / package) for folder in self._folders):
            return True
        distribution = self._distribution(package)
        return any(map(_BUILT_ON_IT.match, (distribution and distribution.requires) or []))

    def construct_libraries(self, uses: Iterable[Use], own_names: set[str]) -> list[Notice]:
        """One notice for each imported library that needs the old tool."""
        first: dict[str, Use] = {}
        for use in uses:
            first.setdefault(use.name.partition(".")[0], use)
        known = {"", "jsii", "terraloom", *CORE, *sys.stdlib_module_names, *own_names}
        return [
            Notice(
                f"{package} is a construct library that needs the old tool, so it cannot run on terraloom.",
                "Copy its source into the project if it is Python, or write the constructs that you use "
                "from it, with the same ids. Then migrate.",
                use.place,
            )
            for package, use in first.items()
            if package not in known
            and not split_bindings(package, "")
            and self._is_construct_library(package)
        ]
