"""A trace of an agent that walked in Habitat, from its positions and its scores.

It has a step for each metre. A step names the nearest viewpoint, whose panorama stands in for what the agent
saw, and its one move points the way that the agent went on.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.inputs import ablated_inputs
from vlnviz.datasets.continuous.episodes import ContinuousEpisode
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.outcomes import Outcome
from vlnviz.metrics.indoor import SUCCESS_RADIUS
from vlnviz.metrics.names import Scores, estimate_names
from vlnviz.navigation.trace import Candidate, Step, Trace
from vlnviz.text.taggers import Tagger
from vlnviz.world.house import House
from vlnviz.world.positions import Positions, nearest_viewpoints
from vlnviz.world.views import start_view, wrap

_STOP = Candidate(None, 0.0, "stop")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ContinuousTrace(Trace):
    """Its `path` has the nearest viewpoint of each step. Without `positions`, it has only the start."""

    positions: Positions | None
    scores: Scores  # the simulator's, or else what the positions tell

    @property
    def succeeds(self) -> bool:
        return self.scores.get("sr", self.scores.get(estimate_names("sr")[0])) == 1

    @property
    def ending(self) -> str:
        """Such as "ends 9.1 m from the goal"."""
        if "sr" not in self.scores:
            near, far = (f"{self.scores[name]:.1f}" for name in estimate_names("ne"))
            return f"ends an estimated {near if near == far else f'{near} to {far}'} m from the goal"
        left = self.scores.get("ne", math.nan)
        if math.isnan(left):
            return "succeeds" if self.succeeds else "fails"
        if left < SUCCESS_RADIUS and not self.succeeds:
            return f"ends {left:.1f} m from the goal with no STOP, and so fails"
        return f"ends {left:.1f} m from the goal"


def continuous_trace(
    folder: DataFolder,
    tagger: Tagger,
    agent: str,
    episode: ContinuousEpisode,
    ablation: Ablation,
    outcome: Outcome,
) -> ContinuousTrace:
    (given,) = ablated_inputs(folder, tagger, [(episode, ablation)])
    start_alone = Positions(episode.route.points[:1])
    steps = _steps(folder.house(episode.scan), outcome.positions or start_alone, episode.heading)
    if not outcome.positions:  # its one step must not read as a stop at the start
        steps = (replace(steps[0], candidates=(Candidate(None, 0.0, "start"),)),)
    return ContinuousTrace(
        agent,
        episode,
        ablation,
        given.text,
        path=tuple(step.viewpoint for step in steps),
        poses=tuple((step.heading, 0.0) for step in steps),
        steps=steps,
        positions=outcome.positions,
        scores=outcome.scores,
    )


def _steps(house: House, walk: Positions, heading: float) -> tuple[Step, ...]:
    """Positions hold no headings, so after the start the agent faces the way that it came."""
    points = walk.points[walk.steps]
    nodes = nearest_viewpoints(house, points)
    viewpoints = [house.viewpoints[node] for node in nodes]
    gaps = np.linalg.norm(points[:, :2] - house.positions[nodes, :2], axis=1).tolist()
    steps = []
    for at, away in enumerate(gaps):
        moves: tuple[Candidate, ...] = ()
        onward = heading
        if at + 1 < len(points):
            move = (points[at + 1] - points[at]).tolist()
            onward = math.atan2(move[0], move[1]) % math.tau
            turn, metres = wrap(onward - heading), math.hypot(*move)
            moves = (
                Candidate(viewpoints[at + 1], 0.0, view=start_view(onward), heading=turn, distance=metres),
            )
        steps.append(Step(viewpoints[at], heading, 0.0, (*moves, _STOP), 0, can_be_forced=False, away=away))
        heading = onward
    return tuple(steps)
