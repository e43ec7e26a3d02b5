"""Where Windows differs. Each test runs there as it is, and elsewhere against a stand-in."""

import ctypes
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest
from support import ROOT

from terraloom._support.aside import remove_tree
from terraloom.cli.display.terminal import is_terminal
from terraloom.engine import Engine
from terraloom.workflow import Observer, Options
from terraloom.workflow.model.configuration import Variable
from terraloom.workflow.stack import variables

IS_WINDOWS = sys.platform == "win32"


@pytest.fixture
def folded_environment(monkeypatch):
    """`os.environ` as Windows has it: with every name in upper case."""
    if not IS_WINDOWS:
        folded = type(os.environ)({}, str.upper, str, str, str)
        folded._data.update((name.upper(), value) for name, value in os.environ.items())
        monkeypatch.setattr(os, "putenv", lambda *_: None)
        monkeypatch.setattr(os, "unsetenv", lambda *_: None)
        monkeypatch.setattr(os, "environ", folded)


def test_a_variable_keeps_the_case_of_its_name(folded_environment, monkeypatch, tmp_path):
    monkeypatch.setenv("TF_VAR_region", "asia")
    assert "TF_VAR_region" not in list(os.environ)
    (tmp_path / "cdk.tf.json").touch()
    warnings = []
    observer = Observer()
    observer.warning = lambda _, text: warnings.append(text)
    workdir = SimpleNamespace(
        folder=tmp_path,
        configuration=SimpleNamespace(variables={"region": Variable(False, False)}, added_variables={}),
        context=SimpleNamespace(root=tmp_path, options=Options(), observer=observer),
    )
    variables.check_variables([workdir], [])
    assert (variables.given_variables(workdir), warnings) == ({"region": ("asia", "TF_VAR_region")}, [])
    # Python stands in for the engine, and lists the names as it was given them.
    program = f"import {os.name} as system; print([name for name in system.environ if 'TF_VAR' in str(name)])"
    engine = Engine(sys.executable)
    engine.kind = "opentofu"
    printed = engine.run(tmp_path, "-c", program, env=variables.variable_environment(workdir))
    assert printed.strip().replace("b'", "'") == "['TF_VAR_region']"


def test_piped_output_is_utf_8_whatever_the_code_page(tmp_path):
    (tmp_path / "pyproject.toml").write_text("[tool.terraloom]\n")
    program = "import terraloom\nprint('\\u21bb \\u00e9')\nterraloom.App().synth()\n"
    (tmp_path / "main.py").write_text(program)
    # A locale that is not UTF-8, as the ANSI code page is not.
    legacy = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONIOENCODING"} | legacy
    done = subprocess.run(
        [sys.executable, "-m", "terraloom", "synth"], cwd=tmp_path, env=environment, capture_output=True
    )
    assert done.stdout.decode().splitlines()[:1] == ["↻ é"], done.stderr


def test_the_null_device_is_no_terminal(monkeypatch):
    with open(os.devnull) as null:
        if IS_WINDOWS:
            assert null.isatty()
            assert not is_terminal(null)
            return
    console = SimpleNamespace(GetConsoleMode=lambda handle, _: handle.value == 7)
    monkeypatch.setattr(ctypes, "windll", SimpleNamespace(kernel32=console), raising=False)
    monkeypatch.setitem(sys.modules, "msvcrt", SimpleNamespace(get_osfhandle=lambda number: number))
    devices = [SimpleNamespace(isatty=lambda: True, fileno=lambda number=number: number) for number in (6, 7)]
    with monkeypatch.context() as windows:
        windows.setattr(sys, "platform", "win32")
        found = list(map(is_terminal, devices))
    assert found == [False, True]


def test_the_tests_that_other_systems_run_exist():
    listed = (ROOT / ".github/tests-without-engine.txt").read_text().split()
    assert "tests/test_platforms.py" in listed
    assert [path for path in listed if not (ROOT / path).exists()] == []


def test_read_only_files_are_deleted(tmp_path, monkeypatch):
    (folder := tmp_path / "module/.git").mkdir(parents=True)
    (folder / "object").touch(0o444)
    unlink = os.unlink

    def as_on_windows(path, *, dir_fd=None):
        if not os.stat(path, dir_fd=dir_fd).st_mode & 0o200:
            raise PermissionError(13, "Access is denied", path)
        unlink(path, dir_fd=dir_fd)

    if not IS_WINDOWS:
        monkeypatch.setattr(os, "unlink", as_on_windows)
    remove_tree(tmp_path / "module")
    assert not (tmp_path / "module").exists()
