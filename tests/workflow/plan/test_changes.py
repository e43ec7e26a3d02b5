"""Which stacks `--changed` picks. No test here starts the engine."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from terraloom.errors import ProjectError
from terraloom.workflow import Options, Project

APP = """
import os
from terraloom import *
from sizes import SIZE

app = App()
net, web, site, lib, conf, script = (TerraformStack(app, n) for n in "net web site lib conf script".split())
DataResource(web, "a", input=DataResource(net, "a", input=SIZE).id)
DataResource(site, "a", input=TerraformAsset(site, "pages", path="pages").path)
TerraformHclModule(lib, "m", source="./modules/outer")
DataResource(conf, "a", input=TerraformVariable(conf, "zone", type="string").value)
DataResource(script, "a", input=f"sh {os.path.abspath('run é.sh')} now")
app.synth()
"""
FILES = {
    "main.py": APP,
    "sizes.py": "SIZE = 1\n",
    "pyproject.toml": "[tool.terraloom]\n",
    "requirements.txt": "terraloom\n",
    "pages/index.html": "hello\n",
    "modules/outer/main.tf": 'module "inner" {\n  source = "../inner"\n}\n',
    "modules/inner/main.tf": 'output "a" { value = 1 }\n',
    "terraform.tfvars": 'zone = "a"\n',
    "run é.sh": "true\n",
    "terraloom-locks/net/opentofu.lock.hcl": 'provider "a/b/c" {\n  version = "1.0.0"\n  hashes = ["x"]\n}\n',
    ".gitignore": "cdktf.out/\nimports/\ndist/\n*.tfstate\n__pycache__/\n.env\n",
}
SMALL = (
    "from terraloom import *\napp = App()\nTerraformStack(app, 'other')\nmain = TerraformStack(app, 'main')\n"
)


def git(folder, *arguments):
    who = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    command = ["git", *who, "-c", "protocol.file.allow=always", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).unlink() if text is None else (folder / name).write_text(text, encoding="utf-8")


def commit(folder):
    git(folder, "init", "-q")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "step")


def project(tmp_path, files):
    """In a subfolder of a repository with an awkward name."""
    write(root := tmp_path / "my répo/infra", files)
    commit(root.parent)
    return root


def small(tmp_path, body, files=()):
    return project(tmp_path, {**FILES, "main.py": f"{SMALL}{body}\napp.synth()\n", **dict(files)})


def picks(root, revision="HEAD", **options):
    return sorted(stack.name for stack in Project(root).changed(revision, options=Options(**options)))


def test_each_kind_of_input_picks_its_own_stack(tmp_path):
    root = project(tmp_path, FILES)
    lock = "terraloom-locks/net/opentofu.lock.hcl"
    harmless = {
        "main.py": f"# Every line moves.\n{APP}",
        "terraform.tfvars": '# Why.\nzone="a"\nunused = 1\n',
        lock: FILES[lock].replace('"x"', '"x", "y"'),
        "terraloom-locks/web/opentofu.lock.hcl": FILES[lock],
        "requirements.txt": "terraloom  # The tool.\n",
        "pages/__pycache__/ignored": "",
    }
    write(root, harmless)
    (root / "pages/empty").mkdir()
    assert picks(root) == []
    write(root, {"pages/new.html": "", "modules/inner/main.tf": "", lock: FILES[lock].replace("1.0", "2.0")})
    assert picks(root) == ["lib", "net", "site", "web"]
    commit(root.parent)
    write(root, {"zone.auto.tfvars": 'zone = "b"\n', "run é.sh": "false\n"})
    assert picks(root) == ["conf", "script"]
    assert picks(root, variables={"zone": "c"}) == ["script"]
    write(root, {"requirements.txt": "terraloom\nour-constructs==2\n"})
    assert len(picks(root)) == 6


def test_nothing_of_the_repository_is_written_even_from_a_hook(tmp_path, monkeypatch):
    root = project(tmp_path, FILES)
    write(root, {"sizes.py": "SIZE = 2\n"})
    git(root, "add", "sizes.py")
    Project(root).synth()

    def files():
        kept = (path for path in root.parent.rglob("*") if not {"cdktf.out", ".terraloom"} & set(path.parts))
        return {path: path.read_bytes() for path in kept if path.is_file()}

    before = files()
    monkeypatch.setenv("GIT_INDEX_FILE", str(root.parent / ".git/index"))
    monkeypatch.setenv("GIT_DIR", str(root.parent / ".git"))
    assert picks(root) == ["net", "web"]
    assert files() == before


def test_a_variable_file_and_an_output_folder_that_are_named(tmp_path):
    root = project(tmp_path, {**FILES, "prod.tfvars": 'zone = "p"\n'})
    write(root, {"prod.tfvars": 'zone = "q"\n'})
    elsewhere = Project(Project(root).settings._replace(output=str(tmp_path / "out")))
    (stack,) = elsewhere.changed("HEAD", options=Options(var_files=[root / "prod.tfvars"]))
    assert stack.name == "conf"


def test_ignored_bindings_are_lent_and_their_settings_are_compared(tmp_path):
    body = (
        "import imports.b; main.add_override('terraform.required_providers.null.source', open('.env').read())"
    )
    settings = '[tool.terraloom]\nproviders = ["null@{}", "random@{}"]\n'.format
    root = small(
        tmp_path, body, {"imports/b.py": "", ".env": "hashicorp/null", "pyproject.toml": settings(1, 1)}
    )
    write(root, {"pyproject.toml": settings(1, 2)})
    assert picks(root) == []
    write(root, {"pyproject.toml": settings(2, 1)})
    assert picks(root) == ["main"]


def test_an_ignored_asset_counts_as_changed_unless_the_app_builds_it(tmp_path):
    asset = "TerraformAsset(main, 'code', path='dist')"
    root = small(tmp_path, asset, {"dist/code": "built"})
    assert picks(root) == ["main"]
    write(
        root,
        {"main.py": f"{SMALL}open('dist/code', 'w').write(open('sizes.py').read())\n{asset}\napp.synth()"},
    )
    commit(root.parent)
    assert picks(root) == []
    write(root, {"sizes.py": "new"})
    assert picks(root) == ["main"]
    assert (root / "dist/code").read_text() == "new"


def test_so_does_an_ignored_file_that_the_engine_loads(tmp_path):
    body = "import os; DataResource(main, 'a', input=Fn.filemd5(os.path.abspath('dist/code')))"
    assert picks(small(tmp_path, body, {"dist/code": "built"})) == ["main"]


@pytest.mark.parametrize("way", ["path", "finder", "command"])
def test_code_that_is_installed_from_the_working_tree_is_taken_from_the_revision(tmp_path, monkeypatch, way):
    root = small(
        tmp_path, "import ours; DataResource(main, 'a', input=ours.SIZE)", {"../libs/ours.py": "SIZE = 1"}
    )
    finder = (
        "import sys, importlib.util as util\nclass Editable:\n  def find_spec(name, *_):\n"
        "    if name == 'ours':\n"
        f"      return util.spec_from_file_location(name, {str(root.parent / 'libs/ours.py')!a})\n"
        "sys.meta_path.append(Editable)"
    )
    write(tmp_path, {"site/sitecustomize.py": finder})
    if way == "command":
        write(root, {"pyproject.toml": '[tool.terraloom]\napp = "PYTHONPATH=../libs python main.py"\n'})
        commit(root.parent)
    else:
        monkeypatch.setenv("PYTHONPATH", str(root.parent / "libs" if way == "path" else tmp_path / "site"))
    write(root, {"../libs/ours.py": "SIZE = 22"})
    assert picks(root) == ["main"]


def test_an_app_that_reads_the_working_tree_or_cannot_be_watched_picks_all(tmp_path, monkeypatch):
    root = small(tmp_path, "import os; DataResource(main, 'a', input=open(os.environ['SIZES']).read())")
    monkeypatch.setenv("SIZES", str(root / "sizes.py"))
    assert picks(root) == []
    isolated = Project(Project(root).settings._replace(app=f'"{sys.executable}" -E main.py'))
    assert len(isolated.changed("HEAD")) == 2
    write(root, {"sizes.py": "SIZE = 2"})
    assert picks(root) == ["main", "other"]


def test_the_app_is_told_its_own_commit_and_gets_its_own_submodules(tmp_path):
    write(library := tmp_path / "library", {"main.tf": ""})
    commit(library)
    ask = "import subprocess; DataResource(main, 'a', input=subprocess.getoutput('git rev-parse HEAD'))"
    root = small(tmp_path, f"{ask}\nTerraformHclModule(TerraformStack(app, 'lib'), 'm', source='./vendor')")
    git(root, "submodule", "add", library, "vendor")
    commit(root.parent)
    git(root, "commit", "--allow-empty", "-m", "empty")
    assert picks(root, "HEAD~1") == ["main"]
    write(root, {"vendor/main.tf": "# New."})
    assert picks(root) == ["lib"]


def test_protection_counts_as_a_change(tmp_path):
    root = small(tmp_path, "DataResource(main, 'a')")
    write(root, {"main.py": f"{SMALL}protect(DataResource(main, 'a'))\napp.synth()"})
    assert picks(root) == ["main"]


def test_a_revision_that_cannot_be_found_or_run_is_an_error(tmp_path):
    root = small(tmp_path, "raise ValueError('broken then')")
    write(root, {"main.py": f"{SMALL}app.synth()"})
    for revision in ("nothing", "", "--all", "HEAD:infra", "HEAD..HEAD", "^HEAD"):
        with pytest.raises(ProjectError, match="knows no commit"):
            picks(root, revision)
    with pytest.raises(ProjectError, match=r"(?s)cannot be run.*broken then"):
        picks(root)
    os.rename(root, moved := root.with_name("moved"))
    with pytest.raises(ProjectError, match="folder is not in"):
        picks(moved)
    os.rename(moved, outside := Path(tmp_path, "outside"))
    with pytest.raises(ProjectError, match="not a git repository"):
        picks(outside)
