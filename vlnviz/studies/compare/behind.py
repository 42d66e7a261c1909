"""Which episodes a click on a number of a comparison lists."""

from itertools import product
from typing import NamedTuple

import numpy as np

from vlnviz.studies.compare.comparison import Comparison
from vlnviz.studies.tables.cases import Case, cases_where, wins_and_losses
from vlnviz.studies.tables.scores import EpisodeScores, Mask


class Behind(NamedTuple):
    name: str
    title: str
    lists: dict[str, tuple[str, list[Case]]]  # for "a" and maybe "b": what they are, and the cases


def move_name(of_b: str, of_a: str) -> str:
    """What a click on a cell of the moves reports, and a link holds."""
    return f"{of_b}/{of_a}"


def behind(comparison: Comparison, name: str) -> Behind:
    """Lists the episodes of the line or move of that name. Any other name stands for the first line."""
    a, b = comparison.a, comparison.b
    moves = {move_name(*pair): pair for pair in product(comparison.outcomes, repeat=2)}
    if name in moves and comparison.has_moves:
        of_b, of_a = moves[name]
        cases = cases_where(a, a.ends_in(of_a), b, b.ends_in(of_b))
        return Behind(name, f"A: {of_a}. B: {of_b}", {"a": ("episodes", cases)})
    line = next((it for it in comparison.lines if it.name == name), comparison.lines[0])
    if line.section == "wandering":
        return _wandering(comparison, name)
    if line.group is None:  # a first mistake
        in_a = cases_where(a, a.ends_in(line.label), b, np.ones_like(b.solved))
        in_b = cases_where(a, np.ones_like(a.solved), b, b.ends_in(line.label))
        return Behind(name, line.label.capitalize(), {"a": ("of A", in_a), "b": ("of B", in_b)})
    wins, losses = wins_and_losses(a, b, line.group.members)
    title = "All episodes" if line.section == "all" else line.label
    return Behind(line.name, title, {"a": ("wins of A", wins), "b": ("losses", losses)})


def _wandering(comparison: Comparison, name: str) -> Behind:
    """Lists the episodes in which each side retraces its way, those with most of it first."""
    a, b = comparison.a, comparison.b
    rows = {episode: at for at, episode in enumerate(a.facts["episode"].to_pylist())}
    in_a = cases_where(a, _retraces(a), b, np.ones_like(b.solved))
    in_b = cases_where(a, np.ones_like(a.solved), b, _retraces(b))
    in_a.sort(key=lambda case: -a.retraced[case.a.seed, rows[case.episode]])
    in_b.sort(key=lambda case: -b.retraced[case.b.seed, rows[case.episode]])
    return Behind(name, "Walks that retrace", {"a": ("of A", in_a), "b": ("of B", in_b)})


def _retraces(side: EpisodeScores) -> Mask:
    return side.retraced > 0 if side.mistakes else np.zeros_like(side.solved)
