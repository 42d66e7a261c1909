import pytest
import torch

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.visual import ViewPlan
from vlnviz.vision.box_views import BoxViews
from vlnviz.vision.sources import Look

WORDS = ["sofa", "chair", "couch", "lamp", "blue", "kitchen"]


@pytest.fixture
def look(tiny_runner):
    """[view, word]"""
    views = BoxViews(tiny_runner.folder, WORDS, torch.nn.Embedding.from_pretrained(torch.eye(len(WORDS))))
    return lambda **fields: views.look([Look("house3", "e", 12, ViewPlan(Ablation(**fields)))])[0]


def test_a_view_holds_its_boxes_labels_and_no_caption(look):
    assert look().nonzero().tolist() == [[12, 0], [13, 0], [15, 1], [16, 1]]


def test_a_box_counts_by_its_size_and_place(look):
    size, aside = (200 * 120 / (640 * 480)) ** 0.5, 80 / 320
    assert look()[12, 0] == pytest.approx((0.5 + size) * (1 - aside / 2))
    assert look()[15, 1] == look()[16, 1]  # as far to the right as to the left


def test_a_masked_box_is_gone(look):
    assert look(vision="mask-foreground").nonzero().tolist() == [[15, 1], [16, 1]]
    assert not look(vision="mask-visible").any()
