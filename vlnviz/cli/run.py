"""`vlnviz run`"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.effect import why_idle
from vlnviz.ablations.misses import missed_words
from vlnviz.agents.spending import CONCURRENCY, Reuse
from vlnviz.cli import options, spending
from vlnviz.datasets.catalogue import get_dataset
from vlnviz.storage.errors import InputError
from vlnviz.storage.files import MAX_TEXT_BYTES
from vlnviz.storage.outputs import check_output

if TYPE_CHECKING:
    from vlnviz.navigation.trace import Trace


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
    steps: Annotated[
        bool, typer.Option("--steps", help="Also write each step's odds and attention.")
    ] = False,
    rate: options.Rate = 1.0,
    seed: options.Seed = 0,
    mask_style: options.MaskStyle = "token",
    endpoint: spending.Endpoint = None,
    prompt: spending.Prompt = None,
    max_tokens: spending.MaxTokens = None,
    extra_body: spending.ExtraBody = None,
    yes: spending.Yes = False,
    max_calls: spending.MaxCalls = None,
    concurrency: spending.Concurrency = CONCURRENCY,
    fresh: spending.Fresh = False,
    resume: spending.Resume = False,
    tagger: options.Tagger = "auto",
    device: options.Device = "auto",
) -> None:
    """Run an agent on a split or a sample under one setting, and write its trajectories."""
    if why := get_dataset(dataset).why_not_run:
        raise InputError(why)
    check_output(out, "results", [episodes, mask_words, Path(prompt) if prompt else None])
    ablation = Ablation.named(options.chosen_setting(context, setting, mask_words), rate, seed, mask_style)
    sample = options.open_sample(limit, episodes)
    runner = options.open_runner(context, data, tagger, device)
    from vlnviz.agents.plain import PlainAgent
    from vlnviz.navigation.checks import count_cut, cut_note
    from vlnviz.navigation.plain_rollouts import EpisodesLost
    from vlnviz.navigation.rollout import Job
    from vlnviz.studies.agents import resolve_agent
    from vlnviz.studies.provenance import describe_episodes

    chosen = sample.episodes(runner.folder, dataset, split)
    for name in {episode.split for episode in chosen}:
        runner.episodes(dataset, name)  # refuses empty instructions
    walker = runner.load(resolve_agent(runner.folder, agent))
    jobs = [Job(episode, ablation) for episode in chosen]
    options.notes(filter(None, [why_idle(runner.folder, runner.tagger, ablation, chosen)]))
    options.notes(missed_words(ablation.settings, chosen))
    # A plain agent's steps may hold its reasoning.
    walk = partial(runner.rollouts, walker, jobs, keep_steps=steps or isinstance(walker, PlainAgent))
    try:
        traces = spending.paying(walk, yes, max_calls, concurrency, Reuse.of(fresh, resume))
    except EpisodesLost as lost:
        raise InputError(f"{lost} {_write_finished(out, dataset, lost.finished, steps)}") from None
    _write(out, dataset, traces, steps)
    options.note(f"Wrote {len(jobs):,} trajectories to {out}, with {ablation.describe()}.")
    notes = sample.notes(runner.folder, dataset, split) + describe_episodes(runner.folder, chosen).notes
    if out.stat().st_size > MAX_TEXT_BYTES:
        notes.append(
            f"vlnviz reads back files of {MAX_TEXT_BYTES >> 20} MB at most. --limit makes a smaller one."
        )
    if unanswered := sum(trace.unanswered for trace in traces):
        notes.append(f"{unanswered:,} of them ended with no valid answer.")
    if cut := count_cut(walker, (trace.text for trace in traces)):
        notes.append(cut_note(walker, cut, len(traces)))
    options.notes(notes + runner.stand_ins(walker, ablation, dataset))


def _write(out: Path, dataset: str, traces: Sequence["Trace"], steps: bool) -> None:
    from vlnviz.navigation.results import trajectory_of

    get_dataset(dataset).write_results(out, (trajectory_of(trace, steps) for trace in traces))


def _write_finished(out: Path, dataset: str, traces: Sequence["Trace"], steps: bool) -> str:
    """Writes what faults have spared, under a name that cannot pass for the whole run, and says so."""
    part = out.with_name(f"partial-{out.name}")
    check_output(part, "results")
    _write(part, dataset, traces, steps)
    return f"The {len(traces):,} that finished are in {part}, which --episodes takes as a sample."
