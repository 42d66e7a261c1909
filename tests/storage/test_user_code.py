import sys
from importlib import invalidate_caches

import pytest

from vlnviz.storage.user_code import code_fingerprint, own_files


@pytest.fixture
def project(tmp_path, monkeypatch):
    files = {
        "mine_main": "import json, numpy, vlnviz, mine_near\ndef act():\n    from mine_pack.deep import late",
        "mine_near": "import mine_main",
        "mine_pack/deep": "from . import beside\nfrom .nowhere import nothing",
        "mine_pack/beside": "",
        "mine_unused": "",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / f"{name}.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    invalidate_caches()
    yield tmp_path
    for name in [name for name in sys.modules if name.startswith("mine_")]:
        del sys.modules[name]


def test_own_files_are_all_that_a_module_imports_but_libraries(project):
    found = [file.relative_to(project).as_posix() for file in own_files("mine_main")]
    assert found == ["mine_main.py", "mine_near.py", "mine_pack/beside.py", "mine_pack/deep.py"]


CELL = """
import re, numpy
WORDS, WEIGHTS, PATTERN = {"left", "right"}, numpy.zeros(3), re.compile("a")
def helper(text): return [word for word in text.split() if word in WORDS]
class Mine:
    def act(self, seen, most=2): return helper(seen)[:most], WEIGHTS, PATTERN
"""


def defined(cell):
    exec(cell, names := {"__name__": "__main__"})
    return code_fingerprint(names["Mine"])


@pytest.mark.parametrize(
    "change",
    [
        ('"right"', '"back"'),
        ("zeros", "ones"),
        ("word in WORDS", "word not in WORDS"),
        ("=2", "=3"),
        ('"a"', '"b"'),
    ],
)
def test_a_notebooks_code_changes_its_fingerprint_with_all_that_it_uses(change):
    assert defined(CELL) == defined(f"\n\nunused = 1\n{CELL}") != defined(CELL.replace(*change))
