"""`terraloom migrate`."""

from __future__ import annotations

from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING

import click

from terraloom.cli.display.terminal import echo
from terraloom.errors.wording import counted

if TYPE_CHECKING:
    from terraloom.migrate import Notice, Report

# By context key: what it is, and how to do without it.
_HABITS = {
    "terraloom:strings": (
        "Template mode, in which strings and default providers mean what they did in CDKTF, is needed by",
        "To do without it, wrap each string in template(...) or literal(...), and check the plan.",
    ),
    "terraloom:files": (
        "CDKTF's paths for assets and local modules are needed by",
        "To do without them, remove the setting and check the plan: whatever holds such a path changes once.",
    ),
    "terraloom:cross-stack-secrets": (
        "Secrets from other stacks stay unmarked, as in CDKTF, because marking them would change the plan of",
        "terraloom hides them, but the engine's own plans show them. To mark them, remove the setting and "
        "deploy: values stay as they are.",
    ),
}
_AFTER_DIFFERENCES = (
    "Make the edits and run this again, or take the differences with --accept-changes.\n"
    "If the program or its environment has changed since the old tool last ran, synthesize with that first."
)
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}
_MOST_ALIKE = 3


@click.command("migrate")
@click.option(
    "--against",
    type=click.Path(path_type=Path, file_okay=False),
    metavar="DIR",
    help="The old tool's output to compare with.  [default: the project's output folder]",
)
@click.option("--dry-run", is_flag=True, help="Run the proof and show the diff, but change nothing.")
@click.option("--app", "-a", metavar="COMMAND", help="Run the app with this command during the proof.")
@click.option(
    "--provider",
    "releases",
    multiple=True,
    metavar="SOURCE@VERSION",
    help="Move a provider to this release, if the old one cannot be had.",
)
@click.option("--accept-changes", is_flag=True, help="Write the project even if its configuration differs.")
@click.pass_context
def command(
    ctx: click.Context,
    against: Path | None,
    dry_run: bool,
    app: str | None,
    releases: tuple[str, ...],
    accept_changes: bool,
) -> None:
    """Move a CDKTF project here, and prove that nothing changes.

    The project is rewritten in a scratch copy and compared with the old tool's output. Your files are
    written only if the two are the same.
    """
    from terraloom.migrate import migrate

    report = migrate(
        against=against, app=app, releases=releases, dry_run=dry_run, accept_changes=accept_changes
    )
    if report.is_proven and not report.stacks and not report.changes:
        echo("Nothing to migrate: the project uses terraloom already.")
        return
    if dry_run:
        for line in (line for change in report.changes for line in change.diff()):
            echo(line, _DIFF_STYLES.get(line[:1], ""))
    _show_problems(report)
    if report.is_written or report.is_proven:
        _show_result(report)
    else:
        _show_notices([note for note in report.notes if note.place.line], "\nAlso:")
        echo("\nNothing was changed.", "red", err=True)
        if report.differences:
            echo(_AFTER_DIFFERENCES, err=True)
        ctx.exit(1)


def _show_problems(report: Report) -> None:
    _show_notices(report.blockers, "This cannot be moved:")
    _show_notices([report.failure] if report.failure else [], "The rewritten app stops:")
    _show_notices(report.edits, f"{counted(len(report.edits), 'line')} would stop the rewritten app:")
    _show_notices(
        report.differences, f"{counted(len(report.differences), 'difference')} from the old output:"
    )


def _show_notices(notices: list[Notice], title: str) -> None:
    """A line in a loop can give thousands that are alike, and a few of those say it all."""
    if notices:
        echo(title, "bold", err=True)
    for alike in _grouped(notices):
        for notice in alike[:_MOST_ALIKE]:
            _show_notice(notice)
        if rest := alike[_MOST_ALIKE:]:
            echo(f"    The same goes for {len(rest)} more, from {rest[0].construct} on.", err=True)


def _grouped(notices: list[Notice]) -> list[list[Notice]]:
    groups: dict[object, list[Notice]] = {}
    for notice in notices:
        groups.setdefault((notice.place, notice.field, notice.message), []).append(notice)
    return list(groups.values())


def _show_notice(notice: Notice) -> None:
    echo(f"\n{notice.headline}", "yellow", err=True)
    if notice.values:
        echo(f"    CDKTF:     {notice.values[0]}\n    terraloom: {notice.values[1]}", err=True)
    if notice.fix:
        echo(indent(notice.fix, "    "), err=True)


def _show_result(report: Report) -> None:
    stacks = counted(len(report.stacks), "stack")
    if report.is_proven:
        echo(f"Proven: terraloom writes the same configuration as the old tool, for {stacks}.", "green")
    else:
        echo("\nThe differences were accepted. Read the next plan with care.", "yellow")
    echo(f"\n{'Changed' if report.is_written else 'Would change'}:")
    for change in report.changes:
        echo(f"  {change.name}")
    if providers := [provider for provider in report.providers if provider.version]:
        is_moved = any(provider.is_chosen for provider in providers)
        echo("\nProviders:" if is_moved else "\nProviders, on the releases that they were on:")
        for provider in providers:
            how = ("bundled" if provider.bundled else "generated") + ", as you chose" * provider.is_chosen
            echo(f"  {provider.source} {provider.version} ({how})")
        if is_moved:
            echo(
                "Another release may plan changes for the same configuration. Read the next plan with care.",
                "yellow",
            )
    for (key, value), lines in report.needs.items():
        what, way_out = _HABITS[key]
        echo(f"\n{what}:")
        for first, *rest in _grouped(lines):
            echo(f"  {first.headline}" + (f" (and {len(rest)} more)" if rest else ""))
        echo(f'The context in cdktf.json {"has" if report.is_written else "would get"} "{key}": "{value}".')
        for advice in dict.fromkeys([line.fix or way_out for line in lines] or [way_out]):
            echo(advice)
    for note in report.notes:
        echo(f"\nNote: {note.headline} {note.fix}")
    if report.is_written:
        echo("\nNext: install the project's packages, and run `terraloom plan '*'`.")
    else:
        echo("\nThis was a dry run, so nothing was changed.")
