"""What a user's own setting costs, and one that turns with the agent."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.harness import Figure, seconds
from vlnviz.ablations.ablation import Ablation
from vlnviz.navigation.rollout import Job
from vlnviz.navigation.runner import Runner


def without_last_sentence(text: str) -> str:
    return text.strip(" .").rpartition(".")[0] or text


def measure(data: Path, device: str) -> Iterator[Figure]:
    runner = Runner(data, device=device)
    agent, episodes = runner.agent("envdrop-mini"), runner.episodes("r2r", "val_unseen")

    def time_of(ablation: Ablation) -> float:
        jobs = [Job(episode, ablation) for episode in episodes]
        return seconds(lambda: runner.rollouts(agent, jobs, keep_steps=False))

    time_of(Ablation())  # reads the captions
    for name, setting, usual, limit in (
        ("a user's text setting, over drop-last-sentence", without_last_sentence, "drop-last-sentence", 1.2),
        ("blank-left on caption views, over vanilla", "blank-left", "vanilla", 2),
    ):
        ratios = (time_of(Ablation.named(setting)) / time_of(Ablation.named(usual)) for _ in range(3))
        yield Figure(name, median(ratios), "×", limit)
