"""An episode's views and maps, each drawn in the way of its world."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from xml.etree.ElementTree import Element

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.registry import VISUAL_SETTINGS
from vlnviz.ablations.setting import ViewEdit
from vlnviz.ablations.text import words_of_objects
from vlnviz.ablations.visual import ViewPlan, plan_views, street_edit
from vlnviz.datasets.catalogue import dataset_of, world_of
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.scenes import Scene
from vlnviz.figures import colours
from vlnviz.figures.episode.attention import shading_name
from vlnviz.figures.episode.forced import forced_there
from vlnviz.figures.episode.offers import offers_at
from vlnviz.figures.episode.panorama import draw_panorama
from vlnviz.figures.episode.panorama_frame import Panorama
from vlnviz.figures.episode.street_view import StreetView, draw_street_view
from vlnviz.figures.episode.subject import Subject
from vlnviz.figures.layout import stacked
from vlnviz.figures.maps.ground import Ground, floors_apart, indoor_ground, street_ground
from vlnviz.figures.maps.paths import Track, draw_map, ground_under, snug_height, viewpoints_on
from vlnviz.figures.typeset import draw_paragraph
from vlnviz.navigation.trace import Step, Trace
from vlnviz.storage.cache import Stamp, stamp
from vlnviz.storage.memo import kept
from vlnviz.text.nouns import concept, head_concept
from vlnviz.vision.photos import panorama_image
from vlnviz.vision.skybox import Pixels, has_photos
from vlnviz.vision.street.photos import find_panorama, read_panorama
from vlnviz.world.house import House
from vlnviz.world.views import Floats, start_view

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
    away: float | None = None,
) -> Panorama:
    """Unless masks are `filled`, a photo shows what lies under them. `run` may have chosen an object here.

    An agent that walks off the graph stands `away` from the viewpoint.
    """
    folder, scan = subject.folder, subject.episode.scan
    edit = view_edit(subject, viewpoint, heading, ablation)
    painted = edit if filled else edit._replace(hidden=frozenset())
    photo = _photo(folder, scan, viewpoint, painted, pixels) if has_photos(folder, scan) else None
    exits, meaning = _exits(folder.house(scan), viewpoint), VISUAL_SETTINGS[ablation.vision].meaning
    marked = subject.episode.target, run.chosen_object if run and run.path[-1] == viewpoint else None
    return Panorama(folder.scene(scan, viewpoint), heading, edit, photo, exits, meaning, *marked, away)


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


def _house_ground(
    folder: DataFolder, episode: Episode, visited: Sequence[str], aspect: float | None
) -> Ground:
    house = folder.house(episode.scan)
    ground = indoor_ground(house, visited) if aspect is None else floors_apart(house, visited, aspect)
    goals = dataset_of(episode).goal_viewpoints(folder, episode)
    return replace(ground, goals=goals, midpoint=episode.midpoint)


def _house_surroundings(
    subject: Subject, trace: Trace, side: int, index: int, attention: Floats | None, width: float
) -> Element:
    away = (trace.step_at(index) or trace.steps[-1]).away
    panorama = panorama_at(subject, *trace.stand_at(index), trace.ablation, run=trace, away=away)
    return draw_panorama(
        panorama,
        width,
        step=trace.step_at(index),
        attention=attention,
        colour=colours.RUNS[side],
        mentions=mentions(subject, panorama.scene, trace.text.source),
        most_labels=0 if panorama.photo is not None else round(width / 40),
        shading=shading_name(trace, subject, "views"),
        offers=offers_at(subject, trace.step_at(index), side),
    )


def _house_before_or_after(
    subject: Subject, run: Trace, side: int, step: Step, filled: bool, width: float
) -> Element:
    panorama = panorama_at(subject, step.viewpoint, step.heading, run.ablation, 1440, filled, run, step.away)
    figure = draw_panorama(
        panorama,
        width,
        step=forced_there(run, step) if side else step,
        colour=colours.RUNS[side],
        mentions=mentions(subject, panorama.scene, run.ablation.text or subject.episode.instruction),
        most_labels=0 if side and panorama.photo is not None else 18,
    )
    return stacked([figure, draw_paragraph(panorama.explanation if side else "", width, opacity=0.7)], 0)


def _street_ground(
    folder: DataFolder, episode: Episode, visited: Sequence[str], aspect: float | None
) -> Ground:
    return street_ground(folder.streets, visited)


def _street_surroundings(
    subject: Subject, trace: Trace, side: int, index: int, attention: Floats | None, width: float
) -> Element:
    street = street_view_at(subject, *trace.stand_at(index), trace.ablation)
    step = trace.step_at(index)
    offers = offers_at(subject, step, side)
    return draw_street_view(street, width, step=step, colour=colours.RUNS[side], offers=offers)


def _street_before_or_after(
    subject: Subject, run: Trace, side: int, step: Step, filled: bool, width: float
) -> Element:
    street = street_view_at(subject, step.viewpoint, step.heading, run.ablation)
    return draw_street_view(
        street, width, step=forced_there(run, step) if side else step, colour=colours.RUNS[side]
    )


@dataclass(frozen=True)
class Scenery:
    """How one kind of world is drawn. A side is 0 for the original run, and 1 for the other."""

    ground: Callable[[DataFolder, Episode, Sequence[str], float | None], Ground]
    """What lies under some viewpoints on a map. Given the map's aspect, floors are laid out apart."""
    surroundings: Callable[[Subject, Trace, int, int, Floats | None, float], Element]
    """What a side's run sees at a step's index, shaded by its attention on views."""
    before_or_after: Callable[[Subject, Trace, int, Step, bool, float], Element]
    """A step of the original run under a side's ablation, with masks filled or outlined."""


SCENERIES = {
    "indoor": Scenery(_house_ground, _house_surroundings, _house_before_or_after),
    "street": Scenery(_street_ground, _street_surroundings, _street_before_or_after),
}


def scenery_of(episode: Episode) -> Scenery:
    return SCENERIES[world_of(episode).name]


def _ground(folder: DataFolder, episode: Episode, tracks: Sequence[Track], aspect: float | None) -> Ground:
    return ground_under(
        episode.path, tracks, lambda visited: scenery_of(episode).ground(folder, episode, visited, aspect)
    )


def episode_ground(subject: Subject, tracks: Sequence[Track]) -> Ground:
    return _ground(subject.folder, subject.episode, tracks, None)


def episode_map(subject: Subject, tracks: Sequence[Track], width: float, height: float) -> Element:
    return draw_map(episode_ground(subject, tracks), subject.episode.path, tracks, width, height)


def floors_map(
    folder: DataFolder, episode: Episode, tracks: Sequence[Track], width: float, height: float = 0
) -> Element:
    """A map on which each floor that the paths touch is apart. Without a height, the paths decide it."""
    visited = viewpoints_on(episode.path, tracks)
    tallest = height or min(width * 0.8, 440)
    ground = _ground(folder, episode, tracks, width / tallest)
    return draw_map(
        ground, episode.path, tracks, width, height or snug_height(ground, visited, width, tallest)
    )
