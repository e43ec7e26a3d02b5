"""What terraloom does only to a process that the command line has started for an app."""

import sys
from types import TracebackType

from terraloom._support.collector import tune_for_good
from terraloom.errors import TerraloomError


def take_over(brief_errors: bool) -> None:
    """Tune the collector for good, and perhaps show a user's mistake without its traceback."""
    tune_for_good()
    if brief_errors:
        sys.excepthook = _brief_errors


def _brief_errors(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
    """The command line passes the app's error output on as it is."""
    if isinstance(error, TerraloomError):
        sys.stderr.write(f"{error}\n")
    else:
        sys.__excepthook__(kind, error, trace)
