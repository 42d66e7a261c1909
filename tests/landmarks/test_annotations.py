from concurrent.futures import ThreadPoolExecutor

import pytest

from vlnviz.datasets.division import Division
from vlnviz.landmarks.annotations import Annotations
from vlnviz.storage.errors import InputError


@pytest.fixture
def episodes(tiny_runner):
    return tiny_runner.episodes("r2r", "val_unseen")


@pytest.fixture
def store(tiny_runner, tmp_path):
    return Annotations(tiny_runner.folder, tmp_path / "new" / "mine.json")


def test_a_draft_survives_but_is_not_finished(store, episodes):
    draft = Division.whole(episodes[0]).cut(0, 5, 1)
    store.save(draft, "draft", 0)
    reopened = Annotations(store.folder, store.file)
    assert reopened.division(episodes[0], reopened.history(episodes[0])[-1]) == draft
    assert reopened.finished(episodes) == {}


def test_a_draft_is_dropped_only_once_a_later_draft_holds_it(store, episodes):
    one = Division.whole(episodes[0]).cut(0, 5, 1)
    two = one.cut(1, 13, 2)
    for seen, (division, status) in enumerate([(one, "draft"), (two, "draft"), (one, "split")]):
        assert not store.save(division, status, seen)
    assert [revision.landmarks for revision in store.history(episodes[0])] == [(1, 2, 3), (1, 3)]


def test_a_withdrawn_revision_counts_for_nothing_and_is_kept(store, episodes):
    whole = Division.whole(episodes[0])
    store.save(whole.cut(0, 5, 1), "split", 0)
    store.save(whole, "corrected", 1)
    store.withdraw(episodes[0], {2})
    assert store.statuses(episodes) == {"1_0": "split"} and len(store.finished(episodes)["1_0"]) == 2
    assert [revision.withdrawn for revision in store.history(episodes[0])] == [False, True]


def test_saving_the_same_twice_is_saving_it_once(store, episodes):
    assert [store.save(Division.whole(episodes[0]), "verified", 0) for _ in range(2)] == [False, False]
    assert len(store.history(episodes[0])) == 1


def test_two_editors_of_one_episode_both_keep_their_work(store, episodes):
    whole = Division.whole(episodes[0])
    assert not store.save(whole.cut(0, 5, 1), "split", 0)
    assert store.save(whole.cut(0, 13, 2), "split", 0)
    assert [revision.landmarks for revision in store.history(episodes[0])] == [(1, 3), (2, 3)]


def test_saves_at_the_same_time_lose_nothing(store, episodes):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda episode: store.save(Division.whole(episode), "verified", 0), episodes))
    assert len(store.finished(episodes)) == len(episodes)


@pytest.mark.parametrize(
    ("content", "message"), [('{"version": 1, "epis', "cut short"), ('{"version": 3}', "Upgrade vlnviz")]
)
def test_a_file_that_cannot_be_read_is_never_overwritten(store, episodes, content, message):
    store.file.parent.mkdir()
    store.file.write_text(content)
    with pytest.raises(InputError, match=message):
        store.save(Division.whole(episodes[0]), "split", 0)
    assert store.file.read_text() == content


def test_version_1_stays_readable(store, episodes):
    store.file.parent.mkdir()
    store.file.write_text(
        '{"version": 1, "episodes": {"house3/1_0": [{"number": 1, "status": "split",'
        '"instruction": "Go. Stop.",'
        '"saved": "2026-01-02T03:04:05Z", "path": ["a", "b"], "text_ends": [4, 9], "landmarks": [1, 1]}]}}'
    )
    assert store.finished(episodes)["1_0"].sub_instructions == ["Go.", "Stop."]
