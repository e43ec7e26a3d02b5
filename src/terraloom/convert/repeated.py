"""A dynamic block, in the form that says what it is for: a loop, or a block that may be absent."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from terraloom.convert.code import Code
from terraloom.convert.expressions import Expressions
from terraloom.convert.graph import iterator_name
from terraloom.document.hcl.syntax import (
    Attribute,
    Block,
    Expression,
    Keyword,
    Name,
    Number,
    Operation,
    Path,
    Tuple,
    plain_text,
    walk,
)

_NULL = Keyword(None)
_OPPOSITES = {"==": "!=", "!=": "=="}


def dynamic(expressions: Expressions, block: Block, render: Callable[[Expressions], str]) -> str:
    """`render` gives the content as a dict, under the loop variables that it is handed."""
    writer, name, collection = expressions.writer, iterator_name(block), block.attributes["for_each"].value
    used = _members_used(block.blocks("content")[0], name)
    function, subject = "Fn.dynamic", collection
    if "key" not in used and (optional := _optional(collection)):
        condition, item = optional
        if used and condition in (Operation("!=", (item, _NULL)), Operation("!=", (_NULL, item))):
            function, subject = "Fn.if_set", item
        elif _is_simple(item):
            test = expressions.typed(condition, "bool")
            inner = expressions.within(
                {name: Code("", members={"value": expressions.code(item)})} if used else {}
            )
            return writer.call("Fn.if_true", test, Code(render(inner))).text
    if function == "Fn.dynamic":
        first, key_kind, kind = expressions.looped(subject)
        item_code = Code("", kind)
    else:
        first = expressions.code(subject)
        is_typed = first.kind in ("string", "number", "bool") or (first.unchecked and first.is_reference)
        first = first if is_typed else writer.as_any(first)
        key_kind, item_code = "any", Code("", first.kind, unchecked=first.unchecked)
    words = name.split("_") if "iterator" not in block.attributes else [name]
    wishes = [*("_".join(words[-count:]) for count in range(1, len(words) + 1)), f"{name}_item"]
    with writer.parameters(*[["key", f"{words[-1]}_key"]] * ("key" in used), wishes) as given:
        members = {"key": Code(given[0], key_kind), "value": replace(item_code, text=given[-1])}
        content = render(expressions.within({name: Code("", members=members)}))
    return writer.call(function, first, Code(f"lambda {', '.join(given)}: {content}")).text


def _members_used(content: Block, name: str) -> set[str]:
    """Which of "key" and "value" the content may read."""
    nodes = [
        node for each in content.descendants() if isinstance(each, Attribute) for node in walk(each.value)
    ]
    values = sum(
        isinstance(node, Path) and node.base == Name(name) and node.steps[0] == "value" for node in nodes
    )
    return {"key", "value"} if nodes.count(Name(name)) > values else {"value"} if values else set()


def _optional(collection: Expression) -> tuple[Expression, Expression] | None:
    """The condition and the item of `condition ? [item] : []`, written either way round."""
    match collection:
        case Operation("?", (condition, Tuple((item,)), Tuple(()))):
            return condition, item.value
        case Operation("?", (Operation("==" | "!=" as sign, operands), Tuple(()), Tuple((item,)))):
            return Operation(_OPPOSITES[sign], operands), item.value
        case Operation("?", (condition, Tuple(()), Tuple((item,)))):
            return Operation("!", (condition,)), item.value
    return None


def _is_simple(item: Expression) -> bool:
    """Whether it can be written wherever it is read, or left out, with no change but in form."""
    if isinstance(item, Path):
        is_plain = isinstance(item.base, Name) and all(isinstance(step, str) for step in item.steps)
        return is_plain and len(item.steps) < 4
    return isinstance(item, Keyword | Number) or plain_text(item) is not None
