"""`vlnviz score`"""

import math
from pathlib import Path
from typing import Annotated

import typer

from vlnviz.cli import options
from vlnviz.datasets.catalogue import get_dataset, score_path
from vlnviz.datasets.results import checked_paths
from vlnviz.metrics.names import metric_label


def score(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="A result file.")],
    data: options.Data = None,
    dataset: options.Dataset = "r2r",
    split: options.Split = "",
    save_as: Annotated[
        str | None, typer.Option(help="Keep it under this agent name, for the explorer.")
    ] = None,
    setting: Annotated[str, typer.Option(help="The setting that the file was made under.")] = "vanilla",
    seed: options.Seed = 0,
    rate: options.Rate = 1.0,
    as_json: options.AsJson = False,
) -> None:
    """Score a result file, with 95% intervals clustered by path."""
    from vlnviz.metrics.statistics import Clusters
    from vlnviz.studies.provenance import Condition

    condition, folder = Condition.named(setting, rate), options.open_folder(context, data)
    split = get_dataset(dataset).split_named(folder, split)
    episodes = condition.covered(get_dataset(dataset).episodes(folder, split))
    paths = checked_paths(folder, file, episodes)
    scores = [score_path(folder, episode, path) for episode, path in zip(episodes, paths, strict=True)]
    clusters = Clusters([episode.path_id for episode in episodes])
    found = {metric: clusters.mean([row[metric] for row in scores]) for metric in scores[0]}
    if save_as is not None:
        from vlnviz.studies.imported import import_results

        run = import_results(folder, file, dataset, split, save_as, setting, seed, rate)
        options.note(f"Saved as {run.about.label}, in {run.file}.")
    if as_json:
        means = {metric: it.value for metric, it in found.items()}
        spans = {metric: None if math.isnan(it.low) else [it.low, it.high] for metric, it in found.items()}
        options.print_json({"n": len(scores), **means, "intervals": spans})
        return
    rows = [
        (
            metric_label(metric),
            f"{it.value:.3f}",
            "" if math.isnan(it.low) else f"{it.low:.3f} to {it.high:.3f}",
        )
        for metric, it in found.items()
    ]
    options.print_table(f"{file.name}: {len(scores):,} episodes", ("Metric", "Mean", "95% interval"), rows)
