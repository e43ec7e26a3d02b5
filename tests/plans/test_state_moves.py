from hypothesis import given, strategies as st

from terraloom.plans.state_moves import Stored, instances, moved_address, relocated, with_instances

KEYS = st.sampled_from(["", "[0]", '["a.b"]', '["é\\"]"]'])
MODULES = st.lists(KEYS.map("module.m{}.".format), max_size=2).map("".join)
ADDRESSES = st.tuples(MODULES, st.sampled_from(["t.a", "t.b", "data.t.a"]), KEYS).map("".join)


@given(st.sets(ADDRESSES, max_size=6))
def test_what_is_written_is_read_again(addresses):
    stored = {address: Stored("p", [{"attributes": {"id": address}}]) for address in addresses}
    state = with_instances({"serial": 1}, stored)
    assert {address: each.objects[0]["attributes"]["id"] for address, each in instances(state).items()} == {
        address: address for address in addresses
    }
    assert state["serial"] == 2


def test_an_address_moves_with_what_is_around_it():
    moves = {"module.m": "module.n", "t.a": "t.b"}
    found = [moved_address(each, moves) for each in ("module.m[0].t.a", 't.a["k"]', "t.ab", "module.mm.t.a")]
    assert found == ["module.n[0].t.a", 't.b["k"]', None, None]
    stored = Stored('module.m.provider["x/y"]', [{"dependencies": ["t.a", "t.stays"]}])
    assert relocated(stored, moves) == ('module.n.provider["x/y"]', [{"dependencies": ["t.b"]}])
