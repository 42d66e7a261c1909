"""What a comparison found, and the same as a sentence, a table and JSON. It is always A minus B."""

import math
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from vlnviz.metrics.mistakes import SUCCEEDS, UNSURE
from vlnviz.metrics.names import COSTS, DISTANCES, metric_label
from vlnviz.metrics.statistics import Difference, Interval
from vlnviz.studies.tables.formatting import count_text, gap_text, p_text, points, score_text, starred
from vlnviz.studies.tables.scores import EpisodeScores, Mask
from vlnviz.studies.tables.slices import SLICINGS
from vlnviz.studies.tables.table import Record, ResultTable
from vlnviz.text.wording import listing

SECTIONS = ("all", *SLICINGS, "failure", "wandering")
"""Those of a comparison. "failure" holds the first mistakes."""
_SHARES = {"failure": "Fails", "wandering": "Wanders"}


@dataclass(frozen=True, eq=False)
class Group:
    """What was found in all the episodes, or in a slice of them."""

    label: str
    members: Mask
    wins: int  # of A
    losses: int
    metrics: Mapping[str, Difference]
    counts: Mapping[str, int]  # of the members in which both sides have each metric

    @property
    def n(self) -> int:
        return int(self.members.sum())


class Line(NamedTuple):
    """One row of a comparison's table and plots."""

    section: str  # one of `SECTIONS`
    label: str
    metric: str  # empty for a first mistake and for wandering, which are shares
    found: Difference
    group: Group | None = None  # none for those

    @property
    def name(self) -> str:
        return f"{self.section}/{self.label}"

    @property
    def favours_a(self) -> bool:
        less_is_better = not self.metric or self.metric in COSTS
        return (self.found.value < 0) == less_is_better

    def texts(self, with_units: bool = True) -> tuple[str, str, str, str]:
        """A's, B's, the difference and its interval. A plot's narrow columns do without the units."""
        means = Interval(self.found.a), Interval(self.found.b)
        if with_units:
            a, b = (score_text(mean, self.metric)[0] for mean in means)
            gap, span = gap_text(self.found.interval, self.metric)
        else:
            a, b = (points(mean, self.metric)[0] for mean in means)
            gap, span = points(self.found.interval, self.metric, "+")
        return a, b, starred(gap, self.found.is_significant), span


@dataclass(frozen=True, eq=False)
class Comparison:
    a: EpisodeScores  # both on the episodes in common
    b: EpisodeScores
    measured_on: str
    is_sample: bool
    metric: str  # that the verdict and the slices' lines speak of
    overall: Group
    slices: Mapping[str, Sequence[Group]]
    lines: Sequence[Line]
    method: Sequence[str]  # how to read it
    caveats: Sequence[str]  # stand-ins, and what was left out: these must show with the numbers
    is_of_two_tasks: bool = False  # one side walked in Habitat and the other on the graph

    def of(self, section: str) -> list[Line]:
        return [line for line in self.lines if line.section == section]

    @property
    def verdict(self) -> str:
        """Who is better, and how surely."""
        finding = f"On {self.measured_on}, {self._finding()}" if self.is_sample else self._finding()
        return (
            f"Two different tasks, on the same instructions. {finding}" if self.is_of_two_tasks else finding
        )

    def _finding(self) -> str:
        a, b = self.a.name, self.b.name
        metric = metric_label(self.metric)
        if np.array_equal(self.a.means(self.metric), self.b.means(self.metric)):
            return f"{a} and {b} have the same {metric} in each of the {self.overall.n:,} episodes."
        line = next(it for it in self.of("all") if it.metric == self.metric)
        of_a, of_b, _, _ = line.texts()
        gap = line.found.interval
        # A score in an easier task makes no better agent.
        is_, does = ("scores", "does not score") if self.is_of_two_tasks else ("is", "is not")
        if not line.found.is_significant:
            claim = f"{a} {does} clearly better or worse than {b}: {metric} {of_a} against {of_b}"
        elif line.favours_a:
            claim = f"{a} {is_} better than {b}: {metric} {of_a} against {of_b}"
        else:
            claim = f"{b} {is_} better than {a}: {metric} {of_b} against {of_a}"
            gap = Interval(-gap.value, -gap.high, -gap.low)
        value, span = points(gap, self.metric, "+")
        unit = f" {DISTANCES.get(self.metric, 'points')}"
        sureness = "too few episodes for an interval"
        if span:
            sureness = f"95% interval {span}, {p_text(line.found.p)}"
        # A search can buy success with long paths, so the other of the first two metrics may object.
        against = [
            it.label
            for it in self.of("all")[:2]
            if it.metric != "tl" and it.found.is_significant and it.favours_a != line.favours_a
        ]
        but = f", but it is worse in {listing(against)}" if against and line.found.is_significant else ""
        finding = f"{claim}, a paired difference of {value}{unit} ({sureness}){but}."
        if len(self.a.training_runs) > 1 or len(self.b.training_runs) > 1:
            return f"{finding} This counts the spread of the training seeds."
        return f"{finding} This holds for these weights."

    @property
    def has_moves(self) -> bool:
        return bool(self.a.mistakes and self.b.mistakes)

    @property
    def outcomes(self) -> list[str]:
        """How an episode may end: in success, or with one of the first mistakes that are listed."""
        unsure = [] if self.a.knows_success and self.b.knows_success else [UNSURE]
        return [SUCCEEDS, *unsure, *(line.label for line in self.of("failure"))]

    @cached_property
    def moves(self) -> dict[str, dict[str, float]]:
        """How many episodes have each outcome under B and each under A, on average over the seeds."""
        if not self.has_moves:
            return {}
        a, b = (
            np.stack([side.ends_in(outcome).mean(axis=0) for outcome in self.outcomes], axis=1)
            for side in (self.a, self.b)
        )
        counts = zip(self.outcomes, (b.T @ a).tolist(), strict=True)
        return {of_b: dict(zip(self.outcomes, row, strict=True)) for of_b, row in counts}

    def table(self, sections: Container[str] = SECTIONS) -> ResultTable:
        """Lays out the lines of some sections. The records hold every metric of every slice."""
        rows = [self._row(line) for line in self.lines if line.section in sections]
        header = ["", self.a.name, self.b.name, "Difference", "95% interval", "Episodes", "Wins", "Losses"]
        return ResultTable(
            name="comparison",
            title=f"{self.a.name} against {self.b.name} on {self.measured_on}",
            header=header,
            rows=rows,
            notes=[self.verdict, *self.method, *self.caveats],
            records=[record for record in self._records() if str(record["by"]) in sections],
            episode_records=self.episode_records,
            caveats=self.caveats,
        )

    def _row(self, line: Line) -> list[str]:
        no_counts = ["", "", ""]
        if line.group is None:
            return [f"{_SHARES[line.section]}: {line.label}", *line.texts(), *no_counts]
        group = line.group
        counts = [f"{count:,}" for count in (group.counts[line.metric], group.wins, group.losses)]
        if line.section != "all":
            return [f"{metric_label(line.metric)}, {line.label}", *line.texts(), *counts]
        if line is not self.lines[0]:  # the first row's counts hold for it, unless it covers fewer episodes
            counts = no_counts if group.counts[line.metric] == group.n else [counts[0], "", ""]
        return [line.label, *line.texts(), *counts]

    def _records(self) -> Iterator[Record]:
        for by, groups in {"all": [self.overall], **self.slices}.items():
            for group in groups:
                for metric, found in group.metrics.items():
                    yield self._record(by, group, metric, found)
        for line in (*self.of("failure"), *self.of("wandering")):
            yield self._record(line.section, self.overall, line.label, line.found)

    def _record(self, by: str, group: Group, measure: str, found: Difference) -> Record:
        where: Record = {"agent_a": self.a.name, "agent_b": self.b.name, "by": by, "slice": group.label}
        return (
            where
            | _counts(group)
            | {"n": group.counts.get(measure, group.n), "measure": measure}
            | _fields(found)
        )

    def moves_table(self) -> ResultTable:
        """Lays out the moves of a comparison that `has_moves`."""
        sides: Record = {"agent_a": self.a.name, "agent_b": self.b.name}
        return ResultTable(
            name="comparison-moves",
            title=f"Episodes by their outcome: {self.b.name} down, {self.a.name} across",
            header=["", *self.outcomes],
            rows=[[of_b, *map(count_text, counts.values())] for of_b, counts in self.moves.items()],
            notes=[f"On {self.measured_on}.", *self.caveats],
            records=[
                sides | {"outcome_a": of_a, "outcome_b": of_b, "episodes": count}
                for of_b, counts in self.moves.items()
                for of_a, count in counts.items()
            ],
            episode_records=self.episode_records,
            caveats=self.caveats,
        )

    def summary(self) -> dict[str, Any]:
        """Gives everything for JSON. Rates run from 0 to 1, and what is unknown is None."""

        def of_group(group: Group) -> Record:
            metrics = {name: _fields(found) for name, found in group.metrics.items()}
            return _counts(group) | {"counts": group.counts} | metrics

        return {
            "a": self.a.name,
            "b": self.b.name,
            "measured_on": self.measured_on,
            **of_group(self.overall),
            "slices": {by: {it.label: of_group(it) for it in groups} for by, groups in self.slices.items()},
            "failures": {line.label: _fields(line.found) for line in self.of("failure")},
            "wandering": next((_fields(line.found) for line in self.of("wandering")), None),
            "moves": self.moves or None,
            "estimates": {"a": self.a.estimates() or None, "b": self.b.estimates() or None},
            "two_tasks": self.is_of_two_tasks,
            "verdict": self.verdict,
            "notes": [*self.method, *self.caveats],
        }

    def episode_records(self) -> Iterator[Record]:
        """Each episode's scores and wandering, and for each seed its first mistake with the step."""
        columns: dict[str, Sequence[object]] = {"episode": self.a.facts["episode"].to_pylist()}
        for key, side in (("a", self.a), ("b", self.b)):
            for metric in self.overall.metrics:
                columns[f"{metric}_{key}"] = [
                    None if math.isnan(it) else it for it in side.means(metric).tolist()
                ]
            if side.mistakes:
                by_episode = list(zip(*side.mistakes, strict=True))
                columns[f"outcome_{key}"] = list(map(";".join, side.outcomes.T.tolist()))
                columns[f"step_{key}"] = [
                    ";".join(str(it.step) if it else "" for it in seeds) for seeds in by_episode
                ]
                columns[f"retraced_{key}"] = side.retraced.mean(axis=0).tolist()
        for values in zip(*columns.values(), strict=True):
            yield dict(zip(columns, values, strict=True))


def _counts(group: Group) -> Record:
    return {"n": group.n, "wins": group.wins, "losses": group.losses}


def _fields(found: Difference) -> Record:
    fields = {"a": found.a, "b": found.b, "difference": found.value}
    fields |= {"low": found.low, "high": found.high, "p": found.p}
    return {name: None if math.isnan(value) else value for name, value in fields.items()}
