"""Writes feature files with a record of what made them, and reads that record back."""

import base64
import math
from collections.abc import Iterable
from pathlib import Path

import msgspec

from vlnviz.storage.files import atomic_path, check_version, conform, read_json, write_json
from vlnviz.vision.features.files import Features, Place, start_digest, unreadable
from vlnviz.world.views import HEIGHT, VERTICAL_FIELD, WIDTH

FORMAT_VERSION = 1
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


def read_origin(path: Path) -> Origin | None:
    try:
        if path.suffix.lower() == ".tsv":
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


def write_features(path: Path, rows: Iterable[tuple[Place, Features]], origin: Origin) -> None:
    """Writes the format that the suffix names, a viewpoint at a time. A failure keeps the old file."""
    with atomic_path(path) as scratch:
        if path.suffix.lower() == ".tsv":
            _write_tsv(scratch, rows)
            record = _Sidecar(origin.encoder, origin.fingerprint, describes=start_digest(scratch))
            write_json(_sidecar(path), record)
        else:
            _write_hdf5(scratch, rows, origin)


def _write_tsv(path: Path, rows: Iterable[tuple[Place, Features]]) -> None:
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
