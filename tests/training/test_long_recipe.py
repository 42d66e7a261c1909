"""long-mini's recipe: its made-up guide, its long routes, and RxR's train split."""

import math
import random
import re
from collections import Counter

import pytest
import torch

from tests.landmark_world import guide_records, write_guide
from vlnviz.agents.header import read_header
from vlnviz.agents.registry import WEIGHTS
from vlnviz.navigation.runner import Runner
from vlnviz.training import long_recipe, word_vectors
from vlnviz.training.guide import Guide
from vlnviz.training.long_routes import LongRoutes
from vlnviz.training.sights import Sights, Thing


@pytest.fixture(autouse=True)
def nothing_is_downloaded(monkeypatch):
    monkeypatch.setattr(word_vectors, "_embed", lambda words: torch.randn(len(words), 384).tolist())


def words_of_guides(runner, tell):
    """What 1,000 guides say, in a house with a piano to the west and a statue to the east."""
    columns = [[Thing("", "piano" if column > 6 else "statue")] * (column % 6 > 0) for column in range(12)]
    house, texts = runner.folder.house("house1"), []
    for seed in range(1000):
        guide = Guide(house, lambda _: Sights(["room"], columns, columns), random.Random(seed))
        guide.quote("go")
        tell(guide, house)
        texts.append(guide.text)
    return " ".join(texts)


@pytest.mark.parametrize(("heading", "side", "other"), [(1, "right", "left"), (-1, "left", "right")])
def test_a_guide_tells_a_turn_by_its_true_side(tiny_runner, heading, side, other):
    text = words_of_guides(tiny_runner, lambda guide, _: guide.turn(4, 0, heading * math.pi / 2))
    assert text.count(side) > 750 and text.count(other) < 50


def test_a_guide_mostly_names_what_lies_on_each_side(tiny_runner):
    text = words_of_guides(tiny_runner, lambda guide, house: guide.close(house.nodes("be"), 0))
    said = Counter(re.findall(r"(piano|statue) (?:on|to) (?:your|the) (left|right)", text))
    true = said["piano", "left"] + said["statue", "right"]
    assert true > 0.75 * said.total() > 50


def test_long_routes_can_be_walked_and_join_real_instructions(tiny_runner):
    real = tiny_runner.episodes("r2r", "train")
    told, joined = (routes := LongRoutes(tiny_runner.folder, real)).told(200), routes.joined(200)
    assert min(len(told), len(joined)) > 150 and told == LongRoutes(tiny_runner.folder, real).told(200)
    for episode in told + joined:
        tiny_runner.folder.house(episode.scan).check_path(episode.path, episode.id)
        assert len(set(episode.path)) == len(episode.path) and "{" not in episode.instruction
    assert max(len(episode.path) for episode in joined) > 4
    for episode in joined:
        on_the_way = [it for it in real if "".join(it.path) in "".join(episode.path)]
        assert any(it.instruction[:25] in episode.instruction for it in on_the_way)


def test_it_learns_from_rxr_train_less_the_held_out_houses_and_never_from_validation(tiny_data):
    def with_word(split, word):
        records = guide_records(split)
        return [it | {"instruction": f"{word} {word} {it['instruction']}"} for it in records]

    write_guide(tiny_data, "val_unseen", with_word("val_unseen", "zebra"))
    write_guide(tiny_data, "val_train_seen", with_word("train", "yak"))
    _, course, _ = long_recipe.recipe(Runner(tiny_data, device="cpu"))
    assert {it.dataset for it in course.episodes} == {"r2r"}
    assert "4 of RxR's train records" in course.description

    write_guide(tiny_data, "train", with_word("train", "teapoy"))
    agent, course, _ = long_recipe.recipe(Runner(tiny_data, device="cpu"))
    assert {(it.scan, it.split) for it in course.episodes if it.dataset == "rxr"} == {("house1", "train")}
    assert {"teapoy", "zebra", "yak"}.intersection(agent.vocabulary) == {"teapoy"}
    assert "2 of RxR's train records" in course.description


def test_the_command_follows_the_shipped_recipe(cli, tiny_data, tmp_path):
    write_guide(tiny_data, "train", guide_records("train"))
    done = cli("train", "long-mini", "--data", tiny_data, "--updates", 2, "--out", tmp_path / "a.safetensors")
    trained, shipped = map(read_header, (tmp_path / "a.safetensors", WEIGHTS / "long-mini.safetensors"))
    assert done.code == 0 and trained.config == shipped.config
    assert trained.training["schedule"] == shipped.training["schedule"] | {"updates": 2}
    assert "2 of RxR train" in trained.training["data"] and " 0 of RxR train" in shipped.training["data"]
