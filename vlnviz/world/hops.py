"""Exact hop counts in a street graph, with no table over all its nodes.

Nineteen nodes in twenty lie along a block. A way between two of them either stays in their block or leaves
through one of its two ends, so only the ends need searching, and only those that a query touches.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from vlnviz.world.views import Floats


class Hops:
    """Links count in both directions."""

    def __init__(self, links: Sequence[Sequence[int]]) -> None:
        from scipy.sparse import csr_array

        around = [set(targets) - {node} for node, targets in enumerate(links)]
        for node, targets in enumerate(links):
            for target in set(targets) - {node}:
                around[target].add(node)
        ends = {node: end for end, node in enumerate(n for n, near in enumerate(around) if len(near) != 2)}
        places: dict[int, tuple[int, int, int, int, int]] = {}  # block, both ends, the hops to each
        lengths: dict[tuple[int, int], int] = {}
        for start in [*ends, *range(len(links))]:
            if start in places:
                continue
            end = ends.setdefault(start, len(ends))  # a ring with no junction gets an end of its own
            places[start] = (start, end, end, 0, 0)
            for node in around[start]:
                block = [start]
                while node not in ends and node not in places:
                    block.append(node)
                    (node,) = around[node] - {block[-2]}
                if node in ends:
                    pair = (end, ends[node])
                    lengths[pair] = min(len(block), lengths.get(pair, len(block)))
                    for hops, inner in enumerate(block[1:], start=1):
                        places[inner] = (block[1], *pair, hops, len(block) - hops)
        table = np.array([places[node] for node in range(len(links))])
        self._block, self._ends, self._to_ends = table[:, 0], table[:, 1:3], table[:, 3:]
        pairs = np.array(list(lengths), np.int32).reshape(-1, 2)
        self._between_ends = csr_array((list(lengths.values()), tuple(pairs.T)), (len(ends),) * 2, float)
        self._from_end = lru_cache(maxsize=1024)(self._search)

    def _search(self, end: int) -> Floats:
        from scipy.sparse.csgraph import dijkstra

        return dijkstra(self._between_ends, directed=False, indices=end).astype(np.float32)

    def between(self, sources: Sequence[int], targets: Sequence[int]) -> Floats:
        """[source, target], infinite where no way leads."""
        rows, columns = np.asarray(sources), np.asarray(targets)
        ends, which = np.unique(self._ends[rows], return_inverse=True)
        to_far_ends = np.stack([self._from_end(end)[self._ends[columns]] for end in ends.tolist()])
        to_targets = (to_far_ends + self._to_ends[columns]).min(2)
        through_ends = (to_targets[which.reshape(-1, 2)] + self._to_ends[rows, :, None]).min(1)
        along = np.abs(self._to_ends[rows, :1] - self._to_ends[columns, 0])
        same_block = self._block[rows, None] == self._block[columns]
        return np.where(same_block, np.minimum(along, through_ends), through_ends)
