"""A loopback service for the `cloud` backend. Its remote runs are those of a real engine."""

import io
import json
import os
import ssl
import subprocess
import tarfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from support import run


def _item(kind, id, attributes, **related):
    links = {name: {"data": {"type": each["type"], "id": each["id"]}} for name, each in related.items()}
    return {"type": kind, "id": id, "attributes": attributes, "relationships": links}


class FakeCloud(ThreadingHTTPServer):
    def __init__(self, folder, engine):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.folder, self.engine, self.host = folder, engine, f"127.0.0.1:{self.server_port}"
        self.certificate = folder / "certificate.pem"
        self.state = folder / "terraform.tfstate"
        self.runs, self.uploaded = {}, b""
        self.refusal = ""  # Why it creates no run for a saved plan.
        self.workspace = {}  # Settings, over the usual ones.
        self.shows_plans = True
        subject = ("-subj", "/CN=fake", "-addext", "subjectAltName=IP:127.0.0.1")
        key = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", "key.pem")
        run("openssl", "req", "-x509", *subject, *key, "-out", self.certificate, cwd=folder)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(self.certificate, folder / "key.pem")
        self.socket = tls.wrap_socket(self.socket, server_side=True)

    def answer(self, method, path, query, body):
        here, owner = f"https://{self.host}", _item("organizations", "demo", {"name": "demo"})
        rights = dict.fromkeys(("can-queue-run", "can-queue-apply", "can-update", "can-queue-destroy"), True)
        settings = {"name": "prod", "execution-mode": "remote", "operations": True, "permissions": rights}
        settings |= {"terraform-version": "latest", **self.workspace}
        space = _item("workspaces", "ws-1", settings, organization=owner)
        match path.removeprefix("/api/v2").split("/")[1:]:
            case [".well-known", _]:
                return dict.fromkeys(("tfe.v2", "tfe.v2.1", "state.v2"), "/api/v2/")
            case ["ping"]:
                return {}
            case [*_, "entitlement-set"]:
                return {"data": _item("entitlement-sets", "set-1", {"operations": True})}
            case [*_, "workspaces"]:
                return {"data": [space], "meta": {"pagination": {"current-page": 1, "total-pages": 1}}}
            case [*_, "workspaces", _]:
                return {"data": space, "included": [owner]}
            case [*_, "configuration-versions"] | ["configuration-versions", _]:
                attributes = {"status": "uploaded", "upload-url": f"{here}/upload"}
                return {"data": _item("configuration-versions", "cv-1", attributes)}
            case ["upload"]:
                self.uploaded = body
                return {}
            case [*_, "current-state-version"] if self.state.exists():
                return {
                    "data": _item("state-versions", "sv-1", {"hosted-state-download-url": f"{here}/state"})
                }
            case ["state"]:
                return self.state.read_text()
            case [*_, "run-events" | "task-stages" | "vars" | "all-vars"]:
                return {"data": []}
            case ["runs"] if method == "POST":
                if self.refusal:
                    return {
                        "errors": [{"status": "422", "title": "invalid attribute", "detail": self.refusal}]
                    }
                return self._run(self._plan(json.loads(body)["data"]["attributes"]), space)
            case ["runs", id]:
                return self._run(id, space)
            case ["runs", id, "actions", "apply"]:
                self._apply(id)
                return {}
            case ["plans" | "applies" as kind, id]:
                return {"data": self._step(kind, id)}
            case ["plans", id, "json-output"] if self.shows_plans:
                return self._engine(id, "show", "-json", "saved").stdout
            case ["log", kind, id]:
                log = f"\x02{self.runs[id][kind]}\x03".encode()
                return log[int(query["offset"][0]) :][: int(query["limit"][0])]
        return None

    def _step(self, kind, id):
        status = "errored" if self.runs[id]["status"] == "errored" else "finished"
        log = f"https://{self.host}/log/{kind}/{id}"
        return _item(
            kind, id, {"status": status, "log-read-url": log, "has-changes": self.runs[id]["changes"]}
        )

    def _run(self, id, space):
        status, plan, apply = self.runs[id]["status"], self._step("plans", id), self._step("applies", id)
        attributes = {
            "status": status,
            "has-changes": self.runs[id]["changes"],
            "permissions": {"can-apply": True},
        }
        attributes["actions"] = {"is-confirmable": status == "planned_and_saved"}
        return {
            "data": _item("runs", id, attributes, plan=plan, apply=apply, workspace=space),
            "included": [plan, space],
        }

    def _plan(self, asked):
        folder = self.folder / (id := f"run-{len(self.runs) + 1}")
        folder.mkdir()
        with tarfile.open(fileobj=io.BytesIO(self.uploaded)) as archive:
            document = json.load(archive.extractfile("cdk.tf.json"))
        document["terraform"] = {"backend": {"local": {"path": str(self.state)}}}
        (folder / "cdk.tf.json").write_text(json.dumps(document, indent=2))
        values = (f"{each['key']} = {each['value']}\n" for each in asked.get("variables") or ())
        (folder / "terraform.tfvars").write_text("".join(values))
        self._engine(id, "init")
        mode = ["-destroy"] * bool(asked.get("is-destroy"))
        code, log = self._logged(id, "plan", "-detailed-exitcode", "-out=saved", *mode)
        status = {0: "planned_and_finished", 2: "planned_and_saved"}.get(code, "errored")
        self.runs[id] = {"status": status, "changes": code == 2, "plans": log, "applies": ""}
        return id

    def _apply(self, id):
        code, log = self._logged(id, "apply", "saved")
        self.runs[id] |= {"status": "errored" if code else "applied", "applies": log}

    def _logged(self, id, command, *rest):
        done = self._engine(id, command, "-input=false", "-json", *rest)
        return done.returncode, f"Terraform v1.9.0\non linux_amd64\nInitializing plugins...\n{done.stdout}"

    def _engine(self, id, *arguments):
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
        return subprocess.run([self.engine, *arguments], cwd=self.folder / id, **output)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = self.server.answer(self.command, url.path, parse_qs(url.query), body)
        code = 404 if answer is None else 422 if isinstance(answer, dict) and "errors" in answer else 200
        content = answer if isinstance(answer, bytes | str) else json.dumps(answer)
        content = content.encode() if isinstance(content, str) else content
        self.send_response(code)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("TFP-API-Version", "2.6")
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_PUT = do_PATCH = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def fake_cloud(folder, engine):
    os.makedirs(folder)
    with FakeCloud(folder, engine) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()
