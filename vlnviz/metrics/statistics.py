"""Intervals and tests for scores of episodes that are not independent.

The instructions of one path succeed and fail together, so whole clusters (paths, or houses) are resampled.
The resamples depend on the number of clusters alone, so every setting of a table gets the same ones.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr, stdtr, stdtrit

CONFIDENCE = 0.95
SIGNIFICANT = 0.05
RESAMPLES = 2_000
_DRAWS_AT_ONCE = 2**15  # enough to hide Python's overhead, and few enough to stay in the processor's cache

Doubles = NDArray[np.float64]


class Interval(NamedTuple):
    """An estimate and its 95% interval. What the data cannot tell is NaN."""

    value: float
    low: float
    high: float


class Difference(NamedTuple):
    """Two means over the same episodes, and A minus B with its 95% interval and its test.

    What the data cannot tell is NaN.
    """

    a: float = math.nan
    b: float = math.nan
    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    p: float = math.nan
    p_holm: float = math.nan  # corrected for its family of tests: `p`, until `tested_together` gives it one

    @property
    def interval(self) -> Interval:
        return Interval(self.value, self.low, self.high)

    @property
    def is_significant(self) -> bool:
        return self.p_holm < SIGNIFICANT

    @property
    def is_clear(self) -> bool:
        """Whether the interval agrees with a significant test, so that a sentence may claim a difference."""
        return self.is_significant and self.low * self.high > 0


@lru_cache(maxsize=8)
def _resamples(clusters: int) -> NDArray[np.float32]:
    """[resample, cluster]: how often each cluster is drawn."""
    draws = np.random.RandomState(0)  # unlike Generator, its stream is the same in every NumPy release
    counts = np.empty((RESAMPLES, clusters), np.float32)
    at_once = max(_DRAWS_AT_ONCE // clusters, 1)
    for first in range(0, RESAMPLES, at_once):
        rows = counts[first : first + at_once]
        places = draws.randint(clusters, size=rows.shape) + np.arange(len(rows))[:, None] * clusters
        rows[:] = np.bincount(places.ravel(), minlength=rows.size).reshape(rows.shape)
    return counts


class Clusters:
    """Each episode's cluster, such as its path id. Values are given in the same order as the labels."""

    def __init__(self, labels: ArrayLike) -> None:
        names, self._members = np.unique(np.asarray(labels), return_inverse=True)
        self.count = len(names)

    def mean(self, values: ArrayLike) -> Interval:
        return self.ratio(values, np.ones(len(self._members)))

    def difference(self, after: ArrayLike, before: ArrayLike) -> Interval:
        """The mean of `after` minus that of `before`, paired by episode."""
        return self.mean(np.subtract(after, before, dtype=float))

    def paired(self, a: Doubles, b: Doubles) -> Difference:
        """Estimates and tests A minus B. Every test of a study or a comparison is made here."""
        p = self.p_value(a, b)
        return Difference(float(a.mean()), float(b.mean()), *self.difference(a, b), p=p, p_holm=p)

    def ratio(self, numerator: ArrayLike, denominator: ArrayLike) -> Interval:
        """The ratio of two sums, with a percentile bootstrap interval.

        Plain percentiles are too narrow for a few clusters, such as 11 houses, so they are widened as
        Student's t widens the normal interval (Hesterberg's expanded percentile interval).
        """
        sums = np.stack([self._sums(numerator), self._sums(denominator)], axis=1)
        top, bottom = sums.sum(0).tolist()
        if not bottom:
            return Interval(math.nan, math.nan, math.nan)
        if self.count < 2:
            return Interval(top / bottom, math.nan, math.nan)
        tops, bottoms = (_resamples(self.count) @ sums.astype(np.float32)).astype(float).T
        reach = stdtrit(self.count - 1, (1 - CONFIDENCE) / 2) * math.sqrt(self.count / (self.count - 1))
        tail = ndtr(reach)
        if np.mean(bottoms == 0) > tail:
            return Interval(top / bottom, math.nan, math.nan)
        low, high = np.quantile(tops[bottoms != 0] / bottoms[bottoms != 0], [tail, 1 - tail]).tolist()
        return Interval(top / bottom, low, high)

    def p_value(self, after: ArrayLike, before: ArrayLike) -> float:
        """Two-sided, for no paired difference: a t-test with a cluster-robust standard error."""
        if self.count < 2:
            return math.nan
        differences = np.subtract(after, before, dtype=float)
        residuals = self._sums(differences - differences.mean())
        error = math.sqrt(residuals @ residuals * self.count / (self.count - 1))
        if error == 0:
            return float(not differences.any())
        return float(2 * stdtr(self.count - 1, -abs(differences.sum()) / error))

    def _sums(self, values: ArrayLike) -> Doubles:
        return np.asarray(np.bincount(self._members, np.asarray(values, float), self.count), float)


def tested_together(family: Sequence[Difference]) -> list[Difference]:
    """Corrects differences for being one family of tests."""
    corrected = holm([difference.p for difference in family])
    return [difference._replace(p_holm=p) for difference, p in zip(family, corrected, strict=True)]


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values corrected for being tested together. NaN counts as no test."""
    tested = sorted((p, at) for at, p in enumerate(p_values) if not math.isnan(p))
    corrected, highest = [math.nan] * len(p_values), 0.0
    for rank, (p, at) in enumerate(tested):
        highest = corrected[at] = max(highest, min(1.0, (len(tested) - rank) * p))
    return corrected
