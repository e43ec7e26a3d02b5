"""Which values are secret: the report must not show them, and marking them again changes no plan."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from terraloom import codegen
from terraloom.migrate.compare import BACKEND, Difference
from terraloom.migrate.output import Output
from terraloom.project.secret_names import may_name_secret
from terraloom.schema import Element, Field, Kind, innermost


class Secrecy:
    def __init__(self, new: Output, packages: Mapping[str, Path]) -> None:
        """`packages` holds the bindings of each provider, by its source."""
        self._new = new
        self._packages = packages
        self._element = cache(self._read_element)

    def hides(self, difference: Difference) -> bool:
        texts = [each for each in (difference.old, difference.new) if isinstance(each, str)]
        if len(texts) == 2 and all(re.fullmatch(r'\$\{[^"{}]*\}', text) for text in texts):
            return False  # References alone give nothing away.
        names = [*difference.steps, difference.address.rpartition(".")[2]]
        has_login = re.search(r"://[^/\s:]*:[^/\s]+@", f"{difference.old} {difference.new}")
        return (
            bool(has_login) or any(map(may_name_secret, names)) or self._is_declared(difference, within=True)
        )

    def is_sensitive_anyway(self, difference: Difference) -> bool:
        """Whether the engine hides the value already, or keeps it out of state."""
        is_setting = difference.address.startswith(("provider.", "ephemeral.", BACKEND))
        return is_setting or self._is_declared(difference, within=False)

    def _is_declared(self, difference: Difference, within: bool) -> bool:
        """Whether the value is marked sensitive or, with `within`, any part of it is."""
        prefix, _, rest = difference.address.partition(".")
        if prefix in ("var", "output"):
            section = self._new[difference.stack].config.get("variable" if prefix == "var" else prefix, {})
            return bool(section.get(rest, {}).get("sensitive"))
        kinds: dict[str, Kind] = {"data": "data", "ephemeral": "ephemeral", "provider": "provider"}
        element = self._element(
            kinds.get(prefix, "resource"), rest.partition(".")[0] if prefix in kinds else prefix
        )
        if element is None:
            return False

        def inside(field: Field) -> tuple[Field, ...]:
            shape = innermost(field.type)
            return element.shapes[shape].fields if isinstance(shape, int) else ()

        fields = element.shapes[0].fields
        for step in difference.steps:
            if field := next((each for each in fields if each.name == step), None):
                if field.sensitive or field.write_only:
                    return True
                fields = inside(field)
        pending = set(fields) if within else set()
        while pending and not any(field.sensitive for field in pending):
            pending = {inner for field in pending for inner in inside(field)}
        return bool(pending)

    def _read_element(self, kind: Kind, type_: str) -> Element | None:
        for source, package in self._packages.items():
            may_have = kind != "provider" or source.endswith(f"/{type_}")
            if may_have and (element := codegen.read_element(package, source, kind, type_)):
                return element
        return None
