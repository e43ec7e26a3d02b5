"""Which old address becomes which new one, from the two places that the user names."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from terraloom.errors import ProjectError, did_you_mean
from terraloom.plans.addresses import block_address
from terraloom.project.logical_ids import logical_id
from terraloom.workflow.model.stacks import Stack

_STATELESS = (
    "var.",
    "local.",
    "output.",
    "provider.",
    "check.",
    "terraform.",
    "data.",
    "ephemeral.",
    "action.",
)


class Place(NamedTuple):
    """`STACK/path`, a whole `STACK`, or `STACK:ADDRESS`."""

    stack: str
    ids: tuple[str, ...]
    address: str


def read_place(text: str, stacks: Collection[str]) -> Place:
    stack, separator, rest = re.split(r"([/:]|$)", text, maxsplit=1)
    if stack not in stacks:
        raise ProjectError(f'there is no stack "{stack}".', did_you_mean(stack, stacks))
    return (
        Place(stack, (), rest) if separator == ":" else Place(stack, tuple(filter(None, rest.split("/"))), "")
    )


def address_moves(old: Place, new: Place, target: Stack, stored: Iterable[str]) -> dict[str, str]:
    """For each block that the app has at the new place, the address that it had at the old one."""
    constructs = target.metadata["constructs"]
    if old.address or new.address:
        if not (old.address and new.address):
            raise ProjectError("one place is an address and the other a path.", "Give both in the same form.")
        found = {old.address: new.address} if block_address(new.address) in constructs else {}
    else:
        found, stored = {}, set(map(block_address, stored))
        for address, (path, _) in constructs.items():
            ids = target.ids(path)
            if ids[: len(new.ids)] == new.ids and not address.startswith(_STATELESS):
                kind = address.partition(".")[0]
                was = f"{kind}.{logical_id('/'.join((*old.ids, *ids[len(new.ids) :])))}"
                # A name that the program chose itself does not follow from its path.
                is_own_name = address != f"{kind}.{logical_id('/'.join(ids))}"
                found[address if is_own_name and was not in stored else was] = address
    if not found:
        paths = [path for address, (path, _) in constructs.items() if not address.startswith(_STATELESS)]
        where = new.address or "/".join((new.stack, *new.ids))
        raise ProjectError(
            f"the app has no resource or module at {where}.",
            f"Edit the program first, then move the state. {did_you_mean(where, paths)}".strip(),
        )
    return found
