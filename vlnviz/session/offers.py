"""What a data folder offers to choose from: its datasets and their splits."""

from vlnviz.datasets.catalogue import DATASETS
from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.memo import kept
from vlnviz.world.kinds import world_of_scan


@kept(8)
def found_splits(folder: DataFolder) -> dict[str, list[str]]:
    """Each dataset at hand with its splits, the one to report on first."""
    return {
        name: list(dict.fromkeys(filter(None, [dataset.default_split(folder), *splits])))
        for name, dataset in DATASETS.items()
        if (splits := dataset.splits(folder))
    }


def datasets_for(folder: DataFolder, house: str) -> list[str]:
    """The datasets at hand, with those of this house's world first."""
    world = world_of_scan(house).name
    return sorted(found_splits(folder), key=lambda name: DATASETS[name].world != world)
