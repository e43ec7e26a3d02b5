"""Turn `Data` into Terraform's JSON syntax, and nodes into code."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from terraloom.errors import LimitError, SynthesisError, TerraloomError, TextError
from terraloom.expr import data, markers, text
from terraloom.expr.loops import LoopScopes
from terraloom.expr.nodes import (
    OMITTED,
    SPLAT,
    Access,
    Attribute,
    Binary,
    Blocks,
    Call,
    Conditional,
    Constant,
    Data,
    Deferred,
    Escaped,
    For,
    Loop,
    LoopVariable,
    Node,
    Operand,
    Produced,
    Source,
    Stringified,
    TemplateText,
    Text,
    Unary,
)
from terraloom.expr.refs import Ref, StringRef
from terraloom.expr.text import Piece

if TYPE_CHECKING:
    from terraloom.expr.scanner import Scanner

DEEPEST_EXPRESSION = 2_500
# Per element. Both bound the work that reusing one expression inside another can cause.
MOST_STEPS = 500_000
MOST_REUSED_CHARACTERS = 32_000_000
# Code this short may be reused without being counted.
_SHORT = 200

# How a string is read: as the project says, always as text, as template syntax, or as code.
_DEFAULT, _LITERAL, _TEMPLATE, _CODE = range(4)
# How loosely code binds. Binary operators bring their own parentheses, as they do in CDKTF.
_TERM, _PREFIXED, _LOOSE = range(3)
_Code = tuple[str, int]


class Renderer:
    """Renders the values of one stack. A subclass knows the stack, and so the address of each element."""

    def __init__(self, scope: object, plain: set[str], produced: Produced) -> None:
        self.scope = scope
        self._produced = produced
        # Whether plain strings are read as CDKTF reads them.
        self.templates = False
        self.loops = LoopScopes()
        # Strings that were seen to need no escaping.
        self._plain = plain
        # Code is kept from its second use on; what depends on the open loops, only while they stay open.
        self._seen: set[Node] = set()
        self._codes: dict[Node, _Code] = {}
        self._values: dict[Node, str] = {}
        self._loop_codes: dict[Node, _Code] = {}
        self._loop_uses = self._depth = self._steps = self._reused = 0

    def address(self, attribute: Attribute) -> str:
        """The code that reads an element's attribute from this stack."""
        raise NotImplementedError

    def require_function(self, name: str) -> None:
        """Raise if the stack cannot call this function."""

    def start_element(self, templates: bool, for_each: Loop | None, assume_each: bool) -> None:
        """Begin an element: set how its strings are read, open its loop, and reset the limits."""
        if templates != self.templates:
            self.templates, self._codes, self._values = templates, {}, {}
        self.loops.start_element(for_each, assume_each)
        self._loop_codes = {}
        self._depth = self._steps = self._reused = 0

    # Values, in the positions where a JSON string is a template.

    def value(self, value: Data) -> Any:
        """The JSON form of a value, or `OMITTED`."""
        kind = type(value)
        if kind is dict:
            return self.mapping(value)
        if kind is list:
            return self._sequence(value)
        if isinstance(value, Ref):
            return self._node_value(value.__node__)
        if isinstance(value, str):
            return self._string_value(value)
        return value

    def mapping(self, values: dict[str, Data]) -> dict[str, Any]:
        """The JSON form of a dict or a block's body. An error names the key that it is under."""
        # Nearly every value of a program passes through this loop, so what stays the same costs no call.
        out = values.copy()
        plain = self._plain
        needs_tidying = not plain.issuperset(values)
        try:
            for key, item in values.items():
                kind = type(item)
                if kind is str:
                    if item in plain:
                        continue
                    out[key] = item = self._string_value(item)
                elif kind is int or kind is bool:
                    continue
                elif kind is dict:
                    out[key] = self.mapping(item)
                    continue
                elif kind is list:
                    out[key] = self._sequence(item)
                    continue
                elif kind is StringRef:
                    out[key] = item = self._values.get(item.__node__) or self._node_value(item.__node__)
                else:
                    out[key] = item = self.value(item)
                if item is OMITTED or type(item) is Blocks:
                    needs_tidying = True
        except TerraloomError as error:
            raise error.inside(markers.readable(key)) from None
        return self._tidied(out) if needs_tidying else out

    def _tidied(self, values: dict[str, Any]) -> dict[str, Any]:
        """With its keys rendered, nothing that is omitted, and its dynamic blocks under `dynamic`."""
        out: dict[str, Any] = {}
        blocks: dict[str, Any] = {}
        for key, item in values.items():
            try:
                if type(item) is Blocks:
                    blocks[key] = self._dynamic_blocks(item)
                elif item is not OMITTED and out.setdefault(self._key(key), item) is not item:
                    raise TextError("two keys of one dict turned out to be the same.")
            except TerraloomError as error:
                raise error.inside(markers.readable(key)) from None
        if blocks:
            out["dynamic"] = {**out.get("dynamic", {}), **blocks}
        return out

    def _sequence(self, items: list[Data]) -> list[Any]:
        out: list[Any] = []
        omitted = 0
        try:
            for item in items:
                if type(item) is dict:
                    out.append(self.mapping(item))
                elif (type(item) is str and item in self._plain) or (item := self.value(item)) is not OMITTED:
                    out.append(item)
                else:
                    omitted += 1
        except TerraloomError as error:
            raise error.inside(len(out) + omitted) from None
        return out

    def _key(self, key: str) -> str:
        rendered = self._string_value(key)
        return rendered if isinstance(rendered, str) else self._as_text(rendered)

    def _string_value(self, string: str) -> Any:
        texts, nodes = self._split(string, _reading_of(string))
        if self._are_plain(texts):
            if not nodes:
                return texts[0]
            if len(nodes) == 1 and not texts[0] and not texts[1]:
                return self._node_value(nodes[0])
            if len(nodes) == 1 and type(nodes[0]) is Attribute and texts[0][-1:] != "$":
                return f"{texts[0]}${{{self._node_code(nodes[0])[0]}}}{texts[1]}"
        return text.join_template(
            self._read(texts, nodes, _reading_of(string), [], in_code=False), quoted=False
        )

    def _split(self, string: str, reading: int) -> tuple[list[str], list[Node]]:
        texts, nodes = markers.split(string)
        if nodes and Escaped in map(type, nodes):
            from terraloom.expr import json_text

            # In a template, a quote may belong to code.
            takes_quotes = reading != _CODE and not (reading == _TEMPLATE and text.has_opener(texts))
            json_text.settle(texts, nodes, not self.templates, takes_quotes)
        return texts, nodes

    def _are_plain(self, texts: list[str]) -> bool:
        if not self._plain.issuperset(texts):
            for part in texts:
                if markers.needs_attention(part):
                    return False
            self._plain.update(texts)
        return True

    def _node_value(self, node: Node) -> Any:
        if type(node) is Attribute or type(node) is Call:
            value = f"${{{self._node_code(node)[0]}}}"
            if len(value) < _SHORT and node in self._codes:
                self._values[node] = value
            return value
        if isinstance(node, Constant | Deferred):
            self._descend()
            rendered = self.value(self._content(node))
            self._depth -= 1
            return rendered
        if isinstance(node, Text):
            return text.join_template(self._splice(node, [], in_code=False), quoted=False)
        if isinstance(node, Stringified) and self.templates:
            return self._node_value(node.value)
        return f"${{{self._node_code(node)[0]}}}"

    def _dynamic_blocks(self, blocks: Blocks) -> Any:
        bodies = []
        for place, (loop, content) in enumerate(blocks.items):
            body = {"for_each": self.value(loop.keyed)}
            bodies.append(body)

            def render(frame: Any, content: dict[str, Data] = content) -> dict[str, Any]:
                return {"iterator": frame.name, "content": self.mapping(content)}

            body |= self._in_loop(loop, (blocks, place), True, render)
        return bodies[0] if len(bodies) == 1 else bodies

    def constant(self, value: Data) -> Any:
        """A value in a position that the engine does not evaluate, so nothing is escaped."""
        if type(value) is dict:
            pairs = [(self.constant(key), self.constant(item)) for key, item in value.items()]
            return {key: item for key, item in pairs if item is not OMITTED}
        if type(value) is list:
            return [item for item in map(self.constant, value) if item is not OMITTED]
        if type(value) is Blocks:
            raise _not_fixed()
        if isinstance(value, Ref):
            return self._node_constant(value.__node__)
        if not isinstance(value, str):
            return value
        texts, nodes = self._split(value, _LITERAL)
        markers.refuse_damage(texts)
        parts = [self._as_text(self._node_constant(node)) for node in nodes]
        return texts[0] + "".join([part + rest for part, rest in zip(parts, texts[1:], strict=True)])

    def _node_constant(self, node: Node) -> Any:
        if isinstance(node, Escaped):
            from terraloom.expr import json_text

            return json_text.fixed(node, self._node_constant(node.value))
        if not isinstance(node, Constant | Deferred | Text) or (isinstance(node, Text) and node.is_template):
            raise _not_fixed()
        self._descend()
        rendered = self.constant(node.text if isinstance(node, Text) else self._content(node))
        self._depth -= 1
        return rendered

    # Text.

    def _pieces(self, string: str, reading: int, out: list[Piece], in_code: bool) -> list[Piece]:
        return self._read(*self._split(string, reading), reading, out, in_code)

    def _read(
        self, texts: list[str], nodes: list[Node], reading: int, out: list[Piece], in_code: bool
    ) -> list[Piece]:
        if self._are_plain(texts) and not (self.templates and in_code):
            reading = _LITERAL
        else:
            markers.refuse_damage(texts)
        if reading == _DEFAULT:
            if not self.templates:
                if text.has_opener(texts):
                    text.refuse_ambiguous(texts)
            elif in_code:
                texts = [text.unescape_argument(part) if "\\" in part else part for part in texts]
            else:
                reading = _TEMPLATE
        if reading == _TEMPLATE and text.has_opener(texts):
            return self._template_pieces(texts, nodes, out, in_code)
        out.append(texts[0])
        for node, rest in zip(nodes, texts[1:], strict=True):
            self._splice(node, out, in_code)
            out.append(rest)
        return out

    def _splice(self, node: Node, out: list[Piece], in_code: bool) -> list[Piece]:
        """Add a reference that stands in text."""
        if isinstance(node, Stringified):
            node = node.value
        if not isinstance(node, (Text, Constant, Deferred)):
            out.append((f"${{{self._node_code(node)[0]}}}",))
            return out
        self._descend()
        if isinstance(node, Text):
            self._reused += len(node.text) if node in self._seen else 0
            self._seen.add(node)
            self._pieces(node.text, _TEMPLATE if node.is_template else _LITERAL, out, in_code)
        elif isinstance(content := self._content(node), Ref):
            self._splice(content.__node__, out, in_code)
        elif isinstance(content, str):
            self._pieces(content, _reading_of(content), out, in_code)
        else:
            out.append(self._as_text(content))
        self._depth -= 1
        return out

    def _template_pieces(
        self, texts: list[str], nodes: list[Node], out: list[Piece], in_code: bool
    ) -> list[Piece]:
        from terraloom.expr import scanner

        reader = scanner.Scanner()
        source: list[str] = []
        for part, node in zip(texts, [*nodes, None], strict=True):
            for kind, piece in reader.feed(part):
                if kind == scanner.TEXT:
                    out.append(text.unescape_template(piece))
                    continue
                source.append(piece)
                if kind == scanner.CLOSE and not reader.depth:
                    out.append(("".join(source),))
                    source.clear()
            if node and reader.depth:
                self._embed(node, reader, source)
            elif node:
                self._splice(node, out, in_code)
        if reader.depth:
            raise TextError(
                "the template has a ${ or %{ that is never closed.",
                "Close it, or wrap the string in literal(...) to keep it as text.",
            )
        return out

    def _embed(self, node: Node, reader: Scanner, source: list[str]) -> None:
        """Add a reference that stands inside hand-written code."""
        from terraloom.expr import scanner

        if isinstance(node, Escaped):
            node = node.value  # The engine reads that JSON as code, and needs no escape.
        if reader.mode == scanner.QUOTED:
            source[-1] = text.guard_end(source[-1], "$")
            source.append(text.join_template(self._splice(node, [], in_code=True), quoted=True))
        else:
            code, rank = self._node_code(node.value if isinstance(node, Stringified) else node)
            source.append(f"({code})" if rank == _LOOSE else code)

    def _as_text(self, value: Data) -> str:
        if isinstance(value, str):
            return value
        if isinstance(value, int | float):
            return self.code(value)
        kind = "nothing" if value is OMITTED else data.describe(value)
        raise TextError(f"a value placed in text turned out to be {kind}.", "Use Fn.jsonencode on it.")

    # Code.

    def code(self, value: Operand) -> str:
        """A value in the native syntax, as it would stand inside `${...}`."""
        return self._code(value)[0]

    def source(self, code: str) -> str:
        """Hand-written code with its references filled in. A `${...}` around all of it is dropped."""
        from terraloom.expr import scanner

        texts, nodes = self._split(code, _CODE)
        markers.refuse_damage(texts)
        if texts[0].lstrip().startswith("${"):
            return self._text_code(self._read(texts, nodes, _TEMPLATE, [], in_code=True))[0]
        reader = scanner.Scanner(scanner.CODE)
        source = [""]
        for part, node in zip(texts, [*nodes, None], strict=True):
            for kind, piece in reader.feed(part):
                source.append(self.loops.rename_in(piece) if kind == scanner.CODE else piece)
            if node:
                self._embed(node, reader, source)
        return "".join(source)

    def _operand(self, value: Operand, loosest: int) -> str:
        code, rank = self._code(value)
        return f"({code})" if rank > loosest else code

    def _code(self, value: Operand) -> _Code:
        if isinstance(value, Ref):
            return self._node_code(value.__node__)
        if isinstance(value, str):
            if "\\" not in value and self._are_plain([value]):
                return text.quote(value), _TERM
            if node := markers.node_of(value):
                return self._node_code(node)
            return self._text_code(self._pieces(value, _reading_of(value), [], in_code=True))
        if type(value) is list:
            return f"[{', '.join([self._code(item)[0] for item in value])}]", _TERM
        if type(value) is dict:
            pairs = [f"{self._key_code(key)} = {self._code(item)[0]}" for key, item in value.items()]
            return f"{{{', '.join(pairs)}}}", _TERM
        if value is None or value is OMITTED:
            return "null", _TERM
        if type(value) is bool:
            return "true" if value else "false", _TERM
        if type(value) is Blocks:
            raise SynthesisError(
                "a dynamic block cannot be part of an expression.", "Pass a dict, not a struct."
            )
        return repr(value), _PREFIXED

    def _key_code(self, key: str) -> str:
        code = self.code(key)
        return code if code.startswith('"') and not markers.node_of(key) else f"({code})"

    def _text_code(self, pieces: list[Piece]) -> _Code:
        match [piece for piece in pieces if piece]:
            case [(str(source),)] if source.startswith("${"):
                code = source[2:-1].strip("~").strip(" ")
                return (f"({code})", _TERM) if "\n" in code else (code, _rank_of_source(code))
        return f'"{text.join_template(pieces, quoted=True)}"', _TERM

    def _node_code(self, node: Node) -> _Code:
        known = self._codes.get(node)
        if known is None and (known := self._loop_codes.get(node)):
            self._loop_uses += 1
        if known is not None:
            self._reused += len(known[0])
            if self._reused > MOST_REUSED_CHARACTERS:
                raise _too_large()
            return known
        loop_uses = self._loop_uses
        self._descend()
        code = self._render(node)
        self._depth -= 1
        if node in self._seen:
            (self._codes if loop_uses == self._loop_uses else self._loop_codes)[node] = code
        self._seen.add(node)
        return code

    def _render(self, node: Node) -> _Code:
        match node:
            case Attribute():
                return self.address(node), _TERM
            case Call():
                self.require_function(node.name)
                arguments = ", ".join([self._code(argument)[0] for argument in node.arguments])
                return f"{node.name}({arguments}{'...' if node.expand else ''})", _TERM
            case Access():
                return self._access(node), _TERM
            case Binary():
                left, right = self._operand(node.left, _PREFIXED), self._operand(node.right, _PREFIXED)
                return f"({left} {node.operator} {right})", _TERM
            case Unary():
                return node.operator + self._operand(node.operand, _PREFIXED), _PREFIXED
            case Conditional():
                condition = self._operand(node.condition, _PREFIXED)
                return f"{condition} ? {self.code(node.if_true)} : {self.code(node.if_false)}", _LOOSE
            case LoopVariable():
                self._loop_uses += 1
                return self.loops.name_of(node), _TERM
            case For():
                return self._for(node), _TERM
            case Text():
                return self._text_code(self._splice(node, [], in_code=True))
            case Source():
                self._loop_uses += 1
                code = self.source(node.text)
                return code, _rank_of_source(code)
            case Escaped():
                from terraloom.expr import json_text

                return self._node_code(json_text.expression(node))
            case Stringified():
                code, rank = self._node_code(node.value)
                return (code, rank) if self.templates else (f"tostring({code})", _TERM)
            case Constant(value=str(source)) if self.templates and not isinstance(source, Ref):
                # CDKTF writes a cast string into code as it is, and programs use that for raw expressions.
                return self._render(Source(source))
            case Constant() | Deferred():
                return self._code(self._content(node))
        raise AssertionError(node)

    def _access(self, node: Access) -> str:
        code = self._operand(node.base, _TERM)
        if node.whole and ("[*]" in code or ".*" in code):
            code = f"({code})"
        # An instance of a resource with for_each can only be picked in brackets.
        base = node.base.__node__ if isinstance(node.base, Ref) else None
        target = base.target() if isinstance(base, Attribute) and not base.path else None
        keyed = target is not None and target.repetition == "for_each"
        for step in node.steps:
            if isinstance(step, tuple):
                code += f"[{self.code(step[0])}]"
            elif step == SPLAT:
                code = f"values({code})[*]" if keyed else f"{code}[*]"
            elif keyed:
                code += f'["{step}"]'
            elif step.isdigit() and code[-1].isdigit() and code.rpartition(".")[2].isdigit():
                code += f"[{step}]"  # `.0.1` would be read as a fraction
            else:
                code += f".{step}"
            keyed = False
        return code

    def _for(self, node: For) -> str:
        collection = self._operand(node.loop.collection, _PREFIXED)

        def render(frame: Any) -> str:
            body = self.code(node.value) + ("..." if node.group else "")
            if node.where is not None:
                body += f" if {self.code(node.where)}"
            head = f"for {frame.variables[1]}, {frame.variables[0]} in {collection}"
            return f"[{head}: {body}]" if node.key is None else f"{{{head}: {self.code(node.key)} => {body}}}"

        rendered: str = self._in_loop(node.loop, node, False, render)
        return rendered

    def _in_loop(self, loop: Loop, owner: object, is_block: bool, render: Callable[[Any], Any]) -> Any:
        outer_codes, depth = self._loop_codes, self._depth

        def attempt(frame: Any) -> Any:
            self._loop_codes, self._depth = {}, depth
            return render(frame)

        try:
            return self.loops.run(loop, owner, is_block, attempt)
        finally:
            self._loop_codes = outer_codes

    # Values that Python supplies late, and the limits.

    def _content(self, node: Constant | Deferred) -> Data:
        if isinstance(node, Constant):
            return node.value
        from terraloom.expr.producing import Context

        return Context(self.scope, self.value, self._produced).content_of(node)

    def _descend(self) -> None:
        self._depth += 1
        self._steps += 1
        if self._depth > DEEPEST_EXPRESSION:
            raise LimitError(
                f"the expression is nested over {DEEPEST_EXPRESSION:,} deep, or contains itself.",
                "Give parts of it a name with TerraformLocal.",
            )
        if self._steps > MOST_STEPS or self._reused > MOST_REUSED_CHARACTERS:
            raise _too_large()


def _reading_of(string: str) -> int:
    return _TEMPLATE if type(string) is TemplateText else _DEFAULT


def _not_fixed() -> SynthesisError:
    return SynthesisError(
        "the engine takes only a fixed value here, not a reference or an expression.",
        "Compute the value in Python.",
    )


def _too_large() -> LimitError:
    return LimitError(
        "the expression is too large once each reuse of its parts is written out.",
        "Put the part that is reused in a TerraformLocal, which is written once.",
    )


def _rank_of_source(code: str) -> int:
    return _TERM if re.fullmatch(r'[^\W\d][\w.\[\]*"-]*', code) else _LOOSE
