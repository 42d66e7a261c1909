"""A measured number, with its interval, its test and the episodes behind it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vlnviz.ablations.ablation import Ablation
from vlnviz.metrics.intervals import Doubles
from vlnviz.metrics.names import DISTANCES
from vlnviz.metrics.statistics import SIGNIFICANT, Clusters, Difference, Interval
from vlnviz.studies.tables.formatting import number, on_one_line, span

Unit = Literal["rate", "points", "score", "m", "links", "steps"]
"""A rate runs from 0 to 1. Points are a difference of rates, and run from −1 to 1 as a score does."""

WHERE_RUNS_PART = 0
_SIGNED = ("points", "score")
_DISTANCES = set(DISTANCES.values())


class Case(NamedTuple):
    """An episode behind a number, with all that opens it in Walkthrough."""

    dataset: str
    split: str
    episode: str
    ablation: Ablation = Ablation()  # of the run that stands beside the original one
    step: int = 1  # or `WHERE_RUNS_PART`
    mistake: str = ""  # made at that step, which then counts the path's viewpoints and not the decisions
    twin: str = ""  # the other episode of a skill test's pair


class Observed(NamedTuple):
    """What a number is the mean of: one value for each episode."""

    episodes: Sequence[str]
    clusters: NDArray[np.intp]
    values: Doubles


class Versus(NamedTuple):
    """The same number for the other agent, and this agent's minus the other's on the same episodes."""

    other: Interval
    difference: Difference


@dataclass(frozen=True, kw_only=True, eq=False)
class Measure:
    """What the data cannot tell is NaN, as is the p of a number that is not tested against 0."""

    key: str  # such as "gains/stop"
    label: str
    unit: Unit
    value: float
    low: float
    high: float
    p: float = math.nan
    p_holm: float = math.nan  # corrected for all that the diagnosis tested
    observed: Observed = field(repr=False)
    cases: Sequence[Case] = field(default=(), repr=False)
    cases_are: str = ""  # completes "The episodes …"
    example: Case | None = None  # the typical one of the cases
    details: Mapping[str, float] = field(default_factory=dict)  # rates that stand beside it, by their labels
    versus: Versus | None = None
    estimate: tuple[float, float] | None = None  # a range in place of a value, which positions cannot give

    @property
    def n(self) -> int:
        return len(self.observed.episodes)

    @property
    def interval(self) -> Interval:
        return Interval(self.value, self.low, self.high)

    @property
    def is_significant(self) -> bool:
        return self.p_holm < SIGNIFICANT

    @property
    def text(self) -> str:
        if self.estimate:
            return " to ".join(written(Interval(end), self.unit) for end in self.estimate)
        return written(self.interval, self.unit)

    def p_against(self, margin: float) -> float:
        """Tests it against another value than 0, which is how a number is shown to be small."""
        _, clusters, values = self.observed
        return Clusters(clusters).paired(values, np.full(len(values), margin)).p

    def minus(self, other: "Measure") -> Difference:
        """Its difference from another agent's, paired on the episodes that both have."""
        _, own, others = np.intersect1d(self.observed.episodes, other.observed.episodes, return_indices=True)
        if not len(own) or self.estimate or other.estimate:
            return Difference()
        clusters = Clusters(self.observed.clusters[own])
        a, b = self.observed.values[own], other.observed.values[others]
        if self.unit not in _SIGNED:
            return clusters.paired(a, b, self.unit not in _DISTANCES)
        # Two signed numbers can differ by 2, and the statistics take differences of at most 1.
        halved = clusters.paired(a / 2, b / 2)
        doubled = {name: 2 * getattr(halved, name) for name in ("a", "b", "value", "low", "high")}
        return halved._replace(**doubled)

    def record(self) -> dict[str, object]:
        """For JSON and tables: unrounded, with rates from 0 to 1, and None for what the data cannot tell."""
        numbers = {
            "value": self.value,
            "low": self.low,
            "high": self.high,
            "p": self.p,
            "p_holm": self.p_holm,
        }
        if self.versus:
            other, difference = self.versus
            numbers |= {"other": other.value, "other_low": other.low, "other_high": other.high}
            numbers |= {"difference": difference.value}
            numbers |= {f"difference_{it}": getattr(difference, it) for it in ("low", "high", "p", "p_holm")}
        known = {name: None if math.isnan(value) else value for name, value in numbers.items()}
        if self.estimate:
            known |= dict(zip(("estimate_low", "estimate_high"), self.estimate, strict=True))
        return {"key": self.key, "label": self.label, "unit": self.unit, "n": self.n, **known}


def measured(
    key: str,
    label: str,
    unit: Unit,
    observed: Observed,
    cases: Sequence[Case] = (),
    cases_are: str = "",
    details: Mapping[str, float] | None = None,
) -> Measure:
    """The mean of what was observed. Points and scores are tested against 0.

    The first of the `cases` must be the most typical.
    """
    clusters, p = Clusters(observed.clusters), math.nan
    if unit in _SIGNED:
        tested = clusters.paired(observed.values, np.zeros(len(observed.values)))
        interval, p = tested.interval, tested.p
    else:
        interval = clusters.mean(observed.values, unit not in _DISTANCES)
    return Measure(
        key=key,
        label=label,
        unit=unit,
        value=interval.value,
        low=interval.low,
        high=interval.high,
        p=p,
        observed=observed,
        cases=cases,
        cases_are=cases_are,
        example=cases[0] if cases else None,
        details=details or {},
    )


def factor_of(unit: Unit) -> int:
    """What a number is multiplied by where it is shown."""
    return 100 if unit in ("rate", "points") else 1


def difference_unit(unit: Unit) -> Unit:
    return "points" if unit == "rate" else unit


def written_gap(difference: Difference, unit: Unit) -> str:
    """Writes the difference of two numbers that have this unit."""
    return written(difference.interval, difference_unit(unit), signed=True)


def written(interval: Interval, unit: Unit, signed: bool | None = None) -> str:
    """Such as "52.1% [49.0, 55.2]". Points and scores have a plus sign, unless `signed` says otherwise."""
    factor = factor_of(unit)
    sign = "+" if signed or (signed is None and unit in _SIGNED) else ""
    form = f"{sign}z.2f" if unit == "score" else f"{sign}z.1f"
    suffix = {"rate": "%", "score": ""}.get(unit, f" {unit}")
    value = number(interval.value * factor, form)
    return on_one_line(
        (value if math.isnan(interval.value) else value + suffix, span(interval, factor, form))
    )
