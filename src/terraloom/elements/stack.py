"""The stack: what is planned and applied as one."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, NoReturn, TypeGuard

from terraloom.elements.backends.backend import TerraformBackend, backend_of
from terraloom.elements.element import TerraformElement, lowered_alone
from terraloom.elements.nodes import StackNode, stack_of
from terraloom.elements.provider import TerraformProvider
from terraloom.elements.resources import TerraformResource
from terraloom.errors import ConstructError, SynthesisError, describe_site, did_you_mean
from terraloom.expr import data, markers
from terraloom.project.logical_ids import logical_id
from terraloom.tree.construct import Construct, Node

if TYPE_CHECKING:
    from terraloom.elements.backends.remote_state import TerraformRemoteState


class TerraformResourceTargets:
    """The resources that `move_to` can name."""

    def __init__(self) -> None:
        self.__resources: dict[str, TerraformResource] = {}

    def add_resource_target(self, resource: TerraformResource, target: str) -> None:
        """Give a resource this name. Raises `ConstructError` if another has it."""
        if (first := self.__resources.setdefault(target, resource)) is not resource:
            raise ConstructError(f'{first.node.path} is the move target "{target}" already.').here(
                resource.node.path
            )

    def get_resource_by_target(self, target: str) -> TerraformResource:
        """The resource that has this name. Raises `SynthesisError` if none has."""
        if target not in self.__resources:
            hint = did_you_mean(target, self.__resources) or "Call add_move_target on the destination."
            raise SynthesisError(f'there is no move target "{target}".', hint)
        return self.__resources[target]


class TerraformStack(Construct):
    """One configuration with one state. Its id names its folder and its default state file.

    Raises `ConstructError` if the id cannot be the name of a folder.
    """

    __node_class__ = StackNode
    node: StackNode

    def __init__(self, scope: Construct, id: str) -> None:
        super().__init__(scope, id)
        if not _is_folder_name(self.node.id):
            raise ConstructError(
                f"the stack id {markers.readable(self.node.id)[:80]!r} cannot be the name of a folder.",
                "Use at most 200 letters, digits, dots, - and _.",
            ).at(self.node.site)
        self.node.start_region()
        self.dependencies: list[TerraformStack] = []
        self.move_targets = TerraformResourceTargets()

    @staticmethod
    def is_stack(x: object) -> TypeGuard[TerraformStack]:
        """Whether `x` is a `TerraformStack`."""
        return isinstance(x, TerraformStack)

    @staticmethod
    def of(construct: Construct) -> TerraformStack:
        """The stack that is, or holds, a construct. Raises `ConstructError` if there is none."""
        return stack_of(construct.node).host  # type: ignore[no-any-return]

    def all_providers(self) -> list[TerraformProvider]:
        """The stack's providers, in the order of the tree."""
        return [each.host for each in self.node.find_in_region() if isinstance(each.host, TerraformProvider)]

    def get_logical_id(self, tf_element: TerraformElement | Node) -> str:
        """The name that an element has by its path in this stack."""
        return self._allocate_logical_id(tf_element)

    def _allocate_logical_id(self, tf_element: Any) -> str:
        """Define this in a subclass to name elements in another way."""
        node = tf_element if isinstance(tf_element, Node) else tf_element.node
        return logical_id(node.path[len(self.node.path) + 1 :])

    def add_override(self, path: str, value: object) -> None:
        """Change the written configuration. Strings are Terraform's template syntax; None deletes."""
        self.node.add_override(path, value)

    def add_files(self, path: str | os.PathLike[str], *, to: str | None = None) -> None:
        """Copy a file or folder of the project into the stack's folder, at the same relative path or `to`.

        Unlike an asset's, the path does not change with the content.
        """
        from terraloom.elements.assets.added_files import AddedFiles

        self.node.added_files.append(AddedFiles(self, path, to))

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
        """Whether any of the stack's resources has a move."""
        hosts = [each.host for each in self.node.find_in_region()]
        return any(each.has_resource_move() for each in hosts if isinstance(each, TerraformResource))

    def ensure_backend_exists(self) -> TerraformBackend:
        """The stack's backend; a local one is added if it has none."""
        return backend_of(self.node)

    def prepare_stack(self) -> None:
        """Called by synthesis after the aspects, and before the validations."""
        self.ensure_backend_exists()

    def register_outgoing_cross_stack_reference(self, identifier: str) -> str:
        """Export an address, such as `random_pet.a.id`, for other stacks. Returns the output's name."""
        return self.node.export(identifier, identifier)

    def register_incoming_cross_stack_reference(self, from_stack: TerraformStack) -> TerraformRemoteState:
        """The data source through which this stack reads that one's outputs."""
        if from_stack.node not in self.node.reads:
            self.add_dependency(from_stack)
            path = from_stack.node.path
            backend = from_stack.ensure_backend_exists()
            state = backend.get_remote_state_data_source(self, f"cross-stack-reference-input-{path}", path)
            self.node.reads[from_stack.node] = (state.node, set())
        return self.node.reads[from_stack.node][0].host  # type: ignore[no-any-return]

    def run_all_validations(self) -> None:
        """Raise one `SynthesisError` with all that the validations in this stack find."""
        run_validations(self)

    def to_terraform(self) -> Any:
        """The configuration as plain data. Aspects are not run."""
        return data.as_templates(lowered_alone(self).config)

    def to_hcl_terraform(self) -> dict[str, Any]:
        """The configuration as text under "hcl", and its "metadata". Aspects are not run."""
        lowering = lowered_alone(self)
        return {"hcl": lowering.as_hcl()[0], "metadata": lowering.config["//"]}

    @property
    def synthesizer(self) -> NoReturn:
        """Always raises `AttributeError`, which names the way to change what is written."""
        raise AttributeError("A stack has no synthesizer to replace. Define to_terraform() in a subclass.")


def _is_folder_name(name: str) -> bool:
    """On every system, and in a state file's path."""
    fits = name.isprintable() and len(name.encode()) <= 200 and not name.endswith(".")
    return fits and set(name).isdisjoint(' \\:*?"<>|{}')


def run_validations(top: Construct) -> None:
    """Raise one `SynthesisError` with all that validations find, from `top` down to the next stacks."""
    problems = [
        f"{describe_site(node.site)}: {node.path}: {markers.readable(problem)}"
        for node in (top.node.find_in_region() if top.node.tree.has_validations else ())
        for problem in node.validate()
    ]
    if problems:
        raise SynthesisError("\n".join(["Validation failed:", *problems]))


class Resource(Construct):
    """A construct that knows its stack."""

    @property
    def stack(self) -> TerraformStack:
        """The stack that holds it. Raises `ConstructError` if there is none."""
        return TerraformStack.of(self)
