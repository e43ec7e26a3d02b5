"""Where this copy of terraloom came from, for a project to require.

The name is not ours on PyPI, so a requirement by name and version would fail, or fetch a stranger's package.
"""

from __future__ import annotations

import json
from importlib.metadata import distributions
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

UNKNOWN_ORIGIN = "Add terraloom here by its URL or its folder: the name alone is not ours on PyPI."


class Origin(NamedTuple):
    """A folder, a wheel or a repository. For the last, `vcs` is such as "git", and `commit` is set."""

    url: str
    vcs: str = ""
    commit: str = ""
    subdirectory: str = ""

    @property
    def requirement(self) -> str:
        """As pip, uv and `[project]` take it."""
        url = f"{self.vcs}+{self.url}@{self.commit}" if self.vcs else self.url
        return f"terraloom @ {url}" + (f"#subdirectory={self.subdirectory}" if self.subdirectory else "")

    def table(self, *, for_poetry: bool) -> dict[str, str]:
        """As the value of `terraloom` in Poetry's tables, or else in a Pipfile's."""
        if self.vcs:
            place = {self.vcs: self.url, "rev" if for_poetry else "ref": self.commit}
        elif self.url.startswith("file:"):
            place = {"path": url2pathname(urlsplit(self.url).path)}
        else:
            place = {"url" if for_poetry else "file": self.url}
        return place | ({"subdirectory": self.subdirectory} if self.subdirectory else {})


def own_origin() -> Origin | None:
    """None if this copy was installed by its name, from an index that only its installer knows."""
    for distribution in distributions(name="terraloom"):
        if text := distribution.read_text("direct_url.json"):
            record = json.loads(text)
            vcs = record.get("vcs_info", {})
            url = _without_credentials(record["url"])
            return Origin(url, vcs.get("vcs", ""), vcs.get("commit_id", ""), record.get("subdirectory", ""))
    clone = Path(__file__).parents[4]
    return Origin(clone.as_uri()) if (clone / "hatch_build.py").is_file() else None


def _without_credentials(url: str) -> str:
    """It is to be committed. The user of an SSH address, such as `git`, is no secret."""
    parts = urlsplit(url)
    if "@" not in parts.netloc or (parts.scheme == "ssh" and parts.password is None):
        return url
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
