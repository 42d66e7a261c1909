"""Ablated instructions for other programs, in the dataset's own format."""

from functools import cache
from pathlib import Path

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.registry import SETTINGS
from vlnviz.ablations.setting import VANILLA
from vlnviz.ablations.text import MASK, edit_text, object_vocabulary
from vlnviz.datasets.dataset import Dataset
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.errors import InputError
from vlnviz.text.taggers import Tagger


def authors_folder(ablation: Ablation) -> Path:
    """Where Diagnose_VLN's scripts look for a setting's files, such as mask_object/mo1.00_0."""
    if ablation.words == VANILLA:
        return Path("default")
    name = SETTINGS[ablation.words].authors_name or ablation.words.replace("-", "_")
    label = "".join(word[0] for word in name.split("_"))
    return Path(name, f"{label}{ablation.rate:.2f}_{ablation.seed}")


def write_ablated(
    folder: DataFolder,
    dataset: Dataset,
    split: str,
    ablation: Ablation,
    tagger: Tagger,
    out: Path,
    mask: str = MASK,
) -> None:
    """Numeric settings keep only the records with a number."""
    if ablation.edits_views:
        raise InputError(f"{ablation.vision} edits views, not words. Write it with `vlnviz features`.")
    file = dataset.file(folder, split)
    if out.exists() and out.samefile(file):
        raise InputError(f"{out}: this is the original. Give --out another place.")
    object_words = cache(lambda: object_vocabulary(dataset.episodes(folder, split), tagger))
    if ablation.needs_tagger:
        object_words()  # tags the split in one go

    def edit(episode: Episode) -> str | None:
        if not ablation.covers(episode):
            return None
        return edit_text(episode, ablation, tagger, object_words, mask).text

    dataset.rewrite(folder, split.lower(), file, edit, out)
