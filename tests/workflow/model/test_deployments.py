import json
import subprocess
from contextlib import suppress

import pytest
from damage import damaged
from hypothesis import given, strategies as st

from terraloom.errors import ProjectError
from terraloom.plans.state import State
from terraloom.workflow.model.deployments import Creation, Deployment, Deployments
from terraloom.workflow.stack.guards import shortfall

BACKEND = {"type": "gcs", "config": {"bucket": "b", "access_token": "hunter"}}
PROD = Deployment("prod", BACKEND)


def opened(root):
    return Deployments(root / "locks/main", root / "private")


def state(serial, *names):
    return State("lineage", serial, dict.fromkeys(names, "id"))


def test_the_committed_list_changes_only_when_resources_do(tmp_path):
    def after(new, **options):
        opened(tmp_path).record(PROD.holding(new), BACKEND, **options)
        return file.exists() and file.read_text()

    file = tmp_path / "locks/main/states.jsonl"
    first = after(state(1, "a"))
    assert "hunter" not in first
    assert after(state(5, "a")) == first
    assert shortfall(state(4, "a"), opened(tmp_path).of("prod")).startswith("is older")
    assert not shortfall(state(4, "a"), opened(tmp_path).shared)
    assert after(state(5, "a"), has_changed=True) != first
    assert shortfall(state(4, "a"), opened(tmp_path).shared).startswith("is older")
    assert after(state(6, "b")) != first
    assert not after(state(7))


def test_two_branches_that_deployed_merge_to_the_later_state(tmp_path):
    def git(*arguments):
        user = ("-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
        subprocess.run(["git", *user, *arguments], cwd=tmp_path / "locks", check=True, capture_output=True)

    def deploy(new):
        opened(tmp_path).record(PROD.holding(new), BACKEND)
        git("init", "-b", "main")
        git("add", ".")
        git("commit", "-m", "deploy")

    deploy(state(1, "a"))
    git("switch", "-c", "other")
    deploy(state(3, "a", "b", "c"))
    git("switch", "main")
    deploy(state(2, "a", "b"))
    git("merge", "other", "-m", "merge")
    assert "serial 2, not 3" in shortfall(state(2, "a", "b"), opened(tmp_path).shared)
    deploy(state(4, "d"))
    assert len(opened(tmp_path).shared) == 1


LINE = {"workspace": "prod", "backend": BACKEND, "lineage": "lineage", "serial": 2, "resources": 1}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    (root := tmp_path_factory.mktemp("lists")).joinpath("locks/main").mkdir(parents=True)
    return root


def listed(root, text):
    (root / "locks/main/states.jsonl").write_text(text, encoding="utf-8", newline="")
    return opened(root).shared


def test_a_list_is_read_however_it_was_saved_or_merged(root):
    line = json.dumps(LINE)
    assert (
        listed(root, f"\ufeff<<<<<<< a\r\n{line}\r\n=======\r\n\r\n{line}\r\n>>>>>>> b")
        == [Deployment(**LINE)] * 2
    )


@given(st.data())
def test_a_damaged_list_is_usable_or_refused(root, data):
    with suppress(ProjectError):
        (entry,) = listed(root, json.dumps(damaged(data, LINE)))
        assert (type(entry.place), type(shortfall(state(1), [entry]))) == (str, str)


def test_a_replacement_is_not_taken_for_the_one_that_it_replaced():
    creation = Creation.of(PROD, 't.a["é$${"]', "new")
    assert creation.is_in(State(resources={'t.a["\\u00e9${"]': "new"}))
    assert not creation.is_in(State(resources={'t.a["\\u00e9${"]': "old"}))
