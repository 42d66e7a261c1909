"""What a user asks of a comparison, by flags or by keywords."""

from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from vlnviz.datasets.catalogue import get_dataset
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.sample import Sample
from vlnviz.storage.errors import InputError
from vlnviz.studies.compare.comparison import (
    Comparison,
)
from vlnviz.studies.compare.pairing import pair
from vlnviz.studies.compare.sides import Shelf, Walker
from vlnviz.studies.provenance import Condition
from vlnviz.studies.tables.building import SUCCESS


def compare(
    folder: DataFolder,
    a: str,
    b: str = "",
    *,
    dataset: str = "r2r",
    split: str = "",
    sample: Sample = Sample(),
    condition: Condition = Condition(),
    by: Sequence[str] = (),
    metric: str = SUCCESS,
    cluster: str = "path",
    walk: Walker | None = None,
    needs_paths: bool = False,
) -> Comparison:
    """Sides are named as `Shelf.side` takes them, under `condition`. Without `b`, B is A unchanged."""
    if not b and condition == Condition():
        raise InputError("There is nothing to compare with. Name a second agent or file, or a setting.")
    shelf = Shelf(folder, dataset, get_dataset(dataset).split_named(folder, split))
    first = shelf.side(a, condition, walk, needs_paths)
    if b in ("", a) and condition != Condition() and len(first.runs) < len(first.seeds):
        raise InputError(f"{a}: a result file holds one setting. Name the other setting's file as B.")
    second = shelf.side(b or a, Condition() if b in ("", a) else condition, walk, needs_paths)
    if sample.ids or sample.limit:
        ids = pa.array([episode.id for episode in sample.episodes(folder, dataset, split)])
        first, second = (
            replace(side, seeds=[rows.filter(pc.is_in(rows["episode"], ids)) for rows in side.seeds])
            for side in (first, second)
        )
    return pair(folder, first, second, by, metric, cluster)
