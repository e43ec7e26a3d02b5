"""`Fn`: every function of the engines, and the few forms that are not plain calls."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from terraloom.errors import FieldError
from terraloom.expr import build
from terraloom.expr.build import call
from terraloom.expr.fn_loops import FnLoops
from terraloom.expr.fn_table import FnGenerated, Number, Text
from terraloom.expr.nodes import OMITTED, SPLAT, Access, Constant, Source, is_valid_name
from terraloom.expr.refs import AnyRef, ListRef, NumberRef, Ref, StringRef
from terraloom.expr.text import literal


class Fn(FnGenerated, FnLoops):
    """Functions that the engine evaluates. Each takes values or references, and returns a reference.

    Where Terraform takes any number of arguments, pass a list: `Fn.max([a, b])`. An argument that Terraform
    cannot hold, such as bytes, raises `FieldError` at once. The engine judges the rest when it plans.
    """

    @staticmethod
    def bcrypt(str: Text, cost: Number | None = None) -> Text:
        """The bcrypt hash of `str`, at `cost` (10 if not given).

        Its salt, and so its value, is new in every run.
        """
        return StringRef(call("bcrypt", str) if cost is None else call("bcrypt", str, cost))

    @staticmethod
    def conditional(condition: object, true_value: object, false_value: object) -> Any:
        """`true_value` if `condition` is true, else `false_value`. The engine converts both to one type."""
        return AnyRef(build.conditional(condition, true_value, false_value))

    @staticmethod
    def convert(value: object, type: object) -> Any:
        """`type` is a type constraint, such as `VariableType.LIST_NUMBER`."""
        if isinstance(type, Ref) and isinstance(type.__node__, Constant):
            type = type.__node__.value
        return AnyRef(call("convert", value, AnyRef(Source(str(type)))))

    @staticmethod
    def join(separator: Text, list: object) -> Text:
        """The items of `list` as one string, with `separator` between them."""
        return StringRef(call("join", separator, list))

    @staticmethod
    def lookup(input_map: object, key: Text | Number, default_value: object = OMITTED) -> Any:
        """An item of a map or an attribute of an object. With no default, a missing key is an error."""
        if default_value is OMITTED:
            return AnyRef(Access(build.operand(input_map), (build.step(key),)))
        return AnyRef(call("lookup", input_map, key, default_value))

    @staticmethod
    def lookup_nested(input_map: object, path: Sequence[object]) -> Any:
        """Follow keys and indexes; "*" applies the rest of the path to every item."""
        if isinstance(path, str):
            raise FieldError("lookup_nested takes a list of keys, not a string.", "Put them in [...].").here()
        steps = tuple(SPLAT if type(key) is str and key == SPLAT else build.step(key) for key in path)
        return AnyRef(Access(build.operand(input_map), steps))

    @staticmethod
    def range(start: Number, limit: Number | None = None, step: Number | None = None) -> ListRef[Any]:
        """The numbers from `start` up to, but without, `limit`, `step` apart. At most 1,024.

        As in Python, one argument alone is the limit.
        """
        if limit is None:
            start, limit = 0, start
        return ListRef(call("range", start, limit, 1 if step is None else step), NumberRef)

    @staticmethod
    def raw_string(str: Text) -> Text:
        """CDKTF's name for `literal`."""
        return literal(str)


class TerraformProviderFunction:
    """The functions of providers, for those that have no typed bindings."""

    @staticmethod
    def invoke(provider_local_name: str, function_name: str, args: Sequence[object]) -> Any:
        """Call a provider's function by name. Generated providers have typed ones under `.functions`."""
        for name in (provider_local_name, function_name):
            if not is_valid_name(name):
                raise FieldError(f"{name!r} is not the name of a provider or a function.").here()
        return AnyRef(build.spread(f"provider::{provider_local_name}::{function_name}", args))


class TerraformSelf:
    """The resource's own attributes, for its provisioners, connection and postconditions."""

    @staticmethod
    def get_any(key: str) -> Any:
        """A reference to `self.<key>`, of any type."""
        return AnyRef(Source(f"self.{key}"))

    @staticmethod
    def get_string(key: str) -> str:
        """A reference to the string `self.<key>`."""
        return StringRef(Source(f"self.{key}"))

    @staticmethod
    def get_number(key: str) -> float:
        """A reference to the number `self.<key>`."""
        return NumberRef(Source(f"self.{key}"))


class Terraform:
    """What the engine knows of its own run."""

    workspace: str = StringRef(Source("terraform.workspace"))
    path_module: str = StringRef(Source("path.module"))
    path_root: str = StringRef(Source("path.root"))
    path_cwd: str = StringRef(Source("path.cwd"))
