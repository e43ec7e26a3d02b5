"""What one stack holds, found in one walk: its elements by address, its assets and its annotations."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from terraloom.elements.element import TerraformElement
from terraloom.elements.provider import TerraformProvider
from terraloom.errors import ConstructError, describe_site
from terraloom.expr.nodes import is_valid_name
from terraloom.tree.construct import Construct

if TYPE_CHECKING:
    from terraloom.elements.stack import TerraformStack


# An element that is no value has words for its address, which show in the error about a second one.
ENCRYPTION = "the encryption"


class StackIndex:
    def __init__(self, stack: TerraformStack) -> None:
        self.elements: list[TerraformElement] = []
        self.addresses: dict[str, TerraformElement] = {}
        self.providers: set[str] = set()
        self.assets: list[Any] = []
        self.annotated: list[Construct] = []
        problems = []
        for construct in stack.node.find_in_stack():
            if construct.node._extras:
                self.annotated.append(construct)
            if isinstance(construct, TerraformElement):
                try:
                    self.add(construct)
                except ConstructError as problem:
                    problems.append(problem)
            elif hasattr(construct, "_write_asset"):
                self.assets.append(construct)
        if problems:
            problems[0].hint = "\n".join([problems[0].hint, *map(str, problems[1:20])])
            raise problems[0]

    def add(self, element: TerraformElement) -> None:
        self.elements.append(element)
        if element._address_prefix is None:
            if (address := element._terraform_address) is None:
                return
            if isinstance(element, TerraformProvider):
                self.providers.add(element.terraform_resource_type)
        elif is_valid_name(name := element.friendly_unique_id):
            address = f"{element._address_prefix}.{name}"
        else:
            raise element.node.error(
                f"the id gives the name {name!r}, which the engine rejects.",
                "Start the id with a letter from A to Z or _, or call override_logical_id.",
            )
        if (first := self.addresses.setdefault(address, element)) is not element:
            hint = "Change one id, or call override_logical_id on one of them."
            if element._address_prefix is None:
                hint = "Give one of them an alias." if isinstance(element, TerraformProvider) else "Keep one."
            raise element.node.error(
                f"this and {first.node.path} ({describe_site(first.node.site)}) are both {address}.", hint
            )
