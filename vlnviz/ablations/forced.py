"""Moves that an agent is made to take, whatever it prefers."""

from collections.abc import Iterable, Sequence, Sized
from numbers import Integral
from typing import NamedTuple

from vlnviz.storage.errors import InputError
from vlnviz.world.route import STOP

UNFORCED = -1

Move = int | str | None
"""A `Step.choice`, a viewpoint's id, or an action's name such as "left". None is the stop."""


class ForcedMove(NamedTuple):
    step: int  # from 1
    move: int | str
    origin: str = ""
    """How the id begins of the viewpoint where it is meant. An agent that is elsewhere at this step has
    taken another route, and is spared this move and all later ones. If empty, it is meant anywhere."""

    @property
    def is_number(self) -> bool:
        return isinstance(self.move, int) or (self.move.isdecimal() and len(self.move) < 6)

    @property
    def insists(self) -> bool:
        """Whether it is an error if the run ends first. Numbers are often another, longer run's choices."""
        return not (self.origin or self.is_number or self.move == STOP)

    @property
    def in_link(self) -> str:
        return f"{self.step}:{self.move}@{self.origin}".removesuffix("@")


def parse_forced(text: str) -> ForcedMove:
    """Reads what `ForcedMove.in_link` writes."""
    step, _, rest = text.strip().partition(":")
    move, _, origin = rest.partition("@")
    if not (step.isdecimal() and len(step) < 6 and int(step) > 0 and move):
        raise InputError(f"“{text[:80]}” is no forced move. Write a step from 1 and a move, as in 3:stop.")
    return ForcedMove(int(step), move, origin)


def in_order(forced: Iterable[ForcedMove]) -> tuple[ForcedMove, ...]:
    """Sorts moves by their steps, and refuses two for one step."""
    by_step: dict[int, ForcedMove] = {}
    for it in forced:
        if not (isinstance(it, ForcedMove) and it.step > 0):
            raise InputError(
                f"{it!r:.80} is no forced move. Give ForcedMove(step, move) with a step from 1, or give "
                "Job(forced=…) a move for each step."
            )
        if by_step.setdefault(it.step, it) != it:
            raise InputError(f"Step {it.step} is forced twice. Keep one of its moves.")
    return tuple(by_step[step] for step in sorted(by_step))


def from_first_step(moves: Sequence[Move]) -> tuple[ForcedMove, ...]:
    """Numbers a move for each step. A negative one leaves its step to the agent."""
    if isinstance(moves, str) or not isinstance(moves, Sized):
        raise InputError(f"forced takes a tuple or list, with a move for each step, and not {moves!r:.80}.")
    forced = []
    for step, move in enumerate(moves, start=1):
        if move is None or isinstance(move, str):
            forced.append(ForcedMove(step, STOP if move is None else move))
        elif not isinstance(move, Integral):
            raise InputError(
                f"The forced move of step {step} is a {type(move).__name__}. Give a viewpoint's id, an "
                f"action's name or number, or {UNFORCED} to leave the step to the agent."
            )
        elif move >= 0:
            forced.append(ForcedMove(step, int(move)))
    return tuple(forced)


def for_each_step(forced: Iterable[ForcedMove]) -> tuple[int | str, ...]:
    """The moves as `from_first_step` takes them."""
    by_step = {it.step: it.move for it in forced}
    return tuple(by_step.get(step, UNFORCED) for step in range(1, max(by_step, default=0) + 1))
