import shutil

import pytest
import torch

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.visual import ViewPlan, check_boxes, plan_views
from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.errors import InputError
from vlnviz.vision.captions import CaptionViews
from vlnviz.vision.sources import Look

SOFA, CHAIR = "7", "e-1"
VOCABULARY = ["sofa", "couch", "lamp", "chair", "blue", "room", "kitchen", "table", "door", "bed"]


def edit(lab, instruction="Go.", at="e", **fields):
    return plan_views(instruction, Ablation(**fields), lab.tagger).edit(lab.folder, "house3", at)


@pytest.mark.parametrize(
    ("setting", "instruction", "hidden"),
    [
        ("mask-visible", "Go.", {SOFA, CHAIR}),
        ("mask-foreground", "Go.", {SOFA}),
        ("mask-mentioned", "Walk past the couches.", {SOFA}),
        ("mask-mentioned", "Wait by the chair.", {CHAIR}),
        ("control-mentioned", "Wait by the piano.", set()),
        ("flip", "Wait by the chair.", set()),
    ],
)
def test_each_setting_hides_its_objects(tiny_lab, setting, instruction, hidden):
    assert edit(tiny_lab, instruction, vision=setting).hidden == hidden


def test_a_control_draws_as_many_from_all_visible_objects(tiny_lab):
    drawn = {edit(tiny_lab, vision="control-foreground", seed=seed).hidden for seed in range(20)}
    assert drawn == {frozenset({SOFA}), frozenset({CHAIR})}


def test_the_rate_of_flip_is_a_chance(tiny_lab):
    flips = [
        edit(tiny_lab, at=at, vision="flip", rate=0.3, seed=s).flip for at in "abcde" for s in range(100)
    ]
    assert sum(flips) / len(flips) == pytest.approx(0.3, abs=0.06)


def test_masking_without_boxes_is_refused(tiny_data):
    shutil.rmtree(tiny_data / "REVERIE")
    check_boxes(DataFolder(tiny_data), "mask-visible")
    with pytest.raises(InputError, match="fetch reverie"):
        check_boxes(DataFolder(tiny_data), "mask-foreground")


@pytest.fixture
def views(tiny_lab):
    return CaptionViews(tiny_lab.folder, VOCABULARY, torch.nn.Embedding.from_pretrained(torch.eye(10)))


def test_a_masked_object_leaves_the_caption_views_that_show_it(tiny_lab, views):
    before, after = (
        views.words("house3", "e", edit(tiny_lab, vision=it)) for it in ("vanilla", "mask-visible")
    )
    assert (before[12], after[12]) == (["sofa", "couch", "lamp", "room"], ["lamp", "room"])
    assert set(before[15]) - set(after[15]) == {"blue", "chair"}
    assert [view for view in range(36) if before[view] != after[view]] == [12, 13, 15, 16]


def test_features_follow_the_words(views):
    ablations = [Ablation(), Ablation(vision="flip"), Ablation(blank_views=frozenset({("e", 12), ("a", 3)}))]
    plain, flipped, blanked = views.look([Look("house3", "e", 12, ViewPlan(it)) for it in ablations])
    assert plain[12].tolist() == [0.5, 0.5, 0.5, 0, 0, 0.5, 0, 0, 0, 0]
    assert torch.equal(flipped.view(3, 12, -1), plain.view(3, 12, -1).flip(1))
    assert (blanked != plain).any(1).nonzero().tolist() == [[12]] and not blanked[12].any()
