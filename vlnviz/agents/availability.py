"""Whether an agent can run on a data folder."""

from vlnviz.agents.spec import AgentSpec
from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.memo import kept
from vlnviz.vision.opening import why_no_views

_why_no_views = kept(32)(why_no_views)


def why_unavailable(folder: DataFolder, agent: AgentSpec) -> str:
    """Empty if the agent has all that it needs; otherwise the cause and its fix."""
    if agent.missing or agent.sees is None:
        return agent.missing
    return _why_no_views(folder, agent.sees)


def runs_here(folder: DataFolder, agent: AgentSpec) -> bool:
    """Whether new runs of it can be made on this data folder."""
    return agent.can_rerun and not why_unavailable(folder, agent)
