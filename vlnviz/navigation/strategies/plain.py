"""A plain agent in one episode. An action is any viewpoint that it has seen, or the stop.

The way to a viewpoint that is no neighbour follows known edges, and is one decision.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from vlnviz.agents.choice import Choice
from vlnviz.agents.plain import Act, checked_choice
from vlnviz.agents.situation import Situation
from vlnviz.datasets.catalogue import dataset_of
from vlnviz.navigation.driver import Outcome, Strategy
from vlnviz.navigation.forcing import Forced, Offer, Option
from vlnviz.navigation.recording import far_candidate
from vlnviz.navigation.rollout import Batch
from vlnviz.navigation.trace import Candidate, Step
from vlnviz.storage.errors import InputError
from vlnviz.storage.user_code import fault_in
from vlnviz.vision.surroundings import Surroundings
from vlnviz.world.known_map import Way, known_ways
from vlnviz.world.terrain import Exit, Pose

LookAround = Callable[[Pose], Surroundings]


class Target(NamedTuple):
    viewpoint: str | None  # None: stop
    is_answer: bool = True  # if not, it stops for want of a valid answer


class PlainStrategy(Strategy[Target]):
    def __init__(self, batch: Batch, row: int, look_around: LookAround, act: Act) -> None:
        self._batch = batch
        self._row = row
        self._look_around = look_around
        self._act = act
        self._episode = batch.jobs[row].job.episode
        self._instruction = batch.jobs[row].instruction
        self._asks_for_object = dataset_of(self._episode).asks_for_object
        self._terrain = batch.folder.terrain(self._episode.scan)
        self._pose = self._terrain.start(self._episode.path[0], self._episode.heading)
        self._path = [self._pose.viewpoint]
        self._angles = [(self._pose.heading, self._pose.elevation)]
        self._visited: set[str] = set()  # where it has decided
        self._objects: dict[str, str | None] = {}  # the one that it last named at each of those
        self._unanswered = False
        self.choices: list[Choice] = []
        self.rows = [row]

    def observe(self) -> None:
        self._step = len(self.choices)
        self._visited.add(self._pose.viewpoint)
        self._around = self._look_around(self._pose)
        self._situation = Situation(
            self._instruction.text,
            self._step,
            self._episode.scan,
            self._pose.viewpoint,
            self._pose.heading,
            tuple(self._path[:-1]),
            self._instruction.seed,
            self._around,
            self._asks_for_object,
        )

    def decide(self) -> list[Target]:
        try:
            answer = self._act(self._situation)
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            raise fault_in(self._who(), "act", error) from error
        try:
            choice = checked_choice(answer, self._situation)
        except InputError as error:
            raise InputError(f"{self._who()}: act {error}.") from None
        self.choices.append(choice)
        if not choice.is_valid:
            self._objects[self._pose.viewpoint] = None
            return [Target(None, is_answer=False)]
        self._objects[self._pose.viewpoint] = choice.chosen_object
        return [Target(choice.viewpoint)]

    def offers(self) -> list[Offer[Target]]:
        options = [Option(Target(viewpoint), viewpoint) for viewpoint in self._listed(self._known())]
        return [Offer(self._pose.viewpoint, self._pose.facing, options)]

    def describe(self, actions: list[Target]) -> list[Step]:
        target = actions[0].viewpoint
        way = () if target is None else self._way_to(target)
        choice, known = self.choices[-1], self._known()
        listed = self._listed(known)
        odds = choice.probabilities or {choice.viewpoint if choice.is_valid else None: 1.0}
        near = [
            Candidate(
                it.viewpoint,
                odds.get(it.viewpoint, 0.0),
                view=it.view or 0,
                heading=it.heading,
                elevation=it.elevation,
                distance=it.distance,
            )
            for it in self._around.neighbours
        ]
        far = [
            far_candidate(self._terrain, self._pose, it, known[it].length, odds.get(it, 0.0))
            for it in listed[len(near) :]
            if it is not None
        ]
        taken = listed.index(target)
        word_attention = view_attention = None
        if choice.attention is not None:
            word_attention = np.array([[choice.attention]], np.float32) @ self._batch.shares[self._row]
        if choice.view_attention is not None:
            view_attention = np.array([[choice.view_attention]], np.float32)
        step = Step(
            viewpoint=self._pose.viewpoint,
            heading=self._pose.heading,
            elevation=self._pose.elevation,
            candidates=(*near, Candidate(None, odds.get(None, 0.0), "stop")),
            choice=taken,
            word_attention=word_attention,
            view_attention=view_attention,
            elsewhere=tuple(far),
            jump=tuple(edge.arrival.viewpoint for edge in way) if taken > len(near) else (),
            prompt=choice.prompt,
            reasoning=choice.reasoning,
            letters=choice.letters or {},
        )
        return [step]

    def move(self, actions: list[Target], forced: Mapping[int, Forced[Target]]) -> None:
        target = actions[0]
        if target.viewpoint is None:
            self._unanswered = not target.is_answer
            self.rows = []
            return
        for edge in self._way_to(target.viewpoint):
            self._pose = edge.arrival
            self._path.append(self._pose.viewpoint)
            self._angles.append((self._pose.heading, self._pose.elevation))

    def finish(self, row: int, steps: list[Step]) -> Outcome:
        chosen_object = self._objects.get(self._pose.viewpoint)
        return Outcome(self._path, self._angles, steps, chosen_object, self._unanswered)

    def _who(self) -> str:
        return f"Agent {self._batch.agent.traits.name}, episode {self._episode.id}, step {self._step + 1}"

    def _known(self) -> dict[str, Way]:
        return known_ways(self._terrain, self._visited, self._pose.viewpoint)

    def _listed(self, known: dict[str, Way]) -> list[str | None]:
        """Where it may go, in the order of `Step.actions`: the neighbours, the stop, then the rest."""
        near = [edge.arrival.viewpoint for edge in self._around.exits]
        return [*near, None, *(viewpoint for viewpoint in known if viewpoint not in near)]

    def _way_to(self, target: str) -> tuple[Exit, ...]:
        for edge in self._around.exits:
            if edge.arrival.viewpoint == target:
                return (edge,)
        if way := self._known().get(target):
            return way.edges
        raise InputError(
            f"{self._who()}: chose {target[:80]!r}, which it has not seen. Return one that has been "
            "among its candidates, or None to stop."
        )
