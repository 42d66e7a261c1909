"""What came of an episode, and what every kind of result file offers, be it of a graph or of Habitat."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from vlnviz.datasets.dataset import Answer
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.reasoning import Exchange
from vlnviz.datasets.steps.recording import Recording
from vlnviz.metrics.names import Scores
from vlnviz.world.positions import Positions


class Outcome(NamedTuple):
    """An episode's scores, and whatever is known of the walk: a path, positions, or neither."""

    scores: Scores  # NaN where this episode lacks a metric that its run has
    path: tuple[str, ...] = ()
    answer: Answer = None
    exchanges: Sequence[Exchange] = ()
    positions: Positions | None = None
    recording: Recording | None = None  # the steps along `path`, if its file has them


class ResultFile(ABC):
    """A file or a folder that has been read. `open_results` gives the kind that fits."""

    def __init__(self, file: Path, dataset: str, split: str, notes: list[str]) -> None:
        self.file = file
        self.dataset = dataset
        self.split = split  # in which to look for its ids first
        self.notes = notes  # on how it was read

    @property
    @abstractmethod
    def ids(self) -> Collection[str]:
        """Those of its results, as a `Sample` takes them."""

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def label(self) -> str:
        """What its agent is called, until it is stored under a name."""
        return file_label(self.file.absolute())

    def check_ids(self) -> None:  # noqa: B027 (a kind whose split was checked as it was read adds nothing)
        """Refuses ids that are another dataset's, before they are taken as a sample."""

    @abstractmethod
    def outcomes(self, episodes: Sequence[Episode], convention: str = "") -> tuple[list[Outcome], list[str]]:
        """One for each episode, which must have a result, and notes on them."""


def file_label(file: Path) -> str:
    return file.name.removesuffix(".gz").removesuffix(".jsonl").removesuffix(".json")
