"""A configuration reduced to what it means, so that two spellings of it compare equal.

It knows nothing of how `convert` works: only which forms the Terraform language holds to be the same.
"""

from decimal import Decimal

from terraloom.document.hcl.syntax import (
    Attribute,
    Call,
    For,
    Keyword,
    Name,
    Number,
    Object,
    Operation,
    Path,
    Text,
    Tuple,
    plain_text,
)

_FOLDED = {"+": Decimal.__add__, "-": Decimal.__sub__, "*": Decimal.__mul__}


def meaning(module):
    """Each declaration's body, by its kind and labels. Settings and providers are left out."""
    found = {}
    for block in module.entries:
        if block.name == "locals":
            found |= {("local", name): _expression(each.value, ()) for name, each in block.attributes.items()}
        elif block.name not in ("terraform", "provider"):
            found.setdefault((block.name, *block.labels), []).append(_body(block, ()))
    return found


def _body(block, loops):
    body = {}
    for entry in block.entries:
        if isinstance(entry, Attribute):
            body[entry.name] = _expression(entry.value, loops)
        elif entry.name == "dynamic":
            name = getattr(entry.value("iterator"), "name", entry.labels[0])
            collection, (content,) = _expression(entry.value("for_each"), loops), entry.blocks("content")
            if collection == ("list", Decimal(0)) and name.startswith("each"):
                body.setdefault(entry.labels[0], []).append(_body(content, loops))
            else:
                body.setdefault(entry.labels[0], []).append((collection, _body(content, (*loops, name))))
        else:
            body.setdefault(entry.name, []).append(
                (*entry.labels, _body(entry, loops)) if entry.labels else _body(entry, loops)
            )
    return body


def _expression(node, loops):
    def each(nodes):
        return [_expression(inner, loops) for inner in nodes]

    match node:
        case None:
            return None
        case Keyword(value):
            return ("keyword", value)
        case Number(value):
            return value
        case Text(parts):
            return (
                plain_text(node)
                if plain_text(node) is not None
                else (
                    "text",
                    *[part if isinstance(part, str) else _expression(part, loops) for part in parts],
                )
            )
        case Name(name):
            return ("loop", len(loops) - loops[::-1].index(name)) if name in loops else ("name", name)
        case Path(base, steps):
            steps = [
                ("splat",) if step == "*" else step if isinstance(step, str) else _expression(step, loops)
                for step in steps
            ]
            return _path(_expression(base, loops), steps)
        case Call("lookup", (base, key), False):
            return _path(_expression(base, loops), each([key]))
        case Call("range", arguments) if len(arguments) < 3:
            return ("range", False, *[Decimal(0), *each(arguments)][-2:], Decimal(1))
        case Call("upper" | "split" as name, arguments, False):
            return (name, False, *map(_as_string, each(arguments)))
        case Call(name, arguments, expand):
            return (name, expand, *each(arguments))
        case Operation(operator, operands):
            values = each(operands)
            if (
                operator in _FOLDED
                and len(values) == 2
                and all(isinstance(value, Decimal) for value in values)
            ):
                return _FOLDED[operator](*values)
            if operator == "-" and len(values) == 1 and isinstance(values[0], Decimal):
                return -values[0]
            if operator in (">", ">="):
                return (operator.replace(">", "<"), *values[::-1])
            return (operator, *values)
        case Tuple(items):
            return ("list", *each(item.value for item in items))
        case Object(items):
            return (
                "object",
                *sorted(
                    (
                        (_as_string(_expression(item.key, loops)), _expression(item.value, loops))
                        for item in items
                    ),
                    key=lambda pair: repr(pair[0]),
                ),
            )
        case For(key_name, value_name, collection, key, value, where, group):
            inner = [_expression(part, (*loops, key_name, value_name)) for part in (key, value, where)]
            return ("for", _expression(collection, loops), *inner, group)


def _path(base, steps):
    if isinstance(base, tuple) and base[0] == "path" and ("splat",) not in base:
        return (*base, *steps)
    return ("path", base, *steps)


def _as_string(value):
    """Where the engine wants a string, it converts a number or a bool."""
    if value in (("keyword", True), ("keyword", False)):
        return str(value[1]).lower()
    return str(value) if isinstance(value, Decimal) else value
