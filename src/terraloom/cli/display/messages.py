"""What commands that need no engine have to say. Lighter to load than the console."""

from terraloom.cli.display.terminal import echo, warn
from terraloom.workflow.model.results import Observer


class Messages(Observer):
    """What the app prints goes to standard error if standard output is for a result."""

    def __init__(self, *, keep_stdout_clean: bool = True) -> None:
        self._keep_stdout_clean = keep_stdout_clean

    def app_printed(self, text: str) -> None:
        echo(text, err=self._keep_stdout_clean)

    def notice(self, stack: str, text: str) -> None:
        echo(f"{stack}: {text}" if stack else text, "cyan", err=True)

    def warning(self, stack: str, text: str) -> None:
        warn(f"{stack}: {text}" if stack else text)
