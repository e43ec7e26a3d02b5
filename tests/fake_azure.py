"""An AKS cluster's agent pools, and the sign-in before them, on loopback. It needs the openssl program."""

import base64
import json
import ssl

from fake_cloud import Loopback
from support import run

NOBODY = "00000000-0000-0000-0000-000000000000"
CLUSTER = (
    f"/subscriptions/{NOBODY}/resourceGroups/g/providers/Microsoft.ContainerService/managedClusters/main"
)
SPOT = "kubernetes.azure.com/scalesetpriority"


class FakeAzure(Loopback):
    """`pools` holds each pool's properties by name, and `writes` each change as (method, name).

    The provider speaks only TLS, so `proxy` has to be another server.
    """

    def __init__(self, folder, proxy):
        super().__init__()
        self.pools, self.writes, self._proxy = {}, [], proxy
        self._certificate, key = folder / "certificate.pem", folder / "key.pem"
        subject = ["-subj", "/CN=loopback", "-addext", "subjectAltName=IP:127.0.0.1"]
        run(
            "openssl",
            "req",
            "-x509",
            "-newkey",
            "rsa:2048",
            "-nodes",
            *subject,
            "-keyout",
            key,
            "-out",
            self._certificate,
        )
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(self._certificate, key)
        self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = self.url.replace("http", "https")

    @property
    def environment(self):
        """Dummy credentials, and every endpoint and proxy pointed here, so that no real host is sought."""
        return self._proxy.as_proxy | {
            **{f"ARM_{name}_ID": NOBODY for name in ("CLIENT", "SUBSCRIPTION", "TENANT")},
            **{f"ARM_{name}": "false" for name in ("USE_CLI", "USE_MSI", "PROVIDER_ENHANCED_VALIDATION")},
            "ARM_CLIENT_SECRET": "dummy",
            "ARM_METADATA_HOSTNAME": self.url.removeprefix("https://"),
            "SSL_CERT_FILE": str(self._certificate),
        }

    def reply(self, method, path, query, raw):
        match path.removeprefix(CLUSTER).split("/")[1:]:
            case ["metadata", "endpoints"]:
                sign_in = {
                    "loginEndpoint": self.url,
                    "audiences": [self.url],
                    "tenant": "common",
                    "identityProvider": "AAD",
                }
                hosts = dict.fromkeys(["resourceManager", "microsoftGraphResourceId"], self.url)
                suffixes = dict.fromkeys(["keyVaultDns", "storage"], "invalid")
                return 200, hosts | {"name": "loopback", "authentication": sign_in, "suffixes": suffixes}
            case [*_, "token"]:
                claims = base64.urlsafe_b64encode(json.dumps({"oid": NOBODY}).encode()).decode().rstrip("=")
                return 200, {
                    "token_type": "Bearer",
                    "expires_in": 3600,
                    "access_token": f"e30.{claims}.unsigned",
                }
            case []:
                return 200, {
                    "properties": {
                        "agentPoolProfiles": [{"name": "system", "type": "VirtualMachineScaleSets"}]
                    }
                }
            case ["availableAgentPoolVersions"]:
                return 200, {
                    "properties": {
                        "agentPoolVersions": [{"kubernetesVersion": f"1.{minor}.1"} for minor in (33, 34)]
                    }
                }
            case ["agentPools", name]:
                return self._pool(method, path, name, raw)
        return 404, {}

    def _pool(self, method, path, name, raw):
        if method != "GET":
            self.writes.append((method, name))
        if method == "DELETE":
            del self.pools[name]
            return 204, b""
        if method == "PUT":
            self.pools[name] = pool = json.loads(raw)["properties"] | {"provisioningState": "Succeeded"}
            # What AKS adds by itself, and a careless configuration would plan to take away.
            if pool.get("scaleSetPriority") == "Spot":
                pool["nodeLabels"] = (pool.get("nodeLabels") or {}) | {SPOT: "spot"}
                pool["nodeTaints"] = list(
                    dict.fromkeys([*(pool.get("nodeTaints") or ()), f"{SPOT}=spot:NoSchedule"])
                )
            elif not pool.get("upgradeSettings"):
                pool["upgradeSettings"] = {"maxSurge": "10%"}
        if name not in self.pools:
            return 404, {"error": {"code": "NotFound"}}
        return 200, {"id": path, "name": name, "properties": self.pools[name]}, {"Retry-After": "1"}
