"""Rules that several kinds of pool share."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TypeAlias

from terraloom.plans.values import Block
from terraloom.pools.values import is_newer, sent, text, version, whole

_NAME = re.compile(r"[a-z]([-a-z0-9]*[a-z0-9])?")
_LABEL_WORD = re.compile(r"[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?", re.ASCII)
_DNS_PART = re.compile(r"[a-z0-9]([-a-z0-9]*[a-z0-9])?")

# What a check yields: the name of a broken rule, and a sentence about the values that break it.
Breaches: TypeAlias = Iterator[tuple[str, str]]

REFUSALS = {
    "size-min-above-max": "An autoscaler's minimum cannot be above its maximum.",
    "name-syntax": "A name starts with a lowercase letter, ends with a letter or digit, and holds only "
    "those and hyphens.",
    "name-length": "A name has at most 40 characters on GKE and 63 elsewhere; an instance group's "
    "base_instance_name has at most 58.",
    "name-taken": "With create_before_destroy the old pool still has the name, so the apply fails. Use a "
    "name prefix, or a new name.",
    "version-above-control-plane": "Nodes cannot be newer than their control plane. Upgrade that first.",
    "version-downgrade": "EKS and AKS take no pool back to an older version or image.",
    "version-skips-minor": "A control plane moves up one minor version at a time.",
    "label-syntax": "A Kubernetes key is an optional DNS prefix and /, then up to 63 letters, digits, -, _ "
    "and ., with a letter or digit at each end. A value is empty or has that same form.",
    "taint-syntax": "A taint's key and value have the form of a Kubernetes label's.",
}
WARNINGS = {
    "not-reviewed": "terraloom does not know what this does to the nodes. See the provider's manual.",
    "size-fights-autoscaler": "Each apply undoes the autoscaler's work. Leave the size out, or put it in "
    "ignore_changes.",
}


def check_name(value: object, longest: int) -> Breaches:
    """A name of lowercase letters, digits and hyphens, at most `longest` of them."""
    if name := text(value):
        if len(name) > longest:
            yield "name-length", f"name has {len(name)} characters, and the limit is {longest}."
        elif not _NAME.fullmatch(name):
            yield "name-syntax", f'name is "{name}".'


def check_range(limits: Block, low: str, high: str) -> Breaches:
    """The field `low` is not above the field `high`."""
    least, most = whole(limits.get(low), 0), whole(limits.get(high), 0)
    if least is not None and most is not None and least > most:
        yield "size-min-above-max", f"{low} is {least} and {high} is {most}."


def check_control_plane(field: str, nodes: object, control_plane: object) -> Breaches:
    """The nodes' version is not above their control plane's."""
    if is_newer(nodes, control_plane):
        yield "version-above-control-plane", f"{field} is {nodes}, and the control plane has {control_plane}."


def check_downgrade(pool: Block, before: Block, field: str) -> Breaches:
    """A version does not go down."""
    if is_newer(old := before.get(field), new := sent(pool, before, field)):
        yield "version-downgrade", f"{field} goes from {old} to {new}."


def check_minor_step(cluster: Block, before: Block, field: str, running: object) -> Breaches:
    """A control plane's new version is at most one minor above the one that is `running`."""
    old, new = version(running), version(wanted := sent(cluster, before, field))
    if old and new and old[0] == new[0] and new[1] > old[1] + 1:
        yield "version-skips-minor", f"{field} goes from {running} to {wanted}."


def is_graviton(instance_type: str) -> bool:
    """Whether an EC2 type is Arm: those have a "g" right after the generation, as in t4g, or are a1."""
    return re.match(r"a1\.|[a-z]+\d+g", instance_type) is not None


def check_labels(labels: object) -> Breaches:
    """Node labels have Kubernetes' syntax."""
    if type(labels) is dict:
        for key, value in labels.items():
            if fault := _fault(key, value):
                yield "label-syntax", f"a node label has {fault}."


def check_taints(taints: Sequence[Block]) -> Breaches:
    """Taints have Kubernetes' syntax."""
    for taint in taints:
        if fault := _fault(taint.get("key"), taint.get("value")):
            yield "taint-syntax", f"a taint has {fault}."


def _fault(key: object, value: object) -> str:
    if type(key) is str and not _is_key(key):
        return f'the key "{key}"'
    if type(value) is str and not _LABEL_WORD.fullmatch(value) and text(value):
        return f'the value "{value}"'
    return ""


@lru_cache(maxsize=1024)
def _is_key(key: str) -> bool:
    prefix, slash, name = key.rpartition("/")
    if text(key, "") is None:
        return True
    if slash and not (len(prefix) <= 253 and all(map(_DNS_PART.fullmatch, prefix.split(".")))):
        return False
    return _LABEL_WORD.fullmatch(name) is not None
