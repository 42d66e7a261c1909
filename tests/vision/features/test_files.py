import base64
import csv
import errno
import json
import os

import h5py
import numpy as np
import pytest

from vlnviz.storage.errors import InputError
from vlnviz.vision.features import files as feature_files
from vlnviz.vision.features.files import open_features
from vlnviz.vision.features.writing import Origin, read_origin, write_features

ROWS = {
    ("Ab_1", viewpoint): np.random.default_rng(seed).random((36, 8), np.float32)
    for seed, viewpoint in enumerate("xyz")
}
ORIGIN = Origin("pooled", "abc-32")


def tsv_text(rows=ROWS):
    return "".join(
        f"{scan}\t{viewpoint}\t640\t480\t60\t{base64.b64encode(features).decode()}\n"
        for (scan, viewpoint), features in rows.items()
    )


def assert_holds_rows(path):
    file = open_features(path, 8)
    assert len(file.places) == len(ROWS)
    for place, features in ROWS.items():
        assert (file.read(*place) == features).all()


def test_other_programs_can_read_what_is_written(tmp_path):
    for name in ("a.tsv", "a.hdf5"):
        write_features(tmp_path / name, ROWS.items(), ORIGIN)
        assert_holds_rows(tmp_path / name)
        assert read_origin(tmp_path / name) == ORIGIN
    with (tmp_path / "a.tsv").open() as file:
        *columns, features = next(csv.reader(file, delimiter="\t"))
    assert columns == ["Ab_1", "x", "640", "480", "60"]
    assert base64.b64decode(features) == ROWS["Ab_1", "x"].tobytes()
    with h5py.File(tmp_path / "a.hdf5") as file:
        assert list(file) == ["Ab_1_x", "Ab_1_y", "Ab_1_z"]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: "\n" + text.replace("\n", "\n\n"),
        str.rstrip,
        lambda text: text.replace("Ab_1\tx", "AB_1\tX").replace("\t60\t", "\t60.0\t"),
        lambda text: "scanId\tviewpointId\timage_w\timage_h\tvfov\tfeatures\r\n" + text,
    ],
)
def test_a_tsv_as_people_save_it(tmp_path, saved):
    (tmp_path / "a.tsv").write_bytes(saved(tsv_text()).encode())
    assert_holds_rows(tmp_path / "a.tsv")
    assert read_origin(tmp_path / "a.tsv") is None


def test_class_logits_after_the_features_are_dropped(tmp_path):
    with h5py.File(tmp_path / "a.hdf5", "w") as file:
        for place, features in ROWS.items():
            file.create_dataset(
                "_".join(place), data=np.hstack([features, np.ones((36, 1000))]), compression="gzip"
            )
    assert_holds_rows(tmp_path / "a.hdf5")


def test_a_tsv_is_indexed_once_and_again_when_it_changes(tmp_path, monkeypatch):
    path, calls, index = tmp_path / "a.tsv", [], feature_files._Tsv._index
    monkeypatch.setattr(feature_files._Tsv, "_index", lambda self: calls.append(1) or index(self))
    path.write_text(tsv_text())
    for _ in range(2):
        feature_files._open.cache_clear()
        assert_holds_rows(path)
    assert len(calls) == 1
    path.write_text(tsv_text(dict(reversed(ROWS.items()))))
    os.utime(path, (1, 1))
    assert_holds_rows(path)
    assert len(calls) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (tsv_text()[:-100], "row 3: the file is cut short"),
        (tsv_text() + "Ab_1\tw\t64", "row 4: is cut short"),
        (tsv_text().rsplit("Ab_1", 1)[0], "lacks viewpoint z of house Ab_1. It is cut short"),
        ("", "damaged or cut short"),
        ("\n\n", "holds no viewpoint"),
        (tsv_text().replace("\t", ","), "row 1: .* lacks the tab-separated columns"),
        (tsv_text({("a", "z"): np.zeros((36, 16), "f")}), "row 1: holds 36×16 features, not 36×8"),
        (tsv_text({("a", "z"): np.zeros((36, 4), "f")}), "row 1: holds 36×4 features, not 36×8"),
        (tsv_text()[:-9] + "********\n", "viewpoint z: its features are damaged"),
        (tsv_text({("Ab_1", "z"): np.full((36, 8), np.nan, "f")}), "NaN"),
    ],
    ids=range(10),
)
def test_a_bad_tsv_is_explained(tmp_path, text, message):
    (tmp_path / "a.tsv").write_text(text)
    with pytest.raises(InputError, match=rf"a\.tsv.*{message}"):
        open_features(tmp_path / "a.tsv", 8).read("Ab_1", "z")


def test_a_bad_hdf5_is_explained(tmp_path):
    path = tmp_path / "a.hdf5"
    write_features(path, ROWS.items(), ORIGIN)
    with pytest.raises(InputError, match="dataset Ab_1_x: holds 36×8 features, not 36×4"):
        open_features(path, 4)
    (tmp_path / "b.hdf5").write_bytes(path.read_bytes()[:-500])
    for read in (read_origin, lambda cut: open_features(cut, 8)):
        with pytest.raises(InputError, match=r"b\.hdf5: is damaged or cut short"):
            read(tmp_path / "b.hdf5")


def test_a_record_lapses_with_its_file_and_a_newer_one_is_refused(tmp_path):
    path, record = tmp_path / "a.tsv", tmp_path / "a.tsv.vlnviz.json"
    write_features(path, ROWS.items(), ORIGIN)
    path.write_text(tsv_text({place: rows + 1 for place, rows in ROWS.items()}))
    assert read_origin(path) is None
    record.write_text(json.dumps(json.loads(record.read_text()) | {"version": 99}))
    with pytest.raises(InputError, match="Upgrade vlnviz"):
        read_origin(path)


@pytest.mark.parametrize("name", ["a.tsv", "a.hdf5"])
def test_a_full_disk_leaves_the_old_file(tmp_path, name):
    def rows():
        yield ("a", "b"), np.zeros((36, 8), np.float32)
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    write_features(tmp_path / name, ROWS.items(), ORIGIN)
    before = set(tmp_path.iterdir())
    with pytest.raises(InputError, match="No space left"):
        write_features(tmp_path / name, rows(), Origin("other", ""))
    assert set(tmp_path.iterdir()) == before and read_origin(tmp_path / name) == ORIGIN
    assert_holds_rows(tmp_path / name)
