"""What a state file (`state pull`) holds, as far as the guards and outputs need it."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from terraloom.errors import EngineError
from terraloom.plans.secrets import Secrets
from terraloom.plans.values import part


class Output(NamedTuple):
    value: Any
    sensitive: bool
    type: Any = None


class State(NamedTuple):
    lineage: str = ""
    serial: int = 0
    # Each managed instance's address, to its id.
    resources: dict[str, Any] = {}  # noqa: RUF012
    outputs: dict[str, Output] = {}  # noqa: RUF012
    # Each `terraform_remote_state` data source's name, to the names of the outputs that it saw.
    remote_outputs: dict[str, frozenset[str]] = {}  # noqa: RUF012


def parse_state(text: str, secrets: Secrets, where: str = "") -> State:
    """Read a state, and add its sensitive values to `secrets`. Empty text means that there is none yet."""
    if not text.strip():
        return State()
    try:
        return _parse(json.loads(text), secrets)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise EngineError("the state is damaged or encrypted, so it cannot be read.", where=where) from None


def _parse(document: dict[str, Any], secrets: Secrets) -> State:
    resources, remote_outputs, unmarked = {}, {}, Secrets()
    for resource in document["resources"] or ():
        name = ".".join(filter(None, (resource.get("module"), resource["type"], resource["name"])))
        for instance in resource["instances"]:
            attributes = instance.get("attributes", {})
            for value in _sensitive_values(instance):
                secrets.add(value)
                if resource["type"] == "terraform_data":
                    unmarked.add(value)  # Its output repeats its input without the marks.
            if resource["mode"] == "managed":
                key = f"[{json.dumps(instance['index_key'])}]" if "index_key" in instance else ""
                resources[name + key] = attributes.get("id")
            elif resource["type"] == "terraform_remote_state":
                remote_outputs[resource["name"]] = frozenset(part(attributes.get("outputs"), "value") or ())
    outputs = {
        name: Output(
            output["value"],
            bool(output.get("sensitive")) or unmarked.occur_in(output["value"]),
            output.get("type"),
        )
        for name, output in (document.get("outputs") or {}).items()
    }
    lineage, serial = document.get("lineage", ""), document.get("serial", 0)
    if type(lineage) is not str or type(serial) is not int:
        raise TypeError
    return State(lineage, serial, resources, outputs, remote_outputs)


def _sensitive_values(instance: dict[str, Any]) -> Iterator[Any]:
    for path in instance.get("sensitive_attributes", ()):
        value = instance.get("attributes")
        for step in path:
            value = part(value, step["value"] if step["type"] == "get_attr" else step["value"]["value"])
            if isinstance(value, dict) and value.keys() == {"value", "type"}:
                value = value["value"]  # How an attribute of any type is stored.
        yield value
