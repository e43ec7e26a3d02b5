"""What the fakes of cloud APIs share: a loopback server that answers its own calls and forwards none."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit


class Loopback(ThreadingHTTPServer):
    """`reply(method, path, query, raw)` gives a status and a body, and perhaps headers.

    It also stands in for a proxy, which lets nothing through and lists in `refused` what it was asked for.
    """

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.lock, self.refused = threading.Lock(), []
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    @property
    def as_proxy(self):
        """The variables that send every request for another host here."""
        proxies = dict.fromkeys(["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"], self.url)
        return proxies | dict.fromkeys(["NO_PROXY", "no_proxy"], "127.0.0.1")

    def reply(self, method, path, query, raw):
        return 404, {}


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        url, raw = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length") or 0))
        with self.server.lock:
            if self.command == "CONNECT" or url.netloc:
                self.server.refused.append(self.path)
                status, body, *headers = 403, {}
            else:
                status, body, *headers = self.server.reply(self.command, url.path, parse_qs(url.query), raw)
            content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **dict(*headers)}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_CONNECT = _serve

    def log_message(self, *arguments):
        pass
