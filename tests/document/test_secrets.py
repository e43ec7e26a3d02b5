import pytest

from terraloom.document.hcl.reader import read_hcl
from terraloom.document.secrets import SecretTrace, mentions, reads


@pytest.mark.parametrize(
    ("code", "paths"),
    [
        ('upper("var.text ${var.a}")', {("var", "a")}),
        ("x.y[0].z[local.i].w", {("x", "y", "z", "w"), ("local", "i")}),
        ('[nonsensitive(lower(sensitive(")${var.a}"))), data.t.n.v]', {("data", "t", "n", "v")}),
        ("issensitive(var.a) /* sensitive(var.b) */", {("var", "a")}),
        ("f(nonsensitive(var.a), sensitive (1))", None),
    ],
)
def test_both_syntaxes_read_the_same_paths(code, paths):
    for expression in (read_hcl(f"x = {code}", "f.tf").value("x"), mentions({"k": [f"a.b ${{{code}}}"]})):
        found = reads(expression)
        assert (found and set(found)) == paths


def test_a_trace_follows_long_chains_and_circles():
    trace = SecretTrace(lambda n: None if n == 0 else [n - 1] if n > 0 else [-1, -2])
    assert (trace.is_secret(50_000), trace.is_secret(7), trace.is_secret(-1)) == (True, True, False)
