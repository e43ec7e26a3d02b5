"""The engines' functions that need nothing but a call, under CDKTF's names for them and their parameters.

Each is only declared: its signature says how to call it. A test holds the table against both engines' lists.
"""
# mypy: disable-error-code="empty-body"

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, TypeVar

from terraloom.expr.build import call, spread
from terraloom.expr.refs import AnyRef, BoolRef, Kind, ListRef, MapRef, NumberRef, StringRef, list_of

# Parameters here are named `str` and `list`, so the types go by other names.
Text = str
Number = float
Table = TypeVar("Table", bound=type)

_RESULTS: dict[str, Kind] = {"Text": StringRef, "float": NumberRef, "BoolRef": BoolRef, "Any": AnyRef}
_RESULTS |= {"ListRef[Any]": ListRef, "ListRef[Text]": list_of(StringRef), "MapRef[Any]": MapRef}


def _function(declared: Callable[..., None]) -> Callable[..., object]:
    """The call that a declaration stands for. A last parameter that takes a sequence is variadic."""
    name = declared.__name__.removesuffix("_of").removesuffix("_")
    hints = dict(declared.__annotations__)
    result = _RESULTS[hints.pop("return")]
    make = spread if any(hint.startswith("Sequence") for hint in hints.values()) else call

    @wraps(declared)
    def function(*arguments: object, **named: object) -> object:
        declared(*arguments, **named)  # Raises Python's own error for arguments that do not fit.
        if named:
            arguments += tuple(named[parameter] for parameter in hints if parameter in named)
        return result(make(name, *arguments))

    return function


class _Declared:
    """Stands in the table until the function is first named: a program uses few of them."""

    def __init__(self, declared: Callable[..., None]) -> None:
        self._declared = declared

    def __get__(self, *_: object) -> Callable[..., object]:
        function = _function(self._declared)
        setattr(FnGenerated, function.__name__, staticmethod(function))
        return function


def _implemented(table: Table) -> Table:
    for name, member in list(vars(table).items()):
        if isinstance(member, staticmethod):
            setattr(table, name, _Declared(member.__func__))
    return table


@_implemented
class FnGenerated:
    """The part of `Fn` that is plain calls. Use `Fn`."""

    @staticmethod
    def abs(num: Number) -> float:
        """`num` without its sign."""

    @staticmethod
    def abspath(path: Text) -> Text:
        """`path` made absolute, from the folder in which the engine runs."""

    @staticmethod
    def alltrue(list: object) -> BoolRef:
        """Whether every item of `list` is true. True of an empty list."""

    @staticmethod
    def anytrue(list: object) -> BoolRef:
        """Whether any item of `list` is true. False of an empty list."""

    @staticmethod
    def base64decode(str: Text) -> Text:
        """The UTF-8 text that the base64 in `str` holds."""

    @staticmethod
    def base64encode(str: Text) -> Text:
        """The UTF-8 bytes of `str`, in base64."""

    @staticmethod
    def base64gunzip(str: Text) -> Text:
        """Undoes `base64gzip`. OpenTofu only."""

    @staticmethod
    def base64gzip(str: Text) -> Text:
        """`str` compressed with gzip, in base64."""

    @staticmethod
    def base64sha256(str: Text) -> Text:
        """The SHA-256 of `str`, in base64."""

    @staticmethod
    def base64sha512(str: Text) -> Text:
        """The SHA-512 of `str`, in base64."""

    @staticmethod
    def basename(path: Text) -> Text:
        """The last part of `path`."""

    @staticmethod
    def can(expression: object) -> BoolRef:
        """Whether the engine can evaluate `expression` without an error."""

    @staticmethod
    def ceil(num: Number) -> float:
        """The least whole number that is not below `num`."""

    @staticmethod
    def chomp(str: Text) -> Text:
        """`str` without the line breaks at its end."""

    @staticmethod
    def chunklist(list: object, size: Number) -> ListRef[Any]:
        """`list` cut into lists of at most `size` items."""

    @staticmethod
    def cidrcontains(containing_prefix: Text, contained_ip_or_prefix: Text) -> BoolRef:
        """Whether an address or a range lies within `containing_prefix`. OpenTofu only."""

    @staticmethod
    def cidrhost(prefix: Text, hostnum: Number) -> Text:
        """The address numbered `hostnum` in the range `prefix`; a negative number counts from the end."""

    @staticmethod
    def cidrnetmask(prefix: Text) -> Text:
        """The dotted mask of the IPv4 range `prefix`."""

    @staticmethod
    def cidrsubnet(prefix: Text, newbits: Number, netnum: Number) -> Text:
        """The subnet numbered `netnum` among those whose prefix is `newbits` longer than `prefix`."""

    @staticmethod
    def cidrsubnets(prefix: Text, newbits: Sequence[Number]) -> ListRef[Text]:
        """Subnets of `prefix`, one after another, each with a prefix longer by its item of `newbits`."""

    @staticmethod
    def coalesce(vals: Sequence[object]) -> Any:
        """The first of `vals` that is neither null nor an empty string."""

    @staticmethod
    def coalescelist(vals: Sequence[object]) -> ListRef[Any]:
        """The first of the lists in `vals` that is not empty."""

    @staticmethod
    def compact(list: object) -> ListRef[Text]:
        """The strings of `list` that are neither null nor empty."""

    @staticmethod
    def concat(seqs: Sequence[object]) -> ListRef[Any]:
        """The items of all the lists in `seqs`, in order."""

    @staticmethod
    def contains(list: object, value: object) -> BoolRef:
        """Whether `value` is an item of the list or set."""

    @staticmethod
    def csvdecode(str: Text) -> ListRef[Any]:
        """The rows of the CSV in `str`, each a map by the names in its first line."""

    @staticmethod
    def dirname(path: Text) -> Text:
        """`path` without its last part."""

    @staticmethod
    def distinct(list: object) -> ListRef[Any]:
        """`list` with only the first of each repeated item."""

    @staticmethod
    def element(list: object, index: Number) -> Any:
        """The item of `list` at `index`, which wraps round at the end."""

    @staticmethod
    def endswith(str: Text, suffix: Text) -> BoolRef:
        """Whether `str` ends with `suffix`."""

    @staticmethod
    def ephemeralasnull(value: object) -> Any:
        """`value` with null in place of each part that is ephemeral."""

    @staticmethod
    def file(path: Text) -> Text:
        """The UTF-8 text of the file at `path`, which must exist before the run."""

    @staticmethod
    def filebase64(path: Text) -> Text:
        """The bytes of the file at `path`, in base64."""

    @staticmethod
    def filebase64sha256(path: Text) -> Text:
        """The SHA-256 of the file at `path`, in base64."""

    @staticmethod
    def filebase64sha512(path: Text) -> Text:
        """The SHA-512 of the file at `path`, in base64."""

    @staticmethod
    def fileexists(path: Text) -> BoolRef:
        """Whether there is a file at `path`."""

    @staticmethod
    def filemd5(path: Text) -> Text:
        """The MD5 of the file at `path`, in hexadecimal."""

    @staticmethod
    def fileset(path: Text, pattern: Text) -> Any:
        """The set of the files below `path` whose relative names match the glob `pattern`."""

    @staticmethod
    def filesha1(path: Text) -> Text:
        """The SHA-1 of the file at `path`, in hexadecimal."""

    @staticmethod
    def filesha256(path: Text) -> Text:
        """The SHA-256 of the file at `path`, in hexadecimal."""

    @staticmethod
    def filesha512(path: Text) -> Text:
        """The SHA-512 of the file at `path`, in hexadecimal."""

    @staticmethod
    def flatten(list: object) -> ListRef[Any]:
        """`list` with each list inside it, however deep, replaced by its items."""

    @staticmethod
    def floor(num: Number) -> float:
        """The greatest whole number that is not above `num`."""

    @staticmethod
    def format(format: Text, args: Sequence[object]) -> Text:
        """`format` with `args` filled in, as by printf: `Fn.format("%s-%03d", [name, n])`."""

    @staticmethod
    def formatdate(format: Text, time: Text) -> Text:
        """The RFC 3339 `time`, written by a `format` such as "YYYY-MM-DD"."""

    @staticmethod
    def formatlist(format: Text, args: Sequence[object]) -> ListRef[Text]:
        """One `format` result for each place in the lists among `args`. Other arguments are repeated."""

    @staticmethod
    def indent(spaces: Number, str: Text) -> Text:
        """`str` with that many `spaces` before every line but the first."""

    @staticmethod
    def index(list: object, value: object) -> float:
        """The first place of `value` in `list`. The engine fails if it is not there."""

    @staticmethod
    def issensitive(value: object) -> BoolRef:
        """Whether `value` is marked sensitive."""

    @staticmethod
    def jsondecode(str: Text) -> Any:
        """The value that the JSON in `str` holds."""

    @staticmethod
    def jsonencode(val: object) -> Text:
        """`val` as JSON, with sorted keys and no spaces."""

    @staticmethod
    def keys(input_map: object) -> ListRef[Text]:
        """The keys of `input_map`, sorted."""

    @staticmethod
    def length_of(value: object) -> float:
        """The number of items in a collection, or of characters in a string."""

    @staticmethod
    def log(num: Number, base: Number) -> float:
        """The logarithm of `num` to `base`."""

    @staticmethod
    def lower(str: Text) -> Text:
        """`str` in lower case."""

    @staticmethod
    def matchkeys(values: object, keys: object, searchset: object) -> ListRef[Any]:
        """The items of `values` whose partner at the same place in `keys` is in `searchset`."""

    @staticmethod
    def max(numbers: Sequence[Number]) -> float:
        """The greatest of `numbers`."""

    @staticmethod
    def md5(str: Text) -> Text:
        """The MD5 of `str`, in hexadecimal."""

    @staticmethod
    def merge(maps: Sequence[object]) -> MapRef[Any]:
        """One map with the entries of all `maps`. A later one wins."""

    @staticmethod
    def min(numbers: Sequence[Number]) -> float:
        """The least of `numbers`."""

    @staticmethod
    def nonsensitive(value: object) -> Any:
        """`value` without its sensitive mark, so that plans and outputs show it."""

    @staticmethod
    def one(list: object) -> Any:
        """The only item of `list`, or null if it is empty. The engine fails if there are more."""

    @staticmethod
    def parseint(number: object, base: Number) -> float:
        """The whole number that the string `number` spells in `base`."""

    @staticmethod
    def pathexpand(path: Text) -> Text:
        """`path` with the home folder in place of a leading `~`."""

    @staticmethod
    def plantimestamp() -> Text:
        """The time of the plan, in RFC 3339 form."""

    @staticmethod
    def pow(num: Number, power: Number) -> float:
        """`num` raised to `power`."""

    @staticmethod
    def regex(pattern: Text, str: Text) -> Any:
        """The first match of the RE2 `pattern` in `str`: its text, or a list or map of its groups."""

    @staticmethod
    def regexall(pattern: Text, str: Text) -> ListRef[Any]:
        """Every match of the RE2 `pattern` in `str`, each as `regex` gives it."""

    @staticmethod
    def replace(str: Text, substr: Text, replace: Text) -> Text:
        """`str` with `replace` for every `substr`, which is a pattern if it is written as /pattern/."""

    @staticmethod
    def reverse(list: object) -> ListRef[Any]:
        """`list` from last to first."""

    @staticmethod
    def rsadecrypt(ciphertext: Text, privatekey: Text) -> Text:
        """The text in the base64 `ciphertext`, decrypted with the PEM `privatekey`."""

    @staticmethod
    def sensitive(value: object) -> Any:
        """`value` marked so that plans and outputs hide it. State still holds it."""

    @staticmethod
    def setintersection(first_set: object, other_sets: Sequence[object]) -> Any:
        """The set of the items that are in `first_set` and in all of `other_sets`."""

    @staticmethod
    def setproduct(sets: Sequence[object]) -> Any:
        """Every way to take one item from each of `sets`."""

    @staticmethod
    def setsubtract(a: object, b: object) -> Any:
        """The set of the items of `a` that are not in `b`."""

    @staticmethod
    def setunion(first_set: object, other_sets: Sequence[object]) -> Any:
        """The set of the items that are in `first_set` or in any of `other_sets`."""

    @staticmethod
    def sha1(str: Text) -> Text:
        """The SHA-1 of `str`, in hexadecimal."""

    @staticmethod
    def sha256(str: Text) -> Text:
        """The SHA-256 of `str`, in hexadecimal."""

    @staticmethod
    def sha512(str: Text) -> Text:
        """The SHA-512 of `str`, in hexadecimal."""

    @staticmethod
    def signum(num: Number) -> float:
        """-1, 0 or 1, by the sign of `num`."""

    @staticmethod
    def slice(list: object, start_index: Number, end_index: Number) -> ListRef[Any]:
        """The items of `list` from `start_index` up to, but without, `end_index`."""

    @staticmethod
    def sort(list: object) -> ListRef[Text]:
        """The items of `list` as strings, in order. So "10" comes before "9"."""

    @staticmethod
    def split(separator: Text, str: Text) -> ListRef[Text]:
        """The parts of `str` between each `separator`."""

    @staticmethod
    def startswith(str: Text, prefix: Text) -> BoolRef:
        """Whether `str` starts with `prefix`."""

    @staticmethod
    def strcontains(str: Text, substr: Text) -> BoolRef:
        """Whether `substr` occurs in `str`."""

    @staticmethod
    def strrev(str: Text) -> Text:
        """`str` from its last character to its first."""

    @staticmethod
    def substr(str: Text, offset: Number, length: Number) -> Text:
        """At most `length` characters of `str`, from `offset`. A length of -1 takes the rest."""

    @staticmethod
    def sum(list: object) -> float:
        """The total of the numbers in `list`, which must not be empty."""

    @staticmethod
    def templatefile(path: Text, vars: object) -> Text:
        """The template in the file at `path`, filled from the map `vars`."""

    @staticmethod
    def templatestring(template: Text, vars: object) -> Text:
        """The `template`, which must be a reference to a string, filled from the map `vars`."""

    @staticmethod
    def textdecodebase64(source: Text, encoding: Text) -> Text:
        """The text that the base64 in `source` holds, in an `encoding` such as "UTF-16LE"."""

    @staticmethod
    def textencodebase64(str: Text, encoding: Text) -> Text:
        """The bytes of `str` in an `encoding` such as "UTF-16LE", in base64."""

    @staticmethod
    def timeadd(timestamp: Text, duration: Text) -> Text:
        """The RFC 3339 `timestamp`, later by a `duration` such as "1h30m"."""

    @staticmethod
    def timecmp(timestamp_a: Text, timestamp_b: Text) -> float:
        """-1, 0 or 1, as `timestamp_a` is before, at or after `timestamp_b`."""

    @staticmethod
    def timestamp() -> Text:
        """The time of the apply, in RFC 3339 form. What uses it changes in every run."""

    @staticmethod
    def title(str: Text) -> Text:
        """`str` with a capital at the start of each word."""

    @staticmethod
    def tobool(v: object) -> BoolRef:
        """`v`, which is a bool, "true", "false" or null, as a bool."""

    @staticmethod
    def tolist(v: object) -> ListRef[Any]:
        """`v` as a list, its items converted to one type."""

    @staticmethod
    def tomap(v: object) -> MapRef[Any]:
        """`v` as a map, its values converted to one type."""

    @staticmethod
    def tonumber(v: object) -> float:
        """`v`, which is a number, its decimal text or null, as a number."""

    @staticmethod
    def toset(v: object) -> Any:
        """`v` as a set: no order, no repeats, and items of one type."""

    @staticmethod
    def tostring(v: object) -> Text:
        """`v`, which is a string, number, bool or null, as a string."""

    @staticmethod
    def transpose(values: object) -> MapRef[Any]:
        """A map of lists of strings, with its keys and its strings in each other's place."""

    @staticmethod
    def trim(str: Text, cutset: Text) -> Text:
        """`str` without any of the characters in `cutset` at either end."""

    @staticmethod
    def trimprefix(str: Text, prefix: Text) -> Text:
        """`str` without `prefix`, if it starts with it."""

    @staticmethod
    def trimspace(str: Text) -> Text:
        """`str` without white space at either end."""

    @staticmethod
    def trimsuffix(str: Text, suffix: Text) -> Text:
        """`str` without `suffix`, if it ends with it."""

    @staticmethod
    def try_(expressions: Sequence[object]) -> Any:
        """The first of `expressions` that the engine can evaluate without an error."""

    @staticmethod
    def upper(str: Text) -> Text:
        """`str` in upper case."""

    @staticmethod
    def urldecode(str: Text) -> Text:
        """Undoes `urlencode`. OpenTofu only."""

    @staticmethod
    def urlencode(str: Text) -> Text:
        """`str` escaped for the query of a URL."""

    @staticmethod
    def uuid() -> Text:
        """A random UUID. What uses it changes in every run."""

    @staticmethod
    def uuidv5(namespace: Text, name: Text) -> Text:
        """The UUID of `name` in a `namespace`: "dns", "url", "oid", "x500" or a UUID."""

    @staticmethod
    def values(mapping: object) -> ListRef[Any]:
        """The values of `mapping`, in the order of its sorted keys."""

    @staticmethod
    def yamldecode(src: Text) -> Any:
        """The value that the YAML in `src` holds."""

    @staticmethod
    def yamlencode(value: object) -> Text:
        """`value` as YAML, with sorted keys and quoted strings."""

    @staticmethod
    def zipmap(keys: object, values: object) -> MapRef[Any]:
        """A map from each of `keys` to the item at the same place in `values`."""
