"""The construct tree. Tree operations sit on `.node`, which leaves attribute names to subclasses."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from enum import Enum
from types import CodeType, FrameType
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self, TypeGuard

from terraloom.errors import (
    ConstructError,
    LimitError,
    Site,
    caller_site,
    describe_site,
    did_you_mean,
    is_installed,
)

if TYPE_CHECKING:
    from terraloom.tree.protocols import IAspect, IMixin, IValidation, MetadataEntry

DEEPEST_TREE = 2_000
_NOT_THE_USERS = (
    os.path.dirname(os.path.dirname(__file__)) + os.sep,
    os.path.dirname(os.__file__),
    "<frozen",
)


class ConstructOrder(Enum):
    """Whether `find_all` gives a construct before or after its children."""

    PREORDER = "PREORDER"
    POSTORDER = "POSTORDER"


class Tree:
    """What the nodes of one tree share."""

    def __init__(self, root: Construct) -> None:
        self.root = root
        self.locked: list[Node] = []
        self.regions: list[Node] = []
        self.has_aspects = self.has_validations = False


class Extras:
    """What few nodes have, kept apart so that the many stay small."""

    def __init__(self) -> None:
        self.metadata: list[MetadataEntry] = []
        self.validations: list[IValidation] = []
        self.dependencies: list[object] = []
        self.aspects: list[IAspect] = []
        self.default_child: Construct | None = None


def _users_site() -> Site | None:
    """None if the whole program is installed."""
    frame: FrameType | None = sys._getframe(2)
    while frame and (is_installed(file := frame.f_code.co_filename) or file.startswith(_NOT_THE_USERS)):
        frame = frame.f_back
    return frame and (frame.f_code, frame.f_lasti)


class Node:
    """A construct's place in the tree, and all that terraloom keeps about it.

    `id` is unique in `scope`, and `path` joins the ids from the root with "/". `host` is the construct.
    `region` is the nearest node, at or above this one, that has called `start_region`.
    """

    __slots__ = "_children _code _extras _offset _users_site context host id path region scope tree".split()  # noqa: SIM905
    PATH_SEP = "/"

    def __init__(self, host: Any, scope: Construct | None, id: str) -> None:
        self.host = host
        self.scope = scope
        self._code, self._offset = caller_site(host.__constructors__, host.__own_frames__)
        self._users_site = _users_site() if is_installed(self._code.co_filename) else None
        self._children: dict[str, Construct] | None = None
        self._extras: Extras | None = None
        if scope is None:
            self.id = self.path = id or ""
            self.tree = Tree(host)
            self.context: Mapping[str, Any] = {}
            self.region: Node | None = None
            return
        if not isinstance(scope, Construct) or type(id) is not str or not id or "/" in id:
            id = self._unusual_id(scope, id)
        parent = scope.node
        self.id = id
        self.path = path = f"{parent.path}/{id}" if parent.path else id
        self.tree = tree = parent.tree
        self.context, self.region = parent.context, parent.region
        if tree.locked or len(path) > DEEPEST_TREE:
            self._check_room(parent)
        if parent._children is None:
            parent._children = {id: host}
        elif (first := parent._children.setdefault(id, host)) is not host:
            raise self.error(
                f'the id "{id}" is already used in this scope, at {describe_site(first.node.site)}.',
                "Give each child of one scope its own id.",
            )

    def _unusual_id(self, scope: object, id: object) -> str:
        if not isinstance(scope, Construct):
            problem = f"the scope must be a construct, not {type(scope).__name__}."
            raise ConstructError(problem, "Pass the stack, or a construct in it, first.").at(self.site)
        id = id.value if isinstance(id, Enum) else id
        if not isinstance(id, str) or not str(id):
            raise ConstructError("the id must be a string that is not empty.").at(self.site, scope.node.path)
        return str(id).replace("/", "--")

    def _check_room(self, parent: Node) -> None:
        if self.path.count("/") >= DEEPEST_TREE:
            raise LimitError(f"constructs are nested over {DEEPEST_TREE:,} deep.").at(self.site)
        if parent.locked:
            raise self.error(
                "a construct cannot be added while its scope is locked, as it is during synthesis.",
                "Create it before synthesis, or in an aspect.",
            )

    def error(self, message: str, hint: str = "") -> ConstructError:
        """An error that points at this construct and the line that made it."""
        return ConstructError(message, hint).at(self.site, self.path)

    @property
    def site(self) -> Site:
        """The line that made the construct."""
        return self._code, self._offset

    @property
    def users_site(self) -> Site:
        """The same, or if an installed library made the construct, the line that called the library."""
        return self._users_site or (self._code, self._offset)

    @staticmethod
    def of(construct: Construct) -> Node:
        """The same as `construct.node`."""
        return construct.node

    @property
    def extras(self) -> Extras:
        """What is attached to this node. It is made at the first use."""
        if self._extras is None:
            self._extras = Extras()
        return self._extras

    @property
    def has_extras(self) -> bool:
        """Whether anything may have been attached: metadata, validations, dependencies or aspects."""
        return self._extras is not None

    @property
    def root(self) -> Construct:
        """The construct at the top of the tree, which is mostly the app."""
        return self.tree.root

    @property
    def scopes(self) -> list[Construct]:
        """From the root down to this construct."""
        chain = [self.host]
        while (scope := chain[-1].node.scope) is not None:
            chain.append(scope)
        return chain[::-1]

    def is_below(self, top: Construct) -> bool:
        """Whether this construct is `top` or still hangs below it, and has not been removed."""
        construct = self.host
        while construct is not top:
            scope = construct.node.scope
            if scope is None or scope.node.try_find_child(construct.node.id) is not construct:
                return False
            construct = scope
        return True

    def start_region(self) -> None:
        """Make this construct, and all that is added below it, a part of the tree that stands by itself."""
        self.region = self
        self.tree.regions.append(self)

    def find_in_region(self) -> list[Node]:
        """This node and those below it, parents first, without entering another region."""
        region, found, pending = self.region, [], [self.host]
        while pending:
            if (node := pending.pop().node).region is region:
                found.append(node)
                if node._children:
                    pending.extend(reversed(node._children.values()))
        return found

    @property
    def addr(self) -> str:
        """A hash of the path, which ids of "Default" do not change."""
        from hashlib import sha1

        ids = "".join(f"{scope.node.id}\n" for scope in self.scopes if scope.node.id != "Default")
        return "c8" + sha1(ids.encode(), usedforsecurity=False).hexdigest()

    @property
    def children(self) -> list[Construct]:
        """The constructs directly below this one, oldest first."""
        return list(self._children.values()) if self._children else []

    def try_find_child(self, id: str) -> Any:
        """The child with this id, or None."""
        return self._children.get(id.replace("/", "--")) if self._children else None

    def find_child(self, id: str) -> Any:
        """The child with this id. Raises `ConstructError` if there is none."""
        if (child := self.try_find_child(id)) is None:
            raise ConstructError(f'there is no child "{id}".', did_you_mean(id, self._children or ())).here(
                self.path
            )
        return child

    def try_remove_child(self, child_name: str) -> bool:
        """Take a child out of the tree. Returns whether there was one."""
        return (
            self._children is not None and self._children.pop(child_name.replace("/", "--"), None) is not None
        )

    @property
    def default_child(self) -> Any:
        """The child that was set as such, or is called "Resource" or "Default"; else None."""
        if self._extras and self._extras.default_child is not None:
            return self._extras.default_child
        found = [child for id in ("Resource", "Default") if (child := self.try_find_child(id)) is not None]
        if len(found) > 1:
            raise self.error(
                'both "Resource" and "Default" could be the default child.', "Set default_child."
            )
        return found[0] if found else None

    @default_child.setter
    def default_child(self, child: Construct | None) -> None:
        self.extras.default_child = child

    def find_all(self, order: ConstructOrder | None = None) -> list[Construct]:
        """This construct and everything below it."""
        postorder = order is ConstructOrder.POSTORDER
        found, pending = [], [self.host]
        while pending:
            found.append(construct := pending.pop())
            if children := construct.node._children:
                pending.extend(children.values() if postorder else reversed(children.values()))
        return found[::-1] if postorder else found

    def set_context(self, key: str, value: Any) -> None:
        """Set a value for this construct and all below it. Raises `ConstructError` once it has children."""
        if self._children:
            raise ConstructError(
                f'the context value "{key}" is set after children were added, and they would not see it.',
                "Set it first.",
            ).here(self.path)
        # Children share their scope's mapping, so it is replaced and never changed.
        self.context = {**self.context, key: value}

    def try_get_context(self, key: str) -> Any:
        """The nearest context value under this key, or None."""
        return self.context.get(key)

    def get_context(self, key: str) -> Any:
        """The nearest context value under this key. Raises `ConstructError` if there is none."""
        if (value := self.context.get(key)) is None:
            raise ConstructError(f'there is no context value "{key}".', did_you_mean(key, self.context)).here(
                self.path
            )
        return value

    def get_all_context(self, defaults: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """Every context value that holds here, on top of `defaults`."""
        return {**(defaults or {}), **self.context}

    @property
    def metadata(self) -> list[MetadataEntry]:
        """What `add_metadata` has attached, oldest first."""
        return self._extras.metadata[:] if self._extras else []

    def add_metadata(
        self,
        type: str,
        data: Any,
        *,
        stack_trace: bool | None = None,
        stack_trace_override: list[str] | None = None,
        trace_from_function: object = None,
    ) -> None:
        """Attach `data`, unless it is None. With `stack_trace`, the caller's line is kept too."""
        from terraloom.tree.protocols import MetadataEntry

        if data is not None:
            trace = stack_trace_override or ([describe_site(caller_site())] if stack_trace else None)
            self.extras.metadata.append(MetadataEntry(type, data, trace))

    @property
    def dependencies(self) -> list[Construct]:
        """The constructs that `add_dependency` has named."""
        declared = self._extras.dependencies if self._extras else []
        return list(dict.fromkeys(DependencyGroup(*declared).dependency_roots))

    def add_dependency(self, *deps: object) -> None:
        """Have everything at and below this construct come after everything in these constructs or groups."""
        for each in deps:
            Dependable.of(each)
        self.extras.dependencies.extend(deps)

    def remove_dependency(self, *deps: object) -> None:
        """Undo `add_dependency`."""
        self.extras.dependencies = [each for each in self.extras.dependencies if each not in deps]

    def add_validation(self, validation: IValidation) -> None:
        """Have `validation.validate()` called at synthesis, which any problem stops."""
        self.extras.validations.append(validation)
        self.tree.has_validations = True

    def validate(self) -> list[str]:
        """The problems that this construct's own validations find."""
        validations = self._extras.validations if self._extras else []
        return [problem for validation in validations for problem in validation.validate()]

    def lock(self) -> None:
        """Refuse new constructs below this one from now on."""
        self.tree.locked.append(self)

    @property
    def locked(self) -> bool:
        """Whether this construct, or one above it, is locked."""
        return any(scope.node in self.tree.locked for scope in self.scopes)

    def with_(self, *mixins: IMixin) -> Any:
        """Apply each mixin to the constructs here and below that it supports. Returns this one."""
        constructs = self.find_all()
        for mixin in mixins:
            for construct in constructs:
                if mixin.supports(construct):
                    mixin.apply_to(construct)
        return self.host


class Construct:
    """A named part of an app. Subclass it to group resources.

    `scope` is the construct that holds it, and `id` must be unique there, or `ConstructError` is raised.
    terraloom keeps its own state on `node` and under `__dunder__` names, so a subclass may set any private
    attribute.
    """

    __node_class__: ClassVar[type[Node]] = Node
    # The `__init__` methods that users wrote for this class, base first: an error blames their caller.
    __constructors__: ClassVar[tuple[CodeType, ...]] = ()
    # How many frames are surely ours when a node is made. Each that is skipped unseen saves time.
    __own_frames__: ClassVar[int] = 2
    # Set on the class too, so that `hasattr(cls, "node")` holds as it does in CDKTF.
    node: Node = None  # type: ignore[assignment]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        owners = [base for base in cls.__mro__[::-1] if not base.__module__.startswith("terraloom.")]
        methods = [vars(base).get("__init__") for base in owners]
        cls.__constructors__ = tuple(
            code for method in methods if (code := getattr(method, "__code__", None))
        )

    def __init__(self, scope: Construct, id: str) -> None:
        # Past any `__setattr__` of a subclass, which would cost as much as the rest of this.
        object.__setattr__(self, "node", self.__node_class__(self, scope, id))

    @staticmethod
    def is_construct(x: object) -> TypeGuard[Construct]:
        """Whether `x` is a `Construct`."""
        return isinstance(x, Construct)

    def with_(self, *mixins: IMixin) -> Self:
        """Apply each mixin to the constructs here and below that it supports. Returns this one."""
        self.node.with_(*mixins)
        return self

    def to_string(self) -> str:
        """The construct's path."""
        return self.node.path or "<root>"

    def __deepcopy__(self, memo: object) -> Self:
        # A construct is a place in a tree, so `dataclasses.asdict` and the like carry it as it is.
        return self

    def __str__(self) -> str:
        return str(self.to_string())

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.node.path}>" if "node" in vars(self) else super().__repr__()


class RootConstruct(Construct):
    """The top of a tree that has no app."""

    def __init__(self, id: str | None = None) -> None:
        super().__init__(None, id or "")  # type: ignore[arg-type]


IConstruct = Construct


class IDependable(Protocol):
    """A construct, a `DependencyGroup`, or an object given to `Dependable.implement`."""


class Dependable:
    """Says which constructs an object stands for, when something depends on it."""

    @property
    def dependency_roots(self) -> list[Construct]:
        """The constructs that must come first, each with all that is below it."""
        raise NotImplementedError

    @staticmethod
    def implement(instance: object, trait: Dependable) -> None:
        """Let `instance` be depended on, as the constructs that `trait` gives."""
        vars(instance)["__dependable__"] = trait

    @staticmethod
    def of(instance: object) -> Dependable:
        """What an object stands for. Raises `ConstructError` if nothing can depend on it."""
        trait = getattr(instance, "__dependable__", instance)
        if isinstance(trait, Dependable):
            return trait
        if isinstance(instance, Construct):
            return DependencyGroup(instance)
        raise ConstructError(
            f"nothing can depend on a {type(instance).__name__}.", "Pass a construct."
        ).here()

    get = of


class DependencyGroup(Dependable):
    """Several constructs as one dependency. Those that are added later count too."""

    def __init__(self, *deps: IDependable) -> None:
        self.__members = list(deps)

    def add(self, *scopes: IDependable) -> None:
        """Add constructs or other groups."""
        self.__members.extend(scopes)

    @property
    def dependency_roots(self) -> list[Construct]:
        """The constructs of all the members."""
        roots: list[Construct] = []
        for member in self.__members:
            is_root = isinstance(member, Construct) and not hasattr(member, "__dependable__")
            roots += [member] if is_root else Dependable.of(member).dependency_roots  # type: ignore[list-item]
        return roots
