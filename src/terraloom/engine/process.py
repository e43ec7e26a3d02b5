"""Run a child so that nothing but one deliberate interrupt can stop it.

An engine loses state when it gets two interrupts, or when its output pipe closes. So it runs in a session of
its own, out of reach of the terminal, and writes to files, which outlive even a terraloom that is killed.
"""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, NamedTuple

from terraloom.errors import EngineError, Interrupted

POLL_SECONDS = 0.05
_STATE_COMMANDS = {"state", "workspace", "taint", "untaint"}


class Stop:
    """A request to stop, shared by everything in one run. Safe to set from a signal handler."""

    def __init__(self) -> None:
        self.requested = False
        self.signal: int | None = None

    def request(self) -> None:
        self.requested = True

    def check(self) -> None:
        if self.requested:
            raise Interrupted

    @contextmanager
    def on_signals(self) -> Iterator[None]:
        """Turn Ctrl-C, Ctrl-Break and SIGTERM into this request, and outlive a terminal that hangs up."""
        if threading.current_thread() is not threading.main_thread():
            yield
            return

        def handle(number: int, _frame: object) -> None:
            if number != getattr(signal, "SIGHUP", None):
                self.signal = self.signal or number
                self.request()

        names = ("SIGINT", "SIGTERM", "SIGBREAK", "SIGHUP")
        numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
        previous = {number: signal.signal(number, handle) for number in numbers}
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)


class Finished(NamedTuple):
    code: int
    stdout: str  # Empty when the lines went to `on_line`.
    stderr: str


def run_process(
    command: Sequence[str],
    folder: str | os.PathLike[str],
    environment: Mapping[str, str],
    stop: Stop,
    on_line: Callable[[str], None] | None = None,
) -> Finished:
    """Run a command to its end, whatever happens here meanwhile."""
    stop.check()
    with ExitStack() as files:
        (out, out_reader), (err, err_reader) = _spool(files), _spool(files)
        child = _start(command, folder, environment, subprocess.DEVNULL, out, err)
        pending = bytearray()

        def forward() -> None:
            if on_line and (chunk := out_reader()):
                pending.extend(chunk)
                *lines, pending[:] = pending.split(b"\n")
                for line in lines:
                    on_line(_decode(line))

        code = _supervise(child, stop, forward)
        if on_line and pending:
            on_line(_decode(pending))
        return Finished(code, _decode(out_reader()), _decode(err_reader()))


def run_attached(
    command: Sequence[str], folder: str | os.PathLike[str], environment: Mapping[str, str], stop: Stop
) -> int:
    """Run a command on the caller's own input and output. Pipes are relayed, so closing one harms nothing."""
    stop.check()
    with ExitStack() as files:
        spools = {number: _spool(files) for number in (1, 2) if not os.isatty(number)}
        out, err = (spools[number][0] if number in spools else None for number in (1, 2))

        def relay() -> None:
            for number, (_, reader) in spools.items():
                with suppress(OSError), open(number, "wb", closefd=False) as stream:
                    stream.write(reader())

        return _supervise(_start(command, folder, environment, None, out, err), stop, relay)


def _spool(files: ExitStack) -> tuple[IO[bytes], Callable[[], bytes]]:
    """A private file for a child to write to, and a function that returns what is new in it."""
    if sys.platform == "linux":
        # In memory, because an engine that finds the disk full prints the state that it could not save.
        with suppress(OSError, AttributeError):
            writer = files.enter_context(open(os.memfd_create("terraloom"), "wb"))  # noqa: SIM115
            reader = files.enter_context(open(f"/proc/self/fd/{writer.fileno()}", "rb", buffering=0))  # noqa: SIM115
            return writer, reader.readall
    descriptor, path = tempfile.mkstemp(prefix="terraloom-")
    if sys.platform == "win32":
        files.callback(os.unlink, path)
    writer = files.enter_context(open(descriptor, "wb"))  # noqa: SIM115
    reader = files.enter_context(open(path, "rb", buffering=0))  # noqa: SIM115
    if sys.platform != "win32":
        os.unlink(path)
    return writer, reader.readall


def _start(
    command: Sequence[str],
    folder: str | os.PathLike[str],
    environment: Mapping[str, str],
    stdin: int | None,
    stdout: IO[bytes] | None,
    stderr: IO[bytes] | None,
) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
            # These write states and backups under names of their own, and create nothing else.
            umask=0o077 if _STATE_COMMANDS & set(command[1:2]) else -1,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
    except OSError as error:
        raise EngineError(f"cannot run {command[0]} in {os.fspath(folder)}: {error.strerror}.") from None


def _supervise(child: subprocess.Popen[bytes], stop: Stop, drain: Callable[[], None]) -> int:
    """Wait for the child, interrupting it at most once. An exception here waits for it to stop cleanly."""
    ended = threading.Event()

    def wait() -> None:
        child.wait()
        ended.set()

    threading.Thread(target=wait, daemon=True).start()
    interrupted = False
    failure: BaseException | None = None
    while True:
        try:
            if (stop.requested or failure) and not interrupted:
                interrupted = True
                _interrupt(child)
            done = ended.wait(POLL_SECONDS)
            if failure is None:
                drain()
        except BaseException as error:
            failure = failure or error
            continue
        if done and failure:
            raise failure
        if done:
            return child.returncode


def _interrupt(child: subprocess.Popen[bytes]) -> None:
    # The whole group, as a terminal would: the engine may sit behind a version manager's wrapper.
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            child.send_signal(signal.CTRL_BREAK_EVENT)
        elif child.returncode is None:
            os.killpg(child.pid, signal.SIGINT)


def _decode(data: bytes | bytearray) -> str:
    return data.decode("utf-8", "replace")
