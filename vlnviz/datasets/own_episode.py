"""An episode of the user's own: any start, heading and instruction, with or without a goal."""

import math

from vlnviz.datasets.dataset import Dataset
from vlnviz.datasets.episode import Episode, check_instruction
from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.cache import content_key
from vlnviz.storage.errors import InputError, unknown_name
from vlnviz.storage.memo import kept
from vlnviz.world.kinds import WorldTraits, world_of_scan
from vlnviz.world.street_graph import STREETS


@kept(2)
def houses_of(folder: DataFolder, world: WorldTraits) -> tuple[str, ...]:
    """Where an episode can lie. The street graph counts as one house."""
    if not world.has_houses:
        return (STREETS,)
    return tuple(sorted(folder.matches(world.graph_folder, r"([\w-]+)_connectivity\.json"), key=str.lower))


def check_house(folder: DataFolder, dataset: Dataset, house: str) -> None:
    if house in houses_of(folder, dataset.world_traits):
        return
    if not dataset.world_traits.has_houses:
        raise InputError(f"{dataset.title} has no house {house[:80]!r}. Its episodes lie in {STREETS!r}.")
    if not world_of_scan(house).has_houses:
        raise InputError(f"{dataset.title} lies indoors. For {STREETS!r}, choose a dataset of streets.")
    raise unknown_name("house", house, houses_of(folder, dataset.world_traits))


def check_viewpoint(folder: DataFolder, house: str, viewpoint: str, role: str) -> None:
    known = world_of_scan(house).graph(folder, house).index
    if viewpoint not in known:
        raise InputError(
            f"The {role} {viewpoint[:80]!r} is no viewpoint of {house}. Give an id like {next(iter(known))}."
        )


@kept(64)
def way_to_goal(folder: DataFolder, house: str, start: str, goal: str) -> tuple[str, ...]:
    """The shortest, with both ends."""
    check_viewpoint(folder, house, goal, "goal")
    if goal == start:
        raise InputError("The goal is the start. Choose another goal, or none.")
    way = world_of_scan(house).graph(folder, house).way(start, goal)
    if way[-1] != goal:
        raise InputError(f"No way leads from {start} to the goal {goal}. Choose another goal, or none.")
    return tuple(way)


def own_episode(
    folder: DataFolder,
    dataset: Dataset,
    split: str,
    *,
    house: str,
    start: str,
    instruction: str,
    heading: float = 0.0,
    goal: str = "",
) -> Episode:
    """`split` lends its object words to the settings that draw from them."""
    check_house(folder, dataset, house)
    check_viewpoint(folder, house, start, "start")
    check_instruction(instruction, "Your own episode")
    if not math.isfinite(heading):
        raise InputError(f"The heading is {heading}. Give it in radians.")
    heading = folder.terrain(house).start(start, heading).heading
    path = way_to_goal(folder, house, start, goal) if goal else (start,)
    # Random draws follow the id. It leaves out the goal, so that a goal changes the score and not the run.
    key = f"own-{content_key([repr((house, start, round(math.degrees(heading)), instruction))])[:8]}"
    return Episode(
        house, path, heading, key, key, instruction, dataset.name, split, has_goal=bool(goal), is_own=True
    )
