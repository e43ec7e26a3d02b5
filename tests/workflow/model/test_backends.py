from pathlib import Path

import pytest
from hypothesis import given, strategies as st

from terraloom.workflow.model import backends


@pytest.mark.parametrize(
    ("setting", "value", "public"),
    [
        (
            "conn_str",
            "postgres://me:hu@nt/er@db:5/x?sslmode=disable&password=hunter",
            "postgres://me@db:5/x?sslmode=disable",
        ),
        ("conn_str", "host=db password='hunter \\' two' dbname=x", "host=db dbname=x"),
        ("address", "https://hunter@host/state?token=hunter", "https://host/state"),
        ("secret_key", "hunter", None),
    ],
)
def test_a_location_holds_no_secret(setting, value, public):
    assert (
        backends.location({"type": "any", "config": {setting: value}}, Path(), Path())["config"].get(setting)
        == public
    )


@pytest.mark.parametrize(
    ("kind", "one", "other", "is_same"),
    [
        ("gcs", {"prefix": "a"}, {"prefix": "/a/", "impersonate_service_account": "x"}, True),
        ("gcs", {"prefix": "a"}, {"prefix": "b"}, False),
        ("s3", {"key": "a"}, {"key": "a", "encrypt": True}, True),
        ("s3", {"key": "a"}, {"key": "a", "profile": "another server"}, False),
        ("http", {"address": "http://h/s?id=a"}, {"address": "http://h/s?id=b"}, False),
        ("kubernetes", {"config_path": "a"}, {"config_path": "b"}, False),
    ],
)
def test_backends_that_mean_one_state(kind, one, other, is_same):
    entries = [{"type": kind, "config": config} for config in (one, other)]
    first, second = (backends.identity(each, backends.location(each, Path(), Path())) for each in entries)
    assert (first == second) == is_same


def test_the_secrets_among_a_backends_settings():
    secret = {
        "sse_customer_key": "one",
        "client_key": "two",
        "http_auth": "three",
        "assume_role_with_web_identity": {"web_identity_token": "four", "role_arn": "public"},
        "conn_str": "host=db password=five",
    }
    public = {
        "key": "k",
        "workspace_key_prefix": "p",
        "skip_credentials_validation": True,
        "secret_suffix": "s",
    }
    assert backends.private_settings(secret | public) == [
        "one",
        "two",
        "three",
        "four",
        secret["conn_str"],
        "five",
    ]


@given(
    st.sampled_from(["me", "me@team"]),
    st.lists(st.sampled_from([*"@/?&:#= '", "hunter"]), max_size=5).map("".join),
    st.sampled_from(
        [
            ("conn_str", "postgres://{0}:{1}@db:5432/x?sslmode=disable"),
            ("conn_str", "postgres://{0}@db:5432/x?password={2}&sslmode=disable"),
            ("conn_str", "host=db password='{3}' dbname=x"),
            ("address", "https://{0}:{1}@db/x"),
            ("address", "{0}:{1}@db:8500"),
            ("address", "https://db/x?token={1}"),
        ]
    ),
)
def test_no_part_of_a_password_is_left_in_a_location(user, middle, form):
    setting, template = form
    password = f"hunter{middle}hunter"
    value = template.format(user, password, password.replace("&", "%26"), password.replace("'", "\\'"))
    place = backends.public(
        {"type": "any", "config": {setting: value, "endpoints": {"s3": f"https://{user}:{password}@db"}}}
    )
    assert "hunter" not in str(place)
    assert "db" in place["config"][setting]
    assert backends.public(place) == place
