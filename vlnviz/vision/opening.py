"""What each name in an agent's `Traits.sees` stands for. Only opening views needs torch."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple, Protocol

from vlnviz.ablations.setting import Setting
from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.cache import content_key
from vlnviz.storage.errors import InputError
from vlnviz.vision.encoders import get_encoder
from vlnviz.vision.features.availability import chosen_file, why_no_features
from vlnviz.vision.skybox import find_skybox
from vlnviz.vision.street.photos import RESNET18_MAPS, why_no_maps

if TYPE_CHECKING:
    import torch

    from vlnviz.vision.features.views import FileViews
    from vlnviz.vision.photo_views import PhotoViews
    from vlnviz.vision.sources import Views

CAPTIONS, BOXES, JUNCTIONS = "captions", "boxes", "junctions"
ON_REQUEST, AS_TEXT, AS_IMAGES = "what it asks for", "text", "images"
PHOTOS_IN_A_FILE = "photos in a feature file"
"""What an outside program sees whose features vlnviz encodes. No agent opens these views."""


class Reader(Protocol):
    """An agent with word vectors, which views made of words borrow."""

    @property
    def vocabulary(self) -> Sequence[str]: ...

    @property
    def word_embedding(self) -> "torch.nn.Embedding": ...


class _Source(NamedTuple):
    open: Callable[[DataFolder, "torch.device", Reader | None], "Views"]
    why_not: Callable[[DataFolder], str] = lambda _: ""
    masking: int = 0
    """Raise this when the settings that mask objects come to do something else to these views."""
    imagery: Callable[[DataFolder, Sequence[str]], str] = lambda folder, scans: ""


def _open_words(kind: str, folder: DataFolder, _: "torch.device", reader: Reader | None) -> "Views":
    if reader is None:
        raise InputError("Views made of words need an agent's own word vectors. Let it see an encoder.")
    views: Views = resolve_name(kind)(folder, reader.vocabulary, reader.word_embedding)
    return views


def _why_no_captions(folder: DataFolder) -> str:
    return "" if folder.folders("captions") else "Needs R2R's caption views: run `vlnviz fetch captions`."


def _on_request(description: str, has_pixels: bool = True) -> _Source:
    return _Source(lambda *_: resolve_name("vlnviz.vision.surroundings:OnRequest")(description, has_pixels))


def _street_poses_digest(folder: DataFolder, _: Sequence[str]) -> str:
    graph = folder.streets
    # In whole hundredths, since the last digits of a position depend on the machine.
    return content_key((100 * it).round().astype("<i8").tobytes() for it in (graph.yaws, graph.positions))


def _encoded_photos_digest(encoder: str, folder: DataFolder, scans: Sequence[str]) -> str:
    """Empty where no photo is read."""
    if folder.renders_on_demand or chosen_file(folder, get_encoder(encoder)):
        return ""
    return _photos_digest(folder, scans)


def _photos_digest(folder: DataFolder, scans: Sequence[str]) -> str:
    """Empty on the demo, whose photos follow from its version."""
    if folder.renders_on_demand:
        return ""
    keys = []
    for scan in scans:
        for viewpoint in folder.house(scan).viewpoints:
            with suppress(InputError):  # a walk that comes there will say what is missing
                keys.append(find_skybox(folder, scan, viewpoint).key())
    return content_key(keys)


_SOURCES = {
    ON_REQUEST: _on_request("whichever of the views' captions, boxes, photos and features it asks for"),
    AS_TEXT: _on_request(
        "the views as text (captions, object labels or junctions), a stand-in for pixels", False
    ),
    AS_IMAGES: _on_request("photos of the views, with the masks drawn in"),
    CAPTIONS: _Source(partial(_open_words, "vlnviz.vision.captions:CaptionViews"), _why_no_captions, 1),
    BOXES: _Source(partial(_open_words, "vlnviz.vision.box_views:BoxViews"), _why_no_captions),
    JUNCTIONS: _Source(
        lambda folder, device, _: resolve_name("vlnviz.vision.street.junctions:JunctionViews")(
            folder.streets, device
        ),
        imagery=_street_poses_digest,
    ),
    RESNET18_MAPS.name: _Source(
        lambda folder, device, _: resolve_name("vlnviz.vision.street.maps:MapViews")(folder, device),
        why_no_maps,
    ),
}


def _source(name: str) -> _Source:
    """Any other name is an encoder's."""
    return _SOURCES.get(name) or _Source(
        lambda folder, device, _: open_encoded_views(folder, name, device),
        lambda folder: why_no_features(folder, name),
        imagery=partial(_encoded_photos_digest, name),
    )


def open_views(
    folder: DataFolder, name: str, device: "torch.device", reader: Reader | None = None
) -> "Views":
    return _source(name).open(folder, device, reader)


def why_no_views(folder: DataFolder, name: str) -> str:
    """Empty if they can be opened here; otherwise the cause and its fix."""
    return _source(name).why_not(folder)


def imagery_digest(folder: DataFolder, name: str, scans: Sequence[str]) -> str:
    """A digest of the photos or panorama poses that these views are made from, if they are."""
    imagery = _photos_digest if name == PHOTOS_IN_A_FILE else _source(name).imagery
    return imagery(folder, scans)


def method_version(name: str, setting: Setting) -> int:
    """Of what a setting does to these views. It is 0 where that has never changed."""
    return _source(name).masking if setting.boxes else 0


def open_encoded_views(folder: DataFolder, name: str, device: "torch.device") -> "FileViews | PhotoViews":
    """One source for every setting, so that a comparison never mixes two."""
    from vlnviz.vision.features.views import FileViews
    from vlnviz.vision.photo_views import PhotoViews

    encoder = get_encoder(name)
    if path := chosen_file(folder, encoder):
        return FileViews(folder, encoder, path, device)
    return PhotoViews(folder, encoder, device)
