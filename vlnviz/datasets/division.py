"""An episode divided into pairs of a sub-instruction and a sub-path."""

import math
import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise

from vlnviz.datasets.episode import Episode, check_instruction
from vlnviz.storage.errors import InputError
from vlnviz.world.house import House


@dataclass(frozen=True)
class Division:
    """Holds where the pairs end, so that they always join and cover both the text and the path.

    Pairs count from 0 in arguments, and from 1 in messages and ids.
    """

    episode: Episode
    text_ends: tuple[int, ...]  # in characters; the last is the instruction's length
    landmarks: tuple[int, ...]  # the position in the path of each sub-path's last viewpoint

    def __post_init__(self) -> None:
        if len(self.text_ends) != len(self.landmarks) or not self.landmarks:
            raise InputError(
                f"has {len(self.text_ends)} sub-instructions and {len(self.landmarks)} sub-paths. "
                "Give one sub-path for each sub-instruction."
            )
        for number, (text, (start, end)) in enumerate(
            zip(self.sub_instructions, self.ranges, strict=True), 1
        ):
            if not text:
                raise InputError(f"sub-instruction {number} is empty. Give it at least one word.")
            if end < start:
                raise InputError(f"sub-path {number} ends before it starts. List it in walking order.")
        if self.landmarks[-1] != len(self.episode.path) - 1:
            raise InputError(
                f"the sub-paths do not cover the path: they end at viewpoint {self.landmarks[-1] + 1} of "
                f"{len(self.episode.path)}. End the last one at the goal."
            )
        if self.text_ends[-1] != len(self.episode.instruction):
            raise InputError("the sub-instructions do not cover the text. End the last one with it.")

    @classmethod
    def whole(cls, episode: Episode) -> "Division":
        return cls(episode, (len(episode.instruction),), (len(episode.path) - 1,))

    @classmethod
    def of_texts(cls, episode: Episode, texts: Sequence[str], landmarks: Sequence[int]) -> "Division":
        """Keeps the episode's instruction where `texts` differ from it in spacing alone."""
        instruction = episode.instruction
        if "".join("".join(texts).split()) != "".join(instruction.split()):
            instruction = " ".join(text.strip() for text in texts)
            check_instruction(instruction, "its sub-instructions together")
        marks = [match.start() for match in re.finditer(r"\S", instruction)] + [len(instruction)]
        ends = [marks[count] for count in accumulate(len("".join(text.split())) for text in texts)]
        return cls(replace(episode, instruction=instruction), tuple(ends), tuple(landmarks))

    def __len__(self) -> int:
        return len(self.landmarks)

    @cached_property
    def spans(self) -> list[tuple[int, int]]:
        """The characters of each sub-instruction."""
        return list(pairwise((0, *self.text_ends)))

    @cached_property
    def ranges(self) -> list[tuple[int, int]]:
        """The first and the last position of each sub-path."""
        return list(pairwise((0, *self.landmarks)))

    @cached_property
    def sub_instructions(self) -> list[str]:
        return [self.episode.instruction[start:end].strip() for start, end in self.spans]

    @cached_property
    def sub_paths(self) -> list[tuple[str, ...]]:
        return [self.episode.path[start : end + 1] for start, end in self.ranges]

    def pair_of(self, character: int) -> int:
        return bisect_right(self.text_ends, character)

    def pairs_at(self, position: int) -> list[int]:
        """The pairs that an agent at this position of the path has to act on: those that start or go on
        here, and at the goal the last one."""
        return [
            pair
            for pair, (start, end) in enumerate(self.ranges)
            if start == position or start < position < end or (pair == len(self) - 1 and position == end)
        ]

    def parts(self, house: House) -> list[Episode]:
        """Each pair as an episode, which starts facing the way that the path arrives there."""
        return [
            replace(
                self.episode,
                id=f"{self.episode.id}/{pair + 1}",
                instruction=self.sub_instructions[pair],
                path=self.sub_paths[pair],
                heading=self.heading_at(house, start),
            )
            for pair, (start, _) in enumerate(self.ranges)
        ]

    def heading_at(self, house: House, position: int) -> float:
        if not position:
            return self.episode.heading
        before, here = house.nodes(self.episode.path[position - 1 : position + 1])
        return house.heading(before, here) % math.tau

    def cut(self, pair: int, text_end: int, landmark: int) -> "Division":
        """With `pair` cut in two."""
        return Division(
            self.episode,
            (*self.text_ends[:pair], text_end, *self.text_ends[pair:]),
            (*self.landmarks[:pair], landmark, *self.landmarks[pair:]),
        )

    def joined(self, pair: int) -> "Division":
        """With `pair` and the next as one."""
        text_ends, landmarks = (ends[:pair] + ends[pair + 1 :] for ends in (self.text_ends, self.landmarks))
        return Division(self.episode, text_ends, landmarks)

    def reworded(self, pair: int, text: str) -> "Division":
        texts = [text if at == pair else old for at, old in enumerate(self.sub_instructions)]
        return Division.of_texts(self.episode, texts, self.landmarks)
