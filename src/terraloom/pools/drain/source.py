"""Where a cluster's objects come from: a saved list, or `kubectl`."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
from typing import IO, Any

from terraloom.errors import ClusterError, LimitError
from terraloom.pools.drain.change import MOST_NODES
from terraloom.pools.drain.specs import Json

LARGEST_LIST = 4 * 2**30
MOST_PODS = 500_000
HOW_TO_LIST = "Make it with `kubectl get nodes,pods,pdb,pvc,pv,deploy,rs,sts,ds,jobs -A -o json`."

# Each with its group, since a custom resource may have the same short name.
_RESOURCES = (
    "nodes,pods,poddisruptionbudgets.policy,persistentvolumeclaims,persistentvolumes,"
    "deployments.apps,replicasets.apps,statefulsets.apps,daemonsets.apps,jobs.batch"
)
_GROUPS = dict.fromkeys(["Node", "Pod", "PersistentVolumeClaim", "PersistentVolume"], "v1")
_GROUPS |= dict.fromkeys(["Deployment", "ReplicaSet", "StatefulSet", "DaemonSet"], "apps/")
_GROUPS |= {"Job": "batch/", "PodDisruptionBudget": "policy/"}
_REQUEST_TIMEOUT = "2m"


class Cluster:
    """A cluster's objects, by kind. They hold pods' environments, so none of them is ever shown.

    `source` names it in messages. `is_whole` says that no kind or namespace can have been left out.
    """

    def __init__(self, document: Any, source: str = "", *, is_whole: bool = False) -> None:
        self.source, self.is_whole = source, is_whole
        # From a kubeconfig: the API server's URL, and the cluster's name there.
        self.server = self.name = ""
        self.objects: dict[str, list[Json]] = {kind: [] for kind in _GROUPS}
        try:
            for item in document["items"]:
                kind = item["kind"]
                if kind in _GROUPS and item.get("apiVersion", _GROUPS[kind]).startswith(_GROUPS[kind]):
                    self.objects[kind].append(item)
            is_cut = (document.get("metadata") or {}).get("continue")
        except (KeyError, TypeError, AttributeError):
            raise self.error("this is not a list of Kubernetes objects.") from None
        if is_cut:
            raise self.error("this is only the first page of a list.")
        for kind, most in (("Node", MOST_NODES), ("Pod", MOST_PODS)):
            if len(self.objects[kind]) > most:
                raise LimitError(f"the drain check takes up to {most:,} {kind.lower()}s.", where=source)
            self.require(kind)

    def require(self, kind: str, user: str = "") -> None:
        """Refuse a list with no object of a kind. `user` is an object that shows there to be one."""
        if self.objects[kind]:
            return
        if not self.is_whole:
            raise self.error(f"the list has no {kind}{f', though {user} has one' * bool(user)}.")
        if kind == "Node":
            raise self.error("the cluster has no nodes.", "Check that this is the right cluster.")

    def error(self, message: str, hint: str = HOW_TO_LIST) -> ClusterError:
        return ClusterError(message, hint, where=self.source)


def read_cluster(stream: IO[bytes], source: str) -> Cluster:
    """Read a saved list. Raises `ClusterError`, or `LimitError` for one that is too large."""
    return Cluster(_parse(_read(stream, source), source), source)


def fetch_cluster(context: str) -> Cluster:
    """List the cluster of a kubectl context, which takes only the right to list. Raises as `read_cluster`."""
    source = f'context "{context}"'
    # kubectl would take an empty name for the current context, which nobody named.
    if not context.strip():
        raise ClusterError("the name of the kubectl context is empty.", "See `kubectl config get-contexts`.")
    identity = "--output=jsonpath={.clusters[0].cluster.server} {.clusters[0].name}"
    entry = _kubectl(context, source, "config", "view", "--minify", identity).decode(errors="replace")
    flags = ["--all-namespaces", "--output=json", f"--request-timeout={_REQUEST_TIMEOUT}"]
    document = _parse(_kubectl(context, source, "get", _RESOURCES, *flags), source)
    cluster = Cluster(document, source, is_whole=True)
    cluster.server, _, cluster.name = entry.strip().partition(" ")
    return cluster


def _kubectl(context: str, source: str, *words: str) -> bytes | bytearray:
    program = shutil.which("kubectl")
    if program is None:
        raise ClusterError("kubectl is not on PATH.", "Install it, or give --cluster FILE.", where=source)
    command = [program, f"--context={context}", *words]
    with tempfile.TemporaryFile() as log:
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=log) as child:
            assert child.stdout is not None
            try:
                output = _read(child.stdout, source)
            except BaseException:
                child.kill()
                raise
        # Short of one right, kubectl still prints the other kinds.
        if child.returncode == 0:
            return output
        log.seek(0)
        complaint = "\n".join(log.read().decode(errors="replace").strip().splitlines()[-10:])
    if "forbidden" in complaint.lower():
        needed = f"The check needs `list`, in every namespace, on {_RESOURCES.replace(',', ', ')}."
        raise ClusterError("kubectl lacks a right to list.", f"{complaint}\n{needed}", where=source)
    raise ClusterError("kubectl could not list the cluster.", complaint, where=source)


def _read(stream: IO[bytes], source: str) -> bytes | bytearray:
    if stream.seekable():
        start = stream.tell()
        size = stream.seek(0, os.SEEK_END) - start
        stream.seek(start)
        if size <= LARGEST_LIST:
            return stream.read(size)
    else:
        content = bytearray()
        while len(content) <= LARGEST_LIST:
            if not (part := stream.read(2**20)):
                return content
            content += part
    raise LimitError(
        f"the list is larger than {LARGEST_LIST // 2**30} GiB.",
        "Save it without indentation, as `jq -c .` does.",
        where=source,
    )


def _parse(content: bytes | bytearray, source: str) -> Any:
    try:
        return json.loads(content)
    except json.JSONDecodeError as error:
        problem = f"it is not valid JSON: {error}" if content.strip() else "it is empty"
    except (ValueError, RecursionError):
        problem = "it is not JSON text, or it nests too deeply"
    raise ClusterError(f"not a list of Kubernetes objects, because {problem}.", HOW_TO_LIST, where=source)
