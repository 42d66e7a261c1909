"""`vlnviz run`"""

from pathlib import Path
from typing import Annotated

import typer

from vlnviz.ablations.ablation import Ablation
from vlnviz.cli import options
from vlnviz.datasets.catalogue import get_dataset


def run(
    context: typer.Context,
    agent: options.Agent,
    out: Annotated[Path, typer.Option(help="The result file to write, in the leaderboard's format.")],
    data: options.Data = None,
    dataset: options.Dataset = "r2r",
    split: options.Split = "",
    setting: options.Setting = "vanilla",
    limit: options.Limit = None,
    episodes: options.Episodes = None,
    rate: options.Rate = 1.0,
    seed: options.Seed = 0,
    mask_style: options.MaskStyle = "token",
    tagger: options.Tagger = "auto",
    device: options.Device = "auto",
) -> None:
    """Run an agent on a split or a sample under one setting, and write its trajectories."""

    ablation = Ablation.named(setting, rate, seed, mask_style)
    sample = options.open_sample(limit, episodes)
    lab = options.open_lab(context, data, tagger, device)
    from vlnviz.navigation.checks import count_cut, cut_note
    from vlnviz.navigation.rollout import Job
    from vlnviz.studies.provenance import describe_episodes

    chosen = sample.episodes(lab.folder, dataset, split)
    for name in {episode.split for episode in chosen}:
        lab.episodes(dataset, name)  # refuses empty instructions
    walker, jobs = lab.agent(agent), [Job(episode, ablation) for episode in chosen]
    traces = lab.rollouts(walker, jobs, keep_steps=False)
    get_dataset(dataset).write_results(out, ((it.episode.id, it.path, it.poses) for it in traces))
    options.note(f"Wrote {len(jobs):,} trajectories to {out}, with {ablation.describe()}.")
    options.notes(sample.notes(lab.folder, dataset, split) + describe_episodes(lab.folder, chosen).notes)
    if cut := count_cut(walker, traces):
        options.note(cut_note(walker, cut, len(traces)))
    for stand_in in lab.stand_ins(walker, ablation):
        options.note(stand_in)
