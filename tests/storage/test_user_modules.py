import sys
from importlib import import_module, invalidate_caches

import pytest

from vlnviz.storage.user_modules import is_held, load_target, source_files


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


def test_source_files_are_all_that_a_module_imports_but_libraries(project):
    found = [file.relative_to(project).as_posix() for file in source_files("mine_main")]
    assert found == ["mine_main.py", "mine_near.py", "mine_pack/beside.py", "mine_pack/deep.py"]


def test_an_edit_reaches_the_modules_that_import_the_edited_one(project):
    (project / "mine_top.py").write_text("from mine_middle import value")
    (project / "mine_middle.py").write_text("from mine_bottom import value")
    for value in (1, 2, 3):  # within a second and of one size, which Python's bytecode cannot tell apart
        (project / "mine_bottom.py").write_text(f"value = {value}")
        assert load_target("Agent", "mine_top:value") == value
    assert not is_held("mine_top")


def test_a_module_that_the_program_imported_is_left_as_it_is(project):
    (project / "mine_own.py").write_text("value = 1")
    invalidate_caches()
    import_module("mine_own").value = 2
    (project / "mine_own.py").write_text("value = 30")
    assert load_target("Agent", "mine_own:value") == 2 and is_held("mine_own")
