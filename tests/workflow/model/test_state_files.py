import pytest

from terraloom.errors import GuardError
from terraloom.workflow.model.state_files import StateFiles

LOCAL = {"type": "local", "config": {"path": "../../../main.tfstate"}}
INSIDE = "out/stacks/main/terraform.tfstate.d/prod/terraform.tfstate"
OUTSIDE = "terraform.main.tfstate.d/prod/terraform.tfstate"


@pytest.fixture
def files(tmp_path):
    (tmp_path / INSIDE).parent.mkdir(parents=True)
    (tmp_path / INSIDE).write_text("state")
    return StateFiles(tmp_path, tmp_path / "out/stacks/main")


def test_a_state_moves_out_and_an_engine_run_by_hand_still_finds_it(files, tmp_path):
    for _ in range(2):
        files.move_out(LOCAL, link=True)
    assert (tmp_path / INSIDE).resolve() == tmp_path / OUTSIDE
    assert ((tmp_path / OUTSIDE).read_text(), (tmp_path / OUTSIDE).stat().st_mode & 0o077) == ("state", 0)
    assert files.in_workspace(LOCAL, "default")["config"] == {"path": str(tmp_path / "main.tfstate")}


def test_two_states_for_one_workspace_are_both_kept(files, tmp_path):
    (tmp_path / OUTSIDE).parent.mkdir(parents=True)
    (tmp_path / OUTSIDE).write_text("other")
    with pytest.raises(GuardError, match="differ"):
        files.rescue()
    assert [(tmp_path / name).read_text() for name in (INSIDE, OUTSIDE)] == ["state", "other"]


def test_no_errored_state_replaces_another(files, tmp_path):
    for text in ("first", "second", ""):
        (tmp_path / "out/stacks/main/errored.tfstate").write_text(text)
        files.keep_errored("prod")
    assert files.errored("prod").read_text() == "second"
    assert [file.read_text() for file in files.home.glob("earlier-*")] == ["first"]
