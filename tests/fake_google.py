"""The GKE and Compute HTTP APIs, as far as pools need them, on loopback. It enforces no cloud rule."""

import itertools
import json
import os
import tempfile

from fake_cloud import Loopback
from support import TOOLS, run

from terraloom import App, LocalBackend, TerraformStack
from terraloom.providers.google.provider import GoogleProvider

COMPUTE = "https://www.googleapis.com/compute/v1/"
DONE = {"name": "operation", "status": "DONE"}


class FakeGoogle(Loopback):
    """`things` holds each resource by its path from `projects/`; `writes` lists every change asked for."""

    def __init__(self):
        super().__init__()
        self.things, self.writes = {}, []
        self._numbers = itertools.count(1000)

    @property
    def environment(self):
        """Dummy credentials, and every endpoint and proxy pointed here, so that no real host is sought."""
        return self.as_proxy | {
            "GCE_METADATA_HOST": self.url.removeprefix("http://"),
            "GOOGLE_OAUTH_ACCESS_TOKEN": "dummy",
            "GOOGLE_CONTAINER_CUSTOM_ENDPOINT": f"{self.url}/v1/",
            "GOOGLE_COMPUTE_CUSTOM_ENDPOINT": f"{self.url}/compute/v1/",
            "DIGITALOCEAN_TOKEN": "dummy",
            "DIGITALOCEAN_API_URL": self.url,
        }

    def named(self, collection):
        """The resources of one collection, such as "nodePools", by name."""
        found = (path.split("/") for path in self.things)
        return {parts[-1]: self.things["/".join(parts)] for parts in found if parts[-2] == collection}

    def reply(self, method, path, query, raw):
        found = None
        if "/projects/" in path:
            found = self.answer(method, path[path.index("projects/") :], query, json.loads(raw or "{}"))
        return (404, {"error": {"code": 404, "message": "no"}}) if found is None else (200, found)

    def answer(self, method, path, query, body):
        if method != "GET":
            self.writes.append((method, path, body))
        path, _, verb = path.replace("/resize", ":resize").partition(":")
        parent, _, name = path.rpartition("/")
        if method == "GET" and name in ("nodePools", "instanceGroupManagers"):
            found = [thing for key, thing in self.things.items() if key.rpartition("/")[0] == path]
            return {"nodePools" if name == "nodePools" else "items": found}
        if method == "GET" and parent.endswith("/clusters"):
            return self._cluster(path)
        if method == "POST" and name == "clusters":
            self.things[f"{path}/{body['cluster']['name']}"] = cluster = body["cluster"]
            cluster["networkConfig"]["network"] = cluster["network"]
            pool = {"name": "default-pool", "initialNodeCount": cluster["initialNodeCount"], "config": {}}
            return self._create_pool(f"{path}/{cluster['name']}/nodePools", pool)
        if method == "GET" and parent.endswith(("/zones", "/regions")):
            return {"name": name, "region": f"{COMPUTE}regions/{name[:-2]}"}
        path = self._by_id(path)
        for version in body.get("versions", []):
            version["instanceTemplate"] = COMPUTE + self._by_id(version["instanceTemplate"])
            version["targetSize"] = version.get("targetSize") or {}
        if method == "POST" and not verb:
            return (
                self._create_pool(path, body["nodePool"]) if name == "nodePools" else self._create(path, body)
            )
        if name.lower().endswith("autoscalers"):
            path = f"{path}/{query['autoscaler'][0]}"
        if path not in self.things or method == "GET":
            return self.things.get(path)
        thing = self.things[path]
        if method == "DELETE":
            for link in [path, *thing.get("instanceGroupUrls", [])]:
                del self.things[link.removeprefix(COMPUTE)]
        elif verb == "resize":
            thing["targetSize"] = int(query["size"][0])
        elif verb == "setSize":
            self.resize_pool(thing, body.get("nodeCount", 0))
        elif "/nodePools/" in path:
            _update_pool(thing, body)
        else:
            thing.update(
                {key: value for key, value in body.items() if key not in ("selfLink", "resourcePolicies")}
            )
        return DONE

    def _cluster(self, path):
        """One that was never created is there too, for the tests that make only pools."""
        _, _, _, location, _, name = path.split("/")
        pools = [thing for key, thing in self.things.items() if key.startswith(f"{path}/nodePools/")]
        cluster = {"location": location, "locations": _zones_of(location), "legacyAbac": {}}
        return cluster | self.things.get(path, {}) | {"name": name, "status": "RUNNING", "nodePools": pools}

    def _by_id(self, link):
        """The path of a resource, which Compute also finds by its number."""
        path = link[link.index("projects/") :]
        number = path.rpartition("/")[2]
        return next((key for key, thing in self.things.items() if thing.get("id") == number), path)

    def resize_pool(self, pool, per_zone):
        """As the console does it, which also changes the initial count."""
        pool["initialNodeCount"] = per_zone
        for link in pool["instanceGroupUrls"]:
            self.things[link.removeprefix(COMPUTE)]["targetSize"] = per_zone

    def _create_pool(self, path, pool):
        _, project, _, location, *_ = path.split("/")
        zones = pool.get("locations") or ([location] if location[-2] == "-" else _zones_of(location))
        links = []
        for zone in zones:
            groups = f"projects/{project}/zones/{zone}/instanceGroupManagers"
            self._create(
                groups, {"name": f"gke-{pool['name']}-grp", "targetSize": pool.get("initialNodeCount", 0)}
            )
            links.append(f"{COMPUTE}{groups}/gke-{pool['name']}-grp")
        defaults = {"version": "1.34.1-gke.100", "upgradeSettings": {"strategy": "SURGE", "maxSurge": 1}}
        self.things[f"{path}/{pool['name']}"] = (
            defaults | pool | {"status": "RUNNING", "locations": zones, "instanceGroupUrls": links}
        )
        return DONE

    def _create(self, collection, thing):
        path = f"{collection}/{thing['name']}"
        place, where = collection.split("/")[2:4]
        thing.pop("resourcePolicies", None)
        thing |= {"id": str(next(self._numbers)), "selfLink": COMPUTE + path}
        if place != "global":
            thing[place[:-1]] = f"{COMPUTE}{collection.rpartition('/')[0]}"
        if collection.endswith("instanceGroupManagers"):
            thing["instanceGroup"] = COMPUTE + path.replace("instanceGroupManagers", "instanceGroups")
            thing["status"] = {
                "isStable": True,
                "stateful": {"perInstanceConfigs": {}},
                "versionTarget": {"isReached": True},
            }
            spread = thing.setdefault("distributionPolicy", {})
            spread.setdefault("zones", [{"zone": f"zones/{zone}"} for zone in _zones_of(where)])
            spread.setdefault("targetShape", "EVEN")
        # The provider sends a list of one null here, and crashes if that comes back.
        scheduling = thing.get("properties", {}).get("scheduling", {})
        scheduling["nodeAffinities"] = list(filter(None, scheduling.get("nodeAffinities") or []))
        self.things[path] = thing
        return DONE | {"targetLink": COMPUTE + path, "targetId": thing["id"]}


def _zones_of(region):
    return [f"{region}-{letter}" for letter in "bcd"]


def _update_pool(pool, request):
    for key, value in request.items():
        if key in ("upgradeSettings", "management", "locations"):
            pool[key] = value
        elif key == "nodeVersion":
            pool["version"] = value
        elif key in ("labels", "taints", "tags"):
            pool["config"][key] = value.get(key)
        elif key == "resourceLabels":
            pool["config"][key] = value.get("labels")
        elif key != "name":
            pool["config"][key] = int(value) if key == "diskSizeGb" else value


def real_plans(*builds):
    """OpenTofu's `show -json` plan for each stack in turn, with all but the last applied to the fake."""
    with FakeGoogle() as cloud, tempfile.TemporaryDirectory() as root:
        environment = os.environ | cloud.environment | {"TF_CLI_CONFIG_FILE": str(TOOLS / "mirror.tfrc")}

        def tofu(*arguments):
            return run(TOOLS / "bin" / "tofu", *arguments, cwd=f"{root}/stacks/prod", env=environment)

        plans = []
        for build in builds:
            stack = TerraformStack(App(outdir=root), "prod")
            LocalBackend(stack, path=f"{root}/state.json")
            GoogleProvider(stack, "google", project="acme")
            build(stack)
            stack.node.root.synth()
            tofu(*(["apply", "plan.bin"] if plans else ["init"]))
            tofu("plan", "-out=plan.bin")
            plans.append(json.loads(tofu("show", "-json", "plan.bin")))
        return plans
