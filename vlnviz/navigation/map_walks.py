"""The rollout of agents that keep a map, as DUET's authors walk it.

A chosen node is reached by the shortest known way, with no look around. Whenever a walk ends, the agent goes
back to the visited node that it likes best as an ending, which is the last step's jump. Its last decision is
always a stop, whatever it would prefer.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import torch
from torch import Tensor

from vlnviz.agents.layers.sight import pick
from vlnviz.agents.mapping import MapDecision, MapObservation, Mapping
from vlnviz.navigation import progress
from vlnviz.navigation.explorers import Explorers, Maps
from vlnviz.navigation.recording import record_steps
from vlnviz.navigation.rollout import Batch, Stand
from vlnviz.navigation.trace import Step, Trace
from vlnviz.navigation.walkers import allowed_logits
from vlnviz.world.moves import Pose, World

_LIKELY_STEPS = 10


def _listed(observation: MapObservation) -> Iterator[list[int]]:
    """Each episode's actions in the order of `Step.actions`: the candidates, the stop, the other nodes."""
    columns = observation.chart.neighbours.tolist(), observation.moves.allowed[:, :-1].tolist()
    for neighbours, allowed in zip(*columns, strict=True):
        far = [node for node, is_open in enumerate(allowed) if is_open and node not in neighbours]
        yield [*(node for node in neighbours if node >= 0), observation.moves.stop, *far]


def _impose(action: Tensor, observation: MapObservation, choices: Sequence[int]) -> Tensor:
    """A negative choice is none, and one past the last action is the stop."""
    stop, chosen = observation.moves.stop, zip(action.tolist(), choices, _listed(observation), strict=True)
    return action.new_tensor([own if at < 0 else [*listed[at:], stop][0] for own, at, listed in chosen])


def _ways(world: World, maps: Maps, here: Tensor, targets: Tensor) -> list[list[Stand]]:
    """The stands on each walk, without the first."""
    before, facing = pick(maps.before, here), maps.arrivals(here)
    angles = (it.view_as(facing).tolist() for it in world.angles(Pose(maps.node, facing.flatten())))
    columns = (it.tolist() for it in (here, targets, before, maps.node))
    ways = []
    for start, at, earlier, nodes, headings, elevations in zip(*columns, *angles, strict=True):
        way = []
        while at != start:
            way.append((nodes[at], headings[at], elevations[at]))
            at = earlier[at]
        ways.append(way[::-1])
    return ways


def _as_jumps(
    steps: Sequence[Step], observation: MapObservation, decision: MapDecision, action: Tensor
) -> Iterator[Step]:
    """Sorts steps whose candidates are all the map's nodes into neighbours and places elsewhere."""
    odds = (logits.softmax(1).tolist() for logits in (decision.global_logits, decision.local_logits))
    columns = (action.tolist(), decision.global_weight.tolist(), _listed(observation), *odds)
    for step, taken, weight, listed, overall, local in zip(steps, *columns, strict=True):
        actions = [step.candidates[min(node, len(step.candidates) - 1)] for node in listed]
        near = listed.index(observation.moves.stop) + 1
        scores = {
            "global": {
                it.viewpoint: overall[node] for it, node in zip(actions, listed, strict=True) if it.allowed
            },
            "local": {
                it.viewpoint: local[at if it.viewpoint else -1] for at, it in enumerate(actions[:near])
            },
        }
        yield replace(
            step,
            candidates=tuple(actions[:near]),
            elsewhere=tuple(replace(it, view=0) for it in actions[near:]),
            choice=listed.index(taken),
            scores=scores,
            global_weight=weight,
        )


def _best_objects(observation: MapObservation, decision: MapDecision) -> list[str | None]:
    objects, logits = observation.objects, decision.object_logits
    if objects is None or logits is None or not logits.numel():
        return [None] * len(decision.logits)
    best = logits.masked_fill(~objects.real, -torch.inf).argmax(1).tolist()
    return [ids[at] if ids else None for ids, at in zip(objects.ids, best, strict=True)]


@torch.inference_mode()
def walk_on_maps(batch: Batch) -> list[Trace]:
    agent, world, briefings = batch.agent, batch.world, batch.briefings
    assert isinstance(agent, Mapping)
    episodes, plans = [it.job.episode for it in briefings], [it.plan for it in briefings]
    walkers = Explorers(agent, world, batch.views, episodes, [it.instruction for it in briefings], plans)
    first = (it.tolist() for it in (walkers.pose.node, *world.angles(walkers.pose)))
    stands: list[list[Stand]] = [[stand] for stand in zip(*first, strict=True)]
    steps: list[list[Step]] = [[] for _ in briefings]
    picked: list[dict[int, str | None]] = [{} for _ in briefings]  # the best object at each node

    while rows := walkers.rows:
        progress.report(walkers.step / _LIKELY_STEPS)
        observation = walkers.observe()
        batch.pay(len(rows))
        decision, stop = agent.decide(walkers.state, observation), observation.moves.stop
        logits = allowed_logits(agent, decision, observation)
        action = logits.argmax(1)
        forced = [[*briefings[row].job.forced[walkers.step :], -1][0] for row in rows]
        if max(forced) >= 0:
            action = _impose(action, observation, forced)
        if walkers.step + 1 == batch.max_steps:
            action = torch.full_like(action, stop)
        ending = decision.endings.masked_fill(observation.chart.visits == 0, -torch.inf).argmax(1)
        ways = _ways(world, walkers.maps, walkers.here, ending.where(action == stop, action))
        for row, way, best in zip(rows, ways, _best_objects(observation, decision), strict=True):
            picked[row][stands[row][-1][0]] = best
            stands[row] += way
        if batch.keep_steps:
            shares = [batch.shares[row] for row in rows]
            recorded = record_steps(world, walkers.pose.node, observation, decision, logits, action, shares)
            for row, way, step in zip(
                rows, ways, _as_jumps(recorded, observation, decision, action), strict=True
            ):
                is_move = step.choice < len(step.candidates) - 1
                jump = () if is_move else tuple(world.place(node)[1] for node, _, _ in way)
                steps[row].append(replace(step, jump=jump))
        walkers.move(decision, observation, action)

    return [
        replace(batch.trace(row, stood, steps[row]), chosen_object=picked[row][stood[-1][0]])
        for row, stood in enumerate(stands)
    ]
