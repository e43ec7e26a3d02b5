from hypothesis import given, strategies as st
from markdown_it import MarkdownIt

from terraloom.cli.display.markdown import COMMENT_LIMIT
from terraloom.cli.display.reports import plans_markdown
from terraloom.cli.display.terminal import printable
from terraloom.workflow import AttributeChange, Change, StackPlan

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


@given(st.text(st.characters(max_codepoint=0xA0) | st.just("\u202e")))
def test_control_characters_are_spelled_out(text):
    assert printable(text).replace("\n", "").replace("\t", "").replace("\xa0", "").isprintable()
