import json
import math

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import save_file

from tests.street_world import write_street_folder
from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.visual import ViewPlan
from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.errors import InputError
from vlnviz.vision.sources import Look
from vlnviz.vision.street.junctions import SECTORS, JunctionViews
from vlnviz.vision.street.maps import MapViews, crop_columns
from vlnviz.vision.street.photos import centred_on, read_panorama
from vlnviz.world.street_graph import STREETS

CPU = torch.device("cpu")


@pytest.fixture
def city(tmp_path):
    (tmp_path / "touchdown/features").mkdir(parents=True)
    (tmp_path / "touchdown/panoramas").mkdir()
    return write_street_folder(tmp_path)


def look(views, panoid, facing, setting="vanilla"):
    return views.look([Look(STREETS, panoid, facing, ViewPlan(Ablation.named(setting)))])[0]


def write_marked_photo(path):
    """Black, with a white post due east of a camera whose yaw is 0."""
    pixels = np.zeros((360, 720, 3), np.uint8)
    pixels[:, 536:544] = 255
    Image.fromarray(pixels).save(path)
    return path


def test_a_junction_view_shows_the_side_street_on_its_side(city):
    views = JunctionViews(DataFolder(city).streets, CPU)
    assert look(views, "P0_5", 0)[:SECTORS].round().tolist() == [1, 0, 1, 0, 1, 0, 0, 0]
    assert look(views, "P0_5", 180)[:SECTORS].round().tolist() == [1, 0, 0, 0, 1, 0, 1, 0]
    assert look(views, "P0_5", 0, "flip")[:SECTORS].round().tolist() == [1, 0, 0, 0, 1, 0, 1, 0]
    assert not look(views, "P0_5", 0, "no-vision").any()


def test_crops_match_the_reference(golden):
    for case in json.loads((golden / "street" / "moves.json").read_text())["crops"]:
        columns = crop_columns(case["yaw"], case["heading"])
        assert (columns[0], columns[-1]) == (case["first_index"], case["last_index"])


def test_a_map_is_cropped_to_the_heading_and_flipped_about_it(city):
    np.save(city / "touchdown/features/P5_5.npy", np.arange(464.0)[None, :, None].repeat(100, 2))
    views = MapViews(DataFolder(city), CPU)
    assert look(views, "P5_5", 90)[:, 0].tolist() == list(range(298, 398))
    assert look(views, "P5_5", 90, "flip")[0, 0] == 397


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: None, "not found"),
        (lambda path: path.write_bytes(b"text"), "not a whole .npy"),
        (lambda path: np.save(path, np.array([{}])), "not a whole .npy"),
        (lambda path: np.save(path, np.zeros((128, 100, 4))), r"shape \(128, 100, 4\)"),
        (lambda path: np.save(path, np.full((1, 464, 100), np.nan)), "finite"),
    ],
)
def test_a_bad_map_is_named(city, write, message):
    write(city / "touchdown/features/P5_5.npy")
    with pytest.raises(InputError, match=f"P5_5.npy: .*{message}"):
        look(MapViews(DataFolder(city), CPU), "P5_5", 0)


def test_a_photo_must_be_equirectangular(tmp_path):
    Image.new("RGB", (64, 48)).save(tmp_path / "flat.jpg")
    with pytest.raises(InputError, match="64×48 pixels"):
        read_panorama(tmp_path / "flat.jpg", 64)


def test_a_post_due_east_is_ahead_in_the_picture_of_an_agent_that_faces_east(tmp_path):
    photo = read_panorama(write_marked_photo(tmp_path / "photo.jpg"), 360)
    assert abs(centred_on(photo, 0, math.pi / 2)[90, :, 0].argmax() - 180) <= 2
    assert abs(centred_on(photo, 30, math.pi / 2)[90, :, 0].argmax() - 210) <= 2


def test_written_maps_put_that_post_in_the_middle_of_the_agents_view(city, cli):
    import timm

    torch.manual_seed(0)
    (city / "encoders").mkdir()
    save_file(timm.create_model("resnet18").state_dict(), city / "encoders/resnet18-maps.safetensors")
    write_marked_photo(city / "touchdown/panoramas/P5_5.jpg")
    command = ("features", "--data", city, "--dataset", "touchdown", "--out", city / "touchdown/features")
    assert "Wrote 1 maps" in cli(*command).err
    views = MapViews(DataFolder(city), CPU)
    # Two seams between views lie in both crops, so the black one cancels them.
    change = (look(views, "P5_5", 90) - look(views, "P5_5", 270)).abs()[:, 50]
    assert float((change * torch.arange(100)).sum() / change.sum()) == pytest.approx(49.5, abs=2)
    assert "Wrote 0 maps" in cli(*command).err
    assert "no object boxes" in cli(*command, "--setting", "mask-visible").err
