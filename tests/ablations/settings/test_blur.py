import json

import numpy as np
import pytest

from tests.photo_world import SCAN, marker, register_pooled, write_photos, write_skybox
from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.visual import ViewPlan
from vlnviz.vision.photos import panorama_image, view_images


@pytest.fixture
def folder(tiny_data, monkeypatch, tmp_path):
    register_pooled(monkeypatch, tmp_path)
    folder = write_photos(tiny_data)
    write_skybox(tiny_data, "e", marker(0, 0), side=128)
    return folder


@pytest.mark.parametrize("draw", [lambda *at: view_images(*at, (160, 120))[12], panorama_image])
def test_blur_takes_the_edges_and_keeps_the_colours(folder, draw):
    edits = (ViewPlan(Ablation(vision=name)).edit(folder, SCAN, "e") for name in ("vanilla", "blur"))
    sharp, blurred = (draw(folder, SCAN, "e", edit).astype(float) for edit in edits)
    assert np.abs(np.diff(blurred, axis=1)).max() < np.abs(np.diff(sharp, axis=1)).max() / 4
    assert blurred.mean() == pytest.approx(sharp.mean(), abs=1)


def test_a_study_runs_it_on_pixels_and_says_why_not_on_captions(folder, cli):
    agents = ("--agent", "tests.photo_world:Tourist", "--agent", "envdrop-mini")
    done = cli("study", "--data", folder.root, "--setting", "blur", *agents, "--workers", "1", "--json")
    printed = json.loads(done.out)
    rows = {(row["agent"], row["setting"]) for row in printed["tables"][0]["rows"]}
    assert ("tests.photo_world:Tourist", "blur") in rows
    assert any("sees words, not pixels" in skipped["why"] for skipped in printed["skipped"])
