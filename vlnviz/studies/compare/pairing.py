"""Compares two sides on the episodes that they have in common, with the statistics of a study."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vlnviz.datasets.catalogue import get_dataset
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.sample import split_episodes
from vlnviz.metrics.failures import FAILURES, Failure, classify_failure
from vlnviz.metrics.names import metric_label
from vlnviz.metrics.statistics import Clusters, Doubles, holm
from vlnviz.storage.errors import InputError, unknown_name
from vlnviz.studies.compare.comparison import (
    OUTCOMES,
    Comparison,
    Difference,
    Group,
    Line,
    Outcomes,
    is_clear,
)
from vlnviz.studies.compare.sides import Side
from vlnviz.studies.compare.slicing import SLICINGS, Mask
from vlnviz.studies.store import metrics_among
from vlnviz.studies.tables.building import CLUSTERS, SIGNIFICANT, SUCCESS
from vlnviz.studies.tables.sheets import run_notes, scale
from vlnviz.text.wording import listing


def pair(
    folder: DataFolder, a: Side, b: Side, by: Sequence[str] = (), metric: str = SUCCESS, cluster: str = "path"
) -> Comparison:
    metrics = _common_metrics([*a.scores, *b.scores])
    metric = metrics[0] if metric == SUCCESS else metric
    asked = [("metric", metric, metrics), ("cluster", cluster, list(CLUSTERS))]
    for kind, name, known in asked + [("slice", name, list(SLICINGS)) for name in by]:
        if name not in known:
            raise unknown_name(kind, name, known)
    if a.name == b.name:
        a, b = replace(a, agent=f"A: {a.agent}"), replace(b, agent=f"B: {b.agent}")
    episodes, (of_a, of_b) = _in_common(a, b)
    ours, theirs = (
        {name: np.mean([rows[name].to_numpy() for rows in seeds], axis=0, dtype=float) for name in metrics}
        for seeds in (of_a, of_b)
    )
    labels = np.unique(of_a[0][CLUSTERS[cluster]].to_numpy().astype(str), return_inverse=True)[1]

    def group(label: str, members: Mask) -> Group:
        clusters, lead = Clusters(labels[members]), (ours[metrics[0]] - theirs[metrics[0]])[members]
        found = {name: _difference(clusters, ours[name][members], theirs[name][members]) for name in metrics}
        return Group(label, members, int((lead > 0).sum()), int((lead < 0).sum()), found)

    overall = group("all", np.ones(len(episodes), bool))
    lines = [
        Line("all", metric_label(name), name, it, is_clear(it, it.p), overall)
        for name, it in overall.metrics.items()
    ]
    one, other = (
        _outcomes(folder, episodes, seeds, metrics[0]) if side.has_paths else None
        for side, seeds in ((a, of_a), (b, of_b))
    )
    classes = _corrected(list(_class_lines(Clusters(labels), one, other))) if one or other else []
    slices = {
        name: [group(*it) for it in SLICINGS[name].divide(folder, episodes).items() if it[1].any()]
        for name in by
    }
    for name, groups in slices.items():
        lines += _corrected([Line(name, it.label, metric, it.metrics[metric], False, it) for it in groups])
    method = list(_method(((a, of_a), (b, of_b)), metric, cluster))
    caveats = list(dict.fromkeys([*folder.notes, *_caveats(a, b, len(episodes))]))
    where, scores = _where(folder, episodes), (ours, theirs)
    by_a, by_b = (np.array([rows[metrics[0]].to_numpy() > 0 for rows in seeds]) for seeds in (of_a, of_b))
    return Comparison(
        a,
        b,
        *where,
        episodes,
        scores,
        (by_a, by_b),
        metric,
        overall,
        slices,
        (one, other),
        lines + classes,
        method,
        caveats,
    )


def _common_metrics(seeds: Sequence[pa.Table]) -> list[str]:
    """Some need an answer, such as REVERIE's chosen object, which only one side may give."""
    return [
        it for it in metrics_among(seeds[0].column_names) if all(it in rows.column_names for rows in seeds)
    ]


def _in_common(a: Side, b: Side) -> tuple[list[Episode], list[list[pa.Table]]]:
    """The episodes that every seed of both sides has, and each one's rows for them."""
    ids = set.intersection(*(set(rows["episode"].to_pylist()) for rows in (*a.scores, *b.scores)))
    common = sorted(key for key in ids if a.episodes[key].split == b.episodes[key].split)
    if not common:
        held = (
            f"{it.name} has {listing(sorted({each.split for each in it.episodes.values()}))}" for it in (a, b)
        )
        raise InputError(
            f"The sides have no episode in common: {listing(held)}. Check --split and the files."
        )
    wanted = pa.array(common)
    rows = [[it.take(pc.index_in(wanted, it["episode"])) for it in side.scores] for side in (a, b)]
    return [a.episodes[key] for key in common], rows


def _difference(clusters: Clusters, a: Doubles, b: Doubles) -> Difference:
    return Difference(float(a.mean()), float(b.mean()), *clusters.difference(a, b), clusters.p_value(a, b))


def _corrected(lines: Sequence[Line]) -> list[Line]:
    tests = zip(lines, holm([line.found.p for line in lines]), strict=True)
    return [line._replace(is_significant=is_clear(line.found, p)) for line, p in tests]


def _failure(folder: DataFolder, episode: Episode, walked: Sequence[str]) -> Failure:
    path = [viewpoint for viewpoint, _ in groupby(walked)]  # a turn on the spot is no move
    return classify_failure(episode.path, path, get_dataset(episode.dataset).at_goal(folder, episode, path))


def _outcomes(
    folder: DataFolder, episodes: Sequence[Episode], seeds: Sequence[pa.Table], success: str
) -> Outcomes:
    failures = [
        [
            None if won else _failure(folder, episode, path)
            for episode, path, won in zip(
                episodes, rows["path"].to_pylist(), rows[success].to_pylist(), strict=True
            )
        ]
        for rows in seeds
    ]
    kinds = [[OUTCOMES.index(it.kind) if it else 0 for it in seed] for seed in failures]
    return Outcomes(failures, np.eye(len(OUTCOMES))[kinds].mean(0))


def _class_lines(clusters: Clusters, a: Outcomes | None, b: Outcomes | None) -> Iterator[Line]:
    for kind in FAILURES:
        at = OUTCOMES.index(kind)
        means = [float(it.shares[:, at].mean()) if it else math.nan for it in (a, b)]
        alone = Difference._make(means + [math.nan] * 4)
        yield Line(
            "failure",
            kind,
            "",
            _difference(clusters, a.shares[:, at], b.shares[:, at]) if a and b else alone,
            False,
        )


def _where(folder: DataFolder, episodes: Sequence[Episode]) -> tuple[str, bool]:
    """What the episodes are, and whether that is a sample."""
    dataset, splits = get_dataset(episodes[0].dataset), sorted({it.split for it in episodes})
    whole = sum(len(split_episodes(folder, dataset.name, split)) for split in splits)
    named = f"{'Demo' if folder.stand_in else dataset.title} {listing(splits)}"
    is_sample = len(episodes) < whole
    return f"a sample of {named} ({len(episodes):,} of {whole:,})" if is_sample else named, is_sample


def _method(sides: Sequence[tuple[Side, list[pa.Table]]], metric: str, cluster: str) -> Iterator[str]:
    yield (
        "Differences are the first minus the second, paired by episode, with 95% bootstrap intervals "
        f"clustered by {cluster}. A win is an episode that the first solves and the second does not. "
        f"*: p < {SIGNIFICANT}, Holm-corrected within each way of slicing and among the failure classes."
    )
    for side, seeds in sides:
        if len(means := [rows[metric].to_numpy().mean() * scale(metric) for rows in seeds]) > 1:
            yield (
                f"{side.name} is the mean of {len(means)} runs, whose {metric_label(metric)} goes from "
                f"{min(means):.1f} to {max(means):.1f}. It wins where a larger share solves."
            )
    yield "The intervals hold for these runs, and say nothing of how another training run would differ."


def _caveats(a: Side, b: Side, common: int) -> Iterator[str]:
    sizes = [len({key for rows in side.scores for key in rows["episode"].to_pylist()}) for side in (a, b)]
    if max(sizes) > common:
        yield (
            f"Compared on the {common:,} episodes in common: {a.name} has {sizes[0]:,}, and {b.name} has "
            f"{sizes[1]:,}."
        )
    yield from (*a.notes, *b.notes, *run_notes([*a.runs, *b.runs]))
    if pathless := [side.name for side in (a, b) if not side.has_paths]:
        yield f"There are no failure classes of {listing(pathless)}: shipped runs keep no paths."
