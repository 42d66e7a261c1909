"""One episode's search tree, and the walk that exploring it takes."""

import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count, pairwise
from typing import NamedTuple

from vlnviz.agents.interface import State
from vlnviz.navigation.rollout import Stand
from vlnviz.navigation.trace import Step


class Branch(NamedTuple):
    """A way from the start, whose last move may not have been taken yet."""

    trail: tuple[int, ...]
    facing: int
    logits: float = 0.0  # summed along the way
    log_probabilities: float = 0.0
    move: int = -1  # the last one's position among the parent's candidates
    parent: int = -1  # the expansion that offered it
    state: State | None = None  # what the agent's state has gained since `begin`, for a whole batch
    row: int = 0  # in that batch


@dataclass
class Expansion:
    branch: Branch
    stand: Stand
    moves: list[Branch]  # one for each candidate
    ending: Branch  # the same way, with the stop added
    progress: float
    step: Step | None
    frontier: Sequence[Branch] = ()  # the moves that were waiting after it; kept only with the step


class Tree:
    def __init__(self, start: Branch, forced: tuple[int, ...]) -> None:
        self.next: Branch | None = start
        self.expansions: list[Expansion] = []
        self.endings: list[Expansion] = []
        self._frontier: list[tuple[float, int, Branch]] = []
        self._forced, self._order = forced, count()

    def grow(self, expansion: Expansion, best_first: list[int], limit: int) -> None:
        """Takes in an expansion with the actions worth keeping, and chooses the next."""
        here = len(self.expansions)
        self.expansions.append(expansion)
        for action in best_first:
            if action >= len(expansion.moves):
                self.endings.append(expansion)
            elif (move := expansion.moves[action]).trail[-1] not in expansion.branch.trail:
                heapq.heappush(self._frontier, (-move.logits, next(self._order), move))
        expansion.frontier = [move for _, _, move in self._frontier] if expansion.step else ()
        self.next = heapq.heappop(self._frontier)[2] if self._frontier and here + 1 < limit else None
        if here < len(self._forced) and 0 <= self._forced[here] != self.choice(here):
            # Overruled: what the search had found so far no longer counts.
            self._frontier.clear()
            going = self._forced[here] < len(expansion.moves) and here + 1 < limit
            self.next = expansion.moves[self._forced[here]] if going else None
            self.endings = [] if going else [expansion]

    def choice(self, index: int) -> int:
        """The move that led on from an expansion, or the stop where the search left that branch."""
        following = self.expansions[index + 1].branch if index + 1 < len(self.expansions) else self.next
        return (
            following.move if following and following.parent == index else len(self.expansions[index].moves)
        )


class Walk:
    """The whole walk. Like the reference, it need not cross a known edge again to expand its far end."""

    def __init__(self, start: Stand) -> None:
        import networkx  # only a search needs it, and it takes a while

        self.stands = [start]
        self._shortest_path = networkx.shortest_path
        self._explored = networkx.Graph()
        self._explored.add_node(start[0])
        self._arrivals: dict[tuple[int, int], Stand] = {}

    def way(self, start: int, end: int) -> list[int]:
        """The fewest hops over explored edges, both ends included."""
        return [start] if start == end else self._shortest_path(self._explored, start, end)

    def go_to(self, node: int) -> None:
        self.stands += [self._arrivals[edge] for edge in pairwise(self.way(self.stands[-1][0], node))]

    def explore(self, parent: int, stand: Stand) -> None:
        self.go_to(parent)
        node, heading, elevation = stand
        if not self._explored.has_edge(parent, node):
            self._explored.add_edge(parent, node)
            self._arrivals[parent, node] = stand
            self._arrivals[node, parent] = (parent, (heading + math.pi) % math.tau, -elevation)
            self.stands.append(stand)
