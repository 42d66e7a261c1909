from dataclasses import replace

import pytest
import torch

from vlnviz.demo.folder import SPLITS
from vlnviz.demo.house import generate_house
from vlnviz.demo.learning import agents, encoder, renders
from vlnviz.navigation.runner import Runner
from vlnviz.training.loop import train
from vlnviz.vision.demo_cnn import OBJECTS, demo_cnn
from vlnviz.vision.encoders import get_encoder


@pytest.fixture
def one_house(monkeypatch):
    """Shrinks the training set to one small render of one house."""
    for module in (renders, encoder):
        monkeypatch.setattr(module, "TRAINING_HOUSES", ["demo-train-1"])
        monkeypatch.setattr(module, "HELD_OUT_HOUSES", ["demo-train-1"])
        monkeypatch.setattr(module, "FACE", 24)
    monkeypatch.setattr(renders, "_PATHS_PER_HOUSE", 8)


def test_no_scored_house_is_trained_or_chosen_on():
    groups = [renders.TRAINING_HOUSES, renders.HELD_OUT_HOUSES, SPLITS["val_unseen"]]
    assert len(set().union(*groups)) == sum(map(len, groups))


def test_the_encoder_has_a_class_for_all_that_is_generated():
    assert {name for scan in renders.HELD_OUT_HOUSES for name in generate_house(scan).object_names} == set(
        OBJECTS
    )


def test_the_encoder_learns_and_its_file_loads(one_house, tmp_path, monkeypatch):
    monkeypatch.setattr(encoder, "_CHECKS", 2)
    monkeypatch.setattr(encoder, "_BATCH", 4)
    first, last = encoder.train_encoder(tmp_path / "cnn.safetensors", 20, 0, torch.device("cpu"))
    assert last.loss < first.loss
    features = demo_cnn(tmp_path / "cnn.safetensors").eval()(torch.rand(2, 3, 72, 96))
    assert features.shape == (2, get_encoder("demo-cnn").width)


def test_the_agent_trains_on_photos_with_no_boxes_at_hand(one_house, demo, tmp_path):
    agent, course, schedule = agents.demo_colour_mini(Runner(demo, tagger="offline", device="cpu"))
    folder = renders.training_folder()
    assert not folder.folders("objects") and not folder.folders("foreground")
    first, last = train(
        agent, course, replace(schedule, updates=10, checks=2), tmp_path / "agent.safetensors"
    )
    assert last.loss < first.loss
