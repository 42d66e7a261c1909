import pytest

from tests.release.stored import FIRST


@pytest.fixture
def released(tmp_path, monkeypatch):
    """A working folder as the release left it, with `data/` as the data folder and `home/` as the home."""
    monkeypatch.chdir(FIRST.unpack(tmp_path))
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path / "home"))
    return tmp_path
