import pytest
from cli_support import Sandbox
from postgres import database, postgres  # noqa: F401


@pytest.fixture
def box(tmp_path):
    """A project on OpenTofu, in a folder with an awkward name."""
    return Sandbox(tmp_path / "my prójèct")


@pytest.fixture
def each_box(tmp_path, engine):
    """A project on each engine in turn."""
    return Sandbox(tmp_path / "my prójèct", engine)


@pytest.fixture(params=["tofu", pytest.param("terraform", marks=pytest.mark.slow)])
def either_box(tmp_path, request):
    """The same, for what hardly depends on the engine: the second waits for the slow tests."""
    return Sandbox(tmp_path / "my prójèct", request.param)
