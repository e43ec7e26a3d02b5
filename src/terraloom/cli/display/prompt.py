"""Ask the person at the terminal."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Sequence

from terraloom.cli.display import findings, plan_text
from terraloom.cli.display.console import Console
from terraloom.cli.display.terminal import is_terminal, paint, write
from terraloom.engine import Stop
from terraloom.engine.process import POLL_SECONDS
from terraloom.plans.findings import Finding
from terraloom.workflow.model.results import Decision, StackPlan

_ANSWERS = {
    **dict.fromkeys(("y", "yes", "approve"), Decision.APPROVE),
    **dict.fromkeys(("n", "no", "dismiss"), Decision.DISMISS),
    **dict.fromkeys(("s", "stop", "q"), Decision.STOP),
}


class Prompt:
    def __init__(self, console: Console, stop: Stop, verb: str) -> None:
        self._console = console
        self._stop = stop
        self._verb = verb

    def approve(self, plan: StackPlan) -> Decision:
        question = f"{self._verb} {plan.stack} ({plan_text.summary(plan)})?"
        warning = plan_text.destruction(plan, self._console.width)
        return self._ask(f"{question}\n[y]es, [n]o to skip it, or [s]top everything: ", warning)

    def allow_disruption(self, plan: StackPlan, finding: Finding) -> bool:
        return self.confirm(findings.question(finding))

    def confirm(self, question: str) -> bool:
        return self._ask(f"{question} [y]es or [n]o: ") is Decision.APPROVE

    def _ask(self, question: str, warning: Sequence[plan_text.Line] = ()) -> Decision:
        # Where the output is piped, the question must still be seen.
        screen = self._console.out if is_terminal(self._console.out) else sys.stderr
        with self._console.undisturbed():
            if warning:
                write(screen, "".join(f"\n{paint(text, style, screen)}" for style, text in warning) + "\n")
            _discard_typed_ahead()
            while True:
                write(screen, "\n" + paint(question, "bold", screen))
                if (decision := _ANSWERS.get(self._read_line().strip().lower())) is not None:
                    return decision

    def _read_line(self) -> str:
        """Wait in short steps, so that a signal ends the wait. The end of input is no answer, but a stop."""
        line = b""
        try:
            while not self._stop.requested and not _has_input():
                pass
            if not self._stop.requested:
                line = os.read(sys.stdin.fileno(), 1024)
        except OSError:
            pass
        if not line:
            self._stop.request()
            write(sys.stderr, "\n")
        self._stop.check()
        return line.decode(errors="replace")


def _has_input() -> bool:
    if sys.platform == "win32":
        import msvcrt

        time.sleep(POLL_SECONDS)
        return msvcrt.kbhit()
    import select

    return bool(select.select([sys.stdin], [], [], POLL_SECONDS)[0])


def _discard_typed_ahead() -> None:
    """A "yes" that was typed before a plan appeared is not an answer to that plan."""
    if sys.platform != "win32":
        import termios
        from contextlib import suppress

        with suppress(termios.error):
            termios.tcflush(sys.stdin, termios.TCIFLUSH)
