"""The one way out to the user's screen: safe for any text, and for a reader that has gone away."""

import errno
import json
import os
import re
import sys
from collections.abc import Iterable, Sequence
from functools import cache
from typing import TextIO

# Everything that a terminal would obey instead of showing, including the marks that reverse text.
_CONTROL = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)
_STYLES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "magenta": 35, "cyan": 36}
_READER_GONE = (errno.EPIPE, errno.EIO, errno.EINVAL)  # Windows reports a closed pipe as EINVAL.


def printable(text: str) -> str:
    """The text with each control character but newline and tab spelled out."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def is_terminal(stream: TextIO | None) -> bool:
    """On Windows, `isatty` holds for any device, even NUL. Only a console has a console mode."""
    if stream is None or not stream.isatty():
        return False
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        handle = ctypes.c_void_p(msvcrt.get_osfhandle(stream.fileno()))
        return bool(ctypes.windll.kernel32.GetConsoleMode(handle, ctypes.byref(ctypes.c_ulong())))
    return True


def wants_colour(stream: TextIO) -> bool:
    forced = os.environ.get("FORCE_COLOR")
    if os.environ.get("NO_COLOR") or forced == "0":
        return False
    return bool(forced) or (is_terminal(stream) and os.environ.get("TERM") != "dumb")


def paint(text: str, style: str, stream: TextIO) -> str:
    """Printable text, in a style such as "bold red" if the stream shows colour."""
    text = printable(text)
    return styled(text, style) if style and wants_colour(stream) else text


def styled(text: str, style: str) -> str:
    return f"{_escape_code(style)}{text}\x1b[0m" if style and text else text


@cache
def _escape_code(style: str) -> str:
    return f"\x1b[{';'.join(str(_STYLES[word]) for word in style.split())}m"


def write(stream: TextIO, text: str) -> None:
    """Write text as it is. A closed pipe or a hung-up terminal must not end the run, so output is dropped."""
    try:
        stream.write(text)
        stream.flush()
    except OSError as error:
        if error.errno not in _READER_GONE:
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def echo(text: str = "", style: str = "", *, err: bool = False) -> None:
    """Print one or more lines on standard output, or on standard error."""
    stream = sys.stderr if err else sys.stdout
    write(stream, paint(text, style, stream) + "\n")


def warn(text: str) -> None:
    echo(f"Warning: {text}", "yellow", err=True)


def echo_json(value: object) -> None:
    write(sys.stdout, json.dumps(value, indent=2) + "\n")


def echo_value(text: str) -> None:
    """Another program gets the text exactly."""
    write(sys.stdout, (printable(text) if is_terminal(sys.stdout) else text) + "\n")


def table(rows: Iterable[Sequence[str]]) -> list[str]:
    """A line for each row, with the cells in columns."""
    rows = list(rows)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def echo_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for number, line in enumerate(table([headings, *rows])):
        echo(line, "" if number else "bold")


def show_error(message: str) -> None:
    headline, _, rest = message.partition("\n")
    echo(f"Error: {headline}", "red", err=True)
    if rest:
        echo(rest, err=True)
