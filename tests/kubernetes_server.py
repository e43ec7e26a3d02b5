"""The real kube-apiserver and etcd on loopback, with a kubeconfig that has a context for each user."""

import json
import os
import socket
import subprocess
from contextlib import ExitStack

from cli_support import eventually
from support import TOOLS, run

PROGRAMS = TOOLS / "slow" / "bin"
USERS = {"admin": "system:masters", "reader": "readers", "half-blind": "readers"}


def free_ports(count):
    with ExitStack() as stack:
        return [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)
        ]


class Server:
    def __init__(self, home, stack):
        self.home = home
        self.env = {"PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}", "HOME": str(home)}
        self.env |= {"KUBECONFIG": str(home / "kubeconfig"), "NO_PROXY": "127.0.0.1"}
        store, peer, port, closed = free_ports(4)
        store, peer = f"http://127.0.0.1:{store}", f"http://127.0.0.1:{peer}"
        self._write_settings(port, closed)
        etcd = [f"--{side}-client-urls={store}" for side in ("listen", "advertise")]
        etcd += [f"--{side}-peer-urls={peer}" for side in ("listen", "initial-advertise")]
        etcd += [f"--initial-cluster=default={peer}"]
        api = f"""
            --etcd-servers={store} --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --secure-port={port}
            --endpoint-reconciler-type=none --cert-dir=. --token-auth-file=tokens --authorization-mode=RBAC
            --service-account-issuer=test --service-account-key-file=key
            --service-account-signing-key-file=key
            --service-cluster-ip-range=10.96.0.0/24 --audit-policy-file=audit --audit-log-path=audit.log
            --disable-admission-plugins=ServiceAccount,TaintNodesByCondition
        """
        for name, flags in {"etcd": etcd, "kube-apiserver": api.split()}.items():
            log = stack.enter_context((home / f"{name}.log").open("w"))
            process = subprocess.Popen([PROGRAMS / name, *flags], cwd=home, env={}, stdout=log, stderr=log)
            stack.callback(process.wait)
            stack.callback(process.kill)
        ready = [PROGRAMS / "kubectl", "--context=admin", "get", "--raw=/readyz"]
        eventually(lambda: not subprocess.run(ready, env=self.env, capture_output=True).returncode, 300)

    def _write_settings(self, port, closed):
        run("openssl", "genrsa", "-out", "key", "2048", cwd=self.home)
        (self.home / "tokens").write_text(
            "".join(f"{n}-token,{n},{n},{group}\n" for n, group in USERS.items())
        )
        policy = {"apiVersion": "audit.k8s.io/v1", "kind": "Policy"}
        (self.home / "audit").write_text(
            json.dumps(policy | {"rules": [{"level": "Metadata", "users": ["reader"]}]})
        )
        trust = {"certificate-authority": str(self.home / "apiserver.crt")}
        contexts = {name: ("test", name) for name in USERS} | {"down": ("down", "reader")}
        kubeconfig = {
            "clusters": [
                {"name": name, "cluster": trust | {"server": f"https://127.0.0.1:{number}"}}
                for name, number in (("test", port), ("down", closed))
            ],
            "users": [{"name": name, "user": {"token": f"{name}-token"}} for name in USERS],
            "contexts": [{"name": n, "context": {"cluster": c, "user": u}} for n, (c, u) in contexts.items()],
            "current-context": "admin",
        }
        (self.home / "kubeconfig").write_text(json.dumps(kubeconfig))

    def kubectl(self, *words):
        return run(PROGRAMS / "kubectl", "--context=admin", *words, cwd=self.home, env=self.env)

    def load(self, objects):
        """No kubelet runs here, so the pods' status is written for them."""
        for item in objects.items:
            del item["metadata"]["resourceVersion"]
        (self.home / "objects.json").write_text(json.dumps(objects.document()))
        self.kubectl("create", "namespace", "shop")
        self.kubectl("create", "--validate=false", "--filename=objects.json")
        for pod in (item for item in objects.items if item["kind"] == "Pod"):
            status = json.dumps({"status": {key: pod["status"][key] for key in ("phase", "conditions")}})
            self.kubectl(
                "-nshop", "patch", "pod", pod["metadata"]["name"], "--subresource=status", "-p", status
            )
