"""Digests of what a run reads from a data folder, and of what a setting makes of it."""

import msgspec

from vlnviz.ablations.inputs import AblatedEpisodes
from vlnviz.datasets.catalogue import get_dataset
from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.cache import content_key
from vlnviz.storage.memo import kept
from vlnviz.studies.provenance import Data, episodes_of
from vlnviz.vision.opening import imagery_digest
from vlnviz.world.kinds import WORLDS


@kept(64)
def graphs_fingerprint(folder: DataFolder, data: Data) -> str:
    if get_dataset(data.dataset).graph_twin:  # Habitat walked it, on no graph
        return ""
    return content_key(WORLDS[data.world].graph_bytes(folder, _scans(folder, data)))


@kept(64)
def goals_fingerprint(folder: DataFolder, data: Data) -> str:
    """Of what scores depend on beside the reference paths: targets and their boxes, regions, midpoints."""
    episodes = episodes_of(folder, data)
    goals = [(it.target, it.midpoint, it.goal_region, it.player_path) for it in episodes]
    if not any(map(any, goals)):
        return ""
    boxes = []
    if any(it.target for it in episodes):
        boxes = [sorted(folder.near_objects(*place) or ()) for place in _viewpoints(folder, data)]
    return content_key([repr((goals, [it.path_id for it in episodes], boxes))])


@kept(64)
def scenes_fingerprint(folder: DataFolder, data: Data) -> str:
    """Of the captions and boxes as they are read, so that gzipping or moving their files changes nothing."""
    if not WORLDS[data.world].has_boxes:
        return ""
    if folder.stand_in:
        return content_key([folder.root.name])  # rendered on demand, in a folder named after its version
    return content_key(msgspec.msgpack.encode(folder.scene(*place)) for place in _viewpoints(folder, data))


@kept(64)
def imagery_fingerprint(folder: DataFolder, data: Data, sees: str) -> str:
    """Of what an agent's views are made from, where that is neither scenes nor feature files."""
    return imagery_digest(folder, sees, _scans(folder, data)) if sees else ""


def edits_fingerprint(folder: DataFolder, ablated: AblatedEpisodes) -> str:
    """Of the input that an ablation yields: each episode's text, and what becomes of its views."""
    if not ablated.ablation.edits_anything:
        return ""
    given = [
        (it.text.text, it.plan.key(folder, episode.scan))
        for episode, it in zip(ablated.episodes, ablated.inputs, strict=True)
    ]
    return content_key([repr(given)])


def _scans(folder: DataFolder, data: Data) -> list[str]:
    return sorted({episode.scan for episode in episodes_of(folder, data)})


def _viewpoints(folder: DataFolder, data: Data) -> list[tuple[str, str]]:
    return [(scan, viewpoint) for scan in _scans(folder, data) for viewpoint in folder.house(scan).viewpoints]
