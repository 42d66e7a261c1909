"""Each indoor architecture, untrained and tiny, in its published form and in its mini form."""

import torch

from tests.tiny_world import ROOMS, ROUTES
from vlnviz.agents.indoor.duet import Duet, DuetConfig
from vlnviz.agents.indoor.envdrop import EnvDropConfig
from vlnviz.agents.indoor.fast import Fast, FastConfig
from vlnviz.agents.indoor.hamt import Hamt, HamtConfig
from vlnviz.agents.indoor.prevalent import Prevalent, PrevalentConfig
from vlnviz.agents.indoor.recbert import RecBert, RecBertConfig
from vlnviz.agents.interface import Instruction, Traits
from vlnviz.agents.layers.tokens import BEGIN, END, PAD, UNKNOWN, split_runs
from vlnviz.agents.minis.duet import DuetMini, DuetMiniConfig
from vlnviz.agents.minis.long import LongConfig, LongMini
from vlnviz.agents.minis.recurrent import EnvDropMini
from vlnviz.agents.minis.transformers import HamtMini, PrevalentMini, PrevalentMiniConfig, RecBertMini

_TEXT = " ".join([*ROOMS, *(text for _, _, text in ROUTES)])
VOCABULARY = [PAD, UNKNOWN, END, BEGIN, *sorted({word for word, _ in split_runs(Instruction(_TEXT))})]

# Outside the minis, caption views are as wide as the word embeddings.
_SIZES = {
    "features": 16,
    "angles": 8,
    "width": 16,
    "heads": 2,
    "inner": 24,
    "positions": 40,
    "max_tokens": 40,
}
_PREVALENT = _SIZES | {"text_layers": 1, "cross_layers": 2, "reader": 8, "hidden": 12, "pose": 4}
_HAMT = _SIZES | {"text_layers": 1, "cross_layers": 2, "panorama_layers": 1, "history": 4}

ARCHITECTURES = {
    "recbert": (RecBert, RecBertConfig(**_SIZES, layers=2)),
    "recbert-mini": (RecBertMini, RecBertConfig(**_SIZES, layers=2)),
    "prevalent": (Prevalent, PrevalentConfig(**_PREVALENT)),
    "prevalent-mini": (PrevalentMini, PrevalentMiniConfig(**_PREVALENT, survey=6)),
    "hamt": (Hamt, HamtConfig(**_HAMT)),
    "hamt-r2r": (Hamt, HamtConfig(**_HAMT, text_looks=True)),
    "hamt-mini": (HamtMini, HamtConfig(**_HAMT)),
    "duet": (Duet, DuetConfig(**_HAMT)),
    "duet-mini": (DuetMini, DuetMiniConfig(**_HAMT, guide=PrevalentMiniConfig(**_PREVALENT, survey=6))),
    "envdrop-mini": (EnvDropMini, EnvDropConfig(features=16, angles=8, words=16, hidden=12, pose=4)),
    "long-mini": (LongMini, LongConfig(features=16, angles=8, words=8, context=16, key=8, hidden=12)),
    "fast": (Fast, FastConfig(features=16, angles=8, words=16, hidden=12, visual=10, max_tokens=40)),
}


def small_agent(name, max_steps=6):
    torch.manual_seed(0)
    architecture, config = ARCHITECTURES[name]
    traits = Traits(name=name, sees="captions", max_steps=max_steps, revisits="mini" not in name)
    return architecture(traits, config, VOCABULARY).eval()
