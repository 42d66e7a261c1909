import re
import shutil

import pytest
import torch

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.visual import ViewPlan, check_boxes, plan_views
from vlnviz.datasets.folder import DataFolder
from vlnviz.navigation.runner import Runner
from vlnviz.storage.errors import InputError
from vlnviz.vision.captions import CaptionViews
from vlnviz.vision.shown import STRUCK, shown_views
from vlnviz.vision.sources import Look

SOFA, CHAIR = "7", "e-1"
VOCABULARY = ["sofa", "couch", "lamp", "chair", "blue", "room", "kitchen", "table", "door", "bed"]


def edit(runner, instruction="Go.", at="e", **fields):
    return plan_views(instruction, Ablation(**fields), runner.tagger).edit(runner.folder, "house3", at)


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
def test_each_setting_hides_its_objects(tiny_runner, setting, instruction, hidden):
    assert edit(tiny_runner, instruction, vision=setting).hidden == hidden


def test_a_control_draws_as_many_from_all_visible_objects(tiny_runner):
    drawn = {edit(tiny_runner, vision="control-foreground", seed=seed).hidden for seed in range(20)}
    assert drawn == {frozenset({SOFA}), frozenset({CHAIR})}


def test_the_rate_of_flip_is_a_chance(tiny_runner):
    flips = [
        edit(tiny_runner, at=at, vision="flip", rate=0.3, seed=s).flip for at in "abcde" for s in range(100)
    ]
    assert sum(flips) / len(flips) == pytest.approx(0.3, abs=0.06)


def test_masking_without_boxes_is_refused(tiny_data):
    shutil.rmtree(tiny_data / "REVERIE")
    check_boxes(DataFolder(tiny_data), "mask-visible")
    with pytest.raises(InputError, match="fetch reverie"):
        check_boxes(DataFolder(tiny_data), "mask-foreground")


@pytest.fixture
def views(tiny_runner):
    return CaptionViews(tiny_runner.folder, VOCABULARY, torch.nn.Embedding.from_pretrained(torch.eye(10)))


def seen(runner, views, instruction="Go.", **fields):
    return views.words("house3", "e", edit(runner, instruction, **fields))


def test_a_masked_object_leaves_the_caption_views(tiny_runner, views):
    before, after = (seen(tiny_runner, views, vision=it) for it in ("vanilla", "mask-foreground"))
    assert (before[12], after[12]) == (["sofa", "couch", "lamp", "room"], ["lamp", "room"])
    assert [view for view in range(36) if before[view] != after[view]] == [12, 13]
    assert seen(tiny_runner, views, masked_objects=frozenset({SOFA})) == after


def test_masking_all_objects_takes_those_without_a_box_too(tiny_runner, views):
    assert set().union(*seen(tiny_runner, views)) == set(VOCABULARY)
    assert set().union(*seen(tiny_runner, views, vision="mask-visible")) == {"room"}


def test_a_higher_rate_masks_more_of_the_same(tiny_runner):
    few, more, most = (edit(tiny_runner, vision="mask-visible", rate=rate).unnamed for rate in (0.3, 0.6, 1))
    assert set() < few < more < most


def test_what_is_mentioned_needs_no_box_and_its_control_takes_as_many_words(tiny_runner):
    text, scene = "Leave the kitchen.", tiny_runner.folder.scene("house3", "e")

    def lost(**fields):
        made = edit(tiny_runner, text, **fields)
        struck = (re.findall(f"{STRUCK}+", view.caption) for view in shown_views(scene, made))
        return made.unnamed, sum(map(len, struck))

    assert lost(vision="mask-mentioned") == ({"kitchen"}, 8)
    drawn, counts = zip(*(lost(vision="control-mentioned", seed=seed) for seed in range(20)), strict=True)
    assert max(counts) == 8 and len(set(drawn)) > 2


def test_on_real_captions_no_object_is_left(real_runner):
    episode = next(it for it in real_runner.episodes("r2r", "val_unseen") if it.id == "5876_0")
    views, at = real_runner.views(real_runner.agent("envdrop-mini")), (episode.scan, episode.path[0])
    before, after = (
        set().union(*views.words(*at, ViewPlan(Ablation(vision=name)).edit(real_runner.folder, *at)))
        for name in ("vanilla", "mask-visible")
    )
    assert {"chair", "stool", "book", "chalkboard", "kitchen", "hallway", "living"} <= before - after
    left = "brown couple filled floor floors hanging hard large lot metal room silver three two wall"
    assert after <= {*left.split(), "above", "walls", "white", "wood", "written"}


def test_the_description_owns_up_to_true_labels(tiny_data):
    def described():
        runner = Runner(tiny_data, device="cpu")
        return runner.views(runner.agent("envdrop-mini")).description

    assert "REVERIE's true object labels" in described()
    shutil.rmtree(tiny_data / "REVERIE")
    assert "true" not in described()


def test_features_follow_the_words(views):
    ablations = [Ablation(), Ablation(vision="flip"), Ablation(blank_views=frozenset({("e", 12), ("a", 3)}))]
    plain, flipped, blanked = views.look([Look("house3", "e", 12, ViewPlan(it)) for it in ablations])
    assert plain[12].tolist() == [0.5, 0.5, 0.5, 0, 0, 0.5, 0, 0, 0, 0]
    assert torch.equal(flipped.view(3, 12, -1), plain.view(3, 12, -1).flip(1))
    assert (blanked != plain).any(1).nonzero().tolist() == [[12]] and not blanked[12].any()
