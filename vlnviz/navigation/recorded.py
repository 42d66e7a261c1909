"""The steps that a result file records, as those of a trace: the file's numbers on the graph's candidates."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import TypeVar

import numpy as np

from vlnviz.agents.attention import AttentionLayer, numbered_layers
from vlnviz.datasets.steps.recording import Layer, RecordedStep, Recording
from vlnviz.navigation.recording import cut_words, far_candidate, word_shares
from vlnviz.navigation.trace import Candidate, Step, Trace
from vlnviz.storage.errors import InputError
from vlnviz.text.pieces import place_tokens
from vlnviz.world.known_map import known_ways
from vlnviz.world.route import STOP, positions_along
from vlnviz.world.terrain import Exit, Pose, Terrain
from vlnviz.world.views import Floats, wrap

T = TypeVar("T")


def along_edges(trace: Trace, terrain: Terrain, recording: Recording) -> Trace:
    """Gives a trace the poses of its path, and a step with no numbers for each decision among viewpoints."""
    poses = [terrain.start(trace.path[0], trace.episode.heading)]
    for there in trace.path[1:]:
        arrivals = (it.arrival for it in _edges(terrain, poses[-1].viewpoint, there))
        poses.append(next(arrivals, poses[-1]._replace(viewpoint=there)))
    positions = positions_along(trace.path, [it.viewpoint for it in recording.steps])
    steps = tuple(
        _offered(terrain, recorded, poses[at], set(trace.path[: at + 1]))
        for recorded, at in zip(recording.steps, positions, strict=True)
    )
    return replace(trace, poses=tuple((it.heading, it.elevation) for it in poses), steps=steps)


def _offered(terrain: Terrain, recorded: RecordedStep, arrival: Pose, visited: set[str]) -> Step:
    heading = arrival.heading if recorded.heading is None else recorded.heading
    elevation = arrival.elevation if recorded.elevation is None else recorded.elevation
    pose = Pose(recorded.viewpoint, arrival.facing, heading, elevation)
    odds = recorded.probabilities or {}
    lists_its_moves = bool(odds.keys() - {STOP}) or odds.get(STOP) == 1
    near = [
        Candidate(
            edge.arrival.viewpoint,
            0.0,
            view=edge.arrival.facing,
            heading=wrap(edge.heading - heading),
            elevation=edge.elevation,
            distance=edge.distance,
            allowed=not lists_its_moves
            or edge.arrival.viewpoint in odds
            or edge.arrival.viewpoint not in visited,
        )
        for edge in terrain.exits(pose.viewpoint)
    ]
    named = dict.fromkeys(filter(None, [*odds, recorded.choice, recorded.preferred]))
    others = [name for name in named if name != STOP and all(name != it.viewpoint for it in near)]
    ways = known_ways(terrain, visited, pose.viewpoint) if others else {}
    jumped = _length(terrain, [pose.viewpoint, *(recorded.jump or ())])
    far = [far_candidate(terrain, pose, it, ways[it].length if it in ways else jumped) for it in others]
    candidates = (*near, Candidate(None, 0.0, STOP))
    return Step(pose.viewpoint, heading, elevation, candidates, choice=0, elsewhere=tuple(far))


def _edges(terrain: Terrain, here: str, there: str) -> list[Exit]:
    return [edge for edge in terrain.exits(here) if edge.arrival.viewpoint == there]


def _length(terrain: Terrain, way: Sequence[str]) -> float:
    return sum(edge.distance for here, there in pairwise(way) for edge in _edges(terrain, here, there))


def with_numbers(trace: Trace, recording: Recording) -> Trace:
    """Puts a recording's choices, odds and attention into a trace that has a step for each of its own."""
    shares, cut = None, frozenset[int]()
    if recording.tokens is not None:
        placed = place_tokens(recording.tokens, trace.text.text)
        if not placed.fit:
            raise InputError(
                f"The tokens that {trace.agent} recorded in {trace.episode.id} do not spell the instruction "
                f"with {trace.ablation.describe()}. Store its results with the setting and seed that it ran."
            )
        shares = word_shares(placed.spans, trace.text)
        # A tokenizer may also pass over a comma, which is no length limit.
        last_read = max(np.flatnonzero(shares.any(0)), default=-1)
        cut = frozenset(at for at in cut_words(shares, trace.text) if at > last_read)
    steps = tuple(_filled(*pair, shares) for pair in zip(trace.steps, recording.steps, strict=True))
    return replace(
        trace,
        steps=steps,
        cut_words=cut,
        layer_names={
            "words": _layers(recording.word_layers, [it.word_attention for it in steps]),
            "views": _layers(recording.view_layers, [it.view_attention for it in steps]),
        },
        unanswered=recording.unanswered,
        ran_out=bool(recording.ran_out),
        steered_at=next((number for number, step in enumerate(steps, start=1) if step.forced), None),
    )


def _layers(named: Sequence[Layer | str], attentions: Sequence[Floats | None]) -> list[AttentionLayer]:
    """A file may hold only some of a network's layers, so an unnamed one is not called its only one."""
    count = next((len(it) for it in attentions if it is not None), 0)
    return list(map(_layer, named)) or numbered_layers("recorded layer", count)


def _layer(given: Layer | str) -> AttentionLayer:
    return (
        AttentionLayer(given)
        if isinstance(given, str)
        else AttentionLayer(given.name, given.one_head, given.owner)
    )


def _filled(step: Step, recorded: RecordedStep, shares: Floats | None) -> Step:
    odds, stop_probability = recorded.probabilities or {}, None
    if odds.keys() == {STOP} and odds[STOP] < 1:
        odds, stop_probability = {}, odds[STOP]
    moves = [it.move for it in step.actions]
    actions = tuple(replace(it, probability=odds.get(it.move, 0.0)) for it in step.actions)
    on_tokens = recorded.word_attention
    return replace(
        step,
        candidates=actions[: len(step.candidates)],
        elsewhere=actions[len(step.candidates) :],
        choice=moves.index(recorded.choice or STOP),
        word_attention=None if on_tokens is None else on_tokens @ shares,
        view_attention=recorded.view_attention,
        jump=recorded.jump or (),
        backtrack=recorded.backtrack or (),
        scores={source: _by_viewpoint(given) for source, given in recorded.scores.items()},
        global_weight=recorded.global_weight,
        letters=_by_viewpoint(recorded.letters),
        stop_probability=stop_probability,
        forced=recorded.forced,
        preferred=moves.index(recorded.preferred) if recorded.preferred else None,
        can_be_forced=False,
    )


def _by_viewpoint(by_name: Mapping[str, T]) -> dict[str | None, T]:
    return {None if name == STOP else name: it for name, it in by_name.items()}
