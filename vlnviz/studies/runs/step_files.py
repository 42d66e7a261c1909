"""The steps of an imported run on disk: a zip with a member for each episode, so that one can be read alone.

A run's Parquet file names its zip, which is written first and never changes. So a run is whole or absent,
and can be forgotten and restored by moving that file alone.
"""

import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import pyarrow as pa

from vlnviz.storage.cache import user_dir
from vlnviz.storage.errors import InputError
from vlnviz.storage.files import atomic_path
from vlnviz.studies.rows import RECORDING, RECORDING_DIGEST

_DAMAGE = (OSError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile)


def steps_file(name: str) -> Path:
    return user_dir() / "imported" / "steps" / f"{Path(name).name}.zip"


def write_steps(runs: Iterable[pa.Table]) -> str:
    """Writes each episode's steps under their digest. Gives the new file's name, if there are any."""
    members = {
        digest: packed
        for rows in runs
        if RECORDING in rows.column_names
        for digest, packed in zip(rows[RECORDING_DIGEST].to_pylist(), rows[RECORDING], strict=True)
        if digest
    }
    if not members:
        return ""
    name = uuid4().hex
    with atomic_path(steps_file(name)) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for digest, packed in members.items():
            archive.writestr(digest, packed.as_py())
    return name


def delete_steps(name: str) -> None:
    """Those of a run that was written over, or never written. A file that stays does no harm."""
    if name:
        with suppress(OSError):
            steps_file(name).unlink()


def read_steps(name: str, digest: str) -> bytes:
    try:
        with zipfile.ZipFile(steps_file(name)) as archive:
            return archive.read(digest)
    except _DAMAGE as error:
        raise InputError(
            f"{steps_file(name)}: missing or damaged, and it holds this run's steps. Copy it with the run, "
            "import the result file again, or run its study with --fresh."
        ) from error


def is_damaged(name: str) -> bool:
    """It reads the whole file."""
    try:
        with zipfile.ZipFile(steps_file(name)) as archive:
            return archive.testzip() is not None
    except _DAMAGE:
        return True
