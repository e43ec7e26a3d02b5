from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, NoReturn, TypeGuard

from terraloom.elements.element import TerraformElement, record_override
from terraloom.elements.logical_ids import logical_id
from terraloom.elements.provider import TerraformProvider
from terraloom.errors import ConstructError, SynthesisError, describe_site, did_you_mean
from terraloom.expr import data, markers
from terraloom.tree.construct import Construct, Node

if TYPE_CHECKING:
    from terraloom.elements.assets.added_files import AddedFiles
    from terraloom.elements.backends.backend import TerraformBackend
    from terraloom.elements.backends.remote_state import TerraformRemoteState
    from terraloom.elements.resources import TerraformResource


class TerraformResourceTargets:
    """The resources that `move_to` can name."""

    def __init__(self) -> None:
        self._resources: dict[str, TerraformResource] = {}

    def add_resource_target(self, resource: TerraformResource, target: str) -> None:
        if (first := self._resources.setdefault(target, resource)) is not resource:
            raise ConstructError(f'{first.node.path} is the move target "{target}" already.').here(
                resource.node.path
            )

    def get_resource_by_target(self, target: str) -> TerraformResource:
        if target not in self._resources:
            hint = did_you_mean(target, self._resources) or "Call add_move_target on the destination."
            raise SynthesisError(f'there is no move target "{target}".', hint)
        return self._resources[target]


class TerraformStack(Construct):
    """One configuration with one state. Its id names its folder and its default state file."""

    _raw_overrides: dict[str, Any] | None = None

    def __init__(self, scope: Construct, id: str) -> None:
        super().__init__(scope, id)
        self.node._stack = self
        if not _is_folder_name(self.node.id):
            raise ConstructError(
                f"the stack id {self.node.id[:80]!r} cannot be the name of a folder.",
                "Use at most 200 letters, digits, dots, - and _.",
            ).at(self.node.site)
        self.node._tree.stacks.append(self)
        self._declared_backends: list[TerraformBackend] = []
        self.dependencies: list[TerraformStack] = []
        self.move_targets = TerraformResourceTargets()
        self._added_files: list[AddedFiles] = []
        # Output name to code, for what other stacks read here; and what this stack reads of others.
        self._stack_exports: dict[str, str] = {}
        self._reads: dict[TerraformStack, tuple[TerraformRemoteState, set[str]]] = {}

    @staticmethod
    def is_stack(x: object) -> TypeGuard[TerraformStack]:
        return isinstance(x, TerraformStack)

    @staticmethod
    def of(construct: Construct) -> TerraformStack:
        if construct.node._stack is None:
            raise ConstructError("the construct is not inside a stack.").here(construct.node.path)
        return construct.node._stack

    def all_providers(self) -> list[TerraformProvider]:
        return [each for each in self.node.find_in_stack() if isinstance(each, TerraformProvider)]

    def get_logical_id(self, tf_element: TerraformElement | Node) -> str:
        return self._allocate_logical_id(tf_element)

    def _allocate_logical_id(self, tf_element: Any) -> str:
        """Define this in a subclass to name elements in another way."""
        node = tf_element if isinstance(tf_element, Node) else tf_element.node
        return logical_id(node.path[len(self.node.path) + 1 :])

    def add_override(self, path: str, value: object) -> None:
        """Change the written configuration. Strings are Terraform's template syntax; None deletes."""
        self._raw_overrides = record_override(self._raw_overrides or {}, self, path, value)

    def add_files(self, path: str | os.PathLike[str], *, to: str | None = None) -> None:
        """Copy a file or folder of the project into the stack's folder, at the same relative path or `to`.

        Unlike an asset's, the path does not change with the content.
        """
        from terraloom.elements.assets.added_files import AddedFiles

        self._added_files.append(AddedFiles(self, path, to))

    def add_dependency(self, dependency: TerraformStack) -> None:
        """Deploy this stack after that one. References between stacks do this by themselves."""
        if not isinstance(dependency, TerraformStack) or dependency.node.root is not self.node.root:
            raise ConstructError("a stack can depend only on a stack of the same app.").here(self.node.path)
        if dependency not in self.dependencies:
            self.dependencies.append(dependency)

    def depends_on(self, stack: TerraformStack) -> bool:
        """Whether this stack needs that one, directly or through others."""
        seen, pending = set(), [self]
        while pending:
            fresh = [each for each in pending.pop().dependencies if each not in seen]
            seen.update(fresh)
            pending.extend(fresh)
        return stack in seen

    def has_resource_move(self) -> bool:
        return any(getattr(each, "has_resource_move", bool)() for each in self.node.find_in_stack()[1:])

    def ensure_backend_exists(self) -> TerraformBackend:
        """The stack's backend; a local one is added if it has none."""
        from terraloom.elements.backends.backend import backend_of

        return backend_of(self)

    def prepare_stack(self) -> None:
        self.ensure_backend_exists()

    def register_outgoing_cross_stack_reference(self, identifier: str) -> str:
        """Export an address, such as `random_pet.a.id`, for other stacks. Returns the output's name."""
        from terraloom.synth.linking import export

        return export(self, identifier, identifier)

    def register_incoming_cross_stack_reference(self, from_stack: TerraformStack) -> TerraformRemoteState:
        """The data source through which this stack reads that one's outputs."""
        if from_stack not in self._reads:
            self.add_dependency(from_stack)
            path = from_stack.node.path
            backend = from_stack.ensure_backend_exists()
            state = backend.get_remote_state_data_source(self, f"cross-stack-reference-input-{path}", path)
            self._reads[from_stack] = (state, set())
        return self._reads[from_stack][0]

    def run_all_validations(self) -> None:
        run_validations(self)

    def to_terraform(self) -> Any:
        """The configuration as plain data. Aspects are not run."""
        from terraloom.synth.lowering import lower_alone

        return data.as_templates(lower_alone(self).config)

    def to_hcl_terraform(self) -> dict[str, Any]:
        from terraloom.synth.lowering import lower_alone

        lowering = lower_alone(self)
        return {"hcl": lowering.as_hcl()[0], "metadata": lowering.config["//"]}

    @property
    def synthesizer(self) -> NoReturn:
        raise AttributeError("A stack has no synthesizer to replace. Define to_terraform() in a subclass.")


def _is_folder_name(name: str) -> bool:
    """On every system, and in a state file's path."""
    fits = name.isprintable() and len(name.encode()) <= 200 and not name.endswith(".")
    return fits and set(name).isdisjoint(' \\:*?"<>|{}')


def run_validations(top: Construct) -> None:
    problems = [
        f"{describe_site(each.node.site)}: {each.node.path}: {markers.readable(problem)}"
        for each in (top.node.find_in_stack() if top.node._tree.has_validations else ())
        if each.node._extras
        for problem in each.node.validate()
    ]
    if problems:
        raise SynthesisError("\n".join(["Validation failed:", *problems]))


class Resource(Construct):
    """A construct that knows its stack."""

    @property
    def stack(self) -> TerraformStack:
        return TerraformStack.of(self)
