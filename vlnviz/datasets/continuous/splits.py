"""Which split a Habitat run is of. Ids restart in each split, so they alone would fit the wrong one too.

What the results say of their episodes decides: the houses, the starts, or SPL times TL, which is the
shortest distance. Failing those, the name that the program gave the file decides, or ids that are a whole
split's. Otherwise the user must say.
"""

import math
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from vlnviz.datasets.continuous.dataset import Continuous
from vlnviz.datasets.continuous.episodes import ContinuousEpisode
from vlnviz.datasets.continuous.records import Reported, ReportedRun
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.sample import split_episodes
from vlnviz.storage.errors import InputError

FARTHEST_FIRST_POSITION = 3.5
"""Metres from the start. A file may omit the start, and an agent's first waypoint lies up to 3 m away."""

_AT_THE_START = 0.3  # metres: one small move
_SAME_LENGTH = 0.01
_ENOUGH_LENGTHS = 20  # that disagree, to rule a split out where no other one fits


class _Fit(NamedTuple):
    is_confirmed: bool
    is_whole: bool  # the run has each of the split's episodes
    against: str  # what rules the split out
    doubt: str  # what speaks against it, but could be another program's way with SPL


def episodes_by_key(
    folder: DataFolder, dataset: str, split: str, run: ReportedRun
) -> dict[str, ContinuousEpisode]:
    """A split's episodes, by the kind of id that the run gives them."""
    names_instructions = next(iter(run.records.values())).names_instruction
    episodes = (it for it in split_episodes(folder, dataset, split) if isinstance(it, ContinuousEpisode))
    return {it.instruction_id if names_instructions else it.id: it for it in episodes}


def split_of_run(
    folder: DataFolder, dataset: Continuous, file: Path, run: ReportedRun, asked: str
) -> tuple[str, list[str]]:
    """The split, with any notes on it. One that is `asked` for is refused if the run is of another."""
    first = dataset.split_named(folder, asked)
    fits = {first: _fit(folder, dataset, first, run)}
    for split in sorted(dataset.splits(folder), key=lambda split: "train" in split):
        if split not in fits and not any(fit.is_confirmed for fit in fits.values()):
            with suppress(InputError):  # another split's fault is not this run's
                fits[split] = _fit(folder, dataset, split, run)
    told = _told_split(fits, run)
    if asked and told not in ("", first):
        why = fits[first].against or fits[first].doubt or "its name or its ids say so"
        raise InputError(
            f"{file}: is a run on {dataset.title} {told}, not on {first}: {why}. Give --split {told}."
        )
    split = first if asked else told
    if split and split not in fits:
        dataset.file(folder, split)  # says that it is not here
    if (fit := fits.get(split, fits[first])).against and (split or all(it.against for it in fits.values())):
        raise InputError(
            f"{file}: is no run on {dataset.title} {split or first}: {fit.against}. No other split here fits "
            "either. Check --dataset and --data."
        )
    if not split:
        possible = " or ".join(f"--split {name}" for name, it in fits.items() if not it.against)
        raise InputError(
            f"{file}: does not tell which split it is of, and {dataset.title}'s ids restart in each. "
            f"Give {possible}."
        )
    return split, [f"{file.name}: taken as {split}, though {fit.doubt}."] if fit.doubt else []


def _told_split(fits: dict[str, _Fit], run: ReportedRun) -> str:
    confirmed = [split for split, fit in fits.items() if fit.is_confirmed]
    whole = [split for split, fit in fits.items() if fit.is_whole and not fit.against]
    if confirmed:
        return confirmed[0]
    return run.named_split or (whole[0] if len(whole) == 1 else "")


def _fit(folder: DataFolder, dataset: Continuous, split: str, run: ReportedRun) -> _Fit:
    episodes = episodes_by_key(folder, dataset.name, split, run)
    if unknown := run.records.keys() - episodes.keys():
        unknown -= dataset.foreign_ids(folder, split)
    pairs = [(record, episodes[key]) for key, record in run.records.items() if key in episodes]
    places = Counter(_has_its_place(*pair) for pair in pairs)
    lengths = Counter(_has_its_length(*pair) for pair in pairs)
    is_whole, against, doubt = len(pairs) == len(episodes), "", ""
    if lengths[False] > lengths[True]:
        doubt = f"SPL times TL is not the shortest distance in {lengths[False]:,} episodes of {split}"
    is_confirmed = places[True] > places[False] or lengths[True] > lengths[False]
    if places[False] > places[True]:
        against = f"{places[False]:,} results have other houses or starts than their episodes of {split}"
    elif unknown and not is_confirmed:
        against = f"{len(unknown):,} of its ids, such as {min(unknown)[:80]}, are not in {split}"
    elif doubt and lengths[False] >= _ENOUGH_LENGTHS and not (is_whole or is_confirmed):
        against = doubt
    return _Fit(is_confirmed and not against, is_whole, against, "" if is_confirmed else doubt)


def _has_its_place(record: Reported, episode: ContinuousEpisode) -> bool | None:
    """None where the record does not tell."""
    if record.house:
        return record.house == episode.scan
    if not record.points:
        return None
    away = math.dist(record.points[0], episode.points[0])
    return None if _AT_THE_START < away < FARTHEST_FIRST_POSITION else away <= _AT_THE_START


def _has_its_length(record: Reported, episode: ContinuousEpisode) -> bool | None:
    spl, length = record.scores.get("spl", 0), record.scores.get("tl", math.inf)
    if not (0 < spl < 1 and length < math.inf and episode.shortest):
        return None
    return abs(spl * length - episode.shortest) < _SAME_LENGTH
