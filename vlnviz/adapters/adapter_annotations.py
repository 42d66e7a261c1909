"""Finds and reads the annotations that an adapter is given, and sees that they have token ids."""

from __future__ import annotations

import gzip
import json
import re
import sys
from pathlib import Path
from typing import Any

_MASK = "[MASK]"
_EXAMPLES = 200  # of a file's token ids, which are compared with the tokenizer's


def find_annotations(place: Path, split: str) -> Path:
    """The file itself, or a folder's file of the split: the edition with token ids, if there is one."""
    if place.is_file():
        return place
    files = sorted(place.glob("*.json*"))
    of_split = re.compile(rf"(^|_){re.escape(split)}(_guide)?(_enc\w*)?\.json", re.IGNORECASE)
    files = [it for it in files if of_split.search(it.name)] or files
    files = [it for it in files if "_enc" in it.name] or files
    if len(files) != 1:
        found = ", ".join(it.name for it in files[:5]) or "none"
        sys.exit(f"--annotations: {place} must hold one file of {split}, and has {found}. Name the file.")
    return files[0]


def read_records(file: Path) -> list[dict[str, Any]]:
    """Reads a JSON list, or RxR's JSON lines."""
    try:
        content = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        text = content.decode("utf-8-sig").strip()
        lines = [line for line in text.split("\n") if line.strip()]
        records = json.loads(text) if text.startswith("[") else [json.loads(line) for line in lines]
    except (OSError, EOFError, ValueError) as error:
        sys.exit(f"--annotations: {file} cannot be read as JSON ({error}).")
    if not records or not all(isinstance(it, dict) and texts_of(it) for it in records):
        sys.exit(f"--annotations: {file} is no list of records with instructions.")
    return records


def texts_of(record: dict[str, Any]) -> list[str]:
    return record.get("instructions") or ([record["instruction"]] if "instruction" in record else [])


def add_token_ids(records: list[dict[str, Any]], tokenizer: Any, limit: int, file: Path) -> None:
    """Keeps the file's token ids, and gives those of the program's tokenizer to records that have none.

    Ids of another tokenizer are refused: the program would read nonsense, or read vanilla unlike the rest.
    """
    agreements: list[bool] = []
    for record in records:
        own = [record["instr_encoding"]] if "instr_encoding" in record else record.get("instr_encodings")
        if own and len(agreements) >= _EXAMPLES:
            continue
        fresh = [tokenizer.encode(text.replace(_MASK, tokenizer.mask_token)) for text in texts_of(record)]
        if own:
            agreements += [ours[:limit] == theirs[:limit] for ours, theirs in zip(fresh, own)]
        else:
            record.update(instr_encodings=fresh, instr_encoding=fresh[0])  # RxR's reader takes the second
    if sum(agreements) < len(agreements) / 2:
        sys.exit(
            f"{file}: most of its token ids are not what the program's tokenizer makes of the text. "
            "Check the program's --tokenizer and --dataset, or give a file without ids."
        )
