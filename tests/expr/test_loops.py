from programs import CertRequest, PrivateKey, TlsProvider, config, deploy, refused, variable

from terraloom import App, DataResource, Fn, Op, TerraformIterator, TerraformOutput, TerraformStack, Token
from terraloom.providers.google.compute_firewall import ComputeFirewall
from terraloom.providers.google.provider import GoogleProvider

USERS = [{"name": f"u{n}", "team": "ab"[n % 2], "keys": [n, n + 1]} for n in range(12)]


def test_loops_give_what_comprehensions_give(engine, tmp_path):
    stack = TerraformStack(App(outdir=tmp_path), "main")
    users = variable(stack, "users", default=USERS).value
    sizes = Token.as_number_map(variable(stack, "sizes", default={"a": 1, "b": 2}).value)
    unset = variable(stack, "unset", default=Token.null_value()).value
    each = TerraformIterator.from_list(["x", "y"])
    TlsProvider(stack, "tls")
    key = PrivateKey(stack, "key", algorithm="ED25519").private_key_pem

    def subjects(id, subject):
        request = CertRequest(stack, id, private_key_pem=key, subject=subject)
        return Fn.splat(Fn.lookup(request, "subject"), "common_name")

    def named(index, user):
        return {"common_name": f"{index}-{user['name']}"}

    names = Fn.for_list(users, lambda user: f"{user['name']}!")
    cases = [
        (names[1].upper(), "U1!"),
        (Fn.for_list(users, lambda i, user: i, where=lambda user: user["keys"][0] > 9), [10, 11]),
        (Fn.for_list(["a", "b"], Fn.upper), ["A", "B"]),
        (Fn.for_list([1, 2], lambda a: Fn.for_list([10, 20], lambda b: a + b)), [[11, 21], [12, 22]]),
        (Fn.for_list(sizes, lambda a: Fn.for_list(sizes, lambda b: a - b)), [[0, -1], [1, 0]]),
        (Fn.for_map(sizes, lambda name, size: (name.upper(), size * 2)), {"A": 2, "B": 4}),
        (Fn.for_map(users, lambda user: (user["team"], user["name"]), group=True)["b"][-1], "u11"),
        (
            Fn.for_list(DataResource(stack, "many", for_each=each, input=each.key), lambda r: r["input"]),
            ["x", "y"],
        ),
        (subjects("picked", Fn.dynamic(users, named, where=lambda i, _: Op.eq(i, 10))), ["10-u10"]),
        (subjects("set", Fn.if_set(users[2], lambda user: named(0, user))), ["0-u2"]),
        (subjects("null", Fn.if_set(unset, lambda user: named(0, user))), []),
        (subjects("true", Fn.if_true(sizes["a"] > 0, named(1, users[1]))), ["1-u1"]),
        (subjects("false", Fn.if_true(sizes["a"] > 1, named(1, unset))), []),
    ]
    TerraformOutput(stack, "all", value=[made for made, _ in cases], sensitive=True)
    assert deploy(engine, stack)["all"] == [wanted for _, wanted in cases]


def test_a_list_of_blocks_gives_typed_items_and_mixes_with_fixed_ones(stack):
    GoogleProvider(stack, "google")
    first = ComputeFirewall(stack, "first", name="a", network="n")
    copied = Fn.dynamic(first.allow, lambda rule: {"protocol": rule.protocol})
    ComputeFirewall(stack, "second", name="b", network="n", deny=[{"protocol": "udp"}, copied])
    blocks = config(stack)["resource"]["google_compute_firewall"]["second"]["dynamic"]["deny"]
    assert [block["content"]["protocol"] for block in blocks] == ["udp", "${each.value.protocol}"]
    with refused('Did you mean "protocol"'):
        ComputeFirewall(stack, "third", name="c", network="n", deny=Fn.if_true(True, {"protocl": "udp"}))


def test_mistakes_are_refused_at_their_line(stack):
    items = variable(stack, "items").value
    with refused("Op.neq(item, None)"):
        Fn.for_list(items, lambda item: item, where=lambda item: item is not None)
    with refused("a key and a value"):
        Fn.for_map(items, lambda item: {item: 1})
    with refused("to loop over, but got a string"):
        Fn.for_list("abc", lambda item: item)
    with refused("expected a function"):
        Fn.dynamic(items, {"a": 1})
