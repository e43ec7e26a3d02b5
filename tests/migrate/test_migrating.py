import hashlib
import json
import os
import zipfile
from textwrap import dedent

import pytest
from cdktf_projects import (
    HEAD,
    SETTINGS,
    lock,
    outputs,
    project,
    snapshot,
    with_provider,
    write,
    write_output,
)

from terraloom.cli.main import run
from terraloom.errors import TerraloomError
from terraloom.migrate import changes, migrate
from terraloom.project import load_settings
from terraloom.workflow.app.program import run_app

GOOGLE_HEAD = HEAD.replace("\napp =", "; from cdktn_provider_google import provider, storage_bucket\napp =")
SIZE = 'size = TerraformVariable(stack, "size", type="number").number_value\n'
SIZE_BLOCK = {"variable": {"size": {"type": "number"}}}


@pytest.fixture
def root(tmp_path, monkeypatch):
    folder = tmp_path / "mon dépôt" / "infra"
    folder.mkdir(parents=True)
    monkeypatch.chdir(folder)
    monkeypatch.setenv("TERRALOOM_CACHE_DIR", str(tmp_path / "cache"))
    return folder


def simple(root):
    return project(root, 'TerraformOutput(stack, "a", value=Fn.upper("x"))', outputs(a='${upper("x")}'))


def refused(root, **options):
    before = snapshot(root.parent)
    report = migrate(root, **options)
    assert not report.is_proven
    assert snapshot(root.parent) == before
    return report


def test_a_project_is_moved_once_and_nothing_else_is_touched(root, capsys):
    simple(root)
    old_import = "from cdktf import App\n"
    write(
        root,
        {
            "requirements.txt": "cdktf==0.21.0\n",
            "terraform.web.tfstate": "{}",
            "tests/test_it.py": old_import,
            "env/pyvenv.cfg": "",
            "env/lib/x.py": old_import,
            "other/cdktf.json": "{}",
            "other/main.py": old_import,
            "cdktf.out/stacks/web/.terraform.lock.hcl": lock(
                "hashicorp/null", "3.3.0", "registry.terraform.io"
            ),
        },
    )
    (root / "main.py").chmod(0o755)
    before = snapshot(root)
    assert run(["migrate", "--dry-run"]) == 0
    assert "-cdktf==0.21.0\n+terraloom @ " in capsys.readouterr().out
    assert snapshot(root) == before

    assert run(["migrate"]) == 0
    assert "Proven" in capsys.readouterr().out
    after = snapshot(root)
    carried = os.path.join("terraloom-locks", "web", "terraform.lock.hcl")
    changed = {name for name in after | before if after.get(name) and after[name] != before.get(name)}
    assert changed == {"main.py", "requirements.txt", os.path.join("tests", "test_it.py"), carried}
    assert after[carried] == (root / "cdktf.out/stacks/web/.terraform.lock.hcl").read_bytes()
    assert os.access(root / "main.py", os.X_OK)

    assert run(["migrate"]) == 0
    assert "Nothing to migrate" in capsys.readouterr().out
    assert snapshot(root) == after


def test_providers_stay_on_their_release(root):
    """The mirror's random is 3.9.0, and google is bundled."""
    head = GOOGLE_HEAD.replace("\napp =", "; from imports.random.provider import RandomProvider\napp =")
    google, random = with_provider("google", "7.33.0"), with_provider("random", "~> 3.0")
    config = {
        "provider": google["provider"] | random["provider"],
        "terraform": {
            "required_providers": {
                **google["terraform"]["required_providers"],
                **random["terraform"]["required_providers"],
            }
        },
    }
    project(root, 'provider.GoogleProvider(stack, "g")\nRandomProvider(stack, "r")', config, head)
    write(
        root,
        {
            "cdktf.json": SETTINGS.replace("[]", '["random@~> 3.0"]'),
            "imports/random/_jsii/__init__.py": "import jsii",
            "imports/mine.py": "",
        },
    )
    assert "which release of hashicorp/random" in refused(root).blockers[0].message

    write(root, {"imports/versions.json": '{"registry.terraform.io/hashicorp/random": "3.9.0"}'})
    write(root, {"cdktf.out/stacks/web/.terraform.lock.hcl": lock("hashicorp/random", "3.1.0")})
    before = snapshot(root)
    with pytest.raises(TerraloomError, match=r"could not install the provider hashicorp/random 3\.1\.0"):
        migrate(root)
    assert snapshot(root) == before

    (root / "cdktf.out/stacks/web/.terraform.lock.hcl").unlink()
    assert migrate(root).is_written
    assert (root / "cdktf.json").read_text() == SETTINGS.replace("[]", '["random@3.9.0"]')
    assert "from terraloom.providers.google import" in (root / "main.py").read_text()
    assert (root / "imports/mine.py").exists()
    assert (root / ".terraloom/cdktf-bindings/imports/random/_jsii").is_dir()
    run_app(load_settings(root))
    written = json.loads((root / "cdktf.out/stacks/web/cdk.tf.json").read_text())
    assert written["terraform"]["required_providers"]["random"]["version"] == "3.9.0"


def test_another_release_of_a_bundled_provider_is_generated(root):
    project(root, 'provider.GoogleProvider(stack, "g")', with_provider("google", "6.50.0"), GOOGLE_HEAD)
    with pytest.raises(TerraloomError, match=r"(?s)google 6\.50\.0.*--provider hashicorp/google@7\.33\.0"):
        migrate(root)
    for wrong, words in [("google@~> 7", "names no release"), ("aws@6.0.0", "does not use hashicorp/aws")]:
        with pytest.raises(TerraloomError, match=words):
            migrate(root, releases=[wrong])
    assert run(["migrate", "--provider", "google@7.33.0"]) == 0
    assert "from terraloom.providers.google import" in (root / "main.py").read_text()


def test_stacks_on_different_releases_are_named(root):
    project(root, "", {}, GOOGLE_HEAD)
    write_output(root, {"a": with_provider("google", "7.33.0"), "b": with_provider("google", "6.50.0")})
    assert "7.33.0 in a, 6.50.0 in b" in refused(root).blockers[0].message


def test_template_mode_is_set_only_where_needed_and_every_line_is_listed(root):
    body = """
        import jsii
        TerraformOutput(stack, "plain", value="x")
        TerraformOutput(stack, "map", value={
            "a": "${path.module}",
            "b": "text",
            "c": "${terraform.workspace}",
        })
        TerraformOutput(stack, "lines", value=Fn.join("\\\\n", ["a"]))
    """
    values = {"a": "${path.module}", "b": "text", "c": "${terraform.workspace}"}
    project(root, body, outputs(plain="x", map=values, lines='${join("\\n", ["a"])}'))
    for dry_run, lines in [(True, [7, 9, 11]), (False, [6, 8, 10])]:
        needs = migrate(root, dry_run=dry_run).needs
        assert {key: [each.place.line for each in found] for key, found in needs.items()} == {
            ("terraloom:strings", "template"): lines
        }
    assert load_settings(root).context == {"terraloom:strings": "template"}


def bucket(**arguments):
    resources = {"google_storage_bucket": {"b": {"name": "n", "location": "EU", **arguments}}}
    return with_provider("google", "7.33.0", {"resource": resources})


BUCKET = (
    'provider.GoogleProvider(stack, "g")\nstorage_bucket.StorageBucket(stack, "b", name="n", location="EU",\n'
)
NAMED = {"//": {"metadata": {"path": "web/d", "uniqueId": "web_d_12345678"}}}
# The program, what CDKTF wrote, the line, a word of the explanation, and the edit that it asks for.
FAULTS = {
    "lost arithmetic": (
        SIZE + 'TerraformOutput(stack, "a", value=size + 1)',
        SIZE_BLOCK | outputs(a="${var.size}"),
        *(5, "remove the arithmetic", (" + 1", "")),
    ),
    "dropped key": (
        BUCKET + '  cors=[{"origin": ["*"],\n    "max_age_seconds": 1}])',
        bucket(cors=[{"origin": ["*"]}]),
        *(7, "camelCase", ('"max_age_seconds": 1', "")),
    ),
    "snake-cased key": (
        'provider.GoogleProvider(stack, "g", default_labels={\n"cost-center": "ops"})',
        with_provider("google", "7.33.0", settings={"default_labels": {"cost_center": "ops"}}),
        *(5, 'write the key as "cost_center"', ("cost-center", "cost_center")),
    ),
    "dropped None": (
        'TerraformOutput(stack, "a", value={"a": None, "b": 1})',
        outputs(a={"b": 1}),
        *(4, "None", ('"a": None, ', "")),
    ),
    "older logical id": (
        'd = DataResource(stack, "d")\nTerraformOutput(stack, "a", value=d.id)',
        {"resource": {"terraform_data": {"web_d_12345678": NAMED}}}
        | outputs(a="${terraform_data.web_d_12345678.id}"),
        *(
            4,
            '.override_logical_id("web_d_12345678")',
            ("\nTerraformO", '; d.override_logical_id("web_d_12345678")\nTerraformO'),
        ),
    ),
    "any other value": (
        'TerraformOutput(stack, "a", value="new")',
        outputs(a="${old.value}"),
        *(
            4,
            '.add_override("value", "${old.value}")',
            ('"new")', '"new").add_override("value", "${old.value}")'),
        ),
    ),
    "comparison": (
        'import jsii\nTerraformOutput(stack, "a", value=Fn.upper("x") == "X")',
        outputs(a=False),
        *(5, "always False", ('Fn.upper("x") == "X"', "False")),
    ),
    "length": (
        'TerraformOutput(stack, "a", value=len(Fn.split(",", "a,b")))',
        outputs(a=1),
        *(4, "length 1", ('len(Fn.split(",", "a,b"))', "1")),
    ),
    "unknown attribute": (BUCKET + ").nmae = 1", bucket(), 6, "silently ignored", (".nmae = 1", "")),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_difference_is_explained_and_its_edit_gives_the_proof(root, name):
    body, config, line, words, edit = FAULTS[name]
    project(root, body, config, GOOGLE_HEAD)
    report = refused(root)
    (finding,) = [report.failure] if report.failure else report.differences
    assert finding.place == ("main.py", line)
    assert words in f"{finding.message} {finding.fix}"
    (root / "main.py").write_text((root / "main.py").read_text().replace(*edit))
    assert migrate(root).is_proven


def test_a_dropped_key_that_was_padded_with_null(root):
    project(root, 'TerraformOutput(stack, "a", value=[{"to_port": 0}])', outputs(a=[{"to_port": None}]))
    (difference,) = refused(root).differences
    assert "camelCase" in difference.message
    assert "add_override" not in difference.fix


def test_differences_exit_with_1_unless_they_are_accepted(root, capsys):
    project(root, 'TerraformOutput(stack, "a", value="\\x1b[2J")', outputs(a="old"))
    assert run(["migrate"]) == 1
    shown = capsys.readouterr().err
    assert "main.py:4: web/a: value: the value differs." in shown
    assert "\x1b" not in shown
    assert run(["migrate", "--accept-changes"]) == 0
    assert "Proven" not in capsys.readouterr().out
    assert "terraloom" in (root / "main.py").read_text()


def test_secrets_are_not_shown(root, capsys):
    body = """
        provider.GoogleProvider(stack, "g", access_token="hunter-new")
        from cdktn_provider_google.secret_manager_secret_version import SecretManagerSecretVersion
        from cdktn_provider_google.compute_disk import ComputeDisk
        ComputeDisk(stack, "d", name="d", disk_encryption_key={"raw_key": "hunter-new"})
        TerraformOutput(stack, "a", value="hunter-new", sensitive=True)
        TerraformOutput(stack, "b", value={"x": {"password": "hunter-new"}, "url": "pg://u:hunter-new@h"})
    """
    config = {
        "resource": {"google_compute_disk": {"d": {"name": "d"}}},
        "output": {"a": {"value": "hunter-old", "sensitive": True}, "b": {"value": {}}},
    }
    project(
        root, body, with_provider("google", "7.33.0", config, {"access_token": "hunter-old"}), GOOGLE_HEAD
    )
    assert run(["migrate"]) == 1
    shown = capsys.readouterr().err
    assert "5 differences" in shown
    assert "hunter" not in shown


@pytest.mark.parametrize(("sensitive", "needs"), [(False, ["terraloom:cross-stack-secrets"]), (True, [])])
def test_marking_a_secret_from_another_stack_counts_only_where_it_changes_the_plan(root, sensitive, needs):
    body = f"""
        secret = TerraformVariable(stack, "s", sensitive=True)
        TerraformOutput(TerraformStack(app, "user"), "a", value=secret.string_value, sensitive={sensitive})
    """
    project(root, body, {})
    state = {
        "backend": "local",
        "config": {"path": str(root / "terraform.web.tfstate")},
        "workspace": "${terraform.workspace}",
    }
    read = "${data.terraform_remote_state.cross-stack-reference-input-web.outputs.cross-stack-output-vars}"
    producer = {
        "variable": {"s": {"sensitive": True}},
        "output": {"cross-stack-output-vars": {"sensitive": True, "value": "${var.s}"}},
    }
    consumer = {
        "data": {"terraform_remote_state": {"cross-stack-reference-input-web": state}},
        "output": {"a": {"sensitive": sensitive, "value": read}},
    }
    write_output(root, {"web": producer, "user": consumer})
    assert migrate(root).is_proven
    assert list(load_settings(root).context) == needs


def archived(root):
    body = """
        from cdktf import AssetType, TerraformAsset
        code = TerraformAsset(stack, "code", path="../code", type=AssetType.ARCHIVE)
        TerraformOutput(stack, "a", value=Fn.filebase64sha256(code.path))
    """
    name = f"assets/code/{hashlib.md5(b'print(1)').hexdigest().upper()}/archive.zip"
    project(root, body, outputs(a=f'${{filebase64sha256("{name}")}}'))
    write(root.parent, {"code/handler.py": "print(1)"})
    (path := root / "cdktf.out/stacks/web" / name).parent.mkdir(parents=True)
    return path


def test_an_archive_keeps_its_bytes(root):
    with zipfile.ZipFile(path := archived(root), "w") as archive:
        archive.writestr("handler.py", "print(1)")
    old = path.read_bytes()
    report = migrate(root)
    assert report.is_proven
    assert any("uploads them once" in note.fix for note in report.notes)
    path.unlink()
    run_app(load_settings(root))
    assert path.read_bytes() == old


@pytest.mark.parametrize(
    ("member", "mode", "words"),
    [("other.py", 0o644, "other content"), ("handler.py", 0o755, "handler.py would no longer")],
)
def test_an_archive_whose_bytes_cannot_stay_is_a_difference(root, member, mode, words):
    with zipfile.ZipFile(archived(root), "w") as archive:
        archive.writestr(entry := zipfile.ZipInfo(member), "print(1)")
        entry.external_attr = (0o100000 | mode) << 16
    (difference,) = refused(root).differences
    assert words in difference.message


def test_output_from_another_checkout(root):
    simple(root)
    write_output(root.parent, {"web": outputs(a='${upper("x")}')}, "from-ci", home="/builds/infra")
    (root / "cdktf.out/manifest.json").unlink()
    report = migrate(root, against=root.parent / "from-ci")
    assert report.is_proven
    assert any("/builds/infra" in note.message for note in report.notes)


def test_state_that_lies_elsewhere_is_a_difference(root):
    simple(root)
    write_output(root, {"web": outputs(a='${upper("x")}')}, home=root.parent)
    write(root.parent, {"terraform.web.tfstate": "{}"})
    assert "another state would be read" in refused(root).differences[0].message


def test_text_that_never_reaches_the_output_still_needs_template_mode(root):
    body = """
        TerraformOutput(stack, "a", value="${path.root}").to_terraform()
        stack.node.try_remove_child("a")
    """
    assert migrate(project(root, body, {})).is_written
    run_app(load_settings(root))


def test_a_file_that_python_cannot_read_is_named(root):
    write(simple(root), {"template.py": "from cdktf import {{ name }}"})
    assert ("template.py", 1) in [note.place for note in migrate(root).notes]
    assert migrate(root).is_proven
    (root / "main.py").unlink()
    assert refused(root).blockers[0].place.file == "template.py"


def test_bindings_are_never_taken_from_an_environment_or_from_outside(root):
    write(simple(root), {"env/pyvenv.cfg": "", "env/cdktf/_jsii/x.py": ""})
    write(root.parent, {"shared/aws/_jsii/x.py": ""})
    listed = SETTINGS.replace("[]", '["google@7.33.0"]')
    write(root, {"cdktf.json": listed.replace('"imports"', '"../shared"')})
    assert "outside the project" in refused(root).blockers[0].message
    write(root, {"cdktf.json": listed.replace('"imports"', '"."')})
    assert migrate(root, get_bindings=lambda settings: None).is_written
    assert (root / "env/cdktf/_jsii/x.py").exists()


def test_the_app_runs_in_the_copy_without_its_package_manager(root, monkeypatch):
    body = """
        import names, os
        open("made.txt", "w").close()
        TerraformOutput(stack, "a", value=names.A + os.environ["B"])
    """
    project(root, body, outputs(a=f"{root / 'lib'}b"))
    write(root, {"lib/names.py": "import cdktf, os\nA = os.path.dirname(__file__)\n"})
    write(root, {"cdktf.json": SETTINGS.replace("python main", "B=b pipenv run python main")})
    monkeypatch.setenv("PYTHONPATH", str(root / "lib"))
    assert migrate(root).is_proven
    assert not (root / "made.txt").exists()


def test_a_project_without_settings(root):
    simple(root)
    (root / "cdktf.json").unlink()
    assert migrate(root).is_written
    assert load_settings(root).app == "python main.py"


def test_construct_libraries_are_named(root):
    simple(root)
    site = ".venv/lib/python3.11/site-packages"
    write(root, {".venv/pyvenv.cfg": "", f"{site}/acme/_jsii/__init__.py": "", "cdktf_mine.py": ""})
    write(root, {"more.py": "import cdktf_mine\nimport acme\nfrom cdktf_local_exec import X\n"})
    assert [(each.place.line, each.message.split()[0]) for each in refused(root).blockers] == [
        (2, "acme"),
        (3, "cdktf_local_exec"),
    ]


def test_code_outside_the_project_cannot_reach_the_old_tool(root):
    project(root, 'import sys\nsys.path.append("../shared")\nimport helper', {})
    write(root.parent, {"shared/helper.py": "import cdktf", "shared/cdktf.py": ""})
    assert "helper.py:1 still imports cdktf" in refused(root).failure.message


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"cdktf.json": '{"language": "typescript"}'}, "language is typescript"),
        ({"cdktf.out/manifest.json": None}, "no output to compare"),
        (
            {"cdktf.out/manifest.json": '{"stacks": {"web": {"synthesizedStackPath": "a/cdk.tf"}}}'},
            "without --hcl",
        ),
        (
            {"cdktf.out/manifest.json": '{"stacks": {"../x": {"synthesizedStackPath": "a"}}}'},
            "name of a stack",
        ),
        ({"cdktf.out/stacks/web/cdk.tf.json": "{"}, "not valid JSON"),
        ({"cdktf.out/stacks/web/cdk.tf.json": '{"resource": 1}'}, "not laid out"),
        ({"main.py": "print(1)"}, "no Python file in the project imports"),
        ({"cdktf.json": None, "main.py": None}, "no CDKTF project"),
    ],
)
def test_what_cannot_be_compared_is_refused(root, capsys, files, words):
    simple(root)
    for name, content in files.items():
        write(root, {name: content}) if content else (root / name).unlink()
    before = snapshot(root)
    assert run(["migrate"]) == 1
    assert words in capsys.readouterr().err
    assert snapshot(root) == before


def test_our_own_output_proves_nothing(root):
    migrate(simple(root))
    run_app(load_settings(root))
    write(root, {"late.py": "import cdktf"})
    with pytest.raises(TerraloomError, match="terraloom wrote this output"):
        migrate(root)


def test_a_failed_write_is_undone(root, monkeypatch):
    simple(root)
    write(root, {"requirements.txt": "cdktf\n", "z.py": "import cdktf\n", "imports/old/_jsii/x.py": ""})
    write(root, {"cdktf.out/stacks/web/.terraform.lock.hcl": lock("hashicorp/null", "3.3.0")})
    write(root, {".terraloom/.gitignore": "*\n"})
    before, write_file = snapshot(root), changes.write_file

    def full_disk(path, *rest, **options):
        if path.name == "z.py":
            raise OSError(28, "No space left on device")
        write_file(path, *rest, **options)

    monkeypatch.setattr(changes, "write_file", full_disk)
    with pytest.raises(TerraloomError, match="No space left"):
        migrate(root)
    assert snapshot(root) == before


@pytest.mark.parametrize("command", ["python 'src/my infra'", "uv run python ./src/my\\ infra/"])
def test_an_app_that_is_a_folder_gets_its_bindings_inside(root, command):
    head = HEAD.replace("\napp =", "; from cdktn_provider_random.provider import RandomProvider\napp =")
    project(root, 'RandomProvider(stack, "r")', with_provider("random", "3.9.0"), head)
    write(root, {"src/my infra/__main__.py": (root / "main.py").read_text()})
    write(root, {"cdktf.json": json.dumps({"language": "python", "app": command})})
    (root / "main.py").unlink()
    assert migrate(root).is_written
    assert load_settings(root).imports == "src/my infra/imports"


def test_cdktfs_paths_are_kept_only_for_a_project_that_has_one(root):
    body = """
        from cdktf import TerraformAsset
        TerraformOutput(stack, "a", value=TerraformAsset(stack, "code", path="code").path)
    """
    name = f"assets/code/{hashlib.md5(b'x').hexdigest().upper()}"
    project(root, body, outputs(a=name))
    write(root, {"code/run": "x", f"cdktf.out/stacks/web/{name}/run": "x"})
    (root / "code/run").chmod(0o755)
    (difference,) = refused(root).differences
    assert (difference.message, "chmod -x run" in difference.fix) == ("run would become executable.", True)
    (root / "code/run").chmod(0o644)
    assert {key: [each.place.line for each in found] for key, found in migrate(root).needs.items()} == {
        ("terraloom:files", "cdktf"): [5]
    }


def test_an_order_that_cdktf_ignored_is_no_difference(root):
    body = 'DataResource(stack, "a").node.add_dependency(DataResource(stack, "b"))'
    project(root, body, {"resource": {"terraform_data": {"a": {}, "b": {}}}})
    assert migrate(root, dry_run=True).needs == {}
    write_output(root, {"web": {"resource": {"terraform_data": {"a": {}, "b": {"depends_on": ["x.y"]}}}}})
    assert [each.field for each in refused(root).differences] == ["depends_on"]


def test_a_google_beta_resource_gets_advice_that_holds(root, capsys):
    body = """
        from cdktn_provider_google_beta import provider as beta, pubsub_topic
        google = provider.GoogleProvider(stack, "g")
        beta.GoogleBetaProvider(stack, "b")
        pubsub_topic.GooglePubsubTopic(stack, "t", name="t")
    """.replace("pubsub_topic", "google_pubsub_topic")
    config = with_provider("google", "7.33.0", {"resource": {"google_pubsub_topic": {"t": {"name": "t"}}}})
    config["provider"]["google-beta"] = [{}]
    required = config["terraform"]["required_providers"]
    required["google-beta"] = {"source": "hashicorp/google-beta", "version": "7.33.0"}
    project(root, body, config, GOOGLE_HEAD)
    assert run(["migrate", "--dry-run"]) == 0
    shown = capsys.readouterr().out
    assert "GoogleProvider as provider=" in shown
    assert "literal(" not in shown
    project(root, body.replace('name="t"', 'name="t", provider=google'), config, GOOGLE_HEAD)
    report = migrate(root)
    assert (report.is_proven, report.needs) == (True, {})


NAME = 'name = TerraformVariable(stack, "name", type="string").string_value\n'
NAME_BLOCK = {"variable": {"name": {"type": "string"}}}


def test_the_escape_for_json_is_form_but_a_lost_quote_is_not(root, capsys):
    body = """
        import json
        inner = json.dumps({"a": name, "b": f"x-{name}", name: 1})
        TerraformOutput(stack, "a", value=json.dumps([inner, name]))
        TerraformOutput(stack, "b", value=Fn.upper(json.dumps(name)))
    """
    inner = json.dumps({"a": "${var.name}", "b": "x-${var.name}", "${var.name}": 1})
    old = outputs(a=json.dumps([inner, "${var.name}"]), b='${upper("\\"${var.name}\\"")}')
    report = migrate(project(root, NAME + dedent(body), NAME_BLOCK | old), dry_run=True)
    assert (report.is_proven, report.needs) == (True, {})

    body = """
        import json, cdktf
        module = cdktf.TerraformHclModule(stack, "m", source="acme/m/aws")
        TerraformOutput(stack, "a", value=json.dumps([module.get("o")]))
    """
    project(root, body, {"module": {"m": {"source": "acme/m/aws"}}} | outputs(a='["${module.m.o}"]'))
    assert run(["migrate", "--dry-run"]) == 0
    assert "Fn.tostring" in capsys.readouterr().out
    (root / "main.py").write_text(
        (root / "main.py").read_text().replace("[module", "[Fn.tostring(module").replace('"o")]', '"o"))]')
    )
    assert migrate(root, dry_run=True).needs == {}


def test_every_line_that_needs_an_edit_is_listed_at_once(root):
    body = """\
        size = {"prod": 3}.get(name, 1)
        is_prod = f"{name}-a" == "prod-a"
        TerraformOutput(stack, "a", value=[size, is_prod])
    """
    project(root, NAME + dedent(body), NAME_BLOCK | outputs(a=[1, False]))
    report = refused(root, accept_changes=True)
    assert {each.place for each in report.edits} == {("main.py", 5), ("main.py", 6)}
    waived = "from terraloom import unchecked\nwith unchecked():\n" + body
    project(root, NAME + waived.rstrip(), NAME_BLOCK | outputs(a=[1, False]))
    assert migrate(root).is_written
