"""The bundled bindings, from the committed schemas to an installed wheel."""

import gzip
import json
import shutil
import sys
import venv
import zipfile

import pytest
from support import ROOT, run

from terraloom.schema import read_schemas

PIP = (sys.executable, "-m", "pip")
SOURCES = ("LICENSE", "README.md", "hatch_build.py", "pyproject.toml", "schemas", "src")


@pytest.mark.slow
def test_the_committed_google_schema_is_what_the_real_provider_gives(tmp_path):
    run(sys.executable, ROOT / "scripts/refresh_schemas.py", "google", "--output", tmp_path)
    assert read_schemas(tmp_path / "google.json.gz") == read_schemas(ROOT / "schemas/google.json.gz")


def test_refreshing_drops_descriptions_but_not_a_field_of_that_name(tmp_path):
    field = {"type": ["object", {"description": "string"}], "optional": True}
    block = {"description": "Prose.", "attributes": {"description": {**field, "description": "Prose."}}}
    body = {"resource_schemas": {"google_x": {"version": 1, "block": block}}}
    dump = tmp_path / "dump.json"
    dump.write_text(json.dumps({"format_version": "1.0", "provider_schemas": {"hashicorp/google": body}}))
    run(
        sys.executable,
        ROOT / "scripts/refresh_schemas.py",
        "google@1.2.3",
        "--from",
        dump,
        "--output",
        tmp_path,
    )
    kept = json.loads(gzip.decompress((tmp_path / "google.json.gz").read_bytes()))
    assert kept["provider_versions"] == {"hashicorp/google": "1.2.3"}
    assert kept["provider_schemas"]["hashicorp/google"] == {
        "resource_schemas": {"google_x": {"block": {"attributes": {"description": field}}}}
    }


@pytest.fixture
def checkout(tmp_path):
    (folder := tmp_path / "checkout").mkdir()
    for name in SOURCES:
        if (ROOT / name).is_dir():
            shutil.copytree(
                ROOT / name, folder / name, ignore=shutil.ignore_patterns("providers", "__pycache__")
            )
        else:
            shutil.copy(ROOT / name, folder)
    return folder


def test_a_wheel_from_git_has_the_bindings_that_git_ignores(checkout, tmp_path):
    for large in checkout.glob("schemas/google*"):
        large.unlink()
    shutil.copy(ROOT / ".gitignore", checkout)
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.com")
    for arguments in (["init"], ["add", "."], ["commit", "-m", "All"]):
        run(*git, *arguments, cwd=checkout)
    run(
        *PIP,
        "wheel",
        "--no-index",
        "--no-deps",
        "--no-build-isolation",
        "-w",
        tmp_path,
        f"git+{checkout.as_uri()}",
    )
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert "terraloom/providers/digitalocean/droplet.pyi" in archive.namelist()


def test_an_installed_wheel_is_small_and_runs_the_example_alone(checkout, tmp_path):
    run(sys.executable, "-m", "build", "--no-isolation", "-o", wheels := tmp_path / "wheels", checkout)
    (wheel,) = wheels.glob("*.whl")
    assert wheel.stat().st_size < 7_000_000
    venv.create(tmp_path / "venv")
    python = tmp_path / "venv" / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    run(*PIP, "--python", python, "install", "--no-index", "--no-deps", "--no-compile", wheel)
    example = shutil.copytree(
        ROOT / "examples/fleet", tmp_path / "fleet", ignore=shutil.ignore_patterns("cdktf.out")
    )
    run(python, "-I", "main.py", cwd=example)
    assert json.loads((example / "cdktf.out/manifest.json").read_text())["stacks"]
