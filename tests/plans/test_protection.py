import pytest

from terraloom.errors import GuardError
from terraloom.plans.protection import PROTECTED, check_bare_apply


def test_an_apply_without_the_gate_is_refused_only_where_nothing_else_holds_it():
    protected, stored = {"module.db": "main/db"}, ["module.db[0].t.a", "t.b"]
    with pytest.raises(GuardError, match="main/db is protected"):
        check_bare_apply(protected, {"module.db": {PROTECTED: [{"by": "protect"}]}}, stored, ["t.b"])
    check_bare_apply(protected, {}, stored, ["module.db"])
    check_bare_apply(protected, {}, ["t.b"], ())
    check_bare_apply({"t.b": "main/b"}, {"t.b": {PROTECTED: [{"by": "prevent_destroy"}]}}, stored, ())
