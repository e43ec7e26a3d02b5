"""The meta-arguments as type checkers see them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypedDict

from terraloom.elements.lifecycle import (
    EphemeralLifecycleDict,
    LifecycleDict,
    TerraformEphemeralResourceLifecycle,
    TerraformResourceLifecycle,
)
from terraloom.elements.provider import TerraformProvider
from terraloom.elements.provisioners import Connection, Provisioner
from terraloom.expr.iterators import TerraformCount, TerraformIterator


class RepeatArguments(TypedDict, total=False):
    """The meta-arguments that modules have too."""

    count: float | TerraformCount | None
    for_each: TerraformIterator | None
    depends_on: Sequence[object] | None


class EphemeralMetaArguments(RepeatArguments, total=False):
    """The meta-arguments of an ephemeral resource."""

    provider: TerraformProvider | None
    lifecycle: EphemeralLifecycleDict | TerraformEphemeralResourceLifecycle | None


class MetaArguments(RepeatArguments, total=False):
    """The meta-arguments of a resource or a data source."""

    provider: TerraformProvider | None
    lifecycle: LifecycleDict | TerraformResourceLifecycle | None
    provisioners: Sequence[Provisioner] | None
    connection: Connection | None
