"""Writes an edited instruction's token ids anew, for the programs that read those and no text.

A tokenizer is used only if it reproduces the file's own ids.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from vlnviz.ablations.text import MASK, EditedText
from vlnviz.datasets.dataset import Fields, Record
from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.files import read_text
from vlnviz.storage.memo import kept

_EXAMPLES = 200  # of a file's token ids, which a tokenizer must reproduce
_AGREEMENT = 0.95  # a tokenizer's releases differ on a few odd characters
_TOKEN_IDS = re.compile(r"encoding|token|input_ids", re.IGNORECASE)
_BETWEEN_WORDS = re.compile(r"([^\w-]+)")
_UNKNOWN = 1  # in VLN-CE's vocabularies


class Edited(NamedTuple):
    """A record, its instructions, and what becomes of each. An edit's source may be another text."""

    fields: Fields
    originals: list[str]
    edits: list[EditedText]


class _Tokenizer(NamedTuple):
    ids: Callable[[EditedText], list[int]]
    padding: int
    keeps_end: bool  # a text that is cut still ends in its closing token
    length: int = 0  # to which ids are padded or cut, if any

    def encode(self, text: EditedText) -> list[int]:
        ids = self.ids(text)
        if len(ids) > self.length > 0:
            return [*ids[: self.length - 1], ids[-1]] if self.keeps_end else ids[: self.length]
        return ids + [self.padding] * (self.length - len(ids))


def encode_again(folder: DataFolder, edited: Sequence[Edited], header: Fields) -> Iterator[str]:
    """Renews the records' fields of token ids, and says so. `header` may hold the file's vocabulary."""
    holders: dict[str, list[Edited]] = defaultdict(list)
    if any([edit.text for edit in it.edits] != it.originals for it in edited):
        for record in edited:
            for name in (name for name, value in record.fields.items() if _holds_token_ids(name, value)):
                holders[name].append(record)
    for name, records in holders.items():
        models = [(it.originals[0], it.fields[name]) for it in records[:_EXAMPLES]]
        yield _encode(folder, records, name, models, header)


def encode_like(folder: DataFolder, edited: Sequence[Edited], source: Iterator[Record]) -> Iterator[str]:
    """Gives generated records the token ids that their source's have, since its programs read no text."""
    models: dict[str, list[tuple[str, Any]]] = defaultdict(list)
    for fields, episodes in islice(source, _EXAMPLES):
        for name, value in fields.items():
            if episodes and _holds_token_ids(name, value) and isinstance(value[0], list):
                models[name].append((episodes[0].instruction, value))
    for name, its in models.items():
        yield _encode(folder, edited, name, its, {})


def _holds_token_ids(name: str, value: Any) -> bool:
    if not (_TOKEN_IDS.search(name) and isinstance(value, list) and value):
        return False
    return type(value[0]) is int or _holds_token_ids(name, value[0])


def _encode(
    folder: DataFolder,
    records: Sequence[Edited],
    name: str,
    models: Sequence[tuple[str, Any]],
    header: Fields,
) -> str:
    """Writes a field of token ids, and says so. `models` are first instructions, each with its field."""
    is_nested = isinstance(models[0][1][0], list)  # a list of ids for each instruction
    examples = [(EditedText(text, {}), ids[0] if is_nested else ids) for text, ids in models]
    lengths = (0, len(examples[0][1]))  # bare, or padded as the first example is
    candidates = (it._replace(length=length) for it in _tokenizers(folder, header) for length in lengths)
    tokenizer = next((it for it in candidates if _gives(it, examples)), None)
    for fields, _, edits in records:
        if tokenizer:
            fields[name] = list(map(tokenizer.encode, edits)) if is_nested else tokenizer.encode(edits[0])
        else:
            fields.pop(name, None)
    if tokenizer:
        return f"Wrote `{name[:40]}` anew."
    return (
        f"Dropped `{name[:40]}`: no vocabulary here gives the file's own token ids. To have them "
        f"written anew, save bert-base-uncased's vocab.txt as {folder.root / 'vocab' / 'bert.txt'}, or "
        "xlm-roberta-base's tokenizer.json as xlmr.json beside it. Or tokenize the text in your program, "
        "as the adapters for DUET and HAMT do."
    )


def _gives(tokenizer: _Tokenizer, examples: Sequence[tuple[EditedText, list[int]]]) -> bool:
    return sum(tokenizer.encode(text) == ids for text, ids in examples) >= _AGREEMENT * len(examples)


def _tokenizers(folder: DataFolder, header: Fields) -> Iterator[_Tokenizer]:
    """That of the file's own vocabulary, and only then the folder's, which are slow to load."""
    listed = header.get("instruction_vocab")
    words = tuple(map(str, listed.get("word_list") or ())) if isinstance(listed, dict) else ()
    if words:
        yield _word_pieces(words) if "[CLS]" in words else _whole_words(words)
    yield from _of_folder(folder)


def _whole_words(vocabulary: Sequence[str]) -> _Tokenizer:
    """VLN-CE's. Its vocabulary has no mask, so a masked word is one unknown word."""
    index = {word: at for at, word in enumerate(vocabulary)}

    def plain(text: str) -> list[int]:
        parts = _BETWEEN_WORDS.split(text.lower().replace(",", "").replace("?", ""))
        return [index.get(word, _UNKNOWN) for word in filter(None, map(str.strip, parts))]

    def ids(edited: EditedText) -> list[int]:
        first, *others = [edited.text] if edited.literal else edited.text.split(MASK)
        return [*plain(first), *(it for text in others for it in (_UNKNOWN, *plain(text)))]

    return _Tokenizer(ids, padding=0, keeps_end=False)


@lru_cache(maxsize=2)
def _word_pieces(vocabulary: Sequence[str]) -> _Tokenizer:
    from tokenizers import BertWordPieceTokenizer

    return _of_library(BertWordPieceTokenizer({it: at for at, it in enumerate(vocabulary)}), MASK, padding=0)


def _of_library(tokenizer: Any, mask: str, padding: int) -> _Tokenizer:
    def ids(edited: EditedText) -> list[int]:
        return list(tokenizer.encode(edited.text.encode(errors="replace").decode().replace(MASK, mask)).ids)

    return _Tokenizer(ids, padding, keeps_end=True)


@kept(1)
def _of_folder(folder: DataFolder) -> list[_Tokenizer]:
    from tokenizers import Tokenizer

    found = []
    with suppress(Exception):  # the library raises nothing narrower, and the note says what to get
        found.append(
            _word_pieces(tuple(read_text(folder.require("vocab", "bert.txt")).strip("\n").split("\n")))
        )
    with suppress(Exception):
        xlmr = Tokenizer.from_str(read_text(folder.require("vocab", "xlmr.json")))
        found.append(_of_library(xlmr, "<mask>", padding=1))
    return found
