import json

import pytest
from hypothesis import given, strategies as st

from terraloom.errors import EngineError
from terraloom.plans.secrets import MASK, Secrets
from terraloom.plans.state import parse_state


@given(st.lists(st.text("ab", min_size=6, max_size=9), max_size=4), st.text("ab ", max_size=40))
def test_no_secret_survives_however_they_overlap(values, text):
    secrets = Secrets()
    secrets.add(values)
    hidden = secrets.hide(text)
    assert not any(value in hidden for value in values)
    assert (hidden != text) == any(value in text for value in values)


def test_quoted_and_single_lines_of_a_secret_are_hidden():
    secrets, key = Secrets(), 'first "line" of the key\nsecond line of the key\n'
    secrets.add({"key": key, "short": "on"})
    assert secrets.hide(json.dumps(key)) == f'"{MASK}"'
    assert secrets.hide("on second line of the key") == f"on {MASK}"
    assert secrets.hide("postgres://me:p@ss@host/db") == f"postgres://me:{MASK}@host/db"


def test_an_output_that_repeats_a_secret_through_terraform_data_is_sensitive():
    instance = {
        "attributes": {
            "id": "1",
            "input": {"value": {"k": "hunter-two"}, "type": ["object", {"k": "string"}]},
        },
        "sensitive_attributes": [
            [{"type": "get_attr", "value": "input"}, {"type": "index", "value": {"value": "k"}}]
        ],
    }
    resource = {"mode": "managed", "type": "terraform_data", "name": "a", "instances": [instance]}
    outputs = {"copy": {"value": ["is hunter-two"]}, "other": {"value": "x"}}
    state = parse_state(json.dumps({"resources": [resource], "outputs": outputs}), Secrets())
    assert {name: output.sensitive for name, output in state.outputs.items()} == {
        "copy": True,
        "other": False,
    }


@pytest.mark.parametrize("text", ['{"resources": [', "[]", '{"encrypted_data": "x"}'])
def test_an_unreadable_state_is_never_taken_for_an_empty_one(text):
    with pytest.raises(EngineError, match="cannot be read"):
        parse_state(text, Secrets())
