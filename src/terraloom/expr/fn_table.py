"""The engines' functions that need nothing but a call, under CDKTF's names for them and their parameters.

A variadic parameter takes a list. A test holds this table against both engines' own lists.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from terraloom.expr.build import call, spread
from terraloom.expr.refs import AnyRef, BoolRef, ListRef, MapRef, NumberRef, StringRef

# Parameters here are named `str` and `list`, so the types go by other names.
Text = str
Number = float


class FnGenerated:
    @staticmethod
    def abs(num: Number) -> float:
        return NumberRef(call("abs", num))

    @staticmethod
    def abspath(path: Text) -> Text:
        return StringRef(call("abspath", path))

    @staticmethod
    def alltrue(list: object) -> BoolRef:
        return BoolRef(call("alltrue", list))

    @staticmethod
    def anytrue(list: object) -> BoolRef:
        return BoolRef(call("anytrue", list))

    @staticmethod
    def base64decode(str: Text) -> Text:
        return StringRef(call("base64decode", str))

    @staticmethod
    def base64encode(str: Text) -> Text:
        return StringRef(call("base64encode", str))

    @staticmethod
    def base64gunzip(str: Text) -> Text:
        return StringRef(call("base64gunzip", str))

    @staticmethod
    def base64gzip(str: Text) -> Text:
        return StringRef(call("base64gzip", str))

    @staticmethod
    def base64sha256(str: Text) -> Text:
        return StringRef(call("base64sha256", str))

    @staticmethod
    def base64sha512(str: Text) -> Text:
        return StringRef(call("base64sha512", str))

    @staticmethod
    def basename(path: Text) -> Text:
        return StringRef(call("basename", path))

    @staticmethod
    def can(expression: object) -> BoolRef:
        return BoolRef(call("can", expression))

    @staticmethod
    def ceil(num: Number) -> float:
        return NumberRef(call("ceil", num))

    @staticmethod
    def chomp(str: Text) -> Text:
        return StringRef(call("chomp", str))

    @staticmethod
    def chunklist(list: object, size: Number) -> ListRef[Any]:
        return ListRef(call("chunklist", list, size))

    @staticmethod
    def cidrcontains(containing_prefix: Text, contained_ip_or_prefix: Text) -> BoolRef:
        return BoolRef(call("cidrcontains", containing_prefix, contained_ip_or_prefix))

    @staticmethod
    def cidrhost(prefix: Text, hostnum: Number) -> Text:
        return StringRef(call("cidrhost", prefix, hostnum))

    @staticmethod
    def cidrnetmask(prefix: Text) -> Text:
        return StringRef(call("cidrnetmask", prefix))

    @staticmethod
    def cidrsubnet(prefix: Text, newbits: Number, netnum: Number) -> Text:
        return StringRef(call("cidrsubnet", prefix, newbits, netnum))

    @staticmethod
    def cidrsubnets(prefix: Text, newbits: Sequence[Number]) -> ListRef[Text]:
        return ListRef(spread("cidrsubnets", prefix, newbits), StringRef)

    @staticmethod
    def coalesce(vals: Sequence[object]) -> Any:
        return AnyRef(spread("coalesce", vals))

    @staticmethod
    def coalescelist(vals: Sequence[object]) -> ListRef[Any]:
        return ListRef(spread("coalescelist", vals))

    @staticmethod
    def compact(list: object) -> ListRef[Text]:
        return ListRef(call("compact", list), StringRef)

    @staticmethod
    def concat(seqs: Sequence[object]) -> ListRef[Any]:
        return ListRef(spread("concat", seqs))

    @staticmethod
    def contains(list: object, value: object) -> BoolRef:
        return BoolRef(call("contains", list, value))

    @staticmethod
    def csvdecode(str: Text) -> ListRef[Any]:
        return ListRef(call("csvdecode", str))

    @staticmethod
    def dirname(path: Text) -> Text:
        return StringRef(call("dirname", path))

    @staticmethod
    def distinct(list: object) -> ListRef[Any]:
        return ListRef(call("distinct", list))

    @staticmethod
    def element(list: object, index: Number) -> Any:
        return AnyRef(call("element", list, index))

    @staticmethod
    def endswith(str: Text, suffix: Text) -> BoolRef:
        return BoolRef(call("endswith", str, suffix))

    @staticmethod
    def ephemeralasnull(value: object) -> Any:
        return AnyRef(call("ephemeralasnull", value))

    @staticmethod
    def file(path: Text) -> Text:
        return StringRef(call("file", path))

    @staticmethod
    def filebase64(path: Text) -> Text:
        return StringRef(call("filebase64", path))

    @staticmethod
    def filebase64sha256(path: Text) -> Text:
        return StringRef(call("filebase64sha256", path))

    @staticmethod
    def filebase64sha512(path: Text) -> Text:
        return StringRef(call("filebase64sha512", path))

    @staticmethod
    def fileexists(path: Text) -> BoolRef:
        return BoolRef(call("fileexists", path))

    @staticmethod
    def filemd5(path: Text) -> Text:
        return StringRef(call("filemd5", path))

    @staticmethod
    def fileset(path: Text, pattern: Text) -> Any:
        return AnyRef(call("fileset", path, pattern))

    @staticmethod
    def filesha1(path: Text) -> Text:
        return StringRef(call("filesha1", path))

    @staticmethod
    def filesha256(path: Text) -> Text:
        return StringRef(call("filesha256", path))

    @staticmethod
    def filesha512(path: Text) -> Text:
        return StringRef(call("filesha512", path))

    @staticmethod
    def flatten(list: object) -> ListRef[Any]:
        return ListRef(call("flatten", list))

    @staticmethod
    def floor(num: Number) -> float:
        return NumberRef(call("floor", num))

    @staticmethod
    def format(format: Text, args: Sequence[object]) -> Text:
        return StringRef(spread("format", format, args))

    @staticmethod
    def formatdate(format: Text, time: Text) -> Text:
        return StringRef(call("formatdate", format, time))

    @staticmethod
    def formatlist(format: Text, args: Sequence[object]) -> ListRef[Text]:
        return ListRef(spread("formatlist", format, args), StringRef)

    @staticmethod
    def indent(spaces: Number, str: Text) -> Text:
        return StringRef(call("indent", spaces, str))

    @staticmethod
    def index(list: object, value: object) -> float:
        return NumberRef(call("index", list, value))

    @staticmethod
    def issensitive(value: object) -> BoolRef:
        return BoolRef(call("issensitive", value))

    @staticmethod
    def jsondecode(str: Text) -> Any:
        return AnyRef(call("jsondecode", str))

    @staticmethod
    def jsonencode(val: object) -> Text:
        return StringRef(call("jsonencode", val))

    @staticmethod
    def keys(input_map: object) -> ListRef[Text]:
        return ListRef(call("keys", input_map), StringRef)

    @staticmethod
    def length_of(value: object) -> float:
        return NumberRef(call("length", value))

    @staticmethod
    def log(num: Number, base: Number) -> float:
        return NumberRef(call("log", num, base))

    @staticmethod
    def lower(str: Text) -> Text:
        return StringRef(call("lower", str))

    @staticmethod
    def matchkeys(values: object, keys: object, searchset: object) -> ListRef[Any]:
        return ListRef(call("matchkeys", values, keys, searchset))

    @staticmethod
    def max(numbers: Sequence[Number]) -> float:
        return NumberRef(spread("max", numbers))

    @staticmethod
    def md5(str: Text) -> Text:
        return StringRef(call("md5", str))

    @staticmethod
    def merge(maps: Sequence[object]) -> MapRef[Any]:
        return MapRef(spread("merge", maps))

    @staticmethod
    def min(numbers: Sequence[Number]) -> float:
        return NumberRef(spread("min", numbers))

    @staticmethod
    def nonsensitive(value: object) -> Any:
        return AnyRef(call("nonsensitive", value))

    @staticmethod
    def one(list: object) -> Any:
        return AnyRef(call("one", list))

    @staticmethod
    def parseint(number: object, base: Number) -> float:
        return NumberRef(call("parseint", number, base))

    @staticmethod
    def pathexpand(path: Text) -> Text:
        return StringRef(call("pathexpand", path))

    @staticmethod
    def plantimestamp() -> Text:
        return StringRef(call("plantimestamp"))

    @staticmethod
    def pow(num: Number, power: Number) -> float:
        return NumberRef(call("pow", num, power))

    @staticmethod
    def regex(pattern: Text, str: Text) -> Any:
        return AnyRef(call("regex", pattern, str))

    @staticmethod
    def regexall(pattern: Text, str: Text) -> ListRef[Any]:
        return ListRef(call("regexall", pattern, str))

    @staticmethod
    def replace(str: Text, substr: Text, replace: Text) -> Text:
        return StringRef(call("replace", str, substr, replace))

    @staticmethod
    def reverse(list: object) -> ListRef[Any]:
        return ListRef(call("reverse", list))

    @staticmethod
    def rsadecrypt(ciphertext: Text, privatekey: Text) -> Text:
        return StringRef(call("rsadecrypt", ciphertext, privatekey))

    @staticmethod
    def sensitive(value: object) -> Any:
        return AnyRef(call("sensitive", value))

    @staticmethod
    def setintersection(first_set: object, other_sets: Sequence[object]) -> Any:
        return AnyRef(spread("setintersection", first_set, other_sets))

    @staticmethod
    def setproduct(sets: Sequence[object]) -> Any:
        return AnyRef(spread("setproduct", sets))

    @staticmethod
    def setsubtract(a: object, b: object) -> Any:
        return AnyRef(call("setsubtract", a, b))

    @staticmethod
    def setunion(first_set: object, other_sets: Sequence[object]) -> Any:
        return AnyRef(spread("setunion", first_set, other_sets))

    @staticmethod
    def sha1(str: Text) -> Text:
        return StringRef(call("sha1", str))

    @staticmethod
    def sha256(str: Text) -> Text:
        return StringRef(call("sha256", str))

    @staticmethod
    def sha512(str: Text) -> Text:
        return StringRef(call("sha512", str))

    @staticmethod
    def signum(num: Number) -> float:
        return NumberRef(call("signum", num))

    @staticmethod
    def slice(list: object, start_index: Number, end_index: Number) -> ListRef[Any]:
        return ListRef(call("slice", list, start_index, end_index))

    @staticmethod
    def sort(list: object) -> ListRef[Text]:
        return ListRef(call("sort", list), StringRef)

    @staticmethod
    def split(separator: Text, str: Text) -> ListRef[Text]:
        return ListRef(call("split", separator, str), StringRef)

    @staticmethod
    def startswith(str: Text, prefix: Text) -> BoolRef:
        return BoolRef(call("startswith", str, prefix))

    @staticmethod
    def strcontains(str: Text, substr: Text) -> BoolRef:
        return BoolRef(call("strcontains", str, substr))

    @staticmethod
    def strrev(str: Text) -> Text:
        return StringRef(call("strrev", str))

    @staticmethod
    def substr(str: Text, offset: Number, length: Number) -> Text:
        return StringRef(call("substr", str, offset, length))

    @staticmethod
    def sum(list: object) -> float:
        return NumberRef(call("sum", list))

    @staticmethod
    def templatefile(path: Text, vars: object) -> Text:
        return StringRef(call("templatefile", path, vars))

    @staticmethod
    def templatestring(template: Text, vars: object) -> Text:
        return StringRef(call("templatestring", template, vars))

    @staticmethod
    def textdecodebase64(source: Text, encoding: Text) -> Text:
        return StringRef(call("textdecodebase64", source, encoding))

    @staticmethod
    def textencodebase64(str: Text, encoding: Text) -> Text:
        return StringRef(call("textencodebase64", str, encoding))

    @staticmethod
    def timeadd(timestamp: Text, duration: Text) -> Text:
        return StringRef(call("timeadd", timestamp, duration))

    @staticmethod
    def timecmp(timestamp_a: Text, timestamp_b: Text) -> float:
        return NumberRef(call("timecmp", timestamp_a, timestamp_b))

    @staticmethod
    def timestamp() -> Text:
        return StringRef(call("timestamp"))

    @staticmethod
    def title(str: Text) -> Text:
        return StringRef(call("title", str))

    @staticmethod
    def tobool(v: object) -> BoolRef:
        return BoolRef(call("tobool", v))

    @staticmethod
    def tolist(v: object) -> ListRef[Any]:
        return ListRef(call("tolist", v))

    @staticmethod
    def tomap(v: object) -> MapRef[Any]:
        return MapRef(call("tomap", v))

    @staticmethod
    def tonumber(v: object) -> float:
        return NumberRef(call("tonumber", v))

    @staticmethod
    def toset(v: object) -> Any:
        return AnyRef(call("toset", v))

    @staticmethod
    def tostring(v: object) -> Text:
        return StringRef(call("tostring", v))

    @staticmethod
    def transpose(values: object) -> MapRef[Any]:
        return MapRef(call("transpose", values))

    @staticmethod
    def trim(str: Text, cutset: Text) -> Text:
        return StringRef(call("trim", str, cutset))

    @staticmethod
    def trimprefix(str: Text, prefix: Text) -> Text:
        return StringRef(call("trimprefix", str, prefix))

    @staticmethod
    def trimspace(str: Text) -> Text:
        return StringRef(call("trimspace", str))

    @staticmethod
    def trimsuffix(str: Text, suffix: Text) -> Text:
        return StringRef(call("trimsuffix", str, suffix))

    @staticmethod
    def try_(expressions: Sequence[object]) -> Any:
        return AnyRef(spread("try", expressions))

    @staticmethod
    def upper(str: Text) -> Text:
        return StringRef(call("upper", str))

    @staticmethod
    def urldecode(str: Text) -> Text:
        return StringRef(call("urldecode", str))

    @staticmethod
    def urlencode(str: Text) -> Text:
        return StringRef(call("urlencode", str))

    @staticmethod
    def uuid() -> Text:
        return StringRef(call("uuid"))

    @staticmethod
    def uuidv5(namespace: Text, name: Text) -> Text:
        return StringRef(call("uuidv5", namespace, name))

    @staticmethod
    def values(mapping: object) -> ListRef[Any]:
        return ListRef(call("values", mapping))

    @staticmethod
    def yamldecode(src: Text) -> Any:
        return AnyRef(call("yamldecode", src))

    @staticmethod
    def yamlencode(value: object) -> Text:
        return StringRef(call("yamlencode", value))

    @staticmethod
    def zipmap(keys: object, values: object) -> MapRef[Any]:
        return MapRef(call("zipmap", keys, values))
