"""Whether an agent can run on a data folder."""

from vlnviz.agents.entry import Entry
from vlnviz.datasets.folder import DataFolder
from vlnviz.vision.captions import CAPTIONS
from vlnviz.vision.features.availability import why_no_features
from vlnviz.vision.street.photos import RESNET18_MAPS, why_no_maps


def why_unavailable(folder: DataFolder, entry: Entry) -> str:
    """Empty if the agent can run; otherwise the cause and its fix."""
    if entry.missing or entry.sees is None:
        return entry.missing
    if entry.world == "street":
        return why_no_maps(folder) if entry.sees == RESNET18_MAPS.name else ""
    if entry.sees == CAPTIONS:
        return "" if folder.folders("captions") else "Needs R2R's caption views: run `vlnviz fetch captions`."
    return why_no_features(folder, entry.sees)
