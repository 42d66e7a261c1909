"""What a rollout adds to a full-size agent's own arithmetic. Weights and features are random."""

import base64
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import mode
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np
import torch

from benchmarks.harness import Figure
from vlnviz.agents.indoor.envdrop import EnvDrop, EnvDropConfig
from vlnviz.agents.indoor.fast import Fast, FastConfig
from vlnviz.agents.indoor.hamt import Hamt, HamtConfig
from vlnviz.agents.indoor.prevalent import Prevalent, PrevalentConfig
from vlnviz.agents.indoor.recbert import RecBert, RecBertConfig
from vlnviz.agents.interface import Traits
from vlnviz.datasets.r2r import R2R
from vlnviz.navigation.rollout import Job
from vlnviz.navigation.runner import Runner
from vlnviz.navigation.strategies.search import SearchStrategy
from vlnviz.training.courses import word_vocabulary
from vlnviz.vision.encoders import get_encoder
from vlnviz.world.indoor import IndoorWorld

_RESNET, _CLIP = "resnet152-imagenet", "clip-vit-b32"
AGENTS: dict[str, tuple[Any, Any, str, int]] = {  # the batch sizes are those of the authors' scripts
    "envdrop": (EnvDrop, EnvDropConfig(), _RESNET, 64),
    "clipvil": (EnvDrop, EnvDropConfig(features=512, max_tokens=160), _CLIP, 64),
    "fast": (Fast, FastConfig(), _RESNET, 64),
    "prevalent": (Prevalent, PrevalentConfig(), _RESNET, 20),
    "recbert": (RecBert, RecBertConfig(), _RESNET, 8),
    "hamt": (Hamt, HamtConfig(), _CLIP, 8),
}
_STEPS = 5
_LEAST_SECONDS = 3


def _one_house(real: Runner, scan: str, root: Path) -> None:
    """A data folder with the real graphs and episodes, and feature files for one house."""
    (root / "connectivity").symlink_to(real.folder.folders("connectivity")[0].resolve())
    (root / "R2R").symlink_to(R2R().file(real.folder, "val_unseen").parent.resolve())
    (root / "img_features").mkdir()
    for encoder in map(get_encoder, (_RESNET, _CLIP)):
        values = base64.b64encode(
            np.random.default_rng(0).random((36, encoder.width), np.float32).data
        ).decode()
        rows = [f"{scan}\t{at}\t640\t480\t60\t{values}\n" for at in real.folder.house(scan).viewpoints]
        (root / "img_features" / f"{encoder.stem}.tsv").write_text("".join(rows))


def _times(runner: Runner, agent: Any, jobs: list[Job], clock: Callable[[], float]) -> dict[str, float]:
    """The time in each of the agent's methods, in the steps of some rollouts, and in the whole of them."""
    spent = {name: 0.0 for name in ("begin", "decide", "after", "rank") if hasattr(agent, name)}

    ended, stepping = dict[str, float](), list[float]()

    def now() -> float:
        if runner.device.type != "cpu":
            torch.accelerator.synchronize()
        return clock()

    def timed(name: str, method: Callable[..., object]) -> Callable[..., object]:
        def call(*arguments: object) -> object:
            started, result = now(), method(*arguments)
            ended[name] = now()
            spent[name] += ended[name] - started
            return result

        return call

    def after_the_steps(method: Callable[..., object]) -> Callable[..., object]:
        """The steps run from the end of `begin` until the first trace is put together."""

        def call(*arguments: object) -> object:
            if "begin" in ended:
                stepping.append(now() - ended.pop("begin"))
            return method(*arguments)

        return call

    runner.rollouts(agent, jobs, keep_steps=False)  # reads the features
    vars(agent).update({name: timed(name, getattr(agent, name)) for name in spent})
    with (
        patch.object(IndoorWorld, "walked", after_the_steps(IndoorWorld.walked)),
        patch.object(SearchStrategy, "finish", after_the_steps(SearchStrategy.finish)),
    ):
        started = now()
        while now() - started < _LEAST_SECONDS:
            runner.rollouts(agent, jobs, keep_steps=False)
    return spent | {"steps": sum(stepping), "whole": now() - started}


def measure(data: Path, device: str, clock: Callable[[], float] = time.perf_counter) -> Iterator[Figure]:
    real = Runner(data, device="cpu")
    episodes = real.episodes("r2r", "val_unseen")
    busiest = mode(episode.scan for episode in episodes)
    episodes = [episode for episode in episodes if episode.scan == busiest]
    with TemporaryDirectory() as root:
        _one_house(real, busiest, Path(root))
        runner = Runner(root, device=device)
        for name, (architecture, config, sees, batch) in AGENTS.items():
            torch.manual_seed(0)
            traits = Traits(name=name, sees=sees, max_steps=_STEPS)
            agent = architecture(traits, config, word_vocabulary(episodes)).to(runner.device).eval()
            # Random weights might stop at once. A search takes all its steps unforced.
            forced = () if name == "fast" else (0,) * _STEPS
            spent = _times(
                runner, agent, [Job(episode, forced=forced) for episode in episodes[:batch]], clock
            )
            forward = spent["decide"] + spent["after"]
            yield Figure(
                f"{name}, batch {batch}: a step over its bare forward pass",
                spent["steps"] / forward,
                "×",
                1.2,
            )
            whole = (spent["whole"] - spent["begin"]) / (forward + spent.get("rank", 0))
            yield Figure(f"{name}: the same with each episode's set-up and trace", whole, "×")
