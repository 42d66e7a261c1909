"""Decides, step by step, whether a rollout is forced, and refuses a forced move that is not legal."""

from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

from vlnviz.ablations.forced import ForcedMove
from vlnviz.navigation.rollout import Job
from vlnviz.storage.errors import InputError
from vlnviz.world.route import STOP
from vlnviz.world.terrain import Terrain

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
    facing: int  # as in `Pose`
    options: Sequence[Option[Action]]

    def find(self, move: int | str) -> Option[Action] | None:
        """By its name, by where it leads, or else by its number, which a link gives as text."""
        for option in self.options:
            is_turn = option.viewpoint == self.viewpoint
            if move == option.move or (move == option.viewpoint and not is_turn):
                return option
        return {str(number): option for number, option in enumerate(self.options)}.get(str(move))

    @property
    def stop(self) -> Option[Action]:
        return next(option for option in self.options if option.viewpoint is None)


class Forced(NamedTuple, Generic[Action]):
    """What an agent is made to do at one step."""

    action: Action
    preferred: int | None  # as in `Step`. A plain agent's invalid answer has no position.
    differs: bool  # from what the agent would have done
    is_number: bool  # it was given as a `Step.choice`, and not by its name
    halts: bool  # the stop was forced by its name, which ends the episode on the spot


class IllegalMove(InputError):
    def __init__(self, message: str, step: int = 0) -> None:
        super().__init__(message)
        self.step = step  # from 1


class Forcing:
    """What one rollout is made to do: the user's moves, each at its step, and its setting's one move."""

    def __init__(self, job: Job, terrain: Terrain) -> None:
        self._episode = job.episode
        self._terrain = terrain
        self._waiting = {it.step: it for it in job.forced_moves}
        self._edit = job.ablation.move_edit(job.episode, terrain)
        self._step = 0
        self._viewpoint = job.episode.path[0]
        self._moves_made = 0  # a turn on the spot is a step, and no move
        self.taken: list[ForcedMove] = []
        """The user's moves that came up."""
        self.steered_at: int | None = None
        """As in `Trace`."""

    @property
    def is_over(self) -> bool:
        """Until it is, `choose` must be called at every step."""
        return not (self._waiting or self._edit)

    def choose(self, offer: Offer[Action], preferred: Action, must_stop: bool) -> Forced[Action] | None:
        """What is forced at the next step. None leaves it to the agent."""
        self._step += 1
        self._moves_made += offer.viewpoint != self._viewpoint
        self._viewpoint = offer.viewpoint
        target = self._settings_target()
        if option := self._users_option(offer, must_stop):
            is_number = self.taken[-1].move not in (option.move, option.viewpoint)
            if target:  # the user's move takes the place of the setting's
                self._edit = None
        elif target and not must_stop:
            option, is_number = self._steer(target, offer), False
        else:
            return None
        position = next((at for at, it in enumerate(offer.options) if it.action == preferred), None)
        halts = option.viewpoint is None and not is_number
        return Forced(option.action, position, option.action != preferred, is_number, halts)

    def check_all_came_up(self) -> None:
        """Refuses a move by name that the finished run stopped short of."""
        for forced in self._waiting.values():
            if forced.origin:
                return
            if forced.insists:
                raise self._illegal(forced, f"The run ends at step {self._step}, so no move is legal there.")

    def _users_option(self, offer: Offer[Action], must_stop: bool) -> Option[Action] | None:
        if not (forced := self._waiting.pop(self._step, None)):
            return None
        if not offer.viewpoint.startswith(forced.origin):
            self._waiting.clear()
            return None
        if not (option := offer.find(forced.move)):
            legal = [it.move for it in offer.options]
            if forced.is_number:
                legal = [f"{number} ({move})" for number, move in enumerate(legal)]
            raise self._illegal(forced, f"The legal moves at {offer.viewpoint} are {', '.join(legal)}.")
        if must_stop and option.viewpoint is not None:
            if forced.insists:
                raise self._illegal(forced, f"The step limit leaves one legal move: {STOP}.")
            return None
        self.taken.append(forced)
        return option

    def _settings_target(self) -> str | None:
        """The neighbour that the setting wants the agent to go to now."""
        if self._edit and self._moves_made >= self._edit.after:
            return self._edit.target(self._viewpoint)
        return None

    def _steer(self, target: str, offer: Offer[Action]) -> Option[Action]:
        """The move to a neighbour or, where an agent must face it first, the shorter turn towards it."""
        for option in offer.options:
            if option.viewpoint == target:
                self._edit, self.steered_at = None, self._step
                return option
        arrivals = {edge.arrival.viewpoint: edge.arrival for edge in self._terrain.exits(offer.viewpoint)}
        degrees_right = (arrivals[target].facing - offer.facing) % 360
        turn = "right" if degrees_right < 180 else "left"
        return next(option for option in offer.options if option.name == turn)

    def _illegal(self, forced: ForcedMove, reason: str) -> IllegalMove:
        move = f"move {forced.move}" if forced.is_number else f"“{str(forced.move)[:80]}”"
        return IllegalMove(
            f"Episode {self._episode.id}, step {forced.step}: {move} cannot be forced. {reason}", forced.step
        )
