"""The weights and features behind the reference outputs: each tensor follows from its name and shape."""

import math
import zlib

import numpy as np
import torch


def _draws(name, shape):
    draws = np.random.RandomState(zlib.crc32(name.encode())).standard_normal(tuple(shape))
    return torch.from_numpy(draws.astype(np.float32))


def formula_weight(name, shape):
    """`name` is "<part>.<key>"."""
    if name.endswith("num_batches_tracked"):
        return torch.tensor(0)
    draws = _draws(name, shape)
    if len(shape) >= 2:
        return draws.div_(math.sqrt(math.prod(shape[1:])))
    if name.endswith("running_var"):
        return 1 + 0.1 * draws.abs()
    return 1 + 0.1 * draws if name.endswith("weight") else 0.1 * draws


def formula_parts(tensors):
    """A state dictionary for each part of a golden file's `tensors`."""
    return {
        part: {key: formula_weight(f"{part}.{key}", shape) for key, shape in shapes.items()}
        for part, shapes in tensors.items()
    }


def formula_features(name, shape):
    """`name` is "input.<name>"."""
    return 0.5 * _draws(name, shape).abs()
