"""Ranges for the metrics that positions cannot settle. They always show as ranges, named as estimates."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from vlnviz.metrics.names import ESTIMATED, estimate_names, metric_label
from vlnviz.metrics.statistics import Interval
from vlnviz.studies.tables.formatting import score_text

METHOD = (
    "Success is not known without the simulator's distance. An estimate's two ends measure the way to the "
    "goal along the graph and in a straight line."
)


class Estimate(NamedTuple):
    low: float
    high: float

    def text(self, metric: str = "sr") -> str:
        """Such as "19.5% to 30.0%"."""
        return " to ".join(score_text(Interval(end), metric)[0] for end in self)


def estimates_by(mean: Callable[[str], float]) -> dict[str, Estimate]:
    """By metric. `mean` averages a score of that name."""
    return {metric: Estimate(*map(mean, estimate_names(metric))) for metric in ESTIMATED}


def estimates_text(estimates: Mapping[str, Estimate]) -> str:
    return ", ".join(f"{metric_label(metric)} {it.text(metric)}" for metric, it in estimates.items())
