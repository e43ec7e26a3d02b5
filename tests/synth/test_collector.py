import subprocess
import sys

import pytest
from support import run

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
def test_exit_is_cut_short_only_when_no_finalizer_waits(tmp_path, left_open):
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
