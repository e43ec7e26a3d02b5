"""`get` replaces only what it generated, and a failure or a kill loses nothing."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest
from schema_documents import document, element, save
from support import run

from terraloom._support import aside
from terraloom.cli.main import run as command
from terraloom.codegen import generate_from_file
from terraloom.errors import ProjectError, SchemaError


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


@pytest.fixture
def output(tmp_path):
    """Bindings for one release, with a user's files among them."""
    folder = tmp_path / "mes liaisons é"
    generate_from_file(save(tmp_path, document(acme_old=element())), folder)
    for name in ("__init__.py", "helper.py", "acme/notes.txt", "acme/mine/deep.py"):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("mine")
    return folder


@pytest.fixture
def newer(tmp_path):
    return save(tmp_path, document(acme_new=element()), "newer.json")


def test_a_new_release_replaces_the_old_and_keeps_the_users_files(output, newer):
    assert command(["get", "--schema", str(newer), "--output", str(output)]) == 0
    found = contents(output)
    assert {name for name, text in found.items() if text == b"mine"} == {
        "__init__.py",
        "helper.py",
        "acme/notes.txt",
        "acme/mine/deep.py",
    }
    assert "acme/new.py" in found
    assert not {"acme/old.py", "acme/old.pyi"} & found.keys()


def test_output_is_the_same_every_time(tmp_path, newer):
    for seed in "12":
        run(
            "terraloom",
            "get",
            "--schema",
            newer,
            "-o",
            tmp_path / seed,
            env={**os.environ, "PYTHONHASHSEED": seed},
        )
    assert contents(tmp_path / "1") == contents(tmp_path / "2")


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (["acme/mine.py"], "did not generate this folder"),
        (["acme/__init__.py", "acme/_jsii/__init__.py"], "bindings from CDKTF"),
        (["acme"], "a file or a link"),
    ],
)
def test_what_is_in_the_way_is_left_alone(tmp_path, newer, files, words):
    for name in files:
        (tmp_path / "out" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "out" / name).write_text("mine")
    with pytest.raises(ProjectError, match=words):
        generate_from_file(newer, tmp_path / "out")
    assert contents(tmp_path / "out") == dict.fromkeys(files, b"mine")


def test_a_users_file_is_not_overwritten_by_a_new_module(output, newer):
    (output / "acme/new.py").write_text("mine")
    before = contents(output)
    with pytest.raises(ProjectError, match=r"new\.py: terraloom did not write this file"):
        generate_from_file(newer, output)
    assert contents(output) == before


def test_two_providers_of_one_name_are_refused(tmp_path):
    both = document("one/acme")
    both["provider_schemas"] |= document("two/acme")["provider_schemas"]
    with pytest.raises(SchemaError, match="one/acme and two/acme would both become"):
        generate_from_file(save(tmp_path, both), tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_write_that_the_system_refuses_leaves_the_old_bindings(output, newer):
    import resource

    before = contents(output)
    done = subprocess.run(
        ["terraloom", "get", "--schema", newer, "-o", output],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 1
    assert done.stderr.startswith(f"Error: {output / 'acme'}: cannot write the bindings: File too large.")
    assert contents(output) == before | {".terraloom.lock": b""}


@pytest.mark.parametrize("failing", ["mkdir", "replace"])
def test_a_folder_that_cannot_be_changed_keeps_the_old_bindings(output, newer, monkeypatch, failing):
    before, real = contents(output), getattr(os, failing)

    def refuse(path, *arguments, **options):
        if Path(path).parent.name.startswith(aside.SCRATCH_PREFIX):
            raise OSError(errno.EROFS, "Read-only file system")
        return real(path, *arguments, **options)

    monkeypatch.setattr(os, failing, refuse)
    with pytest.raises(ProjectError, match="Read-only file system"):
        generate_from_file(newer, output)
    assert contents(output) == before


KILLED = """
import os, sys
from terraloom.codegen import generate_from_file

steps = int(sys.argv[1])

def die_in_time(event, arguments):
    global steps
    if event in ("os.rename", "shutil.rmtree", "shutil.copyfile") and (steps := steps - 1) < 0:
        os._exit(9)

sys.addaudithook(die_in_time)
generate_from_file(*sys.argv[2:])
"""


@pytest.mark.parametrize("steps", range(5))
def test_a_kill_at_any_step_leaves_one_whole_release(output, newer, steps, monkeypatch):
    before = contents(output)
    assert subprocess.run([sys.executable, "-c", KILLED, str(steps), newer, output]).returncode == 9
    monkeypatch.setattr(aside, "_ABANDONED_AFTER_SECONDS", -1)
    aside.recover(output)
    survived = contents(output)
    generate_from_file(newer, output)
    assert survived in (before, contents(output))
