"""One episode's search tree, and the path that exploring it takes."""

import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count, pairwise
from typing import NamedTuple

from vlnviz.agents.interface import State
from vlnviz.navigation.strategies.nodes import NodePose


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
    """One decision of the agent, at the end of a branch."""

    index: int  # among the tree's expansions, and so among the trace's steps
    branch: Branch
    pose: NodePose
    moves: list[Branch]  # one for each candidate
    ending: Branch  # the same way, with the stop added
    progress: float

    @property
    def node(self) -> int:
        return self.branch.trail[-1]

    @property
    def stop(self) -> int:
        """The action that leaves this branch."""
        return len(self.moves)


class Tree:
    def __init__(self, start: Branch) -> None:
        self.next: Branch | None = start
        self.expansions: list[Expansion] = []
        self.endings: list[Expansion] = []
        self._frontier: list[tuple[float, int, Branch]] = []
        self._order = count()

    @property
    def frontier(self) -> list[Branch]:
        """The moves that are waiting to be tried."""
        return [move for _, _, move in self._frontier]

    def grow(self, expansion: Expansion, best_first: Sequence[int]) -> None:
        """Takes in an expansion, with those of its actions that are worth keeping."""
        self.expansions.append(expansion)
        for action in best_first:
            if action >= expansion.stop:
                self.endings.append(expansion)
            elif (move := expansion.moves[action]).trail[-1] not in expansion.branch.trail:
                heapq.heappush(self._frontier, (-move.logits, next(self._order), move))

    def preferred_action(self) -> int:
        """The best waiting move if it leads on from the last expansion, and otherwise the stop."""
        last = self.expansions[-1]
        if not self._frontier:
            return last.stop
        _, _, best = self._frontier[0]
        return best.move if best.parent == last.index else last.stop

    def go_on(self) -> None:
        """Turns to the best waiting move, wherever it lies."""
        self.next = heapq.heappop(self._frontier)[2] if self._frontier else None

    def try_first(self, move: int) -> None:
        """Turns to a move of the last expansion, ahead of all that wait."""
        self.next = self.expansions[-1].moves[move]
        self._frontier = [waiting for waiting in self._frontier if waiting[2] is not self.next]
        heapq.heapify(self._frontier)

    def overrule(self, action: int) -> None:
        """Takes `action` at the last expansion. What the search had found so far no longer counts."""
        last = self.expansions[-1]
        self._frontier.clear()
        if action == last.stop:
            self.next = None
            self.endings = [last]
        else:
            self.next = last.moves[action]
            self.endings = []


class ExploredPath:
    """The whole path. Like the reference, it need not cross a known edge again to expand its far end."""

    def __init__(self, start: NodePose) -> None:
        import networkx  # only a search needs it, and it takes a while

        self.poses = [start]
        self._shortest_path = networkx.shortest_path
        self._explored = networkx.Graph()
        self._explored.add_node(start[0])
        self._arrivals: dict[tuple[int, int], NodePose] = {}

    def way(self, start: int, end: int) -> list[int]:
        """The fewest hops over explored edges, both ends included."""
        return [start] if start == end else self._shortest_path(self._explored, start, end)

    def go_to(self, node: int) -> None:
        self.poses += [self._arrivals[edge] for edge in pairwise(self.way(self.poses[-1][0], node))]

    def explore(self, parent: int, pose: NodePose) -> None:
        self.go_to(parent)
        node, heading, elevation = pose
        if not self._explored.has_edge(parent, node):
            self._explored.add_edge(parent, node)
            self._arrivals[parent, node] = pose
            self._arrivals[node, parent] = (parent, (heading + math.pi) % math.tau, -elevation)
            self.poses.append(pose)
