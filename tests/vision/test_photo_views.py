from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.photo_world import (
    CPU,
    POOLED,
    SCAN,
    Tourist,
    look,
    pooled,
    register_pooled,
    skybox_path,
    turn_camera,
    write_photos,
    write_skybox,
)
from tests.tiny_world import write
from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.visual import ViewPlan
from vlnviz.datasets.folder import DataFolder
from vlnviz.navigation.rollout import Job
from vlnviz.navigation.runner import Runner
from vlnviz.storage.errors import InputError
from vlnviz.vision.photo_views import PhotoViews
from vlnviz.vision.photos import view_images
from vlnviz.vision.sources import Look


@pytest.fixture
def folder(tiny_data, monkeypatch, tmp_path):
    register_pooled(monkeypatch, tmp_path)
    return write_photos(tiny_data)


@pytest.mark.parametrize(
    "ablation",
    [
        Ablation(),
        Ablation(vision="mask-visible"),
        Ablation(vision="no-vision", rate=0.5),
        Ablation(vision="flip", masked_objects=frozenset("7"), blank_views=frozenset({("e", 3)})),
    ],
    ids=Ablation.describe,
)
def test_the_agent_gets_the_views_that_the_user_is_shown(folder, ablation):
    plan = ViewPlan(ablation)
    shown = view_images(folder, SCAN, "e", plan.edit(folder, SCAN, "e"), POOLED.size)
    wanted = pooled(None)(torch.from_numpy(shown).permute(0, 3, 1, 2) / 255)
    got = PhotoViews(folder, POOLED, CPU).look([Look(SCAN, "e", 12, plan)])[0]
    torch.testing.assert_close(got, wanted, atol=1 / 255, rtol=0)


def test_only_changed_views_are_encoded_and_each_once(folder):
    views = PhotoViews(folder, POOLED, CPU)
    plain, counts = look(views), [views.encoded]
    masked = look(views, vision="mask-foreground")
    counts.append(views.encoded)
    for ablation in (
        {"vision": "mask-visible"},
        {"masked_objects": frozenset("7")},
        {"vision": "control-foreground", "seed": 3},
        {"vision": "no-vision", "viewpoint": "a"},
        {"vision": "flip"},
    ):
        look(views, **ablation)
        counts.append(views.encoded)
    assert counts == [36, 38, 40, 40, 40, 40, 76]
    assert (masked != plain).any(1).nonzero()[:, 0].tolist() == [12, 13]


def test_a_run_encodes_what_it_visits_and_a_repeat_run_nothing(folder):
    def run():
        runner, agent = Runner(folder, tagger="offline", device="cpu"), Tourist()
        episodes = runner.episodes("r2r", "val_unseen")[6:9]
        jobs = [
            Job(episode, Ablation(vision=name))
            for episode in episodes
            for name in ("vanilla", "mask-foreground")
        ]
        return [trace.path for trace in runner.rollouts(agent, jobs, keep_steps=False)], runner.views(agent)

    (paths, first), (again, second) = run(), run()
    looked_at = {viewpoint for path in paths for viewpoint in path[:2]}
    assert first.encoded == 36 * len(looked_at) + 2 * ("e" in looked_at) < 36 * 9
    assert again == paths and second.encoded == 0 and "network" not in vars(second)


def test_threads_share_the_work(folder):
    views = PhotoViews(folder, POOLED, CPU)
    with ThreadPoolExecutor(4) as threads:
        seen = list(threads.map(lambda _: look(views), range(4)))
    assert views.encoded == 36 and all(torch.equal(features, seen[0]) for features in seen)


def test_callers_may_change_what_they_get(folder):
    views = PhotoViews(folder, POOLED, CPU)
    look(views).zero_()
    assert look(views).any()


def test_the_cache_is_keyed_by_image_pose_boxes_and_weights(folder):
    encoder, weights = replace(POOLED, weighted=True), folder.root / "encoders" / "pooled.pt"

    def encoded():
        views = PhotoViews(DataFolder(folder.root), encoder, CPU)
        look(views, vision="mask-foreground")
        return views.encoded

    write(weights, 1)
    assert (encoded(), encoded()) == (36, 0)
    skybox_path(folder.root, "e").touch()
    assert encoded() == 0
    write_skybox(folder.root, "e", np.zeros_like)
    assert encoded() == 36
    turn_camera(folder.root, "e", np.eye(3))
    assert encoded() == 36
    sofa = {"name": "sofa", "visible_pos": [12, 13], "bbox2d": [[300, 250, 200, 120], [0, 0, 99, 99]]}
    write(folder.root / "REVERIE" / "BBox" / f"{SCAN}_e.json", {"e": {"7": sofa}})
    assert encoded() == 1
    write(weights, 22)
    assert encoded() == 36


def test_a_damaged_photo_leaves_the_cache_valid(folder):
    before, photo = look(PhotoViews(folder, POOLED, CPU)), skybox_path(folder.root, "a")
    whole = photo.read_bytes()
    photo.write_bytes(whole[:1500])
    views = PhotoViews(folder, POOLED, CPU)
    with pytest.raises(InputError, match=r"a_skybox_small\.jpg: is damaged"):
        look(views, "a")
    assert torch.equal(look(views), before) and views.encoded == 0
    photo.write_bytes(whole)
    assert look(views, "a").any() and views.encoded == 36


def test_features_that_are_not_finite_are_refused_and_not_kept(folder):
    broken = PhotoViews(folder, POOLED, CPU)
    broken.network = lambda images: torch.full((len(images), 12), torch.nan)
    with pytest.raises(InputError, match="NaN"):
        look(broken)
    assert look(PhotoViews(folder, POOLED, CPU)).isfinite().all()


@pytest.mark.gpu
def test_half_precision_is_kept_apart(folder):
    full, half = PhotoViews(folder, POOLED, CPU), PhotoViews(folder, POOLED, torch.device("cuda"))
    torch.testing.assert_close(look(full), look(half).cpu(), atol=0.01, rtol=0)
    assert half.encoded == 36
