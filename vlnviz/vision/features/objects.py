"""Features of REVERIE's annotated objects, from DUET's HDF5 file or ScaleVLN's LMDB folder."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from vlnviz.ablations.setting import ViewEdit
from vlnviz.storage.errors import InputError
from vlnviz.vision.encoders import ObjectFeatures
from vlnviz.vision.features.files import unreadable
from vlnviz.vision.sources import Look, Objects
from vlnviz.world.views import RING, TURN, gaps_to_views


class _Record(NamedTuple):
    ids: Sequence[object]
    features: ArrayLike
    directions: ArrayLike  # absolute heading and elevation
    sizes: ArrayLike  # ending in width and height


def _hdf5(path: Path) -> Callable[[str], _Record | None]:
    import h5py

    file = h5py.File(path, "r")

    def read(key: str) -> _Record | None:
        if (rows := file.get(key)) is None:
            return None
        return _Record(rows.attrs["obj_ids"], rows[...], rows.attrs["directions"], rows.attrs["sizes"])

    return read


def _unpacked(value: Any) -> Any:
    """An array as msgpack-numpy writes it. One of Python objects would be a pickle, and is refused."""
    if isinstance(value, list):
        return list(map(_unpacked, value))
    if not isinstance(value, dict):
        return value
    return np.frombuffer(value[b"data"], value[b"type"]).reshape(value.get(b"shape", ()))


def _lmdb(path: Path) -> Callable[[str], _Record | None]:
    try:
        import lmdb
    except ImportError:
        raise InputError(f"{path}: reading it needs `pip install 'vlnviz[scalevln]'`.") from None

    def read(key: str) -> _Record | None:
        try:
            # A process may hold a folder open only once, so no runner keeps it.
            with lmdb.open(str(path), readonly=True, lock=False) as folder, folder.begin() as reading:
                packed = reading.get(key.encode())
        except lmdb.Error as error:
            raise OSError(error) from error
        fields = packed and msgspec.msgpack.decode(packed)
        names = ("obj_ids", "fts", "centers", "bboxes")
        return _Record._make(_unpacked(fields[name]) for name in names) if fields else None

    return read


class ObjectFile:
    def __init__(self, path: Path, kind: ObjectFeatures) -> None:
        self.path, self._kind = path, kind
        try:
            self._record = (_lmdb if path.is_dir() else _hdf5)(path)
        except OSError as error:
            raise unreadable(path, error) from error
        self._read = lru_cache(maxsize=2**12)(self._load)

    def _load(self, key: str) -> tuple[list[str], Tensor]:
        """The ids, and a row for each: heading, elevation, width, height, then the features."""
        most, width = self._kind.most, self._kind.width
        try:
            if not (record := self._record(key)) or not len(record.ids):
                return [], torch.zeros(0, 4 + width)
            features, directions, sizes = (np.asarray(it, np.float32)[:most] for it in record[1:])
            rows = np.hstack([directions, sizes[:, -2:], features[:, :width]])
        except (OSError, LookupError, ValueError, TypeError) as error:
            raise unreadable(self.path, error) from error
        ids = [it.decode() if isinstance(it, bytes) else str(it) for it in record.ids[:most]]
        if rows.shape != (len(ids), 4 + width) or not np.isfinite(rows).all():
            raise InputError(
                f"{self.path}, {key}: needs {width} finite features for each object. Download it again."
            )
        return ids, torch.from_numpy(rows)

    def _edited(self, look: Look, edit: ViewEdit) -> tuple[list[str], Tensor]:
        """An object goes where a flip takes its view. Masked, or in a blank view, it has no features."""
        ids, rows = self._read(f"{look.scan}_{look.viewpoint}")
        if ids and (edit.flip or edit.blank or edit.hidden):
            rows = rows.clone()
            if edit.flip:
                rows[:, 0] = (RING - 1) * TURN - rows[:, 0]
            views = zip(ids, gaps_to_views(*rows[:, :2].T.numpy()).argmin(1), strict=True)
            rows[torch.tensor([key in edit.hidden or view in edit.blank for key, view in views]), 4:] = 0
        return ids, rows

    def look(self, looks: Sequence[Look], edits: Sequence[ViewEdit], device: torch.device) -> Objects:
        ids, listed = zip(*map(self._edited, looks, edits), strict=True)
        rows = pad_sequence(list(listed), batch_first=True).to(device)
        real = torch.arange(rows.shape[1]) < torch.tensor([[len(it)] for it in ids])
        return Objects(list(ids), real.to(device), rows[..., 4:], rows[..., 0], rows[..., 1], rows[..., 2:4])
