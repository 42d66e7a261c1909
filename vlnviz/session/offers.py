"""What a data folder offers to choose from: its datasets and their splits."""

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
