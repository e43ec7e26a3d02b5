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
    # Where the engine loses its marks: the secrets that `terraform_data` repeats, and all that was read from
    # other states.
    repeated: tuple[tuple[str, Any], ...] = ()
    received: tuple[Any, ...] = ()
    # As it is stored, without the count of writes and the engine's version.
    content: tuple[Any, ...] = ()

    def unmarked_secrets(self, known: Secrets) -> Secrets:
        """The secrets that an output may hold without being sensitive, given all that are `known` by now."""
        found = Secrets()
        for name, value in self.repeated:
            found.add(value, name)
        found.add(known.found_in(list(self.received)))
        return found


def parse_state(text: str, secrets: Secrets, where: str = "") -> State:
    """Read a state, and add its sensitive values to `secrets`. Empty text means that there is none yet."""
    if not text.strip():
        return State()
    try:
        return _parse(json.loads(text), secrets)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise EngineError("the state is damaged or encrypted, so it cannot be read.", where=where) from None


def _parse(document: dict[str, Any], secrets: Secrets) -> State:
    resources, remote_outputs, repeated, received = {}, {}, [], []
    for resource in document["resources"] or ():
        name = ".".join(filter(None, (resource.get("module"), resource["type"], resource["name"])))
        for instance in resource["instances"]:
            attributes = instance.get("attributes", {})
            for attribute, value in _sensitive_values(instance):
                secrets.add(value, attribute)
                if resource["type"] == "terraform_data":
                    repeated.append((attribute, value))
            if resource["mode"] == "managed":
                key = f"[{json.dumps(instance['index_key'])}]" if "index_key" in instance else ""
                # What a replacement left behind has the same address as the object that took its place.
                if "deposed" not in instance or name + key not in resources:
                    resources[name + key] = attributes.get("id")
            elif resource["type"] == "terraform_remote_state":
                received.append(part(attributes.get("outputs"), "value") or {})
                remote_outputs[resource["name"]] = frozenset(received[-1])
    outputs = {
        name: Output(output["value"], bool(output.get("sensitive")), output.get("type"))
        for name, output in (document.get("outputs") or {}).items()
    }
    lineage, serial = document.get("lineage", ""), document.get("serial", 0)
    if type(lineage) is not str or type(serial) is not int:
        raise TypeError
    content = tuple(document.get(key) for key in ("resources", "outputs", "check_results"))
    return State(
        lineage, serial, resources, outputs, remote_outputs, tuple(repeated), tuple(received), content
    )


def _sensitive_values(instance: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Each with the last name on the way to it."""
    for path in instance.get("sensitive_attributes", ()):
        name, value = "", instance.get("attributes")
        for step in path:
            key = step["value"] if step["type"] == "get_attr" else step["value"]["value"]
            name, value = key if isinstance(key, str) else name, part(value, key)
            if isinstance(value, dict) and value.keys() == {"value", "type"}:
                value = value["value"]  # How an attribute of any type is stored.
        yield name, value
