"""`terraloom debug`."""

import platform
import sys

from terraloom._version import __version__
from terraloom.cli import options
from terraloom.cli.display.terminal import echo, echo_json
from terraloom.errors import TerraloomError
from terraloom.project import Settings, find_settings


@options.Json.command("debug")
def command(given: options.Json) -> None:
    """Print versions and settings, for a bug report."""
    facts = {
        "terraloom": __version__,
        "python": f"{platform.python_version()} ({sys.executable})",
        "platform": platform.platform(),
    }
    # A report is wanted most when something is broken, so failures are facts too.
    try:
        settings = find_settings()
    except TerraloomError as error:
        facts["settings"] = f"unusable: {error}"
    else:
        facts |= _project_facts(settings)
    if given.as_json:
        echo_json(facts)
    else:
        echo("\n".join(f"{name}: {value}" for name, value in facts.items()))


def _project_facts(settings: Settings) -> dict[str, str]:
    from terraloom.engine import find_engine

    try:
        engine = find_engine(settings)
        described = f"{engine.title} {engine.version} ({engine.path})"
    except TerraloomError as error:
        described = f"unusable: {error.message}"
    providers = (" ".join(filter(None, (each.source, each.version))) for each in settings.providers)
    return {
        "engine": described,
        "settings": settings.file or "none",
        "output": settings.output,
        "providers": ", ".join(providers) or "none",
    }
