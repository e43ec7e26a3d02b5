import pytest


@pytest.fixture(scope="session")
def bindings_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(autouse=True)
def _private_cache(monkeypatch, bindings_cache):
    monkeypatch.setenv("TERRALOOM_CACHE_DIR", str(bindings_cache))
