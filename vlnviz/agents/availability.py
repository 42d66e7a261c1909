"""Whether an agent can run on a data folder."""

from vlnviz.agents.registry import Entry
from vlnviz.datasets.folder import DataFolder
from vlnviz.vision.availability import is_available
from vlnviz.vision.captions import CAPTIONS


def why_unavailable(folder: DataFolder, entry: Entry) -> str:
    """Empty if the agent can run; otherwise the cause and its fix."""
    if entry.missing or entry.sees is None or entry.world == "street":
        return entry.missing
    if entry.sees == CAPTIONS:
        return "" if folder.folders("captions") else "Needs R2R's caption views: run `vlnviz fetch captions`."
    return is_available(folder, entry.sees)
