import base64
import json
import shlex
import unicodedata
import urllib.parse
from random import Random

import pytest
import yaml
from hypothesis import given, settings, strategies as st
from programs import config, deploy, refused, template_stack, variable, written

from terraloom import (
    App,
    Fn,
    TerraformOutput,
    TerraformStack,
    TerraformVariable,
    TerraloomError,
    literal,
    template,
)
from terraloom.expr.scanner import Scanner

TRICKY = [
    "$",
    "%",
    "{",
    "}",
    "${",
    "%{",
    "$${",
    "%%{",
    "\r",
    "\n",
    "\r\n",
    "\\",
    '"',
    "\ufeff",
    "~",
    "\t",
    "\0",
]
ORDINARY = ["a", "var.x", " ", "é", "🚀", "\u2028", "\x7f", "if ", "//", "/*", "#", "<<EOT", "\\n", "'"]


@pytest.mark.parametrize("hcl", [False, True], ids=["json", "hcl"])
def test_any_text_comes_back_from_the_engine_unchanged(engine, hcl, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stack = TerraformStack(App(hcl_output=hcl), "main")
    word = variable(stack, "word", default="W").string_value
    dice = Random(7)
    texts = ["".join(dice.choices(TRICKY * 2 + ORDINARY, k=dice.randrange(7))) for _ in range(600)]
    assert all(unicodedata.is_normalized("NFC", text) for text in texts)
    pairs = list(zip(texts, reversed(texts), strict=True))
    forms = {
        "alone": ([literal(text) for text in texts], texts),
        "beside": ([literal(f"{a}{word}{b}") for a, b in pairs], [f"{a}W{b}" for a, b in pairs]),
        "argument": (
            Fn.concat([[literal(f"{a}{word}{b}") for a, b in pairs]]),
            [f"{a}W{b}" for a, b in pairs],
        ),
        "keys": ({literal(text): 1 for text in set(texts)}, dict.fromkeys(texts, 1)),
        "default": (TerraformVariable(stack, "texts", default=texts).value, texts),
    }
    for name, (value, _) in forms.items():
        TerraformOutput(stack, name, value=value)
    assert deploy(engine, stack) == {name: wanted for name, (_, wanted) in forms.items()}


@pytest.mark.parametrize(
    "text",
    [
        "echo ${HOME}",
        "${X:-y}",
        "${aws:username}",
        "${#a[@]}",
        "${a[0]}",
        "${1:-x}",
        "${{ x }}",
        "%{http_code}",
    ],
)
def test_what_the_engine_would_reject_is_text(stack, text):
    assert written(stack, text) == text.replace("${", "$${").replace("%{", "%%{")


@pytest.mark.parametrize(
    "text",
    ["${var.x}", "$${HOME}", "%%{x}", "${upper(x)}", "%{ if x }", "${ 1 }", '${"a"}', "${HOME} ${each.key}",
     "${true}", "${!var.x}", "${[1]}", "${{a = 1}}", "${provider::a::f()}", "${~ var.x}"],
)  # fmt: skip
def test_what_looks_like_terraform_is_refused(stack, text):
    TerraformOutput(stack, "o", value={"key": [text]})
    with refused("main/o", "value.key[0]", "template(", "literal("):
        config(stack)


def test_a_reference_inside_hand_written_code(app, stack):
    size = variable(stack, "size").number_value
    assert written(stack, template(f"${{{size} + 1}}")) == "${var.size + 1}"
    choice = Fn.conditional(True, 1, 2)
    assert written(stack, template(f'${{{choice} * 2}} ${{upper("a${size}")}}')) == (
        '${(true ? 1 : 2) * 2} ${upper("a${"$"}${var.size}")}'
    )
    assert written(stack, Fn.upper(template("${var.a}-x"))) == '${upper("${var.a}-x")}'
    TerraformOutput(stack, "o", value=f"${{{size} + 1}}")
    with refused("template("):
        config(stack)


def test_template_mode_reads_strings_as_cdktf_does(app):
    stack = template_stack(app)
    assert written(stack, "${var.x} $${HOME}") == "${var.x} $${HOME}"
    assert written(stack, Fn.split("\\n", 'a \\"b\\" "c" \\d')) == r'${split("\n", "a \"b\" \"c\" \\d")}'
    assert written(stack, Fn.upper(literal("C:\\temp"))) == r'${upper("C:\\temp")}'


def test_a_number_reference_survives_its_neighbours(stack):
    low, high = variable(stack, "low").number_value, variable(stack, "high").number_value
    assert written(stack, f"n-{low}..{high}.0") == "n-${var.low}..${var.high}.0"
    assert written(stack, json.dumps({"a": [low, high]})) == '{"a": [${var.low}, ${var.high}]}'
    assert written(stack, json.loads(json.dumps([low]))) == ["${var.low}"]
    assert written(stack, Fn.upper(f"after {low}h")) == '${upper("after ${var.low}h")}'
    assert written(stack, Fn.jsonencode([str(low), low])) == "${jsonencode([tostring(var.low), var.low])}"


@pytest.mark.parametrize(
    "damage",
    [
        str.upper,
        str.lower,
        str.title,
        urllib.parse.quote,
        lambda text: text[:12],
        lambda text: text[8:],
        lambda text: text.replace(".", "-"),
        lambda text: text.encode().hex(),
        *[lambda text, pad=pad: base64.b64encode((pad + text).encode()).decode() for pad in ("", "a", "ab")],
    ],
)
def test_a_damaged_marker_is_refused(stack, damage):
    TerraformOutput(stack, "o", value=damage(f"x-{variable(stack, 'v').string_value}"))
    with refused("main/o", "damaged"):
        config(stack)


def test_damaged_numbers_and_printed_lists_are_refused(stack):
    value = variable(stack, "v")
    for text in ("%f" % value.number_value, "%.2e" % value.number_value, str([value.list_value])):  # noqa: UP031
        with pytest.raises(TerraloomError, match="damaged"):
            written(stack, text)
    with refused("too large"):
        TerraformOutput(stack, "o", value=float.__mul__(value.number_value, 2.0))


def test_cdktfs_reading_keeps_its_text_from_quoting_libraries(app):
    stack = template_stack(app)
    name, size = variable(stack, "name").string_value, variable(stack, "size").number_value
    assert written(stack, f"echo {shlex.quote(str(name))}") == "echo '${var.name}'"
    for dump in (yaml.dump, yaml.safe_dump):
        assert written(stack, dump({"a": name, "b": size})) == 'a: "${var.name}"\nb: ${var.size}\n'
    assert written(stack, json.dumps([name, json.dumps(name)])) == r'["${var.name}", "\"${var.name}\""]'
    assert written(stack, repr(name)) == "'${var.name}'"


def test_a_lone_surrogate_is_refused(stack):
    TerraformOutput(stack, "o", value="caf\udce9")
    with refused("U+DCE9"):
        config(stack)


FRAGMENTS = st.lists(st.sampled_from([*TRICKY, *ORDINARY, None]), max_size=12)


@given(FRAGMENTS)
def test_the_scanner_loses_nothing(fragments):
    source = "".join(filter(None, fragments))
    assert "".join(piece for _, piece in Scanner().feed(source)) == source


@settings(max_examples=300)
@given(FRAGMENTS, st.sampled_from([str, template, literal]), st.booleans(), st.booleans())
def test_any_string_is_written_or_refused_and_never_leaks_a_marker(fragments, wrap, in_call, legacy):
    app = App()
    stack = template_stack(app) if legacy else TerraformStack(app, "main")
    word = variable(stack, "word").string_value
    value = wrap("".join(str(word) if fragment is None else fragment for fragment in fragments))
    try:
        result = written(stack, Fn.upper(value) if in_call else value)
    except TerraloomError:
        return
    assert "Ref[" not in result
    assert result.count("var.word") == fragments.count(None)
