import os
import socket
import sys
from pathlib import Path
from unittest.mock import patch

import pytest

from tests.release.stored import NEWEST


@pytest.fixture
def release():
    """The release whose files `released` lays out. A test may be parametrised by it."""
    return NEWEST


@pytest.fixture
def released(release, tmp_path, monkeypatch):
    """A working folder as the release left it, with `data/` as the data folder and `home/` as the home."""
    monkeypatch.chdir(release.unpack(tmp_path))
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path / "home"))
    # A stored command names `python`.
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return tmp_path


@pytest.fixture(autouse=True)
def isolated(monkeypatch):
    """Lets nothing connect, and forgets the user's modules and the variables that options set."""
    monkeypatch.setattr(socket.socket, "connect", lambda _, address: pytest.fail(f"connects to {address}"))
    with patch.dict(os.environ):
        yield
    for file in NEWEST.fixtures.glob("own_*.py"):
        sys.modules.pop(file.stem, None)
