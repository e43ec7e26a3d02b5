"""Follows a guide as its reader would. As a script, it rewrites the output that no longer matches a real run.

- A code block that starts with a comment such as `# main.py` is that file. A `diff` block is an edit of it.
- In a `console` block, each `$` line is run. It must exit with 0, or as its comment `# exits with 3` says.
- The lines below a command, if any, must be what it prints. `...` stands for anything.
"""

import os
import re
import subprocess
import sys
import tempfile
import urllib.request
from contextlib import contextmanager, nullcontext
from pathlib import Path

from fake_google import DONE, FakeGoogle
from moto_server import moto, without_aws
from support import ROOT

BLOCK = re.compile(r"(?ms)^```(\w+)\n(.*?)^```$")
FILE = re.compile(r"# ([\w./-]+\.\w+)\n")
COMMAND = re.compile(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)")
# How long a step took, and the name of a folder of backups.
VARYING = re.compile(r"\b(\d+m ?)?\d+(\.\d+)? ?s\b|\d{8}-\d{6}-\w{4}")
# What a command says only on first use, or on a slow machine.
WAITING = re.compile(r"(?m)^.*: (initialising|still \w+ after .*)\n")


class Google(FakeGoogle):
    def answer(self, method, path, query, body):
        """The provider labels an address in a second request."""
        if path.endswith("/setLabels"):
            self.things[path.removesuffix("/setLabels")] |= body
            return DONE
        return super().answer(method, path, query, body)


@contextmanager
def google():
    with Google() as cloud:
        yield cloud.environment


@contextmanager
def google_with_networks():
    with FakeGoogle() as cloud:
        for name in "shop", "office":
            network = {"name": name, "autoCreateSubnetworks": False, "mtu": 1460}
            network["networkFirewallPolicyEnforcementOrder"] = "AFTER_CLASSIC_FIREWALL"
            cloud.answer("POST", "projects/acme/global/networks", {}, network)
        for name, port in ("ssh", "22"), ("web", "443"):
            rule = {"name": name, "direction": "INGRESS", "priority": 1000, "sourceRanges": ["10.0.0.0/8"]}
            rule["network"] = cloud.things["projects/acme/global/networks/shop"]["selfLink"]
            rule["allowed"] = [{"IPProtocol": "tcp", "ports": [port]}]
            cloud.answer("POST", "projects/acme/global/firewalls", {}, rule)
        yield cloud.environment


@contextmanager
def aws():
    with moto(MOTO_IAM_LOAD_MANAGED_POLICIES="true") as environment:
        bucket = urllib.request.Request(f"{environment['AWS_ENDPOINT_URL']}/acme-state", method="PUT")
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(bucket).close()
        yield environment


CLOUDS = {
    "gke": google,
    "aws": aws,
    "team": aws,
    "importing": google_with_networks,
    "protection": google,
    "node-upgrades": google,
}


def matches(shown, printed):
    """Whether `printed` is the output that is `shown`, however its lines are broken."""
    shown, printed = (" ".join(VARYING.sub("0s", text).split()) for text in (shown, printed))
    pattern = ".*?".join(re.escape(part.strip()) for part in shown.split("..."))
    return not shown or re.fullmatch(pattern, printed) is not None


def edited(text, diff):
    """`text` after a diff whose hunks are parted by `@@`, and found by their content."""
    for hunk in diff.split("@@\n"):
        lines = [line or " " for line in hunk.splitlines()]
        old, new = ("".join(f"{line[1:]}\n" for line in lines if line[0] != sign) for sign in "+-")
        assert text.count(old) == 1, f"not once in the file:\n{old}"
        text = text.replace(old, new)
    return text


class Reader:
    """A shell in an empty folder, in which git has an author and pip installs only local files, beside it."""

    def __init__(self, home, cloud):
        self.home, self.folder, self.faults = home, home / "work", []
        self.folder.mkdir()
        (home / "gitconfig").write_text(
            "[user]\nname = test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"
        )
        self.environment = without_aws(os.environ) | cloud
        self.environment |= {
            "NO_COLOR": "1",
            "COLUMNS": "110",
            "TERRALOOM_CLONE": str(ROOT),
            "GIT_CONFIG_GLOBAL": str(home / "gitconfig"),
            "PIP_NO_INDEX": "1",
            "PIP_NO_BUILD_ISOLATION": "0",  # pip reads this as --no-build-isolation.
            "PIP_TARGET": str(home / "site"),
            "PYTHONPATH": str(home / "site"),
        }

    def follow(self, text):
        """The page, with the real output in place of any that differs. `faults` lists those."""
        return BLOCK.sub(self._block, text)

    def _block(self, block):
        kind, body = block.groups()
        if kind == "console":
            return f"```console\n{COMMAND.sub(self._run, body)}```"
        if name := FILE.match(body):
            file = self.folder / name[1]
            file.parent.mkdir(exist_ok=True)
            text = edited(file.read_text("utf-8"), body[name.end() :]) if kind == "diff" else body
            file.write_text(text, encoding="utf-8")
        return block[0]

    def _run(self, step):
        command, shown = step.groups()
        done = subprocess.run(
            ["bash", "-c", f"trap 'pwd > \"$0\"' EXIT\n{command}", self.home / "folder"],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=900,
        )
        self.folder = Path((self.home / "folder").read_text().strip())
        code = re.search(r"# exits with (\d+)", command)
        printed = WAITING.sub("", done.stdout)
        if done.returncode == int(code[1] if code else 0) and matches(shown, printed):
            return step[0]
        self.faults.append(f"`{command}` exited with {done.returncode}, and printed:\n{printed}")
        return f"$ {command}\n{printed.strip(os.linesep)}\n"


def follow(page, home):
    """What went otherwise than the page says, and the page with the real output."""
    with CLOUDS.get(page.stem, lambda: nullcontext({}))() as cloud:
        reader = Reader(home, cloud)
        return reader.faults, reader.follow(page.read_text(encoding="utf-8"))


if __name__ == "__main__":
    import conftest  # noqa: F401  # It sets the environment.

    for page in map(Path, sys.argv[1:]):
        with tempfile.TemporaryDirectory() as home:
            faults, text = follow(page, Path(home))
        page.write_text(text, encoding="utf-8")
        print(*faults, f"{page}: {len(faults)} rewritten", sep="\n")
