"""What a program sees of a check: a refusal that names the `Fn` for the job, or else nothing."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from terraloom.errors import UnknownValueError
from terraloom.expr import unknowns

# The first refusal, which ends the run even if the program catches it.
raised: list[UnknownValueError] = []

_FOLDER = os.path.dirname(__file__) + os.sep
_CHOOSE = "and Fn.conditional to choose by the result."
# By an operation's name, or else by its module's.
_WAYS_OUT = {
    name: way_out
    for names, way_out in {
        "compare it|match it|eq|ne": f"Use Op.eq or Op.neq, {_CHOOSE}",
        "search for it or in it|contains": f"Use Fn.strcontains or Fn.contains, {_CHOOSE}",
        f"{unknowns.LOOK_UP[0]}|getattr|hasattr|enum": unknowns.LOOK_UP[1],
        unknowns.TRUTH[0]: unknowns.TRUTH[1],
        "order it|bisect|heapq": "Use Fn.sort, Fn.min or Fn.max, or sort by a key that Python knows.",
        "tell which items are the same": "Use Fn.distinct, Fn.setintersection or Fn.setsubtract.",
        "cut it|shorten": "Use Fn.substr.",
        "loop over its characters": 'Use Fn.for_list over Fn.split("", text).',
        "pad or cut it|ljust|rjust|center|zfill": 'Use Fn.format, such as Fn.format("%-10s", [text]).',
        "write it to a file|write_text|open|writerow": "Have a resource write it, such as local_file.",
        "write YAML of text that holds it": "Use Fn.yamlencode, or pass that string as Fn.tostring(text).",
        "make a path of it|posixpath|ntpath|pathlib": "Use an f-string, Fn.basename or Fn.dirname.",
        "len": "Use Fn.length_of, or ask Token.is_unresolved(text) first.",
        "replace|translate|sub|subn|html": "Use Fn.replace.",
        "upper|lower|title|startswith|endswith|basename|dirname|indent|pow|log": "Use Fn.{}.",
        "strip|lstrip|rstrip": "Use Fn.trim, Fn.trimspace or Fn.trimsuffix.",
        "removeprefix|removesuffix": "Use Fn.trimprefix or Fn.trimsuffix.",
        "split|rsplit|splitlines|partition|rpartition": "Use Fn.split.",
        "encode|bytes|hashlib|base64|zlib": "Use Fn.base64encode, Fn.sha256, Fn.md5 or Fn.base64gzip.",
        "re|fnmatch|find|rfind|index|count": "Use Fn.regex, Fn.regexall, Fn.strcontains or Fn.index.",
        "math|statistics|decimal|round": "Use the reference's own operators, Fn.sum, Fn.pow or Fn.log.",
        "int|float": "Use Fn.tonumber.",
        "urllib": "Use an f-string, Fn.urlencode or Fn.regex.",
        "shlex": "Pass the value in an environment variable, or quote it with Fn.replace.",
        "json": "Use Fn.jsondecode.",
        "yaml": "Use Fn.yamldecode or Fn.yamlencode.",
        "ipaddress": "Use Fn.cidrsubnet, Fn.cidrhost or Fn.cidrnetmask.",
        "uuid": "Use Fn.uuidv5.",
    }.items()
    for name in names.split("|")
}


def refuse(what: str) -> None:
    """Refuse to do `what` to a reference. It is a phrase above, or a function's name."""
    way_out = _WAYS_OUT.get(what)
    if way_out is None:
        package, name = what.partition(".")[0], what.rpartition(".")[2]
        way_out = _WAYS_OUT.get(name) or _WAYS_OUT.get(
            package, "Have the engine do it, with a function of Fn."
        )
        way_out = way_out.replace("Fn.{}", f"Fn.{name}")
        what = what.removeprefix("builtins.")
        what = f"call .{name}() with it" if what.startswith("str.") else f"pass it to {what}()"
    try:
        unknowns.refuse(what, way_out)
    except UnknownValueError as error:
        raised[:] = raised or [error]
        raise


def unseen(ready: Callable[..., Any], afterwards: Callable[[], None] | None, *arguments: object) -> Any:
    """Make a call from here, and then its check. This package is left out of a traceback."""
    try:
        result = ready(*arguments)
    except BaseException as error:
        kept, trace = [], error.__traceback__
        while trace:
            kept += [trace] * (not trace.tb_frame.f_code.co_filename.startswith(_FOLDER))
            trace = trace.tb_next
        for each in reversed(kept):
            each.tb_next, trace = trace, each
        error.__traceback__ = trace
        raise
    if afterwards:
        afterwards()
    return result
