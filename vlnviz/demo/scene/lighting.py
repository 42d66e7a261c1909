"""Bakes soft shadows and bounced light into a house's vertices, once for all its viewpoints."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from vlnviz.demo.scene.mesh import Floats, Ints, Light, Mesh

Baker = Callable[[Mesh, Any, Floats, int], Floats]

_BOUNCES = 4
_LIFT = 0.012  # rays start this far off a surface, which also clears rugs
_BURIED = 0.3  # a vertex that sees the inside of something with this share of its rays is out of sight
_CONTACT = 0.65  # anything nearer than this darkens a surface
_GOLDEN = (math.sqrt(5) - 1) / 2


def bake(mesh: Mesh, caster: Any, albedo: Floats, bounce_rays: int) -> Floats:
    """The light that falls on each vertex, in linear RGB, with each room exposed to about 1."""
    shape = mesh.shape
    first, probe_of_vertex = _weld(mesh)
    triangles = probe_of_vertex[shape.triangles]
    normals, rooms = shape.normals[first], mesh.room_of_part[mesh.part_of_vertex[first]]
    blur = _neighbour_mean(triangles, len(first))
    points = shape.points[first]
    # Pull probes off the edges of their faces, where they would sit inside the next wall.
    inwards = blur @ points - points
    inwards *= np.minimum(1, 0.02 / (np.linalg.norm(inwards, axis=1, keepdims=True) + 1e-6))
    inwards -= normals * (inwards * normals).sum(axis=1, keepdims=True)
    points = points + inwards + _LIFT * normals

    gather, openness, exposed = _look_around(caster, points, normals, triangles, bounce_rays)
    openness = _smooth(openness, exposed, blur, 3)
    direct = np.zeros_like(points)
    for light in mesh.lights:
        lit = np.flatnonzero((rooms == light.room) & exposed)
        direct[lit] += _shine(caster, light, points[lit], normals[lit])
    direct = _smooth(direct, exposed, blur, 2)

    reflectance = albedo[first]
    # Half-grey bounces keep a wooden floor from turning the whole room orange.
    reflectance = 0.4 * reflectance + 0.6 * reflectance.mean(axis=1, keepdims=True) ** 0.7
    bounced = np.zeros_like(direct)
    for _ in range(_BOUNCES):
        bounced = gather @ (reflectance * (direct + bounced))
    total = (0.55 + 0.45 * openness) * direct + 0.8 * _smooth(bounced, exposed, blur, 6) * openness**1.5
    for room in np.unique(rooms):
        inside = rooms == room
        total[inside] /= np.percentile(total[inside & exposed].mean(axis=1), 70)
    return (0.085 + total)[probe_of_vertex]


def _weld(mesh: Mesh) -> tuple[Ints, Ints]:
    """One probe for the vertices of a part that share a place and a normal, so that seams do not show."""
    cells = np.rint(np.hstack([mesh.shape.points * 997, mesh.shape.normals * 7])).astype(np.int64)
    keys = mesh.part_of_vertex.astype(np.int64)
    for column in cells.T:
        keys = keys * 1_000_003 + column
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    order = np.argsort(first)  # neighbours stay together, which makes their rays cheaper
    return first[order].astype(np.int32), np.argsort(order)[inverse].astype(np.int32)


def _neighbour_mean(triangles: Ints, count: int) -> Any:
    rows, columns = np.repeat(triangles, 3, axis=1).ravel(), np.tile(triangles, 3).ravel()
    links = sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=(count, count))
    return sparse.diags_array(1 / links.sum(axis=1)) @ links


def _smooth(values: Floats, exposed: np.ndarray, blur: Any, passes: int) -> Floats:
    """Removes sampling noise, and gives buried vertices the light of their neighbours."""
    weighted = np.hstack([values, np.ones_like(values[:, :1])]) * exposed[:, None]
    for _ in range(passes):
        weighted = blur @ weighted
    fallback = 0.5 * values[exposed].mean(axis=0)
    return (weighted[:, :-1] + 1e-5 * fallback) / (weighted[:, -1:] + 1e-5)


def _look_around(
    caster: Any, points: Floats, normals: Floats, triangles: Ints, rays: int
) -> tuple[Any, Floats, np.ndarray]:
    """The matrix that averages what each probe sees, its ambient occlusion, and whether it is exposed."""
    count = len(points)
    helper = np.where(
        abs(normals[:, 2:]) < 0.9, np.array([0, 0, 1], np.float32), np.array([1, 0, 0], np.float32)
    )
    tangent = np.cross(normals, helper)
    tangent /= np.linalg.norm(tangent, axis=1, keepdims=True)
    axes = np.stack([tangent, np.cross(normals, tangent), normals], axis=1)
    # Neighbours use different turns of one cosine-weighted spiral, so that smoothing adds up their rays.
    turns = 13
    offset = np.arange(turns)[:, None]
    radius = np.sqrt((np.arange(rays) + (offset * 5 % turns + 0.5) / turns) / rays)
    angle = math.tau * (np.arange(rays) * _GOLDEN + offset / turns)
    spirals = np.stack([radius * np.cos(angle), radius * np.sin(angle), np.sqrt(1 - radius**2)], axis=-1)
    directions = (spirals.astype(np.float32)[np.arange(count) * 8 % turns] @ axes).reshape(-1, 3)
    found = caster.run(np.repeat(points, rays, axis=0), directions, output=1)
    hits = found["primID"]
    openness = np.minimum(found["tfar"], _CONTACT).reshape(count, rays).mean(axis=1, keepdims=True) / _CONTACT
    seen = triangles[:, 0].take(hits)
    front = (hits >= 0) & (np.einsum("ij,ij->i", normals.take(seen, axis=0), directions) < 0.35)
    share = front.reshape(count, rays).mean(axis=1, dtype=np.float32)
    weights = front / np.repeat(rays * np.maximum(share, 0.1), rays)
    gather = sparse.csr_array((weights, seen, np.arange(count + 1) * rays), shape=(count, count))
    return gather, openness, share > 1 - _BURIED


def _shine(caster: Any, light: Light, points: Floats, normals: Floats) -> Floats:
    samples = max(light.shadow_rays, 1)
    index = np.arange(len(points) * samples)[:, None]
    scatter = (index * np.array([0.8191725, 0.6710436, 0.5497005]) % 1 * 2 - 1).astype(np.float32)
    origins = np.repeat(points, samples, axis=0)
    towards = np.array(light.centre, np.float32) + scatter * np.array(light.half_size, np.float32) - origins
    distance = np.sqrt(np.einsum("ij,ij->i", towards, towards))
    towards /= distance[:, None]
    facing = np.maximum(np.einsum("ij,ij->i", towards, np.repeat(normals, samples, axis=0)), 0)
    strength = facing / (distance**2 + (1.2 if light.shadow_rays else 0.15))
    if any(light.direction):
        strength *= np.clip(0.25 - towards @ np.array(light.direction, np.float32), 0, 1)
    if light.shadow_rays:
        cast = np.flatnonzero(strength > 0)
        blocked = caster.run(origins[cast], towards[cast], dists=distance[cast], query="OCCLUDED") >= 0
        strength[cast[blocked]] = 0
    return strength.reshape(-1, samples).mean(axis=1, keepdims=True) * np.array(light.power, np.float32)
