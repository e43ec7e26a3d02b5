"""Whether a block has the wanted arguments, and where it differs if not."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

_ABSENT: Any = object()


def differences(wanted: Any, found: Any, path: str = "") -> Iterator[str]:
    """Dicts may have further keys, lists must match item by item, and None asks for a key to be unset."""
    if type(wanted) is dict and type(found) is dict:
        for key, value in wanted.items():
            yield from differences(value, found.get(key, _ABSENT), f"{path}.{key}" if path else key)
    elif type(wanted) is list and type(found) is list and len(wanted) == len(found):
        for place, (value, item) in enumerate(zip(wanted, found, strict=True)):
            yield from differences(value, item, f"{path}[{place}]")
    elif wanted is None and found is _ABSENT:
        return
    elif wanted != found or isinstance(wanted, bool) != isinstance(found, bool):
        yield f"{path}: wanted {_shown(wanted)}, found {_shown(found)}"


def _shown(value: Any) -> str:
    if value is _ABSENT:
        return "nothing"
    text = json.dumps(value, ensure_ascii=False, default=repr)
    return text if len(text) <= 200 else text[:199] + "…"


def blocks_of(config: dict[str, Any], section: str, type_name: str) -> dict[str, dict[str, Any]]:
    """The blocks of one type, by address."""
    blocks = config.get(section, {}).get(type_name, {})
    if isinstance(blocks, list):
        return {f"provider.{type_name}.{block.get('alias', '')}".rstrip("."): block for block in blocks}
    prefix = type_name if section == "resource" else f"{section}.{type_name}"
    return {f"{prefix}.{name}": block for name, block in blocks.items()}
