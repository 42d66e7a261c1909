"""The episodes behind a number of a comparison."""

from itertools import product
from typing import NamedTuple

import numpy as np

from vlnviz.metrics.failures import Failure
from vlnviz.studies.compare.comparison import OUTCOMES, SUCCEEDS, Comparison
from vlnviz.studies.compare.slicing import Mask


class Case(NamedTuple):
    """An episode, with a seed of each side that shows why it is listed."""

    seeds: tuple[int, int]  # positions among each side's
    solved: tuple[bool, bool]
    failures: tuple[Failure | None, Failure | None]  # where the side has its paths

    def describe(self) -> str:
        ends = (
            f"{it.kind}, step {it.step}" if it else SUCCEEDS if solved else "fails"
            for solved, it in zip(self.solved, self.failures, strict=True)
        )
        return "A: {}. B: {}.".format(*ends)


class Behind(NamedTuple):
    name: str
    title: str
    lists: dict[str, tuple[str, dict[str, Case]]]  # for "a" and maybe "b": what they are, and the cases by id


def move_name(of_b: str, of_a: str) -> str:
    """What a click on a cell of the moves reports, and a link holds."""
    return f"{of_b}/{of_a}"


def behind(comparison: Comparison, name: str) -> Behind:
    """`name` is a line's or a move's. Any other stands for the first line."""
    anything = [np.ones_like(solved) for solved in comparison.solved]

    def ends_in(side: int, outcome: str) -> Mask:
        outcomes = comparison.outcomes[side]
        kinds = (
            [[it.kind if it else SUCCEEDS for it in seed] for seed in outcomes.failures] if outcomes else []
        )
        return np.array(kinds) == outcome if kinds else ~anything[side]

    moves = {move_name(*pair): pair for pair in product(OUTCOMES, repeat=2) if all(comparison.outcomes)}
    if name in moves:
        of_b, of_a = moves[name]
        cases = _cases(comparison, ends_in(0, of_a), ends_in(1, of_b))
        return Behind(name, f"A: {of_a}. B: {of_b}", {"a": ("episodes", cases)})
    line = next((it for it in comparison.lines if it.name == name), comparison.lines[0])
    if line.group is None:
        of_each = (ends_in(0, line.label), anything[1]), (anything[0], ends_in(1, line.label))
        lists = {
            key: (f"of {key.upper()}", _cases(comparison, *it)) for key, it in zip("ab", of_each, strict=True)
        }
        return Behind(name, line.label.capitalize(), lists)
    (a, b), members = comparison.solved, line.group.members
    lead = a.mean(0) - b.mean(0)
    wins, losses = (
        _cases(comparison, a & members & (lead > 0), ~b),
        _cases(comparison, ~a & members & (lead < 0), b),
    )
    title = "All episodes" if line.section == "all" else line.label
    return Behind(line.name, title, {"a": ("wins of A", wins), "b": ("losses", losses)})


def _cases(comparison: Comparison, of_a: Mask, of_b: Mask) -> dict[str, Case]:
    """Each mask is [seed, episode]."""

    def seen(side: int, seed: int, at: int) -> tuple[int, bool, Failure | None]:
        outcomes = comparison.outcomes[side]
        return seed, comparison.solved[side].item(seed, at), outcomes.failures[seed][at] if outcomes else None

    first, second = of_a.argmax(0).tolist(), of_b.argmax(0).tolist()
    return {
        comparison.episodes[at].id: Case._make(
            zip(seen(0, first[at], at), seen(1, second[at], at), strict=True)
        )
        for at in np.flatnonzero(of_a.any(0) & of_b.any(0)).tolist()
    }
