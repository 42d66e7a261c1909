"""The one type that every result ends in: a study, a comparison, a file's scores, or counts."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self
from xml.etree.ElementTree import Element

Record = dict[str, object]


@dataclass(frozen=True)
class ResultTable:
    """A result as text for people and as records for programs.

    Whatever measures fills in the numbers and the notes. `export` adds the pictures and the command.
    """

    name: str  # of its files
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()  # how to read it, and what it rests on
    records: Sequence[Record] = ()  # unrounded, with rates from 0 to 1
    episode_records: Callable[[], Iterable[Record]] | None = None  # one for each episode of each run
    caveats: Sequence[str] = ()  # what must show with a picture of it, which has no room for the notes

    command: Sequence[str] = ()  # what makes it again, after `vlnviz`; none if a program made it
    plot: Callable[[float], Element] | None = None  # given a width
    heat_map: Callable[[float, float], Element] | None = None  # its rows shaded, given a type size and width
    heat_map_key: str = ""

    def tall(self) -> Self:
        """Transposes a table with more columns than lines: many agents fit a page better as rows."""
        if len(self.header) <= len(self.rows) + 1:
            return self
        header, *rows = transposed([self.header, *self.rows])
        return replace(self, header=["", *header[1:]], rows=rows)


def transposed(lines: Iterable[Sequence[str]]) -> list[list[str]]:
    return [list(line) for line in zip(*lines, strict=True)]
