import json
from contextlib import suppress

from damage import damaged
from hypothesis import given, settings, strategies as st

from terraloom.errors import EngineError
from terraloom.plans.secrets import Secrets
from terraloom.plans.state import parse_state

SECRET = "hush-hush"
STATE = {
    "lineage": "l",
    "serial": 3,
    "outputs": {"o": {"value": "v", "type": "string", "sensitive": True}},
    "resources": [
        {
            "mode": mode,
            "type": kind,
            "name": "a",
            "instances": [
                {
                    "index_key": 0,
                    "attributes": {"id": "i", "input": [SECRET], "outputs": {"value": {"o": 1}}},
                    "sensitive_attributes": [
                        [{"type": "get_attr", "value": "input"}, {"type": "index", "value": {"value": 0}}]
                    ],
                }
            ],
        }
        for mode, kind in (("managed", "terraform_data"), ("data", "terraform_remote_state"))
    ],
}


@settings(max_examples=200)
@given(st.data())
def test_a_damaged_state_is_read_or_refused(data):
    with suppress(EngineError):
        state = parse_state(json.dumps(damaged(data, STATE)), Secrets())
        assert (type(state.serial), type(state.lineage)) == (int, str)


def test_a_whole_state_is_read():
    state = parse_state(json.dumps(STATE), secrets := Secrets())
    assert (state.lineage, state.serial, state.resources) == ("l", 3, {"terraform_data.a[0]": "i"})
    assert (state.outputs["o"].value, state.remote_outputs) == ("v", {"a": {"o"}})
    assert SECRET not in secrets.hide(f"it is {SECRET}")
