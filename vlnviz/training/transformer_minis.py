"""The recipes of recbert-mini, prevalent-mini and hamt-mini."""

from typing import Any

from torch import nn

from vlnviz.agents.hamt import Hamt, HamtConfig
from vlnviz.agents.interface import Traits
from vlnviz.agents.network import Network
from vlnviz.agents.prevalent import Prevalent, PrevalentConfig
from vlnviz.agents.recbert import RecBert, RecBertConfig
from vlnviz.agents.transformer import TransformerAgent
from vlnviz.navigation.lab import Lab
from vlnviz.training.courses import caption_vocabulary, start_on_captions
from vlnviz.training.loop import Course, Schedule
from vlnviz.vision.captions import CAPTIONS

_SMALL: dict[str, Any] = {"features": 128, "angles": 16, "positions": 80, "max_tokens": 80, "mini": True}


def _traits(name: str, title: str) -> Traits:
    stand_in = f"a small {title} trained on caption views, not the published agent"
    return Traits(name=name, sees=CAPTIONS, revisits=False, stand_in=stand_in)


def _start(lab: Lab, agent: TransformerAgent, schedule: Schedule) -> tuple[Network, Course, Schedule]:
    for module in agent.modules():
        if isinstance(module, nn.Embedding):
            nn.init.normal_(module.weight, std=0.05)  # so that the word vectors lead at first
    return agent, start_on_captions(lab, agent), schedule


def recbert(lab: Lab) -> tuple[Network, Course, Schedule]:
    config = RecBertConfig(**_SMALL, width=64, heads=4, inner=128, layers=2, dropout=0.1)
    agent = RecBert(_traits("recbert-mini", "VLN⟳BERT"), config, caption_vocabulary(lab))
    return _start(lab, agent, Schedule(updates=1_400, batch_size=48, feature_dropout=0.1, checks=4))


def prevalent(lab: Lab) -> tuple[Network, Course, Schedule]:
    config = PrevalentConfig(
        **_SMALL, width=48, heads=2, inner=64, text_layers=1, cross_layers=1, reader=32, hidden=128, pose=48,
        dropout=0.15,
    )  # fmt: skip
    agent = Prevalent(_traits("prevalent-mini", "PREVALENT"), config, caption_vocabulary(lab))
    return _start(lab, agent, Schedule(updates=1_400, batch_size=48, feature_dropout=0.1, checks=4))


def hamt(lab: Lab) -> tuple[Network, Course, Schedule]:
    config = HamtConfig(
        **_SMALL, width=64, heads=4, inner=128, text_layers=1, cross_layers=2, panorama_layers=1, history=16,
        dropout=0.1,
    )  # fmt: skip
    agent = Hamt(_traits("hamt-mini", "HAMT"), config, caption_vocabulary(lab))
    return _start(lab, agent, Schedule(updates=1_400, batch_size=48, feature_dropout=0.1, checks=4))
