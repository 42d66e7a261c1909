import shutil

import numpy as np
import pytest
from PIL import Image

from tests.photo_world import CPU, POOLED, SCAN, look, register_pooled, write_photos
from vlnviz.vision.features.files import open_features
from vlnviz.vision.features.writing import read_origin
from vlnviz.vision.opening import open_encoded_views
from vlnviz.vision.photo_views import PhotoViews


@pytest.fixture
def folder(tiny_data, monkeypatch, tmp_path):
    register_pooled(monkeypatch, tmp_path)
    return write_photos(tiny_data)


@pytest.fixture
def features(cli, folder):
    return lambda *more: cli(
        "features", "--data", folder.root, "--encoder", "pooled", "--device", "cpu", *more
    )


def test_views_writes_36_pictures_with_the_mentioned_object_masked(cli, folder, tmp_path):
    setting = ("--setting", "mask-mentioned", "--instruction", "Stop at the couch.")
    done = cli("views", SCAN, "E", "--data", folder.root, "--out", tmp_path / "out", *setting)
    assert done.code == 0 and "Masked here: sofa." in done.err
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [f"{k:02}.png" for k in range(36)]
    masked, plain = (np.array(Image.open(tmp_path / "out" / name)) for name in ("12.png", "14.png"))
    assert masked.shape == (480, 640, 3)
    assert (masked[250:370, 300:500] == masked[250, 300]).all()
    assert not (plain[250:370, 300:500] == plain[250, 300]).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((SCAN, "q"), "has no viewpoint 'q'"),
        (("house1", "e"), "fetch matterport"),
        ((SCAN, "e", "--setting", "mask-object"), "edits words"),
        ((SCAN, "e", "--setting", "control-mentioned"), "--instruction"),
    ],
)
def test_views_refuses(cli, folder, tmp_path, arguments, message):
    done = cli("views", *arguments, "--data", folder.root, "--out", tmp_path / "out")
    assert done.code == 2 and message in done.err and not (tmp_path / "out").exists()


def test_features_get_the_authors_names_and_load_as_settings(features, folder):
    out, ablation = folder.root / "img_features", {"vision": "flip", "rate": 0.5, "seed": 2}
    assert features("--out", out).code == 0
    done = features("--out", out, "--setting", "flip", "--rate", 0.5, "--seed", 2, "--format", "hdf5")
    assert done.code == 0 and "9 viewpoints" in done.err
    assert {"Pooled.tsv", "Pooled_flip_m0.50_2.hdf5"} <= {path.name for path in out.iterdir()}
    photos = PhotoViews(folder, POOLED, CPU)
    wanted = [look(photos, viewpoint, **ablation) for viewpoint in "abcdefghi"]
    assert photos.encoded == 0
    shutil.rmtree(folder.root / "v1")
    files = open_encoded_views(type(folder)(folder.root), "pooled", CPU)
    assert all(
        (look(files, at, **ablation) == rows).all() for at, rows in zip("abcdefghi", wanted, strict=True)
    )


def test_features_converts_a_published_file_and_never_overwrites_one(features, folder, tmp_path):
    published = folder.root / "img_features" / "Pooled.tsv"
    features("--out", published, "--split", "val_unseen")
    published.with_name("Pooled.tsv.vlnviz.json").unlink()
    refused = features("--out", published.parent)
    assert refused.code == 2 and "vlnviz did not write it" in refused.err
    shutil.rmtree(folder.root / "v1")
    assert features("--out", tmp_path / "a.h5").code == 0
    assert (
        open_features(tmp_path / "a.h5", 12).read(SCAN, "i") == open_features(published, 12).read(SCAN, "i")
    ).all()
    assert read_origin(tmp_path / "a.h5").fingerprint == ""


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("a.tsv", ("--setting", "mask-mentioned"), "cannot hold mask-mentioned"),
        ("a.tsv", ("--setting", "mask-object"), "cannot hold mask-object"),
        ("a.tsv", ("--split", "train"), "fetch matterport"),
        ("a.tsv", ("--encoder", "resnet152-imagenet"), "converted weights"),
        ("a.npy", (), "Give a .tsv or .hdf5 file"),
        ("a", ("--format", "csv"), "Did you mean 'tsv'"),
    ],
)
def test_features_refuses(features, tmp_path, name, arguments, message):
    done = features("--out", tmp_path / name, *arguments)
    assert done.code == 2 and message in done.err and not (tmp_path / name).exists()
