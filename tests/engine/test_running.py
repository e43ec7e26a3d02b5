import json
import os
import shutil
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import TOOLS

from terraloom.engine import Stop, find_engine, plugin_cache
from terraloom.engine.install import installed_program
from terraloom.engine.lockfiles import lock_entries, locked_version, read_lock
from terraloom.engine.private_files import private_state
from terraloom.engine.process import run_process
from terraloom.errors import EngineError
from terraloom.project import Settings
from terraloom.project.versions import is_in_range

COUNTS_INTERRUPTS = """
import pathlib, signal, time
seen = []
signal.signal(signal.SIGINT, lambda *_: seen.append(1))
print("ready", flush=True)
while not seen:
    time.sleep(0.01)
time.sleep(0.2)
pathlib.Path("interrupts").write_text(str(len(seen)))
"""


def test_an_exception_here_interrupts_the_child_once_and_waits_for_it(tmp_path):
    def give_up(_line):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_process([sys.executable, "-c", COUNTS_INTERRUPTS], tmp_path, os.environ, Stop(), give_up)
    assert (tmp_path / "interrupts").read_text() == "1"


def test_lines_arrive_whole_however_they_are_written(tmp_path):
    program = "import os, time; os.write(1, b'caf\\xc3'); time.sleep(0.1); os.write(1, b'\\xa9\\nlast')"
    lines = []
    run_process([sys.executable, "-c", program], tmp_path, os.environ, Stop(), lines.append)
    assert lines == ["café", "last"]


def test_the_engine_is_known_by_what_it_is_not_by_its_link(tmp_path):
    (tmp_path / "terraform").symlink_to(shutil.which("tofu"))
    assert find_engine(Settings(str(tmp_path), engine="./terraform")).kind == "opentofu"
    with pytest.raises(EngineError, match="was not found"):
        find_engine(name="no-such-engine")


def test_a_project_that_cdktf_deployed_stays_with_terraform(tmp_path):
    assert find_engine(Settings(str(tmp_path))).kind == "opentofu"
    state = {"resources": [{"provider": 'provider["registry.terraform.io/hashicorp/random"]'}]}
    (tmp_path / "terraform.main.tfstate").write_text(json.dumps(state))
    assert find_engine(Settings(str(tmp_path))).kind == "terraform"


@pytest.mark.parametrize(
    ("allowed", "fits"),
    [
        *((">=1.5.7", True), (">=1.12", False), ("^1.6.0", True), ("~1.10.0", False), ("~> 1.6", True)),
        *(
            ("1.11.x", True),
            (">=1.6 <1.11", False),
            ("1.5 - 1.11", True),
            ("<1.0 || >1.11.4", True),
            ("!= 1.11.5", False),
        ),
    ],
)
def test_version_ranges(allowed, fits):
    assert is_in_range("1.11.5", allowed) is fits


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """A plugin cache behind a mirror of zips, whose providers are written to it and not linked."""
    for program in TOOLS.glob("plugins/*/hashicorp/null/*/*/terraform-provider-*"):
        host, _, _, version, platform = program.parts[-6:-1]
        folder = tmp_path / "mirror" / host / "hashicorp/null"
        folder.mkdir(parents=True)
        with zipfile.ZipFile(folder / f"terraform-provider-null_{version}_{platform}.zip", "w") as archive:
            archive.write(program, program.name)
    (tmp_path / "rc").write_text(
        f'provider_installation {{\n filesystem_mirror {{\n path = "{tmp_path}/mirror"\n}}\n}}\n'
    )
    monkeypatch.setenv("TF_CLI_CONFIG_FILE", str(tmp_path / "rc"))
    monkeypatch.setenv("TF_PLUGIN_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def configured(folder):
    folder.mkdir()
    (folder / "main.tf").write_text('resource "null_resource" "a" {}\n')
    return folder


def test_the_plugin_cache_is_safe_in_parallel(engine, cache, tmp_path):
    def init_and_plan(number):
        folder, found = configured(tmp_path / str(number)), find_engine(name=engine)
        found.init(folder)
        return found.run(folder, "plan", "-no-color")

    with ThreadPoolExecutor(4) as pool:
        assert all("1 to add" in plan for plan in pool.map(init_and_plan, range(4)))
    assert list(cache.glob("*/hashicorp/null/*/*/terraform-provider-*"))


def test_init_stays_out_of_a_cache_that_is_in_use(engine, cache, tmp_path):
    with plugin_cache.using(plugin_cache.cache_folder(), Stop()):
        find_engine(name=engine).init(configured(tmp_path / "stack"))
    assert not list(cache.glob("*/hashicorp"))


def test_a_provider_from_an_unpacked_mirror_is_not_linked_anew_while_in_use(engine, tmp_path, monkeypatch):
    monkeypatch.setenv("TF_PLUGIN_CACHE_DIR", str(tmp_path / "cache"))
    found = find_engine(name=engine)
    found.init(configured(tmp_path / "first"))
    (link,) = filter(os.path.islink, tmp_path.glob("cache/*/hashicorp/null/*/*"))
    os.utime(link, (0, 0), follow_symlinks=False)
    with plugin_cache.using(plugin_cache.cache_folder(), Stop()):
        found.init(configured(tmp_path / "second"))
    assert link.lstat().st_mtime == 0
    assert "1 to add" in found.run(tmp_path / "second", "plan", "-no-color")


def test_a_lock_file_is_read_however_an_editor_saved_it(tmp_path):
    text = '\ufeffprovider  "a/b/c" { \r\n\tversion = "1.2.3" \r\n} \r\n# provider "x/y/z" {}\r\n'
    (tmp_path / "lock").write_bytes(text.encode())
    entries = lock_entries(read_lock(tmp_path / "lock"))
    assert {name: locked_version(entry) for name, entry in entries.items()} == {"a/b/c": "1.2.3"}


def test_a_relative_cli_configuration_is_found_from_a_stacks_folder(engine, tmp_path, monkeypatch):
    (tmp_path / "own.tfrc").write_text("this is no configuration")
    (tmp_path / "stack").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TF_CLI_CONFIG_FILE", "own.tfrc")
    _, out, err = find_engine(name=engine).call(tmp_path / "stack", "version")
    assert "Error parsing" in out + err


@pytest.mark.parametrize("banner", ["Terraform v0.12.31", "Terraform v1.4.7", "OpenTofu v1.8.11"])
def test_an_old_engine_is_refused_by_its_version(tmp_path, banner):
    old = tmp_path / "old"
    old.write_text(f'#!/bin/sh\n[ "$1" = version ] && echo "{banner}" && exit\necho "$1" >> calls; exit 1\n')
    old.chmod(0o755)
    engine, refusal = find_engine(name=str(old)), f"{banner.replace(' v', ' ')} is too old"
    with pytest.raises(EngineError, match=refusal):
        engine.init(tmp_path)
    assert not (tmp_path / "calls").exists()
    with pytest.raises(EngineError, match=refusal):
        engine.run(tmp_path, "show")


def test_the_cache_in_the_users_settings_is_used_and_guarded(engine, cache, tmp_path, monkeypatch):
    monkeypatch.delenv("TF_PLUGIN_CACHE_DIR")
    monkeypatch.delenv("TF_CLI_CONFIG_FILE")
    monkeypatch.setenv("HOME", str(tmp_path))
    settings = (
        '# plugin_cache_dir = "/old"\nplugin_cache_dir = "$HOME/mine"\n' + (tmp_path / "rc").read_text()
    )
    (tmp_path / ".terraformrc").write_text(settings)
    with plugin_cache.using(plugin_cache.cache_folder(plugin_cache.configured_folder()), Stop()):
        find_engine(name=engine).init(configured(tmp_path / "meanwhile"))
    assert not list(tmp_path.glob("mine/*/hashicorp"))
    find_engine(name=engine).init(configured(tmp_path / "alone"))
    assert list(tmp_path.glob("mine/*/hashicorp/null"))
    assert not (tmp_path / ".terraform.d/plugin-cache").exists()


def test_the_newest_installed_opentofu_is_used(tmp_path, monkeypatch):
    monkeypatch.setenv("TERRALOOM_CACHE_DIR", str(tmp_path))
    for version in ("1.9.1", "1.11.5", "1.10.12"):
        (folder := tmp_path / f"opentofu-{version}/bin").mkdir(parents=True)
        (folder / "tofu").touch(0o755)
    assert installed_program() == str(tmp_path / "opentofu-1.11.5/bin/tofu")


def test_a_state_that_was_never_written_is_removed_unless_another_run_has_locked_it(tmp_path):
    with private_state(state := tmp_path / "a.tfstate"):
        assert state.exists()
    assert not list(tmp_path.iterdir())
    with private_state(state):
        (tmp_path / ".a.tfstate.lock.info").touch()
    assert state.exists()
