import numpy as np
import pytest
import torch

from vlnviz.ablations.setting import ViewEdit
from vlnviz.demo.house import bearing, generate_house
from vlnviz.demo.photos import _camera
from vlnviz.demo.records import ROTATION
from vlnviz.vision.demo_cnn import OBJECTS, ROOMS
from vlnviz.vision.opening import open_encoded_views
from vlnviz.vision.photos import view_images
from vlnviz.vision.projection import box_slices, project_views
from vlnviz.world.views import RING, VIEWS, start_view

SCAN = "demo-house-1"
SIZE = (320, 240)


@pytest.fixture(scope="module")
def lounge():
    """The house, a viewpoint in its living room, the sofa's id and the level view that faces the sofa."""
    house = generate_house(SCAN)
    viewpoint = next(at for at in house.viewpoints if at.room.kind == "living room")
    sofa = next(item for item in house.items if item.name == "sofa" and item.room == viewpoint.room)
    view = start_view(bearing(viewpoint.point, sofa.footprint.centre))
    return house, viewpoint, str(house.items.index(sofa)), view


def test_boxes_are_tight_around_every_pixel_of_their_object(demo, lounge):
    house, viewpoint, *_ = lounge
    owners = np.hstack(list(_camera(house).shoot(viewpoint, 256).objects))
    things = [
        thing for thing in demo.scene(SCAN, viewpoint.id).objects if thing.name in ("sofa", "television")
    ]
    assert len(things) >= 2
    for thing in things:
        cube = torch.from_numpy(owners == int(thing.id)).float().expand(3, -1, -1)
        shown = project_views(cube, ROTATION, range(VIEWS), SIZE)[:, 0].numpy() > 0.5
        for box in thing.boxes:
            inside = shown[box.view, *box_slices(box, SIZE)]
            if inside.sum() > 200:
                assert (
                    inside.any(0).sum() > inside.shape[1] - 14 and inside.any(1).sum() > inside.shape[0] - 14
                )
            inside[:] = False
        assert shown.sum() < 20


def test_the_foreground_is_what_lies_within_three_metres(demo, lounge):
    house, viewpoint, *_ = lounge
    furniture = [thing for thing in demo.scene(SCAN, viewpoint.id).objects if thing.name != "doorway"]
    assert {thing.source for thing in furniture} == {"foreground", "annotated"}
    for thing in furniture:
        item = house.items[int(thing.id)]
        assert item.name == thing.name
        near = np.hypot(*np.subtract(item.footprint.centre, viewpoint.point)) <= 3
        assert near == (thing.source == "foreground")


def test_a_masked_sofa_vanishes_from_the_photo_and_from_the_features(demo, lounge):
    _, viewpoint, sofa, view = lounge
    edits = [ViewEdit(), ViewEdit(hidden=frozenset([sofa]))]
    before, after = (view_images(demo, SCAN, viewpoint.id, edit, SIZE)[view] for edit in edits)
    assert (before != after).any(2).mean() > 0.03
    views = open_encoded_views(demo, "demo-cnn", torch.device("cpu"))
    plain, masked = views.panoramas([(SCAN, viewpoint.id, edit) for edit in edits])
    seen, behind = plain[view, OBJECTS.index("sofa")], plain[RING + (view + 6) % RING, OBJECTS.index("sofa")]
    assert seen > 0.7 > 0.2 > max(behind, masked[:, OBJECTS.index("sofa")].max())
    assert ROOMS[plain[view, len(OBJECTS) :][: len(ROOMS)].argmax()] == "living room"


def test_the_colour_summary_is_the_same_in_a_mirror_and_tells_views_apart(demo, lounge):
    _, viewpoint, *_ = lounge
    views = open_encoded_views(demo, "demo-colour", torch.device("cpu"))
    plain, flipped = views.panoramas([(SCAN, viewpoint.id, ViewEdit(flip=flip)) for flip in (False, True)])
    assert torch.allclose(plain.view(3, RING, -1).flip(1), flipped.view(3, RING, -1), atol=1e-3)
    assert not torch.allclose(plain, flipped, atol=0.1)
