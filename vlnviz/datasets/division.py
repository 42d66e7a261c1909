"""An episode divided into pairs of a sub-instruction and a sub-path."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from vlnviz.datasets.episode import Episode
from vlnviz.world.house import House


@dataclass(frozen=True)
class Division:
    """Holds where the pairs end, so that they always join and cover both the text and the path."""

    episode: Episode
    text_ends: tuple[int, ...]  # in characters; the last is the instruction's length
    landmarks: tuple[int, ...]  # the position in the path of each sub-path's last viewpoint

    def __len__(self) -> int:
        return len(self.landmarks)

    @cached_property
    def sub_instructions(self) -> list[str]:
        return [self.episode.instruction[start:end].strip() for start, end in pairwise((0, *self.text_ends))]

    @cached_property
    def sub_paths(self) -> list[tuple[str, ...]]:
        return [self.episode.path[start : end + 1] for start, end in pairwise((0, *self.landmarks))]

    def parts(self, house: House) -> list[Episode]:
        """Each pair as an episode, which starts facing the way that the path arrives there."""
        return [
            replace(
                self.episode,
                id=f"{self.episode.id}/{number}",
                instruction=text,
                path=path,
                heading=self._heading_at(house, start),
            )
            for number, (text, path, start) in enumerate(
                zip(self.sub_instructions, self.sub_paths, (0, *self.landmarks), strict=False), start=1
            )
        ]

    def _heading_at(self, house: House, position: int) -> float:
        if not position:
            return self.episode.heading
        before, here = house.positions[house.nodes(self.episode.path[position - 1 : position + 1])]
        return math.atan2(here[0] - before[0], here[1] - before[1]) % math.tau
