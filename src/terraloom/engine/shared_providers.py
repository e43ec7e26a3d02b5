"""Keep large providers running for the commands that only ask them questions.

Most of a `validate` or a `show` is the engine checking and starting each provider, once or twice. Neither
command configures a provider, so one process can answer for all stacks. No other command may be given one:
a configured provider holds one stack's credentials and region.
"""

from __future__ import annotations

import base64
import hashlib
import json
import os
import select
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

from terraloom.engine.lockfiles import WORKING_LOCK, lock_entries, locked_version, read_lock

# A smaller one starts in no time.
_LEAST_BYTES = 40_000_000
_START_SECONDS = 30
# The plugin protocol's public greeting, without which a provider only prints a notice.
_GREETING = {
    "TF_PLUGIN_MAGIC_COOKIE": "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
    "PLUGIN_PROTOCOL_VERSIONS": "5,6",
}
# Most of its work is to build its schema, and nobody reads its log.
_TUNING = {"GOGC": "300", "TF_LOG_SDK": "off", "TF_LOG_SDK_PROTO": "off", "TF_LOG_SDK_FRAMEWORK": "off"}
# Ends the provider once the input closes, which it does however this process ends.
_KEEPER = '"$0" </dev/null & exec >/dev/null; read -r _; kill -9 $!; wait'


class SharedProviders:
    """The providers that one run has started. `guard` keeps installers away for as long as each runs."""

    def __init__(self, guard: Callable[[], AbstractContextManager[None]]) -> None:
        self._guard = guard
        self._lock = threading.Lock()
        self._running = ExitStack()
        self._places: dict[tuple[Path, str], object] = {}
        self._users = 0

    @contextmanager
    def serving(self, folder: Path, data: str, environment: Mapping[str, str]) -> Iterator[str]:
        """TF_REATTACH_PROVIDERS for an initialised folder. Empty if none of its providers is shared."""
        found = {}
        with self._lock:
            for address, entry in lock_entries(read_lock(folder / WORKING_LOCK)).items():
                if program := _program(folder / data / "providers" / address / str(locked_version(entry))):
                    if (program, entry) not in self._places:
                        is_true = f'"{_checksum(program.parent)}"' in entry
                        self._places[program, entry] = is_true and self._start(program, environment)
                    found[address] = self._places[program, entry]
            self._users += 1
        try:
            served = {address: place for address, place in found.items() if place}
            yield json.dumps(served) if served else ""
        finally:
            with self._lock:
                self._users -= 1

    def end_if_idle(self) -> None:
        with self._lock:
            if not self._users:
                self._places.clear()
                self._running.close()

    def _start(self, program: Path, environment: Mapping[str, str]) -> object:
        """None if it does not start, which the engine will then find out and explain."""
        with suppress(OSError, ValueError), ExitStack() as started:
            started.enter_context(self._guard())
            # Only this user can reach a socket in there.
            home = started.enter_context(tempfile.TemporaryDirectory(prefix="terraloom-"))
            keeper = subprocess.Popen(
                ["/bin/sh", "-c", _KEEPER, program],
                cwd=home,
                env={**_TUNING, **environment, **_GREETING, "TMPDIR": home, "PLUGIN_UNIX_SOCKET_DIR": home},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            said = started.enter_context(keeper).stdout
            if said and select.select([said], [], [], _START_SECONDS)[0]:
                _, version, network, socket, protocol, *_ = said.readline().decode().strip().split("|")
                if (network, protocol) == ("unix", "grpc") and socket.startswith(home):
                    place = _place(int(version), keeper.pid, socket)
                    self._running.push(started.pop_all())
                    return place
        return None


def left_alone(addresses: Iterable[str]) -> str:
    """TF_REATTACH_PROVIDERS with which `init`, which talks to no provider, does not install these."""
    return json.dumps(dict.fromkeys(addresses, _place(5, os.getpid(), "unused")))


def _place(version: int, process: int, socket: str) -> object:
    # "Test" tells the engine that the process is not its own to end.
    place = {"Protocol": "grpc", "ProtocolVersion": version, "Pid": process, "Test": True}
    return {**place, "Addr": {"Network": "unix", "String": socket}}


def _program(release: Path) -> Path | None:
    programs = list(release.glob("*/terraform-provider-*"))
    # On Windows a provider listens on a port, which other users can reach.
    if len(programs) != 1 or sys.platform == "win32" or not programs[0].is_file():
        return None
    return (
        programs[0].parent.resolve() / programs[0].name
        if programs[0].stat().st_size >= _LEAST_BYTES
        else None
    )


def _checksum(package: Path) -> str:
    """As a lock file has it. The engine does not check a provider that it did not start."""
    lines = []
    for name in sorted(file.relative_to(package).as_posix() for file in package.rglob("*") if file.is_file()):
        with open(package / name, "rb") as file:
            lines.append(f"{hashlib.file_digest(file, 'sha256').hexdigest()}  {name}\n")
    return "h1:" + base64.b64encode(hashlib.sha256("".join(lines).encode()).digest()).decode()
