"""One running provider for the commands that only ask, with a small provider taken for a large one."""

import json
import os
import re
import sys

import pytest

from terraloom.engine import find_engine, runner, shared_providers

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="providers are not shared there")


@pytest.fixture
def served(monkeypatch):
    """For each command, the shared providers that it was given."""
    calls, run_process = [], runner.run_process

    def watch(command, folder, environment, *rest):
        calls.append((command[1], json.loads(environment.get("TF_REATTACH_PROVIDERS", "{}"))))
        return run_process(command, folder, environment, *rest)

    monkeypatch.setattr(shared_providers, "_LEAST_BYTES", 0)
    monkeypatch.setattr(runner, "run_process", watch)
    return calls


def initialised(folder, name):
    (folder / "main.tf").write_text('resource "random_pet" "a" {}')
    (engine := find_engine(name=name)).init(folder)
    return engine


def test_only_commands_that_configure_nothing_share_a_provider(tmp_path, engine, served):
    engine = initialised(tmp_path, engine)
    served.clear()
    with engine.sharing_providers():
        engine.run(tmp_path, "validate")
        engine.run(tmp_path, "plan", "-out=plan")
        shown = engine.run(tmp_path, "show", "-json", "plan")
        engine.run(tmp_path, "apply", "plan")
        (_, first), plan, (_, second), apply = served
        (place,) = first.values()
        assert (second, plan, apply) == (first, ("plan", {}), ("apply", {}))
        assert os.stat(os.path.dirname(place["Addr"]["String"])).st_mode & 0o077 == 0
    assert shown == engine.run(tmp_path, "show", "-json", "plan")
    with pytest.raises(ProcessLookupError):
        os.killpg(place["Pid"], 0)


def test_a_provider_that_has_ended_or_is_not_the_locked_one_is_left_to_the_engine(tmp_path, served):
    engine = initialised(tmp_path, "tofu")
    with engine.sharing_providers():
        engine.run(tmp_path, "validate")
        (place,) = served[-1][1].values()
        os.unlink(place["Addr"]["String"])
        engine.run(tmp_path, "validate")
        assert served[-1] == ("validate", {})

        lock = tmp_path / ".terraform.lock.hcl"
        lock.write_text(re.sub(r'h1:[^"]+', f"h1:{'A' * 43}=", lock.read_text()))
        assert "checksums" in engine.call(tmp_path, "validate").stderr
