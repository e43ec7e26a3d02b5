"""Checks reach the main script, modules, libraries and tests, however Python starts, and change nothing."""

import os
import subprocess
import sys
from textwrap import dedent

import pytest

from terraloom.checks import with_checks

START = """\
from terraloom import App, TerraformStack, TerraformVariable
env = TerraformVariable(TerraformStack(App(), "main"), "env").string_value
"""
WRONG = START + 'print(f"{env}-db"[:63])\n'


@pytest.fixture
def project(tmp_path):
    class Project:
        root = tmp_path / "prö ject"

        def write(self, **files):
            for name, text in files.items():
                path = self.root / (name.replace("__", "/", 1).replace("/init", "/__init__") + ".py")
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(dedent(text))

        def run(self, command, checked=True, **variables):
            path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
            environment = {**os.environ, "PATH": path, "PYTHONDONTWRITEBYTECODE": "", **variables}
            done = subprocess.run(
                command,
                shell=True,
                cwd=self.root,
                env=with_checks(environment, tmp_path / "cache") if checked else environment,
                capture_output=True,
                text=True,
            )
            return done.returncode, done.stdout + done.stderr

    return Project()


@pytest.mark.parametrize(
    "command",
    [
        "python main.py",
        "python -m main",
        "python -c 'import main'",
        "sh -c 'cd .. && python \"prö ject/main.py\"'",
        "PYTHONPATH=src python main.py",
        "python -BI main.py",
    ],
)
def test_the_main_script_is_checked_however_it_is_started(project, command):
    project.write(main=WRONG)
    code, said = project.run(command)
    assert code == 1
    assert "main.py:3: a reference has no value until the engine runs, so Python cannot cut it" in said


def test_plain_runs_never_load_rewritten_code_and_an_edit_is_seen(project):
    project.write(main="import stacks", stacks=WRONG)
    assert [project.run("python main.py", checked)[0] for checked in (False, True, False, True)] == [
        0,
        1,
        0,
        1,
    ]
    project.write(stacks=WRONG.replace("[:63]", "[:-3]"))
    assert project.run("python main.py")[0] == 0


def test_installed_packages_are_checked_if_they_use_terraloom(project):
    cut = "def cut(name):\n    return name[:63]"
    project.write(ours__init="from .naming import cut\nfrom . import pool", ours__naming=cut, other__init=cut)
    project.write(ours__pool="import terraloom")
    (project.root / "site-packages").mkdir()
    for name in ("ours", "other"):
        (project.root / name).rename(project.root / "site-packages" / name)
    project.write(main=START + "import sys\n__import__(sys.argv[1]).cut(f'{env}')")
    assert "naming.py:2: a reference" in project.run("python main.py ours", PYTHONPATH="site-packages")[1]
    assert "pass it to other.cut()" in project.run("python main.py other", PYTHONPATH="site-packages")[1]


@pytest.mark.parametrize(
    "ending",
    [
        "(text\n  .strip()\n  .nothing(1))",
        "(text\n  .strip()\n  .index('?'))",
        "sorted([1, 0], key=lambda n: 1 / n)",
        "list(map(int, [text]))",
        "text(text)",
        "{}[text]",
        "import broken",
        "sys.exit(7)",
        "def (",
    ],
)
def test_a_program_sees_no_difference(project, ending):
    main = """
        from __future__ import annotations
        import collections, sys, warnings
        text: dict[str, int] = "a b"
        class Point(collections.namedtuple("Point", text)):
            def __repr__(self):
                return super().__repr__() + str(sorted(locals()))
        warnings.warn(text, stacklevel=1)
        print(sorted(globals()), __annotations__, __file__, __spec__, __package__, type(__loader__), sys.argv)
        print(sys.path, Point.__mro__, Point(1, 2), eval(text[:0] + "text"), getattr(sys, "customized"))
        print(sys.modules["__main__"].text)
    """
    project.write(
        main=dedent(main) + ending, broken="x = (", lib__sitecustomize="import sys; sys.customized = 1"
    )
    plain, checked = (project.run("python ./main.py a", on, PYTHONPATH="lib") for on in (False, True))
    assert plain == checked
    assert plain[0]


def test_a_refusal_that_the_program_swallows_still_ends_the_run(project):
    project.write(main=START + "try:\n    size = len(f'{env}')\nexcept Exception:\n    size = 0\n")
    code, said = project.run("python main.py")
    assert (code, "main.py:4: a reference" in said) == (1, True)


def test_pytest_checks_modules_and_tests_and_still_explains_asserts(project):
    tests = """
        import pytest, terraloom
        def test_module():
            import stacks
        def test_itself():
            variable = terraloom.TerraformVariable(terraloom.TerraformStack(terraloom.App(), "a"), "b")
            len(f"{variable.string_value}")
        def test_assert():
            assert [1, 2] == [1, 3]
    """
    project.write(stacks=WRONG, test_it=tests)
    command = "python -m pytest -q -p terraloom.checks.pytest_plugin"
    _, said = project.run(command, checked=False, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    for words in ("stacks.py:3: a reference", "test_it.py:7: a reference", "At index 1 diff: 2 != 3"):
        assert words in said


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("{'prod': 1}.get(env, 2)", "cannot look it up"),
        ("({'prod': 1}\n .get(env))", "cannot look it up"),
        ("env not in {'prod'}", "cannot look it up"),
        ("sorted([env, env.upper()])", "cannot order it"),
        ("TerraformVariable(stack, 'key', default='').string_value or 'a'", "is empty"),
    ],
)
def test_what_a_hook_can_see_is_refused_without_checks(project, line, words):
    project.write(main=f"{START}stack = TerraformStack(App(), 'b')\n{line}")
    assert words in project.run("python main.py", checked=False)[1]
