"""Lower one stack's elements, each once, into its configuration."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from terraloom._support.collector import collector_paused
from terraloom._version import __version__
from terraloom.document import merging
from terraloom.elements.element import TerraformElement, names_attribute
from terraloom.elements.features import ProviderFeature, Targets
from terraloom.elements.provider import ProvidedElement, TerraformProvider
from terraloom.elements.stack import TerraformStack
from terraloom.errors import LimitError, SynthesisError, TerraloomError
from terraloom.expr import data, markers
from terraloom.expr.nodes import Attribute, Data
from terraloom.expr.refs import Ref
from terraloom.expr.render import DEEPEST_EXPRESSION, Renderer
from terraloom.shapes import Shape
from terraloom.synth.index import ENCRYPTION, StackIndex
from terraloom.synth.linking import Linker

STRINGS = "terraloom:strings"
# "unmarked" is CDKTF's behaviour. Only `migrate` sets it, because the first mark shows as a change in a plan.
CROSS_STACK_SECRETS = "terraloom:cross-stack-secrets"
ENGINE = "terraloom:engine"


@contextmanager
def deep_recursion() -> Iterator[None]:
    """Room for the deepest expression allowed, and no collector passes over a tree that is all alive."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, 12 * DEEPEST_EXPRESSION))
    try:
        with collector_paused():
            yield
    except RecursionError:
        raise LimitError("the values and expressions together are nested too deep.").here() from None
    finally:
        sys.setrecursionlimit(limit)


def lower_alone(construct: TerraformElement | TerraformStack) -> Lowering:
    """Lower an element or a stack outside an app's synthesis, as its own class would write it."""
    with deep_recursion():
        stack = TerraformStack.of(construct)
        lowering = Lowering(stack, Linker.current())
        if isinstance(construct, TerraformStack):
            with lowering.linker.as_current():
                lowering.add_everything()
        else:
            lowering.add(construct, as_declared=False)
        return lowering


def lower_stack(stack: TerraformStack, linker: Linker) -> Lowering:
    lowering = Lowering(stack, linker)
    with linker.as_current():
        lowering.add_everything()
        if type(stack).to_terraform is not TerraformStack.to_terraform:
            # The pass above still gives the layouts and output names, which a subclass cannot.
            lowering.start(stack)
            lowering.config = lowering.raw(data.snapshot(stack.to_terraform()))
    return lowering


class Lowering(Renderer):
    """The renderer of one stack, and the configuration that its elements fill."""

    def __init__(self, stack: TerraformStack, linker: Linker) -> None:
        super().__init__(stack, linker.plain_strings)
        self.stack = stack
        self.linker = linker
        self.config: dict[str, Any] = {}
        self.output_names: dict[str, Any] = {}
        self._layouts: dict[tuple[str, str], Shape] = {}
        self._groups: dict[tuple[str, str], dict[str, Any]] = {}
        context = stack.node._context
        self._marks_secrets = context.get(CROSS_STACK_SECRETS) != "unmarked"
        try:
            self.targets = Targets(context.get("targetVersions"), context.get(ENGINE))
        except TerraloomError as error:
            raise error.at(stack.node.site, stack.node.path) from None

    @cached_property
    def index(self) -> StackIndex:
        return self.linker.index(self.stack)

    def add_everything(self) -> None:
        # A reference to another stack adds its data source to this list while it is walked.
        for element in self.index.elements:
            self.add(element)
        stack = self.stack
        for name, code in stack._stack_exports.items():
            self.section("output")[name] = {"sensitive": True, "value": f"${{{code}}}"}
            self.name_output(stack.node.path.split("/"), name, name)
        for producer, (state, _) in stack._reads.items():
            if ENCRYPTION in self.linker.index(producer).addresses:
                self._read_encrypted(producer, state.friendly_unique_id)
        if stack._raw_overrides:
            self._add_stack_overrides(stack._raw_overrides)
        metadata = {"backend": self.backend()[0], "stackName": stack.node.id, "version": __version__}
        self.config["//"] = {"metadata": metadata, "outputs": self.output_names}

    def _read_encrypted(self, producer: TerraformStack, data_source: str) -> None:
        encryption: Any = self.index.addresses.get(ENCRYPTION)
        if encryption is None:
            raise self.stack.node.error(
                f"the stack reads {producer.node.path}, whose state is encrypted.",
                "Give it a StateEncryption with the same key.",
            )
        encryption._read_with_key(self, data_source)

    def _add_stack_overrides(self, overrides: dict[str, Any]) -> None:
        done = len(self.index.elements)
        try:
            self.start(self.stack)
            lowered = self.raw(overrides)
            for element in self.index.elements[done:]:
                self.add(element)
            merging.merge(self.config, lowered)
        except TerraloomError as error:
            raise error.at(self.stack.node.site, self.stack.node.path) from None

    def start(self, construct: TerraformElement | TerraformStack) -> None:
        mode = construct.node._context.get(STRINGS)
        if mode is not None and mode not in ("template", "text"):
            raise SynthesisError(f'the context value "{STRINGS}" must be "template" or "text".')
        loop = construct._loop if isinstance(construct, TerraformElement) else None
        self.start_element(mode == "template", loop, "for_each" in (construct._raw_overrides or ()))

    def add(self, element: TerraformElement, as_declared: bool = True) -> None:
        try:
            self.start(element)
            if type(element).to_terraform is TerraformElement.to_terraform or not as_declared:
                element._emit(self)
            else:
                self._add_custom(element)
            for feature in element._engine_features:
                self.targets.require(feature)
        except TerraloomError as error:
            raise error.at(element.node.site, element.node.path) from None

    def _add_custom(self, element: TerraformElement) -> None:
        if element._raw_overrides and type(element)._emit is TerraformElement._emit:
            raise SynthesisError(
                "an element that writes its own block takes no overrides.", "Use the stack's."
            )
        if isinstance(element, ProvidedElement):
            self.note_layout(getattr(element, "_config_section", "provider"), element)
        merging.merge(self.config, self.mapping(data.snapshot(element.to_terraform() or {})))

    def backend(self) -> tuple[str, dict[str, Any]]:
        """The type and the settings of the backend, as they are written."""
        settings = self.config.get("terraform", {})
        if "cloud" in settings:
            return "cloud", settings["cloud"]
        return next(iter(settings.get("backend", {}).items()), ("local", {}))

    def as_hcl(self) -> tuple[str, dict[str, Any]]:
        from terraloom.document.hcl import write_hcl

        with deep_recursion():
            return write_hcl(self.config, self._layouts)

    # Where elements put their blocks.

    def section(self, *path: str) -> dict[str, Any]:
        section = self.config
        for key in path:
            section = section.setdefault(key, {})
        return section

    def group(self, section: str, element: ProvidedElement) -> dict[str, Any]:
        """The blocks of one resource type."""
        key = (section, element.terraform_resource_type)
        if (group := self._groups.get(key)) is None:
            group = self._groups[key] = self.section(*key)
            self.note_layout(section, element)
        return group

    def note_layout(self, section: str, element: ProvidedElement) -> None:
        if element._shape is not None:
            self._layouts[section, element.terraform_resource_type] = element._shape

    def append(self, section: str, block: dict[str, Any]) -> None:
        self.config.setdefault(section, []).append(block)

    def add_import(self, address: str, id: Data, provider: TerraformProvider | None) -> None:
        chosen = {"provider": self.provider_name(provider)} if provider else {}
        self.append("import", self.mapping({"id": id}) | {"to": address} | chosen)

    def name_output(self, scopes: list[str], id: str, name: str) -> None:
        names = self.output_names
        for scope in scopes:
            if not isinstance(names := names.setdefault(scope, {}), dict):
                return
        names[id] = name

    # The positions that a value can stand in.

    def arguments(self, given: Mapping[str, object]) -> dict[str, Any]:
        """Arguments that no schema has checked. None leaves one out."""
        return self.mapping(
            {name: value for name, value in data.snapshot(given).items() if value is not None}
        )

    def constants(self, given: dict[str, Data]) -> dict[str, Any]:
        out: dict[str, Any] = {}
        for name, value in given.items():
            try:
                out |= self.constant({name: value})
            except TerraloomError as error:
                raise error.inside(name) from None
        return out

    def raw(self, given: dict[str, Data]) -> dict[str, Any]:
        """Values whose strings are template syntax, and whose loops may be written by hand."""
        self.loops.assume_each = True
        return self.mapping(data.as_templates(given))

    def overridden(self, element: TerraformElement, body: dict[str, Any]) -> dict[str, Any]:
        if not element._raw_overrides:
            return body
        overrides = dict(element._raw_overrides)
        names = {}
        if type(overrides.get("depends_on")) is list:
            names = self.depends_on(overrides.pop("depends_on"))
        return merging.merge(body, self.raw(overrides) | names)

    def bare(self, value: object) -> str:
        """An address or a name, where the engine takes no `${...}`."""
        value = data.snapshot(value)
        if attribute := _attribute_in(value):
            target = self.linker.target_of(attribute, self.stack)
            if target.cdktf_stack is not self.stack:
                raise SynthesisError(
                    f"{target.node.path} is in another stack, and cannot be named here.",
                    "Put its value in a DataResource of this stack, and name that.",
                )
            return f"{target._terraform_address}{attribute.path}"
        if not isinstance(value, str | Ref):
            raise SynthesisError(f"expected an address or a name, but got {data.describe(value)}.")
        return self.code(value) if isinstance(value, Ref) else self.source(value)

    def depends_on(self, dependencies: Sequence[object]) -> dict[str, list[str]]:
        """A dependency in another stack orders the two stacks instead."""
        names = []
        for dependency in dependencies:
            if attribute := _attribute_in(data.snapshot(dependency)):
                target = self.linker.target_of(attribute, self.stack)
                if target.cdktf_stack is self.stack:
                    names.append(str(target._terraform_address))
                else:
                    self.stack.add_dependency(target.cdktf_stack)
            else:
                names.append(self.bare(dependency))
        return {"depends_on": names} if names or not dependencies else {}

    def provider_name(self, provider: TerraformProvider) -> str:
        if not isinstance(provider, TerraformProvider) or provider.cdktf_stack is not self.stack:
            raise SynthesisError("the provider belongs to another stack.", "Create one in this stack too.")
        return provider.fqn

    def choose_provider(self, element: ProvidedElement, body: dict[str, Any]) -> None:
        """Check that the element's provider is there, and name it if the type's prefix does not."""
        if element.terraform_generator_metadata is None:
            return
        name = element.terraform_generator_metadata._values["provider_name"]
        missing = self.linker.strict and name not in self.index.providers
        if missing and "provider" not in body and not self._declared_by_hand(name):
            raise SynthesisError(
                f'the stack has no "{name}" provider.',
                f"Create a {name.title().replace('-', '')}Provider in {self.stack.node.path}.",
            )
        # CDKTF leaves a google-beta resource to the google provider, and state from it says so.
        if not self.templates and element.terraform_resource_type.partition("_")[0] != name:
            body.setdefault("provider", name)

    def _declared_by_hand(self, provider: str) -> bool:
        places = [("provider",), ("terraform", "required_providers")]
        return any(provider in merging.table_at(self.stack._raw_overrides, *path) for path in places)

    # What the renderer asks of its stack.

    def address(self, attribute: Attribute) -> str:
        target = self.linker.target_of(attribute, self.stack)
        code = str(target._terraform_address)
        if (repetition := target._repetition) and names_attribute(attribute.path):
            code = f"{code}[*]" if repetition == "count" else f"values({code})[*]"
        code += attribute.path
        if target.cdktf_stack is self.stack:
            return code
        read = self.linker.link(self.stack, target, attribute.path, code)
        if self._marks_secrets and self.linker.is_sensitive(target, attribute.path):
            return f"sensitive({read})"
        return read

    def require_function(self, name: str) -> None:
        if self.targets.oldest:
            provided = name.startswith("provider::")
            self.targets.require(
                ProviderFeature.PROVIDER_FUNCTIONS.value if provided else f"the function {name}"
            )


def _attribute_in(value: Data) -> Attribute | None:
    node = (
        value._node if isinstance(value, Ref) else markers.node_of(value) if isinstance(value, str) else None
    )
    return node if isinstance(node, Attribute) else None
