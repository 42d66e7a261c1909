"""Ray-casts the skybox of a viewpoint with Embree, and notes which object and room each pixel shows."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene
from numpy.typing import NDArray
from PIL import ImageColor

from vlnviz.demo.house import EYE_HEIGHT, House, Viewpoint
from vlnviz.demo.scene.lighting import Baker, bake
from vlnviz.demo.scene.mesh import Floats, Ints
from vlnviz.demo.scene.shell import build_mesh
from vlnviz.demo.scene.textures import LEVELS, SIZE, TEXTURE_INDEX, atlas

# For each face, the world directions of its centre, its right and its down.
_FACES = np.array(
    [
        [(0, 0, 1), (1, 0, 0), (0, 1, 0)],
        [(0, 1, 0), (1, 0, 0), (0, 0, -1)],
        [(1, 0, 0), (0, -1, 0), (0, 0, -1)],
        [(0, -1, 0), (-1, 0, 0), (0, 0, -1)],
        [(-1, 0, 0), (0, 1, 0), (0, 0, -1)],
        [(0, 0, -1), (1, 0, 0), (0, -1, 0)],
    ],
    np.float32,
)
_SUBPIXELS = np.array([(-0.125, -0.375), (0.375, -0.125), (0.125, 0.375), (-0.375, 0.125)], np.float32)
_EDGE_CONTRAST = 14
_SUN = np.array([0.42, 0.72, 0.55], np.float32)
_SUNLIGHT = np.array([[1.3], [1.28], [1.23]], np.float32)
_CHUNK = 16384  # rays shaded at a time, so that numpy works in the processor's cache


@dataclass(frozen=True)
class Skybox:
    """Each array is face by row by column."""

    colours: NDArray[np.uint8]
    objects: Ints
    rooms: Ints


@lru_cache(maxsize=2)
def pixel_rays(size: int) -> Floats:
    """Through each pixel's centre to the unit cube: face by row by column by xyz."""
    ticks = (np.arange(size, dtype=np.float32) + 0.5) * (2 / size) - 1
    centre, right, down = (_FACES[:, axis, None, None] for axis in range(3))
    return centre + right * ticks[:, None] + down * ticks[:, None, None]


class Camera:
    """Holds one house, lit. Fewer `bounce_rays` bake faster and leave blotches that only large faces show."""

    def __init__(self, house: House, bounce_rays: int = 24, baker: Baker = bake) -> None:
        mesh = build_mesh(house)
        points, normals, uv, triangles = mesh.shape
        self._caster = EmbreeScene(robust=True)
        TriangleMesh(self._caster, points, triangles)

        part = mesh.part_of_vertex
        textures = np.array([TEXTURE_INDEX[paint.texture] for paint in mesh.paints], np.int32)
        colours = np.array([ImageColor.getrgb(paint.colour) for paint in mesh.paints], np.float32)
        colours /= 255
        glows = np.array([paint.glows for paint in mesh.paints])
        linear, mean_texels = (
            np.power(values, np.float32(2.2)) for values in (colours, atlas().means[textures])
        )
        light = baker(mesh, self._caster, (linear * mean_texels)[part], bounce_rays)
        shown = np.where(glows[part, None], colours[part], _develop(light * linear[part]))

        corners = np.hstack([shown, uv]).astype(np.float32)[triangles]
        corners[:, 1:] -= corners[:, :1]
        owner = part[triangles[:, 0]]
        edge = np.linalg.norm(points[triangles[:, 1]] - points[triangles[:, 0]], axis=1)
        density = SIZE * np.linalg.norm(corners[:, 1, 3:], axis=1) / (edge + 1e-6)
        columns = [corners.reshape(-1, 15), normals[triangles[:, 0]], density[:, None], textures[owner, None]]
        self._triangles = np.hstack(columns, dtype=np.float32)
        self._objects, self._rooms = mesh.object_of_part[owner], mesh.room_of_part[owner]

        # Patches of sun have sharp edges, so they are traced per pixel, on the triangles that might have one.
        self._is_sky = textures[owner] == TEXTURE_INDEX["garden"]
        nudges = np.array([(0, 0, 0), (0.09, 0.07, 0.09), (-0.09, -0.07, -0.09)], np.float32)
        facing = np.flatnonzero(((normals * _towards_sun(points)).sum(axis=1) > 0.05) & ~glows[part])
        sunny = np.zeros(len(points), bool)
        for nudge in nudges:
            along = nudge - normals[facing] * (normals[facing] @ nudge)[:, None]
            sunny[facing] |= self._sees_sky(points[facing] + along + 0.01 * normals[facing])
        self._may_be_sunny = sunny[triangles].any(axis=1)

    def shoot(self, viewpoint: Viewpoint, size: int) -> Skybox:
        eye = np.array([*viewpoint.point, EYE_HEIGHT], np.float32)
        rays = pixel_rays(size).reshape(-1, 3)
        colours, hits = self._trace(eye, rays, 2 / size)
        edges = np.flatnonzero(_edges(colours.reshape(3, 6, size, size)))
        offsets = (_SUBPIXELS * (2 / size)) @ _FACES[:, 1:]
        fine, _ = self._trace(eye, (rays[edges, None] + offsets[edges // size**2]).reshape(-1, 3), 1.5 / size)
        colours[:, edges] = sum(fine[:, sample::4].astype(np.uint16) for sample in range(4)) // 4
        hits = hits.reshape(6, size, size)
        pixels = np.stack(list(colours), axis=-1).reshape(6, size, size, 3)
        return Skybox(pixels, self._objects.take(hits), self._rooms.take(hits))

    def _trace(self, eye: Floats, rays: Floats, pixel: float) -> tuple[NDArray[np.uint8], Ints]:
        colours, hits = np.empty((3, len(rays)), np.uint8), np.empty(len(rays), np.int32)
        origins = np.tile(eye, (_CHUNK, 1))
        for start in range(0, len(rays), _CHUNK):
            chunk = slice(start, start + _CHUNK)
            directions = rays[chunk]
            hit = self._caster.run(origins[: len(directions)], directions, output=1)
            hits[chunk] = np.maximum(hit["primID"], 0)
            table = self._triangles.take(hits[chunk], axis=0).T
            values = np.multiply(table[5:10], hit["u"], order="C")
            values += np.multiply(table[10:15], hit["v"], order="C")
            values += table[:5]
            slope = abs(sum(table[15 + axis] * directions[:, axis] for axis in range(3))) + 0.02
            texels_per_pixel = np.minimum(hit["tfar"], 99) * table[18] * pixel / np.sqrt(slope)
            level = np.clip(np.frexp(texels_per_pixel)[1] - 1, 0, LEVELS - 1)
            texels = atlas().sample(table[19].astype(np.int32), values[3], values[4], level)
            maybe = np.flatnonzero(self._may_be_sunny.take(hits[chunk]))
            spots = eye + directions[maybe] * (hit["tfar"][maybe, None] - 0.004)
            values[:3, maybe[self._sees_sky(spots)]] *= _SUNLIGHT
            colours[:, chunk] = np.clip(values[:3] * texels, 0, 255)
        return colours, hits

    def _sees_sky(self, points: Floats) -> NDArray[np.bool_]:
        hits = self._caster.run(points, _towards_sun(points))
        return self._is_sky[hits] & (hits >= 0)


def _towards_sun(points: Floats) -> Floats:
    """Each side of the hallway has its own sun, so that every room gets some."""
    return np.where(points[:, 1:2] > 0, _SUN, _SUN * np.array([1, -1, 1], np.float32))


def _develop(radiance: Floats) -> Floats:
    """Rolls off highlights as film does, and applies the display's gamma."""
    exposed = 0.95 * radiance
    return (exposed / (1 + exposed**3) ** (1 / 3)) ** (1 / 2.2)


def _edges(colours: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """The pixels that differ enough from a neighbour to need more rays."""
    levels = colours.astype(np.int16)
    edges = np.zeros(colours.shape[1:], bool)
    down = (abs(np.diff(levels, axis=2)) > _EDGE_CONTRAST).any(axis=0)
    right = (abs(np.diff(levels, axis=3)) > _EDGE_CONTRAST).any(axis=0)
    edges[:, 1:] |= down
    edges[:, :-1] |= down
    edges[:, :, 1:] |= right
    edges[:, :, :-1] |= right
    return edges
