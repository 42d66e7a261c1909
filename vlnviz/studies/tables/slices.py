"""Divides episodes by what their routes and instructions are like, for studies and comparisons alike.

A slice is a range of one column of the episodes' facts. Every run stores the house and both lengths, so
shipped runs are sliced without their data. Turns and stairs need the data folder: see `with_shapes`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from vlnviz.datasets.catalogue import get_dataset
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.metrics.shapes import STAIRS
from vlnviz.studies.rows import FACTS
from vlnviz.studies.tables.scores import Mask

_MOST_RANGES = 4


class Slice(NamedTuple):
    """The episodes whose `column` lies from `low` to `high`, both included."""

    label: str
    column: str
    low: int | str
    high: int | str

    def members(self, facts: pa.Table) -> Mask:
        values = facts[self.column].to_numpy()
        members: Mask = (self.low <= values) & (values <= self.high)
        return members


class Slicing(NamedTuple):
    """One way to divide episodes."""

    title: str
    column: str
    units: str = ""  # of a count; a column without them holds names
    order: Sequence[str] = ()  # of the names, if not the alphabet's

    @property
    def is_stored(self) -> bool:
        return self.column in FACTS

    def slices(self, facts: pa.Table) -> list[Slice]:
        """One for each name, or up to four ranges of a count with about as many episodes each."""
        if not self.units:
            present = facts[self.column].unique().to_pylist()
            names = [name for name in self.order or sorted(present) if name in present]
            return [Slice(name, self.column, name, name) for name in names]
        counts = facts[self.column].to_numpy()
        quantiles = np.arange(1, _MOST_RANGES + 1) / _MOST_RANGES
        highs = np.unique(np.quantile(counts, quantiles, method="lower")).tolist()
        lows = [int(counts.min()), *(high + 1 for high in highs[:-1])]
        return [
            Slice(self._range_label(low, high), self.column, low, high)
            for low, high in zip(lows, highs, strict=True)
        ]

    def _range_label(self, low: int, high: int) -> str:
        if high > low:
            return f"{low}–{high} {self.units}"
        return f"1 {self.units.removesuffix('s')}" if low == 1 else f"{low} {self.units}"


SLICINGS = {
    "length": Slicing("path length", "path_length", "viewpoints"),
    "turns": Slicing("turns", "turns", "turns"),
    "stairs": Slicing("stairs", "stairs", order=STAIRS),
    "house": Slicing("house", "house"),
    "words": Slicing("instruction length", "words", "tokens"),
}
"""By the names that `--by` and Compare's links use."""
STORED_SLICINGS = {it.column: it for column in FACTS for it in SLICINGS.values() if it.column == column}
"""Those that need no data folder, by their columns, which Results' links use."""


def with_shapes(facts: pa.Table, folder: DataFolder, episodes: Sequence[Episode]) -> pa.Table:
    """Adds the columns that runs do not store. `episodes` are in the order of the rows."""
    routes = {(it.scan, it.path): it for it in episodes}
    by_route = {route: get_dataset(it.dataset).shape(folder, it) for route, it in routes.items()}
    shapes = [by_route[it.scan, it.path] for it in episodes]
    facts = facts.append_column("turns", pa.array([shape.turns for shape in shapes]))
    return facts.append_column("stairs", pa.array([shape.stairs for shape in shapes]))
