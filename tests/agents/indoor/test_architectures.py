"""What must hold of every indoor architecture, whatever its weights."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from tests.small_agents import ARCHITECTURES, small_agent
from vlnviz.ablations.ablation import Ablation
from vlnviz.agents.network import read_agent, save_agent
from vlnviz.agents.registry import list_agents
from vlnviz.navigation.rollout import Job
from vlnviz.navigation.runner import Runner
from vlnviz.text.words import split_words
from vlnviz.training.courses import caption_course
from vlnviz.training.loop import Schedule, train

MINIS = ["recbert-mini", "prevalent-mini", "hamt-mini"]


def jobs_of(runner):
    """Of unlike lengths and starts, and made to walk for unlike numbers of steps."""
    episodes = runner.episodes("r2r", "val_unseen")[::3]
    return [Job(episode, forced=(0,) * (row % 2)) for row, episode in enumerate(episodes)]


def assert_alike(first, second, tolerance):
    assert first.path == second.path
    for one, other in zip(first.steps, second.steps, strict=True):
        odds = ([candidate.probability for candidate in step.candidates] for step in (one, other))
        np.testing.assert_allclose(*odds, atol=tolerance)
        np.testing.assert_allclose(one.word_attention, other.word_attention, atol=tolerance)
        np.testing.assert_allclose(one.view_attention, other.view_attention, atol=tolerance)


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_an_episode_runs_the_same_in_any_batch(name, tiny_runner):
    agent, jobs = small_agent(name), jobs_of(tiny_runner)
    together = tiny_runner.rollouts(agent, jobs)
    assert max(len(trace.steps) for trace in together) > 1
    for batched, alone in zip(together, tiny_runner.rollouts(agent, jobs, batch_size=1), strict=True):
        assert_alike(batched, alone, 1e-5)


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_attention_lies_on_the_users_words_and_on_the_views(name, tiny_runner):
    episode = tiny_runner.episodes("r2r", "val_unseen")[0]
    step = tiny_runner.rollout(small_agent(name), episode, Ablation.named("mask-direction")).steps[0]
    layers, heads = step.word_attention.shape[:2]
    assert step.word_attention.shape[2] == len(split_words(episode.instruction))
    assert step.view_attention.shape == (layers, heads, 36)
    assert (layers > 1 and heads > 1) == (name not in ("fast", "envdrop-mini", "long-mini"))
    for attention in (step.word_attention, step.view_attention):
        assert attention.min() >= 0
        assert attention.sum(2).min() > 0
        assert attention.sum(2).max() < 1.0001


@pytest.mark.parametrize(("name", "cut"), [("recbert", range(38, 50)), ("fast", range(10))])
def test_words_beyond_the_limit_are_marked(name, cut, tiny_runner):
    episode = replace(tiny_runner.episodes("r2r", "val_unseen")[0], instruction="walk " * 50)
    assert tiny_runner.rollout(small_agent(name), episode).cut_words == set(cut)


def test_hamt_can_walk_for_longer_than_it_can_count(tiny_runner):
    job = Job(tiny_runner.episodes("r2r", "val_unseen")[0], forced=(0,) * 6)
    assert len(tiny_runner.rollouts(small_agent("hamt"), [job])[0].steps) == 6


@pytest.mark.parametrize("name", [*MINIS, "long-mini"])
def test_a_mini_learns_and_its_file_brings_it_back(name, tiny_runner, tmp_path):
    agent, schedule = (
        small_agent(name),
        Schedule(updates=24, batch_size=12, checks=3, own_steps=0, mirror=False),
    )
    reports = list(
        train(
            agent, caption_course(tiny_runner, agent), replace(schedule, learning_rate=0.02), tmp_path / "a"
        )
    )
    assert reports[-1].loss < 0.8 * reports[0].loss
    save_agent(agent, tmp_path / "b", {})
    job = jobs_of(tiny_runner)[1:2]
    runs = (tiny_runner.rollouts(each.eval(), job)[0] for each in (agent, read_agent(tmp_path / "b")))
    assert_alike(*runs, 1e-6)


@pytest.mark.parametrize("name", [*MINIS, "fast-mini", "duet-mini"])
def test_a_shipped_mini_is_small_named_as_a_stand_in_and_finds_goals(name, real_runner):
    from vlnviz.training.courses import success_on

    agent = real_runner.agent(name)
    files = [it for it in list_agents(real_runner.folder)[name].identity if isinstance(it, Path)]
    assert 0 < sum(file.stat().st_size for file in files) < 8e6
    assert (agent.traits.name, "not the published agent" in agent.traits.stand_in) == (name, True)
    # A random walk reaches about one goal in five here.
    episodes = [
        episode for episode in real_runner.episodes("r2r", "val_unseen") if episode.scan == "zsNo4HB9uLZ"
    ]
    assert success_on(real_runner, episodes[::3])(agent) > 0.3


@pytest.mark.gpu
@pytest.mark.parametrize("name", ARCHITECTURES)
def test_cuda_agrees_with_the_cpu(name, tiny_runner, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    jobs, cuda = jobs_of(tiny_runner), Runner(tiny_runner.folder, device="cuda")
    runs = tiny_runner.rollouts(small_agent(name), jobs), cuda.rollouts(small_agent(name).cuda(), jobs)
    for pair in zip(*runs, strict=True):
        assert_alike(*pair, 1e-4)
