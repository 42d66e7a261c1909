"""A setting: one way to change what an agent reads, sees or does, with all that is known about it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from vlnviz.storage.errors import InputError
from vlnviz.text.words import WordClass

if TYPE_CHECKING:  # `vlnviz --help` lists the settings, and must start at once
    from torch import Tensor

    from vlnviz.ablations.ablation import Ablation
    from vlnviz.datasets.dataset import Dataset
    from vlnviz.datasets.episode import Episode
    from vlnviz.datasets.folder import DataFolder
    from vlnviz.datasets.scenes import SceneObject
    from vlnviz.text.taggers import Tagger
    from vlnviz.world.terrain import Terrain

VANILLA = "vanilla"
NO_BOXES = "there are no object boxes outdoors"


class Reading(NamedTuple):
    """What a word setting edits."""

    episode: str
    text: str
    ablation: "Ablation"
    tagger: "Tagger"
    object_words: Callable[[], Sequence[str]]  # those of the whole split
    mask: str


class Sight(NamedTuple):
    """What a visual setting edits."""

    scan: str
    viewpoint: str
    facing: int  # the view that the agent faces
    ablation: "Ablation"
    objects: Sequence["SceneObject"]  # empty unless the setting has `boxes`
    mentioned: frozenset[str]  # the concepts of the instruction's object words, if it needs the tagger
    captions: Sequence[str] = ()  # of the views; as empty as `objects`, and where the folder has none
    target: str = ""  # the id of the episode's target object, if the setting needs it


class ViewEdit(NamedTuple):
    hidden: frozenset[str] = frozenset()  # ids of objects, masked in every view that shows them
    blank: frozenset[int] = frozenset()  # slots of the finished panorama whose features are zero
    flip: bool = False
    repaint: Callable[["Tensor", float], "Tensor"] | None = None
    """Takes [image, 3, height, width] and the degrees that they span upwards. Its repr keys the cache."""
    unnamed: frozenset[str] = frozenset()  # concepts that have no box here, and leave the captions


class StreetEdit(NamedTuple):
    blank: bool = False
    flip: bool = False  # the view is mirrored about the agent's heading


class Setout(NamedTuple):
    """What a move setting edits: an episode that is about to start."""

    episode: "Episode"
    ablation: "Ablation"
    terrain: "Terrain"


class MoveEdit(NamedTuple):
    """One move to force."""

    after: int  # moves of the agent's own
    target: Callable[[str], str | None]  # the neighbour to go to from a viewpoint; None waits for the next


class Sides(NamedTuple):
    """The setting of each kind that is on."""

    words: str = VANILLA
    vision: str = VANILLA
    moves: str = VANILLA


Tally = Callable[["DataFolder", "Episode", Sequence[str]], dict[str, bool]]
"""What a path shows beside its scores, each named by words that complete "The agent …". It may be nothing."""


@dataclass(frozen=True, kw_only=True)
class Setting:
    name: str
    meaning: str  # completes "With …"
    control: str = ""  # the setting that takes as much away at random
    is_control: bool = False
    is_random: bool = False  # even at rate 1, so that a study gives it several seeds
    needs_tagger: bool = False
    word_class: WordClass | None = None  # which gives it its colour
    numbers_only: bool = False  # it covers only the instructions that have a number
    only_on: str = ""  # the one dataset whose episodes have what it edits
    not_on: str = ""  # a dataset whose episodes lack that
    authors_name: str = ""  # in Diagnose_VLN's file names; a visual setting without one has no feature files
    boxes: tuple[str, ...] = ()  # the kinds of folder that can supply its objects
    title: str = ""  # for tables, where the name is long
    is_own: bool = False  # a user's function, whose runs are known by the input that it yields
    targets: tuple[str, ...] = ()  # where another process finds it; an empty one if it is only in memory
    tally: Tally | None = None
    is_label: bool = False  # of stored runs, and nothing that can be run here

    @property
    def label(self) -> str:
        return self.title or self.name

    @property
    def sides(self) -> Sides:
        """The word, visual and move settings that it comes to."""
        raise InputError(
            f"Setting {self.name} is only a label of stored runs. To run it, give --setting its function."
        )

    def why_not(self, world: str, has_pixels: bool = True) -> str:
        """Why it does not apply, as a clause. Empty where it does."""
        return ""

    def suits(self, dataset: "Dataset") -> bool:
        is_for_it = self.only_on in ("", dataset.name) and self.not_on != dataset.name
        return is_for_it and not self.why_not(dataset.world)


@dataclass(frozen=True, kw_only=True)
class WordSetting(Setting):
    edit: Callable[[Reading], dict[int, str] | str]  # what stands in each edited word's place, or a new text
    members: Callable[[str], list[int]] | None = None  # the positions of its own class of words in a text

    @property
    def sides(self) -> Sides:
        return Sides(words=self.name)


@dataclass(frozen=True, kw_only=True)
class VisualSetting(Setting):
    edit: Callable[[Sight], ViewEdit]
    on_street: StreetEdit | str = NO_BOXES  # the rate is the chance that a panorama gets it; or why none does
    needs_pixels: bool = False
    needs_target: bool = False
    only_blanks: bool = False  # and so works on features too

    @property
    def sides(self) -> Sides:
        return Sides(vision=self.name)

    def why_not(self, world: str, has_pixels: bool = True) -> str:
        from vlnviz.world.kinds import WORLDS  # it loads numpy

        if not WORLDS[world].has_view_ring and isinstance(self.on_street, str):
            return self.on_street
        return "the agent sees words, not pixels" if self.needs_pixels and not has_pixels else ""


@dataclass(frozen=True, kw_only=True)
class MoveSetting(Setting):
    """It needs the reference path. The rate is the chance that an episode gets it."""

    edit: Callable[[Setout], MoveEdit | None]  # None where the episode has no such move

    @property
    def sides(self) -> Sides:
        return Sides(moves=self.name)
