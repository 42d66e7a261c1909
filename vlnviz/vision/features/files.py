"""Reads the field's feature files, TSV and HDF5, with 36 rows for each viewpoint. This needs no torch."""

import base64
import binascii
import math
import mmap
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vlnviz.storage.cache import Stamp, cached, content_key, stamp
from vlnviz.storage.errors import InputError
from vlnviz.world.views import VIEWS

Features = NDArray[np.float32]
Place = tuple[str, str]  # scan, viewpoint

SUFFIXES = (".tsv", ".hdf5", ".h5")
COLUMNS = ("scanId", "viewpointId", "image_w", "image_h", "vfov", "features")  # of a TSV

_LOGITS = (0, 365, 1000)  # columns that may follow the features in HDF5: Places365's or ImageNet's classes
_ROW_START = re.compile(rb"(?:\xef\xbb\xbf)?([\w-]{1,100})\t([\w-]{1,100})\t(?:[\w.]{1,20}\t){3}")
_BLANK = re.compile(rb"\s*")


def start_digest(path: Path) -> str:
    with path.open("rb") as file:
        return content_key([file.read(2**16)])


def unreadable(path: Path, error: Exception) -> InputError:
    return InputError(f"{path}: is damaged or cut short ({str(error)[:120]}). Download or write it again.")


class FeatureFile(ABC):
    places: dict[Place, Place]
    """Each scan and viewpoint as the file writes them, by their lower case."""

    def __init__(self, path: Path, width: int) -> None:
        self.path, self.width = path, width

    @abstractmethod
    def _rows(self, place: Place) -> Features: ...

    def _list(self, places: Iterable[Place]) -> None:
        self.places = {(scan.lower(), viewpoint.lower()): (scan, viewpoint) for scan, viewpoint in places}
        if not self.places:
            raise InputError(f"{self.path}: holds no viewpoint's features. Download or write it again.")

    def _wrong_width(self, place: str, found: str) -> InputError:
        return InputError(
            f"{self.path}, {place}: holds {found} features, not {VIEWS}×{self.width}. "
            "It comes from another encoder: give the right file."
        )

    def has(self, scan: str, viewpoint: str) -> bool:
        return (scan.lower(), viewpoint.lower()) in self.places

    def spelling(self, scan: str, viewpoint: str) -> Place:
        """As the file writes them, if it has them."""
        return self.places.get((scan.lower(), viewpoint.lower()), (scan, viewpoint))

    def read(self, scan: str, viewpoint: str) -> Features:
        """[36, width]"""
        return self.read_as_stored(scan, viewpoint).astype(np.float32, copy=False)

    def read_as_stored(self, scan: str, viewpoint: str) -> Features:
        """In the file's own precision."""
        if not self.has(scan, viewpoint):
            raise InputError(
                f"{self.path}: lacks viewpoint {viewpoint} of house {scan}. It is cut short or covers other "
                f"houses (it has {len(self.places):,} viewpoints): download or write it again."
            )
        rows = self._rows(self.spelling(scan, viewpoint))
        if not np.isfinite(rows).all():
            raise InputError(f"{self.path}, viewpoint {viewpoint}: holds NaN or infinity. Write it again.")
        return rows


class _Tsv(FeatureFile):
    """Memory-mapped, with an index of its rows in the cache."""

    def __init__(self, file: Stamp, width: int) -> None:
        super().__init__(file.path, width)
        self._length = 4 * math.ceil(VIEWS * width * 4 / 3)  # of a row's features in base64
        with file.path.open("rb") as opened:
            self._text = mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ)
        key = content_key([repr((file.path.resolve(), *file[1:], width)), start_digest(file.path)])
        rows = cached("tsv-index-1", key, list[tuple[str, str, int]], self._index)
        self._starts = {(scan, viewpoint): start for scan, viewpoint, start in rows}
        self._list(self._starts)

    def _index(self) -> list[tuple[str, str, int]]:
        """All rows are equally long, so this jumps from each to the next and reads next to nothing."""
        text, at = self._text, 0
        rows: list[tuple[str, str, int]] = []
        while (at := _BLANK.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            start, place = _ROW_START.match(text, at), f"row {len(rows) + 1}"
            if not start:
                raise InputError(
                    f"{self.path}, {place}: is cut short, or lacks the tab-separated columns "
                    f"{', '.join(COLUMNS)}. Download it again, or write it as UTF-8."
                )
            if start[1].lower() == b"scanid":
                at = start.end() + len("features")
                continue
            at = start.end() + self._length
            if at > len(text) or text[at - 1 : at].isspace() or text[at : at + 1].strip():
                raise self._misfit(place, start.end())
            rows.append((start[1].decode(), start[2].decode(), start.end()))
        return rows

    def _misfit(self, place: str, start: int) -> InputError:
        end = self._text.find(b"\n", start)
        if end < 0 and len(self._text) < start + self._length:
            return InputError(f"{self.path}, {place}: the file is cut short. Download or write it again.")
        values = ((len(self._text) if end < 0 else end) - start) * 3 // 16
        return self._wrong_width(place, f"{VIEWS}×{values / VIEWS:g}")

    def _rows(self, place: Place) -> Features:
        start = self._starts[place]
        try:
            content = base64.b64decode(self._text[start : start + self._length], validate=True)
            return np.frombuffer(content, "<f4").reshape(VIEWS, self.width)
        except (binascii.Error, ValueError) as error:
            raise InputError(
                f"{self.path}, viewpoint {place[1]}: its features are damaged ({error}). "
                "Download or write it again."
            ) from error


class _Hdf5(FeatureFile):
    def __init__(self, path: Path, width: int) -> None:
        import h5py

        super().__init__(path, width)
        self._file = h5py.File(path, "r")
        self._list((name.rpartition("_")[::2]) for name in self._file if "_" in name)
        self._rows(next(iter(self.places.values())))

    def _rows(self, place: Place) -> Features:
        name = "_".join(place)
        try:
            dataset = self._file[name]
            shape = getattr(dataset, "shape", None) or (0,)
            if shape not in [(VIEWS, self.width + logits) for logits in _LOGITS]:
                raise self._wrong_width(f"dataset {name}", "×".join(map(str, shape)))
            rows = dataset[:, : self.width]
            return rows if rows.dtype.kind == "f" else rows.astype(np.float32)
        except (OSError, KeyError, ValueError) as error:
            raise unreadable(self.path, error) from error


@lru_cache(maxsize=32)
def _open(file: Stamp, width: int) -> FeatureFile:
    try:
        return _Tsv(file, width) if file.path.suffix.lower() == ".tsv" else _Hdf5(file.path, width)
    except (OSError, ValueError, RuntimeError) as error:
        raise unreadable(file.path, error) from error


def open_features(path: Path, width: int) -> FeatureFile:
    return _open(stamp(path), width)
