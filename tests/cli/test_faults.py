"""Real signals, closed pipes and failing backends. Each test ends by looking at the state."""

import json
import os
import re
import signal
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from cli_support import Terminal, eventually, finish, instances
from support import ROOT


def slow_app(box):
    return box.write(f"""
        main = stack("main")
        first = DataResource(main, "first")
        slow = DataResource(main, "slow", input=first.id, {box.gate("slow")})
        last = DataResource(main, "last", input=slow.id)
        DataResource(stack("next"), "after", input=last.id)
    """)


def assert_stopped_cleanly(box):
    resources = box.resources("main")
    assert {name: each.get("status") for name, each in resources.items()} == {
        "first": None,
        "slow": "tainted",
    }
    assert not box.resources("next")
    assert not list(box.root.glob(".*.lock.info"))


def is_whole(box):
    resources = box.resources("main")
    return resources.keys() == {"first", "slow", "last"} and not any(
        "status" in each for each in resources.values()
    )


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_signals_stop_the_engine_once(each_box, number):
    box = slow_app(each_box)
    deploy = box.start("deploy", "*", "--auto-approve", start_new_session=True)
    box.wait_at("slow")
    for _ in range(3):
        os.killpg(deploy.pid, number)
    shown = finish(deploy, 128 + number)
    assert "main  interrupted" in shown
    assert "next  skipped" in shown
    assert_stopped_cleanly(box)


def test_the_steps_in_the_manual_stop_cleanly_when_only_their_shell_is_signalled(box):
    steps = re.findall(r"- run: (.*terraloom deploy .*)", (ROOT / "docs/ci.md").read_text())
    assert len(steps) > 1
    assert all(step.startswith("exec terraloom ") and "|" not in step for step in steps)
    (slow_app(box).root / "step.sh").write_text(f"terraloom --version\n{steps[0]}\n")
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    shell = subprocess.Popen(["bash", "-e", "step.sh"], cwd=box.root, env=box.env, **output)
    box.wait_at("slow")
    shell.send_signal(signal.SIGINT)
    finish(shell, 130)
    assert_stopped_cleanly(box)


def test_ctrl_c_at_a_terminal(either_box):
    terminal = Terminal(slow_app(either_box), "deploy", "*", "--auto-approve")
    either_box.wait_at("slow")
    terminal.type("\x03\x03")
    terminal.finish(130)
    assert_stopped_cleanly(either_box)


def test_a_closed_pipe_does_not_stop_the_deploy(either_box):
    deploy = slow_app(either_box).start("deploy", "*", "--auto-approve")
    either_box.wait_at("slow")
    deploy.stdout.close()
    either_box.open("slow")
    assert deploy.wait(60) == 0
    assert is_whole(either_box)
    assert either_box.resources("next")


def test_a_hung_up_terminal_does_not_stop_the_deploy(either_box):
    terminal = Terminal(slow_app(either_box), "deploy", "*", "--auto-approve")
    either_box.wait_at("slow")
    terminal.hang_up()
    either_box.open("slow")
    assert terminal.process.wait(60) == 0
    assert is_whole(either_box)
    assert either_box.resources("next")


def test_the_engine_outlives_a_killed_terraloom(box):
    with slow_app(box).start("deploy", "*", "--auto-approve") as deploy:
        box.wait_at("slow")
        deploy.kill()
    box.open("slow")
    eventually(lambda: not list(box.root.glob(".*.lock.info")))
    assert is_whole(box)


def test_a_closed_pipe_does_not_stop_exec(box):
    apply = slow_app(box).start("exec", "main", "--", "apply", "-auto-approve")
    box.wait_at("slow")
    apply.stdout.close()
    box.open("slow")
    assert apply.wait(60) == 0
    assert is_whole(box)


class StateServer(ThreadingHTTPServer):
    state = b""
    refuses = False


class StateHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer(200 if self.server.state else 404, self.server.state)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if not self.server.refuses:
            self.server.state = body
        self.answer(403 if self.server.refuses else 200, b"")

    def answer(self, code, body):
        self.send_response(code)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with StateServer(("127.0.0.1", 0), StateHandler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


def test_errored_state_blocks_until_it_is_pushed(each_box, server):
    box = each_box.write(f"""
        main = stack("main")
        address = "http://127.0.0.1:{server.server_port}/"
        HttpBackend(main, address=address, username="u", password="hunter-http")
        DataResource(main, "thing")
    """)
    errored, recovery = (
        box.root / "terraform.main.tfstate.d/errored.default.tfstate",
        "exec main -- state push errored.tfstate",
    )
    server.refuses = True
    assert f"terraloom {recovery}" in box.deploy(code=1)
    created = instances(json.loads(errored.read_text()))
    server.refuses = False
    assert f"terraloom {recovery}" in box.deploy(code=1)
    box.run(*recovery.split())
    assert "unchanged" in box.deploy()
    assert instances(json.loads(server.state)) == created != {}
    assert len(list(errored.parent.glob("recovered-*.tfstate"))) == 1
    assert "hunter" not in (box.root / "terraloom-locks/main/stack.json").read_text()
