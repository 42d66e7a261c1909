"""Builds a house's triangles from a few shapes.

Light is baked into vertices, so flat faces are cut into a grid that is fine enough to carry shadows.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vlnviz.demo.plan import Frame

Floats = NDArray[np.float32]
Ints = NDArray[np.int32]
Span = tuple[float, float]
Vector = tuple[float, float, float]

NO_OBJECT = -1
_GRID = 0.16
_WALL_GRID = 0.135


class Paint(NamedTuple):
    """A colour times a texture that repeats every `repeat` metres. Paint that glows ignores the light."""

    colour: str
    texture: str = "plain"
    repeat: float = 1.0
    glows: bool = False


class Light(NamedTuple):
    """A box that shines into one room: all round, or from its face towards `direction`."""

    room: int
    centre: Vector
    half_size: Vector
    power: Vector
    direction: Vector = (0.0, 0.0, 0.0)
    shadow_rays: int = 0


class Shape(NamedTuple):
    points: Floats
    normals: Floats
    uv: Floats
    triangles: Ints


@dataclass(frozen=True)
class Mesh:
    """A part is one shape with one paint."""

    shape: Shape
    part_of_vertex: Ints
    paints: list[Paint]
    object_of_part: Ints
    room_of_part: Ints
    lights: list[Light]


class Builder:
    """Shapes are given in the current frame: x across, y out from its back, z up."""

    def __init__(self) -> None:
        self.frame, self.room, self.object = Frame(0, 0, (0, 1)), 0, NO_OBJECT
        self.lights: list[Light] = []
        self._parts: list[tuple[Shape, Paint, int, int]] = []

    def box(
        self, x: Span | float, y: Span, z: Span, paint: Paint, radius: float = 0.0, lean: float = 0.0
    ) -> None:
        """A number for `x` is a centred width. `lean` tips the top backwards, in degrees."""
        spans = [x if isinstance(x, tuple) else (-x / 2, x / 2), y, z]
        width, depth, height = (round(abs(high - low), 3) for low, high in spans)
        cx, cy, cz = ((low + high) / 2 for low, high in spans)
        self._add(_box((width, depth, height), radius), (cx, cy, cz), paint, lean)

    def lathe(
        self,
        at: Vector,
        profile: tuple[Span, ...],
        paint: Paint,
        stretch: Span = (1, 1),
        lean: float = 0.0,
        spin: float = 0.0,
        sides: int = 16,
    ) -> None:
        """Spins (radius, height) pairs around the vertical. Repeating a pair makes a sharp edge."""
        self._add(_lathe(profile, stretch, sides), at, paint, lean, spin)

    def rod(
        self, at: Vector, radius: float, length: float, paint: Paint, lean: float = 0.0, spin: float = 0.0
    ) -> None:
        rims = ((radius, 0), (radius, 0), (radius, length / 2), (radius, length), (radius, length))
        self.lathe(
            at, ((0, 0), *rims, (0, length)), paint, lean=lean, spin=spin, sides=6 if radius < 0.03 else 20
        )

    def canvas(self, width: float, y: float, z: Span, paint: Paint, lean: float = 0.0) -> None:
        """A centred sheet that faces out, with its texture stretched over it once."""
        height = z[1] - z[0]
        sheet = _upright(_ticks(-width / 2, width / 2, _GRID), _ticks(-height / 2, height / 2, _GRID))
        fitted = sheet._replace(uv=0.5 + 0.996 * sheet.uv / np.array([width, height], np.float32))
        self._add(fitted, (0, y, z[0] + height / 2), paint, lean)

    def wall(self, sheets: list[tuple[Span, Span]], paint: Paint) -> None:
        """Upright (x, z) rectangles whose rows line up, so that light runs smoothly from one to the next."""
        heights = sorted({height for _, z in sheets for height in z})
        rows = np.unique(np.concatenate([_ticks(*z, _WALL_GRID) for z in pairwise(heights)]).round(5))
        shapes = [_upright(_ticks(*x, _WALL_GRID), rows[rows > z[0] - 1e-3]) for x, z in sheets]
        self._add(_join(shapes), (0, 0, 0), paint)

    def level(self, x: Span, y: Span, z: float, paint: Paint, grid: float, up: int = 1) -> None:
        """A floor, or with `up=-1` a ceiling."""
        across, out = np.meshgrid(_ticks(*x, grid), _ticks(*y, grid), indexing="ij")
        points = np.stack([across, out, np.full_like(out, z)], axis=-1)
        self._add(_sheet(points, (0, 0, up), points[..., :2]), (0, 0, 0), paint)

    def glow(self, at: Vector, power: Vector) -> None:
        """The pool of light around a lamp or a fire."""
        self.lights.append(Light(self.room, (*self.frame.point(at[0], at[1]), at[2]), (0, 0, 0), power))

    def _add(self, shape: Shape, at: Vector, paint: Paint, lean: float = 0.0, spin: float = 0.0) -> None:
        yaw, pitch = math.atan2(*self.frame.facing) + math.radians(spin), math.radians(lean)
        cy, sy, cp, sp = math.cos(yaw), math.sin(yaw), math.cos(pitch), math.sin(pitch)
        axes = np.array([[cy, -sy, 0], [sy * cp, cy * cp, sp], [-sy * sp, -cy * sp, cp]], np.float32)
        origin = np.array([*self.frame.point(at[0], at[1]), at[2]], np.float32)
        placed = Shape(
            shape.points @ axes + origin, shape.normals @ axes, shape.uv / paint.repeat, shape.triangles
        )
        self._parts.append((placed, paint, self.object, self.room))

    def finish(self) -> Mesh:
        shapes, paints, objects, rooms = zip(*self._parts, strict=True)
        parts = np.repeat(np.arange(len(shapes), dtype=np.int32), [len(shape.points) for shape in shapes])
        objects_and_rooms = np.array(objects, np.int32), np.array(rooms, np.int32)
        return Mesh(_join(list(shapes)), parts, list(paints), *objects_and_rooms, self.lights)


def _ticks(low: float, high: float, grid: float) -> NDArray[np.float64]:
    cells = max(1, round((high - low) / grid))
    return low + np.arange(cells + 1) * ((high - low) / cells)


@lru_cache(maxsize=1024)
def _grid_triangles(rows: int, columns: int) -> Ints:
    corner = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).reshape(-1, 1)
    return (corner + np.array([0, 1, columns, columns + 1, columns, 1])).reshape(-1, 3).astype(np.int32)


def _sheet(
    points: NDArray[np.float64], normals: NDArray[np.float64] | Vector, uv: NDArray[np.float64]
) -> Shape:
    return Shape(
        points.reshape(-1, 3).astype(np.float32),
        np.full(points.shape, normals, np.float32).reshape(-1, 3),
        uv.reshape(-1, 2).astype(np.float32),
        _grid_triangles(*points.shape[:2]),
    )


def _upright(columns: NDArray[np.float64], rows: NDArray[np.float64]) -> Shape:
    x, z = np.meshgrid(columns, rows, indexing="ij")
    return _sheet(np.stack([x, np.zeros_like(x), z], axis=-1), (0, 1, 0), np.stack([-x, -z], axis=-1))


def _join(shapes: list[Shape]) -> Shape:
    starts = np.cumsum([0] + [len(shape.points) for shape in shapes[:-1]], dtype=np.int32)
    points, normals, uv, triangles = zip(*shapes, strict=True)
    renumbered = [corners + start for corners, start in zip(triangles, starts, strict=True)]
    return Shape(*map(np.concatenate, (points, normals, uv, renumbered)))


@lru_cache(maxsize=2048)
def _box(size: Vector, radius: float) -> Shape:
    half = np.array(size) / 2
    radius = min(radius, 0.98 * half.min())
    core = half - radius
    ticks = [_ticks(-extent, extent, _GRID) for extent in core]
    if radius:
        rim = np.array([0.45, 1.0] if radius > 0.035 else [1.0]) * radius
        ticks = [np.concatenate([inner[0] - rim[::-1], inner, inner[-1] + rim]) for inner in ticks]
    faces = []
    for axis, (first, second) in enumerate([(1, 2), (0, 2), (0, 1)]):
        for sign in (1, -1):
            points = np.empty((len(ticks[first]), len(ticks[second]), 3))
            points[..., axis] = sign * half[axis]
            points[..., first], points[..., second] = ticks[first][:, None], ticks[second]
            faces.append(_sheet(points, sign * np.eye(3)[axis], points[..., [first, second]]))
    box = _join(faces)
    if not radius:
        return box
    inner = np.clip(box.points, -core, core).astype(np.float32)
    normals = box.points - inner
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    return box._replace(points=inner + np.float32(radius) * normals, normals=normals)


@lru_cache(maxsize=512)
def _lathe(profile: tuple[Span, ...], stretch: Span, sides: int) -> Shape:
    radius, height = np.array(profile, float).T[:, :, None]
    angle = np.linspace(0, math.tau, sides + 1)
    x, y = np.cos(angle), np.sin(angle)
    points = np.stack(np.broadcast_arrays(radius * x * stretch[0], radius * y * stretch[1], height), axis=-1)
    outwards, upwards = np.gradient(height, axis=0), -np.gradient(radius, axis=0)
    normals = np.stack(
        np.broadcast_arrays(outwards * x / stretch[0], outwards * y / stretch[1], upwards), axis=-1
    )
    normals /= np.linalg.norm(normals, axis=-1, keepdims=True)
    return _sheet(points, normals, points[..., [0, 2]])
