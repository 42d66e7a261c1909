"""Compares two sides on the episodes that they have in common, with the statistics of a study."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vlnviz.datasets.catalogue import get_dataset
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.sample import split_episodes
from vlnviz.metrics.names import OF_ONE_PROGRAM, metric_label
from vlnviz.metrics.statistics import SIGNIFICANT, Clusters, Difference, tested_together
from vlnviz.storage.errors import InputError, unknown_name
from vlnviz.studies.compare.comparison import Comparison, Group, Line
from vlnviz.studies.compare.tasks import is_continuous, on_same_instructions, two_tasks_note
from vlnviz.studies.estimates import METHOD, estimates_text
from vlnviz.studies.mistakes import kinds_among, with_mistakes
from vlnviz.studies.provenance import Condition
from vlnviz.studies.tables.building import CLUSTERS, SUCCESS, clusters_of
from vlnviz.studies.tables.cases import won_by
from vlnviz.studies.tables.formatting import change_text, on_one_line, scale
from vlnviz.studies.tables.notes import run_notes
from vlnviz.studies.tables.reach import effect_on_edited, why_doubted, why_unreached
from vlnviz.studies.tables.scores import EpisodeScores, Mask
from vlnviz.studies.tables.slices import SLICINGS, with_shapes
from vlnviz.text.wording import listing


def pair(
    folder: DataFolder,
    a: EpisodeScores,
    b: EpisodeScores,
    by: Sequence[str] = (),
    metric: str = SUCCESS,
    cluster: str = "path",
) -> Comparison:
    """Compares A with B: in every metric, in each slice of the slicings `by`, and in how they fail."""
    metrics = _shared_metrics(a, b)
    metric = metrics[0] if metric == SUCCESS else metric
    asked = [("metric", metric, metrics), ("cluster", cluster, list(CLUSTERS))]
    for kind, name, known in asked + [("slice", name, list(SLICINGS)) for name in by]:
        if name not in known:
            raise unknown_name(kind, name, known)
    two_tasks = two_tasks_note(a, b)
    if two_tasks:
        a, b = on_same_instructions(a, b)
    if a.name == b.name:
        a = replace(a, agent=f"A: {a.agent}")
        b = replace(b, agent=f"B: {b.agent}")

    episodes = _in_common(a, b)
    caveats = list(dict.fromkeys(filter(None, [two_tasks, *folder.notes, *_caveats(a, b, len(episodes))])))
    ids = [episode.id for episode in episodes]
    a = with_mistakes(folder, a.on_episodes(ids))
    b = with_mistakes(folder, b.on_episodes(ids))
    labels = clusters_of(a, cluster)
    caveats += dict.fromkeys(_reach_notes(a, b, metric, labels) + _reach_notes(b, a, metric, labels))
    caveats += _estimate_notes(a, b)
    is_scored = {name: a.has(name) & b.has(name) for name in metrics}
    caveats += _coverage_notes(is_scored)
    wins = won_by(a, b)
    losses = won_by(b, a)

    def measure(label: str, members: Mask) -> Group:
        clusters = Clusters(labels[members])
        found, counts = dict.fromkeys(metrics, Difference()), {}
        for name in metrics:
            scored = members & is_scored[name]
            counts[name] = int(scored.sum())
            if scored.any():
                own = clusters if counts[name] == members.sum() else Clusters(labels[scored])
                found[name] = a.minus(b, name, scored, own)
        return Group(label, members, int(wins[members].sum()), int(losses[members].sum()), found, counts)

    overall = measure("all", np.ones(len(episodes), bool))
    lines = [Line("all", metric_label(name), name, found, overall) for name, found in overall.metrics.items()]
    facts = a.facts
    if not all(SLICINGS[name].is_stored for name in by):
        facts = with_shapes(facts, folder, episodes)
    slices = {
        name: [measure(part.label, part.members(facts)) for part in SLICINGS[name].slices(facts)]
        for name in by
    }
    for name, groups in slices.items():
        lines += _as_family([Line(name, it.label, metric, it.metrics[metric], it) for it in groups])
    if a.mistakes or b.mistakes:
        lines += _path_lines(a, b, Clusters(labels))

    measured_on, is_sample = _where(folder, episodes)
    method = list(_method(a, b, metric, cluster))
    return Comparison(
        a, b, measured_on, is_sample, metric, overall, slices, lines, method, caveats, bool(two_tasks)
    )


def _shared_metrics(a: EpisodeScores, b: EpisodeScores) -> list[str]:
    """Success is first or, if a side has positions alone, the metric that leads that side's."""
    leader, other = (a, b) if b.knows_success else (b, a)
    shared = [name for name in leader.metrics if name in other.metrics]
    if a.agent != b.agent or a.condition == b.condition:
        shared = [name for name in shared if name not in OF_ONE_PROGRAM]
    if shared:
        return shared
    raise InputError(
        f"{a.name} and {b.name} have no metric in common. Add the simulator's scores to the positions, "
        "or positions to the scores."
    )


def _coverage_notes(is_scored: Mapping[str, Mask]) -> list[str]:
    return [
        f"{metric_label(name)} is compared on {scored.sum():,} of the {len(scored):,} episodes. In the "
        "others, a side has none, or has NaN or Infinity."
        for name, scored in is_scored.items()
        if not scored.all()
    ]


def _estimate_notes(a: EpisodeScores, b: EpisodeScores) -> list[str]:
    notes = [f"Estimates for {it.name}: {estimates_text(it.estimates())}." for it in (a, b) if it.estimates()]
    if a.knows_success and b.knows_success:
        return notes
    return [*notes, f"{METHOD} An episode counts as a success, a win or a mistake only where both agree."]


def _in_common(a: EpisodeScores, b: EpisodeScores) -> list[Episode]:
    """Finds the episodes that every seed of both sides has."""
    ids = set.intersection(*(set(rows["episode"].to_pylist()) for rows in (*a.seeds, *b.seeds)))
    common = sorted(key for key in ids if a.episodes[key].split == b.episodes[key].split)
    if not common:
        held = (
            f"{it.name} has {listing(sorted({each.split for each in it.episodes.values()}))}" for it in (a, b)
        )
        raise InputError(
            f"The sides have no episode in common: {listing(held)}. Check --split and the files."
        )
    # A graph agent that is set against a continuous one keeps its own episodes, under the other's ids.
    named = b if is_continuous(b) else a
    return [named.episodes[key] for key in common]


def _reach_notes(
    ablated: EpisodeScores, other: EpisodeScores, metric: str, labels: NDArray[np.intp]
) -> list[str]:
    """Says how many of a side's episodes were edited. Refuses an effect of an edit that never arrived."""
    if ablated.condition == Condition():
        return []
    is_its_vanilla = (other.agent, other.condition) == (ablated.agent, Condition())
    vanilla = other if is_its_vanilla else None
    if why := why_unreached(ablated) or why_doubted(ablated, vanilla):
        if vanilla:
            raise InputError(f"No effect of {ablated.condition.label} on {ablated.agent} is given: {why}.")
        return [f"{ablated.name}: {why}."]
    edited = effect_on_edited(ablated, vanilla, metric, np.ones(len(labels), bool), labels)
    if edited is None:
        return []
    note = f"{ablated.condition.label} edited {edited.count_text} episodes."
    if edited.is_minority and not math.isnan(edited.change.value):
        change = on_one_line(change_text(edited.change))
        note += f" In those alone, {metric_label(metric)} changes by {change}."
    return [note]


def _as_family(lines: Sequence[Line]) -> list[Line]:
    corrected = tested_together([line.found for line in lines])
    return [line._replace(found=found) for line, found in zip(lines, corrected, strict=True)]


def _shares(
    a: EpisodeScores, of_a: ArrayLike, b: EpisodeScores, of_b: ArrayLike, clusters: Clusters
) -> Difference:
    """Compares shares that are read from the paths, each [seed, episode]. A side without paths has none."""
    if not b.mistakes:
        return Difference(a=float(a.by_training(of_a).mean()))
    if not a.mistakes:
        return Difference(b=float(b.by_training(of_b).mean()))
    share_seeds = a.training_runs == b.training_runs
    return clusters.paired(a.by_training(of_a), b.by_training(of_b), share_seeds=share_seeds)


def _path_lines(a: EpisodeScores, b: EpisodeScores, clusters: Clusters) -> list[Line]:
    """Compares how often each first mistake is made, and how much the sides wander."""
    mistakes = [
        Line("failure", kind, "", _shares(a, a.ends_in(kind), b, b.ends_in(kind), clusters))
        for kind in kinds_among(a, b)
    ]
    wandering = Line("wandering", "retraced", "", _shares(a, a.retraced, b, b.retraced, clusters))
    return [*_as_family(mistakes), wandering]


def _where(folder: DataFolder, episodes: Sequence[Episode]) -> tuple[str, bool]:
    """Says what the episodes are, and whether that is a sample."""
    dataset, splits = get_dataset(episodes[0].dataset), sorted({it.split for it in episodes})
    whole = sum(len(split_episodes(folder, dataset.name, split)) for split in splits)
    named = f"{dataset.title_in(folder)} {listing(splits)}"
    is_sample = len(episodes) < whole
    return f"a sample of {named} ({len(episodes):,} of {whole:,})" if is_sample else named, is_sample


def _method(a: EpisodeScores, b: EpisodeScores, metric: str, cluster: str) -> Iterator[str]:
    yield f"Differences and wins are the first side's over the second, with intervals clustered by {cluster}."
    yield f"*: p < {SIGNIFICANT}, Holm-corrected among slices and among first mistakes."
    for side in (a, b):
        means = [np.nanmean(scores) * scale(metric) for scores in side.by_seed(metric)]
        if len(means) > 1:
            yield (
                f"{side.name} is the mean of {len(means)} runs, whose {metric_label(metric)} goes from "
                f"{min(means):.1f} to {max(means):.1f}. It wins where a larger share solves."
            )
    fewer, more = sorted(len(side.training_runs) for side in (a, b))
    if fewer == 1 < more:
        yield "The side with one training seed is taken to spread as the other's seeds do."


def _caveats(a: EpisodeScores, b: EpisodeScores, common: int) -> Iterator[str]:
    sizes = [len({key for rows in side.seeds for key in rows["episode"].to_pylist()}) for side in (a, b)]
    if max(sizes) > common:
        yield (
            f"Compared on the {common:,} episodes in common: {a.name} has {sizes[0]:,}, and {b.name} has "
            f"{sizes[1]:,}."
        )
    yield from (*a.notes, *b.notes, *run_notes([*a.runs, *b.runs]))
    pathless = [side for side in (a, b) if not side.has_paths]
    if shipped := [side.name for side in pathless if side.is_shipped]:
        yield f"The first mistakes of {listing(shipped)} are not known: shipped runs keep no paths."
    if unplaced := [side.name for side in pathless if not side.is_shipped]:
        yield f"The first mistakes of {listing(unplaced)} are not known: they need every episode's positions."
