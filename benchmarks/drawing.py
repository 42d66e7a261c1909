"""The panorama that is drawn where there is no photo: its time and its size, on real viewpoints."""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import mean

import numpy as np

from benchmarks.harness import Figure
from vlnviz.ablations.ablation import Ablation
from vlnviz.figures.episode.runs import draw_surroundings
from vlnviz.figures.episode.subject import Subject
from vlnviz.figures.svg import markup
from vlnviz.navigation.replay import replay
from vlnviz.navigation.runner import Runner
from vlnviz.world.views import VIEWS

_EPISODES = 50  # the limit lets two runs of seven steps be drawn in 140 ms


def measure(data: Path, device: str) -> Iterator[Figure]:
    runner, attention = Runner(data, device=device), np.random.default_rng(0).dirichlet([0.3] * VIEWS, (1, 1))
    episodes = runner.episodes("r2r", "val_unseen")
    runs = []
    for episode in episodes[:: len(episodes) // _EPISODES][:_EPISODES]:
        trace = replay(runner, "reference", episode, Ablation(), episode.path)
        steps = tuple(replace(step, view_attention=attention) for step in trace.steps)
        runs.append((Subject(runner.folder, runner.tagger, episode), replace(trace, steps=steps)))
        runner.tagger.classes(episode.instruction)
        for viewpoint in episode.path:
            runner.folder.scene(episode.scan, viewpoint)
    for name, vision in (("at first", "vanilla"), ("again", "vanilla"), ("with masks", "mask-foreground")):
        started = time.process_time()
        sizes = [
            len(
                markup(draw_surroundings(subject, replace(trace, ablation=Ablation(vision=vision)), 0, index))
            )
            for subject, trace in runs
            for index in range(len(trace.steps))
        ]
        yield Figure(
            f"CPU time of a panorama, {name}", 1000 * (time.process_time() - started) / len(sizes), "ms", 10
        )
    yield Figure("its markup", mean(sizes) / 1000, "kB", 25)
