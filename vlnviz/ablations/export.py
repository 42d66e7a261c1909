"""Ablated instructions for other programs, in the dataset's own format."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from pathlib import Path

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.copies import edit_copies, holds_prose, rewrite_copies
from vlnviz.ablations.registry import SETTINGS
from vlnviz.ablations.setting import VANILLA
from vlnviz.ablations.text import MASK, EditedText, edit_text, object_vocabulary
from vlnviz.ablations.token_ids import Edited, encode_again, encode_like
from vlnviz.datasets.catalogue import get_dataset
from vlnviz.datasets.dataset import Dataset, Fields, Record, name_parts
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.sample import split_episodes
from vlnviz.storage.errors import InputError
from vlnviz.storage.memo import kept
from vlnviz.storage.outputs import check_output, kind_in
from vlnviz.text.taggers import Tagger
from vlnviz.text.wording import listing


def authors_folder(ablation: Ablation) -> Path:
    """Where Diagnose_VLN's scripts look for a setting's files, such as mask_object/mo1.00_0."""
    if ablation.words == VANILLA:
        return Path("default")
    name = SETTINGS[ablation.words].authors_name or re.sub(r"\W+", "_", SETTINGS[ablation.words].label).strip(
        "_"
    )
    label = "".join(word[0] for word in name.split("_"))
    return Path(name, f"{label}{ablation.rate:.2f}_{ablation.seed}")


def why_not_written(ablation: Ablation) -> str:
    if ablation.moves != VANILLA:
        return f"{ablation.moves} forces a move, which no file can hold. It needs an agent that vlnviz runs."
    advice = "edits views, not words. Write it with `vlnviz features`."
    return f"{ablation.vision} {advice}" if ablation.edits_views else ""


def write_ablated(
    folder: DataFolder,
    episodes: Sequence[Episode],
    ablation: Ablation,
    tagger: Tagger,
    out: Path,
    mask: str = MASK,
) -> list[str]:
    """Writes the records of a split or a sample, and says what became of their other fields.

    Numeric settings keep only the records with a number. Where the split has other editions, such
    as an `_enc` file, their edited copies are written beside `out`.
    """
    dataset = get_dataset(episodes[0].dataset)
    if why := why_not_written(ablation):
        raise InputError(why)
    originals = {split: dataset.file(folder, split) for split in dict.fromkeys(it.split for it in episodes)}
    sources = {out: originals}
    for mark, files in _editions(folder, episodes).items():
        sources[edition_beside(out, mark)] = files
    kind = kind_in(originals[episodes[0].split]) or "annotations"
    read = [*dataset.splits(folder).values(), *(it for files in sources.values() for it in files.values())]
    dataset.check_ablated_name(out)
    for target in sources:
        check_output(target, kind, read)
    notes, split = [], episodes[0].split
    for target, files in sources.items():
        if target != out:
            notes.append(
                f"Wrote {target.name} too, from {listing(map(dataset.edition_name, files.values()))}."
            )
        edited = list(_edited_records(folder, episodes, files, ablation, tagger, mask))
        notes += _write(folder, dataset, edited, split, files[split], target)
    return notes


def edition_beside(file: Path, mark: str) -> Path:
    """Where `write_ablated` puts the edited copy of another of a split's editions."""
    stem, ending = name_parts(file)
    return file.with_name(f"{stem.removesuffix(f'_{mark}')}_{mark}{ending}")


def _editions(folder: DataFolder, episodes: Sequence[Episode]) -> dict[str, dict[str, Path]]:
    """The other editions that hold these episodes' texts, each with its file of each split."""
    dataset = get_dataset(episodes[0].dataset)
    editions: dict[str, dict[str, Path]] = defaultdict(dict)
    for split in dict.fromkeys(it.split for it in episodes):
        for mark, file in dataset.editions(folder, split).items():
            editions[mark][split] = file

    def holds_all(files: Mapping[str, Path]) -> bool:
        held = {key for split, file in files.items() for key in _ids_with_text(folder, dataset, split, file)}
        return all(episode.id in held for episode in episodes)

    return {mark: files for mark, files in editions.items() if holds_all(files)}


@kept(16)
def _ids_with_text(folder: DataFolder, dataset: Dataset, split: str, file: Path) -> set[str]:
    return {
        it.id
        for _, its in dataset.records(folder, split, folder.watched(file))
        for it in its
        if it.instruction
    }


def _edited_records(
    folder: DataFolder,
    episodes: Sequence[Episode],
    files: Mapping[str, Path],
    ablation: Ablation,
    tagger: Tagger,
    mask: str,
) -> Iterator[Edited]:
    """`files` has the file to read for each split."""
    for split, file in files.items():
        whole = split_episodes(folder, episodes[0].dataset, split)
        object_words = cache(partial(object_vocabulary, whole, tagger))
        if ablation.needs_tagger:
            object_words()  # tags the split in one go
        for fields, its in _records(folder, [it for it in episodes if it.split == split], len(whole), file):
            # Ids count positions, so an instruction without a number stays beside one that has one.
            if any(map(ablation.covers, its)):
                edits = [
                    edit_text(it, ablation, tagger, object_words, mask)
                    if ablation.covers(it)
                    else EditedText(it.instruction, {})
                    for it in its
                ]
                yield Edited(fields, [it.instruction for it in its], edits)


def _records(folder: DataFolder, episodes: Sequence[Episode], whole: int, file: Path) -> Iterator[Record]:
    """Those that hold some episodes of one split, up to the last instruction that is among them."""
    dataset, split = get_dataset(episodes[0].dataset), episodes[0].split
    wanted = {episode.id for episode in episodes}
    for fields, its in dataset.records(folder, split, file):
        count = max((number for number, it in enumerate(its, start=1) if it.id in wanted), default=0)
        if len(wanted) == whole or count == len(its):
            yield Record(fields, its)
        elif count:
            yield Record(dataset.shortened(fields, count), its[:count])


def _write(
    folder: DataFolder, dataset: Dataset, edited: Sequence[Edited], split: str, source: Path, out: Path
) -> list[str]:
    header = dataset.header(folder, source)
    texts = [dataset.text_fields(fields, [it.text for it in edits], out) for fields, _, edits in edited]
    notes = [*_edit_text_copies(edited, texts), *encode_again(folder, edited, header)]
    notes += encode_like(folder, edited, dataset.source_records(folder, split, source))
    records = [it.fields | own for it, own in zip(edited, texts, strict=True)]
    dataset.write_records(out, records, header)
    return notes


def _edit_text_copies(edited: Sequence[Edited], texts: Sequence[Fields]) -> Iterator[str]:
    copies, others = set(), set()
    for (fields, originals, edits), own in zip(edited, texts, strict=True):
        is_rewritten = [it.source for it in edits] != originals
        if not (is_rewritten or any(it.changes for it in edits)):
            continue
        for name in fields.keys() - own.keys() - {"path"}:
            value = fields[name]
            copy = rewrite_copies(value, originals, edits) if is_rewritten else edit_copies(value, edits)
            if copy is not None:
                fields[name] = copy
                copies.add(f"`{name[:40]}`")
            elif holds_prose(fields[name]):
                others.add(f"`{name[:40]}`")
    if copies:
        yield f"Edited the text in {listing(sorted(copies))} too."
    if others:
        yield f"Left {listing(sorted(others))} unedited wherever the text is no copy of the instruction."
