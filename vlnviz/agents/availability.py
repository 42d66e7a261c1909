"""Whether an agent can run on a data folder."""

from vlnviz.agents.registry import Entry
from vlnviz.datasets.folder import DataFolder
from vlnviz.vision.captions import CAPTIONS


def why_unavailable(folder: DataFolder, entry: Entry) -> str:
    """Empty if the agent can run; otherwise the cause and its fix."""
    if entry.missing or entry.sees is None or entry.world == "street":
        return entry.missing
    if entry.sees == CAPTIONS:
        return "" if folder.folders("captions") else "Needs caption views of R2R: `vlnviz fetch captions`."
    return "" if folder.stand_in or folder.folders("photos") else "Needs photos."
