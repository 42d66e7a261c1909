"""Tables 4, 7 and 9, which count a split's words and objects and need no agent."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.counts import INSTRUCTION_COUNTS, NUMERIC_COUNTS, word_counts
from vlnviz.ablations.visual import check_boxes, plan_views
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.errors import InputError
from vlnviz.storage.files import check_version, read_json, write_json
from vlnviz.studies.provenance import Data
from vlnviz.text.taggers import Tagger

FORMAT_VERSION = 1
_COUNTED_MASKS = ("mask-visible", "mask-foreground", "mask-mentioned")

COUNT_TABLES = {
    "table-4": INSTRUCTION_COUNTS,
    "table-7": NUMERIC_COUNTS,
    "table-9": {
        "visible_objects": ("All visible objects", ".1f"),
        "foreground_objects": ("Foreground objects", ".1f"),
        "mentioned_objects": ("Objects that the instruction names", ".1f"),
    },
}
"""Each table's counts, with their labels and formats."""


class Counts(msgspec.Struct, frozen=True):
    table: str
    data: Data
    values: dict[str, float]
    notes: tuple[str, ...]
    version: int = FORMAT_VERSION


def count(table: str, data: Data, folder: DataFolder, episodes: Sequence[Episode], tagger: Tagger) -> Counts:
    notes = folder.notes
    if table != "table-7":
        notes.append(tagger.note)
    if table == "table-9":
        values = object_counts(folder, episodes, tagger)
        notes.append("Means over the viewpoints of every episode's reference path.")
        if not (folder.stand_in or folder.folders("objects")):
            notes.append(
                "Visible objects are REVERIE's boxes and any detected ones, a stand-in for the paper's "
                "unpublished boxes."
            )
    else:
        values = word_counts(episodes, tagger)
    return Counts(table, data, {name: values[name] for name in COUNT_TABLES[table]}, tuple(notes))


def object_counts(folder: DataFolder, episodes: Sequence[Episode], tagger: Tagger) -> dict[str, float]:
    """How many objects each mask hides in a panorama, on average along the reference paths."""
    check_boxes(folder, "mask-foreground")
    tagger.prepare([episode.instruction for episode in episodes])
    hidden: Counter[str] = Counter()
    for kind, setting in zip(COUNT_TABLES["table-9"], _COUNTED_MASKS, strict=True):
        ablation = Ablation(vision=setting)
        for episode in episodes:
            plan = plan_views(episode.instruction, ablation, tagger)
            hidden[kind] += sum(len(plan.edit(folder, episode.scan, at).hidden) for at in episode.path)
    panoramas = sum(len(episode.path) for episode in episodes)
    return {kind: total / panoramas for kind, total in hidden.items()}


def counts_file(folder: Path, counts: Counts) -> Path:
    return folder / f"{counts.table}.{counts.data.fingerprint}.json"


def save_counts(folder: Path, counts: Counts) -> None:
    write_json(counts_file(folder, counts), counts)


def list_counts(folders: Iterable[Path]) -> list[Counts]:
    """Of two for one table and split the first counts. A damaged file is rewritten by the next study."""
    found: dict[tuple[str, str], Counts] = {}
    for path in (path for folder in folders for path in sorted(folder.glob("table-*.json"))):
        with suppress(InputError):
            counts = read_json(path, Counts)
            check_version(path, counts.version, FORMAT_VERSION)
            found.setdefault((counts.table, counts.data.fingerprint), counts)
    return list(found.values())
