import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.photo_world import CPU, POOLED, SCAN, Tourist, look, register_pooled, write_photos
from tests.tiny_world import VIEWPOINTS, write
from vlnviz.ablations.ablation import Ablation
from vlnviz.datasets.folder import DataFolder
from vlnviz.navigation.runner import Runner
from vlnviz.storage.errors import InputError
from vlnviz.vision.encoders import ENCODERS
from vlnviz.vision.features.availability import why_no_features
from vlnviz.vision.features.closeness import compare_feature_files
from vlnviz.vision.features.views import FileViews
from vlnviz.vision.features.writing import Origin, write_features
from vlnviz.vision.opening import open_encoded_views
from vlnviz.vision.photo_views import PhotoViews

RAMP = np.arange(36 * 12, dtype=np.float32).reshape(36, 12) + 1


@pytest.fixture
def root(tiny_data, monkeypatch, tmp_path):
    register_pooled(monkeypatch, tmp_path)
    return tiny_data


def put(root, name, features, origin=None, viewpoints=VIEWPOINTS):
    """Without an origin, the file is as its authors published it."""
    path = root / "img_features" / name
    write_features(path, [((SCAN, at), features) for at in viewpoints], origin or Origin("", ""))
    if not origin:
        path.with_name(f"{name}.vlnviz.json").unlink()


def opened(root):
    return open_encoded_views(DataFolder(root), POOLED.name, CPU)


def test_the_authors_ablated_files_load_as_settings(root):
    put(root, "Pooled.tsv", RAMP)
    endings = {
        "all_visible_m1.00_0": {"vision": "mask-visible", "seed": 4},
        "foreground_m0.50_2": {"vision": "mask-foreground", "rate": 0.5, "seed": 2},
        "foreground_controlled_trial_m1.00_3": {"vision": "control-foreground", "seed": 3},
        "flip_m1.00_0": {"vision": "flip"},
    }
    for shift, ending in enumerate(endings, start=1):
        put(root, f"Pooled_{ending}.tsv", RAMP + shift)
    views = opened(root)
    for shift, ablation in enumerate([{"words": "mask-direction"}, *endings.values()]):
        assert (look(views, **ablation).numpy() == RAMP + shift).all()
    assert not look(views, vision="no-vision").any()
    blanked = look(views, vision="flip", blank_views=frozenset({("e", 5)}))
    assert (blanked.numpy() == (RAMP + 4) * (np.arange(36) != 5)[:, None]).all()


def test_a_settings_file_needs_no_boxes(root):
    put(root, "Pooled.tsv", RAMP)
    put(root, "Pooled_foreground_m1.00_0.tsv", 999 - RAMP)
    for boxes in ("REVERIE", "captions"):
        shutil.rmtree(root / boxes)
    runner, agent = Runner(root, tagger="offline", device="cpu"), Tourist()
    episode = runner.episodes("r2r", "val_unseen")[0]
    assert (
        runner.rollout(agent, episode).path
        != runner.rollout(agent, episode, Ablation(vision="mask-foreground")).path
    )
    assert "Pooled.tsv" in " ".join(runner.stand_ins(agent, Ablation()))


@pytest.mark.parametrize(
    ("ablation", "message"),
    [
        ({"vision": "flip"}, r"has no Pooled_flip_m1\.00_0\.tsv"),
        ({"vision": "control-foreground", "seed": 1}, r"trial_m1\.00_1\.tsv"),
        ({"vision": "control-foreground", "rate": 0.999}, "two decimals"),
        ({"vision": "mask-mentioned"}, "depends on the instruction"),
        ({"masked_objects": frozenset("7")}, "chosen objects"),
    ],
)
def test_a_published_file_is_never_mixed_with_photos(root, monkeypatch, ablation, message):
    write_photos(root)
    put(root, "Pooled.tsv", RAMP)
    put(root, "Pooled_foreground_controlled_trial_m1.00_0.tsv", RAMP)
    with pytest.raises(InputError, match=f"{message}.*VLNVIZ_FEATURES=photos"):
        look(opened(root), **ablation)
    monkeypatch.setenv("VLNVIZ_FEATURES", "photos")
    assert look(opened(root)).max() <= 1 and look(opened(root), **ablation).max() <= 1


def test_photos_complete_a_file_of_the_very_same_encoder(root):
    photos = PhotoViews(write_photos(root), POOLED, CPU)
    put(root, "Pooled.hdf5", RAMP, Origin(POOLED.name, photos.fingerprint), "e")
    views = opened(root)
    assert (look(views).numpy() == RAMP).all()
    assert torch.equal(look(views, vision="flip"), look(photos, vision="flip"))
    assert torch.equal(look(views, "a"), look(photos, "a"))
    put(root, "Pooled.hdf5", RAMP, Origin(POOLED.name, "other-weights"))
    with pytest.raises(InputError, match="never mixes"):
        look(opened(root), vision="flip")


def test_a_known_mismatch_is_refused(root):
    put(root, "Pooled.tsv", RAMP)
    put(root, "Pooled_flip_m1.00_0.tsv", RAMP, Origin(POOLED.name, "abc-32"))
    with pytest.raises(InputError, match=r"flip_m1\.00_0\.tsv: is not known to come from the same weights"):
        look(opened(root), vision="flip")
    put(root, "ResNet-152-imagenet.tsv", np.zeros((36, 2048), "f"), Origin("resnet152", "abc-32"), "e")
    with pytest.raises(InputError, match="was encoded by resnet152, not resnet152-imagenet"):
        open_encoded_views(DataFolder(root), "resnet152-imagenet", CPU)


def test_the_users_weights_come_before_a_file(root, monkeypatch):
    monkeypatch.setitem(ENCODERS, POOLED.name, replace(POOLED, weighted=True))
    write_photos(root)
    put(root, "Pooled.tsv", RAMP)
    assert isinstance(opened(root), FileViews)
    write(root / "encoders" / "pooled.pth", 1)
    assert isinstance(opened(root), PhotoViews)
    monkeypatch.setenv("VLNVIZ_FEATURES", "files")
    assert isinstance(opened(root), FileViews)


def test_availability_names_the_fix(root):
    def why(name):
        return why_no_features(DataFolder(root), name)

    assert "fetch matterport" in why("resnet18")
    assert "Did you mean 'resnet18'" in why("resnet19")
    write_photos(root)
    assert why("resnet18") == ""
    assert "ResNet-152-places365.tsv" in why("resnet152-places365")
    assert "resnet152-places365.safetensors" in why("resnet152-places365")
    assert "feature file alone" in why("vit-b16-e2e")
    write(root / "img_features" / "resnet-152-IMAGENET.tsv", "")
    assert why("resnet152-imagenet") == ""
    write(root / "img_features" / "ResNet-152-places365.tsv.gz", "")
    assert "gunzip" in why("resnet152-places365")


def test_availability_needs_no_torch():
    code = "import sys, vlnviz.vision.features.closeness; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_closeness_tells_a_matching_file_from_another(root):
    def compare():
        (found,) = compare_feature_files(DataFolder(root))
        return found

    assert compare_feature_files(DataFolder(root)) == []
    put(root, "Pooled.tsv", RAMP)
    assert compare().cosine is None and "no photos" in compare().summary
    features = look(PhotoViews(write_photos(root), POOLED, CPU)).numpy()
    put(root, "Pooled.tsv", 2 * features, viewpoints="e")
    same = compare()
    assert (same.cosine, same.relative_error) == pytest.approx((1, 0.5)) and same.cosine_to_others < 0.9
    put(root, "Pooled.tsv", features[::-1], viewpoints="ae")
    assert compare().cosine < 0.9
    put(root, "Pooled.tsv", features[:, :6])
    assert "not 36×12" in compare().summary
