"""Plan a stack against outputs that its producers have only planned so far.

The reads are rewritten in a copy of the stack's folder. What is not known yet becomes an expression that is
unknown in a plan and an error in an apply, and the copy is gone before anything could be applied.
"""

from __future__ import annotations

import base64
import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from terraloom.plans.values import Hidden, part
from terraloom.project.file_names import CONFIGURATION_FILES
from terraloom.workflow.model.files import sibling_folder

# Of any type, unlike `timestamp()` itself.
UNKNOWN = "jsondecode(timestamp())"
_READ = re.compile(r"data\.terraform_remote_state\.([\w-]+)\.outputs\.([\w-]+)")
# A read that may be null. `try` would make all of a value unknown if any part is.
_GUARDED_READ = re.compile(rf"try\(({_READ.pattern}), \1_is_null\[0\]\)")
_VALUES_FILE = "terraloom_preview.tf.json"

# By data source, then by output: an expression for its value.
PlannedOutputs = Mapping[str, Mapping[str, str]]


def expression(value: Any, kind: Any = None) -> str:
    """A plan's or a state's value as an expression of the engine's type `kind`."""
    if value is Hidden.UNKNOWN:
        return UNKNOWN
    collection, inner = kind[:2] if isinstance(kind, list) else (None, None)

    def item(step: str | int) -> str:
        item_kind = part(inner, step) if collection in ("tuple", "object") else inner
        return expression(part(value, step), item_kind)

    if isinstance(value, list):
        text = f"[{', '.join(map(item, range(len(value))))}]"
    elif isinstance(value, dict):
        text = "{" + ", ".join(f"({expression(key)}) = {item(key)}" for key in value) + "}"
    elif isinstance(value, str):
        # Encoded, so that no text can be taken for a template.
        encoded = base64.b64encode(value.encode("utf-8", "replace")).decode()
        return f'base64decode("{encoded}")'
    else:
        return json.dumps(value)
    return f"to{collection}({text})" if collection in ("list", "set", "map") else text


@contextmanager
def preview_folder(folder: Path, planned_outputs: PlannedOutputs) -> Iterator[Path]:
    values: dict[str, str] = {}

    def rewrite(read: re.Match[str]) -> str:
        if read[2] not in planned_outputs.get(read[1], {}):
            return read[0]
        name = f"{read[1]}--{read[2]}"
        values[name] = f"${{{planned_outputs[read[1]][read[2]]}}}"
        return f"local.{name}"

    def unguard(read: re.Match[str]) -> str:
        planned = planned_outputs.get(read[2], {})
        if read[3] not in planned:
            return read[0]
        return read[1] if planned.get(f"{read[3]}_is_null", "null") in ("null", UNKNOWN) else "null"

    with sibling_folder(folder) as copy:
        for entry in folder.iterdir():
            if entry.name in CONFIGURATION_FILES:
                text = _READ.sub(rewrite, _GUARDED_READ.sub(unguard, entry.read_bytes().decode()))
                (copy / entry.name).write_bytes(text.encode())
            else:
                _link(entry, copy / entry.name)
        if values:
            (copy / _VALUES_FILE).write_text(json.dumps({"locals": values}), encoding="utf-8")
        # A producer that was never deployed has no state to read, so its data source is turned off.
        unread = {source: {"count": 0} for source in planned_outputs}
        override = json.dumps({"data": {"terraform_remote_state": unread}})
        (copy / "terraloom_preview_override.tf.json").write_text(override, encoding="utf-8")
        yield copy


def _link(source: Path, target: Path) -> None:
    try:
        os.symlink(source, target, target_is_directory=source.is_dir())
    except OSError:  # Windows allows links only to some users.
        (shutil.copytree if source.is_dir() else shutil.copy2)(source, target)
