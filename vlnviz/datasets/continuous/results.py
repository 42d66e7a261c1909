"""A Habitat run as a result file. The simulator's scores are kept, and positions add only what they lack."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from vlnviz.datasets.continuous.dataset import Continuous
from vlnviz.datasets.continuous.episodes import ContinuousEpisode, true_locations
from vlnviz.datasets.continuous.records import SCORE_FIELDS, Reported, has_fixed_name, ranks_note, read_run
from vlnviz.datasets.continuous.splits import FARTHEST_FIRST_POSITION, episodes_by_key, split_of_run
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.outcomes import Outcome, ResultFile
from vlnviz.metrics.continuous import estimated_scores, ndtw
from vlnviz.metrics.names import Scores, metric_label
from vlnviz.storage.errors import InputError
from vlnviz.world.positions import Positions, from_habitat
from vlnviz.world.views import Floats

MAX_WALK = 2_000  # metres


class ContinuousResults(ResultFile):
    """`is_ordered` says that vlnviz wrote the episodes that the program ran, and so knows their split."""

    def __init__(
        self, folder: DataFolder, file: Path, dataset: Continuous, split: str, repeats: str, is_ordered: bool
    ) -> None:
        self._folder, self._dataset, self._run = folder, dataset, read_run(file, repeats)
        split, split_notes = (
            (split, []) if is_ordered else split_of_run(folder, dataset, file, self._run, split)
        )
        super().__init__(file, dataset.name, split, [*self._run.notes, *split_notes])
        episodes = episodes_by_key(folder, dataset.name, split, self._run)
        self._records = {episodes[key].id: it for key, it in self._run.records.items() if key in episodes}
        if not self._records:
            raise InputError(
                f"{file}: no result in it is of an English episode of {dataset.title} {split}. "
                "Check --dataset, and the languages that your program ran."
            )
        told = (
            (it.text.strip(), episodes[key].instruction)
            for key, it in self._run.records.items()
            if key in episodes
        )
        # A part counts as the whole, since InternNav drops an instruction's last character.
        edited = sum(text not in own for text, own in told)
        if edited and not is_ordered:
            self.notes.append(f"{file.name}: {edited:,} results were given other text than the dataset's.")

    @property
    def ids(self) -> Collection[str]:
        return self._records.keys()

    def __len__(self) -> int:
        return len(self._run.records)

    @property
    def label(self) -> str:
        return self.file.absolute().parent.name if has_fixed_name(self.file) else super().label

    def outcomes(self, episodes: Sequence[Episode], convention: str = "") -> tuple[list[Outcome], list[str]]:
        if missing := [it.id for it in episodes if it.id not in self._records]:
            lack = (
                f"{self.file}: has no result for {len(missing):,} of the {len(episodes):,} episodes of "
                f"{self._dataset.title} {self.split}, such as {', '.join(missing[:3])}."
            )
            advice = "Run the missing ones, or score those that it has as a sample (`--sample`)."
            raise InputError(" ".join(filter(None, [lack, ranks_note(self._run), advice])))
        pairs = [(it, self._records[it.id]) for it in episodes if isinstance(it, ContinuousEpisode)]
        walks = [self._walk(*pair) for pair in pairs]
        if any(record.scores for _, record in pairs):
            scores = [self._own_scores(*pair, walk) for pair, walk in zip(pairs, walks, strict=True)]
            notes = list(_on_gaps(self.file, [record for _, record in pairs], scores))
            scores = _with_same_metrics(scores)
        else:
            scores = [
                self._from_positions(it, walk) for (it, _), walk in zip(pairs, walks, strict=True) if walk
            ]
            notes = []
        if 0 < (unplaced := walks.count(None)) < len(walks):
            notes.append(f"{self.file.name}: {unplaced:,} of the {len(walks):,} results have no positions.")
        notes += filter(None, [ranks_note(self._run)])
        return [Outcome(own, positions=walk) for own, walk in zip(scores, walks, strict=True)], notes

    def _walk(self, episode: ContinuousEpisode, record: Reported) -> Positions | None:
        """Checks that a record is of its episode, and gives its positions, if it has any."""
        if record.house not in ("", episode.scan):
            raise InputError(
                f"{record.place}: is in house {record.house[:80]}, and that episode of {self.split} is in "
                f"{episode.scan}. Give each split's run a folder of its own."
            )
        if not record.points:
            return None
        if (away := math.dist(record.points[0], episode.points[0])) > FARTHEST_FIRST_POSITION:
            raise InputError(
                f"{record.place}: its first position is {away:.1f} m from the start. Give Habitat's own "
                "coordinates, from the start on."
            )
        walk = Positions.without_turns(from_habitat([episode.points[0], *record.points]), record.stopped)
        if walk.walked[-1] > MAX_WALK:
            raise InputError(
                f"{record.place}: walks {walk.walked[-1]:,.0f} m; the limit is {MAX_WALK:,} m. Give one "
                "episode's positions, in metres."
            )
        return walk

    @cached_property
    def _truth(self) -> dict[str, Floats]:
        """By episode id. It is read only if positions need it."""
        file = self._dataset.truth_file(self._folder, self.split)
        return true_locations(self._folder, file) if file else {}

    def _own_scores(self, episode: ContinuousEpisode, record: Reported, walk: Positions | None) -> Scores:
        scores = {metric: value for metric, value in record.scores.items() if value < math.inf}
        if "sr" not in scores:
            raise InputError(
                f"{record.place}: has no `success` of 0 or 1, which only the simulator can tell. Run the "
                "episode again, or delete its result and give `--sample`."
            )
        if not scores["sr"] and "spl" in record.scores:
            scores.setdefault("spl", 0.0)  # Habitat multiplies the 0 by ∞ / ∞ where no way leads to the goal
        if walk:
            scores.setdefault("tl", walk.walked.item(-1))
            if "ndtw" not in scores and (truth := self._truth.get(episode.id)) is not None:
                scores["ndtw"] = ndtw(walk, truth)
        if "ndtw" in scores:
            scores.setdefault("sdtw", scores["sr"] * scores["ndtw"])
        return scores

    def _from_positions(self, episode: ContinuousEpisode, walk: Positions) -> Scores:
        if not episode.has_goal:
            raise InputError(f"{self.file}: {self.split} has no goals to score it by. Use the leaderboard.")
        if (truth := self._truth.get(episode.id)) is None:
            name = self._dataset.truth_name.format(self.split)
            raise InputError(
                f"{self.file}: positions are scored against {name}.gz, and none here has episode "
                f"{episode.id}. Put it beside {self._dataset.file(self._folder, self.split)}."
            )
        exact = {"ndtw": ndtw(walk, truth), "tl": walk.walked.item(-1)}
        return exact | estimated_scores(walk, episode.goal(self._folder), episode.shortest)


def _with_same_metrics(scores: Sequence[Scores]) -> list[Scores]:
    """NaN stands where an episode lacks a metric that others have."""
    given = set().union(*scores)
    unknown = dict.fromkeys((metric for metric in SCORE_FIELDS if metric in given), math.nan)
    return [unknown | own for own in scores]


def _on_gaps(file: Path, records: Sequence[Reported], scores: Sequence[Scores]) -> Iterator[str]:
    """Says which means leave episodes out, and why."""
    known = Counter(metric for own in scores for metric in own)
    endless = Counter(metric for it in records for metric, value in it.scores.items() if value == math.inf)
    for metric in SCORE_FIELDS:
        if (known[metric] or endless[metric]) and known[metric] < len(scores):
            first = next(it.id for it, own in zip(records, scores, strict=True) if metric not in own)
            cause = "is NaN, Infinity or missing" if endless[metric] else "is missing"
            yield (
                f"{file.name}: {metric_label(metric)} covers {known[metric]:,} of the {len(scores):,} "
                f"episodes. It {cause} in the others, such as episode {first}."
            )
    if failed := sum(it.scores.get("spl") == math.inf and not it.scores["sr"] for it in records):
        yield f"{file.name}: SPL is NaN in {failed:,} episodes that fail, and counts as 0 there."
