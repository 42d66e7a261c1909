import random
import re
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
import pytest
import torch

from tests.street_world import ROUTES, SPOTS, name, way, write_routes, write_street_folder
from vlnviz.ablations.visual import ViewPlan
from vlnviz.agents.interface import Instruction
from vlnviz.cli.recipes import find_recipe
from vlnviz.navigation.runner import Runner
from vlnviz.navigation.stepping import Rollouts
from vlnviz.storage.errors import InputError
from vlnviz.training import street_recipes
from vlnviz.training.loop import train
from vlnviz.training.rehearsal import Rehearsal
from vlnviz.training.street_phrases import GRAMMAR
from vlnviz.training.street_recipes import gather_lessons
from vlnviz.training.street_routes import (
    Junction,
    RandomWalk,
    mirror_episode,
    random_walks,
    with_mirror_image,
)
from vlnviz.training.street_speaker import Speaker, generate_episodes
from vlnviz.world.street import LEFT, RIGHT, StreetWorld


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    root = write_street_folder(tmp_path_factory.mktemp("city"))
    clear = (way((2, 10), (5, 10), (5, 13)), 90, "Turn left at the light. Stop.")
    write_routes(root / "map2seq/seen_dev.json", [*ROUTES, *[clear] * 16], key="id")
    write_routes(root / "touchdown/data/train.json", [clear] * 3)
    (root / "touchdown/features").mkdir()
    for spot in SPOTS:
        np.save(root / f"touchdown/features/{name(*spot)}.npy", np.ones((1, 464, 100), np.float32))
    return Runner(root, tagger="offline", device="cpu")


def test_a_walks_junctions_are_named_as_a_walker_would(runner):
    graph = runner.folder.streets
    for walk in islice(random_walks(graph, set(), range(12, 20), random.Random(0)), 40):
        east, north = np.diff(graph.positions[walk.nodes], axis=0).T / 10
        rightwards = (north[:-1] * east[1:] - east[:-1] * north[1:]).round()
        at_junctions = rightwards[graph.degrees[walk.nodes[1:-1]] > 2]
        assert [junction.way for junction in walk.junctions] == [
            {-1: "left", 0: "straight", 1: "right"}[turn] for turn in at_junctions
        ]


def test_an_instruction_gives_the_turns_in_order():
    ways = [Junction("straight", False), Junction("right", False), Junction("left", True)]
    verbs = r"(?:turn|make a|take a|go|hang a|head|turn to \w+|take \w+ (?:very )?\w+) (left|right)\b"
    for seed in range(200):
        text = Speaker(random.Random(seed)).instruction(RandomWalk([], ways, 4, 5), remarks=0)
        assert re.findall(verbs, text) == ["right", "left"], text


def test_every_slot_of_the_grammar_can_be_filled():
    slots = {slot for phrases in GRAMMAR.values() for slot in re.findall(r"\{(.*?)\}", "".join(phrases))}
    assert slots - set(GRAMMAR) == {"name", "side", "nth", "blocks", "passed", "steps", "share"}


def test_no_training_route_touches_a_reported_one(runner):
    lessons = gather_lessons(runner, generated=40)
    reported = {panoid for path, _, _ in ROUTES for panoid in path}
    assert (len(lessons.real), len(lessons.held_out)) == (14, 2)
    assert lessons.generated
    for episode in (*lessons.real, *lessons.held_out, *lessons.generated):
        assert reported.isdisjoint(episode.path)
        runner.folder.streets.check_path(episode.path, episode.id)


def test_nor_does_one_on_the_real_graph(real_runner):
    splits = (("touchdown", "dev"), ("map2seq", "unseen_dev"), ("map2seq", "unseen_test"))
    reported = {at for split in splits for episode in real_runner.episodes(*split) for at in episode.path}
    lessons = gather_lessons(real_runner, generated=200)
    assert (len(lessons.real) + len(lessons.held_out), len(lessons.generated)) == (1180, 200)
    assert all(reported.isdisjoint(episode.path) for part in lessons for episode in part)


def test_too_few_clear_routes_are_refused(tmp_path):
    with pytest.raises(InputError, match="0 map2seq routes keep clear"):
        gather_lessons(Runner(write_street_folder(tmp_path), tagger="offline", device="cpu"))


def taught(runner, agent, world, episode):
    """The teacher's actions, each with its pose and the agent's logits there."""
    rollouts = Rollouts(
        agent, world, runner.views(agent), [episode], [Instruction(episode.instruction)], [ViewPlan()]
    )
    steps = []
    while rollouts.rows:
        observation = rollouts.observe()
        decision, action = agent.decide(rollouts.state, observation), rollouts.teacher()
        standing = (world.place(int(rollouts.poses.node)), int(rollouts.poses.facing))
        steps.append(((standing, int(action)), decision.logits.detach()))
        rollouts.move(decision, observation, action)
    return steps


@pytest.mark.parametrize("mini", ["rconcat-mini", "arc-mini", "vlntrans-mini"])
def test_a_rehearsal_shows_a_mini_what_the_whole_walk_would(runner, mini):
    episodes = generate_episodes(runner.folder.streets, set(), 2)
    world, agent = runner.world(episodes), runner.agent(mini)
    for episode in episodes:
        whole = dict(taught(runner, agent, world, episode))
        short = taught(runner, agent, Rehearsal(world, episodes), episode)
        assert len(short) < 0.7 * len(whole)
        assert short[-1][0] == list(whole)[-1]
        assert all(torch.allclose(logits, whole[step], atol=1e-4) for step, logits in short)


def test_the_mirror_image_swaps_the_teachers_turns(runner):
    world = StreetWorld(with_mirror_image(runner.folder.streets), runner.device)
    episode = runner.episodes("map2seq", "unseen_dev")[1]
    mirrored, agent = mirror_episode(episode), runner.agent("straight")
    original, image = (
        [action for (_, action), _ in taught(runner, agent, world, e)] for e in (episode, mirrored)
    )
    assert LEFT in original
    assert image == [RIGHT if action == LEFT else action for action in original]
    assert "turn right" in mirrored.instruction


@pytest.mark.parametrize("recipe", ["rconcat-mini", "arc-mini", "vlntrans-mini", "arc"])
def test_a_recipe_lowers_the_loss_and_writes_an_agent_that_runs(runner, recipe, tmp_path, monkeypatch):
    monkeypatch.setattr(street_recipes, "gather_lessons", partial(gather_lessons, generated=8))
    torch.manual_seed(0)
    agent, course, schedule = find_recipe(recipe)(runner)
    out = tmp_path / "agent.safetensors"
    schedule = replace(schedule, updates=6, checks=2, batch_size=16)
    first, last = train(agent, replace(course, check=lambda _: 0.0), schedule, out)
    assert last.loss < first.loss
    assert runner.rollout(runner.agent(str(out)), runner.episodes("touchdown", "dev")[0]).agent == recipe
