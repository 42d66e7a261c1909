from pathlib import Path

import pytest
from PIL import Image
from streamlit.testing.v1 import AppTest

from tests.street_world import write_street_folder
from vlnviz.ui import episodes, streets, walkthrough

APP = Path(__file__).parents[2] / "app.py"


@pytest.fixture(autouse=True)
def city(tmp_path, monkeypatch):
    monkeypatch.setenv("VLNVIZ_DATA", str(write_street_folder(tmp_path)))
    return tmp_path


@pytest.fixture
def pictures(pictures_of):
    return pictures_of(episodes, streets, walkthrough)


def open_page(page, **parameters):
    app = AppTest.from_file(APP, default_timeout=120)
    app.query_params.update({"dataset": "touchdown", "episode": "1", "agent": "arc-mini"} | parameters)
    app.run()
    if page != "walkthrough":  # AppTest runs any other page without the sidebar
        app.switch_page(f"pages/{page}.py").run()
    assert not app.exception
    assert not app.error
    return app


def captions(app):
    return " ".join(caption.value.replace("\\", "") for caption in app.caption)


@pytest.mark.parametrize("agent", ["rconcat-mini", "arc-mini", "vlntrans-mini"])
def test_the_walkthrough_draws_attention_only_where_there_is_some(pictures, agent):
    open_page("walkthrough", agent=agent)
    notes = pictures.get("heatmap_notes", "")
    assert "Junction schematic" in pictures["panorama0"]
    assert "true path" in pictures["map"]
    assert ("heatmap0" not in pictures) == ("has no attention" in notes) == (agent == "rconcat-mini")
    assert ("whole sentences" in notes) == (agent == "vlntrans-mini")


def test_object_masks_are_withheld_with_the_reason():
    app = open_page("walkthrough")
    (settings,) = (box for box in app.selectbox if box.label == "Visual ablation")
    assert settings.options == ["none", "flip", "no-vision"]
    assert "no object boxes outdoors" in captions(app)


def test_the_episodes_page_maps_the_route_and_offers_no_house(pictures):
    (houses,) = (box for box in open_page("episodes").selectbox if box.label == "House")
    assert houses.disabled
    assert "true path" in pictures["map"]


def test_a_photo_takes_the_schematics_place(city, pictures):
    (city / "touchdown/panoramas").mkdir()
    Image.new("RGB", (128, 64), "teal").save(city / "touchdown/panoramas/P5_2.jpg")
    open_page("panorama", vision="flip")
    assert "Street View panorama" in pictures["street_Before"]
    assert "mirrored" in pictures["street_After"]
    assert "mirrored" not in pictures["street_Before"]
