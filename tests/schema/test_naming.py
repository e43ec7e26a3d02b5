"""The expected names are those in CDK Terrain's published packages."""

import keyword

import pytest
from hypothesis import given, strategies as st
from schema_documents import attribute, block, document, element, save

from terraloom.schema import module_names, naming, provider_source, read_schemas


@pytest.mark.parametrize(
    ("name", "python"),
    [
        ("node_count", "node_count"),
        ("hugepage_size_1g", "hugepage_size1_g"),
        ("crc32c", "crc32_c"),
        ("md5hash", "md5_hash"),
        ("k8s_version", "k8_s_version"),
        ("x_forwarded_for", "x_forwarded_for"),
        ("ownerName", "owner_name"),
        ("from", "from_"),
        ("lambda", "lambda_"),
        ("self", "self_attribute"),
        ("build", "build_attribute"),
        ("node", "node_attribute"),
        ("equals", "equal_to"),
        ("get_password_data", "fetch_password_data"),
        ("get", "get"),
    ],
)
def test_field_names(name, python):
    assert naming.python_name(name) == python


def test_fields_that_collapse_to_one_name_each_keep_their_own_spelling():
    assert naming.python_names(["ipv6_state", "ipv6state"], ()) == ["ipv6_state", "ipv6state"]


@given(
    st.lists(
        st.text("abAB1_-é", min_size=1, max_size=4) | st.sampled_from(["fqn", "fqn_attribute", "in", "in_"]),
        unique=True,
    )
)
def test_any_fields_get_distinct_public_identifiers(names):
    python = naming.python_names(names, naming.OBJECT_MEMBERS)
    assert len(set(python)) == len(names)
    for name in python:
        assert name.isidentifier()
        assert name[0] != "_"
        assert not keyword.iskeyword(name)
        assert name not in naming.OBJECT_MEMBERS


def classes(tmp_path, content):
    (provider,) = read_schemas(save(tmp_path, content))
    return {e.module: [e.name, *sorted([*(s.name for s in e.shapes), *e.aliases])] for e in provider.elements}


def test_a_taken_class_name_gains_a_suffix_even_in_another_module(tmp_path):
    port = block(name=attribute())
    found = classes(
        tmp_path,
        document(
            acme_group=element(named_port=port, config=block(), allow_list=port),
            acme_group_named_port=element(),
        ),
    )
    assert found["group"] == [
        "Group",
        "GroupAllowListStruct",
        "GroupConfig",
        "GroupConfigA",
        "GroupNamedPort",
    ]
    assert found["group_named_port"] == ["GroupNamedPortA", "GroupNamedPortAConfig"]


def test_modules_and_classes(tmp_path):
    types = ["acme_string", "acme_provider", "acme_index", "acme_s3tables_bucket", "other_thing"]
    content = document(
        data={"acme_x": element()}, ephemeral={"acme_x": element()}, **dict.fromkeys(types, element())
    )
    assert {module: names[0] for module, names in classes(tmp_path, content).items()} == {
        "string_resource": "StringResource",
        "provider_resource": "ProviderResource",
        "index_resource": "Index",
        "s3_tables_bucket": "S3TablesBucket",
        "other_thing": "OtherThing",
        "data_acme_x": "DataAcmeX",
        "ephemeral_acme_x": "EphemeralAcmeX",
        "provider": "AcmeProvider",
    }


def test_a_recursive_block_keeps_all_its_levels_without_a_name_for_every_path(tmp_path):
    statement = block(match=attribute())
    for _ in range(8):
        statement = block(all=block(statement=statement), any=block(statement=statement), match=attribute())
    (provider,) = read_schemas(save(tmp_path, document(acme_acl=element(statement=statement))))
    acl = provider.elements[0]
    assert len(acl.shapes) == 1 + 1 + 8 * 3
    assert len({shape.name for shape in acl.shapes}) == len(acl.shapes)
    assert len(acl.aliases) < 10


@pytest.mark.parametrize(
    ("given_source", "source"),
    [
        ("google", "hashicorp/google"),
        ("DigitalOcean/digitalocean", "digitalocean/digitalocean"),
        ("registry.opentofu.org/hashicorp/aws", "hashicorp/aws"),
        ("registry.terraform.io/hashicorp/aws", "hashicorp/aws"),
        ("tf.example.com:8443/acme/cloud", "tf.example.com:8443/acme/cloud"),
    ],
)
def test_provider_sources(given_source, source):
    assert provider_source(given_source) == source


@pytest.mark.parametrize(
    ("source", "name", "location"),
    [
        ("terraform-aws-modules/vpc/aws", None, "vpc.Vpc"),
        ("terraform-aws-modules/vpc/aws", "my-vpc", "my_vpc.MyVpc"),
        ("acme/vpc/aws//modules/vpc-endpoints", None, "vpc_endpoints.VpcEndpoints"),
        ("./modules/badge", None, "badge.Badge"),
        ("../../shared/lambda/", None, "lambda_.Lambda"),
        (".\\modules\\badge", None, "badge.Badge"),
        ("github.com/acme/dns", None, "dns.Dns"),
        ("git@github.com:acme/dns.git", None, "dns.Dns"),
        ("git::https://example.com/acme/dns.git//zone?ref=v1.3.0", None, "zone.Zone"),
        ("git::ssh://git@example.com:2222/acme/dns.git", None, "dns.Dns"),
        ("https://example.com/vpc-module.zip", None, "vpc_module.VpcModule"),
        ("./x", "../../escape", "escape.Escape"),
    ],
)
def test_where_a_module_is_imported_from(source, name, location):
    assert ".".join(module_names(source, name)) == location
