"""Free play: the choices that make an episode of the user's own, as changes to a selection."""

import math
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from vlnviz.datasets.episode import Episode, check_instruction
from vlnviz.datasets.own_episode import check_house, check_viewpoint, way_to_goal
from vlnviz.session.explorer import Explorer
from vlnviz.session.selection import NO_GOAL, Selection
from vlnviz.storage.errors import InputError
from vlnviz.world.views import RING, TURN, whole_degrees, wrap

Changes = dict[str, Any]


def _starting_as(view: Explorer, episode: Episode) -> Changes:
    pose = view.folder.terrain(episode.scan).start(episode.path[0], episode.heading)
    return {"play": episode.scan, "start": pose.viewpoint, "heading": whole_degrees(pose.heading)}


def entering(view: Explorer) -> Changes:
    """Free play that begins as the episode on screen, without its goal."""
    return _starting_as(view, view.episode) | {"told": view.chosen.text or view.episode.instruction}


def in_house(view: Explorer, house: str) -> Changes:
    """Starts where an episode of the split does, or else at the house's best linked viewpoint."""
    if episode := first_episode_in(view, house):
        return _starting_as(view, episode)
    graph = view.folder.house(house)
    return {"play": house, "start": graph.viewpoints[graph.linked.sum(1).argmax()], "heading": 0}


def first_episode_in(view: Explorer, house: str) -> Episode | None:
    return next((episode for episode in view.episodes.values() if episode.scan == house), None)


def headings_at(view: Explorer, start: str) -> list[int]:
    """What an agent can face there, in degrees: a view of the ring, or else a way out."""
    if view.dataset.world_traits.has_view_ring:
        return [whole_degrees(column * TURN) for column in range(RING)]
    exits = view.folder.terrain(view.chosen.play).exits(start)
    return sorted({whole_degrees(edge.heading) for edge in exits}) or [0]


def starting_at(view: Explorer, start: str) -> Changes:
    """Keeps the heading as nearly as the new start allows, and the goal if a way still leads there."""
    chosen = view.chosen
    check_viewpoint(view.folder, chosen.play, start, "start")
    heading = min(headings_at(view, start), key=lambda it: abs(wrap(math.radians(it - chosen.heading))))
    is_cut_off = chosen.goal and _refusal(way_to_goal, view.folder, chosen.play, start, chosen.goal)
    return {"start": start, "heading": heading, "goal": "" if is_cut_off else chosen.goal}


def turning(view: Explorer, side: int) -> Changes:
    """To the next heading on the right, for 1, or on the left, for -1."""
    headings, present = headings_at(view, view.chosen.start), whole_degrees(view.episode.heading)
    return {"heading": min(headings, key=lambda it: (side * (it - present) - 1) % 360)}


def ending_at(view: Explorer, goal: str) -> Changes:
    """Refuses a goal that no way leads to."""
    way_to_goal(view.folder, view.chosen.play, view.chosen.start, goal)
    return {"goal": goal}


def _refusal(check: Callable[..., object], *arguments: object) -> str:
    try:
        check(*arguments)
    except InputError as error:
        return str(error)
    return ""


def settle_play(view: Explorer) -> tuple[Selection, list[str]]:
    """Fills what a link leaves open of free play, with a message for each value that cannot be used."""
    chosen, folder, problems = view.chosen, view.folder, []
    if not chosen.play:
        if chosen.start or chosen.heading or chosen.told or chosen.goal not in ("", NO_GOAL):
            problems.append("The link has a start, heading, goal or text for free play, but no “play” house.")
            chosen = replace(chosen, start="", heading=0, told="", goal="")
        return chosen, problems
    if problem := _refusal(check_house, folder, view.dataset, chosen.play):
        return chosen.changed(play=""), [problem]
    if chosen.start and (problem := _refusal(check_viewpoint, folder, chosen.play, chosen.start, "start")):
        problems.append(problem)
        chosen = chosen.changed(start="")
    if not chosen.start:
        usual = in_house(view, chosen.play)
        chosen = replace(chosen, start=usual["start"], heading=chosen.heading or usual["heading"])
    if chosen.told and (problem := _refusal(check_instruction, chosen.told, "The link's “told”")):
        problems.append(problem)
        chosen = chosen.changed(told="")
    if not chosen.told:
        chosen = replace(chosen, told=view.episodes[chosen.episode].instruction)
    if chosen.goal == NO_GOAL:
        chosen = replace(chosen, goal="")
    if chosen.goal and (problem := _refusal(way_to_goal, folder, chosen.play, chosen.start, chosen.goal)):
        problems.append(problem)
        chosen = replace(chosen, goal="")
    return chosen, problems
