"""Assets, local modules, and the output folder."""

import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, strategies as st
from programs import deploy, folder_of, refused
from support import apply

from terraloom import (
    App,
    AssetType,
    CloudBackend,
    DataResource,
    Fn,
    NamedCloudWorkspace,
    TerraformAsset,
    TerraformHclModule,
    TerraformOutput,
    TerraformStack,
    TerraloomError,
)
from terraloom.document.json_writer import write_json
from terraloom.synth.staging import Staging

AS_CDKTF = {"terraloom:files": "cdktf"}


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)
    Path(path).chmod(0o644)


def contents(folder="cdktf.out"):
    return {str(path): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def program(**options):
    stack = TerraformStack(App(**options), "main")
    return App.of(stack), stack


@pytest.fixture
def site(app):
    write("my site/a.txt", "one")
    write("my site/é/b.txt", "two")
    return "my site"


@pytest.mark.parametrize(
    ("canonical", "kind", "digest"),
    [
        (False, AssetType.DIRECTORY, "40977FAC39987FE99E482C832EDA8C4A"),
        (True, AssetType.DIRECTORY, "95E2605645A1CEB0D9C414AAF00FCF8E"),
        (True, AssetType.ARCHIVE, "7720A6CB813769BF49B7B49F17110D30"),
    ],
)
def test_asset_hashes_are_those_that_cdktf_gives(site, canonical, kind, digest):
    os.symlink("a.txt", f"{site}/link")
    _, stack = program(context={"canonicalAssetHashes": canonical, **AS_CDKTF})
    assert TerraformAsset(stack, "site", path=site, type=kind).asset_hash == digest


def test_the_engine_reads_assets_and_added_files(engine, stack, site):
    folder, file = (
        TerraformAsset(stack, "folder", path=site),
        TerraformAsset(stack, "file", path=f"{site}/a.txt"),
    )
    stack.add_files(site)
    TerraformOutput(
        stack, "o", value=[Fn.file(f"{folder.path}/é/b.txt"), Fn.file(file.path), Fn.file(f"{site}/a.txt")]
    )
    assert deploy(engine, stack) == {"o": ["two", "one", "one"]}


def test_an_archive_is_reproducible_and_a_link_loop_ends(app, stack, site):
    os.symlink("..", f"{site}/é/up")
    Path(f"{site}/a.txt").chmod(0o755)
    archive = folder_of(stack) / TerraformAsset(stack, "zip", path=site, type=AssetType.ARCHIVE).path
    app.synth()
    first = archive.read_bytes()
    os.utime(f"{site}/a.txt", (1e9, 1e9))
    app.synth()
    assert archive.read_bytes() == first
    with zipfile.ZipFile(archive) as packed:
        assert {name: packed.read(name) for name in packed.namelist()} == {
            "a.txt": b"one",
            "é/b.txt": b"two",
            "é/up": b"..",
        }
        assert packed.getinfo("a.txt").external_attr >> 16 == 0o100755


CHANGES = {
    "name": lambda: os.rename("my site/a.txt", "my site/aa.txt"),
    "mode": lambda: os.chmod("my site/a.txt", 0o755),
    "byte": lambda: write("my site/a.txt", "One"),
}


def asset_path(site, kind=None, context=None, **options):
    app, stack = program(context=context)
    path = TerraformAsset(stack, "site", path=site, type=kind, **options).path
    app.synth()
    return folder_of(stack) / path


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("context", [{}, AS_CDKTF])
@pytest.mark.parametrize("kind", [AssetType.DIRECTORY, AssetType.ARCHIVE])
def test_any_change_moves_an_asset_once(site, kind, context, change):
    first = asset_path(site, kind, context)
    os.chmod(f"{site}/é/b.txt", 0o664)  # As another umask would have checked it out.
    assert asset_path(site, kind, context) == first
    CHANGES[change]()
    assert first != asset_path(site, kind, context) == asset_path(site, kind, context)


@pytest.mark.parametrize(
    ("exclude", "gone"),
    [
        ([], []),
        ([".env"], [".env", "src/.env"]),
        (["/.env"], [".env"]),
        (["*.md", "tests/"], ["a.md", "src/b.md", "src/tests/t.py"]),
        (["src/*.md"], ["src/b.md"]),
        (["**/[a-b].md"], ["a.md", "src/b.md"]),
        (["./src/**"], ["src/.env", "src/b.md", "src/tests/t.py"]),
        (["tests"], ["src/tests/t.py", "tests"]),
    ],
)
def test_what_an_asset_leaves_out(app, exclude, gone):
    names = [".env", "a.md", "src/.env", "src/b.md", "src/tests/t.py", "tests"]
    for name in (*names, "src/__pycache__/x.pyc"):
        write(f"code/{name}", name)
    with zipfile.ZipFile(asset_path("code", AssetType.ARCHIVE, exclude=exclude)) as packed:
        assert sorted(packed.namelist()) == [name for name in names if name not in gone]


def test_an_asset_follows_the_links_that_leave_it(site):
    write("common/rules/ssh", "22")
    os.symlink("ssh", "common/rules/again")
    for name, target in {"rules": "../common/rules", "whole": Path("common/rules/ssh").resolve()}.items():
        os.symlink(target, f"{site}/{name}")
    first = asset_path(site)
    assert [(first / name).read_text() for name in ("rules/ssh", "rules/again", "whole")] == ["22"] * 3
    write("common/rules/ssh", "2222")
    assert asset_path(site) != first
    for target, words in (("../nowhere", "leads nowhere"), ("..", "around itself")):
        os.symlink(target, f"{site}/bad")
        with pytest.raises(TerraloomError, match=f"bad .*{words}"):
            asset_path(site)
        os.unlink(f"{site}/bad")


@pytest.mark.parametrize("hcl", [False, True])
def test_a_stack_gets_the_files_that_it_names(site, hcl):
    app, stack = program(hcl_output=hcl)
    shared = TerraformAsset(TerraformStack(app, "other"), "site", path=site)
    named = [Fn.file(f"{shared.path}/a.txt"), Fn.file(f"./{site}/é/b.txt"), Fn.fileset(site, "*.txt")]
    TerraformOutput(stack, "o", value=[*named, Fn.fileexists(f"{site}/a.txt"), Fn.fileexists("absent")])
    assert deploy("tofu", stack) == {"o": ["one", "two", ["a.txt"], True, False]}


def test_a_script_that_names_a_file_does_not_bring_it(app, stack):
    write(".env", "TOKEN=made-up")
    DataResource(stack, "boot", input='open_file(".env"); os.file(".env")')
    app.synth()
    assert not (folder_of(stack) / ".env").exists()


def reaching_module():
    write("common/rules/ssh.yaml", "22"), write("note.txt", "above")
    write("modules/inner/main.tf", 'output "v" { value = file("${path.module}/../../note.txt") }')
    write(
        "modules/outer/main.tf",
        """module "inner" { source = "../inner" }
        output "v" { value = [module.inner.v, fileset("${path.module}/rules", "*")] }""",
    )
    os.symlink("../../common/rules", "modules/outer/rules")


@pytest.mark.parametrize("outdir", ["cdktf.out", "build/deep/out"])
def test_a_local_module_sees_what_it_would_in_hcl(app, engine, outdir):
    reaching_module()
    _, stack = program(outdir=outdir)
    TerraformOutput(stack, "o", value=TerraformHclModule(stack, "m", source="./modules/outer").get("v"))
    assert deploy(engine, stack) == {"o": ["above", ["ssh.yaml"]]}


def test_a_stack_that_may_run_elsewhere_is_whole_in_its_folder(app, stack, tmp_path):
    reaching_module()
    TerraformOutput(stack, "o", value=TerraformHclModule(stack, "m", source="./modules/outer").get("v"))
    CloudBackend(stack, organization="acme", workspaces=NamedCloudWorkspace("main"))
    app.synth()
    sent = shutil.copytree(folder_of(stack), tmp_path / "a/b/c/d/sent", symlinks=True)
    config = json.loads((sent / "cdk.tf.json").read_text())
    write(sent / "cdk.tf.json", json.dumps(config | {"terraform": {}}))
    assert apply("tofu", sent) == {"o": ["above", ["ssh.yaml"]]}


def test_a_kept_archive_serves_until_the_files_change(app, stack, site):
    asset = TerraformAsset(stack, "zip", path=site, type=AssetType.ARCHIVE, asset_hash="v1")
    write(kept := Path(".terraloom/archives/main/zip/v1/archive.zip"), "")
    with zipfile.ZipFile(kept, "w") as other_tool:
        other_tool.writestr("é/b.txt", "two"), other_tool.writestr("a.txt", "one")
    app.synth()
    assert (folder_of(stack) / asset.path).read_bytes() == kept.read_bytes()
    write(f"{site}/a.txt", "new")
    app.synth()
    assert zipfile.Path(folder_of(stack) / asset.path, "a.txt").read_text() == "new"


def test_an_added_file_is_copied_again_only_when_its_source_changes(app, stack, site):
    stack.add_files(site), stack.add_files(site, to="assets")
    app.synth()
    write(copy := folder_of(stack) / site / "a.txt", "by the engine")
    app.synth()
    assert (copy.read_text(), (folder_of(stack) / "assets/a.txt").read_text()) == ("by the engine", "one")
    write(f"{site}/a.txt", "edited")
    app.synth()
    assert copy.read_text() == "edited"


@pytest.mark.parametrize("to", ["../kit", "../../kit", "../../../kit"])
@pytest.mark.usefixtures("app")
def test_a_module_among_added_files_is_called_where_they_are_put(to):
    write("kit/a/main.tf", "")
    write("kit/a/old.tf", "")
    for _ in range(2):
        app, stack = program()
        stack.add_files("kit", to=to)
        assert TerraformHclModule(stack, "m", source="./kit/a").source == f"{to}/a"
        app.synth()
        assert sorted(os.listdir(folder_of(stack) / to / "a")) == sorted(os.listdir("kit/a"))
        Path("kit/a/old.tf").unlink(missing_ok=True)


@pytest.mark.parametrize("to", ["../main", "../../../elsewhere"])
def test_added_files_keep_out_of_stacks_and_of_the_project(app, stack, site, to):
    stack.add_files(site, to=to)
    with pytest.raises(TerraloomError, match="cannot be put at"):
        app.synth()
    assert not os.path.exists("elsewhere")


def test_asset_mistakes(app, stack, site):
    with refused("main/all", "holds the output folder"):
        TerraformAsset(stack, "all", path=".")
    with refused("main/none", "there is no"):
        TerraformAsset(stack, "none", path="absent")
    with refused("main/kind", "is a file"):
        TerraformAsset(stack, "kind", path=f"{site}/a.txt", type=AssetType.ARCHIVE)
    with refused("main/glob", "is not valid"):
        TerraformAsset(stack, "glob", path=site, exclude=["[z-a]"])
    with refused("name of a folder"):
        _ = TerraformAsset(stack, "away", path=site, asset_hash="../../x").path
    with refused("cannot be put at"):
        stack.add_files(site, to="../../stacks")


def test_cdktfs_copy_of_a_module_brings_the_neighbours_that_it_calls(app):
    engine, (_, stack) = "tofu", program(context=AS_CDKTF)
    write(
        "modules/outer/main.tf",
        'module "inner" {\n  source = "../inner"\n}\noutput "v" {\n  value = module.inner.v\n}\n',
    )
    write("modules/inner/main.tf", 'output "v" {\n  value = 7\n}\n')
    TerraformOutput(
        stack, "o", value=TerraformHclModule(stack, "m", source="./modules/outer").get_number("v") + 1
    )
    assert deploy(engine, stack) == {"o": 8}


def test_nothing_stale_stays_and_nothing_of_the_engines_goes(site):
    app, stack = program()
    TerraformAsset(stack, "old", path=site), stack.add_files(site), TerraformStack(app, "leaving")
    app.synth()
    theirs = ["errored.tfstate", ".terraform.lock.hcl", f"{site}/made.txt"]
    for name in theirs:
        write(folder_of(stack) / name, "kept")
    app, stack = program(hcl_output=True)
    app.synth()
    found = {str(Path(path).resolve().relative_to(folder_of(stack))) for path in contents(folder_of(stack))}
    assert found == {*theirs, "cdk.tf", "metadata.json"}
    assert Path("cdktf.out/stacks/leaving/cdk.tf.json").exists()
    assert list(json.loads(Path("cdktf.out/manifest.json").read_text())["stacks"]) == ["main"]


def test_a_failed_synthesis_leaves_the_last_output_whole(app, stack, site):
    TerraformAsset(stack, "site", path=site)
    last = TerraformStack(app, "last")
    app.synth()
    before = contents()
    DataResource(last, "new"), DataResource(stack, "bad", input="${var.x}")
    with pytest.raises(TerraloomError):
        app.synth()
    assert contents() == before
    assert sorted(os.listdir("cdktf.out")) == ["manifest.json", "stacks"]


def test_a_full_disk_is_named_and_loses_nothing(app, stack, monkeypatch):
    app.synth()
    before, real = contents(), Staging.path_for
    monkeypatch.setattr(
        Staging, "path_for", lambda self, target: "/dev/full" if "manifest" in target else real(self, target)
    )
    DataResource(stack, "new")
    with pytest.raises(
        TerraloomError, match=f"cdktf.out: cannot write the output: {os.strerror(errno.ENOSPC)}"
    ):
        app.synth()
    assert contents() == before


def test_an_output_folder_that_cannot_be_made_is_named(app):
    write("blocked", "a file")
    with pytest.raises(TerraloomError, match="blocked/out: cannot write"):
        App(outdir="blocked/out").synth()


def test_a_kill_while_writing_loses_nothing(app, stack):
    app.synth()
    before = contents()
    killed = """
import os, signal
from terraloom import *
app = App()
kill = Lazy.any_value(lambda: os.kill(os.getpid(), signal.SIGKILL))
TerraformOutput(TerraformStack(app, "first"), "o", value=kill)
DataResource(TerraformStack(app, "main"), "new")
app.synth()
"""
    assert subprocess.run([sys.executable, "-c", killed]).returncode == -signal.SIGKILL
    (left,) = Path("cdktf.out").glob(".terraloom-*")
    assert {path: data for path, data in contents().items() if left.name not in path} == before
    os.utime(left, (0, 0))
    app.synth()
    assert contents() == before


JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text('a%s"\\\né'),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text('ab%s"', max_size=2), inner, max_size=3)
    ),
)


@given(st.dictionaries(st.text(max_size=3), JSON, max_size=3))
def test_the_json_writer_agrees_with_the_standard_library(config):
    assert write_json(config) == json.dumps(config, indent=2, sort_keys=True, ensure_ascii=False) + "\n"
