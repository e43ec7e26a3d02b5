"""A project in a scratch folder, driven through the real command line."""

import json
import multiprocessing
import os
import select
import subprocess
import sys
import tempfile
import textwrap
import time
from pathlib import Path

import pytest

COMMAND = [sys.executable, "-m", "terraloom"]
# On one line, so that a program's line numbers are one more than in its text.
PRELUDE = "import os; from terraloom import *; app = App(); stack = lambda name: TerraformStack(app, name)\n"
_FORKS = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")
# Each fork runs the script that started the tests again, so pytest is among them.
_FORKS.set_forkserver_preload(
    ["pytest", "terraloom.cli.main", "terraloom.cli.commands.watch", "terraloom.pools.review.reviewer"]
)


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def _run_forked(arguments, folder, env, out, err):
    from terraloom.cli.main import main

    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    for number, path in enumerate((os.devnull, out, err)):
        os.dup2(os.open(path, os.O_RDWR | os.O_APPEND), number)
    sys.argv[1:], sys.stdin = arguments, open(0, closefd=False)  # noqa: SIM115
    main()


class Sandbox:
    def __init__(self, root, engine="tofu"):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)
        self.engine = engine
        self.env = {
            name: value for name, value in os.environ.items() if name not in ("CI", "NO_COLOR", "FORCE_COLOR")
        }
        self.env |= {
            "TERRAFORM_BINARY_NAME": engine,
            "TF_PLUGIN_CACHE_DIR": str(self.root.parent / "plugin-cache"),
            # Engines and providers live for milliseconds here, and spend much of that on their runtime.
            "GOGC": "off",
            "GOMAXPROCS": "1",
        }
        (self.root / "pyproject.toml").write_text("[tool.terraloom]\n")

    def write(self, *parts):
        """The app, from parts that are each indented in their own way."""
        body = "\n".join(textwrap.dedent(part).strip("\n") for part in parts)
        (self.root / "main.py").write_text(f"{PRELUDE}{body}\napp.synth()\n", encoding="utf-8")
        return self

    def start(self, *arguments, env=None, **popen):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen(
            [*COMMAND, *map(str, arguments)],
            cwd=self.root,
            env=self.env | (env or {}),
            encoding="utf-8",
            **streams | popen,
        )

    def run(self, *arguments, code=0, env=None):
        """Both streams of a command, which must exit with `code`."""
        return self._run(arguments, code, env, "out")

    def stdout(self, *arguments, code=0, env=None):
        return self._run(arguments, code, env, "err")

    def _run(self, arguments, code, env, errors_to):
        """In a fork of a clean process that has done the imports, which are a third of a command's cost."""
        with tempfile.TemporaryDirectory() as folder:
            out, err = Path(folder, "out"), Path(folder, "err")
            out.touch(), err.touch()
            given = (
                list(map(str, arguments)),
                self.root,
                self.env | (env or {}),
                out,
                Path(folder, errors_to),
            )
            process = _FORKS.Process(target=_run_forked, args=given)
            process.start()
            process.join(120)
            process.terminate()
            return _checked(process.exitcode, code, out.read_text("utf-8"), err.read_text("utf-8"))

    def json(self, *arguments, code=0):
        return json.loads(self.stdout(*arguments, "--json", code=code))

    def plans(self, *arguments, code=0):
        return {each["name"]: each for each in self.json("plan", *arguments, code=code)["stacks"]}

    def deploy(self, *arguments, code=0, env=None):
        return self.run("deploy", *arguments, "--auto-approve", code=code, env=env)

    def state(self, stack):
        file = self.root / f"terraform.{stack}.tfstate"
        return json.loads(file.read_text() or "{}") if file.exists() else {}

    def resources(self, stack):
        return instances(self.state(stack))

    def gate(self, name):
        """Arguments for a resource whose creation says that it has begun, then waits to be let through."""
        command = (
            f"touch '{self.root}/{name}.begun'; until [ -e '{self.root}/{name}.open' ]; do sleep 0.05; done"
        )
        return f"provisioners=[dict(type='local-exec', command={command!r})]"

    def wait_at(self, gate):
        eventually((self.root / f"{gate}.begun").exists)

    def open(self, gate):
        (self.root / f"{gate}.open").touch()


def finish(process, code=0):
    try:
        out, err = process.communicate(timeout=120)
    except subprocess.TimeoutExpired:
        process.terminate()
        raise
    return _checked(process.returncode, code, out, err or "")


def _checked(code, wanted, out, err):
    assert code == wanted, f"exited with {code}\n{out}\n{err}"
    assert "Traceback" not in out + err, f"{out}\n{err}"
    return out


def instances(state):
    """Each managed resource's first instance, by name."""
    managed = (each for each in state.get("resources", ()) if each["mode"] == "managed" and each["instances"])
    return {each["name"]: each["instances"][0] for each in managed}


def attributes(plan, index=0):
    """What a change in a JSON plan makes of each attribute."""
    return {each["name"]: each["after"] for each in plan["changes"][index]["attributes"]}


class Terminal:
    """A command in a pseudo-terminal of its own, which is also its controlling terminal."""

    def __init__(self, sandbox, *arguments, columns=80, env=None):
        import fcntl
        import termios

        self._master, slave = os.openpty()
        termios.tcsetwinsize(slave, (24, columns))
        self.seen = b""
        self._matched = 0
        self.process = sandbox.start(
            *arguments,
            env={"TERM": "xterm", "COLUMNS": str(columns), **(env or {})},
            stdin=slave,
            stdout=slave,
            stderr=slave,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(slave)

    def _read(self):
        """False once the other side is closed."""
        try:
            if select.select([self._master], [], [], 0.05)[0]:
                chunk = os.read(self._master, 65536)
                self.seen += chunk
                return bool(chunk)
        except OSError:
            return False
        return True

    def expect(self, text):
        def arrived():
            is_open = self._read()
            found = text.encode() in self.seen[self._matched :]
            assert found or is_open, f"{text!r} never came:\n{self.seen.decode()}"
            return found

        eventually(arrived)
        self._matched = self.seen.index(text.encode(), self._matched) + len(text.encode())

    def type(self, text):
        os.write(self._master, text.encode())

    def hang_up(self):
        os.close(self._master)

    def finish(self, code=0):
        eventually(lambda: not self._read())
        self.hang_up()
        assert self.process.wait(60) == code, self.seen.decode()
        return self.seen.decode()


@pytest.fixture
def box(tmp_path):
    """A project on OpenTofu, in a folder with an awkward name."""
    return Sandbox(tmp_path / "my prójèct")


@pytest.fixture
def each_box(tmp_path, engine):
    """A project on each engine in turn."""
    return Sandbox(tmp_path / "my prójèct", engine)


@pytest.fixture(params=["tofu", pytest.param("terraform", marks=pytest.mark.slow)])
def either_box(tmp_path, request):
    """The same, for what hardly depends on the engine: the second waits for the slow tests."""
    return Sandbox(tmp_path / "my prójèct", request.param)
