"""A run in a remote service prints text for people, even with `-json`."""

import re
from collections import deque

from terraloom.engine.runner import COLOUR, Event

_LINK = re.compile(r"https://\S+/runs/\S+")
_STEP = re.compile(
    r"(?P<address>[\w-]+\.\S.*?): (?P<word>Still [a-z]+|[A-Z][a-z]+)(?P<rest>\.\.\.| complete after ).*"
)
_ACTIONS = {"creat": "create", "modif": "update", "destr": "delete"}
_MOST_LINES = 2000
_LAST_LINES = 25


class RemoteLog:
    """Reads the lines that are no events. They count only once they have named the run's `link`."""

    def __init__(self) -> None:
        self.link = ""
        self._lines: deque[str] = deque(maxlen=_MOST_LINES)

    def read(self, line: str) -> Event | None:
        """The event that a local run would have printed in its place, if any."""
        line = COLOUR.sub("", line).rstrip()
        if not self.link:
            self.link = line if _LINK.fullmatch(line) else ""
            return {"type": "remote_run", "link": line} if self.link else None
        self._lines.append(line)
        step = _STEP.fullmatch(line)
        if not step or not (action := _ACTIONS.get(step["word"].removeprefix("Still ")[:5].lower())):
            return None
        kind = (
            "progress"
            if step["word"].startswith("Still")
            else "start"
            if step["rest"] == "..."
            else "complete"
        )
        time = re.search(r"(?:(\d+)m)?(\d+)s(?= elapsed\]| \[|$)", line[step.start("rest") :])
        seconds = 60 * int(time[1] or 0) + int(time[2]) if time and kind != "start" else 0
        hook = {"resource": {"addr": step["address"]}, "action": action, "elapsed_seconds": seconds}
        return {"type": f"apply_{kind}", "hook": hook}

    @property
    def complaints(self) -> str:
        """The engine's errors as it printed them. Where there are none, as for a policy, the log's end."""
        text = "\n".join(self._lines)
        if boxes := re.findall(r"(?ms)^╷\n(│ Error: .*?)^╵", text):
            return "".join(boxes)
        if "\nError: " in text:
            return text[text.index("\nError: ") :]
        last = [line for line in self._lines if line][-_LAST_LINES:]
        return "\n".join(["the remote run failed. Its log ends:", *last]) if last else ""
