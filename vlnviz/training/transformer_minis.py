"""The recipes of recbert-mini, prevalent-mini and hamt-mini."""

from dataclasses import replace
from typing import Any

from torch import nn

from vlnviz.agents.indoor.hamt import Hamt, HamtConfig
from vlnviz.agents.indoor.prevalent import Prevalent, PrevalentConfig
from vlnviz.agents.indoor.recbert import RecBert, RecBertConfig
from vlnviz.agents.indoor.transformer import TransformerAgent
from vlnviz.agents.network import Network
from vlnviz.navigation.lab import Lab
from vlnviz.training.courses import caption_traits, caption_vocabulary, start_on_captions
from vlnviz.training.loop import Course, Schedule
from vlnviz.training.speaker import spoken_episodes
from vlnviz.training.templates import templated_episodes

_SMALL: dict[str, Any] = {"features": 128, "angles": 16, "positions": 80, "max_tokens": 80, "mini": True}
_BRIEF = Schedule(updates=1_400, batch_size=48, feature_dropout=0.1, checks=4)
_SPEAKER_UPDATES = 2_000


def _start(lab: Lab, agent: TransformerAgent) -> Course:
    for module in agent.modules():
        if isinstance(module, nn.Embedding):
            nn.init.normal_(module.weight, std=0.05)  # so that the word vectors lead at first
    return start_on_captions(lab, agent)


def recbert(lab: Lab) -> tuple[Network, Course, Schedule]:
    config = RecBertConfig(**_SMALL, width=64, heads=4, inner=128, layers=2, dropout=0.1)
    agent = RecBert(caption_traits("recbert-mini", "VLN⟳BERT"), config, caption_vocabulary(lab))
    return agent, _start(lab, agent), _BRIEF


def prevalent(lab: Lab) -> tuple[Network, Course, Schedule]:
    config = PrevalentConfig(
        **_SMALL, width=48, heads=2, inner=64, text_layers=1, cross_layers=1, reader=32, hidden=128, pose=64,
        survey=64, dropout=0.15,
    )  # fmt: skip
    agent = Prevalent(caption_traits("prevalent-mini", "PREVALENT"), config, caption_vocabulary(lab))
    course = _start(lab, agent)
    real = course.episodes
    spoken = spoken_episodes(lab.folder, real, agent.vocabulary, 11 * len(real), _SPEAKER_UPDATES)
    templated = templated_episodes(lab.folder, real, 4 * len(real))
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


def hamt(lab: Lab) -> tuple[Network, Course, Schedule]:
    config = HamtConfig(
        **_SMALL, width=64, heads=4, inner=128, text_layers=1, cross_layers=2, panorama_layers=1, history=16,
        dropout=0.1,
    )  # fmt: skip
    agent = Hamt(caption_traits("hamt-mini", "HAMT"), config, caption_vocabulary(lab))
    return agent, _start(lab, agent), _BRIEF
