"""See what a vision-and-language navigation agent really uses.

The names here are the library's public interface. Everything in the sub-packages may change.

    lab = vlnviz.Lab("data")
    table = lab.study(["envdrop-mini", "prevalent-mini"], ["mask-direction", "flip"])
    trace = lab.rollout("envdrop-mini", lab.episodes()[0], "mask-direction")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from vlnviz.ablations.ablation import Ablation
    from vlnviz.ablations.registry import mask_words
    from vlnviz.agents.attention import AttentionLayer
    from vlnviz.agents.choice import Choice
    from vlnviz.agents.interface import Agent, Decision, Instruction, Observation, Traits
    from vlnviz.agents.language.naming import language_agent
    from vlnviz.api.diagnosed import Diagnosis
    from vlnviz.api.figure import Figure
    from vlnviz.api.lab import Lab
    from vlnviz.api.table import Table
    from vlnviz.datasets.catalogue import score_path
    from vlnviz.datasets.episode import Episode
    from vlnviz.demo.folder import open_demo
    from vlnviz.navigation.rollout import Job
    from vlnviz.navigation.trace import Trace
    from vlnviz.storage.errors import InputError

__all__ = [
    "Ablation", "Agent", "AttentionLayer", "Choice", "Decision", "Diagnosis", "Episode", "Figure",
    "InputError", "Instruction", "Job", "Lab", "Observation", "Table", "Trace", "Traits",
    "language_agent", "mask_words", "open_demo", "score_path",
]  # fmt: skip

# Imported on first use, so that the command line starts without torch.
_MODULES = {
    "ablations.ablation": ["Ablation"],
    "ablations.registry": ["mask_words"],
    "agents.attention": ["AttentionLayer"],
    "agents.choice": ["Choice"],
    "agents.interface": ["Agent", "Decision", "Instruction", "Observation", "Traits"],
    "agents.language.naming": ["language_agent"],
    "api.diagnosed": ["Diagnosis"],
    "api.figure": ["Figure"],
    "api.lab": ["Lab"],
    "api.table": ["Table"],
    "datasets.catalogue": ["score_path"],
    "datasets.episode": ["Episode"],
    "demo.folder": ["open_demo"],
    "navigation.rollout": ["Job"],
    "navigation.trace": ["Trace"],
    "storage.errors": ["InputError"],
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"vlnviz.{module}"), name)
    raise AttributeError(f"module 'vlnviz' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
