"""Python on references gives what it gives on their values, as the real engine shows, or it is refused."""

import json
import os
from random import Random

import pytest
import yaml
from programs import deploy, written

from terraloom import App, TerraformOutput, TerraformStack, TerraformVariable, TerraloomError, unchecked
from terraloom.checks.loading import checked_code

VALUES = {
    "env": "prod", "twin": "prod", "host": "my-app.example", "url": "https://h.example/", "empty": "",
    "odd": "it's \"x\" & <\\n> é\x1b", "pem": "line 1\n  line 2\n", "no": "no", "n": 3, "on": True,
}  # fmt: skip
PRELUDE = """
import bisect, collections, copy, dataclasses, enum, fnmatch, functools, hashlib, html, io, itertools, json
import logging, math, operator, os, pathlib, re, shlex, statistics, string, textwrap, urllib.parse, yaml
from hashlib import md5 as digest

@dataclasses.dataclass(order=True)
class Box:
    item: object

def tier(name):
    match name, 1:
        case "prod" | "stage" | {"env": [*_, Box("prod")]}, _:
            return "big"
    return "small"

class Ruler:
    def max(self):
        return 0

def starts(text):
    method = text.startswith
    return method("pro")

def guarded(text):
    match 1:
        case 1 if text:
            return "set"
    return "empty"

def without(key):
    table = {"prod": 1}
    try:
        del table[key]
    except KeyError:
        pass
    return table

def counted(key, text):
    counts, letters = collections.Counter(prod=1), []
    counts[key] += 1
    letters += text
    return counts["prod"]
"""
REFUSED = """
f"{env}-db" == "prod-db"
"prod" != str(env)
[f"{env}"] == ["prod"]
{"a": f"{env}"} == {"a": "prod"}
Box(f"{env}") == Box("prod")
f"{env}" == f"{twin}"
"a" < f"{env}" < "z"
"prod" in f"{env}-db"
"prod" not in [f"{env}"]
"prod" in (name for name in [f"{env}"])
"prod" in {env: 1}
f"{env}" in ("prod", "stage")
f"{env}" in {"a": "prod"}.values()
env in "prod,stage"
env in {"prod"}
(env, 1) in {("prod", 1)}
n in range(5)
{"prod": 1}.get(f"{env}", 2)
{3: "ha"}.get(n)
dict.get({"prod": 1}, env)
collections.defaultdict(int, prod=1)[env]
collections.Counter(["prod"])[f"{env}"]
os.environ.get(env)
getattr(math, f"{env}", 1)
enum.Enum("Env", {"PROD": "prod"})(f"{env}")
["prod"].count(f"{env}")
len({env, twin})
list({env} & {"prod"})
list(dict.fromkeys([env, "prod"]))
[len(list(group)) for _, group in itertools.groupby([f"{env}", "prod"])]
tier(f"{env}")
tier({"env": [1, Box(f"{env}")]})
counted(env, "a")
max(f"{env}", "b")
starts(f"{env}-db")
guarded(f"{empty}")
without(f"{env}")
f"{env}-db" != "prod-db" != None
counted("a", f"{env}")
collections.Counter(name for name in [env, twin])
list(filter(lambda name: name, [f"{empty}"]))
len(f"{env}")
list(map(len, [f"{env}"]))
str.__len__(env)
f"{env}-abcdef"[-8:]
f"a{env}"[1]
operator.itemgetter(0)(f"{env}")
[c for c in f"{env}"]
[*f"{env}"]
"-".join(f"{env}")
f"{f'{env}':>10}"
"%.2s" % env
"{:>9}".format(f"{env}")
format(f"{env}", "9")
f"{env!r}"
str([odd])
f"{host}".replace("-", "_")
f"{host}-app".replace("app", "x")
str.replace(host, "-", "_")
functools.partial(re.sub, "-", "_")(host)
operator.methodcaller("replace", "-", "_")(f"{host}")
"prod-db".startswith(env)
"prod-db".replace(env, "x")
f"{pem}".strip()
f"a\\n{pem}\\n".strip()
f"{env}".lower() == "prod"
f"{host}/x".split(".")
textwrap.dedent(f"  a\\n  {pem}")
sorted([env, host])
sorted([f"{env}", "b"])
sorted([Box(f"{env}"), Box("b")])
sorted([f"{host}", "b"], key=len)
max(f"{name}" for name in (env, host))
min([1, 2], key=lambda k: f"{env}" if k == 1 else "b")
bisect.bisect(["a", "z"], f"{env}")
digest(bytes(env, "utf8")).hexdigest()
re.compile("prod").match(env) is None
fnmatch.fnmatch(env, "p*")
math.sqrt(n)
math.fsum(x for x in [n])
statistics.mean([n, 1])
json.loads(json.dumps([n]))[0] + 1
json.loads(f'"{odd}"')
yaml.safe_load(f"a: {no}")
yaml.dump({"p": "key " + pem})
os.path.join(f"{url}", "api")
str(pathlib.PurePosixPath("a") / url)
urllib.parse.urlencode({"a": url})
shlex.quote(odd)
empty or "fallback"
f"{empty}" or "fallback"
empty.upper() or "fallback"
env[9:] or "fallback"
not f"{empty}{empty}"
all(f"{name}" for name in [empty])
list(filter(None, [f"{empty}"]))
on + 1
"""
RIGHT = """
f"db-{env}" == "web"
f"{env}-a" == f"{env}-b"
f"{env}-a" == env + "-a"
f"{env}-db-{host}" in ["a", "b"]
"-db" in f"{env}-db"
"Name" in {f"cluster/{env}": 1}
{"a": 1}.get("b", env)
{f"{env}": 1}.get(env)
os.getenv("NO_SUCH_NAME", env)
os.environ.get("NO_SUCH_NAME", env)
f"gs://{host}".startswith("gs://")
f"gs://{host}".removeprefix("gs://")
f"{host}.zip".endswith((".tar", ".zip"))
f"ab{env}cd"[1:-1]
f" a{env}b ".strip()
f"a={env}".split("=", 1)
f"a={env}".partition("=")[2]
"@A@ {{b}}".replace("@A@", env).replace("{{b}}", host)
re.sub("@A@", env, "x @A@")
string.Template("$a-b").substitute(a=env)
"%s-%03d" % (env, 7)
"%(a)s" % {"a": env}
"{:03d}-{}".format(7, f"a{env}")
os.path.join("a", f"b-{env}.zip")
sorted([f"b-{env}", f"a-{host}"])
max([(1, env), (2, host)])[1]
list(map(str, [env, n]))
dict(zip(["a"], [env]))
list(itertools.chain([env], [host]))
functools.reduce(operator.add, [env, host])
dataclasses.asdict(Box([env]))
copy.copy(Box(env)).item
[Box(env) == Box(env), any([env]), f"{env}" and 1]
logging.getLogger("quiet").debug("%s", env)
str(ValueError(env))
n.real + 1
tier({"env": [f"{env}", Box("prod")], "other": f"{host}"})
json.loads(json.dumps({"a": odd, "b": f"<{pem}>"}))
json.loads('{"a": "%s"}' % host)
json.dumps({"name": env, "text": f"<{host}&>", "n": n, "on": on, "m": f"{n}"})
json.dumps({env: [n, on, {"a": json.dumps([host])}]}, indent=2)
"""
JSON = """
{"a": odd, "b": pem, "n": n, "on": on, odd: f'"{pem}"'}
[json.dumps({"a": odd, "b": f"{odd}!", "c": json.dumps(pem)})]
"""


@pytest.fixture
def names(stack):
    return references(stack)


def references(stack):
    kinds = {str: "string_value", int: "number_value", bool: "boolean_value"}
    return {
        name: getattr(TerraformVariable(stack, name, default=value), kinds[type(value)])
        for name, value in VALUES.items()
    }


PLAIN, CHECKED = {}, {"__name__": "__main__"}
exec(PRELUDE, PLAIN)
exec(checked_code("/project/prelude.py", PRELUDE.encode(), None), CHECKED)


def checked(source, names):
    namespace = CHECKED | names
    exec(checked_code("/project/main.py", f"result = {source}".encode(), None), namespace)
    return namespace["result"]


def plain(source, names=VALUES):
    return json.loads(json.dumps(eval(source, PLAIN | names)))


@pytest.mark.parametrize("source", REFUSED.strip().split("\n"))
def test_what_depends_on_a_value_is_refused_with_a_way_out(source, stack, names):
    with pytest.raises(TerraloomError, match=r"Fn\.|Op\.|environment variable") as caught:
        written(stack, checked(source, names))
    assert caught.value.where.startswith("/project/") or "has quoted" in str(caught.value)


class Expressions:
    """Random source, from operations that are always right, sometimes right and never right."""

    TEXT = """
        f"{S}-{S}" | S + "-db" | "a/" + S | f"x{N}" | "-".join([S, S]) | "%s:%s" % (S, S) | str(S)
        "{}.{}".format(S, S) | S.upper() | S.strip() | S.replace("-", "_") | S.replace("@A@", S) | S.ljust(5)
        S.removeprefix("a/") | S.rstrip("b") | S[:2] | S[1:] | S[:-3] | S[-2:] | S.split("/", 1)[-1]
        S.partition("/")[0] | (S or S) | (S if B else S) | max(S, S) | sorted([S, S])[0] | re.sub("a", "b", S)
        {"prod": "big", S: "big"}.get(S, "none") | json.loads(json.dumps([S]))[0] | textwrap.dedent(S)
    """
    NUMBER = """N + N | N * 2 | 7 - N | N // 2 | abs(N) | len(S) | sum([N, N]) | max(N, 2) | S.find("/")"""
    TRUTH = """
        S == S | S != S | S in S | S in [S, S] | S in {S} | S < S | not S
        S.startswith("a/") | S.endswith("-db")
    """

    def __init__(self, seed):
        self.pick = Random(seed).choice

    def make(self, kind, depth):
        if kind != "B" and (depth <= 0 or self.pick([0, 0, 0, 1])):
            names = ["env", "host", "url", "empty", "odd", "pem", "'prod'", "'a/b'", "''", "'@A@-db'"]
            return self.pick(names if kind == "S" else ["n", "5"])
        forms = (
            {"S": self.TEXT, "N": self.NUMBER, "B": self.TRUTH}[kind].strip().replace("\n", "|").split("|")
        )
        form = self.pick(forms).strip()
        holes = [letter for letter in form if letter in "SNB"]
        for place in range(len(holes)):
            at = min(form.index(letter) for letter in "SNB" if letter in form)
            form = f"{form[:at]}p{place}{form[at + 1 :]}"
        parameters = ", ".join(f"p{place}" for place in range(len(holes)))
        return f"(lambda {parameters}: {form})({', '.join(self.make(hole, depth - 1) for hole in holes)})"


def test_what_is_not_refused_has_the_value_that_python_gives(engine, tmp_path):
    stack = TerraformStack(App(outdir=tmp_path), "main")
    names, maker = references(stack), Expressions(int(os.environ.get("SEED", 1)))
    made = {source: checked(source, names) for source in RIGHT.strip().split("\n")}
    refusals = 0
    for _ in range(int(os.environ.get("ROUNDS", 600))):
        source = maker.make(maker.pick("SSSNB"), 3)
        try:
            made[source] = checked(source, names)
        except TerraloomError:
            refusals += 1
    assert 100 < refusals < 2 * len(made)
    documents = JSON.strip().split("\n")
    TerraformOutput(stack, "made", value=list(made.values()))
    TerraformOutput(stack, "json", value=[checked(f"json.dumps({source})", names) for source in documents])
    TerraformOutput(stack, "yaml", value=[dump(names) for dump in (yaml.dump, yaml.safe_dump)])
    outputs = deploy(engine, stack)
    for source, value in zip(made, outputs["made"], strict=True):
        assert value == plain(source), source
    assert list(map(unpacked, outputs["json"])) == [unpacked(plain(source)) for source in documents]
    assert list(map(yaml.safe_load, outputs["yaml"])) == [VALUES, VALUES]


def unpacked(value):
    """With the JSON inside its strings read too."""
    if isinstance(value, str):
        return unpacked(json.loads(value)) if value.startswith(("[", "{", '"line 1\\n')) else value
    if isinstance(value, dict):
        return {key: unpacked(item) for key, item in value.items()}
    return list(map(unpacked, value)) if isinstance(value, list) else value


def test_unchecked_gives_what_python_makes_of_the_marker(stack, names):
    with unchecked():
        assert checked('{"prod": 1}.get(env, 2), len(sorted([env, host])), bool(empty)', names) == (
            2,
            2,
            True,
        )
        text = checked("""f'a-"{env}"'.replace('"', "'")""", names)
    assert written(stack, text) == "a-'${var.env}'"
    with pytest.raises(TerraloomError, match="unchecked"):
        checked("len(f'{env}')", names)
