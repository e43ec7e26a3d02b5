"""EKS node groups and EC2 launch templates, as far as pools need them, on loopback."""

import json
from urllib.parse import parse_qsl
from xml.sax.saxutils import escape

from fake_cloud import Loopback

CHOSEN = {
    "version": "1.33",
    "releaseVersion": "1.33.0-20260101",
    "amiType": "AL2023_x86_64_STANDARD",
    "updateConfig": {"maxUnavailable": 1},
}


class FakeAws(Loopback):
    """`groups` holds the node groups by name, and `writes` each change to one as (action, name)."""

    def __init__(self):
        super().__init__()
        self.groups, self.templates, self.tags, self.writes = {}, {}, {}, []

    @property
    def environment(self):
        """Dummy credentials, and every endpoint and proxy pointed here, so that no real host is sought."""
        keys = dict.fromkeys(["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"], "dummy")
        return self.as_proxy | keys | {"AWS_ENDPOINT_URL": self.url, "AWS_EC2_METADATA_DISABLED": "true"}

    def reply(self, method, path, query, raw):
        match path.split("/")[1:]:
            case ["clusters", _, "updates", _]:
                return 200, {"update": {"id": "1", "status": "Successful"}}
            case ["clusters", cluster, "node-groups"]:
                return self._create_group(cluster, json.loads(raw))
            case ["clusters", _, "node-groups", name, *_] if name not in self.groups:
                return 404, {}, {"x-amzn-errortype": "ResourceNotFoundException"}
            case ["clusters", _, "node-groups", name, action]:
                self.writes.append((action, name))
                _update_group(self.groups[name], json.loads(raw))
                return 200, {"update": {"id": "1"}}
            case ["clusters", _, "node-groups", name] if method == "DELETE":
                self.writes.append(("delete", name))
                return 200, {"nodegroup": self.groups.pop(name)}
            case ["clusters", _, "node-groups", name]:
                return 200, {"nodegroup": self.groups[name]}
        return self._ec2(dict(parse_qsl(raw.decode())))

    def _create_group(self, cluster, request):
        name = request["nodegroupName"]
        if name in self.groups:
            return 409, {}, {"x-amzn-errortype": "ResourceInUseException"}
        self.writes.append(("create", name))
        if link := request.get("launchTemplate"):
            link["name"] = self.templates[link["id"]][0]["LaunchTemplateName"]
        arn = f"arn:aws:eks:eu-west-1:123456789012:nodegroup/{cluster}/{name}"
        own = {"status": "ACTIVE", "clusterName": cluster, "nodegroupArn": arn}
        self.groups[name] = CHOSEN | ({} if link else {"diskSize": 20}) | request | own
        return 200, {"nodegroup": self.groups[name]}

    def _ec2(self, form):
        """A template is the list of the requests that made its versions, and has at most one tag."""
        action = form["Action"]
        name = form.get("LaunchTemplateName.1")
        named = (
            key for key, made in self.templates.items() if made and made[0]["LaunchTemplateName"] == name
        )
        key = form.get("LaunchTemplateId") or form.get("LaunchTemplateId.1") or next(named, None)
        key = key or f"lt-{len(self.templates):017}"
        key = form.get("ResourceId.1", key)
        for prefix in ("Tag.1", "TagSpecification.1.Tag.1"):
            if f"{prefix}.Key" in form:
                self.tags[key] = {
                    "item": {"key": form[f"{prefix}.Key"], "value": form.get(f"{prefix}.Value", "")}
                }
        if action.startswith("CreateLaunchTemplate"):
            self.templates.setdefault(key, []).append(form)
        if not (versions := self.templates.get(key)):
            error = {"Errors": {"Error": {"Code": "InvalidLaunchTemplateId.NotFound"}}}
            return 400, _xml({"Response": error}).encode()
        template = {"launchTemplateId": key, "launchTemplateName": versions[0]["LaunchTemplateName"]}
        version = template | {"versionNumber": len(versions), "launchTemplateData": _data(versions[-1])}
        template |= {"defaultVersionNumber": 1, "latestVersionNumber": len(versions)}
        template["tagSet"] = self.tags.get(key, "")
        if action == "DeleteLaunchTemplate":
            versions.clear()
        answer = {"launchTemplate": template, "launchTemplates": {"item": template}}
        answer |= {"launchTemplateVersion": version, "launchTemplateVersionSet": {"item": version}}
        return 200, _xml({f"{action}Response": answer}).encode()


def _update_group(group, request):
    labels, taints = request.pop("labels", {}), request.pop("taints", {})
    kept = {
        key: value
        for key, value in group.get("labels", {}).items()
        if key not in labels.get("removeLabels", ())
    }
    group["labels"] = kept | labels.get("addOrUpdateLabels", {})
    group["taints"] = [each for each in group.get("taints", []) if each not in taints.get("removeTaints", ())]
    group["taints"] += taints.get("addOrUpdateTaints", [])
    if link := request.pop("launchTemplate", None):
        group["launchTemplate"] = group["launchTemplate"] | link
    group |= request


def _data(form):
    """A request's `LaunchTemplateData.A.1.B` fields, nested and named as EC2 answers."""
    data = {}
    for field, value in form.items():
        first, *path = field.replace("BlockDeviceMapping", "BlockDeviceMappingSet").split(".")
        if first == "LaunchTemplateData":
            *above, last = ("item" if step == "1" else step[0].lower() + step[1:] for step in path)
            owner = data
            for step in above:
                owner = owner.setdefault(step, {})
            owner[last] = value
    return data


def _xml(value):
    if type(value) is not dict:
        return escape(str(value))
    return "".join(f"<{name}>{_xml(inner)}</{name}>" for name, inner in value.items())
