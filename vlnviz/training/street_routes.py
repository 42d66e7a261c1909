"""Fresh street routes to write instructions for, and the mirror image of a city."""

import math
import random
from collections.abc import Iterator, Set
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from vlnviz.datasets.episode import Episode
from vlnviz.training.mirror import mirror_text
from vlnviz.world.street_graph import StreetGraph
from vlnviz.world.views import wrap

Way = Literal["straight", "left", "right"]

_MIRRORED = "mirrored "
_ODDS: dict[Way, float] = {"straight": 1.5, "left": 1.0, "right": 1.0}


class Junction(NamedTuple):
    way: Way
    ends: bool  # no street goes straight on


class RandomWalk(NamedTuple):
    nodes: list[int]
    junctions: list[Junction]  # those passed before the goal
    behind: int  # links from the last of them to the goal
    ahead: int  # links from the goal to the next junction; 0 if the goal is one


def _way(turn: float) -> Way | None:
    """None for a bend that people might name either way."""
    size = abs(math.degrees(turn))
    return "straight" if size < 35 else None if not 55 < size < 140 else "right" if turn > 0 else "left"


def _walk(
    graph: StreetGraph, free: Set[int], start: int, length: int, draws: random.Random
) -> RandomWalk | None:
    links, (bearings, lengths) = graph.links, graph.streets
    nodes, behind = [start, draws.choice(links[start])], 1
    junctions: list[Junction] = []
    while (here := nodes[-1]) in free and here not in nodes[:-1] and nodes[-2] in links[here]:
        back = links[here].index(nodes[-2])
        if len(nodes) >= length:
            return RandomWalk(
                nodes, junctions, behind, int(lengths[here, 1 - back]) * (len(links[here]) == 2)
            )
        slot = 1 - back
        if len(links[here]) > 2:
            turns = wrap(bearings[here, : len(links[here])] - bearings[here, back] + math.pi).tolist()
            ways = [_way(turn) for turn in turns]
            clear = [way for way in _ODDS if ways.count(way) == 1]
            if not clear or (junctions and behind < 3):
                return None
            (way,) = draws.choices(clear, [_ODDS[way] for way in clear])
            junctions.append(Junction(way, ends="straight" not in ways))
            slot, behind = ways.index(way), 0
        nodes.append(links[here][slot])
        behind += 1
    return None


def random_walks(
    graph: StreetGraph, taken: Set[int], lengths: range, draws: random.Random
) -> Iterator[RandomWalk]:
    """Walks that keep off `taken`, with one to three turns. They end once 10,000 tries in a row fail."""
    free = set((graph.degrees >= 2).nonzero()[0].tolist()) - taken
    starts, failures = sorted(free), 0
    while starts and failures < 10_000:
        walk = _walk(graph, free, draws.choice(starts), draws.choice(lengths), draws)
        failures += 1
        if walk and 1 <= sum(junction.way != "straight" for junction in walk.junctions) <= 3:
            failures = 0
            yield walk


def with_mirror_image(graph: StreetGraph) -> StreetGraph:
    """The city and, unconnected to it, a copy with east and west swapped."""
    copies = np.where(graph.targets < 0, -1, graph.targets + len(graph.panoids))
    return StreetGraph(
        panoids=(*graph.panoids, *(_MIRRORED + panoid for panoid in graph.panoids)),
        yaws=np.concatenate([graph.yaws, -graph.yaws]),
        positions=np.concatenate([graph.positions, graph.positions * [-1, 1]]),
        targets=np.concatenate([graph.targets, copies]),
        headings=np.concatenate([graph.headings, -graph.headings % 360]),
    )


def mirror_episode(episode: Episode) -> Episode:
    """The same episode in the mirror image."""
    return replace(
        episode,
        path=tuple(_MIRRORED + panoid for panoid in episode.path),
        heading=-episode.heading,
        instruction=mirror_text(episode.instruction),
    )
