"""Which engine has which part of the language, and the check against a project's targets."""

from __future__ import annotations

import os
from collections.abc import Mapping
from enum import Enum

from terraloom.errors import SynthesisError, did_you_mean

_ENGINES = {"terraform": "Terraform", "opentofu": "OpenTofu"}


class ProviderFeature(Enum):
    """A part of the language that older engines lack."""

    PROVIDER_FUNCTIONS = "provider functions"
    EPHEMERAL_RESOURCES = "ephemeral resources"
    WRITE_ONLY_ATTRIBUTES = "write-only arguments"
    RESOURCE_IDENTITY = "import by identity"


# The first version of Terraform and of OpenTofu that has it.
FIRST_VERSIONS: dict[str, tuple[str | None, str | None]] = {
    "provider functions": ("1.8", "1.7"),
    "ephemeral resources": ("1.10", "1.11"),
    "ephemeral variables": ("1.10", "1.11"),
    "write-only arguments": ("1.11", "1.11"),
    "import by identity": ("1.12", "1.12"),
    "import with for_each": ("1.7", "1.7"),
    "removed blocks": ("1.7", "1.10"),
    "provisioners in removed blocks": ("1.9", "1.10"),
    "deprecated variables": ("1.15", "1.10"),
    "const variables": ("1.15", "1.12"),
    "output types": ("1.15", None),
    "actions": ("1.14", None),
    "lifecycle.enabled": (None, "1.11"),
    "providers with for_each": (None, "1.9"),
    "state encryption": (None, "1.7"),
    "references in backend settings": (None, "1.8"),
    "use_lockfile": ("1.10", "1.10"),
    "the oci backend": ("1.12", None),
    "the function base64gunzip": (None, "1.7"),
    "the function cidrcontains": (None, "1.7"),
    "the function urldecode": (None, "1.7"),
    "the function convert": ("1.15", None),
    "the function ephemeralasnull": ("1.10", "1.11"),
    "the function issensitive": ("1.8", "1.7"),
    "the function templatestring": ("1.9", "1.7"),
}


class Targets:
    """The engines that a stack must work on: `targetVersions`, else the project's engine, else any."""

    def __init__(self, versions: object, engine: str | None) -> None:
        # The features that were asked for since this was last emptied.
        self.required: list[str] = []
        if not versions:
            name = os.path.basename(engine or "").lower()
            known = "opentofu" if "tofu" in name else "terraform" if "terraform" in name else None
            self.oldest: dict[str, tuple[int, ...] | None] = {known: None} if known else {}
            return
        if not isinstance(versions, Mapping):
            raise SynthesisError('targetVersions must be a table such as {"opentofu": ">=1.11"}.')
        if unknown := sorted(map(str, versions.keys() - _ENGINES.keys())):
            raise SynthesisError(
                f'targetVersions has no engine "{unknown[0]}".', did_you_mean(unknown[0], _ENGINES)
            )
        from terraloom.project.versions import oldest

        self.oldest = {key: oldest(str(constraint)) for key, constraint in versions.items()}

    def require(self, feature: str) -> None:
        """Raise `SynthesisError` if an engine or a version that is targeted lacks this feature."""
        if feature not in FIRST_VERSIONS:
            return
        self.required.append(feature)
        for (engine, title), first in zip(_ENGINES.items(), FIRST_VERSIONS[feature], strict=True):
            if engine not in self.oldest:
                continue
            if first is None:
                raise SynthesisError(
                    f"{title} does not have {feature}, and the project targets it.",
                    "Target only the other engine, in targetVersions or the engine setting.",
                )
            if (oldest := self.oldest[engine]) is not None and oldest < tuple(map(int, first.split("."))):
                raise SynthesisError(
                    f"{title} has {feature} from {first}, but the project targets {oldest[0]}.{oldest[1]}.",
                    f'Set "{engine}" to ">={first}" in targetVersions.',
                )


def refuse_missing_features(features: Mapping[str, str], engine: str, version: tuple[int, ...]) -> None:
    """Raise `SynthesisError` if the engine that is to run a stack lacks a feature that its metadata lists.

    `engine` is "terraform" or "opentofu".
    """
    for feature, where in features.items():
        firsts = dict(zip(_ENGINES, FIRST_VERSIONS.get(feature, ("0", "0")), strict=True))
        if (first := firsts[engine]) is None or version < tuple(map(int, first.split("."))):
            others = " or ".join(f"{_ENGINES[name]} {each}" for name, each in firsts.items() if each)
            raise SynthesisError(
                f"{_ENGINES[engine]} {'.'.join(map(str, version))} does not have {feature}.",
                f"Use {others} or later; the `engine` setting names the program to run.",
                where=where,
            )
