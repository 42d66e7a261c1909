"""The episodes that a file names: a list of ids, or any annotation or result file."""

import csv
from collections import Counter
from pathlib import Path
from typing import Any

from vlnviz.datasets.foreign import mark_in
from vlnviz.datasets.results import ID_FIELDS, listed_records
from vlnviz.datasets.sample import Sample
from vlnviz.storage.errors import InputError
from vlnviz.storage.files import read_text

_HEADERS = ("episode", "id", *ID_FIELDS)


def read_sample(file: Path | None = None, limit: int = 0) -> Sample:
    """What `--episodes` and `--limit` ask for."""
    if limit < 0:
        raise InputError(f"`limit` is {limit}. Give how many episodes to take.")
    if file is None:
        return Sample(limit)
    text = "[" if file.is_dir() else read_text(file).lstrip()
    records = list(listed_records(file)) if text.startswith(("[", "{")) else None
    ids = _of_lines(file, text) if records is None else _of_records(records)
    if not ids:
        raise InputError(f"{file}: names no episode. List one id a line, or give a result file.")
    mark = mark_in(records[0][1]) if records and isinstance(records[0][1], dict) else ""
    return Sample(limit, tuple(dict.fromkeys(ids)), str(file), mark)


def _of_lines(file: Path, text: str) -> list[str]:
    """Ids apart by lines, commas or spaces; or a table with a column of them."""
    try:
        rows = [row for row in csv.reader(text.replace(";", ",").replace("\t", ",").split("\n")) if any(row)]
    except csv.Error as error:
        raise InputError(f"{file}: not a list of ids ({error}). List one id a line.") from error
    for number, row in enumerate(rows, start=1):  # a title may stand above the header
        header = [name.strip().lower() for name in row]
        for at in (header.index(name) for name in _HEADERS if name in header):
            return [key for row in rows[number:] for cell in row[at : at + 1] for key in cell.split()]
    return [key for row in rows for cell in row for key in cell.split()]


def _of_records(records: list[tuple[str, Any]]) -> list[str]:
    routes = Counter(str(it.get("id")) for _, it in records if isinstance(it, dict))
    return [key for place, record in records for key in _ids(record, routes, place)]


def _ids(record: Any, routes: Counter[str], place: str) -> list[str]:
    if isinstance(record, str | int):
        return [str(record).strip()]
    if isinstance(record, dict):
        for name in ID_FIELDS:
            if record.get(name) is not None:
                return [str(record[name])]
        route = record.get("id") if "objId" in record else record.get("path_id", record.get("id"))
        if route is not None and isinstance(record.get("instructions"), list):
            return [f"{route}_{number}" for number in range(len(record["instructions"]))]
        if "id" in record:  # map2seq has a few routes with two instructions
            is_shared = routes[str(record["id"])] > 1
            return [f"{record['id']}_{record.get('instructions_id')}" if is_shared else str(record["id"])]
    raise InputError(f"{place}: names no episode. Give ids, annotations, or results with an `instr_id`.")
