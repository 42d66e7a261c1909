"""Parts of a split, and the episodes behind a cell."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vlnviz.metrics.names import DISTANCES
from vlnviz.studies.store import Run
from vlnviz.studies.tables.building import Slice, column_values, within

SLICES = {"house": "house", "path_length": "path length", "words": "instruction length"}
_UNITS = {"path_length": "viewpoints", "words": "tokens"}
_BINS = 4


class Flip(NamedTuple):
    episode: str
    lost: bool  # succeeds in vanilla and fails under the ablation, or else the reverse
    before: float  # how far from the goal each run ends
    after: float


def slices(run: Run, column: str) -> list[Slice]:
    """One for each house, or up to four ranges of lengths with about as many episodes each."""
    values = column_values(run, column)
    if column == "house":
        return [Slice(house, column, house, house) for house in np.unique(values).tolist()]
    return [Slice(range_label(low, high, _UNITS[column]), column, low, high) for low, high in ranges(values)]


def ranges(counts: NDArray[Any]) -> list[tuple[int, int]]:
    """Up to four, each with both its ends, that hold about as many of the counts each."""
    tops = np.unique(np.quantile(counts, np.arange(1, _BINS + 1) / _BINS, method="lower")).tolist()
    return list(zip([int(counts.min()), *(top + 1 for top in tops[:-1])], tops, strict=True))


def range_label(low: int, high: int, units: str) -> str:
    return f"{low}–{high} {units}" if high > low else f"{low} {units[:-1] if low == 1 else units}"


def flips(vanilla: Run, ablated: Run, part: Slice | None = None) -> list[Flip]:
    """The episodes whose success differs between two runs, the farthest moved first."""
    numeric = ablated.about.condition.kind.numbers_only
    success, error = vanilla.metrics[0], next(name for name in vanilla.metrics if name in DISTANCES)
    ids = column_values(vanilla, "episode", numeric)
    (won, before), (still_won, after) = (
        (column_values(run, success, numeric), column_values(run, error, numeric))
        for run in (vanilla, ablated)
    )
    flipped = np.flatnonzero((won != still_won) & within(part, vanilla, numeric))
    found = [Flip(ids[at], bool(won[at]), float(before[at]), float(after[at])) for at in flipped]
    # With several goals, as in REVERIE, a failure can end nearer to the path's end than a success.
    return sorted(found, key=lambda flip: (flip.before - flip.after) * (1 if flip.lost else -1))
