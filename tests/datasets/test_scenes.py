import pytest

from tests.tiny_world import captions, write
from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.errors import InputError
from vlnviz.text.nouns import concept, head_concept


def summary(root):
    objects = DataFolder(root).scene("house3", "e").objects
    return [(thing.name, thing.source, sorted(box.view for box in thing.boxes)) for thing in objects]


def detect(root, view, name, coordinates):
    listed = captions()
    listed["e"][str(view)]["dense_cap"].append({"obj_class": name, "coordinates": coordinates})
    write(root / "captions" / "house3.json", listed)


def test_detections_in_overlapping_views_are_one_object(tiny_data):
    assert summary(tiny_data) == [("sofa", "foreground", [12, 13]), ("chair", "detected", [15, 16])]


def test_a_detection_joins_the_annotated_object_that_it_shows(tiny_data):
    detect(tiny_data, 12, "couch", "310 255 490 360")
    assert summary(tiny_data)[0] == ("sofa", "foreground", [12, 12, 13])


def test_a_like_object_elsewhere_stays_apart(tiny_data):
    detect(tiny_data, 21, "chair", "390 200 470 320")
    assert [name for name, _, _ in summary(tiny_data)] == ["sofa", "chair", "chair"]


def test_boxes_of_all_objects_take_the_place_of_detections(tiny_data):
    seen = {key: {"name": name, "bbox2d": [0, 0, 9, 9]} for key, name in (("1", "wall"), ("2", "floor#lamp"))}
    write(tiny_data / "objects" / "house3_e.json", {"3": seen, "4": seen})
    assert summary(tiny_data) == [("sofa", "foreground", [12, 13]), ("floor lamp", "annotated", [3, 4])]


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"visible_pos": [3], "bbox2d": [[700, 0, 9, 9]]}, "object 7: the box .* lies outside view 3"),
        ({"visible_pos": [3, 4], "bbox2d": [[0, 0, 9, 9]]}, "object 7: .* differ in length"),
        ({"visible_pos": [36], "bbox2d": [[0, 0, 9, 9]]}, "< 36|<= 35"),
    ],
)
def test_a_bad_box_is_named(tiny_data, entry, cause):
    write(tiny_data / "REVERIE/BBox/house3_e.json", {"e": {"7": {"name": "sofa"} | entry}})
    with pytest.raises(InputError, match=f"house3_e.json.*({cause})"):
        summary(tiny_data)


@pytest.mark.parametrize(
    ("word", "name"),
    [("Couches", "sofa"), ("table", "coffee table"), ("chest", "chest of drawers"), ("shelves", "shelf")],
)
def test_a_word_names_an_object_by_its_head_noun(word, name):
    assert concept(word) == head_concept(name) != head_concept("table lamp")
