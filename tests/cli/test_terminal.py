"""Approval and the live display, in a real pseudo-terminal."""

import re

from cli_support import Terminal

THREE = """
    a = DataResource(stack("a"), "thing", input=os.environ.get("VALUE", "shown"))
    DataResource(stack("b"), "thing", input=a.id)
    DataResource(stack("c"), "thing", input=a.id)
"""
QUESTION = "[s]top everything: "


def test_each_stack_is_approved_or_dismissed(either_box):
    terminal = Terminal(either_box.write(THREE), "deploy", "*", "--parallelism", "1")
    terminal.type("yes\n")  # Typed before there was a plan to see.
    terminal.expect('input = "shown"')
    terminal.expect(QUESTION)
    terminal.type("\n")
    terminal.expect(QUESTION)
    assert not either_box.resources("a")
    for answer, following in (("y", "Deploy b"), ("n", "Deploy c"), ("yes", "dismissed")):
        terminal.type(f"{answer}\n")
        terminal.expect(following)
    terminal.finish(0)
    assert [bool(either_box.resources(name)) for name in "abc"] == [True, False, True]


def test_stop_ctrl_c_and_end_of_input_apply_nothing(box):
    box.write(THREE)
    for keys, code in (("s\n", 0), ("\x03", 130), ("\x04", 130)):
        terminal = Terminal(box, "deploy", "a")
        terminal.expect(QUESTION)
        terminal.type(keys)
        terminal.finish(code)
    assert not box.resources("a")


def test_what_is_applied_is_the_plan_that_was_shown(box):
    box.write('main = stack("main"); DataResource(main, "thing", input=TerraformVariable(main, "v").value)')
    (box.root / "terraform.tfvars").write_text('v = "shown"\n')
    terminal = Terminal(box, "deploy")
    terminal.expect(QUESTION)
    (box.root / "terraform.tfvars").write_text('v = "sneaked in"\n')
    terminal.type("y\n")
    terminal.finish(0)
    assert box.resources("main")["thing"]["attributes"]["input"]["value"] == "shown"


def test_without_a_terminal_nothing_is_applied(box):
    box.write(THREE)
    for command in ("deploy", "destroy"):
        assert "--auto-approve" in box.run(command, "*", code=1)
    assert not box.resources("a")


def test_the_live_display_fits_and_honours_no_color(box):
    long = "a-very-long-construct-id-" * 4
    box.write(
        f"DataResource(Construct(stack('main'), {long!r}), 'slow', input='\\x1b[2J', {box.gate('slow')})"
    )
    terminal = Terminal(box, "deploy", "--auto-approve", env={"NO_COLOR": "1"})
    terminal.expect("…")
    terminal.expect("creating")
    box.open("slow")
    shown = terminal.finish(0)
    assert not re.search(r"\x1b\[[\d;]*m|\x1b\[2J", shown)
    live = [
        line for line in re.sub(r"\x1b\[[?\d]*\w", "", shown).replace("\r", "\n").split("\n") if "…" in line
    ]
    assert max(map(len, live)) <= 80
    assert "0/1" in shown
