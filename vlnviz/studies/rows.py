"""A run's rows: one for each episode, with its facts, its scores and whatever is known of the walk."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from hashlib import blake2b
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from vlnviz.ablations.setting import Tally
from vlnviz.datasets.catalogue import get_dataset, score_path
from vlnviz.datasets.dataset import Answer
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.outcomes import Outcome
from vlnviz.datasets.reasoning import COLUMNS, as_columns, exchanges_of_row
from vlnviz.datasets.steps.recording import Recording, pack, unpack
from vlnviz.metrics.names import ESTIMATE, estimate_names
from vlnviz.text.words import has_number, split_words
from vlnviz.world.positions import Positions

FACTS = ("episode", "path_id", "house", "path_length", "words", "has_number")
"""The first columns. Then the metrics, success first, with null where an episode lacks one. Users' files end
in the `path` and any `answer`, `prompts`, `replies` and recording, or in any `positions` and `stopped`."""

RECORDING, RECORDING_DIGEST = "recording", "recording_digest"
"""The columns of an episode's recorded steps. Those are large, so a stored run's rows have only digests."""

TALLY = "tally: "
"""Starts the name of a column that holds 1 or 0, or NaN in an episode that it does not apply to."""

EDITED = "edited"
"""The column that says whether the setting changed an episode. Older and imported runs lack it."""

RAN_OUT = "ran_out"
"""The column that says whether the step limit ended an episode. Older and imported runs lack it."""

UNANSWERED = f"{TALLY}no valid answer"

_OF_THE_WALK = ("path", "answer", "positions", "stopped")
_NO_METRICS = (EDITED, RAN_OUT, RECORDING, RECORDING_DIGEST, *_OF_THE_WALK, *COLUMNS, "run")


def score_rows(
    folder: DataFolder,
    episodes: Sequence[Episode],
    paths: Sequence[Sequence[str]],
    tally: Tally | None = None,
    answers: Sequence[Answer] = (),
    convention: str = "",
    others: Mapping[str, Sequence[object]] | None = None,
) -> pa.Table:
    """Scores paths on the graph, and gives their rows."""
    is_answered = bool(get_dataset(episodes[0].dataset).answer_fields and set(answers) - {None})
    said = [answer or "" for answer in answers] if is_answered else [None] * len(episodes)
    outcomes = [
        Outcome(score_path(folder, episode, path, answer, convention), tuple(path), answer)
        for episode, path, answer in zip(episodes, paths, said, strict=True)
    ]
    return outcome_rows(folder, episodes, outcomes, tally, others)


def outcome_rows(
    folder: DataFolder,
    episodes: Sequence[Episode],
    outcomes: Sequence[Outcome],
    tally: Tally | None = None,
    others: Mapping[str, Sequence[object]] | None = None,
) -> pa.Table:
    """A run's rows. `others` are further columns, in the order of `episodes`."""
    columns: dict[str, Any] = dict(zip(FACTS, zip(*map(_facts, episodes), strict=True), strict=True))
    for metric in outcomes[0].scores:
        values = np.array([it.scores[metric] for it in outcomes], np.float32)
        columns[metric] = pa.array(values, mask=np.isnan(values))  # unlike NaN, null equals itself
    paths = [list(it.path) for it in outcomes if it.path]
    tallied = [tally(folder, *walk) for walk in zip(episodes, paths, strict=True)] if tally and paths else []
    for name in dict.fromkeys(name for row in tallied for name in row):
        columns[TALLY + name] = [float(row.get(name, "nan")) for row in tallied]
    columns |= {**(others or {}), **as_columns([it.exchanges for it in outcomes])}
    columns |= _recorded_columns([it.recording for it in outcomes])
    if outcomes[0].answer is not None:
        columns["answer"] = [it.answer for it in outcomes]
    if paths:
        columns["path"] = paths
    if any(walks := [it.positions for it in outcomes]):
        points = [it and it.points.astype(np.float32).ravel() for it in walks]
        columns["positions"] = pa.array(points, pa.list_(pa.float32()))
        columns["stopped"] = pa.array([it and it.stopped for it in walks], pa.bool_())
    return pa.table(columns).sort_by("episode")


def _recorded_columns(recordings: Sequence[Recording | None]) -> dict[str, Any]:
    if not any(recordings):
        return {}
    packed = [it and pack(it) for it in recordings]
    columns: dict[str, Any] = {
        RECORDING: pa.array(packed, pa.large_binary()),
        RECORDING_DIGEST: [it and blake2b(it, digest_size=8).hexdigest() for it in packed],
    }
    if all(it and it.ran_out is not None for it in recordings):
        columns[RAN_OUT] = [it and it.ran_out for it in recordings]
    if any(it and it.unanswered for it in recordings):
        columns[UNANSWERED] = [float(bool(it and it.unanswered)) for it in recordings]
    return columns


def without_recordings(rows: pa.Table) -> pa.Table:
    return rows.drop_columns(RECORDING) if RECORDING in rows.column_names else rows


def outcomes_in(rows: pa.Table) -> list[Outcome]:
    """Reads back what `outcome_rows` wrote, but for the recordings."""
    scored = [*metrics_among(rows.column_names), *(it for it in rows.column_names if it.startswith(ESTIMATE))]
    return [
        Outcome(
            {name: np.nan if row[name] is None else row[name] for name in scored},
            tuple(row.get("path", ())),
            row.get("answer"),
            exchanges_of_row(row),
            Positions(np.reshape(row["positions"], (-1, 3)), row["stopped"])
            if row.get("positions")
            else None,
        )
        for row in without_recordings(rows).to_pylist()
    ]


def outcome_in(
    rows: pa.Table, episode_id: str, stored: Callable[[str], bytes] | None = None
) -> Outcome | None:
    """One episode's, with its recording. `stored` gives that by its digest, where the rows lack it."""
    if (at := pc.index(rows["episode"], episode_id).as_py()) < 0:
        return None
    own = rows.slice(at, 1)
    (outcome,), (row,) = outcomes_in(own), own.to_pylist()
    if not (digest := row.get(RECORDING_DIGEST)):
        return outcome
    return outcome._replace(recording=unpack(stored(digest) if stored else row[RECORDING]))


def metrics_among(columns: Iterable[str]) -> tuple[str, ...]:
    others = (*FACTS, *_NO_METRICS)
    return tuple(name for name in columns if name not in others and not name.startswith((TALLY, ESTIMATE)))


def knows_success(rows: pa.Table) -> bool:
    """Whether its first metric is success. Positions alone give only a range for that."""
    return estimate_names("sr")[0] not in rows.column_names


def success_in(rows: pa.Table) -> NDArray[np.bool_]:
    """[2, episode]: where it surely succeeds, and where it may. They differ only where that is estimated."""
    names = metrics_among(rows.column_names)[:1] * 2 if knows_success(rows) else estimate_names("sr")
    return np.array([rows[name].to_numpy() > 0 for name in names])


def has_walks(rows: pa.Table) -> bool:
    """Whether every episode has a path, or positions."""
    return any(name in rows.column_names and not rows[name].null_count for name in ("path", "positions"))


def walks_in(rows: pa.Table) -> dict[str, tuple[list[str], Answer]]:
    """Each episode's path and answer, by id."""
    answers = rows["answer"].to_pylist() if "answer" in rows.column_names else [None] * len(rows)
    walks = zip(rows["path"].to_pylist(), answers, strict=True)
    return dict(zip(rows["episode"].to_pylist(), walks, strict=True))


def walk_alike(one: pa.Table, other: pa.Table) -> bool:
    """Whether two runs do the same in each episode. Without walks, their scores stand for those."""
    shared = [name for name in one.column_names if name in other.column_names]
    compared = [name for name in _OF_THE_WALK if name in shared] or metrics_among(shared)
    return bool(compared) and all(one[name].equals(other[name]) for name in ("episode", *compared))


def record_alike(one: pa.Table, other: pa.Table) -> bool:
    """Whether two runs have the same probabilities and attention, or both have none."""
    if RECORDING_DIGEST in one.column_names and RECORDING_DIGEST in other.column_names:
        return bool(one[RECORDING_DIGEST].equals(other[RECORDING_DIGEST]))
    return RECORDING_DIGEST not in (*one.column_names, *other.column_names)


def _facts(episode: Episode) -> tuple[object, ...]:
    return episode.id, episode.path_id, episode.scan, len(episode.path), *_text_facts(episode.instruction)


@lru_cache(maxsize=2**15)
def _text_facts(instruction: str) -> tuple[int, bool]:
    return len(split_words(instruction)), has_number(instruction)
