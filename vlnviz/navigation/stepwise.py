"""The walk of a plain agent through one episode.

It may choose any viewpoint that it has seen. The walk there follows known edges, and is one decision.
"""

import numpy as np

from vlnviz.agents.choice import Choice
from vlnviz.agents.plain import Act, checked_choice
from vlnviz.agents.situation import Situation
from vlnviz.navigation.rollout import Batch
from vlnviz.navigation.trace import Candidate, Step, Trace
from vlnviz.storage.errors import InputError
from vlnviz.storage.user_code import fault_in
from vlnviz.vision.surroundings import Surroundings
from vlnviz.world.known_map import Way, known_ways
from vlnviz.world.terrain import Exit, Stance
from vlnviz.world.views import bearings, wrap

Spots = dict[tuple[str, Stance], Surroundings]
"""The surroundings under one plan of the views, which many episodes share."""


class Stroll:
    def __init__(self, batch: Batch, row: int, spots: Spots) -> None:
        self._batch, self._row, self._spots, self.briefing = batch, row, spots, batch.briefings[row]
        episode = self.briefing.job.episode
        self._scan, self._terrain = episode.scan, batch.folder.terrain(episode.scan)
        self._stances = [self._terrain.start(episode.path[0], episode.heading)]
        self._visited: set[str] = set()
        self.limit = batch.max_steps or self._terrain.usual_steps
        self.choices: list[Choice] = []

    def around(self) -> Surroundings:
        stance = self._stances[-1]
        if not (found := self._spots.get((self._scan, stance))):
            batch, exits = self._batch, self._terrain.exits(stance.viewpoint)
            found = Surroundings.kind_in(self._scan)(
                batch.folder, batch.world.device, self._scan, stance, self.briefing.plan, exits
            )
            self._spots[self._scan, stance] = found
        return found

    def walk(self, act: Act) -> Trace:
        job, (text, _, seed) = self.briefing.job, self.briefing.instruction
        path, steps, is_valid = [self._stances[0].viewpoint], [], True
        for step in range(self.limit):
            around, here = self.around(), self._stances[-1]
            self._visited.add(here.viewpoint)
            situation = Situation(
                text, step, self._scan, here.viewpoint, here.heading, (*path[:-1],), seed, around
            )
            self.choices.append(choice := self._ask(act, situation))
            target, is_valid = choice.viewpoint if choice.is_valid else None, choice.is_valid
            if step < len(job.forced) and job.forced[step] >= 0:
                actions = self._actions(around)
                target, is_valid = (
                    actions[job.forced[step]] if job.forced[step] < len(actions) else None,
                    True,
                )
            edges = () if target is None else self._way_to(target, around, step)
            if self._batch.keep_steps:
                steps.append(self._record(around, choice, target))
            if target is None:
                break
            for edge in edges:
                self._stances.append(edge.arrival)
                path.append(edge.arrival.viewpoint)
        poses = [(stance.heading, stance.elevation) for stance in self._stances]
        return Trace(
            self._batch.agent.traits.name,
            job.episode,
            job.ablation,
            self.briefing.text,
            (*path,),
            (*poses,),
            (*steps,),
            unanswered=not is_valid,
        )

    def _who(self, step: int) -> str:
        return (
            f"Agent {self._batch.agent.traits.name}, episode {self.briefing.job.episode.id}, step {step + 1}"
        )

    def _ask(self, act: Act, situation: Situation) -> Choice:
        try:
            answer = act(situation)
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            raise fault_in(self._who(situation.step), "act", error) from error
        try:
            return checked_choice(answer, situation)
        except InputError as error:
            raise InputError(f"{self._who(situation.step)}: act {error}.") from None

    def _known(self) -> dict[str, Way]:
        return known_ways(self._terrain, self._visited, self._stances[-1].viewpoint)

    def _actions(self, around: Surroundings) -> list[str | None]:
        """In the order of `Step.actions`."""
        near = [edge.arrival.viewpoint for edge in around.exits]
        return [*near, None, *(viewpoint for viewpoint in self._known() if viewpoint not in near)]

    def _way_to(self, target: str, around: Surroundings, step: int) -> tuple[Exit, ...]:
        for edge in around.exits:
            if edge.arrival.viewpoint == target:
                return (edge,)
        if way := self._known().get(target):
            return way.edges
        raise InputError(
            f"{self._who(step)}: chose {target[:80]!r}, which it has not seen. Return one that has been "
            "among its candidates, or None to stop."
        )

    def _record(self, around: Surroundings, choice: Choice, target: str | None) -> Step:
        here, actions, known = self._stances[-1], self._actions(around), self._known()
        odds = choice.probabilities or {choice.viewpoint if choice.is_valid else None: 1.0}
        near = [
            Candidate(
                it.viewpoint,
                odds.get(it.viewpoint, 0.0),
                "",
                it.view or 0,
                it.heading,
                it.elevation,
                it.distance,
            )
            for it in around.neighbours
        ]
        far, position = [], self._terrain.position
        for viewpoint in filter(None, actions[len(near) :]):
            heading, rise = bearings(np.array(position(viewpoint)) - position(here.viewpoint))
            turn = wrap(float(heading) - here.heading)
            far.append(
                Candidate(
                    viewpoint, odds.get(viewpoint, 0.0), "", 0, turn, float(rise), known[viewpoint].length
                )
            )
        taken, shares = actions.index(target), self._batch.shares[self._row]
        return Step(
            here.viewpoint,
            here.heading,
            here.elevation,
            (*near, Candidate(None, odds.get(None, 0.0), "stop")),
            taken,
            None if choice.attention is None else np.array([[choice.attention]], np.float32) @ shares,
            None if choice.view_attention is None else np.array([[choice.view_attention]], np.float32),
            elsewhere=tuple(far),
            jump=tuple(it.arrival.viewpoint for it in known[target].edges)
            if target and taken > len(near)
            else (),
            prompt=choice.prompt,
            reasoning=choice.reasoning,
        )
