"""The text rule, and the escaping that keeps text as text."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, TypeAlias

from terraloom.errors import FieldError, TextError
from terraloom.expr.nodes import Text
from terraloom.expr.refs import AnyRef, Ref, StringRef

# A template in pieces: plain text, or a one-item tuple that holds a whole `${...}` or `%{...}`.
Piece: TypeAlias = "str | tuple[str]"

# Stands for a reference while the text around it is judged.
_REFERENCE = "\0"
_LOOKS_LIKE_TERRAFORM = r"""(?x)
    \$\$\{ | %%\{
  | %\{ ~? \s* (?: if | for | else | endif | endfor ) \b
  | \$\{ ~? (?: [\s(!-] | /\*.*?\*/ )*+
    (?: [\0"\[] | <<[\w-] | \d++ (?! : )
      | \{ \s* (?: [}"(\0] | for\s | [\w-]+ \s* [=:] )
      | (?: true | false | null ) (?! [\w-] )
      | [^\W\d] [\w-]*+ (?: \s* [.(] | (?: :: [\w-]+ )+ \( )
    )
"""


# A trial of `migrate` sets this, to note each ambiguous string and go on. Its result goes before the string.
on_ambiguous: Callable[[TextError], str] | None = None


def template(text: str) -> Any:
    """Read a string as Terraform's template syntax: `template("${var.region}-a")`."""
    return AnyRef(Text(_string(text, "template"), is_template=True))


def literal(text: str) -> str:
    """Keep a string exactly as written, `${...}` included. References placed in it still work."""
    if not isinstance(text, Ref) and re.search(r"[$%]\{|\\", _string(text, "literal")):
        return StringRef(Text(text, is_template=False))
    return text


def _string(text: object, function: str) -> str:
    if not isinstance(text, str):
        raise FieldError(f"{function}() takes a string, not {type(text).__name__}.").here()
    return str(text)


def has_opener(texts: list[str]) -> bool:
    """Whether the texts round a string's markers hold `${` or `%{`."""
    joined = _REFERENCE.join(texts)
    return "${" in joined or "%{" in joined


def refuse_ambiguous(texts: list[str]) -> None:
    """Raise if a plain string could be meant as Terraform. What the engine would reject can only be text."""
    if found := re.search(_LOOKS_LIKE_TERRAFORM, _REFERENCE.join(texts)):
        start = found[0].replace(_REFERENCE, "<reference>")[:40]
        error = TextError(
            f"the string holds {start!r}, which looks like Terraform's template syntax.",
            "Wrap it in template(...) to have the engine evaluate it, or in literal(...) to keep it as text.",
        )
        if on_ambiguous is None:
            raise error
        texts[0] = on_ambiguous(error) + texts[0]


def unescape_template(source: str) -> str:
    """The text that the literal part of a template stands for."""
    return source.replace("$${", "${").replace("%%{", "%{")


def unescape_argument(text: str) -> str:
    """CDKTF's reading of a function's argument, where programs wrote Terraform's escapes by hand."""
    simple = {"n": "\n", "r": "\r", "t": "\t", '"': '"', "\\": "\\"}
    return re.sub(
        r'\\([nrt"\\]|u[0-9a-fA-F]{4}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4})',
        lambda found: simple.get(found[1]) or chr(int(found[1][1:], 16)),
        text,
    )


def join_template(pieces: list[Piece], quoted: bool) -> str:
    """Template source for a JSON string or, if `quoted`, for the inside of a quoted string in code."""
    out: list[str] = []
    run: list[str] = []
    for piece in pieces:
        if isinstance(piece, str):
            run.append(piece)
            continue
        if run:
            out.append(guard_end(_escape("".join(run), quoted), piece[0][0]))
            run.clear()
        out.append(piece[0])
    out.append(_escape("".join(run), quoted))
    source = "".join(out)
    # The engine drops a byte order mark at the start.
    return '${"\\ufeff"}' + source[1:] if source.startswith("\ufeff") and not quoted else source


def guard_end(source: str, sign: str) -> str:
    """Keep a `$` or `%` at the end of text from escaping the opener that follows it."""
    kept = source.rstrip(sign)
    return source if kept == source else f'{kept}${{"{source[len(kept) :]}"}}'


def quote(text: str) -> str:
    """Plain text as a string in code."""
    return f'"{_escape(text, quoted=True)}"'


def _escape(text: str, quoted: bool) -> str:
    if "{" in text:
        text = text.replace("${", "$${").replace("%{", "%%{")
    if quoted:
        return text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("\r", "\\r")
    if "\r" not in text:
        return text
    # After a lone carriage return the engine stops seeing references.
    *ended, last = re.split(r"\r(?!\n)", text)
    return "".join([f'{guard_end(part, "$")}${{"\\r"}}' for part in ended]) + last
