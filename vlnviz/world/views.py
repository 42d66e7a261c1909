"""The 36 views of a Matterport panorama.

Heading is in radians from +y, turning right. Elevation is positive upwards. View `i` looks along heading
30°·(i mod 12) and elevation 30°·(i div 12 − 1).
"""

import math
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.int64]
Angle = TypeVar("Angle")

VIEWS = 36
RING = 12
TURN = math.pi / 6
WIDTH, HEIGHT = 640, 480
VERTICAL_FIELD = math.radians(60)
FOCAL_LENGTH = HEIGHT / 2 / math.tan(VERTICAL_FIELD / 2)

VIEW_HEADINGS: Floats = np.arange(VIEWS) % RING * TURN
VIEW_ELEVATIONS: Floats = (np.arange(VIEWS) // RING - 1) * TURN
FLIPPED_VIEWS: Ints = np.arange(VIEWS).reshape(3, RING)[:, ::-1].flatten()
"""The view that each slot shows once a panorama is flipped: every ring is reversed."""


def wrap(angle: Angle) -> Angle:
    """The same angle between −π and π, for numbers, arrays and tensors."""
    return (angle + math.pi) % math.tau - math.pi  # type: ignore[operator, return-value]


def whole_degrees(heading: float) -> int:
    """A heading in radians, as links and street graphs hold it: from 0 to 359."""
    return round(math.degrees(heading)) % 360


def start_view(heading: float) -> int:
    """The level view nearest to `heading`."""
    return RING + math.floor(heading / TURN + 0.5) % RING


def bearings(offsets: Floats) -> tuple[Floats, Floats]:
    """Heading (0 to 2π) and elevation of offsets whose last axis is x, y, z."""
    x, y, z = np.moveaxis(offsets, -1, 0)
    return np.arctan2(x, y) % math.tau, np.arctan2(z, np.hypot(x, y))


def gaps_to_views(heading: Floats, elevation: Floats) -> Floats:
    """How far each direction is from each view's centre, as the simulator measures it: [..., 36]."""
    return np.hypot(wrap(heading[..., None] - VIEW_HEADINGS), elevation[..., None] - VIEW_ELEVATIONS)


def pixel_directions(view: ArrayLike, x: ArrayLike, y: ArrayLike) -> Floats:
    """Unit vectors in the world through pixels of 640×480 views: [..., 3]."""
    heading, elevation = VIEW_HEADINGS[np.asarray(view)], VIEW_ELEVATIONS[np.asarray(view)]
    right, up = (np.asarray(x) - WIDTH / 2) / FOCAL_LENGTH, (HEIGHT / 2 - np.asarray(y)) / FOCAL_LENGTH
    ahead = np.cos(elevation) - up * np.sin(elevation)
    rays = np.stack(
        np.broadcast_arrays(
            ahead * np.sin(heading) + right * np.cos(heading),
            ahead * np.cos(heading) - right * np.sin(heading),
            np.sin(elevation) + up * np.cos(elevation),
        ),
        axis=-1,
    )
    return rays / np.linalg.norm(rays, axis=-1, keepdims=True)
