"""What the JSON syntax leaves unsaid: which names are blocks, and how each argument's strings are read."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple, Protocol

from terraloom.document.hcl._values import BARE, LITERAL, TEMPLATE, TYPE, Reading


class Layout(Protocol):
    """The part of a provider's schema that tells blocks from attributes."""

    def nested_block(self, name: str) -> Layout | None:
        """The layout of a nested block; None for an attribute."""


class OnlyAttributes:
    """The layout of a block that nests no others."""

    def nested_block(self, name: str) -> None:
        """None, whatever the name."""
        return


ONLY_ATTRIBUTES = OnlyAttributes()


class Block(NamedTuple):
    """A kind of block that the language itself defines.

    Names that it does not list are looked up in `rest`, or, if `schema` is set, in the provider's layout for
    that kind and the first label. With neither, nothing is known about them.
    """

    labels: int = 0
    arguments: Mapping[str, Reading] = {}
    blocks: Mapping[str, Block] = {}
    first: tuple[str, ...] = ()
    rest: Layout | None = ONLY_ATTRIBUTES
    schema: str = ""
    by_label: Mapping[str, Block] = {}
    dynamic: bool = False


_PLAIN = Block()
_REPEAT = {"count": TEMPLATE, "for_each": TEMPLATE, "depends_on": BARE}

_LIFECYCLE = Block(
    arguments={"ignore_changes": BARE, "replace_triggered_by": BARE},
    blocks={
        "precondition": _PLAIN,
        "postcondition": _PLAIN,
        "action_trigger": Block(arguments={"events": BARE, "actions": BARE}),
    },
)
_PROVISIONER = Block(1, {"when": BARE, "on_failure": BARE}, {"connection": _PLAIN}, first=("when",))
_MANAGED = {"connection": _PLAIN, "provisioner": _PROVISIONER, "lifecycle": _LIFECYCLE}


def _element(kind: str, blocks: Mapping[str, Block]) -> Block:
    first = ("count", "for_each", "provider")
    return Block(2, {**_REPEAT, "provider": BARE}, blocks, first, schema=kind, dynamic=True)


_DATA = _element("data", {"lifecycle": _LIFECYCLE})

_WORKSPACES = Block(blocks={"workspaces": _PLAIN})
_ROLE = Block(blocks={"assume_role": _PLAIN})
_BACKENDS = {
    **dict.fromkeys(("azurerm", "consul", "gcs", "http", "local", "oci", "pg", "s3"), _PLAIN),
    "cos": _ROLE,
    "kubernetes": Block(blocks={"exec": _PLAIN}),
    "oss": _ROLE,
    "remote": _WORKSPACES,
}

_METHOD = Block(arguments={"method": BARE})
_TARGET = _METHOD._replace(blocks={"fallback": _METHOD})
_ENCRYPTION = Block(
    blocks={
        "key_provider": Block(2, {"chain": BARE}, rest=None),
        "method": Block(2, {"keys": BARE}),
        "state": _TARGET,
        "plan": _TARGET,
        "remote_state_data_sources": Block(
            blocks={"default": _TARGET, "remote_state_data_source": _TARGET._replace(labels=1)}
        ),
    },
    rest=None,
)

REQUIRED_PROVIDERS = Block()
_TERRAFORM = Block(
    arguments={"required_version": LITERAL, "experiments": BARE, "language": BARE},
    blocks={
        "required_providers": REQUIRED_PROVIDERS,
        "backend": Block(1, rest=None, by_label=_BACKENDS),
        "cloud": _WORKSPACES,
        "encryption": _ENCRYPTION,
        "provider_meta": Block(1, rest=None),
    },
    rest=None,
)
_DECLARED = {"type": TYPE, "description": LITERAL, "deprecated": LITERAL}

# In the order in which they are written.
SECTIONS = {
    "terraform": _TERRAFORM,
    "provider": Block(
        1,
        {"alias": LITERAL, "for_each": TEMPLATE},
        first=("alias", "for_each"),
        schema="provider",
        dynamic=True,
    ),
    "variable": Block(1, {**_DECLARED, "default": LITERAL}, {"validation": _PLAIN}),
    "locals": _PLAIN,
    "data": _DATA,
    "ephemeral": _element("ephemeral", {"lifecycle": _LIFECYCLE}),
    "resource": _element("resource", _MANAGED),
    "module": Block(
        1,
        {**_REPEAT, "providers": BARE},
        {"lifecycle": _LIFECYCLE},
        first=("source", "version", "count", "for_each", "providers"),
    ),
    "import": Block(arguments={"to": BARE, "provider": BARE}),
    "moved": Block(arguments={"from": BARE, "to": BARE}),
    "removed": Block(arguments={"from": BARE}, blocks=_MANAGED),
    "check": Block(1, blocks={"data": _DATA, "assert": _PLAIN}),
    "output": Block(1, {**_DECLARED, "depends_on": BARE}, {"precondition": _PLAIN}),
}

BUILT_IN_LAYOUTS = {
    ("resource", "terraform_data"): ONLY_ATTRIBUTES,
    ("data", "terraform_remote_state"): ONLY_ATTRIBUTES,
}
