"""Runs on disk: Parquet with a row for each episode of each run, and the provenance in the metadata."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from vlnviz.storage.cache import Stamp, stamp, user_dir
from vlnviz.storage.errors import InputError
from vlnviz.storage.files import atomic_path, check_version, conform
from vlnviz.studies.provenance import Provenance
from vlnviz.studies.rows import without_recordings
from vlnviz.studies.runs.step_files import delete_steps, write_steps

FORMAT_VERSION = 3  # version 2 lacks the series, steps, and the fingerprints of goals, imagery and edits
SHIPPED = Path(__file__).parents[1] / "shipped"
PENDING = ".pending"
"""While a file `<set>.pending` lies in a folder, the files `*.<set>.parquet` there do not count."""

_VERSION_KEY, _RUNS_KEY, _STEPS_KEY = b"vlnviz.version", b"vlnviz.runs", b"vlnviz.steps"


class Header(NamedTuple):
    runs: dict[str, Provenance]  # by the key of their rows
    columns: tuple[str, ...]
    steps: str  # the name of the file with its recordings, if it has any


def studies_dir() -> Path:
    return user_dir() / "studies"


def imported_dir() -> Path:
    return user_dir() / "imported"


def write_runs(path: Path, runs: Sequence[tuple[Provenance, pa.Table]]) -> None:
    steps, replaced = write_steps([rows for _, rows in runs]), _steps_of(path)
    try:
        _write_rows(path, runs, steps)
    except BaseException:
        delete_steps(steps)
        raise
    delete_steps(replaced)


def _steps_of(path: Path) -> str:
    with suppress(InputError):
        return read_header(path).steps
    return ""


def _write_rows(path: Path, runs: Sequence[tuple[Provenance, pa.Table]], steps: str) -> None:
    keyed = [without_recordings(rows).append_column("run", pa.repeat(it.key, len(rows))) for it, rows in runs]
    # An episode's runs often walk the same path, and lying side by side they compress to little.
    table = pa.concat_tables(keyed).sort_by("episode")
    described = msgspec.json.encode({about.key: about for about, _ in runs})
    metadata = {_VERSION_KEY: str(FORMAT_VERSION), _RUNS_KEY: described}
    table = table.replace_schema_metadata(metadata | ({_STEPS_KEY: steps} if steps else {}))
    with atomic_path(path) as scratch:
        pq.write_table(
            table,
            scratch,
            compression="zstd",
            compression_level=19 if len(runs) > 1 else 3,
            use_dictionary=["run", "path.list.element"],
            write_page_checksum=True,
        )


def read_header(path: Path) -> Header:
    try:
        return _header(stamp(path))
    except (OSError, KeyError, pa.ArrowException, msgspec.DecodeError) as error:
        raise damaged(path) from error


def read_rows(path: Path, key: str) -> pa.Table:
    try:
        return _rows(stamp(path), key)
    except (OSError, pa.ArrowException) as error:
        raise damaged(path) from error


def damaged(path: Path) -> InputError:
    advice = "Run its study again, or delete it."
    if path.parent == imported_dir():
        advice = "Import its result file again, or forget it on the Data page."
    return InputError(f"{path}: damaged or half written, so it is not used. {advice}")


def _from_version_1(about: Provenance) -> Provenance:
    """Moves what an agent stands in for, and what it sees, out of the notes, where version 1 has them."""
    said = {"stand_in": "", "sees": ""}
    notes = []
    for note in about.notes:
        subject, _, stand_in = note.partition(" is ")
        if note.startswith("It sees "):
            said["sees"] = note.removeprefix("It sees ")[:-1]
        elif stand_in and not about.result_file and not subject.startswith(("Data: ", "Object words by ")):
            said["stand_in"] = stand_in[:-1]
        else:
            notes.append(note)
    return msgspec.structs.replace(about, notes=tuple(notes), **said)


@lru_cache(maxsize=2**14)
def _header(file: Stamp) -> Header:
    schema = pq.read_schema(file.path)
    metadata = schema.metadata or {}
    check_version(file.path, metadata[_VERSION_KEY].decode(errors="replace"), FORMAT_VERSION)
    described = conform(msgspec.json.decode(metadata[_RUNS_KEY]), dict[str, Provenance], file.path)
    if metadata[_VERSION_KEY] == b"1":
        described = {key: _from_version_1(about) for key, about in described.items()}
    return Header(described, tuple(schema.names), metadata.get(_STEPS_KEY, b"").decode(errors="replace"))


@lru_cache(maxsize=32)
def _table(file: Stamp) -> pa.Table:
    with pq.ParquetFile(file.path, page_checksum_verification=True) as opened:
        return opened.read(use_threads=False)


@lru_cache(maxsize=512)
def _rows(file: Stamp, key: str) -> pa.Table:
    table = _table(file)
    return table.filter(pc.equal(table["run"], key)).drop_columns("run").replace_schema_metadata()
