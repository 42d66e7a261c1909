"""The field's feature files, TSV and HDF5, with 36 rows for each viewpoint. Reading them needs no torch."""

import base64
import binascii
import math
import mmap
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from vlnviz.storage.cache import cached, content_key
from vlnviz.storage.errors import InputError
from vlnviz.storage.files import atomic_path, check_version, conform, read_json, write_json
from vlnviz.vision.skybox import Stamp, stamp
from vlnviz.world.views import HEIGHT, VERTICAL_FIELD, VIEWS, WIDTH

Features = NDArray[np.float32]
Place = tuple[str, str]  # scan, viewpoint

SUFFIXES = (".tsv", ".hdf5", ".h5")
FORMAT_VERSION = 1

_LOGITS = (0, 365, 1000)  # columns that may follow the features in HDF5: Places365's or ImageNet's classes
_COLUMNS = "scanId, viewpointId, image_w, image_h, vfov, features"
_ROW_START = re.compile(rb"(?:\xef\xbb\xbf)?([\w-]{1,100})\t([\w-]{1,100})\t(?:[\w.]{1,20}\t){3}")
_BLANK = re.compile(rb"\s*")
_ATTRIBUTE = "vlnviz."


class Origin(msgspec.Struct, frozen=True):
    """What made a file that vlnviz wrote. Published files have no such record."""

    encoder: str
    fingerprint: str  # of the weights and the precision; empty if the rows came from a published file
    version: int = FORMAT_VERSION


class _Sidecar(Origin, frozen=True):
    describes: str = ""  # a digest of the TSV's start, so that the record lapses if that is replaced


def _sidecar(path: Path) -> Path:
    return path.with_name(f"{path.name}.vlnviz.json")


def _start_digest(path: Path) -> str:
    with path.open("rb") as file:
        return content_key([file.read(2**16)])


def read_origin(path: Path) -> Origin | None:
    try:
        if path.suffix.lower() == ".tsv":
            if not _sidecar(path).exists():
                return None
            record = read_json(_sidecar(path), _Sidecar)
            check_version(_sidecar(path), record.version, FORMAT_VERSION)
            current = record.describes == _start_digest(path)
            return Origin(record.encoder, record.fingerprint) if current else None
        import h5py

        with h5py.File(path, "r") as file:
            fields = {
                name.removeprefix(_ATTRIBUTE): str(file.attrs[name])
                for name in file.attrs
                if name.startswith(_ATTRIBUTE)
            }
    except OSError as error:
        raise _unreadable(path, error) from error
    if not fields:
        return None
    check_version(path, fields.get("version"), FORMAT_VERSION)
    return conform(fields, Origin, path)


def _unreadable(path: Path, error: Exception) -> InputError:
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

    def read(self, scan: str, viewpoint: str) -> Features:
        """[36, width]"""
        if not self.has(scan, viewpoint):
            raise InputError(
                f"{self.path}: lacks viewpoint {viewpoint} of house {scan}. It is cut short or covers other "
                f"houses (it has {len(self.places):,} viewpoints): download or write it again."
            )
        rows = self._rows(self.places[scan.lower(), viewpoint.lower()])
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
        key = content_key([repr((file.path.resolve(), *file[1:], width)), _start_digest(file.path)])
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
                    f"{self.path}, {place}: is cut short, or lacks the tab-separated columns {_COLUMNS}. "
                    "Download or write it again."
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
            return dataset[:, : self.width].astype(np.float32)
        except (OSError, KeyError, ValueError) as error:
            raise _unreadable(self.path, error) from error


@lru_cache(maxsize=32)
def _open(file: Stamp, width: int) -> FeatureFile:
    try:
        return _Tsv(file, width) if file.path.suffix.lower() == ".tsv" else _Hdf5(file.path, width)
    except (OSError, ValueError, RuntimeError) as error:
        raise _unreadable(file.path, error) from error


def open_features(path: Path, width: int) -> FeatureFile:
    return _open(stamp(path), width)


def write_features(path: Path, rows: Iterable[tuple[Place, Features]], origin: Origin) -> None:
    """Writes the format that the suffix names, a viewpoint at a time. A failure keeps the old file."""
    is_tsv = path.suffix.lower() == ".tsv"
    write: Callable[..., None] = _write_tsv if is_tsv else _write_hdf5
    with atomic_path(path) as scratch:
        write(scratch, rows, origin)
        if is_tsv:
            record = _Sidecar(origin.encoder, origin.fingerprint, describes=_start_digest(scratch))
            write_json(_sidecar(path), record)


def _write_tsv(path: Path, rows: Iterable[tuple[Place, Features]], _: Origin) -> None:
    camera = f"{WIDTH}\t{HEIGHT}\t{math.degrees(VERTICAL_FIELD):.0f}"
    with path.open("wb") as file:
        for (scan, viewpoint), features in rows:
            encoded = base64.b64encode(features.astype("<f4").tobytes())
            file.write(f"{scan}\t{viewpoint}\t{camera}\t".encode() + encoded + b"\n")


def _write_hdf5(path: Path, rows: Iterable[tuple[Place, Features]], origin: Origin) -> None:
    import h5py

    # Through a Python file, so that a full disk raises an ordinary OSError.
    with path.open("w+b") as opened, h5py.File(opened, "w") as file:
        file.attrs.update(
            {_ATTRIBUTE + name: value for name, value in msgspec.structs.asdict(origin).items()}
        )
        for place, features in rows:
            file.create_dataset("_".join(place), data=features)
