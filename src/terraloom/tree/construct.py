"""The construct tree. Tree operations sit on `.node`, which leaves attribute names to subclasses."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum
from types import CodeType
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeGuard

from terraloom._support.collector import expect_a_large_tree
from terraloom.errors import ConstructError, LimitError, Site, caller_site, describe_site, did_you_mean
from terraloom.expr.markers import has_marker

if TYPE_CHECKING:
    from terraloom.elements.stack import TerraformStack
    from terraloom.tree.protocols import IAspect, IMixin, IValidation, MetadataEntry

DEEPEST_TREE = 2_000
_LARGE_TREE = 1_500


class ConstructOrder(Enum):
    PREORDER = "PREORDER"
    POSTORDER = "POSTORDER"


class _Tree:
    """What the nodes of one tree share."""

    def __init__(self, root: Construct) -> None:
        self.root = root
        self.locked: list[Node] = []
        self.stacks: list[TerraformStack] = []
        self.size = 0
        self.has_aspects = self.has_validations = False


class _Extras:
    """What few nodes have, kept apart so that the many stay small."""

    def __init__(self) -> None:
        self.metadata: list[MetadataEntry] = []
        self.validations: list[IValidation] = []
        self.dependencies: list[object] = []
        self.aspects: list[IAspect] = []
        self.default_child: Construct | None = None


class Node:
    """A construct's place in the tree."""

    __slots__ = (
        "_children",
        "_code",
        "_context",
        "_extras",
        "_host",
        "_offset",
        "_stack",
        "_tree",
        "id",
        "path",
        "scope",
    )
    PATH_SEP = "/"

    def __init__(self, host: Construct, scope: Construct | None, id: str) -> None:
        self._host = host
        self.scope = scope
        self._code, self._offset = caller_site(host._constructors, host._own_frames)
        self._children: dict[str, Construct] | None = None
        self._extras: _Extras | None = None
        if scope is None:
            self.id = self.path = id or ""
            self._tree = _Tree(host)
            self._context: Mapping[str, Any] = {}
            self._stack: TerraformStack | None = None
            return
        if not isinstance(scope, Construct) or type(id) is not str or not id or "{" in id or "/" in id:
            id = self._unusual_id(scope, id)
        parent = scope.node
        self.id = id
        self.path = path = f"{parent.path}/{id}" if parent.path else id
        self._tree = tree = parent._tree
        self._context, self._stack = parent._context, parent._stack
        tree.size += 1
        if tree.locked or tree.size == _LARGE_TREE or len(path) > DEEPEST_TREE:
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
        if has_marker(id):
            raise ConstructError(
                "an id cannot hold a reference: it names the construct before any value is known.",
                "Use a fixed id, and for_each to repeat a resource.",
            ).at(self.site, scope.node.path)
        return str(id).replace("/", "--")

    def _check_room(self, parent: Node) -> None:
        if self._tree.size == _LARGE_TREE:
            expect_a_large_tree()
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

    @staticmethod
    def of(construct: Construct) -> Node:
        return construct.node

    @property
    def extras(self) -> _Extras:
        if self._extras is None:
            self._extras = _Extras()
        return self._extras

    @property
    def root(self) -> Construct:
        return self._tree.root

    @property
    def scopes(self) -> list[Construct]:
        """From the root down to this construct."""
        chain = [self._host]
        while (scope := chain[-1].node.scope) is not None:
            chain.append(scope)
        return chain[::-1]

    def is_below(self, top: Construct) -> bool:
        """Whether this construct is `top` or still hangs below it, and has not been removed."""
        construct = self._host
        while construct is not top:
            scope = construct.node.scope
            if scope is None or scope.node.try_find_child(construct.node.id) is not construct:
                return False
            construct = scope
        return True

    def find_in_stack(self) -> list[Construct]:
        """This construct and everything below it that is in the same stack, or like it in none."""
        stack, found, pending = self._stack, [], [self._host]
        while pending:
            node = (construct := pending.pop()).node
            if node._stack is stack:
                found.append(construct)
                if node._children:
                    pending.extend(reversed(node._children.values()))
        return found

    @property
    def addr(self) -> str:
        from hashlib import sha1

        ids = "".join(f"{scope.node.id}\n" for scope in self.scopes if scope.node.id != "Default")
        return "c8" + sha1(ids.encode(), usedforsecurity=False).hexdigest()

    @property
    def children(self) -> list[Construct]:
        return list(self._children.values()) if self._children else []

    def try_find_child(self, id: str) -> Any:
        return self._children.get(id.replace("/", "--")) if self._children else None

    def find_child(self, id: str) -> Any:
        if (child := self.try_find_child(id)) is None:
            raise ConstructError(f'there is no child "{id}".', did_you_mean(id, self._children or ())).here(
                self.path
            )
        return child

    def try_remove_child(self, child_name: str) -> bool:
        return (
            self._children is not None and self._children.pop(child_name.replace("/", "--"), None) is not None
        )

    @property
    def default_child(self) -> Any:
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
        found, pending = [], [self._host]
        while pending:
            found.append(construct := pending.pop())
            if children := construct.node._children:
                pending.extend(children.values() if postorder else reversed(children.values()))
        return found[::-1] if postorder else found

    def set_context(self, key: str, value: Any) -> None:
        if self._children:
            raise ConstructError(
                f'the context value "{key}" is set after children were added, and they would not see it.',
                "Set it first.",
            ).here(self.path)
        # Children share their scope's mapping, so it is replaced and never changed.
        self._context = {**self._context, key: value}

    def try_get_context(self, key: str) -> Any:
        return self._context.get(key)

    def get_context(self, key: str) -> Any:
        if (value := self._context.get(key)) is None:
            raise ConstructError(
                f'there is no context value "{key}".', did_you_mean(key, self._context)
            ).here(self.path)
        return value

    def get_all_context(self, defaults: Mapping[str, Any] | None = None) -> dict[str, Any]:
        return {**(defaults or {}), **self._context}

    @property
    def metadata(self) -> list[MetadataEntry]:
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
        from terraloom.tree.protocols import MetadataEntry

        if data is not None:
            trace = stack_trace_override or ([describe_site(caller_site())] if stack_trace else None)
            self.extras.metadata.append(MetadataEntry(type, data, trace))

    @property
    def dependencies(self) -> list[Construct]:
        """Ordering among constructs. It does not become `depends_on`."""
        from terraloom.tree.dependable import Dependable

        declared = self._extras.dependencies if self._extras else []
        roots = [root for each in declared for root in Dependable.of(each).dependency_roots]
        return list(dict.fromkeys(roots))

    def add_dependency(self, *deps: object) -> None:
        self.extras.dependencies.extend(deps)

    def remove_dependency(self, *deps: object) -> None:
        self.extras.dependencies = [each for each in self.extras.dependencies if each not in deps]

    def add_validation(self, validation: IValidation) -> None:
        self.extras.validations.append(validation)
        self._tree.has_validations = True

    def validate(self) -> list[str]:
        validations = self._extras.validations if self._extras else []
        return [problem for validation in validations for problem in validation.validate()]

    def lock(self) -> None:
        self._tree.locked.append(self)

    @property
    def locked(self) -> bool:
        return any(scope.node in self._tree.locked for scope in self.scopes)

    def with_(self, *mixins: IMixin) -> Construct:
        constructs = self.find_all()
        for mixin in mixins:
            for construct in constructs:
                if mixin.supports(construct):
                    mixin.apply_to(construct)
        return self._host


class Construct:
    """A named part of an app. Subclass it to group resources."""

    # The `__init__` methods that users wrote for this class, base first: an error blames their caller.
    _constructors: ClassVar[tuple[CodeType, ...]] = ()
    # How many frames are surely ours when a node is made. Each that is skipped unseen saves time.
    _own_frames: ClassVar[int] = 2
    # Set on the class too, so that `hasattr(cls, "node")` holds as it does in CDKTF.
    node: Node = None  # type: ignore[assignment]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        owners = [base for base in cls.__mro__[::-1] if not base.__module__.startswith("terraloom.")]
        methods = [vars(base).get("__init__") for base in owners]
        cls._constructors = tuple(code for method in methods if (code := getattr(method, "__code__", None)))

    def __init__(self, scope: Construct, id: str) -> None:
        # Past any `__setattr__` of a subclass, which would cost as much as the rest of this.
        object.__setattr__(self, "node", Node(self, scope, id))

    @staticmethod
    def is_construct(x: object) -> TypeGuard[Construct]:
        return isinstance(x, Construct)

    def with_(self, *mixins: IMixin) -> Self:
        self.node.with_(*mixins)
        return self

    def to_string(self) -> str:
        return self.node.path or "<root>"

    def __str__(self) -> str:
        return str(self.to_string())

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.node.path}>" if "node" in vars(self) else super().__repr__()


class RootConstruct(Construct):
    def __init__(self, id: str | None = None) -> None:
        super().__init__(None, id or "")  # type: ignore[arg-type]


IConstruct = Construct
