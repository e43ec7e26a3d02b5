import json
import re
import shlex
import signal
import stat
import subprocess
import sys
import tomllib

import pytest
from cli_support import Sandbox, finish
from support import ROOT, run

from terraloom.cli import main
from terraloom.cli.commands import deploy
from terraloom.workflow import Options

DIAMOND = """
    base = DataResource(stack("base"), "x")
    left, right, top = stack("left"), stack("right"), stack("top")
    DataResource(left, "x", input=base.id), DataResource(right, "x", input=base.id)
    top.add_dependency(left), top.add_dependency(right)
"""


def test_a_new_project_tests_and_deploys(box):
    (box.root / "pyproject.toml").unlink()
    box.run(
        "init",
        "--template",
        "python-pip",
        "--local",
        "--enable-crash-reporting=false",
        env={"CDKTF_HOME": "x"},
    )
    assert tomllib.loads((box.root / "pyproject.toml").read_text())["project"]["name"] == "my-pr-j-ct"
    assert "1 passed" in run(sys.executable, "-m", "pytest", "-q", "-p", "no:hypothesispytest", cwd=box.root)
    assert 'message = "Hello, world!"' in box.deploy()
    run("git", "init", "-q", cwd=box.root)
    tracked = run("git", "ls-files", "--others", "--exclude-standard", cwd=box.root).split()
    assert set(tracked) == {
        ".gitignore",
        "main.py",
        "test_main.py",
        "pyproject.toml",
        "terraloom-locks/.gitattributes",
        "terraloom-locks/dev/stack.json",
        "terraloom-locks/dev/states.jsonl",
    }
    assert "a project here already" in box.run("init", code=1)


def test_init_adds_to_what_is_there_and_overwrites_nothing(box):
    (box.root / "pyproject.toml").write_text('# mine\n[project]\nname = "mine"\n')
    (box.root / ".gitignore").write_text("mine")
    (box.root / "main.py").write_text("mine")
    assert "main.py: the file exists" in box.run("init", code=1)
    (box.root / "main.py").unlink()
    box.run("init")
    assert (box.root / "pyproject.toml").read_text().startswith('# mine\n[project]\nname = "mine"\n')
    assert (box.root / ".gitignore").read_text().startswith("mine\n")
    assert "dev" in box.run("list")


def test_list_and_graph_show_the_order(box):
    box.write(DIAMOND, 'print("from the app")')
    assert box.json("list")["stages"] == [["base"], ["left", "right"], ["top"]]
    assert box.stdout("list").splitlines()[1].split() == ["base", "cdktf.out/stacks/base"]
    assert {"  s0 --> s1", "  s1 -.-> s3", '  s3["top"]'} <= set(box.stdout("graph").splitlines())
    assert '  "base" -> "left";' in box.stdout("graph", "--format", "dot")


def test_stacks_must_be_chosen_whole(box):
    box.write(DIAMOND)
    assert "say which" in box.run("plan", code=1)
    assert 'Did you mean "left"' in box.run("plan", "lfet", code=1)
    assert "depend on base" in box.deploy("left", code=1)


def test_cdktf_json_flags_and_variables_keep_their_meaning(box):
    (box.root / "pyproject.toml").unlink()
    box.write('stack(app.node.get_context("first") + app.node.get_context("second"))')
    command = f"{shlex.quote(sys.executable)} main.py"
    (box.root / "cdktf.json").write_text(
        json.dumps({"language": "python", "app": command, "context": {"first": "a"}})
    )
    box.run(
        "synthesize",
        "--hcl",
        "--context-json",
        '{"second": "b"}',
        "--log-level",
        "info",
        env={"CDKTF_OUTPUT": "out"},
    )
    assert (box.root / "out/stacks/ab/cdk.tf").exists()
    assert "exit code 4" in box.run("synth", "-a", "exit 4", code=1)


def test_a_mistake_in_the_app_is_brief(box):
    assert "main.py:2: main/x: " in box.write('DataResource(stack("main"), "x", inptu=1)').run(
        "synth", code=1
    )


def test_validate_finds_hashed_references_and_engine_errors(either_box):
    box = either_box.write("""
        import uuid
        good, hashed, wrong = stack("good"), stack("hashed"), stack("wrong")
        PgBackend(good, conn_str="postgres://127.0.0.1:1/nowhere")
        source = DataResource(hashed, "source")
        DataResource(hashed, "digest", input=f"{source.id}-{uuid.uuid4()}")
        DataResource(wrong, "typo").add_override("inptu", 1)
    """)
    found = {each["name"]: each["diagnostics"] for each in box.json("validate", code=1)["stacks"]}
    places = {
        name: [(item["source"], item["construct_path"]) for item in items] for name, items in found.items()
    }
    assert places == {
        "good": [],
        "hashed": [("main.py:6", "hashed/digest")],
        "wrong": [("main.py:7", "wrong/typo")],
    }


def test_the_app_runs_with_checks(box):
    box.write("""
        name = "pool-" + DataResource(stack("main"), "source").id
        name[:63]
    """)
    said = box.run("synth", code=1)
    assert "main.py:3: a reference has no value" in str(said)


def test_the_old_tools_version_variable_means_nothing(box):
    for version in ("0.21.0", "1"):
        assert "Synthesized main" in box.write('stack("main")').run("synth", env={"CDKTF_VERSION": version})


def test_opentofus_xdg_folder_stays_in_use(box, tmp_path):
    """OpenTofu stops reading it as soon as there is a ~/.terraform.d."""
    del box.env["TF_PLUGIN_CACHE_DIR"]
    box.env |= {"HOME": str(tmp_path), "XDG_CONFIG_HOME": str(tmp_path / "config")}
    box.write('stack("main")').run("plan")
    box.start("login", "--tfe-hostname", "one.test", stdin=subprocess.PIPE).communicate("token\n")
    assert (tmp_path / "config/opentofu/credentials.tfrc.json").exists()
    assert not (tmp_path / ".terraform.d").exists()


@pytest.mark.parametrize("flags", [(), ("--auto-approve",)])
def test_watch_deploys_only_when_told_to(box, flags):
    def next_turn():
        return "".join(iter(lambda: "" if "Watching" in (line := watch.stdout.readline()) else line, ""))

    watch = box.write('DataResource(stack("main"), "x", input="one")').start("watch", *flags)
    try:
        assert '"one"' in next_turn()
        box.write("DataResource(")
        assert "SyntaxError" in next_turn()
        box.write('DataResource(stack("main"), "x", input="two")')
        assert '"two"' in next_turn()
    finally:
        watch.send_signal(signal.SIGINT)
    finish(watch, 130)
    assert bool(box.resources("main")) == bool(flags)


def test_providers_are_added_upgraded_and_listed(box):
    box.env["TERRALOOM_CACHE_DIR"] = str(box.root.parent / "cache")
    settings = box.root / "pyproject.toml"
    settings.write_text("[tool.terraloom]\n# mine\n")
    assert "is bundled" in box.run("provider", "add", "null@~> 3.0", "google")
    box.run("provider", "add", "nobody/nothing", code=1)
    lock = box.root / "terraloom-locks/main/opentofu.lock.hcl"
    lock.parent.mkdir(parents=True)
    lock.write_text('provider "registry.opentofu.org/hashicorp/null" {\n  version = "3.0.0"\n}\n')
    box.run("provider", "upgrade", "null@>= 3.3")
    assert "null" not in lock.read_text()
    assert settings.read_text() == '[tool.terraloom]\n# mine\nproviders = ["hashicorp/null@>= 3.3"]\n'
    (listed,) = box.json("provider", "list")["providers"]
    assert listed == {
        "source": "hashicorp/null",
        "constraint": ">= 3.3",
        "version": "3.3.0",
        "bindings": "current",
    }
    settings.write_text(settings.read_text().replace(">= 3.3", "3.2.0"))
    assert "hashicorp/null are out of date" in box.write('stack("main")').run("synth")


def test_exec_passes_on_the_exit_code(box):
    box.write('main = stack("main"); DataResource(main, "x", input=TerraformVariable(main, "v").value)')
    assert "terraform_data.x" in box.run(
        "exec", "main", "--var", "v=1", "--", "plan", "-detailed-exitcode", code=2
    )


def test_an_old_engine_is_named_as_the_cause(box, tmp_path):
    (old := tmp_path / "terraform").write_text('#!/bin/sh\n[ "$1" = version ] && echo "Terraform v1.3.9"\n')
    old.chmod(0o755)
    shown = box.write('stack("main")').deploy(code=1, env={"TERRAFORM_BINARY_NAME": str(old)})
    assert "Terraform 1.3.9 is too old" in shown


def test_a_cluster_that_cannot_be_read_stops_a_run_before_the_app(box):
    assert "nothing.json: cannot be read" in box.write("1 / 0").run(
        "plan", "--cluster", "nothing.json", code=1
    )


def test_with_no_engine_the_message_says_how_to_get_one(box, tmp_path):
    del box.env["TERRAFORM_BINARY_NAME"]
    box.env |= {
        "PATH": str(tmp_path),
        "XDG_CACHE_HOME": str(tmp_path),
        "TERRALOOM_CACHE_DIR": "",
        "HOME": str(tmp_path),
    }
    assert "terraloom engine install" in box.write('stack("main")').run("plan", code=1)
    box.run("synth")


@pytest.mark.slow
def test_engine_install_gives_a_working_opentofu(tmp_path):
    box = Sandbox(tmp_path / "project").write('DataResource(stack("main"), "x")')
    del box.env["TERRAFORM_BINARY_NAME"]
    box.env |= {"PATH": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path), "TERRALOOM_CACHE_DIR": ""}
    for install in [box.start("engine", "install") for _ in range(2)]:
        finish(install, 0)
    box.deploy()
    assert box.resources("main")


def test_login_keeps_a_piped_token_privately(box, tmp_path):
    for host in ("one.test", "two.test"):
        login = box.start(
            "login",
            "--tfe-hostname",
            host,
            env={"HOME": str(tmp_path), "XDG_CONFIG_HOME": ""},
            stdin=subprocess.PIPE,
        )
        assert "hunter" not in login.communicate(f"hunter-{host}\n")[0]
    file = tmp_path / ".terraform.d/credentials.tfrc.json"
    assert json.loads(file.read_text())["credentials"]["one.test"] == {"token": "hunter-one.test"}
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_completion_offers_stack_names(box):
    box.write(DIAMOND).run("synth")
    script = 'eval "$(terraloom completion bash)"; COMP_WORDS=(terraloom deploy le) COMP_CWORD=2; '
    script += '_terraloom_completion terraloom; echo "${COMPREPLY[@]}"'
    assert run("bash", "-c", script, cwd=box.root) == "left\n"


@pytest.mark.parametrize("command", [*main.COMMANDS, *main.ALIASES])
def test_every_command_has_help_and_refuses_unknown_flags(command, capsys):
    assert main.run([command, "--help"]) == 0
    assert main.run([command, "--bogus"]) == 1
    assert "--bogus" in capsys.readouterr().err


@pytest.mark.parametrize("page", ["cli.md", "ci.md"])
def test_the_commands_in_the_docs_parse(page):
    blocks = re.findall(r"^```(?:sh|yaml)\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.M | re.S)
    lines = re.findall(r"^ *(?:- run: )?(?:exec )?terraloom (.+)", "".join(blocks), re.M)
    assert lines
    for line in lines:
        name, *words = shlex.split(line.partition(" > ")[0], comments=True)
        context = main.terraloom.make_context("terraloom", [name])
        command = main.terraloom.get_command(context, name)
        if hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        command.make_context(name, words, context)


def test_each_option_of_a_run_is_a_flag_of_deploy_with_the_same_default():
    given = deploy.command.make_context("deploy", []).params
    assert {name: given[name] for name in Options._fields if name != "inherited"} | {
        "inherited": ()
    } == Options()._asdict()
