"""Turn the engine's complaints about generated files into complaints about the user's program."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from terraloom.engine.runner import COLOUR
from terraloom.plans.secrets import Secrets
from terraloom.project.file_names import CONFIGURATION_FILES, CROSS_STACK_PREFIX
from terraloom.workflow.model.results import Diagnostic
from terraloom.workflow.model.stacks import Stack

# A block's keyword, to the start of its address and the number of its labels.
_BLOCKS = {
    "resource": ((), 2),
    "data": (("data",), 2),
    "ephemeral": (("ephemeral",), 2),
    "action": (("action",), 2),
    "module": (("module",), 1),
    "variable": (("var",), 1),
    "locals": (("local",), 1),
    "output": (("output",), 1),
    "provider": (("provider",), 1),
    "check": (("check",), 1),
}
_JSON_KEY = re.compile(r'( *)(?:("(?:[^"\\]|\\.)*"): )?')
_HCL_KEY = re.compile(r'( *)(?:([\w-]+)((?: "[^"]*")*) +[={])?')
_PLAIN_PLACE = re.compile(r"^  on (\S+) line (\d+).*\n(?:(?: *\d+:|    [│├]).*\n)*", re.MULTILINE)
_DECORATION = re.compile(r"^[│╷╵] ?", re.MULTILINE)
_DEPLOY_PRODUCER = "Deploy the stack that this one reads first: its state does not have the value yet."
_RUN_LOCALLY = (
    "set the workspace's execution mode to local. `terraloom exec {stack} -- apply` goes without the review."
)
# How the name of a file ends that stands for one `--var`.
GIVEN_VALUE = ".given.tfvars"
_HINTS = {
    "no file exists at": "The engine runs in the stack's output folder. Bring a file there with "
    "stack.add_files(path), or use the path of a TerraformAsset.",
    f'attribute named "{CROSS_STACK_PREFIX}': f"{_DEPLOY_PRODUCER} If it is deployed, the value is null, "
    "which state does not keep: put it in a list in a TerraformLocal there, and read that.",
    "Unable to find remote state": _DEPLOY_PRODUCER,
    "Error acquiring the state lock": "Another run holds this stack's state. Try again when it has ended, "
    "or raise --lock-timeout. If it died, run `terraloom exec {stack} -- force-unlock ID`.",
    "Saved plan is stale": "Someone else has deployed this stack meanwhile. Nothing was applied; plan again.",
    "Saving a generated plan is currently not supported": "terraloom applies only plans that it has saved. "
    f"Use a `cloud` backend (with Terraform, 1.6 or later), or {_RUN_LOCALLY}",
    "Failed to create run": f"terraloom asks for a saved plan. If this workspace allows none, {_RUN_LOCALLY}",
    "read unredacted JSON plan": "terraloom reviews a plan before it applies it. Use a token with admin "
    f"rights on the workspace, or {_RUN_LOCALLY}",
    "not allowed for workspaces with a VCS connection": "This workspace forbids the saved plans that "
    "terraloom applies. Disconnect it from the repository. Or deploy by committing the output of "
    "`terraloom synth`, and see the plan with `terraloom exec {stack} -- plan`.",
}


class Locator:
    """Places diagnostics for one command. `folder` is where it ran, which for a preview is a copy."""

    def __init__(self, stack: Stack, folder: Path, secrets: Secrets) -> None:
        self._stack = stack
        self._folder = folder
        self._secrets = secrets
        self._contents: dict[str, bytes] = {}

    def from_json(self, reports: Iterable[dict[str, Any]]) -> list[Diagnostic]:
        return list(dict.fromkeys(self._place(report) for report in reports if not _is_noise(report)))

    def from_text(self, text: str) -> list[Diagnostic]:
        """The errors of a command that has no JSON form. Quoted source is dropped: it may hold secrets."""
        reports = []
        text = _DECORATION.sub("", COLOUR.sub("", text))
        for section in re.split(r"^Error: ", text, flags=re.MULTILINE)[1:] or [text.strip()]:
            summary, _, detail = section.partition("\n")
            report: dict[str, Any] = {"summary": summary, "detail": _PLAIN_PLACE.sub("", detail).strip()}
            if place := _PLAIN_PLACE.search(detail):
                report["range"] = {"filename": place[1], "start": {"line": int(place[2])}}
            reports.append(report)
        return self.from_json(reports)

    def _place(self, report: dict[str, Any]) -> Diagnostic:
        address, field, details = report.get("address", ""), "", [report.get("detail", "").strip()]
        file, start = (report.get("range", {}).get(key) for key in ("filename", "start"))
        if file in CONFIGURATION_FILES:
            block, field = _block_and_field(self._keys_at(file, start))
            address = block if self._stack.origin(block)[0] else address or block
        elif file and GIVEN_VALUE in file:
            address = f"var.{Path(file).name.partition('.')[0]}"
            details.append("This is about the value that was given to it.")
        elif file:
            details.append(f"In {file}:{start['line']}.")
            address = address or self._module_at(file)
        elif named := re.match(r"(\S+\.\S+): ", report["summary"]):
            address = address or (named[1] if self._stack.origin(named[1])[0] else "")
        values = (report.get("snippet") or {}).get("values", ())
        details += [f"{value['traversal']} {value['statement']}." for value in values]
        said = " ".join(f"{report['summary']} {details[0]}".split())
        details += [hint.format(stack=self._stack.name) for sign, hint in _HINTS.items() if sign in said]
        path, source = self._stack.origin(address)
        texts = (report["summary"], "\n".join(filter(None, details)))
        summary, detail = map(self._secrets.hide, texts)
        place = path or ": ".join(filter(None, (self._stack.name, address)))
        return Diagnostic(report.get("severity", "error"), summary, detail, source, place, field, address)

    def _keys_at(self, file: str, start: dict[str, int]) -> list[str]:
        """The keys around a position, outermost first. Our files are indented, so indents tell them."""
        if file not in self._contents:
            self._contents[file] = (self._folder / file).read_bytes()
        content = self._contents[file]
        # After an escaped newline the line number runs ahead, but the byte stays inside the right string.
        offset = start.get("byte")
        if offset is None:
            offset = sum(len(line) + 1 for line in content.split(b"\n")[: start["line"] - 1])
        end = content.find(b"\n", offset)
        keys: list[str] = []
        limit, is_json = len(content), file.endswith(".json")
        while end > 0 and limit:
            begin = content.rfind(b"\n", 0, end) + 1
            line, end = content[begin:end].decode("utf-8", "replace"), begin - 1
            found = (_JSON_KEY if is_json else _HCL_KEY).match(line)
            if not found or not line.strip() or (indent := len(found[1])) >= limit:
                continue
            if found[2]:
                keys[:0] = [json.loads(found[2])] if is_json else [found[2], *re.findall('"(.*?)"', found[3])]
                limit = indent
            elif line.strip()[0] in "}]":
                limit = indent + 1  # The key that this bracket closes has the same indent.
        return keys

    def _module_at(self, file: str) -> str:
        """The call of the module that a file belongs to, if there is just one."""
        try:
            modules = json.loads((self._folder / ".terraform/modules/modules.json").read_bytes())["Modules"]
        except (OSError, ValueError, KeyError):
            return ""
        calls = {item["Key"].split(".")[0] for item in modules if Path(item["Dir"]) == Path(file).parent}
        return f"module.{calls.pop()}" if len(calls) == 1 else ""


def _is_noise(report: dict[str, Any]) -> bool:
    """The project's variable files serve every stack, and have been checked against them all."""
    is_undeclared = report.get("severity") == "warning" and "for undeclared variable" in report["summary"]
    # A bare name is that of a file which the program itself put in the stack's folder.
    return is_undeclared and not re.search(r'in file "[^/\\"]+"', report.get("detail", ""))


def _block_and_field(keys: list[str]) -> tuple[str, str]:
    if not keys or keys[0] not in _BLOCKS:
        return "", ".".join(keys)
    prefix, labels = _BLOCKS[keys[0]]
    return ".".join((*prefix, *keys[1 : 1 + labels])), ".".join(keys[1 + labels :])
