"""From a `providers schema -json` document to the model."""

from __future__ import annotations

import re
from typing import Any

from terraloom.errors import SchemaError
from terraloom.schema import naming
from terraloom.schema.blocks import ShapeTable
from terraloom.schema.checks import HOW_TO_DUMP, expect, member, shown, step
from terraloom.schema.classes import ModuleNames
from terraloom.schema.model import Element, Function, Kind, Parameter, ProviderSchema

# In CDKTF's order, on which its class names depend. The provider block comes last.
_SECTIONS: dict[Kind, str] = {
    "resource": "resource_schemas",
    "data": "data_source_schemas",
    "ephemeral": "ephemeral_resource_schemas",
}
_PUBLIC_REGISTRIES = ("registry.terraform.io", "registry.opentofu.org")
_NAME = re.compile(r"[A-Za-z_][\w-]{0,179}", re.ASCII)
_SOURCE = re.compile(r"(?:(?:([\w.:-]+)/)?([\w-]+)/)?([a-z0-9][\w-]{0,99})", re.ASCII)
_VERSION = re.compile(r"\d[\w.+-]{0,99}", re.ASCII)


def provider_source(source: str) -> str:
    """A provider's address in one spelling for both engines: `google` gives `hashicorp/google`."""
    if not (parts := _SOURCE.fullmatch(source.lower())):
        raise SchemaError(
            f"{shown(source)} is not a provider's address.",
            'Write "namespace/name", as in "hashicorp/google".',
        )
    host, namespace, name = parts.groups()
    short = f"{namespace or 'hashicorp'}/{name}"
    return short if host is None or host in _PUBLIC_REGISTRIES else f"{host}/{short}"


def provider_bodies(document: object) -> dict[str, tuple[str | None, object]]:
    """The version, if the document has one, and the unread schema of each provider, by source."""
    if not isinstance(document, dict) or "format_version" not in document:
        raise SchemaError("this is not a provider schema: it has no format_version.", HOW_TO_DUMP)
    if member(document, "format_version", str).partition(".")[0] not in ("0", "1"):
        raise SchemaError(
            f"schema format {shown(document['format_version'])} is newer than this terraloom.",
            "Upgrade terraloom.",
        )
    bodies = member(document, "provider_schemas", dict)
    if not bodies:
        raise SchemaError(
            "the document holds no provider schemas.",
            f"Run `tofu init` in a folder that requires the provider. {HOW_TO_DUMP}",
        )
    # The engines give no versions. CDKTF adds them to the documents that it saves, and so do we.
    versions = member(document, "provider_versions", dict)
    return {
        provider_source(address): (member(versions, address, str) or None, body)
        for address, body in bodies.items()
    }


def parse_provider(source: str, version: str | None, body: object, name: str | None = None) -> ProviderSchema:
    """One provider's schema. `name` is its local name, if that is not the last part of its source."""
    prefix = source.rpartition("/")[2]
    try:
        if version is not None and not _VERSION.fullmatch(version):
            raise SchemaError(f"{shown(version)} is not a version.", 'Write it as in "7.33.0".')
        name = _checked(name or prefix)
        sections = expect(body, dict)
        elements = _elements(sections, prefix, name)
        return ProviderSchema(
            name, source, version, elements, _functions(member(sections, "functions", dict))
        )
    except SchemaError as error:
        raise error.inside(source) from None


def _elements(sections: dict[str, Any], prefix: str, local_name: str) -> tuple[Element, ...]:
    classes: set[str] = set()
    modules = {"provider", "provider_functions"}
    elements = []
    for kind, section in _SECTIONS.items():
        for type_, schema in sorted(member(sections, section, dict).items()):
            stem = naming.element_stem(kind, _checked(type_), prefix)
            modules.add(module := naming.unused(naming.module_name(stem), modules, "_"))
            elements.append(_element(kind, type_, module, stem, schema, classes))
    schema = member(sections, "provider", dict)
    return *elements, _element("provider", local_name, "provider", f"{local_name}_provider", schema, classes)


def _element(kind: Kind, type_: str, module: str, stem: str, schema: object, classes: set[str]) -> Element:
    table = ShapeTable()
    try:
        block = member(expect(schema, dict), "block", dict)
        if kind == "provider":
            # The engine takes `alias` for itself, and the runtime adds it to every provider.
            attributes = {k: v for k, v in member(block, "attributes", dict).items() if k != "alias"}
            table.read_root({**block, "attributes": attributes}, naming.PROVIDER_MEMBERS)
        else:
            table.read_root(block, naming.RESOURCE_MEMBERS)
        description = member(block, "description", str)
    except SchemaError as error:
        raise error.inside(type_) from None
    names = ModuleNames(naming.class_name(stem), table.shapes, classes)
    shapes, aliases = names.shapes_and_aliases()
    deprecated = bool(block.get("deprecated"))
    return Element(kind, type_, module, names.element, shapes, aliases, description, deprecated)


def _functions(signatures: dict[str, Any]) -> tuple[Function, ...]:
    names = sorted(signatures)
    functions = []
    for name, python in zip(names, naming.python_names(names, ()), strict=True):
        try:
            functions.append(_function(_checked(name), python, expect(signatures[name], dict)))
        except SchemaError as error:
            raise error.inside(step(name)).inside("functions") from None
    return tuple(functions)


def _function(name: str, python: str, signature: dict[str, Any]) -> Function:
    variadic = member(signature, "variadic_parameter", dict)
    parameters: dict[str, Parameter] = {}
    for entry in [*member(signature, "parameters", list), *([variadic] if variadic else [])]:
        given = naming.python_name(member(expect(entry, dict), "name", str))
        given = naming.unused(given, parameters, "_")
        description = member(entry, "description", str)
        parameters[given] = Parameter(
            given, ShapeTable.plain_type(entry.get("type")), bool(entry.get("is_nullable")), description
        )
    last = parameters.popitem()[1] if variadic else None
    description = member(signature, "description", str) or member(signature, "summary", str)
    result = ShapeTable.plain_type(signature.get("return_type"))
    return Function(name, python, tuple(parameters.values()), last, result, description)


def _checked(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise SchemaError(f"{shown(name)} is not a name that Terraform allows.", HOW_TO_DUMP)
    return name
