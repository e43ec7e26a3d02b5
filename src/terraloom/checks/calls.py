"""What may take a marker: code that is checked itself, and the functions named here. All else is refused.

A rule gets the function's dotted name, its arguments (a method's object first) and its keyword arguments. It
may put a watched stand-in for an argument, and may give a check to make once the call has returned.
"""

from __future__ import annotations

import io
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import product
from typing import Any, TypeAlias

from terraloom.checks import deciding, operators
from terraloom.checks.deciding import holds, is_collection, is_marked, is_text
from terraloom.checks.refusing import refuse, unseen
from terraloom.expr import markers


class Call:
    """A call that is about to be made. For a bound method, `arguments` starts with its object."""

    def __init__(
        self,
        name: str,
        function: Callable[..., Any],
        arguments: list[Any],
        named: dict[str, Any],
        is_bound: bool,
    ) -> None:
        self.name = name
        self.function = function
        self.arguments = arguments
        self.named = named
        self.is_bound = is_bound
        # Set by a rule that can judge only what the call has seen.
        self.afterwards: Callable[[], None] | None = None

    def given(self, place: int, name: str = "") -> Any:
        """An argument, by its place or its name; None if it is left out."""
        return self.arguments[place] if place < len(self.arguments) else self.named.get(name)

    def allow_if(self, is_safe: object, what: str = "") -> None:
        """Refuse the call, unless it is safe or has no reference in it."""
        if not is_safe and holds(self.arguments, self.named):
            refuse(what or self.name)

    def is_borne_out(self) -> bool:
        """See `deciding.is_borne_out`."""
        unbound = getattr(str, self.function.__name__) if self.is_bound else self.function
        return deciding.is_borne_out(unbound, self.arguments, self.named)


Rule: TypeAlias = Callable[[Call], None]
# By the dotted name of a function, a class or a module. None carries any marker whole, and needs no check.
RULES: dict[str, Rule | None] = {}


def _names(listed: str) -> Iterator[str]:
    """`a.{b,c} d` is a.b, a.c and d. `a.*` is the methods of a, if calling a has another rule."""
    for word in listed.split():
        choices = [part.split(",") for part in word.replace("}", "{").split("{")]
        yield from map("".join, product(*choices))


def _rule(listed: str) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        RULES.update(dict.fromkeys(_names(listed), rule))
        return rule

    return register


RULES.update(
    dict.fromkeys(
        _names(
            """
            builtins.{isinstance,issubclass,type,id,callable,vars,dir,super,object,property,slice,next,hash}
            builtins.{str,repr,ascii,abs,divmod,pow,sum,generator,BaseException} math.{floor,ceil} sys.exit
            builtins.str.{__add__,__mul__,__str__,__repr__,__new__}
            builtins.{list,tuple,dict,set,frozenset}.*
            operator.{add,iadd,concat,mul,sub,neg,or_,ior,is_,is_not,attrgetter} itertools.repeat
            collections.{deque,OrderedDict,defaultdict,ChainMap,UserDict,UserList}.* collections.abc
            abc asyncio concurrent contextlib contextvars copy dataclasses inspect logging pickle pprint queue
            threading traceback types typing unittest warnings weakref
            io.StringIO.* posix.fspath nt.fspath string.Template json.encoder json.dumps
            attr attrs box cattrs click dacite deepmerge jinja2 loguru mako mergedeep munch pydantic
            pydantic_settings pytest rich structlog typer typing_extensions
            """
        )
    )
)


@_rule("builtins.str.*")
def unknown(call: Call) -> None:
    """The rule for everything that has no other."""
    call.allow_if(False)


@_rule("math statistics")
def _computes(call: Call) -> None:
    def watched(item: object) -> object:
        if holds(item):
            refuse(call.name)
        return item

    call.allow_if(False)
    call.arguments[:] = [
        map(watched, each) if isinstance(each, Iterator) else each for each in call.arguments
    ]


# Collections.


@_rule(
    "builtins.{list,tuple,dict,zip,enumerate,reversed,iter,map} builtins.list.extend collections itertools "
    "functools operator.itemgetter random.{choice,shuffle,sample} random.Random.{choice,shuffle,sample}"
)
def _takes_items(call: Call) -> None:
    # What follows the function of a `partial`, or the items of a `reduce`, is not looped over.
    for each in call.arguments if not call.name.startswith("functools") else ():
        operators.iterated(each)


@_rule("builtins.{set,frozenset} builtins.dict.fromkeys collections.Counter")
def _drops_repeats(call: Call) -> None:
    items = operators.iterated(call.given(call.is_bound))
    seen: list[object] = []

    def watched(item: object) -> object:
        seen.append(item)
        return item

    def check() -> None:
        # A reference that is kept twice does little harm, but a count would be wrong.
        if not deciding.are_distinct(seen or items, only_plain="Counter" not in call.name):
            refuse("tell which items are the same")

    if isinstance(items, Iterator) and call.arguments[call.is_bound :]:
        call.arguments[call.is_bound], call.afterwards, items = map(watched, items), check, ()
    elif is_collection(items):
        check()


@_rule("itertools.groupby")
def _groups(call: Call) -> None:
    key = call.given(1, "key")
    last: list[object] = []

    def watched(item: object) -> object:
        last[:] = [*last[-1:], item if key is None else key(item)]
        return operators.equated(last[0], last[-1])[1]

    call.arguments[1:], call.named["key"] = [], watched


@_rule("builtins.len")
def _measures(call: Call) -> None:
    value = call.given(0)
    if isinstance(value, set | frozenset) or type(value) is dict:
        call.allow_if(deciding.are_distinct(value), "tell which items are the same")
    elif is_text(value):
        call.allow_if(False)


@_rule(
    "builtins.dict.{get,pop,setdefault,__contains__,__getitem__} builtins.{set,frozenset}.__contains__"
    " builtins.set.{remove,discard} collections.OrderedDict.{pop,setdefault} collections.ChainMap.get"
    " collections.abc.Mapping.get"
)
def _looks_up(call: Call) -> None:
    operators.looked_up(call.given(1, "key"), call.given(0), only_plain=call.name.endswith("setdefault"))


@_rule("builtins.{getattr,hasattr,setattr}")
def _names_an_attribute(call: Call) -> None:
    call.allow_if(not is_marked(call.given(1)))


@_rule("os.getenv")
def _names_a_variable(call: Call) -> None:
    call.allow_if(not is_marked(call.given(0, "key")), "look it up")


@_rule("builtins.{list,tuple}.{index,count,remove,__contains__} collections.deque.{index,count,remove}")
def _searches(call: Call) -> None:
    items, wanted = call.given(0), call.given(1)
    if holds(wanted) or deciding.window(items):
        answers = [deciding.equal(wanted, item) for item in items]
        # Only `count` goes on after the first that it finds.
        seen = (
            answers if call.name.endswith("count") or True not in answers else answers[: answers.index(True)]
        )
        call.allow_if(None not in seen, "search for it or in it")


@_rule(
    "builtins.{set,frozenset}.{intersection,difference,symmetric_difference,issubset,issuperset,isdisjoint}"
    " builtins.set.{intersection_update,difference_update}"
)
def _combines(call: Call) -> None:
    for other in call.arguments[1:]:
        operators.combined(call.arguments[0], other)


@_rule("builtins.{sorted,min,max} builtins.list.sort")
def _orders(call: Call) -> None:
    key = call.named.get("key")
    keys: list[Any] = []

    def watched(item: object) -> object:
        keys.append(item if key is None else key(item))
        return keys[-1]

    def check() -> None:
        in_order = sorted(keys) if holds(keys) else []
        if not all(map(deciding.is_ordered, in_order, in_order[1:])):
            refuse("order it")

    if len(call.arguments) == 1:
        operators.iterated(call.arguments[0])
    elif key is None and deciding.ATOMS.issuperset(map(type, call.arguments)):
        return
    call.named["key"], call.afterwards = watched, check


@_rule("bisect heapq.{heappush,heappushpop}")
def _inserts_in_order(call: Call) -> None:
    call.allow_if(not holds(call.arguments[1:]))


@_rule("builtins.bool operator.{truth,not_}")
def _tests(call: Call) -> None:
    operators.tested(call.given(0))


@_rule("builtins.{any,all,filter} itertools.{filterfalse,takewhile,dropwhile,compress}")
def _tests_each(call: Call) -> None:
    if not call.arguments or not hasattr(items := operators.iterated(call.arguments[-1]), "__iter__"):
        return
    if call.name.endswith(("any", "all", "compress")) or call.arguments[0] is None:
        call.arguments[-1] = map(operators.tested, items)
    elif callable(test := call.arguments[0]):
        call.arguments[0] = partial(unseen, lambda item: operators.tested(test(item)), None)


# Text.


@_rule("builtins.str.join")
def _joins(call: Call) -> None:
    operators.iterated(call.given(1))


@_rule("builtins.format")
def _formats_one(call: Call) -> None:
    operators.padded(call.given(1) and call.given(0))


@_rule("builtins.str.{format,format_map}")
def _formats(call: Call) -> None:
    text, *values = call.arguments
    if re.search(r"\{[^{}]*[:\[]", text) and holds(values, call.named):
        from string import Formatter

        reader, count = Formatter(), 0
        named: Mapping[str, Any] = values[0] if call.name.endswith("map") else call.named
        for _, field, spec, _ in reader.parse(text):
            if field is not None and field[:1] in ("", ".", "["):
                field, count = f"{count}{field}", count + 1
            if field and "[" in field:
                whole, _, key = field.rpartition("[")
                operators.indexed(
                    reader.get_field(whole, values, named)[0], int(key[:-1]) if key[:-1].isdigit() else key
                )
            if field and spec:
                operators.padded(reader.get_field(field, values, named)[0])
                count += spec.count("{}")


@_rule("builtins.str.{startswith,endswith,removeprefix,removesuffix}")
def _asks_of_an_edge(call: Call) -> None:
    if holds(call.arguments):
        text, *edges = call.arguments
        at_end = call.name.endswith(("endswith", "suffix"))
        call.allow_if(len(edges) == 1 and deciding.is_edge_decided(text, edges[0], at_end))


@_rule("builtins.str.{strip,lstrip,rstrip}")
def _strips(call: Call) -> None:
    text, characters = call.given(0), call.given(1)
    if is_marked(text) and not is_marked(characters):
        fixed = markers.parts(text)[::2]
        ends = {"lstrip": fixed[:1], "rstrip": fixed[-1:]}.get(
            call.name.removeprefix("builtins.str."), [fixed[0], fixed[-1]]
        )
        is_layout = characters in (None, "\n") and any("\n" in part for part in fixed)
        call.allow_if(all(end.strip(characters) for end in ends) or (is_layout and call.is_borne_out()))
    else:
        call.allow_if(False)


@_rule("builtins.str.{find,index,partition,split,rpartition,rsplit}")
def _stops_at_the_first(call: Call) -> None:
    text, wanted = call.given(0), call.given(1, "sep")
    if is_marked(text) and isinstance(wanted, str) and not is_marked(wanted):
        end = markers.parts(text)[-1 if call.name.removeprefix("builtins.str.").startswith("r") else 0]
        times = call.given(2, "maxsplit") if call.name.endswith("split") else len(call.arguments) == 2
        call.allow_if(type(times) in (int, bool) and 0 < times <= end.count(wanted))
    else:
        call.allow_if(False)


@_rule("builtins.str.replace")
def _replaces(call: Call) -> None:
    text, old = call.given(0), call.given(1)
    if is_marked(text) and isinstance(old, str) and not is_marked(old):
        # Filling a template is one `replace` after another. No value is taken to hold such a placeholder.
        is_named = re.fullmatch(r"[A-Z][A-Z\d_]{3,}", old) and deciding.is_search_decided(old, text)
        is_placeholder = is_named or re.fullmatch(r"[@{<\[%$#_]+ ?\.?\w[\w.:-]* ?[@}>\]%$#_]+|\$\w{2,}", old)
        # Of `str(a_dict).replace("'", '"')`, synthesis judges the `str`.
        is_repr = old == "'" and all(
            '\\\\"' in each or each[0] == "-" or each in markers.PRINTED for each in markers.parts(text)[1::2]
        )
        call.allow_if((is_placeholder or is_repr) and call.is_borne_out())
    else:
        call.allow_if(not is_marked(old))


@_rule("re.{sub,subn} re.Pattern.{sub,subn}")
def _substitutes(call: Call) -> None:
    is_safe = not holds(call.given(0, "pattern"), call.given(2, "string"))
    if is_safe and is_marked(replacement := call.given(1, "repl")):
        is_safe = deciding.is_borne_out(lambda text: re.sub("^", text, ""), [replacement], {})
    call.allow_if(is_safe)


@_rule("textwrap.dedent inspect.cleandoc")
def _dedents(call: Call) -> None:
    call.allow_if(not is_marked(call.given(0)) or call.is_borne_out())


@_rule("posixpath.join")
def _joins_a_path(call: Call) -> None:
    if holds(call.arguments):
        edges = [(part, False) for part in call.arguments[1:]] + [
            (part, True) for part in call.arguments[:-1]
        ]
        is_safe = all(not is_marked(part) or deciding.is_edge_decided(part, "/", end) for part, end in edges)
        call.allow_if(is_safe, "make a path of it")


@_rule("json.loads yaml.{load,safe_load,full_load}")
def _parses(call: Call) -> None:
    if is_marked(text := call.given(0)):
        # A number would come back as a plain float, and a reference alone as a string.
        parts = markers.parts(text)
        is_data = (
            any(parts[::2]) and not any(part.startswith("-") for part in parts[1::2]) and "!!int" not in text
        )
        call.allow_if(is_data and call.is_borne_out())


# Output.


def _writes(call: Call, stream: object) -> None:
    """A marker means nothing outside this process, though a person may be shown one."""
    streams = (None, sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__)
    call.allow_if(
        isinstance(stream, io.StringIO) or any(stream is each for each in streams), "write it to a file"
    )


_rule("builtins.print")(lambda call: _writes(call, call.named.get("file")))
_rule("io.TextIOWrapper.write")(lambda call: _writes(call, call.given(0)))
_rule("json.dump")(lambda call: _writes(call, call.given(1, "fp")))


@_rule("yaml.{dump,safe_dump,dump_all,safe_dump_all} ruamel.yaml.main.YAML.dump")
def _dumps_yaml(call: Call) -> None:
    # The library chooses the quotes by the text that it sees. For a reference alone, the engine does.
    if any(map(is_text, deciding.marked_in(call.given(call.is_bound, "data")))):
        call.allow_if(False, "write YAML of text that holds it")
    _writes(call, call.given(call.is_bound + 1, "stream"))
