"""The episodes that a file names: a list of ids, or any annotation or result file."""

import csv
import re
from collections import Counter
from pathlib import Path
from typing import Any

from vlnviz.datasets.continuous.records import SUMMARY_FIELD
from vlnviz.datasets.foreign import mark_in
from vlnviz.datasets.results import ID_FIELDS, listed_records
from vlnviz.datasets.sample import Sample
from vlnviz.storage.errors import InputError
from vlnviz.storage.files import read_text

_HEADERS = ("episode", "episode_id", "inst_idx", "instr_id", "instruction_id", "route_id", "id", "idx")
"""The first that a table has counts. The last two may also be the rows' own numbers."""

_Named = tuple[str, object]
"""An id, and what its record has as the instruction."""


def read_sample(file: Path | None = None, limit: int = 0) -> Sample:
    """What `--episodes` and `--limit` ask for."""
    if limit < 0:
        raise InputError(f"`limit` is {limit}. Give how many episodes to take.")
    if file is None:
        return Sample(limit)
    text = "[" if file.is_dir() else read_text(file).lstrip()
    records = list(listed_records(file)) if text.startswith(("[", "{")) else None
    named = [(key, None) for key in _of_lines(file, text)] if records is None else _of_records(records)
    if not named:
        raise InputError(f"{file}: names no episode. List one id a line, or give a result file.")
    mark = mark_in(records[0][1]) if records and isinstance(records[0][1], dict) else ""
    ids = tuple(dict.fromkeys(key for key, _ in named))
    texts = tuple((key, text) for key, text in named if isinstance(text, str))
    return Sample(limit, ids, str(file), mark, texts)


def _of_lines(file: Path, text: str) -> list[str]:
    """Ids apart by lines, commas or spaces; or a table with a column of them."""
    try:
        rows = [row for row in csv.reader(text.replace(";", ",").replace("\t", ",").split("\n")) if any(row)]
    except csv.Error as error:
        raise InputError(f"{file}: not a list of ids ({error}). List one id a line.") from error
    for number, row in enumerate(rows, start=1):  # a title may stand above the header
        header = [_plain(name) for name in row]
        for at in (header.index(name) for name in map(_plain, _HEADERS) if name in header):
            return [key for row in rows[number:] for cell in row[at : at + 1] for key in cell.split()]
    return [key for row in _without_a_frame(file, rows) for key in row]


def _plain(name: str) -> str:
    """A column's name, however it is cased and spaced."""
    return re.sub(r"[\W_]", "", name.lower()).removesuffix("s")


def _without_a_frame(file: Path, rows: list[list[str]]) -> list[list[str]]:
    """Each row's ids, without a table's header and row numbers, which may well be ids too."""
    if len(rows) > 1 and len(rows[0]) == len(rows[1]) > 1:
        header, has_index = rows[0], not rows[0][0].strip()  # as pandas and R write one
        if has_index or not re.search(r"\d", "".join(header)):
            rows = [row[has_index:] for row in rows[1:]]
            if not has_index and _are_numbered(rows):
                rows = [row[1:] for row in rows]
            if len(rows[0]) > 1:
                names = ", ".join(filter(None, header))[:200]
                raise InputError(f"{file}: has the columns {names}. Name the one with the ids `episode`.")
    words = [" ".join(row).split() for row in rows]
    return [row[1:] for row in words] if _are_numbered(words) else words


def _are_numbered(rows: list[list[str]]) -> bool:
    if len(rows) < 2 or any(len(row) < 2 for row in rows):
        return False
    firsts = [row[0].strip(" .):") for row in rows]
    return any(firsts == [str(start + at) for at in range(len(rows))] for start in (0, 1))


def _of_records(records: list[tuple[str, Any]]) -> list[_Named]:
    routes = Counter(str(it.get("id")) for _, it in records if isinstance(it, dict))
    return [named for place, record in records for named in _named(record, routes, place)]


def _named(record: Any, routes: Counter[str], place: str) -> list[_Named]:
    if isinstance(record, str | int):
        return [(str(record).strip(), None)]
    if isinstance(record, dict):
        if SUMMARY_FIELD in record:
            return []
        for name in ("episode_id", *ID_FIELDS):
            if record.get(name) is not None:
                return [(str(record[name]), record.get("instruction"))]
        route = record.get("id") if "objId" in record else record.get("path_id", record.get("id"))
        if route is not None and isinstance(record.get("instructions"), list):
            return [(f"{route}_{number}", text) for number, text in enumerate(record["instructions"])]
        if "id" in record:  # map2seq has a few routes with two instructions
            is_shared = routes[str(record["id"])] > 1
            return [
                (f"{record['id']}_{record.get('instructions_id')}" if is_shared else str(record["id"]), None)
            ]
    raise InputError(f"{place}: names no episode. Give ids, annotations, or results with an `instr_id`.")
