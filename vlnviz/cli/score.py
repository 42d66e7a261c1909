"""`vlnviz score`"""

from pathlib import Path
from statistics import fmean
from typing import Annotated

import typer

from vlnviz.cli import options


def score(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="A result file.")],
    data: options.Data = None,
    dataset: options.Dataset = "r2r",
    split: options.Split = "val_unseen",
    as_json: options.AsJson = False,
) -> None:
    """Score a result file."""
    from vlnviz.datasets.catalogue import get_dataset
    from vlnviz.evaluation.metrics import checked_paths, score_path

    folder = options.open_folder(context, data)
    episodes = get_dataset(dataset).episodes(folder, split)
    paths = checked_paths(folder, file, episodes)
    scores = [score_path(folder, episode, path) for episode, path in zip(episodes, paths, strict=True)]
    means = {metric: fmean(row[metric] for row in scores) for metric in scores[0]}
    if as_json:
        options.print_json({"n": len(scores), **means})
    else:
        options.print_table(file.name, ("Metric", "Mean"), [(k, f"{v:.3f}") for k, v in means.items()])
