"""Two checkouts that share state in a real PostgreSQL."""

import json

import pytest
from cli_support import Sandbox, finish, instances


def backends(database):
    return f"""
        for each in app.node.children:
            PgBackend(each, conn_str={database!r}, schema_name=each.node.id)
    """


def pulled(box, stack):
    return instances(json.loads(box.stdout("exec", stack, "--", "state", "pull")))


def test_concurrent_deploys_lose_nothing(tmp_path, engine, database):
    ann, bob = Sandbox(tmp_path / "ann", engine), Sandbox(tmp_path / "bob", engine)
    counting = f"provisioners=[dict(type='local-exec', command='echo made >> {tmp_path}/made')]"
    program = f"""
        network = stack("network")
        vpc = DataResource(network, "vpc", {counting})
        slow = DataResource(network, "slow", input=vpc.id, {ann.gate("slow")})
        nodes = DataResource(stack("cluster"), "nodes", input=slow.id, {counting})
        DataResource(stack("web"), "site", input=nodes.id, {counting})
    """
    first = ann.write(program, backends(database)).start("deploy", "*", "--auto-approve")
    ann.wait_at("slow")
    refused = bob.write(program, backends(database)).deploy("network", "--lock-timeout", "0", code=1)
    assert "Another run holds this stack's state" in refused
    assert "hunter" not in refused

    second = bob.start("deploy", "*", "--auto-approve")
    assert any("waiting for the state lock" in line for line in second.stdout)
    ann.open("slow")
    shown = [first.communicate()[0], second.communicate()[0]]
    # Whichever comes second to a stack finds it done, or is told that its plan has been overtaken.
    for process, text in zip((first, second), shown, strict=True):
        assert process.returncode == 0 or "Someone else has deployed this stack" in text, text
    assert 0 in (first.returncode, second.returncode)
    assert (tmp_path / "made").read_text() == "made\n" * 3
    bob.run("plan", "*", "--detailed-exitcode")


def test_state_moves_to_postgres_and_survives_a_signal(each_box, database):
    box, program = each_box, 'main = stack("main"); first = DataResource(main, "first")'
    box.write(program).deploy()
    deployed = box.resources("main")
    box.write(
        program,
        f"DataResource(main, 'slow', input=DataResource(main, 'second').id, {box.gate('slow')})",
        backends(database),
    )
    refused = box.deploy(code=1)
    assert "changed from local" in refused
    deploy = box.start("deploy", "--auto-approve", "--migrate-state")
    box.wait_at("slow")
    deploy.terminate()
    shown = finish(deploy, 143)
    state = pulled(box, "main")
    assert (state["first"], state.keys()) == (deployed["first"], {"first", "second", "slow"})
    assert "hunter" not in refused + shown + (box.root / "terraloom-locks/main/stack.json").read_text()

    # The lock is free, and a stack that leaves the app is still found there.
    box.write('stack("other")')
    assert 'stack "main" has left the app, but still has 3 resources' in box.deploy(code=1)
    assert "3 deleted" in box.run("destroy", "main", "--auto-approve", "--lock-timeout", "0")


@pytest.mark.parametrize("engine", ["tofu", pytest.param("terraform", marks=pytest.mark.slow)])
def test_state_moves_between_stacks_in_a_backend(tmp_path, engine, database):
    box = Sandbox(tmp_path / "box", engine)
    box.write('DataResource(stack("old"), "a"), stack("new")', backends(database)).deploy("old")
    before = pulled(box, "old")
    box.write('stack("old"), DataResource(stack("new"), "a")', backends(database))
    assert "Nothing would be created" in box.run("move", "old/a", "new/a", "--auto-approve")
    assert (pulled(box, "old"), pulled(box, "new")["a"]["attributes"]) == ({}, before["a"]["attributes"])
