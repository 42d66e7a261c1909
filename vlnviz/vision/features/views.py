"""Views read from feature files: one of unchanged views, and one beside it for each setting."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path

import torch
from torch import Tensor

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.registry import IN_FEATURE_FILES, VISUAL_SETTINGS
from vlnviz.ablations.setting import VANILLA, ViewEdit
from vlnviz.ablations.visual import NO_EDIT, ViewPlan
from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.cache import content_key, stamp
from vlnviz.storage.errors import InputError
from vlnviz.vision.encoders import Encoder
from vlnviz.vision.features.availability import cannot_encode, find_feature_file, name_ending, object_file
from vlnviz.vision.features.choices import PRECISIONS
from vlnviz.vision.features.files import FeatureFile, open_features
from vlnviz.vision.features.objects import ObjectFile
from vlnviz.vision.features.writing import Origin, read_origin
from vlnviz.vision.photo_views import MEMORY_BYTES, PhotoViews
from vlnviz.vision.sources import Look, Objects, Views, rearrange
from vlnviz.world.views import VIEWS


class FileViews(Views):
    """Photos fill in what the files lack only if the file's record shows that it came from the very same
    encoder. Otherwise the gap between two encoders would pass for the setting's effect."""

    def __init__(
        self,
        folder: DataFolder,
        encoder: Encoder,
        path: Path,
        device: torch.device,
        memory: int = MEMORY_BYTES,
    ) -> None:
        self._memory = memory
        self.encoder, self._folder, self._device = encoder, folder, device
        self.origin = self._origin_of(path)
        self.unchanged = open_features(path, encoder.width)
        self.description = f"features from {path.name}, encoded by {encoder.title}"
        if not self.origin.fingerprint:
            self.description += ", and its ablated files, whose masks may differ from those drawn here"
        objects = object_file(folder, encoder)
        self._objects = ObjectFile(objects, encoder.objects) if objects and encoder.objects else None
        self.description += f", and objects from {objects.name}" if objects else ""
        self._nothing = torch.zeros(VIEWS, encoder.width, device=device)
        self.file_for = lru_cache(maxsize=1024)(self._file_for)
        self._read = lru_cache(maxsize=memory // (VIEWS * encoder.width * 4))(self._load)

    def _load(self, file: FeatureFile, scan: str, viewpoint: str) -> Tensor:
        return torch.tensor(file.read(scan, viewpoint), dtype=torch.float32, device=self._device)

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever a feature file beside this one does."""
        files = [file for file in sorted(self.unchanged.path.parent.iterdir()) if file.is_file()]
        files += [self._objects.path] if self._objects else []
        return content_key(
            [self.unchanged.path.name, *(repr((file.name, *stamp(file)[1:])) for file in files)]
        )

    def _origin_of(self, path: Path) -> Origin:
        origin = read_origin(path) or Origin(self.encoder.name, "")
        if origin.encoder != self.encoder.name:
            raise InputError(
                f"{path}: was encoded by {origin.encoder[:80]}, not {self.encoder.name}. "
                f"Write it with `vlnviz features --encoder {self.encoder.name}`."
            )
        return origin

    @cached_property
    def _same_photos(self) -> PhotoViews | None:
        if not self.origin.fingerprint or cannot_encode(self._folder, self.encoder):
            return None
        either = (
            PhotoViews(self._folder, self.encoder, self._device, precision=bits, memory=self._memory)
            for bits in PRECISIONS
        )
        return next((photos for photos in either if photos.fingerprint == self.origin.fingerprint), None)

    def _file_for(self, ablation: Ablation) -> FeatureFile | None:
        """The file that holds an ablation's views but for the blank ones, or None if photos must."""
        setting = Ablation(vision=ablation.vision, rate=ablation.rate, seed=ablation.seed)
        if ablation.masked_objects:
            return self._fall_back("has no views with chosen objects masked")
        kind = VISUAL_SETTINGS[setting.vision]
        if kind.only_blanks or not setting.rate:
            return self.unchanged
        if not kind.authors_name:
            cause = "depends on the instruction" if kind.needs_tagger else "no feature file holds"
            return self._fall_back(f"has no views for {setting.vision}, which {cause}")
        if round(setting.rate, 2) != setting.rate:
            return self._fall_back(f"has no file for rate {setting.rate}: file names hold two decimals")
        alike = [setting] if setting.is_random else [setting, replace(setting, seed=0)]
        found = (find_feature_file(self._folder, self.encoder, name_ending(each)) for each in alike)
        path = next(filter(None, found), None)
        if path is None:
            return self._fall_back(f"has no {self.encoder.stem}{name_ending(setting)}.tsv beside it")
        if self._origin_of(path) != self.origin:
            raise InputError(
                f"{path}: is not known to come from the same weights and precision as "
                f"{self.unchanged.path.name}. Use two published files, or write both with `vlnviz features`."
            )
        return open_features(path, self.encoder.width)

    def _fall_back(self, lack: str) -> FeatureFile | None:
        if self._same_photos:
            return None
        fix = (
            cannot_encode(self._folder, self.encoder)
            or "Set VLNVIZ_FEATURES=photos to encode all views anew."
        )
        raise InputError(f"{self.unchanged.path}: {lack}, and one comparison never mixes two sources. {fix}")

    def holds(self, ablation: Ablation) -> bool:
        """Whether files alone serve an ablation, which then needs no boxes. Refuses if nothing does."""
        return self.file_for(ablation) is not None

    def _blanks(self, look: Look) -> ViewEdit:
        """A setting's file has its masks and flips applied already."""
        ablation = look.plan.ablation
        if not ablation.edits_views:
            return NO_EDIT
        plan = ViewPlan(
            replace(ablation, vision=VANILLA) if ablation.vision in IN_FEATURE_FILES else ablation
        )
        return look._replace(plan=plan).edit(self._folder)

    def objects(self, looks: Iterable[Look]) -> Objects | None:
        if not self._objects:
            return None
        looks = list(looks)
        edits = [look.plan.edit(self._folder, look.scan, look.viewpoint) for look in looks]
        return self._objects.look(looks, edits, self._device)

    def look(self, looks: Sequence[Look]) -> Tensor:
        panoramas, edits, unfiled = [self._nothing] * len(looks), [NO_EDIT] * len(looks), []
        ablation, file = None, None
        for row, look in enumerate(looks):
            if look.plan.ablation is not ablation:  # a batch mostly shares one, and hashing it takes a while
                file = self.file_for(ablation := look.plan.ablation)
            if file and (not self._same_photos or file.has(look.scan, look.viewpoint)):
                panoramas[row], edits[row] = self._read(file, look.scan, look.viewpoint), self._blanks(look)
            else:
                unfiled.append(row)
        features = rearrange(torch.stack(panoramas), edits)
        if unfiled and self._same_photos:
            features[unfiled] = self._same_photos.look([looks[row] for row in unfiled])
        return features
