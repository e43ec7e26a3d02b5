"""List, hash, copy and archive an asset. Paths in state hold the hashes: they are CDKTF's."""

from __future__ import annotations

import os
import re
import shutil
import stat
from collections.abc import Sequence
from hashlib import file_digest, md5
from typing import Any, NamedTuple

from terraloom.errors import LimitError, SynthesisError

MOST_FILES = 1_000_000


class Entry(NamedTuple):
    """One file, folder or link."""

    name: str  # below the top, with "/"; empty for the top itself
    path: str
    mode: int
    size: int


def list_tree(
    top: str, prefix: str = "", exclude: Sequence[str] = (), *, as_it_is: bool = False
) -> list[Entry]:
    """Everything at and below `top`, parents first and sorted, but for what the globs `exclude`.

    Unless it is wanted `as_it_is`, the list makes a copy that is whole and the same on every checkout: a link
    that leaves `top` is followed, bytecode is left out, and no mode lets others write, whatever the umask.
    """
    excluded = _pattern([*exclude, *(() if as_it_is else ["__pycache__"])])
    status, mask, inside = os.stat(top), ~0 if as_it_is else ~0o022, os.path.join(os.path.realpath(top), "")
    # With each entry: its path from the top, and the folders that links have led through on the way to it.
    pending: list[tuple[Entry, str, tuple[str, ...]]] = [
        (Entry(prefix, top, status.st_mode & mask, status.st_size), "", ())
    ]
    entries = []
    while pending:
        entry, below, through = pending.pop()
        entries.append(entry)
        if len(entries) > MOST_FILES:
            raise LimitError(f"the folder holds over {MOST_FILES:,} files.", "Name a smaller folder.")
        if stat.S_ISDIR(entry.mode):
            for child in sorted(os.scandir(entry.path), key=lambda child: child.name, reverse=True):
                path, route = below + child.name, through
                if excluded and excluded.fullmatch(path + "/" * child.is_dir()):
                    continue
                is_followed = (
                    not as_it_is and child.is_symlink() and (bool(through) or _leaves(child, path, inside))
                )
                if is_followed:
                    route = (*through, _destination(child, (inside, *through)))
                status = child.stat(follow_symlinks=is_followed)
                mode = status.st_mode if stat.S_ISLNK(status.st_mode) else status.st_mode & mask
                name = f"{entry.name}/{child.name}" if entry.name else child.name
                pending.append((Entry(name, child.path, mode, status.st_size), f"{path}/", route))
        elif not stat.S_ISREG(entry.mode) and not stat.S_ISLNK(entry.mode):
            raise SynthesisError(f"{entry.path} is not a file, a folder or a link.", "Move it away.")
    return entries


def _leaves(link: os.DirEntry[str], path: str, inside: str) -> bool:
    written = os.readlink(link.path)
    climbs_out = os.path.normpath(os.path.join(os.path.dirname(path), written)).split(os.sep)[0] == ".."
    return (
        os.path.isabs(written)
        or climbs_out
        or not os.path.join(os.path.realpath(link.path), "").startswith(inside)
    )


def _destination(link: os.DirEntry[str], around: Sequence[str]) -> str:
    hint = "Mend or remove the link, or leave it out with exclude=."
    if not os.path.exists(link.path):
        raise SynthesisError(f"the link {link.path} leads nowhere.", hint)
    destination = os.path.join(os.path.realpath(link.path), "")
    if any(
        folder.startswith(destination)
        for folder in (*around, os.path.realpath(os.path.dirname(link.path)) + os.sep)
    ):
        raise SynthesisError(f"the link {link.path} leads to a folder around itself.", hint)
    return destination


def _pattern(globs: Sequence[str]) -> re.Pattern[str] | None:
    """As in .gitignore: a slash within a glob ties it to the top, and one at its end to folders."""
    wild = {"**/": "(?:.*/)?", "**": ".+", "*": "[^/]*", "?": "[^/]"}

    def translated(found: re.Match[str]) -> str:
        if found[1]:
            return "[" + re.sub(r"^!", "^", re.sub(r"[\\[&~|]", r"\\\g<0>", found[1])) + "]"
        return wild.get(found[0]) or re.escape(found[0])

    either = [
        ("" if "/" in glob.rstrip("/") else "(?:.*/)?")
        + re.sub(r"(?s)\*\*/?|\[([^]]+)\]|.", translated, glob.removeprefix("./").strip("/"))
        + ("/" if glob.endswith("/") else "/?")
        for glob in globs
    ]
    try:
        return re.compile("|".join(either), re.DOTALL) if either else None
    except re.error as error:
        raise SynthesisError(
            f"a glob in exclude= is not valid: {error.msg}.", "Write a plain [ as [[]."
        ) from None


def content_hash(entries: list[Entry]) -> str:
    """Of the files' bytes alone, and of where links point."""
    content, links = md5(usedforsecurity=False), []
    for entry in entries:
        if stat.S_ISLNK(entry.mode):
            links.append(f"{entry.name}\0{os.readlink(entry.path)}\0")
        elif stat.S_ISREG(entry.mode):
            _feed(content, entry.path)
    if links:
        of_links = md5(os.fsencode("".join(links)), usedforsecurity=False).hexdigest()
        both = f"cdktn/asset-hash/symlinks/v1\0{content.hexdigest()}{of_links}"
        content = md5(both.encode(), usedforsecurity=False)
    return content.hexdigest().upper()


def canonical_hash(entries: list[Entry], with_folders: bool) -> str:
    """Of names and permissions too."""
    digest = md5(usedforsecurity=False)
    for name, path, mode, size in entries:
        if stat.S_ISLNK(mode):
            target = os.fsencode(os.readlink(path))
            digest.update(os.fsencode(f"L {stat.S_IMODE(mode):o} {name}\0{len(target)}\0") + target)
        elif stat.S_ISREG(mode):
            digest.update(os.fsencode(f"F {stat.S_IMODE(mode):o} {name}\0{size}\0"))
            _feed(digest, path)
        elif name and with_folders:
            digest.update(os.fsencode(f"D {name}\0"))
    return digest.hexdigest().upper()


def _feed(digest: Any, path: str) -> None:
    with open(path, "rb", buffering=0) as file:
        while chunk := file.read(1 << 18):
            digest.update(chunk)


def copy_entry(entry: Entry, target: str) -> None:
    """Make a file, folder or link like this one at `target`."""
    if stat.S_ISDIR(entry.mode):
        os.makedirs(target, exist_ok=True)
    elif stat.S_ISLNK(entry.mode):
        os.symlink(os.readlink(entry.path), target)
    else:
        shutil.copyfile(entry.path, target)
        os.chmod(target, stat.S_IMODE(entry.mode))


def write_archive(entries: list[Entry], target: str) -> None:
    """The same files give the same bytes: a fixed order and date, and no owner."""
    import zipfile

    with zipfile.ZipFile(target, "w") as archive:
        for name, path, mode, size in entries:
            if stat.S_ISDIR(mode):
                continue
            member = zipfile.ZipInfo(name)
            member.create_system, member.external_attr, member.file_size = 3, mode << 16, size
            if stat.S_ISLNK(mode):
                archive.writestr(member, os.fsencode(os.readlink(path)))
                continue
            member.compress_type = zipfile.ZIP_DEFLATED
            with open(path, "rb") as source, archive.open(member, "w") as packed:
                shutil.copyfileobj(source, packed)


def archive_members(path: str | os.PathLike[str]) -> dict[str, tuple[bytes, int]] | None:
    """The digest and the execute bits of each file in a zip, whatever packed it. None if it is no zip."""
    import zipfile

    members = {}
    try:
        with zipfile.ZipFile(path) as archive:
            for each in (each for each in archive.infolist() if not each.is_dir()):
                with archive.open(each) as file:
                    digest = file_digest(file, "sha256").digest()  # type: ignore[call-overload]
                members[each.filename] = digest, each.external_attr >> 16 & 0o111
    except zipfile.BadZipFile:
        return None
    return members
