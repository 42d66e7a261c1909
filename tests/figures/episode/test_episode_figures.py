import math
from xml.etree.ElementTree import fromstring

import numpy as np
import pytest

from vlnviz import Ablation
from vlnviz.ablations.setting import ViewEdit
from vlnviz.ablations.text import EditedText
from vlnviz.datasets.scenes import Box, Scene, SceneObject
from vlnviz.figures.episode.heat import Heat
from vlnviz.figures.episode.heatmap import draw_heatmaps
from vlnviz.figures.episode.instruction import draw_instruction
from vlnviz.figures.episode.panorama import draw_panorama
from vlnviz.figures.episode.panorama_frame import Panorama
from vlnviz.figures.maps.ground import indoor_ground
from vlnviz.figures.maps.paths import Track, draw_map, track_of
from vlnviz.figures.svg import markup
from vlnviz.navigation.replay import replay
from vlnviz.text.words import split_words

HOSTILE = '<img src=x> **a** & "b" </svg>'


def centres(figure, attribute, value):
    """In degrees from the agent's heading, on a figure 360 wide."""
    found = figure.iterfind(f".//rect[@{attribute}='{value}']")
    return [float(rect.get("x")) + float(rect.get("width")) / 2 - 180 for rect in found]


def marker(view):
    return Scene((SceneObject("1", HOSTILE, "foreground", (Box(view, 270, 190, 100, 100),)),))


def test_the_map_arrow_the_panorama_and_the_view_index_agree(tiny_runner):
    # At "b" the agent faces east, and "e" lies due north: to its left, in view 12.
    trace = replay(tiny_runner, "mine", tiny_runner.episodes("r2r", "val_unseen")[0], Ablation(), "abe")
    step = trace.steps[1]
    figure = draw_panorama(Panorama(marker(12), step.heading), 360, step=step)
    pin = figure.find(f".//g[@data-candidate='{step.choice}']/rect")
    middle = float(pin.get("x")) + float(pin.get("width")) / 2
    assert step.chosen.view == 12 and middle - 180 == pytest.approx(-90, abs=0.1)
    marks = centres(figure, "data-view", "12") + centres(figure, "data-click", "object:1")
    assert marks == pytest.approx([-90, -90], abs=0.1)
    ground = indoor_ground(tiny_runner.folder.house("house3"), trace.path)
    arrow = draw_map(ground, trace.episode.path, [track_of(trace, "run", "red", 1)]).find(
        ".//path[@class='agent']"
    )
    assert arrow.get("transform").endswith("rotate(90.0)")


def test_a_photo_is_turned_to_the_agents_heading():
    import base64
    import io

    from PIL import Image

    photo = np.zeros((120, 360, 3), np.uint8)
    photo[:, 28:32] = 255  # at heading 30°
    address = draw_panorama(Panorama(Scene(), math.pi / 2, photo=photo), 360).find(".//image").get("href")
    shown = np.asarray(Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2]))).convert("L"))
    assert (shown[60] > 128).nonzero()[0].mean() - 180 == pytest.approx(-60, abs=1)


def test_a_box_on_the_seam_shows_at_both_ends_and_a_flip_moves_it():
    assert centres(draw_panorama(Panorama(marker(18), 0.0), 360), "data-click", "object:1") == pytest.approx(
        [-180, 180], abs=0.1
    )
    flipped = draw_panorama(Panorama(marker(14), 0.0, ViewEdit(flip=True)), 360)
    assert centres(flipped, "data-click", "object:1") == pytest.approx(
        centres(flipped, "data-view", "21"), abs=0.15
    )


def test_users_text_stays_text(tiny_runner):
    words = split_words(HOSTILE)
    ground = indoor_ground(tiny_runner.folder.house("house3"), "ab")
    instruction = draw_instruction(EditedText(HOSTILE, {}), (None,) * len(words))
    assert "".join(instruction.itertext()) == HOSTILE
    for figure in (
        instruction,
        draw_panorama(Panorama(marker(12), 0.0)),
        draw_map(ground, "ab", [Track(HOSTILE, "ab", "red")]),
        draw_heatmaps([HOSTILE], [Heat(np.ones((2, 1)), "red", "of it")], 0),
    ):
        assert not [tag for tag in fromstring(markup(figure)).iter() if tag.tag.endswith("img")]


def test_words_are_shaded_by_attention_and_marked_where_edited_or_cut():
    text = EditedText("turn left now", {1: "back"})
    turn, left, now = draw_instruction(
        text, (None, "direction", None), np.array([0.8, 0.2, 0]), "#123456", {2}
    )
    assert "#12345682" in turn.get("style") and "#12345620" in left.get("style")
    assert "".join(left.itertext()) == "left back" and "length limit" in now.get("data-tip")
