"""R2R-Back (Chen et al. 2021): walk to a destination, stop, return and stop again."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from vlnviz.datasets.dataset import Answer, Fields, Record, Trajectory
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.foreign import R2R_PLACES, named_as_r2r
from vlnviz.datasets.r2r import R2R, LikeR2R
from vlnviz.metrics.indoor import LEAST_LENGTH, SUCCESS_RADIUS, efficiency, indoor_scores, length_of
from vlnviz.metrics.names import Scores
from vlnviz.storage.errors import InputError
from vlnviz.storage.files import write_json

STAND_IN = "val_unseen_stand_in"
_RETURN = "Then go back to where you started."


def turning_point(path: Sequence[str]) -> str:
    """The midstop of an agent that can stop only once: where it first turns back, or else its end."""
    return next((path[at - 1] for at in range(1, len(path)) if path[at] in path[:at]), path[-1])


class R2RBack(LikeR2R):
    name, title, source = "r2r-back", "R2R-Back", "r2r-back"
    places = ("R2R/ReturnBack", "ReturnBack", *(f"{place}/ReturnBack" for place in R2R_PLACES[1:]))
    file_name = "R2R_<split>_enc.json"
    mark = "midstop"
    answer_fields = ("midstop",)
    needs_answer = True
    caveat = "Agents here stop once, so the midstop is taken to be where they first turn back, or end."
    is_studied_unasked = False

    def splits(self, folder: DataFolder) -> dict[str, Path]:
        found = named_as_r2r(folder, self.name) | folder.matches(self.places, r"R2R_(\w+?)(?:_enc)?\.json")
        return {split.lower(): file for split, file in found.items()}

    def records(self, folder: DataFolder, split: str, file: Path) -> Iterator[Record]:
        for fields, episodes in super().records(folder, split, file):
            midpoint = str(fields["midstop"]).lower()
            if episodes and midpoint not in episodes[0].path:
                raise InputError(
                    f"{file}, path {episodes[0].path_id}: the `midstop` {midpoint[:80]} is not on the "
                    "`path`. Give the viewpoint where it turns back."
                )
            yield Record(fields, [replace(it, midpoint=midpoint) for it in episodes])

    def convention_named(self, name: str) -> str:
        """HAMT's scorer is the official one."""
        return super().convention_named("" if name.strip().lower() == "hamt" else name)

    def answer_field(self, trajectory: Trajectory) -> Fields:
        return {
            "midstop": turning_point(trajectory.path)
            if trajectory.answer is None
            else trajectory.answer or None
        }

    def _miss(
        self, folder: DataFolder, episode: Episode, path: Sequence[str], answer: Answer
    ) -> float | None:
        """Metres from the agent's midstop, if it has one, to the true one."""
        house, midstop = folder.house(episode.scan), turning_point(path) if answer is None else answer
        if midstop and midstop not in house.index:
            raise InputError(
                f"Instruction {episode.id}: house {episode.scan} has no viewpoint {midstop[:80]!r}. "
                "Give as `midstop` where the agent first stopped, or null."
            )
        return length_of(house, (midstop, episode.midpoint)) if midstop else None

    def score(
        self, folder: DataFolder, episode: Episode, path: Sequence[str], answer: Answer, convention: str
    ) -> Scores:
        house, miss = folder.house(episode.scan), self._miss(folder, episode, path, answer)
        scores = indoor_scores(house, episode.path, path)
        del scores["osr"]  # every round trip starts at its goal
        success = float(miss is not None and max(miss, scores["ne"]) <= SUCCESS_RADIUS)
        weight = efficiency(length_of(house, episode.path), scores["tl"], LEAST_LENGTH)
        return scores | {"sr": success, "spl": success * weight, "sdtw": success * scores["ndtw"]}

    def failed_leg(
        self, folder: DataFolder, episode: Episode, path: Sequence[str], answer: Answer, convention: str
    ) -> tuple[tuple[str, ...], slice]:
        """The way out if the midstop misses, and otherwise the way back."""
        turn = episode.path.index(episode.midpoint)
        midstop = turning_point(path) if answer is None else answer
        stopped = path.index(midstop) if midstop in path else len(path) - 1
        miss = self._miss(folder, episode, path, answer)
        if miss is None or miss > SUCCESS_RADIUS:
            return episode.path[: turn + 1], slice(0, stopped + 1)
        return episode.path[turn:], slice(stopped, None)

    def ending(self, folder: DataFolder, episode: Episode, path: Sequence[str], answer: Answer) -> str:
        where, miss = super().ending(folder, episode, path, answer), self._miss(folder, episode, path, answer)
        if miss is None:
            return f"{where}, with no midstop"
        return f"{where}, with its midstop {f'{miss:.1f} m from' if miss else 'at'} the midpoint"

    def build(self, folder: DataFolder) -> Iterator[str]:
        yield (
            "R2R-Back's own files have no fixed address. Follow the Dropbox link in the README of "
            "github.com/cshizhe/VLN-HAMT, and put the files of R2R/annotations/ReturnBack/ in "
            f"{folder.place(self.places)}."
        )
        if "val_unseen" in R2R().splits(folder):
            r2r, out = R2R(), folder.place(self.places, f"R2R_{STAND_IN}.json")
            routes = r2r.records(folder, "val_unseen", r2r.file(folder, "val_unseen"))
            write_json(out, [_round_trip(it.episodes[: r2r.instructions]) for it in routes if it.episodes])
            yield f"Built {out}, a stand-in: R2R's paths there and back, with “{_RETURN}” added."


def _round_trip(episodes: Sequence[Episode]) -> Fields:
    route = episodes[0]
    return {
        "path_id": route.path_id,
        "scan": route.scan,
        "heading": route.heading,
        "path": [*route.path, *route.path[-2::-1]],
        "midstop": route.path[-1],
        "instructions": [f"{it.instruction.strip()} {_RETURN}" for it in episodes],
    }
