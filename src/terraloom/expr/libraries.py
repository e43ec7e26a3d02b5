"""What references need to pass through libraries that know nothing of them, which are never patched."""

from __future__ import annotations

import sys
from typing import Any


class RefType(type):
    """The class of the references' classes."""

    @property  # type: ignore[misc]
    def __mro__(cls) -> tuple[type, ...]:
        """YAML libraries choose how to write a value by the first of these, and know no subclass.

        An int is the one thing that they write by `str()`. `markers.split` takes the `!!int` off again.
        """
        return int, *type.mro(cls)


def asking_package() -> str:
    """The package whose code has set off the running hook."""
    return str(sys._getframe(2).f_globals.get("__name__")).partition(".")[0]


def is_read_as_replacement() -> bool:
    """`re.sub` reads a replacement by character if it has a backslash, as a marker does, and copies it."""
    frame: Any = sys._getframe(2)
    while frame.f_globals.get("__name__") == "re._parser" and frame.f_code.co_name != "parse_template":
        frame = frame.f_back
    return bool(frame.f_globals.get("__name__") == "re._parser")


def claiming(kind: type) -> Any:
    """A `__class__` for programs that choose by `isinstance(value, list)`, which is true in CDKTF too."""
    # The name is what `json.dumps` shows when it refuses one.
    claim = type(f"{kind.__name__} reference (use Fn.jsonencode)", (kind,), {})
    # `dataclasses.asdict` would loop over a list, and copies whatever else it finds.
    return property(lambda self: type(self) if asking_package() == "dataclasses" else claim)
