import pytest

from vlnviz.ablations.setting import ViewEdit
from vlnviz.datasets.scenes import Box, Scene, SceneObject
from vlnviz.vision.shown import ShownView, shown_views


def thing(key, name, *views, caption=""):
    return SceneObject(key, name, "detected", tuple(Box(view, 0, 0, 9, 9, caption) for view in views))


CAPTIONS = ["A kitchen with two Chairs", "a chair by a chalkboard", "a kitchen with an armchair", "a cabinet"]
SCENE = Scene(
    (
        thing("near", "chair", 0, caption="a blue chair on a rug"),
        thing("far", "chair", 1),
        thing("board", "blackboard", 1, caption="a board behind a chair"),
        thing("unit", "kitchen cabinet", 2),
    ),
    (*CAPTIONS, *[""] * 32),
)


def captions(*hidden, unnamed=()):
    edit = ViewEdit(frozenset(hidden), unnamed=frozenset(unnamed))
    return [view.caption for view in shown_views(SCENE, edit)[:4]]


def test_no_edit_shows_the_scene_as_it_is():
    assert captions() == CAPTIONS
    assert shown_views(SCENE, ViewEdit())[0].texts == (CAPTIONS[0], "chair", "a blue chair on a rug")


@pytest.mark.parametrize(
    ("hidden", "changed"),
    [
        ("near", {0: "A kitchen with two ······", 2: "a kitchen with an ········"}),
        ("board", {1: "a chair by a ··········"}),
        ("unit", {2: "a ······· with an armchair", 3: "a ·······"}),
    ],
    ids=["but not where another of its kind is", "by any of its names", "its qualifier only where it shows"],
)
def test_a_masked_object_leaves_every_caption(hidden, changed):
    assert captions(hidden) == [changed.get(view, caption) for view, caption in enumerate(CAPTIONS)]


def test_a_masked_object_takes_its_boxes_and_leaves_the_captions_of_others():
    (left,) = shown_views(SCENE, ViewEdit(frozenset({"far"})))[1].boxes
    assert (left.thing.id, left.caption) == ("board", "a board behind a ·····")


def test_what_has_no_box_is_masked_by_its_words():
    assert captions(unnamed=["kitchen"])[::2] == ["A ······· with two Chairs", "a ······· with an armchair"]


def test_slots_follow_the_flip_and_then_the_blanks():
    slots = shown_views(SCENE, ViewEdit(flip=True, blank=frozenset({10})))
    assert (slots[11].view, slots[11].caption, slots[10]) == (0, CAPTIONS[0], ShownView(1))
