"""`terraloom provider`."""

from collections.abc import Sequence

import click

from terraloom.cli import options
from terraloom.cli.commands import get
from terraloom.cli.display.terminal import echo, echo_json, echo_table
from terraloom.project import Settings, find_settings

_providers = click.argument("providers", nargs=-1, required=True, metavar="[NAMESPACE/]NAME[@CONSTRAINT]...")


@click.group("provider")
def command() -> None:
    """Add, upgrade and list the project's providers."""


@command.command()
@_providers
@click.option("--force-local", is_flag=True, help="Generate bindings even for a provider that is bundled.")
@click.option("--package", metavar="NAME", help="Add a second version of a provider, as imports/NAME.")
def add(providers: tuple[str, ...], force_local: bool, package: str | None) -> None:
    """List providers in the settings, and generate their bindings."""
    if package and len(providers) > 1:
        raise click.UsageError("--package is for one provider.")
    add_to(find_settings(), providers, force_local=force_local or bool(package), package=package)


def add_to(
    settings: Settings, providers: Sequence[str], *, force_local: bool, package: str | None = None
) -> None:
    from terraloom.workflow.get import bundled_bindings
    from terraloom.workflow.setup.providers import add_providers, parse_provider

    wanted = []
    for each in map(parse_provider, providers):
        if not force_local and not each.version and (bundled := bundled_bindings(each.source)):
            echo(
                f"{each.source} {bundled.version} is bundled, as terraloom.providers.{bundled.package.name}."
            )
            echo("For another version, give a constraint or --force-local.")
        else:
            wanted.append(each._replace(package=package))
    if wanted:
        add_providers(settings, wanted, get.show_binding)


@command.command()
@_providers
def upgrade(providers: tuple[str, ...]) -> None:
    """Move providers to their newest allowed release, bindings and lock files alike."""
    from terraloom.schema import provider_source
    from terraloom.workflow.get.schemas import exact_version
    from terraloom.workflow.setup.providers import parse_provider, upgrade_providers

    settings, wanted = find_settings(), [parse_provider(each) for each in providers]
    upgrade_providers(settings, wanted, get.show_binding)
    for entry in settings.providers:
        is_asked = any(each.source == provider_source(entry.source) and not each.version for each in wanted)
        if is_asked and not entry.package and exact_version(entry.version):
            echo(f"{entry.source} is pinned at {entry.version}. To move it, name a version: NAME@VERSION.")


@options.Json.command("list")
def list_(given: options.Json) -> None:
    """Show each provider's constraint, and the release that its bindings are for."""
    from terraloom.workflow.get import binding_states

    settings = find_settings()
    has_seconds = any(each.package for each in settings.providers)
    rows = [
        {
            "source": each.dependency.source,
            "constraint": each.dependency.version,
            "version": each.version,
            "bindings": each.state,
            **({"package": each.package.name} if has_seconds else {}),
        }
        for each in binding_states(settings)
        if each.kind == "provider"
    ]
    if given.as_json:
        echo_json({"format": 1, "providers": rows})
    elif rows:
        echo_table(
            ("Provider", "Constraint", "Version", "Bindings", *["Package"] * has_seconds),
            [[cell or "" for cell in row.values()] for row in rows],
        )
    else:
        echo("The project lists no providers.")


command.add_command(get.command)
command.add_command(list_)
