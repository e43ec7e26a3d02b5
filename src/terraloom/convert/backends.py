"""The `terraform` block, and the data source that reads another state."""

from __future__ import annotations

from dataclasses import replace
from typing import get_args, get_type_hints

import terraloom
from terraloom.convert.bodies import Bodies, declared, fits_shape, grouped, keyword
from terraloom.convert.code import Code
from terraloom.convert.expressions import Expressions
from terraloom.convert.python import Entries, quote
from terraloom.convert.writer import Writer
from terraloom.document.hcl.syntax import Attribute, Block, Object, plain_text
from terraloom.elements.backends import settings as backend_settings
from terraloom.errors import HclError
from terraloom.shapes import Shape

_WORKSPACES = {
    ("cloud", "name"): "NamedCloudWorkspace",
    ("cloud", "tags"): "TaggedCloudWorkspaces",
    ("remote", "name"): "NamedRemoteWorkspace",
    ("remote", "prefix"): "PrefixedRemoteWorkspaces",
}


def write_settings(writer: Writer, block: Block) -> None:
    # These names mean something only inside the encryption block.
    own = {name: Code("", "raw") for name in ("key_provider", "method")}
    bodies = Bodies(Expressions(writer, own))
    for name, entries in grouped(block.entries).items():
        if name in ("backend", "cloud") and isinstance(entries[0], Block):
            _write_backend(bodies, entries[0])
        elif name == "required_providers" and isinstance(entries[0], Block):
            writer.remark([*entries[0].comments.lines(), *entries[0].closing])
            _write_requirements(writer, block)
        else:
            bodies.override(writer.stack, f"terraform.{name}", entries, is_natural=name == "required_version")
    writer.remark(block.closing)


def _write_requirements(writer: Writer, settings: Block) -> None:
    """A provider's class states its own requirement. This is for those that only modules or functions use."""
    configured = {each.block.labels[0] for each in writer.declarations.values() if each.kind == "provider"}
    for block in settings.blocks("required_providers"):
        for name, attribute in block.attributes.items():
            if name not in configured:
                required = writer.catalog.required[name]
                given = {"source": required.source, "version": required.constraint}
                members = ", ".join(f"{quote(key)}: {quote(value)}" for key, value in given.items() if value)
                writer.remark(attribute.comments.lines())
                path = quote(f"terraform.required_providers.{name}")
                writer.statements.append(f"{writer.stack}.add_override({path}, {{{members}}})")


def _settings_of(class_name: str) -> Shape | None:
    """The shape of a class's `**settings`, if the package has that class."""
    if not hasattr(terraloom, class_name):
        return None
    settings = get_type_hints(getattr(terraloom, class_name).__init__, localns=vars(backend_settings)).get(
        "settings"
    )
    return declared(get_args(settings)[0]) if get_args(settings) else None


def _write_backend(bodies: Bodies, block: Block) -> None:
    writer = bodies.writer
    if len(block.labels) != (block.name == "backend"):
        raise HclError(block.place, "a backend has one label, its type, and cloud has none.")
    kind = "".join(block.labels) or "cloud"
    function, arguments = f"{kind.title()}Backend", Entries("self")
    shape, entries = _settings_of(function), block.entries
    writer.remark(block.comments.lines())
    workspaces = block.blocks("workspaces")
    chosen = [
        _WORKSPACES.get((kind, name)) for each in workspaces for name in each.attributes if name != "project"
    ]
    if len(chosen) == 1 and chosen[0]:
        entries = [
            Attribute("workspaces", Object(())) if entry is workspaces[0] else entry for entry in entries
        ]
    if shape and "workspaces" not in block.attributes and fits_shape(entries, shape):
        bodies.fill(arguments, block, shape, keyword, ("workspaces",))
        for each in workspaces:
            given = Entries()
            for name, attribute in each.attributes.items():
                given.add(keyword(name) + bodies.value(attribute).text, attribute.comments)
            arguments.add(
                given.within(f"workspaces={writer.imports.core(str(chosen[0]))}(", ")"), each.comments
            )
        writer.statements.append(arguments.within(f"{writer.imports.core(function)}(", ")", spread=True))
        return
    # A partial configuration, or settings that the class lacks.
    source = f'{writer.imports.core("TerraformBackend")}(self, "backend", {quote(kind)})'
    variable = writer.stage.file.variables.take("backend") if block.entries else ""
    writer.statements.append(f"{variable} = {source}" if variable else source)
    for name, group in grouped(block.entries).items():
        bodies.override(variable, name, group)
    writer.remark(block.closing)


def state_reader(block: Block) -> tuple[str, Block, Shape] | None:
    """The backend's own class for a `terraform_remote_state`, with its arguments, if that can say it all."""
    config, kind = block.value("config"), plain_text(block.value("backend")) or ""
    function = f"DataTerraformRemoteState{kind.title()}"
    shape = _settings_of(function) if kind else None
    if not shape or not isinstance(config, Object):
        return None
    entries = [
        *(
            Attribute(str(plain_text(item.key)), item.value, item.source, block.place, item.comments)
            for item in config.items
        ),
        *(entry for entry in block.entries if entry.name not in ("backend", "config")),
    ]
    return (function, replace(block, entries=entries), shape) if fits_shape(entries, shape) else None
