import os
import random
import re

import pytest

from terraloom.document.hcl.reader import read_hcl
from terraloom.document.hcl.syntax import Name, Operation, Text, text
from terraloom.errors import HclError


def value(source):
    return read_hcl(f"x = {source}", "f.tf").value("x")


@pytest.mark.parametrize(
    ("source", "same"),
    [
        ("a ? b : c ? d : e", "a ? b : (c ? d : e)"),
        ("1 + 2 * 3 - 4 < 5 == !a && b || c", "(((((1 + (2 * 3)) - 4) < 5) == (!a)) && b) || c"),
        ("(a\n - b /* c */ [0]\n .d)", "a - b[0].d"),
        ("a.*.b.0[1].c", "(a[*].b[0])[1].c"),
        ("(a.b).c", "a.b.c"),
        ('"${a}"', "a"),
        ('"${a~} "', "tostring(a)"),
        ('"a %{~ if b ~} c%{ endif }"', '"a${b ? "c" : ""}"'),
        ('"%{for k, v in m}${k}=${v}%{endfor}"', 'join("", [for k, v in m : "${k}=${v}"])'),
        ("<<-É\n    a\n\n      ${b\n} \\\n  É", r'"a\n\n  ${b} \\\n"'),
        ("{ null = 1, (a) : 2\n in = 3 }", '{ "null" = 1, "${a}" = 2, "in" = 3 }'),
        ("{\n # c\n for k in m :\n k\n => 1\n ...\n}", "{ for k in m : k => 1... }"),
        ("1e3", "1000.0"),
    ],
)
def test_spellings_of_one_expression(source, same):
    assert value(source) == value(same)


def test_text_names_and_grouping_are_kept():
    assert value(r'"$${a${größe}} # \u00e9\"\n"') == Text(("${a", Name("größe"), '} # é"\n'))
    assert value('"$${"') == text("${")
    assert value("a - b - c") == Operation("-", (Operation("-", (Name("a"), Name("b"))), Name("c")))
    assert value("(a[*].b)[0]") != value("a[*].b[0]")
    assert value("provider::p::f(a...)").name == "provider::p::f"


def test_comments_go_with_their_entries():
    file = read_hcl(
        "# one\nb {\n  /* two\n   * more */\n  x = [ // three\n 1, # four\n ] # five\n"
        "  y = f(/* six */)\n # seven\n}\n",
        "f.tf",
    )
    (block,) = file.entries
    x, y = block.entries
    assert block.comments.above == [" one"]
    assert (x.comments.above, x.comments.beside) == ([" two", "  more"], " five")
    assert (x.value.items[0].comments.above, x.value.items[0].comments.beside) == ([" three"], " four")
    assert y.comments.above == [" six"]
    assert block.closing == [" seven"]


@pytest.mark.parametrize(
    ("source", "line", "cause"),
    [
        ('a {\n  x = "open\n}', 2, "not closed"),
        ("a {\n  x = 1\n", 1, "never closed"),
        ("\nx = 1 y = 2", 2, "must end its line"),
        ("x = 1\nx = 2", 2, "set twice"),
        ("\n\nx = \n", 3, "the end of the line"),
        ("x = [1,\n 2 3]", 2, 'expect "3"'),
        ('x = "\\d"', 1, "not an escape"),
        ("x = <<E\n\n${a +}\nE", 3, "did not expect"),
        ("x = <<E \nE", 1, "not even a space"),
        ("x = 1\ry = 2", 1, "character '\\r'"),
        ("x = <<E\n", 1, "no closing line"),
        ('x = "%{if a}"', 1, "never ended"),
        ("x = “a”", 1, "cannot stand here"),
        ("x = " + "[" * 100_000, 1, "nested over"),
    ],
    ids=lambda case: str(case)[:20],
)
def test_invalid_source_gets_its_line_and_cause(source, line, cause):
    with pytest.raises(HclError, match=f"^f.tf:{line}: .*{re.escape(cause)}"):
        read_hcl(source, "f.tf")


SAMPLE = """\
a "b" c { # d
  e = [for i, v in f.g[*].h : { (i) = -v.*.j.0, k : 1.5e3 } if !l(m...)]
  n = "o ${p ? "\\n$${" : null} %{~ for q in r }%{ if s }t%{ else }u%{ endif }%{ endfor ~}"
  v = <<-W
    x ${y} %{ if z ~}
    %{ endif }
  W
  é { /* ü */ }
}
"""


def test_the_sample_is_read_however_it_is_spaced():
    whole = read_hcl(SAMPLE, "f.tf")
    (block,) = whole.entries
    assert (block.labels, list(block.attributes), len(block.blocks("é"))) == (("b", "c"), ["e", "n", "v"], 1)
    dice = random.Random(1)
    first, code, *rest = SAMPLE.split("\n")
    for _ in range(200):
        spaced = re.sub(" ", lambda _: dice.choice([" ", "\t ", ' /* " ] */ ']), code)
        assert read_hcl("\n".join([first, spaced, *rest]), "f.tf") == whole


def test_damaged_source_is_read_or_refused():
    rounds = int(os.environ.get("ROUNDS", 1500))
    dice = random.Random(1)
    pieces = re.findall(r"\w+|[$%]\{|<<-|\.\.\.|.", SAMPLE, re.S)
    refused = 0
    for _ in range(rounds):
        damaged = pieces[:]
        for _ in range(dice.randint(1, 3)):
            start = dice.randrange(len(damaged))
            damaged[start : start + dice.randrange(3)] = dice.choices(
                [*pieces, "\r", "::"], k=dice.randrange(3)
            )
        try:
            read_hcl("".join(damaged), "f.tf")
        except HclError:
            refused += 1
    assert 0 < refused < rounds
