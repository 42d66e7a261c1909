from pathlib import Path

import pytest

from tests.damage import DAMAGES, cut, overwrite
from vlnviz.storage.cache import cached

VALUE = {"a": b"nested bytes, which no decoder checks" * 9}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("VLNVIZ_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def ask(builds):
    return cached("kind-1", "key", dict[str, bytes], lambda: builds.append(1) or VALUE)


@pytest.mark.parametrize("damage", DAMAGES)
def test_damage_at_any_byte_makes_the_entry_again_and_only_once(folder, damage):
    ask([])
    (entry,) = folder.glob("kind-1/*")
    for at in range(entry.stat().st_size):
        damage(entry, at)
        assert (ask(builds := []), ask(builds), builds) == (VALUE, VALUE, [1])


@pytest.mark.parametrize("damage", [overwrite, cut])
def test_a_run_is_the_same_after_its_scenes_are_damaged(cli, tiny_data, folder, tmp_path, damage):
    def run():
        done = cli("run", "--data", tiny_data, "--agent", "envdrop-mini", "--out", tmp_path / "run.json")
        assert done.code == 0
        return (tmp_path / "run.json").read_bytes(), {it: it.read_bytes() for it in folder.glob("scenes-*/*")}

    before = run()
    assert before[1]
    for entry in before[1]:
        damage(entry)
    assert run() == before


def test_an_entry_that_windows_will_not_replace_fails_nothing(folder, monkeypatch, caplog):
    def refuse(scratch, target):
        target.write_bytes(scratch.read_bytes())  # another worker was first, and is reading it
        raise PermissionError(13, "Access is denied")

    monkeypatch.setattr(Path, "replace", refuse)
    assert ask([]) == VALUE and not caplog.text and len(list(folder.glob("kind-1/*"))) == 1


def test_a_cache_that_cannot_be_written_warns_once(folder, caplog):
    folder.touch()
    assert ask([]) == ask([]) == VALUE
    assert caplog.text.count("set VLNVIZ_CACHE") == 1
