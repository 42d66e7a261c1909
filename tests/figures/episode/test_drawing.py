"""The panorama that is drawn where there is no photo."""

import math
from itertools import combinations

import numpy as np
import pytest

from vlnviz import Ablation
from vlnviz.ablations.setting import ViewEdit
from vlnviz.datasets.scenes import Box, Scene, SceneObject
from vlnviz.figures import colours
from vlnviz.figures.episode.panorama import caption_line, draw_panorama
from vlnviz.figures.episode.panorama_frame import Panorama, Spot
from vlnviz.figures.episode.runs import draw_surroundings
from vlnviz.figures.episode.sketch.arrangement import arrange
from vlnviz.figures.episode.subject import Subject
from vlnviz.figures.svg import markup
from vlnviz.figures.typeset import text_width
from vlnviz.navigation.replay import replay
from vlnviz.navigation.trace import Candidate, Step

KITCHEN_AHEAD = tuple("a kitchen" if view % 12 in (11, 0, 1) else "a white wall" for view in range(36))


def thing(name, *boxes, source="foreground"):
    return SceneObject(name, name, source, tuple(Box(*box) for box in boxes))


def step_of(*moves, stop=0.0):
    """Each move is a heading in degrees, a distance and a probability."""
    listed = [
        Candidate("v", chance, "", 12, math.radians(turn), 0.0, metres) for turn, metres, chance in moves
    ]
    candidates = (*listed, Candidate(None, stop, "stop"))
    return Step("here", 0.0, 0.0, candidates, int(np.argmax([it.probability for it in candidates])))


def said(figure):
    return " ".join(figure.itertext())


def pins(figure):
    boxes = (pin.find("rect").attrib for pin in figure.iterfind(".//g[@data-candidate]"))
    sizes = ([float(box[key]) for key in ("x", "y", "width", "height")] for box in boxes)
    return [Spot(x + width / 2, y + height / 2, width, height) for x, y, width, height in sizes]


def written(figure, kind):
    group = figure.find(f".//g[@class='{kind}']")
    sizes = [float(text.get("font-size", group.get("font-size"))) for text in group]
    return [
        Spot(float(text.get("x")), float(text.get("y")) - 0.35 * size, text_width(text.text, size), size)
        for text, size in zip(group, sizes, strict=True)
    ]


def assert_legible(figure, width):
    spots = pins(figure) + written(figure, "names") + written(figure, "rooms")
    assert not [pair for pair in combinations(spots, 2) if Spot.meets(*pair)]
    for x, y, breadth, height in spots:
        assert breadth / 2 <= x <= width - breadth / 2 and height / 2 <= y <= width / 3 - height / 2


@pytest.mark.parametrize("width", [380, 540, 780])
def test_names_and_pins_neither_collide_nor_leave_the_picture_in_a_crowd(width):
    random = np.random.default_rng(width)
    for _ in range(10):
        boxes = random.integers([0, 0, 0, 10, 10], [36, 400, 300, 240, 180], (40, 5)).tolist()
        scene = Scene(tuple(thing(f"chair {at}", box) for at, box in enumerate(boxes)), KITCHEN_AHEAD)
        moves = zip(
            random.normal(180, 40, 10), random.uniform(0.4, 6, 10), random.dirichlet([1] * 10), strict=True
        )
        figure = draw_panorama(Panorama(scene, 0.0), width, step=step_of(*moves, stop=0.1))
        assert len(pins(figure)) == 11 and len(written(figure, "names")) > 8
        assert_legible(figure, width)


def test_real_viewpoints_are_legible_and_small(real_runner):
    for episode in real_runner.episodes("r2r", "val_unseen")[::400]:
        trace = replay(real_runner, "reference", episode, Ablation(), episode.path)
        for index in range(len(trace.steps)):
            figure = draw_surroundings(
                Subject(real_runner.folder, real_runner.tagger, episode), trace, 0, index
            )
            assert_legible(figure, 540)
            assert len(markup(figure)) < 35_000


@pytest.mark.parametrize("width", [380, 540])
def test_a_drawing_says_that_it_is_one_and_what_its_shades_are(width):
    attention = np.eye(36)[12] * 0.4
    drawing = said(draw_panorama(Panorama(Scene(), 0.0), width, attention=attention, shading="attention"))
    assert "not a photo" in drawing and "attention, up to 40%" in drawing
    assert "drawing" not in said(draw_panorama(Panorama(Scene(), 0.0, photo=np.zeros((4, 12, 3), np.uint8))))


def test_near_things_lie_in_front_and_a_pillow_on_its_bed():
    near, far = thing("chair", (12, 100, 250, 150, 220)), thing("armchair", (12, 400, 250, 40, 70))
    bed, pillow = thing("bed", (18, 100, 200, 400, 270)), thing("pillow", (18, 200, 220, 40, 20))
    order = [it.thing for it in arrange(Scene((pillow, near, bed, far)))]
    assert order.index(far) < order.index(near) and order.index(bed) < order.index(pillow)


def test_a_detection_that_doubles_a_masked_object_is_named_since_the_agent_still_gets_it():
    box = (12, 200, 260, 100, 110)
    scene = Scene((thing("chair", box), thing("couch", box, source="detected")))
    before, after = (
        said(draw_panorama(Panorama(scene, 0.0, ViewEdit(frozenset(it))))) for it in ((), ["chair"])
    )
    assert "chair" in before and "couch" not in before
    assert "chair" not in after and "couch" in after and "1 of 2 objects masked" in after


def test_a_farther_move_lies_higher_on_the_floor_and_no_text_is_in_a_runs_blue():
    figure = draw_panorama(Panorama(Scene(), 0.0), 360, step=step_of((-90, 1.5, 0.3), (40, 4, 0.7)))
    near, far = sorted(pins(figure))
    assert (near.x, near.y) == pytest.approx((90, 60 + 45), abs=0.1)
    assert (far.x, far.y) == pytest.approx((220, 60 + math.degrees(math.atan(1.5 / 4))), abs=0.1)
    assert not figure.findall(f".//text[@fill='{colours.ORIGINAL}']")


def test_a_flip_mirrors_the_rooms_about_an_axis_that_is_drawn_and_explained():
    plain, flipped = (
        Panorama(Scene((), KITCHEN_AHEAD), math.pi / 2, ViewEdit(flip=it)) for it in (False, True)
    )
    before, after = draw_panorama(plain, 360), draw_panorama(flipped, 360)
    # Facing 90°, the axis at 165° and 345° lies 75° to the right and 105° to the left.
    assert after.find(".//path[@class='mirror']").get("d").split("M")[1:] == [
        "255.0 13.0L255.0 120.0",
        "75.0 13.0L75.0 120.0",
    ]
    assert (written(before, "rooms")[0].x, written(after, "rooms")[0].x) == (75 + 15, 75 - 15)
    assert before.find(".//path[@class='mirror']") is None and "dashed line" in said(after)
    assert "fixed in the house" in flipped.explanation


def test_without_vision_the_picture_is_empty_and_says_so():
    scene = Scene((thing("sofa", (12, 100, 250, 150, 220)),), KITCHEN_AHEAD)
    panorama = Panorama(scene, 0.0, ViewEdit(blank=frozenset(range(36))))
    figure = draw_panorama(panorama)
    assert caption_line(panorama, None) == "Ahead: blank"
    assert "All 36 views are blank" in said(figure)
    assert not any(word in markup(figure) for word in ("sofa", "kitchen", "objects masked"))


def test_the_caption_under_a_panorama_does_not_name_what_is_masked():
    scene = Scene((thing("sofa", (12, 100, 250, 150, 220)),), ("a couch by a lamp",) * 36)
    masked = Panorama(scene, 0.0, ViewEdit(frozenset({"sofa"})))
    assert caption_line(Panorama(scene, 0.0), None) == "Ahead: “a couch by a lamp”"
    assert caption_line(masked, step_of((90, 2, 1.0))) == "Chosen view: “a ····· by a lamp”"
    assert caption_line(Panorama(Scene(), 0.0), None) == ""
