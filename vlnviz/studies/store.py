"""Runs on disk: Parquet with a row for each episode of each run, and the provenance in the metadata."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from vlnviz.ablations.setting import Tally
from vlnviz.datasets.catalogue import get_dataset, score_path
from vlnviz.datasets.dataset import Answer
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.cache import Stamp, stamp, user_dir
from vlnviz.storage.errors import InputError
from vlnviz.storage.files import atomic_path, check_version, conform
from vlnviz.studies.provenance import Data, Provenance
from vlnviz.text.words import has_number, split_words

FORMAT_VERSION = 2
SHIPPED = Path(__file__).parent / "shipped"
FACTS = ("episode", "path_id", "house", "path_length", "words", "has_number")
"""The first columns. Then the metrics, success first, and in users' files the `path`, and any `answer`,
`prompts` and `replies`."""

TALLY = "tally: "
"""Starts the name of a column that holds 1 or 0, or NaN in an episode that it does not apply to."""

_NO_METRICS = ("path", "answer", "prompts", "replies", "run")
_VERSION_KEY, _RUNS_KEY = b"vlnviz.version", b"vlnviz.runs"


@dataclass(frozen=True)
class Run:
    """One agent on one split under one ablation."""

    about: Provenance
    file: Path
    metrics: tuple[str, ...]  # the first is the measure of success
    key: str  # of its rows in the file
    only: tuple[str, ...] = ()  # the episodes that count, if not all in the file

    @property
    def is_shipped(self) -> bool:
        return self.file.parent == SHIPPED

    def rows(self) -> pa.Table:
        """Sorted by episode id."""
        try:
            rows = _rows(stamp(self.file), self.key)
        except (OSError, pa.ArrowException) as error:
            raise damaged(self.file) from error
        return rows.filter(pc.is_in(rows["episode"], pa.array(self.only))) if self.only else rows

    @property
    def tallies(self) -> list[str]:
        return [name.removeprefix(TALLY) for name in self.rows().column_names if name.startswith(TALLY)]

    def within(self, sample: Data) -> "Run":
        """The part of this run that lies in a sample of its episodes."""
        notes = (*sample.notes, *(note for note in self.about.notes if note not in self.about.data.notes))
        about = msgspec.structs.replace(self.about, data=sample, notes=notes)
        return replace(self, about=about, only=tuple(key for _, key in sample.sample))


def studies_dir() -> Path:
    return user_dir() / "studies"


def imported_dir() -> Path:
    return user_dir() / "imported"


def score_rows(
    folder: DataFolder,
    episodes: Sequence[Episode],
    paths: Sequence[Sequence[str]],
    tally: Tally | None = None,
    answers: Sequence[Answer] = (),
    convention: str = "",
    **others: Sequence[object],
) -> pa.Table:
    """`others` are further columns, in the order of `episodes`."""
    walks = list(zip(episodes, paths, strict=True))
    facts = [(it.id, it.path_id, it.scan, len(it.path), *_text_facts(it.instruction)) for it in episodes]
    if is_answered := get_dataset(episodes[0].dataset).answer_fields and set(answers) - {None}:
        others["answer"] = answers = [answer or "" for answer in answers]
    said = zip(walks, answers if is_answered else [None] * len(walks), strict=True)
    scores = [score_path(folder, *walk, answer, convention) for walk, answer in said]
    tallied = [tally(folder, *walk) for walk in walks] if tally else []
    columns = dict(zip(FACTS, zip(*facts, strict=True), strict=True))
    metrics = {name: pa.array([row[name] for row in scores], pa.float32()) for name in scores[0]}
    names = dict.fromkeys(name for row in tallied for name in row)
    tallies = {TALLY + name: [float(row.get(name, "nan")) for row in tallied] for name in names}
    return pa.table(columns | metrics | tallies | others | {"path": list(map(list, paths))}).sort_by(
        "episode"
    )


@lru_cache(maxsize=2**15)
def _text_facts(instruction: str) -> tuple[int, bool]:
    return len(split_words(instruction)), has_number(instruction)


def metrics_among(columns: Iterable[str]) -> tuple[str, ...]:
    return tuple(
        name for name in columns if name not in (*FACTS, *_NO_METRICS) and not name.startswith(TALLY)
    )


def write_runs(path: Path, runs: Sequence[tuple[Provenance, pa.Table]]) -> None:
    keyed = [rows.append_column("run", pa.repeat(about.key, len(rows))) for about, rows in runs]
    # An episode's runs often walk the same path, and lying side by side they compress to little.
    table = pa.concat_tables(keyed).sort_by("episode")
    described = msgspec.json.encode({about.key: about for about, _ in runs})
    table = table.replace_schema_metadata({_VERSION_KEY: str(FORMAT_VERSION), _RUNS_KEY: described})
    with atomic_path(path) as scratch:
        pq.write_table(
            table,
            scratch,
            compression="zstd",
            compression_level=19 if len(runs) > 1 else 3,
            use_dictionary=["run", "path.list.element"],
            write_page_checksum=True,
        )


def save_run(folder: Path, about: Provenance, rows: pa.Table) -> Run:
    path = folder / f"{about.key}.parquet"
    write_runs(path, [(about, rows)])
    return read_runs(path)[0]


def read_runs(path: Path) -> list[Run]:
    try:
        return _describe(stamp(path))
    except (OSError, KeyError, pa.ArrowException, msgspec.DecodeError) as error:
        raise damaged(path) from error


def list_runs(folders: Iterable[Path], warn: Callable[[str], None] = lambda _: None) -> list[Run]:
    """The runs in some folders. Of two with one key the first counts. `warn` hears of unreadable files."""
    found: dict[str, Run] = {}
    for path in (path for folder in folders for path in sorted(folder.glob("*.parquet"))):
        try:
            for run in read_runs(path):
                found.setdefault(run.about.key, run)
        except InputError as error:
            warn(str(error))
    return list(found.values())


def all_runs(warn: Callable[[str], None] = lambda _: None) -> list[Run]:
    """The user's studies, imported result files and the shipped studies."""
    return list_runs([studies_dir(), imported_dir(), SHIPPED], warn)


def fullest_part(runs: Iterable[Run], whole: Data, agents: Collection[str]) -> Data:
    """The split itself, or the largest sample of it on which more of these agents have runs."""
    held: dict[Data, set[str]] = {whole: set()}
    for about in (run.about for run in runs if run.about.data.is_within(whole)):
        held.setdefault(about.data, set()).add(about.agent)
    return max(held, key=lambda data: (len(held[data].intersection(agents)), bool(held[data]), data.episodes))


def damaged(path: Path) -> InputError:
    advice = "Run its study again, or delete it."
    if path.parent == imported_dir():
        advice = "Import its result file again, or forget it on the Data page."
    return InputError(f"{path}: damaged or half written, so it is not used. {advice}")


def _from_version_1(about: Provenance) -> Provenance:
    """That stored what an agent stands in for and what it sees as sentences among the notes."""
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
def _describe(file: Stamp) -> list[Run]:
    schema = pq.read_schema(file.path)
    metadata = schema.metadata or {}
    check_version(file.path, metadata[_VERSION_KEY].decode(errors="replace"), FORMAT_VERSION)
    described = conform(msgspec.json.decode(metadata[_RUNS_KEY]), dict[str, Provenance], file.path)
    if metadata[_VERSION_KEY] == b"1":
        described = {key: _from_version_1(about) for key, about in described.items()}
    return [Run(about, file.path, metrics_among(schema.names), key) for key, about in described.items()]


@lru_cache(maxsize=32)
def _table(file: Stamp) -> pa.Table:
    with pq.ParquetFile(file.path, page_checksum_verification=True) as opened:
        return opened.read(use_threads=False)


@lru_cache(maxsize=512)
def _rows(file: Stamp, key: str) -> pa.Table:
    table = _table(file)
    return table.filter(pc.equal(table["run"], key)).drop_columns("run").replace_schema_metadata()
