"""Swapping left and right.

A fall in success cannot tell an agent that obeys the swapped word from one that merely fails. So the setting
also tallies what the agent does at the turn concerned: the reference path's first turn, if that is to the
side which the instruction names first. It counts where the agent got there along the reference, and could
turn the other way.
"""

import math
from collections.abc import Sequence

from vlnviz.ablations.setting import Reading, WordSetting
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.text.words import split_words
from vlnviz.world.terrain import Exit
from vlnviz.world.views import wrap

OTHER_WAY = "turns the other way at the turn concerned"
AS_WRITTEN = "turns as the original text says there"

_OPPOSITE = {"left": "right", "right": "left"}
_NO_SIDE_AFTER = ("stop", "wait", "stand")  # as in "stop right there"
_LEAST, _MOST = math.radians(40), math.radians(140)  # of a turn; more is turning around


def _sides(text: str) -> dict[int, str]:
    words = split_words(text.lower())
    pairs = enumerate(zip(["", *words], words, strict=False))
    return {
        at: word
        for at, (before, word) in pairs
        if word == "left" or (word == "right" and before not in _NO_SIDE_AFTER)
    }


def _swap(read: Reading) -> dict[int, str]:
    sides, words = _sides(read.text), split_words(read.text)
    chosen = read.ablation.sample(list(sides), len(sides), read.episode, "sides")
    return {
        at: _OPPOSITE[sides[at]].title() if words[at].istitle() else _OPPOSITE[sides[at]] for at in chosen
    }


def _side_of(edge: Exit, heading: float) -> str:
    turn = wrap(edge.heading - heading)
    return "" if not _LEAST < abs(turn) < _MOST else "right" if turn > 0 else "left"


def turn_taken(folder: DataFolder, episode: Episode, path: Sequence[str]) -> dict[str, bool]:
    """What a path does at the turn concerned, or nothing where that does not count."""
    named, terrain, heading = (
        next(iter(_sides(episode.instruction).values()), ""),
        folder.terrain(episode.scan),
        episode.heading,
    )
    for step, (here, wanted) in enumerate(zip(episode.path, episode.path[1:], strict=False)):
        exits = {edge.arrival.viewpoint: edge for edge in terrain.exits(here)}
        if not named or here not in path[step : step + 1] or wanted not in exits:
            return {}
        sides = {viewpoint: _side_of(edge, heading) for viewpoint, edge in exits.items()}
        if sides[wanted]:
            if sides[wanted] != named or _OPPOSITE[named] not in sides.values():
                return {}
            taken = sides.get(path[step + 1], "") if step + 1 < len(path) else ""
            return {OTHER_WAY: taken == _OPPOSITE[named], AS_WRITTEN: taken == named}
        heading = exits[wanted].heading
    return {}


SETTINGS = (
    WordSetting(
        name="swap-left-right",
        meaning="left and right swapped",
        edit=_swap,
        word_class="direction",
        tally=turn_taken,
    ),
)
