"""Lower one stack's elements, each once, into its configuration."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any

from terraloom._support.collector import collector_paused, recursion_limit
from terraloom._version import __version__
from terraloom.document import merging
from terraloom.elements.element import TerraformElement
from terraloom.elements.emitter import Emitter
from terraloom.elements.nodes import MOVED_FROM, ElementNode, StackNode, names_attribute, stack_of
from terraloom.elements.provider import REQUIREMENTS
from terraloom.elements.stack import TerraformStack
from terraloom.errors import LimitError, SynthesisError, TerraloomError
from terraloom.expr import data, markers
from terraloom.expr.nodes import Attribute, Data
from terraloom.expr.refs import Ref
from terraloom.expr.render import DEEPEST_EXPRESSION, Renderer
from terraloom.project.features import ProviderFeature, Targets
from terraloom.shapes import Shape
from terraloom.synth.index import StackIndex, block_of, stateful_blocks
from terraloom.synth.linking import Linker
from terraloom.tree.construct import Construct, Dependable

STRINGS = "terraloom:strings"
# "unmarked" is CDKTF's behaviour. Only `migrate` sets it, because the first mark shows as a change in a plan.
CROSS_STACK_SECRETS = "terraloom:cross-stack-secrets"
ENGINE = "terraloom:engine"
_NO_ORDER = (
    "node.add_dependency orders nothing here, as in CDKTF, because the context asks for CDKTF's strings and "
    "files. Pass the construct in depends_on instead."
)
_ENCRYPTION = "terraform.encryption"
# Writes each reference in place of the linker, for one who only wants to see what an element reads.
_Trace = Callable[[Attribute], str]


@contextmanager
def deep_recursion() -> Iterator[None]:
    """Room for the deepest expression allowed, and no collector passes over a tree that is all alive."""
    try:
        with recursion_limit(12 * DEEPEST_EXPRESSION), collector_paused():
            yield
    except RecursionError:
        raise LimitError("the values and expressions together are nested too deep.").here() from None


def lower_stack(stack: TerraformStack, linker: Linker) -> Lowering:
    """A stack's whole configuration."""
    lowering = Lowering(stack.node, linker)
    with linker.as_current():
        lowering.add_everything()
        if type(stack).to_terraform is not TerraformStack.to_terraform:
            # The pass above still gives the layouts and output names, which a subclass cannot.
            lowering.start(stack.node)
            lowering.config = lowering.overrides(data.snapshot(stack.to_terraform()))
    return lowering


def lower_alone(construct: Construct) -> Lowering:
    """Lower an element or a stack outside an app's synthesis, as its own class would write it."""
    lowering = Lowering(stack_of(construct.node), Linker.current())
    with deep_recursion(), lowering.linker.as_current():
        if isinstance(construct.node, ElementNode):
            lowering.add(construct.node, as_declared=False)
        else:
            lowering.add_everything()
    return lowering


class _StackRenderer(Renderer):
    """It does not hold its lowering: without a cycle, a stack's configuration is freed once it is written."""

    def __init__(self, stack: StackNode, linker: Linker, targets: Targets, trace: _Trace | None) -> None:
        super().__init__(stack.host, linker.plain_strings, linker.produced)
        self._stack, self._linker, self._targets, self._trace = stack, linker, targets, trace

    def address(self, attribute: Attribute) -> str:
        if self._trace:
            return self._trace(attribute)
        linker, stack = self._linker, self._stack
        target = linker.target_of(attribute, stack)
        code = target.address
        if (repetition := target.repetition) and names_attribute(attribute.path):
            code = f"{code}[*]" if repetition == "count" else f"values({code})[*]"
        code += attribute.path
        if target.region is stack:
            return code
        read = linker.link(stack, target, attribute.path, code, keeps_null=not _as_cdktf(stack))
        if linker.marked is None:
            from terraloom.synth.sensitivity import Sensitivity

            linker.marked = Sensitivity(linker, partial(_traced, linker)).marked
        marked = linker.marked(attribute, read)
        if marked == read or stack.context.get(CROSS_STACK_SECRETS) != "unmarked":
            return marked
        name = target.region.export(target.address + attribute.path, code)
        stack.unmarked_secrets.setdefault(target.region, set()).add(name)
        return read

    def require_function(self, name: str) -> None:
        provided = name.startswith("provider::")
        self._targets.require(
            ProviderFeature.PROVIDER_FUNCTIONS.value if provided else f"the function {name}"
        )


class Lowering(Emitter):
    """The emitter of one stack: `config` is what its elements have filled in."""

    def __init__(self, stack: StackNode, linker: Linker, trace: _Trace | None = None) -> None:
        self.stack, self.linker = stack, linker
        self.config: dict[str, Any] = {}
        self.output_names: dict[str, Any] = {}
        # The first user of each part of the language that some engine lacks.
        self.features: dict[str, ElementNode] = {}
        self._layouts: dict[tuple[str, str], Shape] = {}
        self._groups: dict[object, Any] = {}
        try:
            self.targets = Targets(stack.context.get("targetVersions"), stack.context.get(ENGINE))
        except TerraloomError as error:
            raise error.at(stack.site, stack.path) from None
        self._renderer = _StackRenderer(stack, linker, self.targets, trace)

    @cached_property
    def index(self) -> StackIndex:
        """What the stack holds."""
        return self.linker.index(self.stack)

    def add_everything(self) -> None:
        """Every element, then what other stacks read, then the stack's overrides."""
        # A reference to another stack adds its data source to this list while it is walked.
        for node in self.index.elements:
            self.add(node)
        stack = self.stack
        if self.index.carries(lambda node: node.has_extras and node.extras.dependencies):
            self._add_orderings()
        for name, code in stack.exports.items():
            self.section("output")[name] = {"sensitive": True, "value": f"${{{code}}}"}
            self.name_output(f"{stack.path}/{name}", name)
        for producer, (state, _) in stack.reads.items():
            if _ENCRYPTION in self.linker.index(producer).addresses:
                self._read_encrypted(producer, state.host.friendly_unique_id)
        if stack.overrides:
            self._add_stack_overrides()
        if self.index.carries(lambda node: any(entry.type == MOVED_FROM for entry in node.metadata)):
            from terraloom.synth.renames import moves_of_renames

            for move in list(moves_of_renames(self.index, self.config)):
                self.append("moved", move)
        if REQUIREMENTS:
            from terraloom.elements.requirements import hold_to_requirements

            required = self.config.get("terraform", {}).get("required_providers", {})
            hold_to_requirements(stack.find_in_region(), required)
        metadata = {"backend": self.backend()[0], "stackName": stack.id, "version": __version__}
        self.config["//"] = {"metadata": metadata, "outputs": self.output_names}

    def _add_orderings(self) -> None:
        from terraloom.synth.ordering import waiting_elements

        if _as_cdktf(self.stack):
            import warnings

            # Not an annotation: the manifest too must be CDKTF's.
            warnings.warn(f"{self.stack.path}: {_NO_ORDER}", stacklevel=1)
            return
        for node, addresses in waiting_elements(self.index):
            if addresses and type(block := block_of(self.config, node)) is dict:
                block["depends_on"] = list(dict.fromkeys([*block.get("depends_on", ()), *addresses]))

    def _read_encrypted(self, producer: StackNode, data_source: str) -> None:
        """Another stack's encrypted state is read with this stack's own key."""
        if _ENCRYPTION not in self.index.addresses:
            raise self.stack.error(
                f"the stack reads {producer.path}, whose state is encrypted.",
                "Give it a StateEncryption with the same key.",
            )
        readers = self.section(
            "terraform", "encryption", "remote_state_data_sources", "remote_state_data_source"
        )
        readers[data_source] = {"method": self.index.addresses[_ENCRYPTION].values["method"]}

    def _add_stack_overrides(self) -> None:
        done = len(self.index.elements)
        try:
            self.start(self.stack)
            lowered = self.overrides(self.stack.overrides)
            for node in self.index.elements[done:]:
                self.add(node)
            merging.merge(self.config, lowered)
        except TerraloomError as error:
            raise error.at(self.stack.site, self.stack.path) from None

    def start(self, node: ElementNode | StackNode) -> None:
        """Read values from here on as this construct's."""
        mode = node.context.get(STRINGS)
        if mode is not None and mode not in ("template", "text"):
            raise SynthesisError(f'the context value "{STRINGS}" must be "template" or "text".')
        self._current, self.reads_templates = node, mode == "template"
        loop = node.loop if isinstance(node, ElementNode) else None
        self._renderer.start_element(self.reads_templates, loop, "for_each" in node.overrides)

    def add(self, node: ElementNode, as_declared: bool = True) -> None:
        """Lower one element; `as_declared` honours a subclass's own `to_terraform`."""
        element = node.host
        try:
            self.start(node)
            if type(element).to_terraform is TerraformElement.to_terraform or not as_declared:
                element.__emit__(self)
            else:
                self._add_custom(element)
            for feature in node.engine_features:
                self.targets.require(feature)
        except TerraloomError as error:
            raise error.at(node.site, node.path) from None
        while self.targets.required:
            self.features.setdefault(self.targets.required.pop(), node)

    def _add_custom(self, element: TerraformElement) -> None:
        node = element.node
        if node.overrides and type(element).__emit__ is TerraformElement.__emit__:
            raise SynthesisError(
                "an element that writes its own block takes no overrides.", "Use the stack's."
            )
        if node.block.shape and node.block.section != "module":
            self._layouts[node.block.section, node.host.terraform_resource_type] = node.block.shape
        part = self.expressions(data.snapshot(element.to_terraform() or {}))
        self.index.writers |= {address: node for address, _ in stateful_blocks(part)}
        merging.merge(self.config, part)

    def backend(self) -> tuple[str, dict[str, Any]]:
        """The type and the settings of the backend, as they are written."""
        settings = self.config.get("terraform", {})
        if "cloud" in settings:
            return "cloud", settings["cloud"]
        return next(iter(settings.get("backend", {}).items()), ("local", {}))

    def as_hcl(self) -> tuple[str, dict[str, Any]]:
        """The configuration in native syntax, and the blocks that only JSON can hold."""
        from terraloom.document.hcl import write_hcl

        with deep_recursion():
            return write_hcl(self.config, self._layouts)

    def written(self, value: object) -> Any:
        """A value as it would stand anywhere in the stack, or `OMITTED`."""
        self.start(self.stack)
        self._renderer.loops.assume_each = True
        with deep_recursion():
            return self._renderer.value(data.snapshot(value))

    # The rest is the `Emitter`, where each method is described.

    def expressions(self, values: dict[str, Data]) -> dict[str, Any]:
        return self._renderer.mapping(values)

    def arguments(self, values: Mapping[str, object]) -> dict[str, Any]:
        return self.expressions(
            {name: value for name, value in data.snapshot(values).items() if value is not None}
        )

    def literals(self, values: dict[str, Data]) -> dict[str, Any]:
        out: dict[str, Any] = {}
        for name, value in values.items():
            try:
                out |= self._renderer.constant({name: value})
            except TerraloomError as error:
                raise error.inside(name) from None
        return out

    def overrides(self, values: dict[str, Data]) -> dict[str, Any]:
        self._renderer.loops.assume_each = True
        return self.expressions(data.as_templates(values))

    def overridden(self, node: ElementNode, body: dict[str, Any]) -> dict[str, Any]:
        if not node.overrides:
            return body
        overrides, names = dict(node.overrides), {}
        if type(overrides.get("depends_on")) is list:
            names = self.depends_on(overrides.pop("depends_on"))
        return merging.merge(body, self.overrides(overrides) | names)

    def address(self, value: object, key: Data = None) -> str:
        value, instance = data.snapshot(value), "" if key is None else f"[{self._renderer.code(key)}]"
        if attribute := _attribute_in(value):
            target = self.linker.target_of(attribute, self.stack)
            if target.region is not self.stack:
                raise SynthesisError(
                    f"{target.path} is in another stack, and cannot be named here.",
                    "Put its value in a DataResource of this stack, and name that.",
                )
            return f"{target.address}{attribute.path}{instance}"
        if not isinstance(value, str | Ref):
            raise SynthesisError(f"expected an address or a name, but got {data.describe(value)}.")
        return (
            self._renderer.code(value) if isinstance(value, Ref) else self._renderer.source(value)
        ) + instance

    def depends_on(self, dependencies: Sequence[object]) -> dict[str, list[str]]:
        names: list[str] = []
        for dependency in dependencies:
            if isinstance(dependency, Construct | Dependable) and not isinstance(
                dependency, TerraformElement
            ):
                from terraloom.synth.ordering import awaited

                names += awaited(self._current, Dependable.of(dependency).dependency_roots, self.stack)
            elif not (attribute := _attribute_in(data.snapshot(dependency))):
                names.append(self.address(dependency))
            elif (target := self.linker.target_of(attribute, self.stack)).region is self.stack:
                names.append(target.address)
            else:
                self.stack.host.add_dependency(target.region.host)
        return {"depends_on": names} if names or not dependencies else {}

    def section(self, *path: str) -> dict[str, Any]:
        section = self.config
        for key in path:
            section = section.setdefault(key, {})
        return section

    def blocks_like(self, node: ElementNode, inside: tuple[str, ...] = ()) -> Any:
        section, kind = node.block.section, node.host.terraform_resource_type
        if (group := self._groups.get(key := (section, kind, inside))) is None:
            group = self.section(*inside, section).setdefault(kind, [] if section == "provider" else {})
            self._groups[key] = group
            if node.block.shape:
                self._layouts[section, kind] = node.block.shape
        return group

    def append(self, section: str, block: dict[str, Any]) -> None:
        self.config.setdefault(section, []).append(block)

    def name_output(self, construct_path: str, name: str) -> None:
        names, (*scopes, id) = self.output_names, construct_path.split("/")
        for scope in scopes:
            if not isinstance(names := names.setdefault(scope, {}), dict):
                return
        names[id] = name

    def addresses(self) -> Mapping[str, ElementNode]:
        return self.index.addresses

    def lacks_provider(self, name: str) -> bool:
        if not self.linker.strict or name in self.index.providers:
            return False
        places = [("provider",), ("terraform", "required_providers")]
        return not any(name in merging.table_at(self.stack.overrides, *path) for path in places)


def _as_cdktf(stack: StackNode) -> bool:
    """Whether the stack has asked for CDKTF's text in every way, and so for its shortcomings."""
    return stack.context.get(STRINGS) == "template" and stack.context.get("terraloom:files") == "cdktf"


def _traced(linker: Linker, node: ElementNode, trace: _Trace) -> dict[str, Any]:
    lowering = Lowering(node.region, linker, trace)
    lowering.add(node)
    return lowering.config


def _attribute_in(value: Data) -> Attribute | None:
    node = (
        value.__node__
        if isinstance(value, Ref)
        else markers.node_of(value)
        if isinstance(value, str)
        else None
    )
    return node if isinstance(node, Attribute) else None
