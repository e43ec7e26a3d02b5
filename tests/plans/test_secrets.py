import json
import random
import string

import pytest
from hypothesis import given, strategies as st

from terraloom.errors import EngineError
from terraloom.plans.secrets import Secrets
from terraloom.plans.state import parse_state
from terraloom.plans.values import MASK


def knowing(value, name=""):
    secrets = Secrets()
    secrets.add(value, name)
    return secrets


@given(st.lists(st.text("#%", min_size=6, max_size=9), max_size=4), st.text("#% ", max_size=40))
def test_no_secret_survives_however_they_overlap(values, text):
    hidden = knowing(values).hide(text)
    assert not any(value in hidden for value in values)
    assert (hidden != text) == any(value in text for value in values)


@given(st.lists(st.text("ab-", min_size=6, max_size=9), max_size=4), st.text("ab- ", max_size=60))
def test_a_long_text_is_hidden_as_a_short_one_is(values, text):
    secrets = Secrets()
    secrets.add(values)
    assert secrets.hide(f"{text}\n" + " " * 1000) == secrets.hide(f"{text}\n") + " " * 1000


def test_generated_passwords_are_found_even_inside_a_word():
    chance = random.Random(1)
    for alphabet in (string.ascii_letters + string.digits, "0123456789abcdef", string.ascii_lowercase):
        for _ in range(300):
            secret = "".join(chance.choices(alphabet, k=16))
            assert knowing({"db": secret}).hide(f"x{secret}y") == f"x{MASK}y"


def test_quoted_and_single_lines_of_a_secret_are_hidden():
    key = 'first "line" <é> of the key\nsecond line of the key\n'
    secrets = knowing({"key": key, "short": "on"})
    as_jsonencode = json.dumps(key, ensure_ascii=False).replace("<", "\\u003c").replace(">", "\\u003e")
    assert {secrets.hide(text) for text in (json.dumps(key), as_jsonencode)} == {f'"{MASK}"'}
    assert secrets.hide("on second line of the key") == f"on {MASK}"
    assert secrets.hide("postgres://me:p@ss@host/db") == f"postgres://me:{MASK}@host/db"
    assert secrets.hide(text := '{"url":"http://h:80","owner":"a@b.c"}') == text


@pytest.mark.parametrize(
    ("secret", "copies", "unrelated"),
    [
        (
            "postgres",
            ["postgres", "password=postgres;", "echo postgres", '{"p":"postgres"}', "not postgres."],
            ["postgres:17", "postgresql", "postgres://db/x", "postgres.example.com", "my-postgres"],
        ),
        ("eu-west-1", ["eu-west-1", "x/eu-west-1/y"], ["eu-west-1a", "eu-west-10"]),
        ("10.0.0.1", ["10.0.0.1:22"], ["10.0.0.12"]),
        ("314159", ["pin 314159"], ["3141592", "a-314159-b"]),
        (
            {"env": "production", "host": "db.example.com:5432", "Password": "sunshine"},
            ["sunshine"],
            ["production", "db.example.com:5432"],
        ),
        ({"users": [{"name": "reader", "pw": "sunshine"}]}, ["sunshine"], ["reader"]),
        (
            "environment: production\ntoken: sunshine-every-day\n",
            ["token: sunshine-every-day"],
            ["environment: production"],
        ),
    ],
)
def test_an_ordinary_word_is_hidden_only_where_it_may_be_a_copy(secret, copies, unrelated):
    secrets = knowing(secret)
    assert all(MASK in secrets.hide(text) for text in copies)
    assert [secrets.hide(text) for text in unrelated] == unrelated


def test_a_word_under_any_key_counts_where_it_may_be_the_secret():
    assert knowing({"ann": "sunshine", "bob": "x7Kq-93hT"}, "user_passwords").hide("sunshine") == MASK
    assert knowing({"db": "sunshine"}).hide("sunshine") == MASK
    assert knowing({"db": "Summer24", "env": "staging"}).hide("Summer24 staging") == f"{MASK} staging"


def test_a_state_tells_which_secrets_its_outputs_may_repeat_unmarked():
    store = {
        "attributes": {
            "id": "1",
            "input": {"value": {"k": "hunter-two"}, "type": ["object", {"k": "string"}]},
        },
        "sensitive_attributes": [
            [{"type": "get_attr", "value": "input"}, {"type": "index", "value": {"value": "k"}}]
        ],
    }
    read = {"attributes": {"outputs": {"value": {"a": "from-producer", "b": "plain-value"}}}}
    resources = [
        {"mode": "managed", "type": "terraform_data", "name": "a", "instances": [store]},
        {"mode": "data", "type": "terraform_remote_state", "name": "b", "instances": [read]},
    ]
    known = knowing(["from-producer", "never-read"])
    unmarked = parse_state(json.dumps({"resources": resources}), known).unmarked_secrets(known)
    value = {"own": ["is hunter-two", 3], "read": "from-producer", "other": ["plain-value", "never-read"]}
    assert unmarked.masked(value) == value | {"own": [f"is {MASK}", 3], "read": MASK}


@pytest.mark.parametrize("order", [1, -1])
def test_a_deposed_object_does_not_hide_the_current_one(order):
    instances = [{"attributes": {"id": "new"}}, {"deposed": "1a", "attributes": {"id": "old"}}][::order]
    resource = {"mode": "managed", "type": "a", "name": "b", "instances": instances}
    assert parse_state(json.dumps({"resources": [resource]}), Secrets()).resources == {"a.b": "new"}


@pytest.mark.parametrize("text", ['{"resources": [', "[]", '{"encrypted_data": "x"}'])
def test_an_unreadable_state_is_never_taken_for_an_empty_one(text):
    with pytest.raises(EngineError, match="cannot be read"):
        parse_state(text, Secrets())
