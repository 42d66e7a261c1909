"""From a cube of six faces to perspective views and to a panorama, in torch on any device."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from vlnviz.datasets.scenes import Box
from vlnviz.vision.skybox import FACES, Pixels
from vlnviz.world.views import FOCAL_LENGTH, HEIGHT, VIEW_ELEVATIONS, VIEW_HEADINGS, WIDTH, Floats

Size = tuple[int, int]  # width, height

_CPU_PIXELS_AT_ONCE = 2**16
"""So that the intermediate tensors stay in the processor's cache."""


def _camera_axes() -> Floats:
    """[view, world axis, 3]: each view's right, up and ahead as columns."""
    heading, elevation = VIEW_HEADINGS, VIEW_ELEVATIONS
    right = np.stack([np.cos(heading), -np.sin(heading), np.zeros_like(heading)], axis=1)
    level = np.cos(elevation)
    ahead = np.stack([level * np.sin(heading), level * np.cos(heading), np.sin(elevation)], axis=1)
    return np.stack([right, np.cross(right, ahead), ahead], axis=2)


CAMERA_AXES = _camera_axes()


def face_size_for(size: Size) -> int:
    """The side of a face that is as sharp as views of this size."""
    return math.ceil(2 * FOCAL_LENGTH * max(size[0] / WIDTH, size[1] / HEIGHT))


def as_cube(faces: Pixels, device: torch.device | str) -> Tensor:
    """Faces side by side, [side, 6·side, 3], as [3, side, 6·side] from 0 to 1."""
    return torch.from_numpy(faces).to(device).permute(2, 0, 1).contiguous().float().div_(255)


def to_cube_axes(rotation: ArrayLike) -> Floats:
    """The matrix that turns a direction in the world into one in the cube of a camera with this pose."""
    return -np.asarray(rotation, float).reshape(3, 3).T


def sample_cube(cube: Tensor, rays: Tensor) -> Tensor:
    """The colours, [image, 3, pixel], along rays in the cube's axes, [image, 3, pixel]."""
    x, y, z = rays.unbind(1)
    size_x, size_y, size_z = rays.abs().unbind(1)
    across = torch.maximum(size_x, size_z)
    scale = torch.maximum(across, size_y).reciprocal_()
    # Weights of 0 or 1, since blending by them is quicker on a CPU than choosing by booleans.
    polar, along_x = (size_y - across).sign_().relu_(), (size_x - size_z).sign_().relu_()
    sign_x, sign_y, sign_z = rays.sign().unbind(1)
    face = (2 - sign_z).lerp_(3 - sign_x, along_x).lerp_(2.5 - 2.5 * sign_y, polar)
    right = (x * sign_z).lerp_(-z * sign_x, along_x).lerp_(x, polar).mul_(scale)
    down = (-y).lerp_(z * sign_y, polar).mul_(scale)
    edge = 1 - 1 / cube.shape[1]  # the last pixel's centre: beyond it lies a face that is no neighbour
    column = right.clamp_(-edge, edge).add_(face, alpha=2).sub_(FACES - 1).div_(FACES)
    grid = torch.stack([column, down.clamp_(-edge, edge)], dim=-1)[:, None]
    return nn.functional.grid_sample(cube.expand(len(rays), -1, -1, -1), grid, align_corners=False)[:, :, 0]


@lru_cache(maxsize=8)
def _pixel_rays(size: Size, device: torch.device) -> Tensor:
    """[3, pixel]: right, up and ahead through each pixel's centre. Every size shows the same field."""
    right, up = (
        ((torch.arange(count, device=device) + 0.5) / count - 0.5) * extent / FOCAL_LENGTH
        for count, extent in zip(size, (WIDTH, -HEIGHT), strict=True)
    )
    rights, ups = torch.meshgrid(right, up, indexing="xy")
    return torch.stack([rights, ups, torch.ones_like(ups)]).flatten(1)


def sample_turned(cube: Tensor, turns: Floats, rays: Tensor) -> Tensor:
    """`sample_cube` for rays [3, pixel] under each of the matrices `turns`, [image, 3, 3]."""
    matrices = torch.from_numpy(turns).float().to(cube.device)
    if cube.device.type != "cpu":
        return sample_cube(cube, matrices @ rays)
    colours = cube.new_empty(len(turns), *rays.shape)
    images = max(1, _CPU_PIXELS_AT_ONCE // rays.shape[1])
    for first in range(0, len(turns), images):
        for start in range(0, rays.shape[1], _CPU_PIXELS_AT_ONCE):
            rows, pixels = slice(first, first + images), slice(start, start + _CPU_PIXELS_AT_ONCE)
            colours[rows, :, pixels] = sample_cube(cube, matrices[rows] @ rays[:, pixels])
    return colours


def project_views(cube: Tensor, rotation: ArrayLike, views: Sequence[int], size: Size) -> Tensor:
    """[view, channel, height, width] of a cube, [3, side, 6·side]."""
    turns = to_cube_axes(rotation) @ CAMERA_AXES[list(views)]
    return sample_turned(cube, turns, _pixel_rays(size, cube.device)).unflatten(2, size[::-1])


def box_slices(box: Box, size: Size) -> tuple[slice, slice]:
    """The rows and columns that a box touches in a view of this size."""
    width, height = size
    if not (box.width and box.height):
        return slice(0), slice(0)
    return (
        slice(box.y * height // HEIGHT, math.ceil((box.y + box.height) * height / HEIGHT)),
        slice(box.x * width // WIDTH, math.ceil((box.x + box.width) * width / WIDTH)),
    )


def fill_boxes(images: Tensor, boxes: Sequence[Sequence[Box]]) -> Tensor:
    """Fills each image's boxes, in place, with the mean colour that it had before."""
    size = (images.shape[3], images.shape[2])
    if any(boxes):
        for image, mean, listed in zip(images, images.mean((2, 3), keepdim=True), boxes, strict=True):
            for box in listed:
                image[:, *box_slices(box, size)] = mean
    return images


def as_pixels(images: Tensor) -> Pixels:
    """[..., 3, height, width] from 0 to 1 as bytes, [..., height, width, 3]."""
    return images.mul(255).round_().byte().movedim(-3, -1).contiguous().cpu().numpy()
