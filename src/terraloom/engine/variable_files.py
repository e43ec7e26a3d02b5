"""What a `.tfvars` file sets. The engine reads the file itself, and is the judge of whether it is valid."""

import json
import re
from pathlib import Path

# Not the HCL parser, which takes longer to load than a small plan takes to run.
_TOKEN = re.compile(
    r"""(?P<skipped> [ \t\r]+ | (?:\#|//)[^\n]* | /\*.*?(?:\*/|\Z) )
    | <<-?(?P<end>[\w-]+)[ \t\r]*\n (?:.*?^[ \t]*(?P=end)[ \t\r]*$|.*)
    | "(?:[^"\\\n]|\\.)*+"? | [\w.-]+ | .""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_DEPTH = {**dict.fromkeys("([{", 1), **dict.fromkeys(")]}", -1)}


def read_variable_file(file: Path) -> dict[str, object]:
    """Each value, by name: JSON's data, and of HCL a plain string's text or else the bare code."""
    text = file.read_text("utf-8-sig", "replace")
    if file.suffix == ".json":
        try:
            values = json.loads(text)
        except (ValueError, RecursionError):
            return {}
        return {name: values[name] for name in values if name != "//"} if isinstance(values, dict) else {}
    statements: list[list[str]] = [[]]
    depth = 0
    for token in (found[0] for found in _TOKEN.finditer(text) if not found["skipped"]):
        depth += _DEPTH.get(token, 0)
        if token != "\n":
            statements[-1].append(token)
        elif depth <= 0:
            statements.append([])
    return {tokens[0]: _value(" ".join(tokens[2:])) for tokens in statements if tokens[1:2] == ["="]}


def _value(code: str) -> str:
    return code[1:-1] if re.fullmatch(r'"[^"\\{]*"', code) else code
