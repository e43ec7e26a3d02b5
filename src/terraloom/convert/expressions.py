"""Turn an HCL expression into Python that builds the same expression."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any, assert_never

from terraloom.convert import references
from terraloom.convert.code import (
    AND,
    ATOM,
    COMPARISON,
    OR,
    PRODUCT,
    SUM,
    UNARY,
    UNKNOWN,
    Bound,
    Code,
    constant,
    depth_of,
    fits,
)
from terraloom.convert.functions import signature
from terraloom.convert.python import Entries, escape, quote
from terraloom.convert.writer import Writer
from terraloom.document.hcl.syntax import (
    SPLAT,
    Call,
    Expression,
    For,
    Item,
    Keyword,
    Name,
    Number,
    Object,
    Operation,
    Path,
    Text,
    Tuple,
    plain_text,
    text,
    walk,
)
from terraloom.shapes import Shape

# The method of `Op`, Python's own operator with its rank, and the kinds of the operands and of the result.
# Python's `%` differs from Terraform's for negative numbers, and its `==` must give a bool.
_BINARY = {
    "+": ("add", "+", SUM, "number", "number"),
    "-": ("sub", "-", SUM, "number", "number"),
    "*": ("mul", "*", PRODUCT, "number", "number"),
    "/": ("div", "/", PRODUCT, "number", "number"),
    "%": ("mod", "", ATOM, "number", "number"),
    "<": ("lt", "<", COMPARISON, "number", "bool"),
    "<=": ("lte", "<=", COMPARISON, "number", "bool"),
    ">": ("gt", ">", COMPARISON, "number", "bool"),
    ">=": ("gte", ">=", COMPARISON, "number", "bool"),
    "==": ("eq", "", ATOM, "any", "bool"),
    "!=": ("neq", "", ATOM, "any", "bool"),
    "&&": ("and_", "&", AND, "bool", "bool"),
    "||": ("or_", "|", OR, "bool", "bool"),
}
_SCALARS = ("string", "number", "bool")
_OPENER = re.compile(r"[$%]\{")
_LONGEST_IN_TEXT = 80
# Beyond these, a constant is left to the engine.
_LONGEST_CONSTANT, _LARGEST_CONSTANT = 1 << 20, 10**15
_ARITHMETIC = {"+": int.__add__, "-": int.__sub__, "*": int.__mul__}


class Expressions:
    """Translates expressions under one set of loop variables."""

    def __init__(self, writer: Writer, bound: Bound) -> None:
        self.writer = writer
        self.bound = bound

    def within(self, variables: Bound) -> Expressions:
        return Expressions(self.writer, {**self.bound, **variables})

    def code(self, expression: Expression) -> Code:
        return self.writer.shallow(self._translate(expression))

    def typed(self, expression: Expression, wanted: Any) -> Code:
        """The expression as a value of this type. The engine converts where Python would complain."""
        match expression, wanted:
            case _, "any":
                return self.code(expression)
            case Tuple(items), ("list" | "set", item_type):
                return self._list(items, item_type)
            case (For(key=None), ("list" | "set", item_type)) | (For(group=False), ("map", item_type)) if (
                bool(expression.key) == (wanted[0] == "map")
            ):
                return self._for(expression, item_type)
            case Object(items), ("map", item_type):
                return self._dict(items, item_type)
            case Object(items), Shape() if self._fits_shape(items, wanted):
                return self._struct(items, wanted)
            case Keyword(bool(flag)), "string":
                return self.code(text(str(flag).lower()))
            case Number(number), "string" if re.fullmatch(r"-?[1-9]\d*|0", str(number)):
                return self.code(text(str(number)))
            case Text((str(digits),)), "number" if re.fullmatch(r"-?[1-9]\d*|0", digits):
                return self.code(Number(Decimal(digits)))
            case Text(("true" | "false" as word,)), "bool" | "flag":
                return self.code(Keyword(word == "true"))
            case Keyword(bool()), "flag":
                return self.code(expression)
        code = self.code(expression)
        return code if code.kind != "null" and fits(code.kind, wanted) else self.writer.as_any(code)

    def _translate(self, expression: Expression) -> Code:
        match expression:
            case Keyword(value):
                return Code(repr(value), "null" if value is None else "bool", is_reference=False, value=value)
            case Number(value):
                return self._number(value)
            case Text(parts):
                return self._text(parts)
            case Tuple(items):
                return self._list(items, "any")
            case Object(items):
                return self._dict(items, "any")
            case Name():
                return self._path(Path(expression, ()))
            case Path():
                return self._path(expression)
            case Call():
                return self._call(expression)
            case Operation("?", operands):
                return self.writer.call("Fn.conditional", *map(self.code, operands))
            case Operation(operator, (operand,)):
                return self._unary(operator, self.code(operand))
            case Operation(operator, operands):
                return self._binary(operator, *map(self.code, operands))
            case For():
                return self._for(expression)
        assert_never(expression)

    # Constants and text.

    def _number(self, number: Decimal) -> Code:
        rank = UNARY if number < 0 else ATOM
        if number.adjusted() < 40 and number == number.to_integral_value():
            return Code(str(int(number)), "number", False, rank, value=int(number))
        if number.adjusted() < 40 and Decimal(repr(float(number))) == number:
            return Code(repr(float(number)), "number", False, rank, value=float(number))
        return self.template("a number that a float cannot hold", str(number))

    def _text(self, parts: Sequence[str | Expression]) -> Code:
        codes = [part if isinstance(part, str) else self.code(part) for part in parts]
        string = self._string([part if isinstance(part, str) else self._printable(part) for part in codes])
        values = [part if isinstance(part, str) else part.value for part in codes]
        value = UNKNOWN
        if (
            all(type(each) in (str, int) for each in values)
            and sum(len(str(each)) for each in values) < _LONGEST_CONSTANT
        ):
            value = "".join(map(str, values))
        if any(isinstance(each, str) and _OPENER.search(each) for each in (*parts, value)):
            string = self._call_with_text("literal", string)
        return replace(string, kind="string", is_reference=False, value=value)

    def _call_with_text(self, function: str, string: Code) -> Code:
        is_wrapped = string.text.startswith("(") and string.text.endswith("\n)")
        return self.writer.call(function, replace(string, text=string.text[1:-1]) if is_wrapped else string)

    def _as_reference(self, code: Code) -> Code:
        """In a form that an f-string carries whole."""
        return code if code.is_reference and code.kind in _SCALARS else self.writer.as_any(code)

    def _printable(self, code: Code) -> Code:
        return code if code.kind == "string" or type(code.value) is int else self._as_reference(code)

    def _string(self, parts: Sequence[str | Code]) -> Code:
        """A literal or an f-string, with a line of Python for each line of the text."""
        lines: list[list[str | Code]] = [[]]
        for part in parts:
            for piece in re.findall(r"[^\n]*\n|[^\n]+", part) if isinstance(part, str) else [part]:
                lines[-1].append(piece)
                if isinstance(piece, str) and piece.endswith("\n"):
                    lines.append([])
        codes = [part for part in parts if isinstance(part, Code)]
        lines = [line for line in lines if line] or [[]]
        # A long text reads better with a name for each awkward part, and a short one with all in place.
        in_place = not all(map(_fits_braces, codes)) and (len(lines) == 1 or self.writer.is_in_lambda)
        literals = [self._line(line, in_place) for line in lines]
        source = literals[0] if len(literals) == 1 else "(\n" + "\n".join(literals) + "\n)"
        if in_place:
            source += f".format({', '.join(code.text for code in codes)})"
        return Code(source, "string", is_reference=False, depth=depth_of(*codes) if in_place else 1)

    def _line(self, pieces: list[str | Code], for_format: bool) -> str:
        if not for_format and all(isinstance(piece, str) for piece in pieces):
            return quote("".join(map(str, pieces)))
        inside = ""
        for piece in pieces:
            if isinstance(piece, str):
                inside += re.sub("[{}]", r"\g<0>\g<0>", escape(piece))
            elif for_format:
                inside += "{}"
            else:
                code = piece if _fits_braces(piece) else self.writer.named(piece)
                inside += "{" + code.text.replace('"', "'") + "}"
        return f'{"" if for_format else "f"}"{inside}"'

    def template(self, why: str, *source: str | Code) -> Code:
        """The fallback: Terraform's own code, with Python's references placed in it."""
        self.writer.fall_back(why)
        parts = [part if isinstance(part, str) else self._as_reference(part) for part in source]
        return self._call_with_text("template", self._string(["${", *parts, "}"]))

    # Collections.

    def _collection(self, brackets: str, rows: list[tuple[Item, str, Code]], value: Any = UNKNOWN) -> Code:
        entries = Entries()
        for item, prefix, code in rows:
            entries.add(prefix + code.text, item.comments)
        source = entries.within(*brackets, spread=brackets == "{}")
        value = value if all(code.is_constant for _, _, code in rows) else UNKNOWN
        kinds = {code.kind for _, _, code in rows}
        held = kinds.pop() if len(kinds) == 1 and kinds.isdisjoint(("data", "null")) else "any"
        return Code(
            source, "data", False, depth=depth_of(*[code for _, _, code in rows]), value=value, item=held
        )

    def _list(self, items: Sequence[Item], item_type: Any) -> Code:
        rows = [(item, "", self.typed(item.value, item_type)) for item in items]
        return self._collection("[]", rows, [code.value for _, _, code in rows])

    def _dict(self, items: Sequence[Item], item_type: Any) -> Code:
        pairs = [
            (self.typed(item.key or text(""), "string"), self.typed(item.value, item_type)) for item in items
        ]
        rows = [(item, f"{key.text}: ", code) for item, (key, code) in zip(items, pairs, strict=True)]
        value = {key.value: code.value for key, code in pairs}
        return self._collection("{}", rows, UNKNOWN if UNKNOWN in value else value)

    def _fits_shape(self, items: Sequence[Item], shape: Shape) -> bool:
        given = {plain_text(item.key) for item in items}
        settable = {name for name, field in shape.fields.items() if field.settable}
        return {name for name, field in shape.fields.items() if field.required} <= given <= settable

    def _struct(self, items: Sequence[Item], shape: Shape) -> Code:
        fields = [(item, shape.fields[str(plain_text(item.key))]) for item in items]
        rows = [
            (item, f'"{escape(field.python_name)}": ', self.typed(item.value, field.type))
            for item, field in fields
        ]
        return self._collection("{}", rows)

    # Loops.

    def looped(self, expression: Expression) -> tuple[Code, Any, Any]:
        """A collection to loop over, with the kinds of the key and of the item that a lambda then gets."""
        code = self.code(expression)
        kind = constant("", code.value).kind if code.is_constant else code.kind
        container, item = kind if isinstance(kind, tuple) else (None, code.item)
        if not container and kind not in ("any", "data"):
            code = self.writer.as_any(code)
        is_map = container == "map" or isinstance(expression, Object) or isinstance(code.value, dict)
        return code, "string" if is_map else "any", item if item in (*_SCALARS, "any") else "data"

    def _for(self, loop: For, item_type: Any = "any") -> Code:
        collection, *kinds = self.looped(loop.collection)
        variables = [*zip([loop.key_name or "", loop.value_name], kinds, strict=True)]
        function, result = self._lambda(variables, loop.value, item_type, loop.key)
        arguments = [collection, function]
        if loop.where:
            condition, _ = self._lambda(variables, loop.where, "bool")
            arguments.append(replace(condition, text=f"where={condition.text}"))
        arguments += [Code("group=True")] * loop.group
        kind = "map" if loop.key else "list"
        item = result.kind if result.kind in (*_SCALARS, "any") and not loop.group else "data"
        return self.writer.call(f"Fn.for_{kind}", *arguments, kind=(kind, item))

    def _lambda(
        self, variables: list[tuple[str, Any]], body: Expression, wanted: Any, key: Expression | None = None
    ) -> tuple[Code, Code]:
        """The function, which takes the loop's key only if it reads it, and its body alone."""
        read = {node.name for part in (key, body) if part for node in walk(part) if isinstance(node, Name)}
        variables = variables if variables[0][0] in read else variables[1:]
        with self.writer.parameters(*[[name, f"{name}_item"] for name, _ in variables]) as given:
            inner = self.within(
                {name: Code(own, kind) for (name, kind), own in zip(variables, given, strict=True)}
            )
            parts = [inner.code(key)] if key else []
            parts = [self.writer.as_any(part) if part.kind == "null" else part for part in parts]
            parts.append(result := inner.typed(body, wanted))
            if wanted == "bool" and not result.is_reference:
                parts[-1] = self.writer.as_any(result)  # Python's own bool is taken for a mistake.
        source = f"({parts[0].text}, {parts[1].text})" if key else parts[0].text
        if not re.search(rf"\b{given[-1]}\b", source):
            given[-1] = "_"
        return Code(f"lambda {', '.join(given)}: {source}", depth=depth_of(*parts)), result

    # Operators and calls.

    def _unary(self, operator: str, operand: Code) -> Code:
        sign, method, kind = ("-", "negate", "number") if operator == "-" else ("~", "not_", "bool")
        # Type checkers take a comparison for a plain bool, whose `~` is a number.
        if operand.is_reference and operand.kind in (kind, "any") and (sign == "-" or operand.rank == ATOM):
            return Code(sign + operand.at_most(ATOM), kind, rank=UNARY, depth=depth_of(operand))
        return self.writer.call(f"Op.{method}", operand, kind=kind)

    def _binary(self, operator: str, left: Code, right: Code) -> Code:
        method, sign, rank, operand_kind, kind = _BINARY[operator]
        kinds = {left.kind, right.kind}
        is_reference = left.is_reference or right.is_reference
        # Python may work out sums and products of whole numbers, as it gets the same result.
        is_whole = sign in _ARITHMETIC and type(left.value) is type(right.value) is int
        is_exact = is_whole and max(abs(left.value), abs(right.value)) < _LARGEST_CONSTANT
        is_ambiguous = sign == "+" and kinds == {"any"}
        if not sign or is_ambiguous or kinds - {operand_kind, "any"} or not (is_reference or is_exact):
            return self.writer.call(f"Op.{method}", left, right, kind=kind)
        source = f"{left.at_most(rank - (rank == COMPARISON))} {sign} {right.at_most(rank - 1)}"
        value = _ARITHMETIC[sign](left.value, right.value) if is_exact else UNKNOWN
        return Code(source, kind, is_reference, rank, depth_of(left, right), value=value)

    def _call(self, call: Call) -> Code:
        name, arguments = call.name.removeprefix("core::"), call.arguments
        if name.startswith("provider::") and name.count("::") == 2 and not call.expand:
            names = [self.code(text(word)) for word in name.split("::")[1:]]
            listed = self.code(Tuple(tuple(Item(None, argument) for argument in arguments)))
            return self.writer.call("TerraformProviderFunction.invoke", *names, listed)
        if name == "lookup" and len(arguments) == 2 and not call.expand:
            return self.step(self.code(arguments[0]), arguments[1])
        known = signature(name)
        if name == "range" and len(arguments) < 3 and not call.expand:
            # With no step, Terraform counts down to a lower limit, and `Fn.range` does not.
            arguments = (Number(Decimal(0)), *arguments)[-2:]
            known = known if _counts_up(*arguments) else None
        if known:
            fixed = len(known.parameters) - known.variadic
            rest = arguments[fixed:]
            if call.expand and known.variadic and len(rest) == 1:
                arguments = (*arguments[:fixed], rest[0])
            elif known.variadic and not call.expand and len(arguments) >= fixed:
                arguments = (*arguments[:fixed], Tuple(tuple(Item(None, argument) for argument in rest)))
            elif call.expand or not known.required <= len(arguments) <= fixed or known.variadic:
                known = None
        if known:
            codes = [self.typed(*pair) for pair in zip(arguments, known.parameters, strict=False)]
            return self.writer.call(known.name, *codes, kind=known.result)
        source = [part for argument in call.arguments for part in (", ", self.code(argument))][1:]
        return self.template(
            f"this call of {name}()", f"{call.name}(", *source, "...)" if call.expand else ")"
        )

    # References.

    def _path(self, path: Path) -> Code:
        if isinstance(path.base, Name):
            code, steps = references.start(self, path.base, path.steps)
        else:
            code, steps = self.code(path.base), path.steps
        for position, step in enumerate(steps):
            if step == SPLAT:
                # A call cannot say that an earlier splat's reach has ended.
                return self.follow(
                    code, steps[position:], as_template=isinstance(path.base, Path) and not position
                )
            code = self.writer.shallow(self.step(code, text(step) if isinstance(step, str) else step))
        return code

    def step(self, base: Code, key: Expression) -> Code:
        index = self.code(key)
        if (base.unchecked or base.kind != "data") and _holds(base.value, index.value):
            return constant(f"{base.text}[{index.text}]", base.value[index.value], unchecked=base.unchecked)
        container = base.kind[0] if isinstance(base.kind, tuple) and base.is_reference else None
        is_position = type(index.value) is int and index.value >= 0
        if not index.is_reference and index.kind != "string" and not is_position:
            index = self.writer.as_any(index)  # Python would count a negative index from the end.
        is_typed = index.kind == "any" or (is_position if container == "list" else index.kind == "string")
        if not container or not (is_typed or base.unchecked):
            base = self.writer.as_any(base)
        kind = base.kind[1] if isinstance(base.kind, tuple) else "any"
        return Code(
            f"{base.at_most(ATOM)}[{index.text}]", kind, depth=max(base.depth + 0.25, index.depth + 1)
        )

    def follow(self, base: Code, steps: Sequence[str | Expression], *, as_template: bool = False) -> Code:
        """Steps as one call, which is the only form for a splat, and for an attribute with no Python name."""
        keys = [self.code(text(step) if isinstance(step, str) else step) for step in steps]
        if as_template or text(SPLAT) in steps:
            source: list[str | Code] = ["(", base, ")"]
            for step, key in zip(steps, keys, strict=True):
                source += ["[*]"] if step == SPLAT else ["[", key, "]"]
            return self.template("a splat in this position", *source)
        if len(steps) == 1 and isinstance(steps[0], str) and steps[0] != SPLAT:
            return self.writer.call("Fn.lookup", base, keys[0])
        if steps[0] == SPLAT and all(isinstance(step, str) and step != SPLAT for step in steps[1:]):
            return self.writer.call("Fn.splat", base, *keys[1:], kind=("list", "any"))
        listed = Code(f"[{', '.join(key.text for key in keys)}]", depth=depth_of(*keys))
        return self.writer.call("Fn.lookup_nested", base, listed)


def _fits_braces(code: Code) -> bool:
    # Python 3.11 allows none of these inside an f-string's braces, nor its own kind of quote.
    return len(code.text) <= _LONGEST_IN_TEXT and not re.search(r"""['\\\n#]|\bf\"|\.format\(""", code.text)


def _holds(value: Any, key: Any) -> bool:
    """Whether Python finds in a constant what the engine would."""
    if isinstance(value, list):
        return type(key) is int and 0 <= key < len(value)
    return isinstance(value, dict) and type(key) is str and key in value and not _OPENER.search(key)


def _counts_up(start: Expression, limit: Expression | None = None) -> bool:
    if isinstance(limit, Call):
        return limit.name == "length" and isinstance(start, Number) and start.value <= 0
    return isinstance(start, Number) and isinstance(limit, Number) and start.value <= limit.value
