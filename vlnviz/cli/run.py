"""`vlnviz run`"""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.effect import why_idle
from vlnviz.agents.spending import CONCURRENCY, Reuse
from vlnviz.cli import options, spending
from vlnviz.datasets.catalogue import get_dataset
from vlnviz.datasets.dataset import Trajectory


def run(
    context: typer.Context,
    agent: options.Agent,
    out: Annotated[Path, typer.Option(help="The result file to write, in the leaderboard's format.")],
    data: options.Data = None,
    dataset: options.Dataset = "r2r",
    split: options.Split = "",
    setting: options.Setting = "vanilla",
    mask_words: options.MaskWords = None,
    limit: options.Limit = None,
    episodes: options.Episodes = None,
    rate: options.Rate = 1.0,
    seed: options.Seed = 0,
    mask_style: options.MaskStyle = "token",
    endpoint: spending.Endpoint = None,
    prompt: spending.Prompt = None,
    yes: spending.Yes = False,
    max_calls: spending.MaxCalls = None,
    concurrency: spending.Concurrency = CONCURRENCY,
    fresh: spending.Fresh = False,
    resume: spending.Resume = False,
    tagger: options.Tagger = "auto",
    device: options.Device = "auto",
) -> None:
    """Run an agent on a split or a sample under one setting, and write its trajectories."""

    ablation = Ablation.named(options.chosen_setting(context, setting, mask_words), rate, seed, mask_style)
    sample = options.open_sample(limit, episodes)
    runner = options.open_runner(context, data, tagger, device)
    from vlnviz.navigation.checks import count_cut, cut_note
    from vlnviz.navigation.rollout import Job
    from vlnviz.studies.agents import resolve_agent
    from vlnviz.studies.provenance import describe_episodes

    chosen = sample.episodes(runner.folder, dataset, split)
    for name in {episode.split for episode in chosen}:
        runner.episodes(dataset, name)  # refuses empty instructions
    walker = runner.load(resolve_agent(runner.folder, agent))
    jobs = [Job(episode, ablation) for episode in chosen]
    options.notes(filter(None, [why_idle(runner.folder, runner.tagger, ablation, chosen)]))
    traces = spending.paying(
        partial(runner.rollouts, walker, jobs, keep_steps=False),
        yes,
        max_calls,
        concurrency,
        Reuse.of(fresh, resume),
    )
    trajectories = (Trajectory(it.episode.id, it.path, it.poses, it.chosen_object) for it in traces)
    get_dataset(dataset).write_results(out, trajectories)
    options.note(f"Wrote {len(jobs):,} trajectories to {out}, with {ablation.describe()}.")
    options.notes(
        sample.notes(runner.folder, dataset, split) + describe_episodes(runner.folder, chosen).notes
    )
    if unanswered := sum(trace.unanswered for trace in traces):
        options.note(f"{unanswered:,} of them ended with no valid answer.")
    if cut := count_cut(walker, traces):
        options.note(cut_note(walker, cut, len(traces)))
    for stand_in in runner.stand_ins(walker, ablation, dataset):
        options.note(stand_in)
