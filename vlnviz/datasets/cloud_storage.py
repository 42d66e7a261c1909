"""Checks a gzipped file that has no published checksum against what Google Cloud Storage states of it.

The headers describe the bytes as they are stored. To a client that does not accept gzip, the server may send
them unpacked, and then neither the headers nor ranges hold.
"""

import base64
import gzip
import hashlib
import re
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from vlnviz.storage.errors import InputError

_CHUNK = 2**20


class Stated(NamedTuple):
    length: int
    md5: str  # in Base64; none is stated of a file that was uploaded in parts


def stated_in(headers: Mapping[str, str], address: str) -> Stated:
    length = headers.get("x-goog-stored-content-length", "")
    if not length.isdecimal():
        raise InputError(
            f"{address}: the server states no length, so the file could not be checked. Check whether a "
            "proxy answers instead, or download the files yourself."
        )
    md5 = re.search(r"\bmd5=([^,\s]+)", headers.get("x-goog-hash", ""))
    return Stated(int(length), md5[1] if md5 else "")


def why_differs(path: Path, stated: Stated) -> str:
    """How a file differs from what the server states, as a clause. Empty if it does not."""
    if (length := path.stat().st_size) != stated.length:
        return f"it has {length:,} bytes, and the server states {stated.length:,}"
    if not stated.md5:
        return _why_damaged(path)
    with path.open("rb") as file:
        md5 = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).digest()
    return (
        ""
        if base64.b64encode(md5).decode() == stated.md5
        else "its MD5 is not the one that the server states"
    )


def _why_damaged(path: Path) -> str:
    """Unpacking checks the CRC-32 that gzip stores."""
    try:
        with gzip.open(path) as file:
            while file.read(_CHUNK):
                pass
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        return f"it is no whole gzip file ({error})"
    return ""
