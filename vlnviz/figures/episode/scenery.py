"""Gathers what the panorama and the map of the selected episode are drawn from."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from xml.etree.ElementTree import Element

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.registry import VISUAL_SETTINGS
from vlnviz.ablations.setting import ViewEdit
from vlnviz.ablations.text import words_of_objects
from vlnviz.ablations.visual import ViewPlan, plan_views, street_edit
from vlnviz.datasets.catalogue import dataset_of
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.results import checked_paths
from vlnviz.datasets.scenes import Scene
from vlnviz.figures import colours
from vlnviz.figures.episode.panorama_frame import Panorama
from vlnviz.figures.episode.street_view import StreetView
from vlnviz.figures.episode.subject import Subject
from vlnviz.figures.maps.ground import Ground, floors_apart, indoor_ground, street_ground
from vlnviz.figures.maps.paths import Track, draw_map, snug_height, viewpoints_on
from vlnviz.navigation.trace import Trace
from vlnviz.storage.cache import Stamp, stamp
from vlnviz.storage.errors import InputError
from vlnviz.storage.memo import kept
from vlnviz.text.nouns import concept, head_concept
from vlnviz.vision.photos import panorama_image
from vlnviz.vision.skybox import Pixels, has_photos
from vlnviz.vision.street.photos import find_panorama, read_panorama
from vlnviz.world.house import House
from vlnviz.world.street_graph import STREETS
from vlnviz.world.views import start_view

_photo = kept(64)(panorama_image)


def view_edit(subject: Subject, viewpoint: str, heading: float, ablation: Ablation) -> ViewEdit:
    plan = plan_views(ablation.text or subject.episode.instruction, ablation, subject.tagger, subject.episode)
    return plan.edit(subject.folder, subject.episode.scan, viewpoint, start_view(heading))


def _exits(house: House, viewpoint: str) -> tuple[tuple[float, float], ...]:
    node = house.index[viewpoint]
    offsets = (house.positions[house.linked[node]] - house.positions[node]).tolist()
    return tuple((math.atan2(east, north), math.hypot(east, north)) for east, north, _ in offsets)


def panorama_at(
    subject: Subject,
    viewpoint: str,
    heading: float,
    ablation: Ablation,
    pixels: int = 1152,
    filled: bool = True,
    run: Trace | None = None,
) -> Panorama:
    """Unless masks are `filled`, a photo shows what lies under them. `run` may have chosen an object here."""
    folder, scan, edit = (
        subject.folder,
        subject.episode.scan,
        view_edit(subject, viewpoint, heading, ablation),
    )
    painted = edit if filled else edit._replace(hidden=frozenset())
    photo = _photo(folder, scan, viewpoint, painted, pixels) if has_photos(folder, scan) else None
    exits, meaning = _exits(folder.house(scan), viewpoint), VISUAL_SETTINGS[ablation.vision].meaning
    marked = subject.episode.target, run.chosen_object if run and run.path[-1] == viewpoint else None
    return Panorama(folder.scene(scan, viewpoint), heading, edit, photo, exits, meaning, *marked)


@lru_cache(maxsize=64)
def _street_photo(file: Stamp) -> Pixels:
    return read_panorama(file.path, 1440)


def street_view_at(subject: Subject, panoid: str, heading: float, ablation: Ablation) -> StreetView:
    path, edit = find_panorama(subject.folder, panoid), street_edit(ViewPlan(ablation), panoid)
    return StreetView(
        subject.folder.streets, panoid, heading, edit, _street_photo(stamp(path)) if path else None
    )


def mentions(subject: Subject, scene: Scene, instruction: str) -> dict[str, list[str]]:
    """The instruction's words that name each object."""
    words = dict.fromkeys(words_of_objects(instruction, subject.tagger))
    return {thing.id: [w for w in words if concept(w) == head_concept(thing.name)] for thing in scene.objects}


def _with_goals(ground: Ground, folder: DataFolder, episode: Episode) -> Ground:
    return replace(
        ground, goals=dataset_of(episode).goal_viewpoints(folder, episode), midpoint=episode.midpoint
    )


def episode_ground(subject: Subject, tracks: Sequence[Track]) -> Ground:
    visited = viewpoints_on(subject.episode.path, tracks)
    if subject.episode.scan == STREETS:
        return street_ground(subject.folder.streets, visited)
    ground = indoor_ground(subject.folder.house(subject.episode.scan), visited)
    return _with_goals(ground, subject.folder, subject.episode)


def episode_map(subject: Subject, tracks: Sequence[Track], width: float, height: float) -> Element:
    return draw_map(episode_ground(subject, tracks), subject.episode.path, tracks, width, height)


def floors_map(
    folder: DataFolder, episode: Episode, tracks: Sequence[Track], width: float, height: float = 0
) -> Element:
    """Each floor that the paths touch is drawn apart. Without a height, the paths decide it."""
    visited, most = viewpoints_on(episode.path, tracks), height or min(width * 0.8, 440)
    if episode.scan == STREETS:
        ground = street_ground(folder.streets, visited)
    else:
        ground = _with_goals(floors_apart(folder.house(episode.scan), visited, width / most), folder, episode)
    return draw_map(ground, episode.path, tracks, width, height or snug_height(ground, visited, width, most))


def draw_result_files(folder: DataFolder, episode: Episode, files: Sequence[Path], width: float) -> Element:
    """The paths of any result files on one map."""
    if len(files) > len(colours.MANY_RUNS):
        raise InputError(f"A map takes {len(colours.MANY_RUNS)} result files at most. Leave some out.")
    tracks = [
        Track(file.name.partition(".")[0], checked_paths(folder, file, [episode])[0], colour)
        for file, colour in zip(files, colours.MANY_RUNS, strict=False)
    ]
    return floors_map(folder, episode, tracks, width)
