"""What a comparison found, and the same as a sentence, a sheet, records and JSON. It is always A minus B."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from vlnviz.datasets.episode import Episode
from vlnviz.metrics.failures import FAILURES, Failure
from vlnviz.metrics.names import COSTS, DISTANCES, metric_label
from vlnviz.metrics.statistics import Doubles, Interval
from vlnviz.studies.compare.sides import Side
from vlnviz.studies.compare.slicing import SLICINGS, Mask
from vlnviz.studies.tables.building import SIGNIFICANT
from vlnviz.studies.tables.sheets import Record, Sheet, number, p_text, points, scale
from vlnviz.text.wording import listing

SUCCEEDS = "success"
OUTCOMES = (SUCCEEDS, *FAILURES)


class Difference(NamedTuple):
    """Each side's mean, and their paired difference with its 95% interval. What is unknown is NaN."""

    a: float
    b: float
    difference: float
    low: float
    high: float
    p: float

    @property
    def interval(self) -> Interval:
        return Interval(self.difference, self.low, self.high)


@dataclass(frozen=True, eq=False)
class Group:
    """All the episodes, or a slice of them."""

    label: str
    members: Mask
    wins: int  # episodes where A succeeds and B does not; with several seeds, where more of A's do
    losses: int
    metrics: Mapping[str, Difference]

    @property
    def n(self) -> int:
        return int(self.members.sum())


class Line(NamedTuple):
    """One row of a comparison's table and plots."""

    section: str  # "all", a slicing or "failure"
    label: str
    metric: str  # empty for a failure class, whose measure is its share of the episodes
    found: Difference
    is_significant: bool
    group: Group | None = None

    @property
    def name(self) -> str:
        return f"{self.section}/{self.label}"

    @property
    def favours_a(self) -> bool:
        return (self.found.difference < 0) == (not self.metric or self.metric in COSTS)

    def texts(self) -> tuple[str, str, str, str]:
        """A's, B's, the difference and its interval."""
        a, b = (number(mean * scale(self.metric), "z.1f") for mean in self.found[:2])
        gap, span = points(self.found.interval, self.metric, "+")
        return a, b, gap + "*" * self.is_significant, span


@dataclass(frozen=True, eq=False)
class Outcomes:
    """How each episode ended on one side."""

    failures: Sequence[Sequence[Failure | None]]  # [seed, episode]
    shares: Doubles  # [episode, outcome]: of the seeds


@dataclass(frozen=True, eq=False)
class Comparison:
    a: Side
    b: Side
    measured_on: str
    is_sample: bool
    episodes: Sequence[Episode]  # those in common, by id
    scores: tuple[Mapping[str, Doubles], Mapping[str, Doubles]]  # each side's, by metric and episode
    solved: tuple[Mask, Mask]  # each side's, [seed, episode]
    metric: str  # that the verdict and the slices' lines speak of
    overall: Group
    slices: Mapping[str, Sequence[Group]]
    outcomes: tuple[Outcomes | None, Outcomes | None]  # of a side that has its paths
    lines: Sequence[Line]
    method: Sequence[str]  # how to read it
    caveats: Sequence[str]  # stand-ins, and what was left out: these must show with the numbers

    @property
    def verdict(self) -> str:
        """Who is better, and how surely."""
        return f"On {self.measured_on}, " * self.is_sample + self._finding()

    def _finding(self) -> str:
        line = next(it for it in self.lines if it.section == "all" and it.metric == self.metric)
        a, b, found, metric = self.a.name, self.b.name, line.found, metric_label(self.metric)
        if np.array_equal(self.scores[0][self.metric], self.scores[1][self.metric]):
            return f"{a} and {b} have the same {metric} in each of the {self.overall.n:,} episodes."
        one, other, _, _ = line.texts()
        gap = found.interval
        if line.is_significant and not line.favours_a:
            a, b, one, other, gap = b, a, other, one, Interval(-gap.value, -gap.high, -gap.low)
        lead = (
            f"{a} is better than {b}"
            if line.is_significant
            else f"{a} is not clearly better or worse than {b}"
        )
        value, span = points(gap, self.metric, "+")
        sureness = f"95% interval {span}, {p_text(found.p)}" if span else "too few episodes for an interval"
        unit = "" if self.metric in DISTANCES else " points"
        # A search can buy success with long paths, so the other of the first two metrics may object.
        against = [
            it.label for it in self.of("all")[:2] if it.is_significant and it.favours_a != line.favours_a
        ]
        but = f", but it is worse in {listing(against)}" if against and line.is_significant else ""
        return (
            f"{lead}: {metric} {one} against {other}, a paired difference of {value}{unit} ({sureness}){but}."
        )

    @property
    def moves(self) -> Doubles | None:
        """[B's outcome, A's outcome]: how many episodes, on average over the seeds."""
        a, b = self.outcomes
        return b.shares.T @ a.shares if a and b else None

    def sheet(self) -> Sheet:
        header = ["", self.a.name, self.b.name, "Difference", "95% interval", "Episodes", "Wins", "Losses"]
        rows: list[list[str]] = []
        for line in self.lines:
            label, group = line.label, line.group
            if line.section in SLICINGS:
                label = f"{metric_label(line.metric)}, {label}"
            shown = group if line.section != "all" or not rows else None
            counts = [f"{it:,}" for it in (shown.n, shown.wins, shown.losses)] if shown else [""] * 3
            rows.append([label if group else f"Fails: {label}", *line.texts(), *counts])
        title = f"{self.a.name} against {self.b.name} on {self.measured_on}"
        return Sheet(title, header, rows, [self.verdict, *self.method, *self.caveats])

    def moves_sheet(self) -> Sheet | None:
        if (moves := self.moves) is None:
            return None
        title = f"Episodes by their outcome: {self.b.name} down, {self.a.name} across"
        rows = [[name, *map(count_text, row)] for name, row in zip(OUTCOMES, moves.tolist(), strict=True)]
        return Sheet(title, ["", *OUTCOMES], rows, [])

    def records(self) -> list[Record]:
        """Unrounded: one for each metric of each slice, and one for each failure class."""

        def record(by: str, group: Group, measure: str, found: Difference) -> Record:
            sides: Record = {"agent_a": self.a.name, "agent_b": self.b.name, "by": by, "slice": group.label}
            return sides | _counts(group) | {"measure": measure} | _known(found)

        scores = [record(by, it, *measured) for by, it in self._groups() for measured in it.metrics.items()]
        return scores + [record("failure", self.overall, it.label, it.found) for it in self.of("failure")]

    def move_records(self) -> list[Record]:
        counts = () if (moves := self.moves) is None else moves.ravel().tolist()
        return [
            {
                "agent_a": self.a.name,
                "agent_b": self.b.name,
                "outcome_a": a,
                "outcome_b": b,
                "episodes": count,
            }
            for (b, a), count in zip(product(OUTCOMES, repeat=2), counts, strict=False)
        ]

    def summary(self) -> dict[str, Any]:
        """For JSON. Rates run from 0 to 1, and what is unknown is None."""

        def of_group(group: Group) -> Record:
            return _counts(group) | {metric: _known(found) for metric, found in group.metrics.items()}

        moves = self.moves
        return {
            "a": self.a.name,
            "b": self.b.name,
            "measured_on": self.measured_on,
            **of_group(self.overall),
            "slices": {by: {it.label: of_group(it) for it in groups} for by, groups in self.slices.items()},
            "failures": {line.label: _known(line.found) for line in self.of("failure")},
            "moves": None
            if moves is None
            else {
                b: dict(zip(OUTCOMES, row, strict=True))
                for b, row in zip(OUTCOMES, moves.tolist(), strict=True)
            },
            "verdict": self.verdict,
            "notes": [*self.method, *self.caveats],
        }

    def episode_records(self) -> Iterator[Record]:
        """Each episode's scores, and for each seed its failure class and step."""
        for at, episode in enumerate(self.episodes):
            record: Record = {"episode": episode.id}
            for side, scores, outcomes in zip("ab", self.scores, self.outcomes, strict=True):
                record |= {f"{metric}_{side}": values.item(at) for metric, values in scores.items()}
                if outcomes:
                    ends = [seed[at] for seed in outcomes.failures]
                    record[f"outcome_{side}"] = ";".join(it.kind if it else SUCCEEDS for it in ends)
                    record[f"step_{side}"] = ";".join(str(it.step) if it else "" for it in ends)
            yield record

    def of(self, section: str) -> list[Line]:
        return [line for line in self.lines if line.section == section]

    def _groups(self) -> list[tuple[str, Group]]:
        return [("all", self.overall), *((by, it) for by, groups in self.slices.items() for it in groups)]


def is_clear(found: Difference, p: float) -> bool:
    """The test and the interval must agree, so that no sentence contradicts its own brackets."""
    return p < SIGNIFICANT and found.low * found.high > 0


def count_text(episodes: float) -> str:
    """A mean over seeds need not be whole."""
    return f"{episodes:.1f}".removesuffix(".0") if episodes < 10 else f"{episodes:,.0f}"


def _counts(group: Group) -> Record:
    return {"n": group.n, "wins": group.wins, "losses": group.losses}


def _known(found: Difference) -> Record:
    return {name: None if math.isnan(value) else value for name, value in found._asdict().items()}
