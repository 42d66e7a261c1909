"""What a data folder offers to choose from: splits and agents."""

from dataclasses import dataclass
from functools import cached_property

from vlnviz.agents.availability import why_unavailable
from vlnviz.agents.registry import find_agent, list_agents
from vlnviz.agents.spec import AgentSpec
from vlnviz.datasets.catalogue import DATASETS
from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.memo import kept


@kept(8)
def found_splits(folder: DataFolder) -> dict[str, list[str]]:
    """Each dataset at hand with its splits, the one to report on first."""
    return {
        name: list(dict.fromkeys(filter(None, [dataset.default_split(folder), *splits])))
        for name, dataset in DATASETS.items()
        if (splits := dataset.splits(folder))
    }


@dataclass(frozen=True)
class Offer:
    entry: AgentSpec
    source: str  # what `Lab.agent` takes
    unavailable: str

    @cached_property
    def weights(self) -> str:
        return self.entry.fingerprint()


@kept(8)
def offered_agents(folder: DataFolder, extra: tuple[str, ...]) -> dict[str, Offer]:
    """The registry's agents, and those named on the command line."""
    offers = {
        name: Offer(entry, name, why_unavailable(folder, entry))
        for name, entry in list_agents(folder).items()
    }
    own: dict[str, Offer] = {}
    for source in extra:
        entry = find_agent(source, folder)
        name = (
            f"{entry.name} (yours)" if entry.name in offers and source.lower() not in offers else entry.name
        )
        own[name] = Offer(entry, source, why_unavailable(folder, entry))
    return own | offers
