"""An outside program's own feature file, written anew for each setting.

Every setting, vanilla too, takes its rows from one source: the photos if there is an encoder, and otherwise
the program's file. The gap between two sources would pass for the setting's effect.
"""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import torch

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.inputs import AblatedEpisodes
from vlnviz.ablations.visual import NO_EDIT, ViewPlan, check_boxes
from vlnviz.datasets.catalogue import dataset_of
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.cache import content_key, digest, stamp
from vlnviz.storage.errors import InputError
from vlnviz.vision.encoders import ENCODERS, Encoder
from vlnviz.vision.features.availability import cannot_encode
from vlnviz.vision.features.closeness import closeness_to_photos
from vlnviz.vision.features.export import streamed_rows, streaming_photos
from vlnviz.vision.features.files import Features, Place, open_features
from vlnviz.vision.features.layout import read_layout
from vlnviz.vision.features.writing import check_room, read_origin, write_features
from vlnviz.vision.opening import PHOTOS_IN_A_FILE
from vlnviz.vision.own_encoders import open_encoder
from vlnviz.vision.photo_views import PhotoViews
from vlnviz.vision.skybox import has_photos
from vlnviz.vision.sources import Look
from vlnviz.world.views import RING

_PER_EPISODE = (
    "Its masks differ from episode to episode, and a feature file has one panorama for each viewpoint. "
    "It needs an agent that vlnviz runs, or a sample with one episode in each house."
)
_PER_HEADING = (
    "Its edits turn with the agent, and a feature file has one panorama for each viewpoint. "
    "It needs an agent that vlnviz runs."
)
_NEEDS_PHOTOS = "It edits pixels, so it needs the photos and the --encoder that made your features."
_FAR = 0.2  # a relative error that neither rounding nor resampling explains
_SECONDS_BETWEEN_REPORTS = 30

_Rows = Iterator[tuple[Place, Features]]


class ProgramFeatures:
    """Stands in for `file`, with its name and layout. Without `photos`, views can only be blanked."""

    def __init__(self, folder: DataFolder, file: Path, photos: PhotoViews | None = None) -> None:
        self.name, self._folder, self._photos = file.name, folder, photos
        self._width, self._layout = read_layout(file)
        self._stamp, self._file = stamp(file), open_features(file, self._width)
        self._classifier: torch.nn.Linear | None = None
        self.sees = ""
        """The kind of views, as a stored run records it."""
        self.description = f"features from {file.name}"
        if photos:
            if problem := cannot_encode(folder, photos.encoder):
                raise InputError(f"{problem} Without --encoder, the settings that need no photos can run.")
            _refuse_known_mismatch(file, photos.encoder)
            self._classifier = self._classifier_for(photos.encoder)
            self.sees = PHOTOS_IN_A_FILE
            self.description = f"{photos.description}, in place of {file.name}{self._likeness(photos)}"

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever the vanilla file would, on the same photos."""
        source = self._photos.fingerprint if self._photos else digest(self._stamp)
        return content_key([self.name, str(self._width), self._layout.dtype, source])

    def why_not(self, ablation: Ablation, episodes: Sequence[Episode]) -> str:
        """Why no file can hold these episodes' views under an ablation, or nothing."""
        dataset, setting = dataset_of(episodes[0]), ablation.visual_setting
        if dataset.graph_twin or not dataset.world_traits.has_view_ring:
            return f"{{features}} is for the viewpoints of houses, which {dataset.title} lacks. Leave it out."
        scans = sorted({episode.scan for episode in episodes})
        if (setting.needs_tagger or setting.needs_target) and len(scans) < len(episodes):
            return _PER_EPISODE
        try:
            places = self._places(scans)
            if self._turns_with_the_agent(ablation, places):
                return _PER_HEADING
            if not self._photos and self._edits_pixels(ablation, places):
                return _NEEDS_PHOTOS
            check_boxes(self._folder, ablation.vision)
        except InputError as error:
            return str(error)
        return ""

    def write(self, ablated: AblatedEpisodes, out: Path, say: Callable[[str], None]) -> None:
        """Writes every viewpoint of the episodes' houses. It holds a few viewpoints at a time."""
        if why := self.why_not(ablated.ablation, ablated.episodes):
            raise InputError(why)
        plans = {it.scan: given.plan for it, given in zip(ablated.episodes, ablated.inputs, strict=True)}
        places = self._places(sorted(plans))
        need = check_room(out, len(places), self._width, self._layout)
        say(f"{need} Each run has such a file, which is deleted when the run ends.")
        rows = self._encoded(self._photos, places, plans) if self._photos else self._copied(places, plans)
        write_features(out, _reported(rows, len(places), say), None, self._layout)

    def _places(self, scans: Sequence[str]) -> list[Place]:
        """A file may leave out viewpoints that no walk reaches, but no house."""
        places: list[Place] = []
        for scan in scans:
            house = [(scan, viewpoint) for viewpoint in self._folder.house(scan).viewpoints]
            if self._photos and not has_photos(self._folder, scan):
                raise InputError(
                    f"House {scan} has no photos: `vlnviz fetch matterport` says how to get them."
                )
            if not self._photos:
                house = [place for place in house if self._file.has(*place)]
            if not house:
                raise InputError(f"{self._file.path}: lacks house {scan}. Give the file for this split.")
            places += house
        return places

    def _turns_with_the_agent(self, ablation: Ablation, places: Sequence[Place]) -> bool:
        plan = ViewPlan(replace(ablation, rate=1))
        # A user's function may turn anywhere. vlnviz's own settings do so everywhere or nowhere.
        tried = places if ablation.visual_setting.is_own else places[:1]
        return any(len({plan.edit(self._folder, *at, facing) for facing in range(RING)}) > 1 for at in tried)

    def _edits_pixels(self, ablation: Ablation, places: Sequence[Place]) -> bool:
        setting = ablation.visual_setting
        if not setting.is_own:
            return bool(ablation.masked_objects) or not setting.only_blanks
        edits = (ViewPlan(ablation).edit(self._folder, *place) for place in places)
        return any(edit._replace(blank=frozenset()) != NO_EDIT for edit in edits)

    def _copied(self, places: Sequence[Place], plans: Mapping[str, ViewPlan]) -> _Rows:
        if not self._file.path.is_file() or stamp(self._file.path) != self._stamp:
            raise InputError(f"{self._file.path}: has changed since vlnviz opened it. Start again.")
        for scan, viewpoint in places:
            features = self._file.read_as_stored(scan, viewpoint).copy()
            features[sorted(plans[scan].edit(self._folder, scan, viewpoint).blank)] = 0
            yield self._file.spelling(scan, viewpoint), features

    def _encoded(self, photos: PhotoViews, places: Sequence[Place], plans: Mapping[str, ViewPlan]) -> _Rows:
        looks = [Look(scan, viewpoint, RING, plans[scan]) for scan, viewpoint in places]
        for place, features in streamed_rows(photos, looks):
            if self._classifier:
                logits = self._classifier(torch.from_numpy(features)).detach().numpy()
                logits[~features.any(axis=1)] = 0  # a blank view is blank throughout
                features = np.hstack([features, logits])
            yield self._file.spelling(*place), features

    def _classifier_for(self, encoder: Encoder) -> torch.nn.Linear | None:
        """The layer that gives the logits after the features, where the file has them."""
        if self._width == encoder.width:
            return None
        classifier = encoder.classifier(self._folder)
        if classifier and self._width == encoder.width + classifier.out_features:
            return classifier
        raise InputError(
            f"{self._file.path}: has {self._width:,} numbers for each view, and {encoder.source} gives "
            f"{encoder.width:,}. Give the encoder that made the file. A function returns any logits too."
        )

    def _likeness(self, photos: PhotoViews) -> str:
        """Says how close the encoder comes to the file, since the agent has learnt on the file's rows."""
        closeness = closeness_to_photos(self._folder, photos, self._file)
        if closeness is None or (error := closeness.relative_error) is None:
            return " (which has none of their houses)"
        doubt = ", so it may never have learnt on this encoder" if error > _FAR else ""
        return f" ({closeness.views} views differ from that file's by {error:.1%}{doubt})"


def open_program_features(
    folder: DataFolder, file: Path, encoder: str, device: torch.device, fresh: bool = False
) -> ProgramFeatures:
    """`encoder` is anything that `--encoder` takes, or nothing."""
    photos = streaming_photos(folder, open_encoder(encoder), device, fresh) if encoder else None
    return ProgramFeatures(folder, file, photos)


def _refuse_known_mismatch(file: Path, encoder: Encoder) -> None:
    """Of vlnviz's own encoders. A user's function may well do what one of them does."""
    origin = read_origin(file)
    named = [name for name, it in ENCODERS.items() if it.published.lower() == file.stem.lower()]
    made_by = [origin.encoder] if origin and origin.encoder in ENCODERS else named
    if encoder.name in ENCODERS and made_by and encoder.name not in made_by:
        raise InputError(
            f"{file}: was encoded by {made_by[0]}, not {encoder.name}. Give the encoder that made the file."
        )


def _reported(rows: _Rows, total: int, say: Callable[[str], None]) -> _Rows:
    """Encoding a split can take hours."""
    last = time.monotonic()
    for done, row in enumerate(rows, start=1):
        yield row
        if time.monotonic() - last > _SECONDS_BETWEEN_REPORTS:
            say(f"Wrote the features of {done:,} of {total:,} viewpoints.")
            last = time.monotonic()
