import random
import shutil
import sqlite3
import subprocess
import sys
import time
from functools import partial

import pytest

from tests.damage import cut, overwrite
from vlnviz.storage.errors import InputError
from vlnviz.vision.features.cache import FeatureCache

WRITER = """
import sys
from pathlib import Path
from vlnviz.vision.features.cache import FeatureCache
cache, name = FeatureCache(Path(sys.argv[1])), sys.argv[2]
for batch in range(int(sys.argv[3])):
    keys = [f"{name}/{batch}/{view}" for view in range(36)]
    cache.write({key: key.encode() * 500 for key in keys})
    assert len(cache.read(keys)) == 36
    print(batch, flush=True)
"""


def batch(name, number):
    return {(key := f"{name}/{number}/{view}"): key.encode() * 500 for view in range(36)}


def start_writer(path, name, batches):
    return subprocess.Popen([sys.executable, "-c", WRITER, path, name, str(batches)], stdout=subprocess.PIPE)


@pytest.fixture
def cache(tmp_path):
    return FeatureCache(tmp_path / "features" / "views.sqlite")


def test_the_cap_holds_and_what_is_in_use_stays(cache, monkeypatch):
    cache.cap = 600_000
    for number in range(12):
        monkeypatch.setattr(time, "time", lambda day=number: day * 86_400)
        cache.write(batch("a", number))
        assert cache.read(list(batch("a", 0))) == batch("a", 0)
        assert cache.path.stat().st_size <= cache.cap
    assert cache.read([*batch("a", 1), *batch("a", 11)]) == batch("a", 11)


def test_the_cap_comes_from_the_environment(monkeypatch):
    monkeypatch.setenv("VLNVIZ_FEATURE_CACHE_GB", "0.5")
    assert FeatureCache().cap == 2**29
    monkeypatch.setenv("VLNVIZ_FEATURE_CACHE_GB", "nan")
    with pytest.raises(InputError, match="Give a number"):
        FeatureCache()


def test_two_processes_lose_nothing(cache):
    for writer in [start_writer(cache.path, name, 15) for name in "ab"]:
        writer.communicate()
        assert writer.returncode == 0
    for wanted in (batch(name, number) for name in "ab" for number in range(15)):
        assert cache.read(list(wanted)) == wanted


def test_a_kill_keeps_finished_batches_and_no_half_one(cache):
    with start_writer(cache.path, "a", 10_000) as writer:
        for _ in range(3):
            writer.stdout.readline()
        while writer.poll() is None and not cache.path.with_name("views.sqlite-journal").exists():
            pass
        writer.kill()
        done = 3 + len(writer.stdout.readlines())
    for number in range(done):
        assert cache.read(list(batch("a", number))) == batch("a", number)
    assert cache.read(list(batch("a", done))) in ({}, batch("a", done))
    cache.write(batch("b", 0))
    assert cache.read(list(batch("b", 0))) == batch("b", 0)


def test_a_full_disk_gets_a_warning_and_loses_nothing(cache, monkeypatch, caplog):
    cache.write(batch("a", 0))
    connect = sqlite3.connect

    def connect_to_full_disk(*arguments):
        database = connect(*arguments)
        database.execute("PRAGMA max_page_count = 1")  # no more pages than it has
        return database

    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", connect_to_full_disk)
        cache.write(batch("a", 1))
    assert "Free some space" in caplog.text
    assert cache.read([*batch("a", 0), *batch("a", 1)]) == batch("a", 0)


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b"not a database" * 99),
        lambda path: path.write_bytes(path.read_bytes()[:20_000]),
        lambda path: shutil.rmtree(path.parent),
    ],
)
def test_a_damaged_or_deleted_cache_starts_afresh(cache, damage):
    cache.write(batch("a", 0))
    damage(cache.path)
    assert cache.read(list(batch("a", 0))) == {}
    cache.write(batch("a", 1))
    assert cache.read(list(batch("a", 1))) == batch("a", 1)


def test_damage_anywhere_gives_no_wrong_view_and_mends_itself(cache, caplog):
    views, draws = dict(list(batch("a", 0).items())[:4]), random.Random(0)
    cache.write(views)
    whole = cache.path.read_bytes()
    # Pages keep their headers at the start, and their rows at the end.
    edges = [page + step for page in range(0, len(whole), 4096) for step in (0, 8, 3968, 4032)]
    for at in [*range(16, 112, 4), *range(3840, 4032, 16), *edges, *draws.sample(range(len(whole)), 10)]:
        for damage in (partial(overwrite, filler=draws.choice([draws.randbytes(64), bytes(64)])), cut):
            cache.path.write_bytes(whole)
            damage(cache.path, at)
            kept = cache.read(list(views))
            assert kept.items() <= views.items(), at
            cache.write({key: views[key] for key in views.keys() - kept.keys()})
            cache.write(views)  # as the next run does, if that write started the cache afresh
            assert cache.read(list(views)) == views, at
    assert not caplog.text
