"""The lines at the foot of a terminal that show what each stack is doing now."""

import io
import time
from collections.abc import Iterator, Mapping
from typing import IO, TextIO, cast

from rich.console import Console, RenderableType
from rich.live import Live
from rich.segment import Segment, Segments
from rich.table import Table
from rich.text import Text

from terraloom.cli.display.plan_text import short_name
from terraloom.cli.display.terminal import printable, wants_colour, write
from terraloom.workflow.model.results import Progress, StackPlan

_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_BAR_WIDTH = 20
_MOST_PER_STACK = 5


class _Screen(io.TextIOBase):
    """A stream for rich that, like all our output, outlives the terminal."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        write(self._stream, text)
        return len(text)


class _Activity:
    def __init__(self, phase: str) -> None:
        self.phase = phase
        self.since = time.monotonic()
        self.done = 0
        self.in_flight: dict[tuple[str, str], tuple[Progress, float]] = {}


class LiveDisplay:
    def __init__(self, stream: TextIO, verbs: Mapping[str, tuple[str, str]]) -> None:
        self._verbs = verbs
        self._stacks: dict[str, _Activity] = {}
        self._steps: dict[str, int] = {}
        self._console = Console(
            file=cast(IO[str], _Screen(stream)),
            force_terminal=True,
            color_system="standard" if wants_colour(stream) else None,
        )
        self._live = Live(
            console=self._console,
            get_renderable=self._render,
            transient=True,
            refresh_per_second=8,
            redirect_stdout=False,
            redirect_stderr=False,
        )

    def resume(self) -> None:
        self._live.start()

    def pause(self) -> None:
        self._live.stop()

    def write_above(self, text: str) -> None:
        # As one segment, because it is styled already, and laying out a long plan would be slow.
        self._console.print(Segments([Segment(text)]), end="", crop=False)

    def expect(self, plan: StackPlan) -> None:
        weights = {"replace": 2, "move": 0, "import": 0, "forget": 0}
        self._steps[plan.stack] = sum(weights.get(change.action, 1) for change in plan.changes)

    def phase(self, stack: str, name: str) -> None:
        if name:
            self._stacks[stack] = _Activity(name)
        else:
            self._stacks.pop(stack, None)

    def progress(self, event: Progress) -> None:
        activity = self._stacks[event.stack]
        if event.state == "started":
            activity.in_flight[event.address, event.action] = (event, time.monotonic())
        elif event.state in ("done", "failed"):
            activity.in_flight.pop((event.address, event.action), None)
            activity.done += 1

    @property
    def _name_width(self) -> int:
        return max(self._console.width - _BAR_WIDTH - 22, 10)

    def _render(self) -> RenderableType:
        table = Table.grid(padding=(0, 2))
        table.add_column(no_wrap=True, max_width=self._name_width)
        table.add_column(no_wrap=True)
        table.add_column(no_wrap=True, justify="right", style="dim")
        # Copies, because the stacks' own threads change these meanwhile.
        for name, activity in list(self._stacks.items()):
            for row in self._rows(name, activity, time.monotonic()):
                table.add_row(*row)
        return table

    def _rows(self, name: str, activity: _Activity, now: float) -> Iterator[tuple[Text, Text, str]]:
        title = Text.assemble(
            (_SPINNER[int(now * 8) % len(_SPINNER)], "cyan"), " ", (printable(name), "bold")
        )
        status = Text(activity.phase)
        if activity.phase == "applying" and (steps := self._steps.get(name)):
            done = min(activity.done, steps)
            filled = _BAR_WIDTH * done // steps
            status = Text.assemble(
                ("━" * filled, "green"), ("─" * (_BAR_WIDTH - filled), "dim"), f" {done}/{steps}"
            )
        yield title, status, _elapsed(now - activity.since)
        in_flight = list(activity.in_flight.values())
        for event, since in in_flight[:_MOST_PER_STACK]:
            label = printable(short_name(event).removeprefix(f"{name}/"))
            # Its end tells one resource from another, so its start gives way.
            room = self._name_width - 4
            label = label if len(label) <= room else f"…{label[1 - room :]}"
            doing = self._verbs.get(event.action, (event.action,))[0]
            yield Text(f"    {label}"), Text(doing), _elapsed(now - since)
        if len(in_flight) > _MOST_PER_STACK:
            yield Text(f"    and {len(in_flight) - _MOST_PER_STACK} more", "dim"), Text(), ""


def _elapsed(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes}m{rest:02}s" if minutes else f"{rest}s"
