"""Fixtures for a real PostgreSQL, in which to keep state."""

import os
import shutil
import socket
import subprocess
import tempfile

import pytest
from cli_support import eventually


@pytest.fixture(scope="module")
def postgres():
    # PostgreSQL refuses to run as root, and another user cannot enter pytest's own folders.
    user = {"user": "nobody"} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        if user:
            shutil.chown(folder, "nobody")
        probe.bind(("127.0.0.1", 0))
        port = str(probe.getsockname()[1])
        probe.close()
        quiet = {"cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, **user}
        subprocess.run(
            ["initdb", "-D", "data", "-U", "team", "-A", "trust", "--no-sync"], check=True, **quiet
        )
        command = ["postgres", "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "", "-F"]
        with subprocess.Popen(command, **quiet) as server:
            try:
                eventually(
                    lambda: (
                        subprocess.run(["pg_isready", "-h", "127.0.0.1", "-p", port], **quiet).returncode == 0
                    )
                )
                yield port
            finally:
                server.terminate()


@pytest.fixture
def database(postgres):
    name = f"db_{os.urandom(4).hex()}"
    subprocess.run(["createdb", "-h", "127.0.0.1", "-p", postgres, "-U", "team", name], check=True)
    return f"postgres://team:hunter-pg@127.0.0.1:{postgres}/{name}?sslmode=disable"
