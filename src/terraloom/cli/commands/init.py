"""`terraloom init`."""

from pathlib import Path

import click

from terraloom.cli.display.terminal import echo


@click.command("init")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), default=".")
@click.option("--project-name", default="", help="For pyproject.toml.  [default: the folder's name]")
@click.option("--project-description", default="", help="For pyproject.toml.")
@click.option(
    "--provider",
    "--providers",
    "providers",
    metavar="[NAMESPACE/]NAME[@CONSTRAINT]",
    multiple=True,
    help="Start on the project's own bindings for a provider, pinned to its newest allowed release.",
)
@click.option(
    "--from-terraform-project",
    "source",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Start from the HCL in this folder.",
)
# CDKTF's own, so that scripts written for it still run.
@click.option("--template", type=click.Choice(["python", "python-pip"]), hidden=True, expose_value=False)
@click.option("--local", "--no-enable-crash-reporting", is_flag=True, hidden=True, expose_value=False)
@click.option("--enable-crash-reporting", is_flag=False, flag_value="true", hidden=True, expose_value=False)
@click.option("--providers-force-local", is_flag=True, hidden=True, expose_value=False)
@click.option("--cdktf-version", "--dist", "--tfe-hostname", hidden=True, expose_value=False)
def command(
    folder: Path,
    project_name: str,
    project_description: str,
    providers: tuple[str, ...],
    source: Path | None,
) -> None:
    """Start a project in FOLDER, or here."""
    if source:
        from terraloom.cli.commands.convert import convert_and_report

        convert_and_report(source, folder)
        if providers:
            from terraloom.cli.commands.provider import add_to
            from terraloom.project import find_settings

            add_to(find_settings(folder), providers, force_local=True)
        return
    from terraloom.cli.commands.get import show_binding
    from terraloom.workflow.setup.providers import parse_provider
    from terraloom.workflow.setup.scaffold import create_project

    wanted = [parse_provider(each) for each in providers]
    echo(
        f"Wrote {', '.join(create_project(folder, project_name, project_description, wanted, show_binding))}."
    )
    echo(f"\nNext, in {folder}:" if folder != Path() else "\nNext:")
    echo("  terraloom deploy          deploy the example, which needs no cloud account")
    echo("  terraloom provider add    get typed classes for a provider")
    echo("  pytest                    run the example's test")
