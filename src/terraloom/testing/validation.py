"""The one helper that needs an engine."""

from __future__ import annotations

import os

from terraloom.engine import find_engine
from terraloom.project import find_settings
from terraloom.project.manifest import read_manifest


def is_valid(outdir: str) -> bool:
    """Whether the engine validates every stack in an output folder. Raises `EngineError` with no engine."""
    engine = find_engine(find_settings())
    for stack in read_manifest(outdir)["stacks"].values():
        folder = os.path.join(outdir, stack["workingDirectory"])
        for command in (("init", "-input=false", "-backend=false"), ("validate",)):
            if engine.call(folder, *command).code:
                return False
    return True
