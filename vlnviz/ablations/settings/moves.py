"""Forcing one move: the right one at the start, to see what that costs, or a wrong one, to see recovery."""

from typing import TYPE_CHECKING

from vlnviz.ablations.setting import MoveEdit, MoveSetting, Setout
from vlnviz.world.route import moves_only

if TYPE_CHECKING:
    from vlnviz.world.terrain import Terrain


def _neighbours(terrain: "Terrain", viewpoint: str) -> list[str]:
    return sorted(edge.arrival.viewpoint for edge in terrain.exits(viewpoint))


def _true_first_step(setout: Setout) -> MoveEdit | None:
    start, *onward = moves_only(setout.episode.path)
    if not onward or onward[0] not in _neighbours(setout.terrain, start):
        return None
    return MoveEdit(after=0, target={start: onward[0]}.get)


def _wrong_step(setout: Setout) -> MoveEdit | None:
    """The step is drawn among those where the route can be left, which on the street are few."""
    episode, route = setout.episode.id, moves_only(setout.episode.path)

    def off_route(viewpoint: str) -> list[str]:
        return [it for it in _neighbours(setout.terrain, viewpoint) if it not in route]

    def target(viewpoint: str) -> str | None:
        wrong = off_route(viewpoint)
        return setout.ablation.draws(episode, "wrong move", viewpoint).choice(wrong) if wrong else None

    forks = [moves for moves, viewpoint in enumerate(route[:-1]) if off_route(viewpoint)]
    if not forks:
        return None
    return MoveEdit(after=setout.ablation.draws(episode, "wrong step").choice(forks), target=target)


SETTINGS = (
    MoveSetting(name="true-first-step", meaning="the true first step forced", edit=_true_first_step),
    MoveSetting(name="wrong-step", meaning="one wrong step forced", edit=_wrong_step, is_random=True),
)
