"""Gathers what the panorama and the map of the selected episode are drawn from."""

from collections.abc import Sequence
from functools import lru_cache
from xml.etree.ElementTree import Element

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.text import words_of_objects
from vlnviz.ablations.visual import ViewEdit, plan_views
from vlnviz.datasets.nouns import concept, head_concept
from vlnviz.datasets.scenes import Scene
from vlnviz.figures.ground import indoor_ground
from vlnviz.figures.map import Track, draw_map
from vlnviz.figures.panorama import Panorama
from vlnviz.figures.street_ground import street_ground
from vlnviz.ui.explorer import Explorer
from vlnviz.vision.photos import has_photos, panorama_image

_photo = lru_cache(maxsize=64)(panorama_image)


def view_edit(view: Explorer, viewpoint: str, ablation: Ablation) -> ViewEdit:
    plan = plan_views(ablation.text or view.episode.instruction, ablation, view.lab.tagger)
    return plan.edit(view.folder, view.episode.scan, viewpoint)


def panorama_at(
    view: Explorer, viewpoint: str, heading: float, ablation: Ablation, pixels: int = 1152
) -> Panorama:
    folder, scan, edit = view.folder, view.episode.scan, view_edit(view, viewpoint, ablation)
    photo = _photo(folder, scan, viewpoint, edit, pixels) if has_photos(folder, scan) else None
    return Panorama(folder.scene(scan, viewpoint), heading, edit, photo)


def mentions(view: Explorer, scene: Scene, instruction: str) -> dict[str, list[str]]:
    """The instruction's words that name each object."""
    words = dict.fromkeys(words_of_objects(instruction, view.lab.tagger))
    return {thing.id: [w for w in words if concept(w) == head_concept(thing.name)] for thing in scene.objects}


def episode_map(view: Explorer, tracks: Sequence[Track], width: float, height: float) -> Element:
    episode = view.episode
    visited = [*episode.path, *(at for track in tracks for at in track.path)]
    if view.dataset.world == "street":
        ground = street_ground(view.folder.streets, visited)
    else:
        ground = indoor_ground(view.folder.house(episode.scan), visited)
    return draw_map(ground, episode.path, tracks, width, height)
