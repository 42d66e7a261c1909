"""A user's data folder: finds files in it, whichever of the usual layouts it has."""

import re
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from vlnviz.datasets.merged_boxes import unpack_boxes
from vlnviz.datasets.scenes import Scene, SceneFiles, index_scenes, read_foreground, read_scene
from vlnviz.storage.cache import Stamp, stamp
from vlnviz.storage.errors import InputError
from vlnviz.storage.memo import kept
from vlnviz.world.house import House, read_house
from vlnviz.world.kinds import world_of_scan
from vlnviz.world.street_graph import StreetGraph, read_street_graph
from vlnviz.world.terrain import Terrain

LAYOUT = {
    "connectivity": ("connectivity",),
    "streets": (
        *("touchdown/graph", "graph", "touchdown/datasets/touchdown/graph", "map2seq/graph"),
        *(f"{name}_{streets}/graph" for name in ("touchdown", "map2seq") for streets in ("unseen", "seen")),
    ),
    "street-photos": ("touchdown/panoramas",),
    "street-features": ("touchdown/features", "touchdown/datasets/touchdown/features"),
    "captions": ("captions", "img_features/r2r_blip_DETR_vis2text"),
    "foreground": ("REVERIE/BBox", "tasks/REVERIE/data/BBox", "BBox"),
    "objects": ("objects",),
    "labels": ("labels",),
    "photos": ("v1/scans", "data/v1/scans"),
    "features": ("img_features", "R2R/features", "rxr/data/img_features"),
    "encoders": ("encoders",),
    "checkpoints": ("checkpoints",),
    "vocab": ("vocab",),
    "results": ("results",),
    "stanza": ("stanza",),
}
"""Where each kind of file may lie: our own place first, then the simulator's, Diagnose_VLN's and VELMA's."""

OWN_FOLDER = "DIR"
"""Stands for a data folder that the user has yet to make."""

Kind = str | tuple[str, ...]
"""A key of `LAYOUT`, or a dataset's own places."""

_NESTED_ROOTS = (
    "",
    "data_processing/Matterport3DSimulator",
    "r2r",
    "r2r/data",
    "touchdown/model/VLN-Transformer",
    "datasets",  # of DUET, HAMT and VELMA
    "datasets/R2R",
)


def places_of(kind: Kind) -> tuple[str, ...]:
    return LAYOUT[kind] if isinstance(kind, str) else kind


class DataFolder:
    """`stand_in` says what made-up data this is, if it is. `prepare(scan, viewpoint)` writes a viewpoint's
    photo and boxes just before they are read, for folders that are rendered on demand."""

    def __init__(
        self, root: Path | str, stand_in: str = "", prepare: Callable[[str, str], None] | None = None
    ) -> None:
        self.root = Path(root).expanduser()
        if not self.root.is_dir():
            raise InputError(
                f"{self.root}: no such folder. Give --data the folder that holds connectivity/ and R2R/."
            )
        self.stand_in = stand_in
        self._prepare = prepare
        self._listings: dict[Path, dict[str, Path]] = {}
        self._read: dict[Path, Stamp] = {}

    def __reduce__(self) -> tuple[type["DataFolder"], tuple[object, ...]]:
        return DataFolder, (self.root, self.stand_in, self._prepare)

    def _child(self, parent: Path, name: str) -> Path | None:
        """`name` in any letter case, gzipped or not."""
        for exact in (parent / name, parent / f"{name}.gz"):
            if exact.exists():
                return exact
        if parent not in self._listings:
            children = parent.iterdir() if parent.is_dir() else ()
            self._listings[parent] = {child.name.lower().removesuffix(".gz"): child for child in children}
        return self._listings[parent].get(name.lower())

    def _descend(self, start: Path, relative: str) -> Path | None:
        found: Path | None = start
        for name in Path(relative).parts:
            found = found and self._child(found, name)
        return found

    @cached_property
    def _roots(self) -> list[Path]:
        return [root for nested in _NESTED_ROOTS if (root := self._descend(self.root, nested))]

    def folders(self, kind: Kind) -> list[Path]:
        """The folders of a kind that exist."""
        found = (self._descend(root, place) for root in self._roots for place in places_of(kind))
        held = list(dict.fromkeys(folder for folder in found if folder and folder.is_dir()))
        return self._unpacked_boxes if kind == "foreground" and not held else held

    @cached_property
    def _unpacked_boxes(self) -> list[Path]:
        merged = self.find(("REVERIE/annotations", "annotations", "REVERIE"), "BBoxes.json")
        return [unpack_boxes(merged)] if merged else []

    def find(self, kind: Kind, name: str) -> Path | None:
        found = (self._descend(folder, name) for folder in self.folders(kind))
        path = next(filter(None, found), None)
        return path and self.watched(path)

    def watched(self, path: Path) -> Path:
        """Notes how a file is as it is about to be read, so that `has_changed` can tell."""
        if path not in self._read and path.is_file():
            self._read[path] = stamp(path)
        return path

    def has_changed(self) -> bool:
        """Whether a file that was read is now otherwise. What is kept of it then needs a new `DataFolder`."""
        try:
            return any(stamp(path) != read for path, read in list(self._read.items()))
        except OSError:
            return True

    def place(self, kind: Kind, name: str = "") -> Path:
        """Where to tell users to put a file. Made-up data lies in the cache, which is no place for theirs."""
        return (Path(OWN_FOLDER) if self.stand_in else self.root) / places_of(kind)[0] / name

    def require(self, kind: str, name: str) -> Path:
        if found := self.find(kind, name):
            return found
        raise InputError(
            f"{self.root / LAYOUT[kind][0] / name}: not found. `vlnviz doctor` says how to get it."
        )

    def matches(self, kind: Kind, pattern: str) -> dict[str, Path]:
        """The files of a kind whose names match a regular expression, by the pattern's one group."""
        named = re.compile(pattern + r"(?:\.gz)?", re.IGNORECASE)
        files = (file for folder in reversed(self.folders(kind)) for file in sorted(folder.iterdir()))
        return {match[1]: file for file in files if (match := named.fullmatch(file.name))}

    @property
    def notes(self) -> list[str]:
        """The sentence that names made-up data, if this is any."""
        return [f"Data: {self.stand_in}."] if self.stand_in else []

    @property
    def renders_on_demand(self) -> bool:
        return self._prepare is not None

    def prepare(self, scan: str, viewpoint: str) -> None:
        if self._prepare:
            self._prepare(scan, viewpoint)

    @kept(1024)
    def house(self, scan: str) -> House:
        if not re.fullmatch(r"[\w-]{1,100}", scan):
            raise InputError(f"{scan[:80]!r} is no house name. Use letters, digits, - and _ alone.")
        return read_house(self.require("connectivity", f"{scan}_connectivity.json"), scan)

    @cached_property
    def streets(self) -> StreetGraph:
        return read_street_graph(self.require("streets", "nodes.txt"), self.require("streets", "links.txt"))

    @kept(256)
    def terrain(self, scan: str) -> Terrain:
        return world_of_scan(scan).terrain(self, scan)

    @kept(2**14)
    def near_objects(self, scan: str, viewpoint: str) -> dict[str, str] | None:
        """The names of those within 3 m, by id; None without their file. Quicker than a whole `scene`."""
        file = self.find("foreground", f"{scan}_{viewpoint}.json")
        return {thing.id: thing.name for thing in read_foreground(file)} if file else None

    def _scene_files(self, scan: str, viewpoints: tuple[str, ...]) -> list[SceneFiles]:
        def box_files(kind: str) -> list[Path | None]:
            folders = self.folders(kind)
            found = (
                next(filter(None, (self._child(folder, f"{scan}_{at}.json") for folder in folders)), None)
                for at in viewpoints
            )
            return [path and self.watched(path) for path in found]

        return list(map(SceneFiles, viewpoints, box_files("foreground"), box_files("objects")))

    @kept(128)
    def _scene_index(self, scan: str) -> Callable[[str], Scene] | None:
        captions = self.find("captions", f"{scan}.json")
        if captions is None:
            return None
        return index_scenes(captions, self._scene_files(scan, self.house(scan).viewpoints))

    @kept(4096)
    def scene(self, scan: str, viewpoint: str) -> Scene:
        """The objects and captions at a viewpoint. Both are empty where the folder has none."""
        if indexed := self._scene_index(scan):
            return indexed(viewpoint)
        self.prepare(scan, viewpoint)
        return read_scene(self._scene_files(scan, (viewpoint,))[0], None)
