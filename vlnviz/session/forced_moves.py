"""The moves that the user forces on the second run: adding one by a click, and dropping those that lapse."""

from collections.abc import Iterable
from typing import NamedTuple

from vlnviz.ablations.forced import ForcedMove
from vlnviz.navigation.forcing import IllegalMove
from vlnviz.navigation.trace import Trace, parting_step
from vlnviz.session.explorer import Explorer
from vlnviz.text.wording import first_few, plural


class Lapse(NamedTuple):
    kept: tuple[str, ...]  # as `Selection.forced`
    reason: str


def _in_link(moves: Iterable[ForcedMove]) -> tuple[str, ...]:
    return tuple(it.in_link for it in moves)


def _repeating(run: Trace, steps: range) -> list[ForcedMove]:
    """What makes another run walk these steps, from 0, as `run` did."""
    return [ForcedMove(at + 1, run.steps[at].chosen.move, run.steps[at].origin) for at in steps]


def with_move(view: Explorer, side: int, move: ForcedMove) -> tuple[str, ...]:
    """`Selection.forced` after a click on a move of either run. It replaces those from its step on.

    If the click is on the original, the second run is first led there from where the two part.
    """
    earlier = [it for it in view.chosen.ablation.forced if it.step < move.step]
    if side == 0:
        original, second = view.runs()
        parting = parting_step(original, second)
        if parting is not None and parting + 1 < move.step <= len(original.steps):
            earlier = [it for it in earlier if it.step <= parting]
            if view.showing(view.chosen.changed(forced=())).is_comparison:  # or it goes there by itself
                earlier += _repeating(original, range(parting, move.step - 1))
    return _in_link([*earlier, move])


def without_move(view: Explorer, step: int) -> tuple[str, ...]:
    """`Selection.forced` once a step, from 1, is left to the agent again."""
    return _in_link(it for it in view.chosen.ablation.forced if it.step != step)


def lapsed_moves(view: Explorer) -> Lapse | None:
    """Runs the second side, and tells which forced moves it could not be made to take, and why."""
    if not (wanted := view.chosen.ablation.forced):
        return None
    try:
        taken = {it.step for it in view.run(*view.sides[1]).ablation.forced}
        reason = "The route has changed before that."
    except IllegalMove as illegal:
        taken, reason = set(range(illegal.step)), str(illegal)
    if not (steps := [str(it.step) for it in wanted if it.step not in taken]):
        return None
    moves = f"forced {plural('move', len(steps))} at {plural('step', len(steps))} {first_few(steps)}"
    return Lapse(_in_link(it for it in wanted if it.step in taken), f"Dropped the {moves}. {reason}")
