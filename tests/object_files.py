"""Files of objects' features, as DUET and ScaleVLN publish them."""

import h5py
import msgspec
import numpy as np
import pytest


def _packed(array):
    return {
        b"nd": True,
        b"type": array.dtype.str,
        b"kind": b"",
        b"shape": array.shape,
        b"data": array.tobytes(),
    }


def write_objects(path, objects):
    """`objects` gives, for each "<scan>_<viewpoint>", their descriptions and their features."""
    for key, (listed, features) in objects.items():
        ids = [it["id"] for it in listed]
        directions = np.array([[it["heading"], it["elevation"]] for it in listed])
        sizes = np.array([[it["width"], it["height"]] for it in listed])
        if path.suffix == ".hdf5":
            with h5py.File(path, "a") as file:
                file[key] = np.hstack([features, np.ones((len(ids), 1000))])  # ImageNet's classes follow
                file[key].attrs.update(obj_ids=ids, directions=directions, sizes=sizes)
            continue
        arrays = {"fts": features, "centers": directions, "bboxes": np.hstack([0 * sizes, sizes])}
        record = {name: _packed(array) for name, array in arrays.items()} | {"obj_ids": ids}
        with pytest.importorskip("lmdb").open(str(path)) as folder, folder.begin(write=True) as writing:
            writing.put(key.encode(), msgspec.msgpack.encode(record))
