import threading
from pathlib import Path

import pytest
from hypothesis import given, strategies as st

from terraloom.errors import ProjectError
from terraloom.workflow.model.graph import dot, mermaid
from terraloom.workflow.model.scheduler import run_in_order
from terraloom.workflow.model.stacks import Stack, load_stacks, select, stages

GRAPHS = st.lists(st.sets(st.integers(0, 8)), max_size=9).map(
    lambda rows: {f"s{n}": {f"s{m}" for m in row if m < n} for n, row in reversed(list(enumerate(rows)))}
)


@given(GRAPHS, st.integers(-1, 3))
def test_work_starts_only_after_what_it_needs(needs, parallelism):
    results = run_in_order(needs, lambda name, done: all(other in done for other in needs[name]), parallelism)
    assert results == dict.fromkeys(needs, True)


@given(GRAPHS)
def test_each_stack_is_in_the_earliest_stage_it_can_be(needs):
    groups = stages(Stack(name, Path(), others) for name, others in needs.items())
    stage = {name: number for number, group in enumerate(groups) for name in group}
    assert stage == {
        name: max((stage[other] + 1 for other in others), default=0) for name, others in needs.items()
    }


def test_independent_work_overlaps_and_a_crash_waits_for_the_rest():
    both, ended = threading.Barrier(2, timeout=30), []

    def work(name, _):
        both.wait()
        if name == "a":
            raise ValueError("crash")
        ended.append(name)

    with pytest.raises(ValueError, match="crash"):
        run_in_order({"a": (), "b": (), "c": ("a",)}, work, 2)
    assert ended == ["b"]


@pytest.mark.parametrize(
    ("patterns", "chosen"),
    [
        (["*-db"], "dev-db prod-db"),
        (["{dev,prod}-web", "dev-d?"], "dev-db dev-web"),
        (["!dev-*"], "prod-db [x]"),
        (["[x]"], "[x]"),
    ],
)
def test_globs(patterns, chosen):
    assert select(["dev-db", "dev-web", "prod-db", "[x]"], patterns) == chosen.split()


def test_a_removed_stack_is_never_implied():
    assert select(["main"], [], ["gone"]) == ["main"]
    assert select(["main"], ["*"], ["gone"]) == ["main", "gone"]


@pytest.mark.parametrize(("name", "needs"), [("..", []), ("a", ["a"]), ("a", ["missing"])])
def test_a_damaged_manifest_is_refused(name, needs):
    with pytest.raises(ProjectError):
        load_stacks(
            {"stacks": {name: {"constructPath": name, "dependencies": needs, "annotations": []}}}, Path()
        )


def test_names_stay_text_in_diagrams():
    stacks = [Stack('a"]-->b', Path())]
    assert mermaid(stacks).splitlines()[1] == '  s0["a#34;#93;--#62;b"]'
    assert r'  "a\"]-->b";' in dot(stacks)
