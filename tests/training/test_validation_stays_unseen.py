"""No recipe learns from, or chooses a checkpoint on, what scores are reported on. Nothing is trained here."""

from functools import partial

import numpy as np
import pytest
import torch

from tests.landmark_world import add_rxr
from tests.street_world import ROUTES, name, way, write_routes, write_street_folder
from tests.tiny_world import HOUSES
from vlnviz.cli.recipes import RECIPES, find_recipe
from vlnviz.demo.folder import SPLITS
from vlnviz.demo.learning import encoder, renders
from vlnviz.navigation.runner import Runner
from vlnviz.training import caption_recipes, courses, speaker, street_recipes

DEMO = [recipe for recipe, place in RECIPES.items() if ".demo." in place]
STREET = [recipe for recipe, place in RECIPES.items() if "street" in place]
INDOOR = [recipe for recipe in RECIPES if recipe not in DEMO + STREET]


class Asked(Exception):
    """Carries what was asked for, in place of the costly answer."""


def lessons(recipe, root, monkeypatch):
    """The episodes that a recipe learns from, and those that choose its checkpoint."""
    monkeypatch.setattr(Runner, "views", lambda runner, agent: None)  # there are no photos
    agent, course, _ = find_recipe(recipe)(Runner(root, tagger="offline", device="cpu"))

    def refuse(runner, agent, jobs, **_):
        raise Asked([job.episode for job in jobs])

    monkeypatch.setattr(Runner, "rollouts", refuse)
    with pytest.raises(Asked) as asked:
        course.check(agent)
    (checked,) = asked.value.args
    assert course.episodes and checked
    return course.episodes, checked


def houses(episodes):
    return {episode.scan for episode in episodes}


@pytest.mark.parametrize("recipe", INDOOR)
def test_an_indoor_recipe_reads_no_validation_file(recipe, tiny_data, monkeypatch):
    """They are unreadable here, so a vocabulary or a speaker that took a look would fail too."""
    add_rxr(tiny_data)
    spoilt = [*tiny_data.rglob("*val_unseen*"), *tiny_data.rglob("house3*")]
    assert len(spoilt) == 6
    for file in [*spoilt, tiny_data / "R2R/R2R_val_seen.json", tiny_data / "R2R/R2R_test.json"]:
        file.write_text("not for training")
    for module in (courses, speaker):
        monkeypatch.setattr(module, "word_vectors", lambda words, width, length: torch.eye(len(words), width))
    monkeypatch.setattr(caption_recipes, "_SPEAKER_UPDATES", 2)
    learnt, checked = lessons(recipe, tiny_data, monkeypatch)
    assert houses(learnt).isdisjoint(houses(checked))
    assert houses(learnt) | houses(checked) == set(HOUSES["train"])


@pytest.mark.parametrize("recipe", STREET)
def test_a_street_recipe_keeps_off_the_reported_routes(recipe, tmp_path, monkeypatch):
    root = write_street_folder(tmp_path)
    clear = (way((2, 10), (5, 10), (5, 13)), 90, "Turn left at the light. Stop.")
    write_routes(root / "map2seq/seen_dev.json", [*ROUTES, *[clear] * 16], key="id")
    write_routes(root / "touchdown/data/train.json", [clear] * 3)
    (root / "touchdown/features").mkdir()
    np.save(root / f"touchdown/features/{name(2, 10)}.npy", np.ones((1, 464, 100), np.float32))
    monkeypatch.setattr(
        street_recipes, "gather_lessons", partial(street_recipes.gather_lessons, generated=40)
    )
    learnt, checked = lessons(recipe, root, monkeypatch)
    reported = {panoid for path, _, _ in ROUTES for panoid in path}
    assert all(reported.isdisjoint(episode.path) for episode in (*learnt, *checked))
    assert {it.path_id for it in learnt}.isdisjoint(it.path_id for it in checked)


@pytest.mark.parametrize("recipe", DEMO)
def test_a_demo_recipe_keeps_out_of_the_demos_houses(recipe, tiny_data, tmp_path, monkeypatch):
    monkeypatch.setenv("VLNVIZ_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(renders, "_photograph", lambda scan: None)
    monkeypatch.setattr(renders, "_PATHS_PER_HOUSE", 1)
    for listed in ("TRAINING_HOUSES", "HELD_OUT_HOUSES"):  # the encoder's test has the whole lists
        monkeypatch.setattr(renders, listed, getattr(renders, listed)[:1])
    learnt, checked = lessons(recipe, tiny_data, monkeypatch)
    assert ([*houses(learnt)], [*houses(checked)]) == (renders.TRAINING_HOUSES, renders.HELD_OUT_HOUSES)


def test_nor_does_the_demos_encoder_see_them(tmp_path, monkeypatch):
    asked = []

    def examples(scans, seed):
        asked.append(list(scans))
        if len(asked) == 2:
            raise Asked

    monkeypatch.setattr(encoder, "_Examples", examples)
    with pytest.raises(Asked):
        next(encoder.train_encoder(tmp_path / "out", 1, 0, torch.device("cpu")))
    assert asked == [renders.TRAINING_HOUSES, renders.HELD_OUT_HOUSES]
    everything = [*asked[0], *asked[1], *SPLITS["val_unseen"]]
    assert len(set(everything)) == len(everything)
