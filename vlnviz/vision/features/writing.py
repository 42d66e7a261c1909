"""Writes feature files with a record of what made them, and reads that record back."""

import base64
import math
import shutil
from collections.abc import Iterable
from pathlib import Path

import msgspec
import numpy as np
from rich.filesize import decimal

from vlnviz.storage.errors import InputError
from vlnviz.storage.files import atomic_path, check_version, conform, read_json, write_json
from vlnviz.vision.features.files import Features, Place, start_digest, unreadable
from vlnviz.vision.features.layout import FileLayout, is_tsv
from vlnviz.world.views import VIEWS

FORMAT_VERSION = 1
_ATTRIBUTE = "vlnviz."
_PLAIN = FileLayout()
_BYTES_BESIDE_TSV, _BYTES_BESIDE_HDF5 = 100, 1000  # of a viewpoint, for its name and attributes


class Origin(msgspec.Struct, frozen=True):
    """What made a file that vlnviz wrote. Published files have no such record."""

    encoder: str
    fingerprint: str  # of the weights and the precision; empty if the rows came from a published file
    version: int = FORMAT_VERSION


class _Sidecar(Origin, frozen=True):
    describes: str = ""  # a digest of the TSV's start, so that the record lapses if that is replaced


def _sidecar(path: Path) -> Path:
    return path.with_name(f"{path.name}.vlnviz.json")


def read_origin(path: Path) -> Origin | None:
    try:
        if is_tsv(path):
            if not _sidecar(path).exists():
                return None
            record = read_json(_sidecar(path), _Sidecar)
            check_version(_sidecar(path), record.version, FORMAT_VERSION)
            current = record.describes == start_digest(path)
            return Origin(record.encoder, record.fingerprint) if current else None
        import h5py

        with h5py.File(path, "r") as file:
            fields = {
                name.removeprefix(_ATTRIBUTE): str(file.attrs[name])
                for name in file.attrs
                if name.startswith(_ATTRIBUTE)
            }
    except OSError as error:
        raise unreadable(path, error) from error
    if not fields:
        return None
    check_version(path, fields.get("version"), FORMAT_VERSION)
    return conform(fields, Origin, path)


def check_room(path: Path, viewpoints: int, width: int, layout: FileLayout = _PLAIN) -> str:
    """Says how much disk a file will need, and refuses if that is not free."""
    raw = VIEWS * width * np.dtype(layout.dtype).itemsize
    each = 4 * math.ceil(raw / 3) + _BYTES_BESIDE_TSV if is_tsv(path) else raw + _BYTES_BESIDE_HDF5
    needed = viewpoints * each
    need = f"{path.name} needs {decimal(needed)} of disk for {viewpoints:,} viewpoints"
    folder = next(it for it in path.absolute().parents if it.exists())
    if (free := shutil.disk_usage(folder).free) < needed:
        raise InputError(
            f"{need}, and {folder} has {decimal(free)} free. Free some space, or use another disk."
        )
    return f"{need}."


def write_features(
    path: Path, rows: Iterable[tuple[Place, Features]], origin: Origin | None, layout: FileLayout = _PLAIN
) -> None:
    """Writes a viewpoint at a time, with a record of any `origin`. A failure keeps the old file."""
    with atomic_path(path) as scratch:
        if not is_tsv(path):
            _write_hdf5(scratch, rows, layout, origin)
            return
        _write_tsv(scratch, rows, layout)
        if origin:
            record = _Sidecar(origin.encoder, origin.fingerprint, describes=start_digest(scratch))
            write_json(_sidecar(path), record)


def _write_tsv(path: Path, rows: Iterable[tuple[Place, Features]], layout: FileLayout) -> None:
    with path.open("wb") as file:
        file.write(layout.header)
        for (scan, viewpoint), features in rows:
            encoded = base64.b64encode(features.astype(layout.dtype).tobytes())
            file.write(b"\t".join([scan.encode(), viewpoint.encode(), layout.camera, encoded]) + b"\n")


def _write_hdf5(
    path: Path, rows: Iterable[tuple[Place, Features]], layout: FileLayout, origin: Origin | None
) -> None:
    import h5py

    record = msgspec.structs.asdict(origin) if origin else {}
    # Through a Python file, so that a full disk raises an ordinary OSError.
    with path.open("w+b") as opened, h5py.File(opened, "w") as file:
        for name, value in layout.file_attributes.items():
            if not name.startswith(_ATTRIBUTE):  # another file's record is not true of this one
                file.attrs[name] = value
        file.attrs.update({_ATTRIBUTE + name: value for name, value in record.items()})
        for place, features in rows:
            dataset = file.create_dataset("_".join(place), data=features.astype(layout.dtype))
            dataset.attrs.update(layout.attributes(place))
