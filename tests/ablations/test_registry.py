"""Over the whole registry, so that a new setting is tested by being there."""

import re
from dataclasses import replace
from pathlib import Path

import pytest
import torch

from tests.photo_world import POOLED, register_pooled, write_photos
from tests.street_world import write_street_folder
from vlnviz import Ablation, Agent, Decision, InputError, Job, Traits
from vlnviz.ablations.registry import SETTINGS
from vlnviz.ablations.setting import VANILLA
from vlnviz.datasets.catalogue import get_dataset
from vlnviz.navigation.runner import Runner

CHANGING = [name for name in SETTINGS if name != VANILLA]


class Tourist(Agent):
    traits = Traits(name="tourist", sees=POOLED.name, knows_route=True)

    def decide(self, state, observation):
        return Decision(torch.eye(observation.moves.stop + 1)[observation.teacher], state)


@pytest.fixture(params=["captions", "pixels", "street"])
def sights(request, tiny_data, tmp_path, monkeypatch):
    """A runner, an agent and episodes, and whether the agent's views are pixels."""
    if request.param == "street":
        runner = Runner(write_street_folder(tmp_path / "city"), device="cpu")
        return runner, runner.agent("arc-mini"), runner.episodes("touchdown", "dev"), False
    register_pooled(monkeypatch, tmp_path)
    pixels = request.param == "pixels"
    runner = Runner(write_photos(tiny_data) if pixels else tiny_data, device="cpu")
    return (
        runner,
        Tourist() if pixels else runner.agent("envdrop-mini"),
        runner.episodes("r2r", "val_unseen"),
        pixels,
    )


def inputs(runner, agent, led, ablation):
    """All that the agent is given while it is led along the paths of these traces."""
    texts, views = [], []
    begin, decide = agent.begin, agent.decide
    jobs = [Job(it.episode, ablation, tuple(step.choice for step in it.steps)) for it in led]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(agent, "begin", lambda read: texts.extend(it.text for it in read) or begin(read))
        patch.setattr(
            agent, "decide", lambda state, seen: views.append(seen.views.tolist()) or decide(state, seen)
        )
        for job in jobs:
            runner.rollouts(agent, [job], keep_steps=False)
    return texts, views


def test_each_setting_changes_the_input_where_it_applies_and_is_refused_elsewhere(sights):
    runner, agent, episodes, has_pixels = sights
    episodes = [replace(it, instruction=f"Leave the kitchen. {it.instruction}") for it in episodes]
    world = get_dataset(episodes[0].dataset).world
    led = runner.rollouts(runner.agent("shortest"), [Job(episode) for episode in episodes])
    texts, views = inputs(runner, agent, led, Ablation())
    for name in CHANGING:
        ablation = Ablation.named(name)
        if reason := SETTINGS[name].why_not(world, has_pixels):
            with pytest.raises(InputError, match=re.escape(f"{name} does not apply here: {reason}")):
                runner.rollout(agent, episodes[0], ablation)
            continue
        if SETTINGS[name].only_on:  # which that dataset's own tests try
            with pytest.raises(InputError, match=f"{name} applies to .* episodes alone"):
                runner.rollout(agent, episodes[0], ablation)
            continue
        read, seen = inputs(runner, agent, led, ablation)
        assert (read != texts, seen != views) == (ablation.edits_words, ablation.edits_views), name


def test_a_control_is_in_the_registry_and_draws_at_random():
    controls = {setting.control for setting in SETTINGS.values()} - {""}
    assert controls == {name for name, setting in SETTINGS.items() if setting.is_control}
    assert all(SETTINGS[name].is_random for name in controls)


def test_the_manual_and_the_help_list_every_setting(cli):
    manual = (Path(__file__).parents[2] / "docs" / "method.md").read_text(encoding="utf-8")
    helps = [re.sub(r"(?<=-)\s+", "", cli(command, "--help").out) for command in ("run", "study")]
    for name in CHANGING:
        assert f"| `{name}` | {SETTINGS[name].meaning} |" in manual
        assert all(name in text for text in helps)
