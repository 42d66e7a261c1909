import gzip
import json

import numpy as np
import pytest

from tests.landmark_world import add_rxr, guide_records, landmark_records, write_guide, write_landmarks
from tests.tiny_world import write
from vlnviz.datasets import rxr
from vlnviz.datasets.catalogue import get_dataset
from vlnviz.datasets.folder import DataFolder
from vlnviz.storage import files
from vlnviz.storage.errors import InputError

SPLIT = "val_unseen"


def read(root, split=SPLIT):
    return get_dataset("rxr").episodes(DataFolder(root), split)


def test_keeps_both_kinds_of_english_and_nothing_else(tiny_data):
    first, second = read(add_rxr(tiny_data))
    assert (first.id, first.path_id, "".join(first.path), second.id) == ("10", "1", "abcfihg", "11")


def test_a_file_with_no_english_says_that_there_is_no_tagger(tiny_data):
    write_guide(tiny_data, SPLIT, guide_records(SPLIT)[-1:])
    with pytest.raises(InputError, match=r"in hi-IN, and vlnviz has no tagger"):
        read(tiny_data)


def test_a_file_as_people_save_it_reads_like_a_clean_one(tiny_data):
    clean = write_guide(tiny_data, SPLIT, guide_records(SPLIT))
    expected = read(tiny_data)
    clean.unlink()
    lines = [
        json.dumps(r | {"instruction_id": str(r["instruction_id"]), "language": r["language"].upper()})
        for r in guide_records(SPLIT)
    ]
    clean.with_name("RxR_Val_Unseen_guide.jsonl").write_bytes("\r\n\r\n".join(lines).encode("utf-8-sig"))
    assert read(tiny_data) == expected


def test_diagnose_vlns_edited_field_wins(tiny_data):
    records = [record | {"instructions": ["go [MASK]"]} for record in guide_records(SPLIT)[:1]]
    write(tiny_data / "rxr" / "data" / "default" / f"RxR-en_{SPLIT}.json", records)
    assert [episode.instruction for episode in read(tiny_data)] == ["go [MASK]"]


def test_landmark_rxr_alone_gives_the_episodes(tiny_data):
    write_landmarks(tiny_data, SPLIT, landmark_records(SPLIT))
    assert read(tiny_data) == read(add_rxr(tiny_data))


def test_the_public_test_split_has_no_goals(tiny_data):
    record = guide_records(SPLIT)[0] | {"path": ["a"]}
    del record["path_id"]
    write_guide(tiny_data, "test_standard_public", [record])
    assert not read(tiny_data, "test_standard")[0].has_goal


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"path": ["a", "i"]}, "instruction 10: jumps from a to i"),
        ({"instruction_id": 11}, "instruction 11: this id occurs twice"),
        ({"instruction": " "}, "instruction 10: the instruction is empty"),
        ({"heading": float("nan")}, "the heading is nan"),
        ({"heading": "north"}, "record 1: Expected `float`"),
    ],
)
def test_bad_records_are_named(tiny_data, change, message):
    first, *others = guide_records(SPLIT)
    write_guide(tiny_data, SPLIT, [first | change, *others])
    with pytest.raises(InputError, match=message):
        read(tiny_data)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda packed: packed[:-20], "damaged gzip"),
        (lambda packed: gzip.compress(gzip.decompress(packed)[:-9]), "line 3.*cut short"),
        (lambda _: gzip.compress(b"\n\n\xff"), "byte 2 is not UTF-8"),
        (lambda _: gzip.compress(b" " * (files.MAX_LINE_BYTES + 1)), "line 1: past the limit"),
    ],
)
def test_damaged_files_are_named(tiny_data, damage, message):
    file = write_guide(tiny_data, SPLIT, guide_records(SPLIT))
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(InputError, match=message):
        read(tiny_data)


def test_json_lines_may_be_larger_than_a_whole_file(tiny_data, monkeypatch):
    folder = DataFolder(add_rxr(tiny_data))
    folder.house("house3")
    monkeypatch.setattr(files, "MAX_TEXT_BYTES", 100)
    assert len(get_dataset("rxr").episodes(folder, SPLIT)) == 2


def test_timings_pass_over_words_that_have_none(tiny_data):
    timed = rxr.word_timings(write_guide(tiny_data, SPLIT, guide_records(SPLIT)))["11"]
    text = guide_records(SPLIT)[1]["instruction"]
    np.testing.assert_allclose(timed[:2], [[0, 0], [text.index("the") / len(text), 1.0]])


def test_ablate_writes_rxrs_format_without_the_old_words(tiny_data, tmp_path, cli):
    out = tmp_path / "masked.jsonl.gz"
    arguments = ("ablate", "--data", add_rxr(tiny_data), "--dataset", "rxr", "--setting")
    assert cli(*arguments, "mask-direction", "--out", out).code == 0
    text = gzip.decompress(out.read_bytes()).decode()
    assert [json.loads(line)["instruction_id"] for line in text.splitlines()] == [10, 11]
    assert "turn [mask]." in text.lower()
    assert "left" not in text

    assert cli(*arguments, "mask-numeric", "--out", tmp_path).code == 0
    (record,) = json.loads((tmp_path / "mask_numeric" / "mn1.00_0" / f"RxR-en_{SPLIT}.json").read_text())
    assert "the [MASK] door" in record["instructions"][0]


def test_a_detour_replays_and_spl_divides_by_the_shortest(tiny_data, tmp_path, cli):
    out, shared = tmp_path / "run.jsonl", ("--data", add_rxr(tiny_data), "--dataset", "rxr")
    assert cli("run", *shared, "--agent", "shortest", "--out", out).code == 0
    assert json.loads(out.read_text().splitlines()[0]) == {"instruction_id": 10, "path": list("abcfihg")}
    scores = json.loads(cli("score", out, *shared, "--json").out)
    assert (scores["sr"], scores["ndtw"], scores["spl"]) == pytest.approx((1, 1, (2 / 6 + 1) / 2))


def test_run_tells_when_the_length_limit_cuts(tiny_data, tmp_path, cli):
    first, second, _ = guide_records(SPLIT)
    arguments = ("run", "--data", tiny_data, "--dataset", "rxr", "--agent", "envdrop-mini")
    for words, is_cut in ((78, False), (79, True)):  # its limit is 80 tokens, two of them its own
        write_guide(tiny_data, SPLIT, [first | {"instruction": "go " * words}, second])
        printed = cli(*arguments, "--out", tmp_path / "run.json").err
        assert ("cuts the end off 1 of the 2 instructions" in printed) == is_cut


def test_a_studys_table_tells_once_when_the_length_limit_cuts(tiny_data, tmp_path, cli, monkeypatch):
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path / "home"))
    first, second, _ = guide_records(SPLIT)
    write_guide(tiny_data, SPLIT, [first | {"instruction": "go left " * 40}, second])
    chosen = ("--data", tiny_data, "--dataset", "rxr", "--agent", "envdrop-mini", "--seeds", 1)
    done = cli("study", *chosen, "--setting", "mask-direction")
    assert (done.out + done.err).count("cuts the end off 1 of the 2 instructions") == 1


def test_long_looping_paths_replay_on_real_graphs(real_data, real_runner, tmp_path, cli):
    records = []
    for number, episode in enumerate(real_runner.episodes("r2r", SPLIT)[::150]):
        path = [*episode.path, *episode.path[-2::-1], *episode.path[1:3]]
        fields = {"scan": episode.scan, "heading": episode.heading, "path": path, "instruction_id": number}
        records.append(guide_records(SPLIT)[0] | fields | {"instruction": episode.instruction * 5})
    (tmp_path / "connectivity").symlink_to(real_data / "connectivity")
    write_guide(tmp_path, SPLIT, records)
    out = tmp_path / "run.jsonl"
    assert cli("run", "--data", tmp_path, "--dataset", "rxr", "--agent", "shortest", "--out", out).code == 0
    assert [json.loads(line)["path"] for line in out.read_text().splitlines()] == [r["path"] for r in records]
