"""What --cluster and --kube-context name."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import click

from terraloom.errors import ClusterError

# Every `plan` loads this module, and few of them name a cluster.
if TYPE_CHECKING:
    from terraloom.plans.gate import Reviewer
    from terraloom.pools.drain.source import Cluster


def drain_reviewers(
    files: Sequence[str], contexts: Sequence[str], setting: Mapping[str, str]
) -> list[Reviewer]:
    """The drain check, if the options or the setting `kube_contexts` name a cluster."""
    if not (files or contexts or setting):
        return []
    from terraloom.pools.drain.review import DrainReviewer
    from terraloom.pools.review.planned import planned_pools

    return [DrainReviewer(planned_pools, named_clusters(files, contexts), setting)]


def named_clusters(files: Sequence[str], contexts: Sequence[str]) -> dict[str, Cluster | str]:
    """Each file's objects and each context, by the name in `CLUSTER=` before it, or else by ""."""
    named = [("", value) if os.path.exists(value) else _split(value) for value in files]
    named += map(_split, contexts)
    if len(dict(named)) < len(named):
        raise click.UsageError("Give each cluster once. For several, write CLUSTER=FILE or CLUSTER=CONTEXT.")
    return {name: _read(path) for name, path in named[: len(files)]} | dict(named[len(files) :])


def _split(value: str) -> tuple[str, str]:
    name, equals, rest = value.partition("=")
    return (name, rest) if equals else ("", value)


def _read(path: str) -> Cluster:
    from terraloom.pools.drain.source import read_cluster

    if path == "-":
        return read_cluster(sys.stdin.buffer, "standard input")
    try:
        with open(path, "rb") as file:
            return read_cluster(file, path)
    except OSError as error:
        raise ClusterError(f"cannot be read: {error.strerror}.", where=path) from None
