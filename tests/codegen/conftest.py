import sys

import pytest
from schema_documents import EVERY_SHAPE, save

from terraloom.codegen import generate_from_file


@pytest.fixture
def importable(tmp_path, monkeypatch):
    """The folder of a package called `made`, which is forgotten after the test."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("TERRALOOM_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    yield tmp_path / "made"
    for name in [name for name in sys.modules if name.partition(".")[0] == "made"]:
        del sys.modules[name]


@pytest.fixture
def acme(importable):
    generate_from_file(save(importable.parent, EVERY_SHAPE), importable)
    return importable / "acme"
