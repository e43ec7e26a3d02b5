"""Run a project's own modules with checks at each place where Python would consume a reference's marker.

A check only refuses: whatever it lets through runs as it would have, in the same frame and on the same line.
`loading` has modules pass through `rewriting`, whose output calls `runtime`. What may take a marker is in
`calls`, and `deciding` says whether a result is the same for every value.
"""

from __future__ import annotations

import os
from collections.abc import Mapping

# "on" in a process that is to be checked; a user may set "off".
SWITCH = "TERRALOOM_CHECKS"
CACHE = "TERRALOOM_CHECKS_CACHE"
STARTUP_FOLDER = os.path.join(os.path.dirname(__file__), "startup")


def with_checks(environment: Mapping[str, str], cache: str | os.PathLike[str]) -> dict[str, str]:
    """An environment in which every Python that has terraloom runs with checks, whatever starts it.

    Rewritten code is kept in the folder `cache`.
    """
    if environment.get(SWITCH) == "off":
        return dict(environment)
    path = os.pathsep.join(filter(None, [STARTUP_FOLDER, environment.get("PYTHONPATH")]))
    return {**environment, SWITCH: "on", CACHE: os.fspath(cache), "PYTHONPATH": path}
