"""The rules for EKS node groups and Auto Scaling groups. `template` holds a launch template's data."""

import re
from base64 import b64decode

from terraloom.plans.values import ABSENT, Block, block, blocks
from terraloom.pools.rules.common import (
    Breaches,
    check_downgrade,
    check_labels,
    check_minor_step,
    check_range,
    check_taints,
    is_graviton,
)
from terraloom.pools.values import length, sent, text, version, whole

GROUP, CLUSTER, AUTO_SCALING = "aws_eks_node_group", "aws_eks_cluster", "aws_autoscaling_group"
_RESERVED_LABELS = ("kubernetes.io/", "k8s.io/", "eks.amazonaws.com/", "node-role.kubernetes.io/")
# Bottlerocket's images have version numbers of their own.
_AMAZON_LINUX_RELEASE = re.compile(r"\d+\.\d+\.\d+-(20\d{6})")

REFUSALS = {
    "eks-desired-size": "The desired size lies between the minimum and the maximum. If it is in "
    "ignore_changes, resize the group first.",
    "eks-label": "An EKS label's key and value each have 1 to 63 characters.",
    "eks-reserved-label": "EKS refuses node labels that it or Kubernetes owns, or the nodes never join.",
    "eks-architecture": "The machines and the image need the same architecture, and ami_type is x86 by "
    "default.",
    "eks-release-version": "An Amazon Linux release_version starts with the group's Kubernetes version.",
    "eks-template-conflict": "With a launch template, the disk and remote access belong in it, and the "
    "instance type and security groups stand in one place only.",
    "eks-template-setting": "EKS sets the instance profile, the subnets and how an instance stops by itself.",
    "eks-custom-image": "A template's image_id decides the nodes' version, so the group cannot also name "
    "one.",
    "eks-user-data": "EKS merges its own user data into an Amazon Linux group's, which must be MIME "
    "multi-part.",
    "eks-cluster-has-groups": "EKS does not delete a cluster that has node groups. Replace or delete them "
    "too.",
    "asg-healthy-range": "An instance refresh takes percentages that are at most 100 apart.",
}
WARNINGS = {
    "eks-template-alias": "EKS answers with a number, so every plan shows a change and every apply starts an "
    "update. Refer to the template's latest_version.",
}


def check_group(group: Block, before: Block) -> Breaches:
    """The rules that a node group breaks, given its values before the change."""
    scaling = block(group, "scaling_config")
    yield from _check_sizes(scaling, "desired_size", whole(scaling.get("desired_size")))
    yield from _check_labels(group.get("labels"))
    yield from check_taints(blocks(group, "taint"))
    yield from _check_versions(group, before)
    link = block(group, "launch_template")
    if link.get("version") in ("$Latest", "$Default"):
        yield "eks-template-alias", f'launch_template.version is "{link.get("version")}".'
    template = block(group, "template")
    if link is not ABSENT:
        yield from _check_beside_template(group, before, template)
    if type(template) is dict:
        yield from _check_template(template, group)
    yield from _check_architecture(group, template, has_template=link is not ABSENT)


def check_cluster(cluster: Block, before: Block) -> Breaches:
    """The rules that a cluster breaks, given its values before the change."""
    return check_minor_step(cluster, before, "version", before.get("version"))


def check_auto_scaling(group: Block, before: Block) -> Breaches:
    """The rules that an Auto Scaling group breaks. AWS moves a capacity that is not sent into new limits."""
    yield from _check_sizes(group, "desired_capacity", whole(sent(group, before, "desired_capacity")))
    preferences = block(block(group, "instance_refresh"), "preferences")
    least, most = (whole(preferences.get(f"{end}_healthy_percentage")) for end in ("min", "max"))
    if least is not None and most is not None and most - least > 100:
        yield "asg-healthy-range", f"the group may be from {least}% to {most}% healthy."


def _check_sizes(limits: Block, field: str, desired: int | None) -> Breaches:
    yield from (broken := list(check_range(limits, "min_size", "max_size")))
    least, most = whole(limits.get("min_size")), whole(limits.get("max_size"))
    if desired is not None and not broken:
        if least is not None and desired < least:
            yield "eks-desired-size", f"{field} is {desired}, and min_size is {least}."
        elif most is not None and desired > most:
            yield "eks-desired-size", f"{field} is {desired}, and max_size is {most}."


def _check_labels(labels: object) -> Breaches:
    yield from check_labels(labels)
    for key, value in labels.items() if type(labels) is dict else ():
        if text(key) is None:
            continue
        if key.startswith(_RESERVED_LABELS):
            yield "eks-reserved-label", f'a node label has the key "{key}".'
        elif value == "" or len(key) > 63:
            yield (
                "eks-label",
                f'the node label "{key}" {"has no value" if value == "" else "has a long key"}.',
            )


def _check_versions(group: Block, before: Block) -> Breaches:
    yield from check_downgrade(group, before, "version")
    release = _AMAZON_LINUX_RELEASE.fullmatch(text(sent(group, before, "release_version")) or "")
    if not release or (text(group.get("ami_type")) or "").startswith("BOTTLEROCKET"):
        return
    wanted, old = (
        version(group.get("version")),
        _AMAZON_LINUX_RELEASE.fullmatch(text(before.get("release_version")) or ""),
    )
    if wanted and version(release[0])[:2] != wanted[:2]:
        yield (
            "eks-release-version",
            f"release_version is {release[0]}, and version is {group.get('version')}.",
        )
    elif old and (version(release[0]), release[1]) < (version(old[0]), old[1]):
        yield "version-downgrade", f"release_version goes from {old[0]} to {release[0]}."


def _check_beside_template(group: Block, before: Block, template: Block) -> Breaches:
    if whole(sent(group, before, "disk_size")):
        yield "eks-template-conflict", "disk_size is set beside a launch template."
    if blocks(group, "remote_access"):
        yield "eks-template-conflict", "remote_access is set beside a launch template."
    if text(template.get("instance_type")) and length(group.get("instance_types")):
        yield "eks-template-conflict", "the group has instance_types, and its template an instance_type."
    if text(template.get("image_id")):
        for name in ("version", "release_version"):
            if text(sent(group, before, name)):
                yield "eks-custom-image", f"{name} is set, and the template has an image_id."
        if text(group.get("ami_type")) not in (None, "CUSTOM"):
            yield (
                "eks-custom-image",
                f"ami_type is {group.get('ami_type')}, and the template has an image_id.",
            )


def _check_template(template: Block, group: Block) -> Breaches:
    interfaces = blocks(template, "network_interfaces")
    settings = {
        "an iam_instance_profile": any(map(_names_a_profile, blocks(template, "iam_instance_profile"))),
        "a subnet_id": any(text(each.get("subnet_id")) for each in interfaces),
        "a shutdown behavior": text(template.get("instance_initiated_shutdown_behavior")),
        "hibernation": block(template, "hibernation_options").get("configured") is True,
    }
    yield from (
        ("eks-template-setting", f"the template has {what}.") for what, is_set in settings.items() if is_set
    )
    if length(template.get("vpc_security_group_ids")) and any(
        length(one.get("security_groups")) for one in interfaces
    ):
        yield "eks-template-conflict", "the template has security groups of its own and on an interface."
    is_amazon_linux = (text(group.get("ami_type"), "AL2023") or "").startswith("AL2")
    if is_amazon_linux and not template.get("image_id") and (encoded := text(template.get("user_data"))):
        try:
            is_multipart = b"multipart/" in b64decode(encoded).lower()
        except ValueError:
            return
        if not is_multipart:
            yield "eks-user-data", "the template's user_data is not MIME multi-part."


def _names_a_profile(profile: Block) -> bool:
    return bool(text(profile.get("arn")) or text(profile.get("name")))


def _check_architecture(group: Block, template: Block, *, has_template: bool) -> Breaches:
    has_stock_image = not has_template or (template is not ABSENT and not template.get("image_id"))
    image = text(group.get("ami_type"), "AL2023_x86_64_STANDARD" if has_stock_image else None)
    if not image or not ("ARM_64" in image or "x86_64" in image):
        return
    listed = group.get("instance_types")
    for machine in map(text, [*(listed if type(listed) is list else ()), template.get("instance_type")]):
        if machine and is_graviton(machine) != ("ARM_64" in image):
            yield (
                "eks-architecture",
                f"{machine} is {'Arm' if is_graviton(machine) else 'x86'}, and ami_type is {image}.",
            )


CHECKS = {GROUP: check_group, CLUSTER: check_cluster, AUTO_SCALING: check_auto_scaling}
