"""Decides, step by step, whether a rollout is forced, and refuses a forced move that is not legal."""

from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

from vlnviz.ablations.forced import STOP, ForcedMove
from vlnviz.navigation.rollout import Job
from vlnviz.storage.errors import InputError

Action = TypeVar("Action")
"""An action in a strategy's own terms, such as a column of the logits."""


class Option(NamedTuple, Generic[Action]):
    """An action that is on offer, and where it leads."""

    action: Action
    viewpoint: str | None  # None: the stop
    name: str = ""  # where the world names its moves

    @property
    def move(self) -> str:
        """What forces it."""
        return STOP if self.viewpoint is None else self.name or self.viewpoint


class Offer(NamedTuple, Generic[Action]):
    """Where an agent stands, and all that it could do there, in the order of `Step.actions`."""

    viewpoint: str
    options: Sequence[Option[Action]]

    @property
    def stop(self) -> Option[Action]:
        return next(option for option in self.options if option.viewpoint is None)


class IllegalMove(InputError):
    def __init__(self, message: str, step: int = 0) -> None:
        super().__init__(message)
        self.step = step  # from 1


class Forcing:
    """The moves that one rollout is made to take."""

    def __init__(self, job: Job) -> None:
        self._episode = job.episode
        self._waiting = {it.step: it for it in job.forced_moves}
        self.taken: list[ForcedMove] = []

    @property
    def is_over(self) -> bool:
        return not self._waiting

    def choose(self, step: int, offer: Offer[Action], must_stop: bool) -> Option[Action] | None:
        """What is forced at `step`, from 1. None leaves it to the agent."""
        if not (forced := self._waiting.pop(step, None)):
            return None
        if not offer.viewpoint.startswith(forced.origin):
            self._waiting.clear()
            return None
        option = self._find(forced, offer)
        if must_stop and option.viewpoint is not None:
            if isinstance(forced.move, str) and not forced.origin:
                raise self._illegal(forced, f"The step limit leaves one legal move: {STOP}.")
            return None
        self.taken.append(forced)
        return option

    def halts_at(self, step: int) -> bool:
        """Whether the stop was forced by its name, which ends the episode on the spot."""
        return bool(self.taken) and self.taken[-1][:2] == (step, STOP)

    def check_all_came_up(self, steps: int) -> None:
        """Refuses a move by name that the agent stopped short of."""
        for _, forced in sorted(self._waiting.items()):
            if forced.origin:
                return
            if isinstance(forced.move, str) and forced.move != STOP:
                raise self._illegal(forced, f"The run ends at step {steps}, so no move is legal there.")

    def _find(self, forced: ForcedMove, offer: Offer[Action]) -> Option[Action]:
        for number, option in enumerate(offer.options):
            leads_there = forced.move == option.viewpoint != offer.viewpoint
            if leads_there or forced.move in (number, option.move):
                return option
        legal = [option.move for option in offer.options]
        if isinstance(forced.move, int):
            legal = [f"{number} ({move})" for number, move in enumerate(legal)]
        raise self._illegal(forced, f"The legal moves at {offer.viewpoint} are {', '.join(legal)}.")

    def _illegal(self, forced: ForcedMove, reason: str) -> IllegalMove:
        move = f"“{forced.move[:80]}”" if isinstance(forced.move, str) else f"move {forced.move}"
        return IllegalMove(
            f"Episode {self._episode.id}, step {forced.step}: {move} cannot be forced. {reason}", forced.step
        )
