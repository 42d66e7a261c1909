"""Reads what `torch.save` wrote, without running any of it."""

import argparse
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch

_SCALAR = np.float64().__reduce__()[0]
_NUMBERS = {type(np.dtype(code)) for code in "?" + np.typecodes["AllInteger"] + np.typecodes["Float"]}
# Authors save their command line and best score beside the weights. numpy 1 kept scalars in another module.
_PLAIN: list[Any] = [
    argparse.Namespace,
    np.dtype,
    *_NUMBERS,
    _SCALAR,
    (_SCALAR, "numpy.core.multiarray.scalar"),
]
torch.serialization.add_safe_globals(_PLAIN)


def load_plain(path: Path) -> Any:
    """Raises unless the file holds tensors and plain values alone."""
    with warnings.catch_warnings(action="ignore"):  # torch remarks on the pickle's protocol
        return torch.load(path, map_location="cpu", weights_only=True)
