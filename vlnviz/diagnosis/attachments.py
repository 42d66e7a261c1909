"""Keeps what a diagnosis learns beside a run, such as the words that matter.

An attachment is filed under its run's key, which is a digest of all that the run depended on. So it is
current exactly as long as the store gives that run.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec

from vlnviz.storage.cache import user_dir
from vlnviz.storage.errors import InputError
from vlnviz.storage.files import conform, read_json, write_json

T = TypeVar("T")

SHIPPED = Path(__file__).parent / "shipped"


class _File(msgspec.Struct):
    version: int
    content: object


class Attachment(NamedTuple, Generic[T]):
    """One kind of them."""

    name: str
    shape: Any  # T, which may be a union
    version: int  # of its format and its method; one of another version is made again

    def file(self, folder: Path, key: str) -> Path:
        return folder / f"{self.name}.{key}.json.gz"

    def recall(self, key: str) -> T | None:
        """The user's own, or else the shipped one. A damaged file counts as none, and is written again."""
        for folder in (diagnoses_dir(), SHIPPED):
            with suppress(InputError):
                stored = read_json(file := self.file(folder, key), _File)
                if stored.version == self.version:
                    return conform(stored.content, self.shape, file)
        return None

    def keep(self, key: str, content: T, folder: Path | None = None) -> Path:
        file = self.file(folder or diagnoses_dir(), key)
        write_json(file, _File(self.version, content))
        return file


def diagnoses_dir() -> Path:
    return user_dir() / "diagnoses"
