import gzip
import json

import pytest

from tests.tiny_world import write
from vlnviz.datasets.catalogue import get_dataset
from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.errors import InputError


def episodes(root, split="val_unseen"):
    return get_dataset("R2R").episodes(DataFolder(root), split)


def edit(root, change):
    file = root / "R2R" / "R2R_val_unseen.json"
    records = json.loads(file.read_text())
    change(records)
    write(file, records)


def test_real_splits_have_the_official_sizes(real_runner):
    assert [len(real_runner.episodes("r2r", split)) for split in ("val_seen", "val_unseen")] == [1020, 2349]
    assert not real_runner.episodes("r2r", "test")[0].has_goal


def test_a_fourth_instruction_is_left_out(tiny_data):
    edit(tiny_data, lambda records: records[0]["instructions"].append("A fourth."))
    assert [episode.id for episode in episodes(tiny_data)[:4]] == ["1_0", "1_1", "1_2", "2_0"]


@pytest.mark.parametrize(
    ("r2r", "graphs"),
    [
        ("tasks/R2R/data", "connectivity"),
        ("r2r/data/default", "data_processing/Matterport3DSimulator/connectivity"),
        ("r2r", "Connectivity"),
    ],
)
def test_other_layouts_read_the_same(tiny_data, tmp_path, r2r, graphs):
    expected, other = episodes(tiny_data), tmp_path / "other"
    for old, new in (("R2R", r2r), ("connectivity", graphs)):
        (other / new).parent.mkdir(parents=True, exist_ok=True)
        (tiny_data / old).rename(other / new)
    assert episodes(other) == expected


def test_a_file_as_people_save_it_reads_the_same(tiny_data):
    expected, file = episodes(tiny_data), tiny_data / "R2R" / "R2R_val_unseen.json"
    records = json.loads(file.read_text())
    for record in records:
        record.update(path_id=str(record["path_id"]), path=[at.upper() for at in record["path"]])
    file.unlink()
    text = json.dumps(records, indent=1).replace("\n", "\r\n")
    file.with_name("r2r_VAL_unseen.json.gz").write_bytes(gzip.compress(text.encode("utf-8-sig")))
    assert episodes(tiny_data) == expected


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"path": ["a", "z"]}, "path 2: house house3 has no viewpoint 'z'"),
        ({"path": ["a", "i"]}, "path 2: jumps from a to i"),
        ({"path_id": 1}, "path 1: this `path_id` occurs twice"),
        ({"path_id": None}, r"record 2.*path_id"),
        ({"instructions": [" "]}, "instruction 2_0: the instruction is empty"),
        ({"instructions": ["go " * 10_000]}, "10,000 words"),
        ({"scan": "nowhere"}, "nowhere_connectivity.json: not found"),
        ({"scan": "../house3"}, "no house name"),
        ({"heading": "nan"}, "heading is nan"),
    ],
)
def test_a_bad_record_is_named(tiny_data, change, cause):
    edit(tiny_data, lambda records: records[1].update(change))
    with pytest.raises(InputError, match=cause):
        episodes(tiny_data)


def test_an_unknown_split_suggests_the_nearest(tiny_data):
    with pytest.raises(InputError, match="Did you mean 'val_unseen'"):
        episodes(tiny_data, "val-unseen")
