"""moto, a fake of AWS, on loopback."""

import os
import socket
import subprocess
from contextlib import contextmanager

from cli_support import eventually
from support import TOOLS


@contextmanager
def moto(**settings):
    """The environment for a fake AWS on loopback. It is the proxy too, so that no real host is sought."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    program = os.environ.get("TERRALOOM_TEST_MOTO") or TOOLS / "moto/bin/moto_server"
    url = f"http://127.0.0.1:{port}"
    environment = dict.fromkeys(["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"], url) | {
        **dict.fromkeys(["NO_PROXY", "no_proxy"], "127.0.0.1"),
        **dict.fromkeys(["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"], "dummy"),
        **dict.fromkeys(["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"], os.devnull),
        "AWS_ENDPOINT_URL": url,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_MAX_ATTEMPTS": "2",
        "TF_CLI_CONFIG_FILE": str(TOOLS / "slow/mirror.tfrc"),
    }

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    command = [program, "-H", "127.0.0.1", "-p", str(port)]
    with subprocess.Popen(
        command, env=without_aws(os.environ) | environment | settings, stderr=subprocess.DEVNULL
    ) as server:
        try:
            eventually(is_listening)
            yield environment
        finally:
            server.terminate()


def without_aws(environment):
    return {name: value for name, value in environment.items() if not name.startswith("AWS_")}
