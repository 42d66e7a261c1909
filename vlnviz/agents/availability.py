"""Whether an agent can run on a data folder."""

from vlnviz.agents.spec import AgentSpec
from vlnviz.datasets.folder import DataFolder
from vlnviz.vision.opening import why_no_views


def why_unavailable(folder: DataFolder, entry: AgentSpec) -> str:
    """Empty if the agent can run; otherwise the cause and its fix."""
    return entry.missing or ("" if entry.sees is None else why_no_views(folder, entry.sees))
