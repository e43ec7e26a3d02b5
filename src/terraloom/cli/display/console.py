"""Show a run as it goes, as plain lines. At a terminal, `live` adds a display of what is in flight."""

from __future__ import annotations

import json
import os
import shlex
import shutil
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Self, TextIO

from terraloom.cli.display import findings, plan_text, pool_review
from terraloom.cli.display.change_text import Line, short_name
from terraloom.cli.display.terminal import is_terminal, paint, printable, table, wants_colour, write
from terraloom.cli.display.value_text import listed
from terraloom.workflow.model.results import Observer, Progress, StackOutput, StackPlan, StackResult

if TYPE_CHECKING:
    from terraloom.cli.display.live import LiveDisplay

# While it happens, and once it has.
VERBS = {
    "create": ("creating", "created"),
    "update": ("updating", "updated"),
    "delete": ("deleting", "deleted"),
    "replace": ("replacing", "replaced"),
    "read": ("reading", "read"),
    "move": ("moving", "moved"),
    "import": ("importing", "imported"),
    "forget": ("forgetting", "forgotten"),
}
# In seconds. During an apply the engine itself speaks every ten.
LONGEST_SILENCE = 15
_HARMLESS = ("read", "open", "renew", "close", "noop")
_RESULT_STYLES = {
    "deployed": "green",
    "destroyed": "green",
    "unchanged": "dim",
    "failed": "red",
    "blocked": "red",
}


class Console(Observer):
    """Use it in a `with` block. If standard output is for another program, all goes to standard error.

    With `summary`, a plan has one line for each resource.
    """

    def __init__(self, *, keep_stdout_clean: bool = False, summary: bool = False) -> None:
        self.out = sys.stderr if keep_stdout_clean else sys.stdout
        self.is_live = is_terminal(self.out) and not os.environ.get("CI") and os.environ.get("TERM") != "dumb"
        self._summary = summary
        self._lock = threading.RLock()
        # Without a live display: what each stack is doing and since when, and when anything was last said.
        self._phases: dict[str, tuple[str, float]] = {}
        self._last_said = time.monotonic()
        self._closed = threading.Event()
        self._live: LiveDisplay | None = None
        self._held: list[tuple[TextIO, str]] | None = None
        self._level = os.environ.get("CDKTF_LOG_LEVEL", "").lower()
        folder = os.environ.get("CDKTF_LOG_FILE_DIRECTORY")
        self._log_file = os.path.join(folder, "cdktf.log") if folder and os.path.isdir(folder) else None

    def __enter__(self) -> Self:
        if not self.is_live:
            threading.Thread(target=self._break_silences, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._phases.clear()
            self._closed.set()
        if self._live:
            self._live.pause()

    @property
    def width(self) -> int:
        """The terminal's, or 0."""
        return shutil.get_terminal_size().columns if is_terminal(self.out) else 0

    def _break_silences(self) -> None:
        """CI services end a job that prints nothing, and people give up on one."""
        while not self._closed.wait(LONGEST_SILENCE / 15):
            with self._lock:
                now = time.monotonic()
                for stack, (name, since) in self._phases.items() if self._is_silent(now) else ():
                    text = f"still {name} after {now - since:.0f}s"
                    self.show([("dim", f"{stack}: {text}" if stack else text)], err=True)

    def _is_silent(self, now: float) -> bool:
        busy_since = min((since for _, since in self._phases.values()), default=now)
        return self._held is None and now - max(self._last_said, busy_since) >= LONGEST_SILENCE

    def show(self, lines: Iterable[Line], *, err: bool = False) -> None:
        stream, lines = sys.stderr if err else self.out, list(lines)
        self._log(text for _, text in lines)
        self._write(stream, "".join(f"{paint(text, style, stream)}\n" for style, text in lines))

    def _write(self, stream: TextIO, text: str) -> None:
        with self._lock:
            self._last_said = time.monotonic() if text else self._last_said
            if self._held is not None:
                self._held.append((stream, text))
            elif self._live and is_terminal(stream):
                self._live.write_above(text)
            else:
                write(stream, text)

    def _log(self, lines: Iterable[str]) -> None:
        if self._log_file:
            with self._lock, open(self._log_file, "a", encoding="utf-8") as file:
                file.writelines(f"{time.strftime('%FT%T')} {printable(line)}\n" for line in lines)

    @contextmanager
    def undisturbed(self) -> Iterator[None]:
        """Hold back what other stacks have to say, while a question is on the screen."""
        with self._lock:
            self._held = []
            if self._live:
                self._live.pause()
        try:
            yield
        finally:
            with self._lock:
                held, self._held = self._held, None
                for stream, text in held:
                    write(stream, text)
                if self._live:
                    self._live.resume()

    def app_printed(self, text: str) -> None:
        self.show([("", text)], err=True)

    def notice(self, stack: str, text: str) -> None:
        self.show([("cyan", f"{stack}: {text}" if stack else text)], err=True)

    def warning(self, stack: str, text: str) -> None:
        self.show([("yellow", f"Warning: {stack}: {text}" if stack else f"Warning: {text}")], err=True)

    def command(self, folder: str, arguments: Sequence[str]) -> None:
        line = f"{folder}: {shlex.join(arguments)}"
        if self._level in ("debug", "trace", "all"):
            self.show([("dim", line)], err=True)
        else:
            self._log([line])

    def phase(self, stack: str, name: str) -> None:
        if not self.is_live:
            with self._lock:
                self._phases.pop(stack, None)
                if name:
                    self._phases[stack] = name, time.monotonic()
            if name in ("initialising", "applying"):
                self.show([("dim", f"{stack}: {name}")], err=name == "initialising")
            return
        if not stack:  # The app may be asking something at the terminal.
            return
        with self._lock:
            if self._live is None:
                from terraloom.cli.display.live import LiveDisplay

                self._live = LiveDisplay(self.out, VERBS)
                if self._held is None:
                    self._live.resume()
            self._live.phase(stack, name)

    def all_planned(self, plans: Sequence[StackPlan]) -> None:
        if len(plans) > 1:
            self.show(
                [("", ""), *(("", row) for row in table((p.stack, plan_text.summary(p)) for p in plans))]
            )

    def planned(self, plan: StackPlan) -> None:
        if self._live:
            self._live.expect(plan)
        if plan.has_changes or plan.diagnostics or plan.notes:
            self.show_plan(plan)

    def show_plan(self, plan: StackPlan) -> None:
        with self._lock:
            heading = ("bold", f"{plan.stack}: {plan_text.summary(plan)}")
            self.show([("", ""), heading, *plan_text.body(plan, self.width, summary=self._summary)])
            self.show((line for item in plan.diagnostics for line in plan_text.diagnostic(item)), err=True)
            if review := pool_review.among(plan.reviews):
                self._write(self.out, f"\n{pool_review.terminal(review, color=wants_colour(self.out))}\n")
            self.show(findings.lines(plan.findings))
            if review:
                from terraloom.cli.display.drain import reminder

                self.show(reminder(review, plan.findings))

    def progress(self, event: Progress) -> None:
        if self._live:
            self._live.progress(event)
            if event.state in ("started", "running"):
                return
        doing, done = VERBS.get(event.action, (event.action, event.action))
        style, text = {
            "started": ("", doing),
            "running": ("dim", f"still {doing} after {event.seconds}s"),
            "output": ("dim", event.text),
            "done": ("green", f"{done} in {event.seconds}s"),
            "failed": ("red", f"failed while {doing}"),
        }[event.state]
        name = plan_text.named(event.construct_path or event.stack, event.address)
        self.show([(style, f"{plan_text.short_name(event) if self._live else name}: {text}")])

    def finished(self, result: StackResult) -> None:
        self.show((line for item in result.diagnostics for line in plan_text.diagnostic(item)), err=True)

    def show_results(self, results: Sequence[StackResult]) -> None:
        for result in results:
            if result.outputs:
                self.show([("", "")])
                self.show_outputs(result.stack, result.outputs)
        for result in results:
            self.show(_left_behind(result))
        styles = [_RESULT_STYLES.get(each.status, "yellow") for each in results]
        rows = table((each.stack, _outcome(each)) for each in results)
        self.show([("", ""), *zip(styles, rows, strict=True)] if results else [])

    def show_outputs(self, stack: str, outputs: Sequence[StackOutput]) -> None:
        values = (
            (
                "/".join(each.path),
                "(sensitive)" if each.sensitive else json.dumps(each.value, ensure_ascii=False),
            )
            for each in outputs
        )
        heading = f"{stack} outputs:" if outputs else f"{stack} has no outputs."
        self.show([("bold", heading), *(("", f"  {name} = {value}") for name, value in values)])


def _outcome(result: StackResult) -> str:
    if result.status in ("deployed", "destroyed") and result.plan:
        return ": ".join(
            filter(None, (f"{result.status} in {result.seconds:.0f}s", _done(result.plan.counts)))
        )
    done = _done(Counter(step.action for step in _changed(result)))
    status = f"{result.status} after {done}" if done else result.status
    return ": ".join(filter(None, (status, result.reason)))


def _done(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{n:,} {VERBS.get(action, (action, action))[1]}" for action, n in counts.items())


def _changed(result: StackResult) -> list[Progress]:
    return [step for step in result.progress if step.state == "done" and step.action not in _HARMLESS]


def _left_behind(result: StackResult) -> Iterator[Line]:
    """What an apply that broke off had changed, and what it had not."""
    steps = [step for step in result.progress if step.action not in _HARMLESS]
    if result.succeeded or not result.plan or not steps:
        return
    yield from (("", ""), ("bold", f"{result.stack} stopped partway:"))
    done = {(step.address, step.action) for step in _changed(result)}
    replaced = {change.address for change in result.plan.changes if change.action == "replace"}
    for step in steps:
        doing, words = VERBS.get(step.action, (step.action, step.action))
        style, words = ("", words) if step.state == "done" else ("red", f"failed while {doing}")
        if step.action == "delete" and not style and step.address in replaced:
            is_gone = (step.address, "create") not in done
            style, words = ("red", "deleted, and its successor is not ready") if is_gone else (style, words)
        yield style, f"  {plan_text.short_name(step)}: {words}"
    begun = {step.address for step in steps}
    waiting = [
        short_name(change.construct_path, change.address)
        for change in result.plan.changes
        if change.action in ("create", "update", "replace", "delete")
        and change.address.partition(" (deposed ")[0] not in begun
    ]
    if waiting:
        yield "dim", f"  not done: {listed(waiting, 200)}"
