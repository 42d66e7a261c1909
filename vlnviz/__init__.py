"""See what a vision-and-language navigation agent really uses.

The names here are the library's public interface. Everything in the sub-packages may change.

    lab = vlnviz.Lab("data")
    episode = lab.episodes("r2r", "val_unseen")[0]
    trace = lab.rollout(lab.agent("envdrop-mini"), episode, vlnviz.Ablation(words="mask-direction"))
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from vlnviz.ablations.ablation import Ablation
    from vlnviz.agents.choice import Choice
    from vlnviz.agents.interface import Agent, Decision, Instruction, Observation, Traits
    from vlnviz.datasets.catalogue import score_path
    from vlnviz.datasets.episode import Episode
    from vlnviz.demo.folder import open_demo
    from vlnviz.navigation.lab import Lab
    from vlnviz.navigation.rollout import Job
    from vlnviz.navigation.trace import Trace
    from vlnviz.storage.errors import InputError

__all__ = [
    "Ablation", "Agent", "Choice", "Decision", "Episode", "InputError", "Instruction", "Job", "Lab",
    "Observation", "Trace", "Traits", "open_demo", "score_path",
]  # fmt: skip

# Imported on first use, so that the command line starts without torch.
_MODULES = {
    "ablations.ablation": ["Ablation"],
    "agents.choice": ["Choice"],
    "agents.interface": ["Agent", "Decision", "Instruction", "Observation", "Traits"],
    "datasets.catalogue": ["score_path"],
    "datasets.episode": ["Episode"],
    "demo.folder": ["open_demo"],
    "navigation.lab": ["Lab"],
    "navigation.rollout": ["Job"],
    "navigation.trace": ["Trace"],
    "storage.errors": ["InputError"],
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"vlnviz.{module}"), name)
    raise AttributeError(f"module 'vlnviz' has no attribute {name!r}")
