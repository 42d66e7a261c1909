"""How a feature file is laid out, so that another can be written that the same loader reads."""

import base64
import binascii
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from vlnviz.storage.errors import InputError
from vlnviz.vision.features.files import COLUMNS, SUFFIXES, Place, unreadable
from vlnviz.world.views import HEIGHT, VERTICAL_FIELD, VIEWS, WIDTH

_LONGEST_LINE = 2**24


@dataclass(frozen=True, kw_only=True)
class FileLayout:
    """By default, that of the files which `vlnviz features` writes."""

    dtype: str = "<f4"
    header: bytes = b""  # a TSV's line of column names, if it has one
    camera: bytes = f"{WIDTH}\t{HEIGHT}\t{math.degrees(VERTICAL_FIELD):.0f}".encode()
    file_attributes: dict[str, Any] = field(default_factory=dict)
    first_place: Place = ("", "")
    first_attributes: dict[str, Any] = field(default_factory=dict)  # of that place's HDF5 dataset

    def attributes(self, place: Place) -> dict[str, Any]:
        """Those of the first dataset, naming this house and viewpoint wherever they name the first."""
        names: dict[str | bytes, str | bytes] = {}
        for first, this in zip(self.first_place, place, strict=True):
            names |= {first: this, first.encode(): this.encode()}
        return {
            key: names.get(value, value) if isinstance(value, str | bytes) else value
            for key, value in self.first_attributes.items()
        }


def is_tsv(path: Path) -> bool:
    return path.suffix.lower() == ".tsv"


def read_layout(path: Path) -> tuple[int, FileLayout]:
    """The width of its rows, with any logits, and its layout. Both are those of its first viewpoint."""
    if not path.is_file():
        raise InputError(f"{path}: no such file. Give the feature file that your program reads.")
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(
            f"{path}: is no feature file that vlnviz reads. Give an unpacked .tsv or .hdf5 file."
        )
    try:
        return _tsv_layout(path) if is_tsv(path) else _hdf5_layout(path)
    except (OSError, RuntimeError) as error:
        raise unreadable(path, error) from error


def _tsv_layout(path: Path) -> tuple[int, FileLayout]:
    with path.open("rb") as file:
        raw = iter(lambda: file.readline(_LONGEST_LINE), b"")
        lines = filter(bytes.strip, (line.removeprefix(b"\xef\xbb\xbf") for line in raw))
        header, row = b"", next(lines, b"")
        if row.lower().startswith(b"scanid\t"):
            header, row = row, next(lines, b"")
    columns = row.strip().split(b"\t")
    try:
        width, rest = divmod(len(base64.b64decode(columns[-1], validate=True)), VIEWS * 4)
    except binascii.Error:
        width = rest = 0
    if len(columns) != len(COLUMNS) or rest or not width:
        raise InputError(
            f"{path}, row 1: is cut short, or has other columns than {', '.join(COLUMNS)}, the last being "
            f"base64 of {VIEWS} rows of float32. Give such a file, or one in HDF5."
        )
    return width, FileLayout(header=header, camera=b"\t".join(columns[2:5]))


def _hdf5_layout(path: Path) -> tuple[int, FileLayout]:
    import h5py

    with h5py.File(path, "r") as file:
        name = next((name for name in file if "_" in name), "")
        dataset = file[name] if name else None
        shape = getattr(dataset, "shape", None) or [0]
        if dataset is None or len(shape) != 2 or shape[0] != VIEWS or dataset.dtype.kind != "f":
            raise InputError(
                f"{path}: {name or 'its content'} is not {VIEWS} rows of floats under the name "
                "<scan>_<viewpoint>. Give a file with one such dataset for each viewpoint."
            )
        return shape[1], FileLayout(
            dtype=dataset.dtype.str,
            file_attributes=dict(file.attrs),
            first_place=name.rpartition("_")[::2],
            first_attributes=dict(dataset.attrs),
        )
