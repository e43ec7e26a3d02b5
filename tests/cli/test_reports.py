import pytest
from hypothesis import given, strategies as st
from markdown_it import MarkdownIt

from terraloom.cli.display.markdown import COMMENT_LIMIT, Piece, Rank, Section, comment
from terraloom.cli.display.reports import plans_markdown
from terraloom.cli.display.review import show_review
from terraloom.cli.display.terminal import printable
from terraloom.plans.findings import Finding
from terraloom.plans.gate import Verdict
from terraloom.workflow import AttributeChange, Change, Diagnostic, StackPlan

PIECES = ["`", "```", "\n", "|", "<b>", "</details>", "*a*", "_a_", "[a](b)", "\x1b", "\r", "&lt;", "a"]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join)


def plan(name, value, count=1):
    change = Change("t.a", "create", (AttributeChange("v", None, value),), construct_path=name)
    return StackPlan(name, "changes", (change,) * count)


def structure(plans):
    tokens = MarkdownIt().enable("table").parse(plans_markdown(plans))
    return [(token.type, [child.type for child in token.children or ()]) for token in tokens]


@given(TEXTS, TEXTS)
def test_no_text_changes_the_structure_of_the_markdown(name, value):
    assert structure([plan(name, value)]) == structure([plan("plain", "plain")])


def test_a_long_plan_is_cut_to_fit_a_comment_and_says_so():
    text = plans_markdown([plan(f"stack{number}", "x" * 100, 1000) for number in range(30)])
    assert len(text) <= COMMENT_LIMIT
    assert "too long for a comment" in text


def deletions(count):
    return tuple(Change(f"t.gone{n}", "delete", identity=(("id", f"i-{n}"),)) for n in range(count))


def creations(count, size):
    values = (f"{n}" + "x" * size for n in range(count))
    return tuple(
        Change(f"t.new{n}", "create", (AttributeChange("v", None, value),)) for n, value in enumerate(values)
    )


@pytest.mark.parametrize(("count", "size"), [(1, 200_000), (100, 1000), (9000, 1)])
def test_a_cut_comment_is_full_and_keeps_every_deletion(count, size):
    text = plans_markdown(
        [StackPlan("first", "changes", creations(count, size)), StackPlan("last", "changes", deletions(500))]
    )
    assert COMMENT_LIMIT - 1000 < len(text) <= COMMENT_LIMIT
    assert (text.count("t.gone"), text.count('id = "i-')) == (500, 500)
    assert text.count("t.new") >= min(count, 2000)


def test_thousands_of_stacks_fit_and_the_one_that_destroys_is_there():
    plans = [StackPlan(f"stack{n}", "changes", creations(1, 1)) for n in range(3000)]
    text = plans_markdown([*plans, StackPlan("last", "changes", deletions(1))])
    assert len(text) <= COMMENT_LIMIT
    assert "| last | 1 to delete |" in text
    assert "t.gone0" in text


@given(st.lists(st.lists(st.tuples(st.sampled_from(Rank), st.integers(1, 9000), st.booleans()), max_size=9)))
def test_any_comment_fits_and_is_cut_only_if_it_must_be(sections):
    def piece(rank, lines, is_markdown):
        return Piece(rank, "line\n" * lines + "end", "short" * (lines % 2), is_markdown)

    built = [Section(f"s<{n}>", [piece(*each) for each in pieces]) for n, pieces in enumerate(sections)]
    text, whole = comment("head", built), sum(len(each.full) for section in built for each in section.pieces)
    assert len(text) <= COMMENT_LIMIT
    assert ("too long" in text) == (text.count("end") < sum(map(len, sections)))
    assert "too long" not in text or whole > COMMENT_LIMIT - 1500


def test_a_review_of_thousands_of_findings_fits_and_keeps_the_disruption(capsys):
    found = [Finding(f"t.r{n}", "rule", "It breaks a rule. " * 5) for n in range(2000)]
    show_review(
        Verdict((*found, Finding("t.db", "loss", "It goes.", "disruption"))), as_json=False, markdown=True
    )
    text = capsys.readouterr().out
    assert COMMENT_LIMIT - 1000 < len(text) <= COMMENT_LIMIT + 1
    assert "It goes." in text


def test_an_error_cannot_close_the_fence():
    failed = StackPlan("a", "failed", diagnostics=(Diagnostic("error", "no", "```\n# heading"),))
    assert "heading_open" not in [kind for kind, _ in structure([failed])[3:]]


@given(st.text(st.characters(max_codepoint=0xA0) | st.just("\u202e")))
def test_control_characters_are_spelled_out(text):
    assert printable(text).replace("\n", "").replace("\t", "").replace("\xa0", "").isprintable()
