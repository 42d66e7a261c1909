"""The recipes of the indoor minis, which learn on R2R's caption views."""

from dataclasses import replace
from typing import Any

from torch import nn

from vlnviz.agents.indoor.envdrop import EnvDropConfig
from vlnviz.agents.indoor.hamt import HamtConfig
from vlnviz.agents.indoor.rcm import RCMConfig
from vlnviz.agents.indoor.recbert import RecBertConfig
from vlnviz.agents.minis.recurrent import EnvDropMini, RCMMini
from vlnviz.agents.minis.transformers import HamtMini, PrevalentMini, PrevalentMiniConfig, RecBertMini
from vlnviz.agents.network import Network
from vlnviz.landmarks.cuts import by_clause
from vlnviz.navigation.runner import Runner
from vlnviz.training.courses import caption_traits, caption_vocabulary, start_on_captions
from vlnviz.training.loop import Course, Schedule
from vlnviz.training.speaker import spoken_episodes
from vlnviz.training.templates import templated_episodes

_SMALL: dict[str, Any] = {"features": 128, "angles": 16, "positions": 80, "max_tokens": 80}
_BRIEF = Schedule(updates=1_400, batch_size=48, feature_dropout=0.1, checks=4)
_SPEAKER_UPDATES = 2_000
_WHOLE_REPEATS = 4
"""An instruction has about four clauses, so this gives whole instructions half of the updates."""


def _start(runner: Runner, agent: Network) -> Course:
    for module in agent.modules():
        if isinstance(module, nn.Embedding):
            nn.init.normal_(module.weight, std=0.05)  # so that the word vectors lead at first
    return start_on_captions(runner, agent)


def recbert(runner: Runner) -> tuple[Network, Course, Schedule]:
    config = RecBertConfig(**_SMALL, width=64, heads=4, inner=128, layers=2, dropout=0.1)
    agent = RecBertMini(caption_traits("recbert-mini", "VLN⟳BERT"), config, caption_vocabulary(runner))
    return agent, _start(runner, agent), _BRIEF


def prevalent(runner: Runner) -> tuple[Network, Course, Schedule]:
    config = PrevalentMiniConfig(
        **_SMALL, width=48, heads=2, inner=64, text_layers=1, cross_layers=1, reader=32, hidden=128, pose=64,
        survey=64, dropout=0.15,
    )  # fmt: skip
    agent = PrevalentMini(caption_traits("prevalent-mini", "PREVALENT"), config, caption_vocabulary(runner))
    course = _start(runner, agent)
    real = course.episodes
    spoken = spoken_episodes(runner.folder, real, agent.vocabulary, 11 * len(real), _SPEAKER_UPDATES)
    templated = templated_episodes(runner.folder, real, 4 * len(real))
    course = replace(
        course,
        episodes=[*real] * 5 + spoken + templated,
        description=f"{course.description}; each five times as often as {len(spoken)} from a learnt speaker "
        f"and {len(templated)} from templates",
    )
    schedule = Schedule(
        updates=12_000,
        batch_size=48,
        own_steps=8,
        weight_decay=0.1,
        feature_dropout=0.15,
        averaging=0.999,
        checks=6,
    )
    return agent, course, schedule


def hamt(runner: Runner) -> tuple[Network, Course, Schedule]:
    config = HamtConfig(
        **_SMALL, width=64, heads=4, inner=128, text_layers=1, cross_layers=2, panorama_layers=1, history=16,
        dropout=0.1,
    )  # fmt: skip
    agent = HamtMini(caption_traits("hamt-mini", "HAMT"), config, caption_vocabulary(runner))
    return agent, _start(runner, agent), _BRIEF


def envdrop(runner: Runner) -> tuple[Network, Course, Schedule]:
    traits = caption_traits("envdrop-mini", "EnvDrop")
    config = EnvDropConfig(features=128, angles=16, words=128, hidden=192, pose=48, dropout=0.35)
    agent = EnvDropMini(traits, config, caption_vocabulary(runner))
    course = start_on_captions(runner, agent)
    made_up = templated_episodes(runner.folder, course.episodes, 3 * len(course.episodes))
    course = replace(
        course,
        episodes=[*course.episodes] * 3 + made_up,
        description=f"{course.description}; as often, {len(made_up)} from templates",
    )
    schedule = Schedule(updates=4_800, own_steps=8, weight_decay=0.2, feature_dropout=0.2, checks=4)
    return agent, course, schedule


def rcm(runner: Runner) -> tuple[Network, Course, Schedule]:
    """An agent that has only read whole instructions walks a whole route for any clause. So it gets both."""
    traits = caption_traits("rcm-mini", "Landmark-RxR baseline", "R2R's caption views")
    config = RCMConfig(features=128, angles=32, words=128, hidden=160, key=96, dropout=0.15)
    agent = RCMMini(traits, config, caption_vocabulary(runner))
    course = start_on_captions(runner, agent)
    clauses = [
        part for whole in course.episodes for part in by_clause(whole).parts(runner.folder.house(whole.scan))
    ]
    course = replace(
        course,
        episodes=[*course.episodes] * _WHOLE_REPEATS + clauses,
        description=f"{course.description}; also their {len(clauses)} clauses, with paths cut in proportion",
    )
    return agent, course, Schedule(updates=2_700, learning_rate=4e-3, feature_dropout=0.1, checks=5)
