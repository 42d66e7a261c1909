"""Ablated instructions for other programs, in the dataset's own format."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.copies import edit_copies, encoder_of, holds_prose, holds_token_ids
from vlnviz.ablations.registry import SETTINGS
from vlnviz.ablations.setting import VANILLA
from vlnviz.ablations.text import MASK, EditedText, edit_text, object_vocabulary
from vlnviz.datasets.catalogue import get_dataset
from vlnviz.datasets.dataset import Dataset, Fields, Record
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.sample import split_episodes
from vlnviz.storage.errors import InputError
from vlnviz.storage.outputs import check_output, kind_in
from vlnviz.text.taggers import Tagger
from vlnviz.text.wording import listing

Edited = tuple[Fields, list[EditedText]]
"""A record, and what becomes of each of its instructions."""

_ENDING = re.compile(r"(\.jsonl?)?(\.gz)?$", re.IGNORECASE)
_EXAMPLES = 200  # of a file's token ids, which a vocabulary must reproduce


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

    Numeric settings keep only the records with a number. Where the split also has an `_enc` file, its
    edited copy is written beside `out`.
    """
    dataset = get_dataset(episodes[0].dataset)
    if why := why_not_written(ablation):
        raise InputError(why)
    originals = {split: dataset.file(folder, split) for split in dict.fromkeys(it.split for it in episodes)}
    sources = {out: originals}
    if copies := _encoded_copies(folder, episodes, originals):
        sources[encoded_beside(out)] = copies
    kind = kind_in(originals[episodes[0].split]) or "annotations"
    for target in sources:
        check_output(target, kind, [*dataset.splits(folder).values(), *copies.values()])
    notes = []
    for target, files in sources.items():
        if target != out:
            notes.append(f"Wrote {target.name} too, from {listing(it.name for it in files.values())}.")
        edited = list(_edited_records(folder, episodes, files, ablation, tagger, mask))
        split = episodes[0].split
        notes += _write(folder, dataset, edited, dataset.source_records(folder, split, files[split]), target)
    return notes


def encoded_beside(file: Path) -> Path:
    """Where `write_ablated` puts the edited copy of a split's `_enc` file."""
    stem, ending = _name_parts(file)
    return file.with_name(f"{stem.removesuffix('_enc')}_enc{ending}")


def _name_parts(file: Path) -> tuple[str, str]:
    stem = _ENDING.sub("", file.name)
    return stem, file.name.removeprefix(stem)


def _encoded_copies(
    folder: DataFolder, episodes: Sequence[Episode], originals: Mapping[str, Path]
) -> dict[str, Path]:
    """Each split's `_enc` file, which DUET and HAMT read. None, unless they hold these episodes' texts."""
    dataset, copies, lacking = get_dataset(episodes[0].dataset), {}, {it.id for it in episodes}
    for split, file in originals.items():
        for copy in folder.matches(
            dataset.places, rf"({re.escape(_name_parts(file)[0])})_enc\.json"
        ).values():
            copies[split] = copy
            lacking -= {
                it.id for _, its in dataset.records(folder, split, copy) for it in its if it.instruction
            }
    return {} if lacking else copies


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
                yield fields, edits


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
    folder: DataFolder, dataset: Dataset, edited: Sequence[Edited], source: Iterator[Record], out: Path
) -> list[str]:
    texts = [dataset.text_fields(fields, [it.text for it in edits], out) for fields, edits in edited]
    notes = [*_edit_text_copies(edited, texts), *_encode_again(folder, edited)]
    notes += _encode_like(folder, edited, source)
    dataset.write_records(out, [fields | own for (fields, _), own in zip(edited, texts, strict=True)])
    return notes


def _edit_text_copies(edited: Sequence[Edited], texts: Sequence[Fields]) -> Iterator[str]:
    copies, others = set(), set()
    for (fields, edits), own in zip(edited, texts, strict=True):
        for name in fields.keys() - own.keys() - {"path"} if any(it.changes for it in edits) else ():
            if (copy := edit_copies(fields[name], edits)) is not None:
                fields[name] = copy
                copies.add(f"`{name[:40]}`")
            elif holds_prose(fields[name]):
                others.add(f"`{name[:40]}`")
    if copies:
        yield f"Edited the text in {listing(sorted(copies))} too."
    if others:
        yield f"Left {listing(sorted(others))} unedited wherever the text is no copy of the instruction."


def _encode_again(folder: DataFolder, edited: Sequence[Edited]) -> Iterator[str]:
    holders: dict[str, list[Edited]] = defaultdict(list)
    if any(it.text != it.source for _, edits in edited for it in edits):
        for fields, edits in edited:
            for name in (name for name, value in fields.items() if holds_token_ids(name, value)):
                holders[name].append((fields, edits))
    for name, records in holders.items():
        models = [(edits[0].source, fields[name]) for fields, edits in records[:_EXAMPLES]]
        yield _encode(folder, records, name, models)


def _encode_like(folder: DataFolder, edited: Sequence[Edited], source: Iterator[Record]) -> Iterator[str]:
    """Gives generated records the token ids that their source's have, since its programs read no text."""
    models: dict[str, list[tuple[str, Any]]] = defaultdict(list)
    for fields, episodes in islice(source, _EXAMPLES):
        for name, value in fields.items():
            if episodes and holds_token_ids(name, value) and isinstance(value[0], list):
                models[name].append((episodes[0].instruction, value))
    for name, its in models.items():
        yield _encode(folder, edited, name, its)


def _encode(
    folder: DataFolder, records: Sequence[Edited], name: str, models: Sequence[tuple[str, Any]]
) -> str:
    """Writes a field of token ids, and says so. `models` are first instructions, each with its field."""
    is_nested = isinstance(models[0][1][0], list)  # a list of ids for each instruction
    encode = encoder_of(folder, [(text, ids[0] if is_nested else ids) for text, ids in models])
    for fields, edits in records:
        if encode:
            fields[name] = [encode(it.text) for it in edits] if is_nested else encode(edits[0].text)
        else:
            fields.pop(name, None)
    if encode:
        return f"Wrote `{name[:40]}` anew."
    return (
        f"Dropped `{name[:40]}`: no vocabulary here gives the file's own token ids. To have them "
        f"written anew, save bert-base-uncased's vocab.txt as {folder.root / 'vocab' / 'bert.txt'}, or "
        "xlm-roberta-base's tokenizer.json as xlmr.json beside it. Or tokenize the text in your program."
    )
