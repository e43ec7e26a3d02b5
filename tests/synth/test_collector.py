import gc
import subprocess
import sys

import pytest
from support import run

from terraloom.synth.lowering import deep_recursion

PROGRAM = """
import atexit, gc
atexit.register(lambda: print(gc.get_freeze_count() > 1000))
from terraloom import App, TerraformStack
app = App()
stack = TerraformStack(app, "main")
{more}
app.synth()
"""


@pytest.mark.parametrize("left_open", [False, True])
def test_exit_is_cut_short_only_when_no_finalizer_waits(tmp_path, left_open, monkeypatch):
    monkeypatch.setenv("TERRALOOM_BRIEF_ERRORS", "1")
    more = "stack.log = open('log', 'w'); stack.log.write('kept')" + (
        "" if left_open else "; stack.log.close()"
    )
    said = subprocess.check_output([sys.executable, "-c", PROGRAM.format(more=more)], cwd=tmp_path, text=True)
    assert said == f"{not left_open}\n"
    assert not left_open or (tmp_path / "log").read_text() == plain_python(tmp_path)


def plain_python(folder):
    """What the interpreter itself makes of a file that is left open in a cycle."""
    program = "class C: pass\nc = C(); c.c = c; c.log = open('plain', 'w'); c.log.write('kept')"
    subprocess.run([sys.executable, "-c", program], cwd=folder, check=True)
    return (folder / "plain").read_text()


def test_loading_the_library_leaves_the_collector_as_the_program_set_it():
    program = """
import gc
from terraloom import App
assert gc.isenabled()
gc.disable()
gc.freeze()
from terraloom import Fn
print(gc.isenabled(), gc.get_freeze_count() > 1000)
"""
    assert run(sys.executable, "-c", program) == "False True\n"


def test_a_plain_process_is_left_as_it_was_found(tmp_path, monkeypatch):
    monkeypatch.delenv("TERRALOOM_BRIEF_ERRORS", raising=False)
    monkeypatch.chdir(tmp_path)
    program = """
import atexit, gc, sys
state = lambda: (gc.get_threshold(), gc.isenabled(), sys.getrecursionlimit(), sys.excepthook)
before = state(), atexit._ncallbacks()
from terraloom import App, DataResource, TerraformStack
app = App()
stack = TerraformStack(app, "main")
for number in range(2000):
    DataResource(stack, f"d{number}")
app.synth()
print((state(), atexit._ncallbacks()) == before)
"""
    assert run(sys.executable, "-c", program) == "True\n"


def test_borrowers_may_leave_in_any_order():
    before = gc.isenabled(), sys.getrecursionlimit()
    first, second = deep_recursion(), deep_recursion()
    first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
    assert not gc.isenabled()
    assert sys.getrecursionlimit() > before[1]
    second.__exit__(None, None, None)
    assert (gc.isenabled(), sys.getrecursionlimit()) == before


def test_a_long_pause_ends_with_one_pass_but_not_where_the_program_has_stopped_the_collector():
    program = """
import gc
from terraloom._support.collector import collector_paused
gc.set_threshold(700, 10, 10)
for switch in (gc.enable, gc.disable):
    switch()
    gc.collect()
    passes = []
    gc.callbacks[:] = [lambda phase, info: phase == "start" and passes.append(info["generation"])]
    with collector_paused():
        kept = [[] for _ in range(20_000)]
    more = [[] for _ in range(100)]
    print(passes)
    del kept, more
"""
    assert run(sys.executable, "-c", program) == "[1]\n[]\n"
