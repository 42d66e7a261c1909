"""A run: one agent on one split or sample under one ablation, with a row of scores for each episode."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from vlnviz.ablations.setting import Tally
from vlnviz.agents.spec import AgentSpec
from vlnviz.datasets.catalogue import get_dataset, score_path
from vlnviz.datasets.dataset import Answer
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.reasoning import COLUMNS, Exchange, exchanges_of_row
from vlnviz.storage.errors import InputError
from vlnviz.studies.provenance import Condition, Data, Provenance, run_label
from vlnviz.studies.runs.files import SHIPPED, read_rows
from vlnviz.text.words import has_number, split_words

FACTS = ("episode", "path_id", "house", "path_length", "words", "has_number")
"""The first columns. Then the metrics, success first, and in users' files the `path`, and any `answer`,
`prompts`, `replies` and `stop_probabilities`."""

TALLY = "tally: "
"""Starts the name of a column that holds 1 or 0, or NaN in an episode that it does not apply to."""

EDITED = "edited"
"""The column that says whether the setting changed an episode. Older and imported runs lack it."""

RAN_OUT = "ran_out"
"""The column that says whether the step limit ended an episode. Older and imported runs lack it."""

UNANSWERED = f"{TALLY}no valid answer"

_NO_METRICS = (EDITED, RAN_OUT, "path", "answer", *COLUMNS, "run")


class Task(NamedTuple):
    """A run that is wanted."""

    agent: AgentSpec
    data: Data
    condition: Condition = Condition()
    seed: int = 0

    @property
    def label(self) -> str:
        return run_label(self.agent.name, self.data, self.condition, self.seed)


class StoredEpisode(NamedTuple):
    """What a run keeps of one episode."""

    path: tuple[str, ...]
    answer: Answer
    exchanges: list[Exchange]


@dataclass(frozen=True)
class Run:
    about: Provenance
    file: Path
    metrics: tuple[str, ...]  # the first is the measure of success
    key: str  # of its rows in the file
    only: tuple[str, ...] = ()  # the episodes that count, if not all in the file
    outdated: str = ""  # why it is no longer current, as a clause
    is_unchecked: bool = False  # nothing speaks against it, but only running its agent could confirm it
    find_edited: Callable[[], Sequence[str] | None] | None = field(default=None, compare=False)

    @property
    def is_shipped(self) -> bool:
        return self.file.parent == SHIPPED

    @property
    def has_paths(self) -> bool:
        return not self.is_shipped

    def rows(self) -> pa.Table:
        """Its scores, sorted by episode id."""
        rows = read_rows(self.file, self.key)
        return rows.filter(pc.is_in(rows["episode"], pa.array(self.only))) if self.only else rows

    @property
    def damage(self) -> str:
        """Why its rows cannot be read, or nothing."""
        try:
            self.rows()
        except InputError as error:
            return str(error)
        return ""

    @property
    def tallies(self) -> list[str]:
        return [name.removeprefix(TALLY) for name in self.rows().column_names if name.startswith(TALLY)]

    def edited(self) -> pa.Array | None:
        """The ids of the episodes that its setting changed, or None if that cannot be known."""
        rows = self.rows()
        if EDITED in rows.column_names:
            return rows["episode"].filter(rows[EDITED]).combine_chunks()
        found = self.find_edited() if self.find_edited else None
        return None if found is None else pa.array(found, pa.string())

    def successes(self) -> dict[str, bool]:
        """Whether each episode succeeds, by id. A numeric setting has only the instructions with a number."""
        rows = self.rows()
        return dict(
            zip(rows["episode"].to_pylist(), map(bool, rows[self.metrics[0]].to_pylist()), strict=True)
        )

    def episode(self, episode_id: str) -> StoredEpisode | None:
        """What was walked and said in an episode, or None if the run keeps no path of it."""
        rows = self.rows()
        at = pc.index(rows["episode"], episode_id).as_py()
        if at < 0 or not self.has_paths:
            return None
        (row,) = rows.slice(at, 1).to_pylist()
        return StoredEpisode(tuple(row["path"]), row.get("answer"), exchanges_of_row(row))

    def within(self, sample: Data) -> "Run":
        """The part of this run that lies in a sample of its episodes."""
        if sample == self.about.data:
            return self
        notes = (*sample.notes, *(note for note in self.about.notes if note not in self.about.data.notes))
        about = msgspec.structs.replace(self.about, data=sample, notes=notes)
        return replace(self, about=about, only=tuple(key for _, key in sample.sample))


def score_rows(
    folder: DataFolder,
    episodes: Sequence[Episode],
    paths: Sequence[Sequence[str]],
    tally: Tally | None = None,
    answers: Sequence[Answer] = (),
    convention: str = "",
    others: Mapping[str, Sequence[object]] | None = None,
) -> pa.Table:
    """A run's rows. `others` are further columns, in the order of `episodes`."""
    columns: dict[str, Any] = dict(zip(FACTS, zip(*map(_facts, episodes), strict=True), strict=True))
    is_answered = bool(get_dataset(episodes[0].dataset).answer_fields and set(answers) - {None})
    said = [answer or "" for answer in answers] if is_answered else [None] * len(episodes)
    scores = [score_path(folder, *walk, convention) for walk in zip(episodes, paths, said, strict=True)]
    for metric in scores[0]:
        columns[metric] = pa.array([row[metric] for row in scores], pa.float32())
    tallied = [tally(folder, *walk) for walk in zip(episodes, paths, strict=True)] if tally else []
    for name in dict.fromkeys(name for row in tallied for name in row):
        columns[TALLY + name] = [float(row.get(name, "nan")) for row in tallied]
    columns |= others or {}
    if is_answered:
        columns["answer"] = said
    columns["path"] = list(map(list, paths))
    return pa.table(columns).sort_by("episode")


def metrics_among(columns: Iterable[str]) -> tuple[str, ...]:
    return tuple(
        name for name in columns if name not in (*FACTS, *_NO_METRICS) and not name.startswith(TALLY)
    )


def walks_in(rows: pa.Table) -> dict[str, tuple[list[str], Answer]]:
    """Each episode's path and answer, by id."""
    answers = rows["answer"].to_pylist() if "answer" in rows.column_names else [None] * len(rows)
    walks = zip(rows["path"].to_pylist(), answers, strict=True)
    return dict(zip(rows["episode"].to_pylist(), walks, strict=True))


def _facts(episode: Episode) -> tuple[object, ...]:
    return episode.id, episode.path_id, episode.scan, len(episode.path), *_text_facts(episode.instruction)


@lru_cache(maxsize=2**15)
def _text_facts(instruction: str) -> tuple[int, bool]:
    return len(split_words(instruction)), has_number(instruction)
