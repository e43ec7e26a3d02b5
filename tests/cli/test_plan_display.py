"""What the display of a plan needs from a real engine."""

from cli_support import Sandbox, Terminal, finish


def test_a_change_of_sensitivity_says_so_and_the_engines_text_has_no_secret(either_box):
    box = either_box.write("""
        main, is_new = stack("main"), "NEW" in os.environ
        DataResource(main, "pin", input=Fn.sensitive("4711") if is_new else "4711")
        secret = Fn.sensitive('{"token": "tk-%d", "on": true}' % is_new)
        DataResource(main, "copy", triggers_replace=DataResource(main, "store", input=secret).output)
        TerraformOutput(main, "closing", value="was-open", sensitive=is_new)
        TerraformOutput(main, "opening", value="was-closed", sensitive=not is_new)
    """)
    box.deploy()
    box.env["NEW"] = "1"
    ours, theirs = box.run("plan"), box.run("plan", "--engine-output")
    assert "input = (sensitive)  # becomes sensitive; the value stays" in ours
    assert "output closing = (sensitive)  # becomes sensitive" in ours
    assert "output opening = (sensitive)  # is no longer sensitive" in ours
    assert "# terraform_data.copy must be replaced" in theirs
    assert [word for word in ("4711", "tk-", "was-open", "was-closed") if word in ours + theirs] == []


def test_a_failed_stack_says_what_had_changed_and_the_question_what_is_destroyed(box):
    box.write('DataResource(stack("main"), "old", input=1)').deploy()
    box.write("""
        main = stack("main")
        first = DataResource(main, "first")
        fails = dict(type="local-exec", command="exit 1")
        bad = DataResource(main, "bad", input=first.id, provisioners=[fails])
        DataResource(main, "last", input=bad.id)
    """)
    terminal = Terminal(box, "deploy", env={"NO_COLOR": "1"})
    for words in ("This deletes 1 object:", "- terraform_data.old  # id = ", "[y]es"):
        terminal.expect(words)
    terminal.type("y\n")
    summary = terminal.finish(code=1).partition("main stopped partway:")[2]
    for words in (
        "main/first: created",
        "terraform_data.old: deleted",
        "main/bad: failed",
        "not done: main/last",
    ):
        assert words in summary


def test_a_wait_for_the_lock_names_its_holder(box, tmp_path):
    program = f"""
        main = stack("main")
        LocalBackend(main, path={str(tmp_path / "shared.tfstate")!r})
        DataResource(main, "slow", {box.gate("slow")})
    """
    first = box.write(program).start("deploy", "--auto-approve")
    try:
        box.wait_at("slow")
        second = Sandbox(tmp_path / "other").write(program).start("plan")
        notice = next(line for line in second.stdout if "waiting for the state lock" in line)
    finally:
        box.open("slow")
    finish(first), finish(second)
    assert "held by " in notice
    assert "apply" in notice
