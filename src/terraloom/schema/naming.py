"""Python names for Terraform's, as CDKTF derives them: existing programs depend on every quirk."""

from __future__ import annotations

import keyword
import re
from collections.abc import Collection, Container, Sequence
from functools import lru_cache

_CONSTRUCT_MEMBERS = frozenset(
    """add_override cdktf_stack fqn friendly_unique_id is_construct is_terraform_element node
    override_logical_id reset_override_logical_id to_hcl_terraform to_metadata to_string
    to_terraform terraform_arguments terraform_generator_metadata with_""".split()  # noqa: SIM905
)
_META_ARGUMENTS = frozenset(["count", "depends_on", "for_each", "lifecycle", "provider"])
_RESOURCE_MEMBERS = frozenset(
    """add_move_target connection generate_config_for_import has_resource_move interpolation_for_attribute
    is_terraform_data_source is_terraform_ephemeral_resource is_terraform_resource move_from_id move_to_id
    provisioners terraform_meta_arguments terraform_resource_type""".split()  # noqa: SIM905
)
_PROVIDER_MEMBERS = frozenset(
    """alias alias_input functions generate_config_for_import is_terraform_provider meta_attributes
    reset_alias terraform_provider_source terraform_resource_type""".split()  # noqa: SIM905
)

# What the base classes already call their own. A field of such a name gains "_attribute".
RESOURCE_MEMBERS = _CONSTRUCT_MEMBERS | _META_ARGUMENTS | _RESOURCE_MEMBERS
PROVIDER_MEMBERS = _CONSTRUCT_MEMBERS | _PROVIDER_MEMBERS | {"for_each"}
OBJECT_MEMBERS = frozenset(
    """compute_fqn creation_stack fqn internal_value interpolation_as_list interpolation_for_attribute resolve
    to_string""".split()  # noqa: SIM905
)
MODULE_MEMBERS = _CONSTRUCT_MEMBERS | frozenset(
    """add_provider count depends_on for_each interpolation_for_output lifecycle providers
    skip_asset_creation_from_local_modules source version""".split()  # noqa: SIM905
)

# CDKTF renames these at any depth, for the sake of its other languages.
_ALWAYS_SUFFIXED = frozenset(
    ["build", "import_from", "move_to", "node", "self", "software", "system", "tf_resource_type"]
)
_RESERVED_TYPES = frozenset(
    """await function implements interface let license object package private protected provider public static
    string version yield""".split()  # noqa: SIM905
)

_WORD = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+")
_HUMP = re.compile(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


@lru_cache(maxsize=1 << 15)
def pascal_case(name: str) -> str:
    """`k8s_version` gives `K8SVersion`. Whatever is not an ASCII letter or digit only parts words."""
    return "".join(word.capitalize() for word in _WORD.findall(name)) if name.isascii() else _ascii(name)


def _ascii(name: str) -> str:
    return pascal_case(name.encode("ascii", "replace").decode())


def snake_case(name: str) -> str:
    """The name after a trip through camelCase: `crc32c` gives `crc32_c`, and `size_1g` gives `size1_g`."""
    pascal = pascal_case(name)
    return _HUMP.sub("_", pascal[:1].lower() + pascal[1:]).lower()


def identifier(name: str, prefix: str) -> str:
    """A name that Python accepts: a keyword gains `_`, and one with no leading letter gains the prefix."""
    if keyword.iskeyword(name):
        return f"{name}_"
    return name if name[:1].isalpha() else f"{prefix}{name}".rstrip("_")


def package_name(name: str) -> str:
    """The Python package of a provider or module: `google-beta` gives `google_beta`."""
    return identifier(re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_"), "tf_")


@lru_cache(maxsize=1 << 15)
def python_name(name: str) -> str:
    """The Python name of a field, before any clash with its neighbours or its class is settled."""
    snake = snake_case(name)
    if snake in _ALWAYS_SUFFIXED:
        return f"{snake}_attribute"
    if snake == "equals":
        return "equal_to"
    if re.match("get[a-z_]", snake):
        return "fetch" + snake.removeprefix("get")
    return identifier(snake, "field_")


def python_names(names: Sequence[str], members: Collection[str]) -> list[str]:
    """A different Python name for each field of one object, none of them among its class's members."""
    wanted = [f"{name}_attribute" if name in members else name for name in map(python_name, names)]
    if len(set(wanted)) == len(wanted):
        return wanted
    # CDKTF drops one of `ipv6_state` and `ipv6state`. Here a field keeps its own spelling where it can.
    taken = {*members, *wanted}
    owners = dict(zip(wanted, names, strict=True)) | {name: name for name in set(wanted) & set(names)}
    for index, name in enumerate(names):
        if owners[wanted[index]] != name:
            wanted[index] = unused(package_name(name), taken, "_")
            taken.add(wanted[index])
    return wanted


def unused(name: str, taken: Container[str], suffix: str) -> str:
    while name in taken:
        name += suffix
    return name


def element_stem(kind: str, type_: str, provider: str) -> str:
    """What a resource's class and module are named after. Only managed ones lose the provider's prefix."""
    stem = type_.removeprefix(f"{provider}_") if kind == "resource" else f"{kind}_{type_}"
    return f"{stem}_resource" if stem.lower() in _RESERVED_TYPES else stem


def module_name(stem: str) -> str:
    """The Python module for a stem, such as `storage_bucket`."""
    return "index_resource" if stem == "index" else identifier(snake_case(stem), "tf_")


def class_name(stem: str) -> str:
    """The class for a stem: `storage_bucket` gives `StorageBucket`."""
    return identifier(pascal_case(stem), "Tf")
