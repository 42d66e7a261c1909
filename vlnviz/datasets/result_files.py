"""Opens any result file. Its content tells whether it is of a graph or of Habitat."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from vlnviz.datasets.catalogue import continuous_twin, get_dataset, score_path
from vlnviz.datasets.continuous.dataset import Continuous
from vlnviz.datasets.continuous.results import ContinuousResults
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.outcomes import Outcome, ResultFile
from vlnviz.datasets.results import checked_paths, read_results, refuse_by_ids
from vlnviz.datasets.sample import Sample
from vlnviz.storage.errors import InputError
from vlnviz.storage.files import read_head

_OF_A_GRAPH = re.compile(r'"(trajectory|agent_pano_path|instr_id)"\s*:|"path"\s*:\s*\[[\s\[]*"')
_OF_HABITAT = re.compile(
    r'"(episode_id|distance_to_goal|oracle_success|sucs_all|success|positions?)"\s*:|"(\d+|path)"\s*:\s*\[\s*\[\s*-?\d'
)
_LOOKED_AT = 8  # files of a folder


class GraphResults(ResultFile):
    """`sample` is the subset that the program may have run, and so numbered its results by."""

    def __init__(
        self, folder: DataFolder, file: Path, dataset: str, split: str, repeats: str, sample: Sample
    ) -> None:
        self._folder, self._results = folder, read_results(file, dataset, repeats)
        self._results.renumber(sample.matches(folder, dataset, split), sample.source)
        super().__init__(file, dataset, get_dataset(dataset).split_named(folder, split), self._results.notes)

    @property
    def ids(self) -> Collection[str]:
        return self._results.keys()

    def check_ids(self) -> None:
        refuse_by_ids(self._folder, self.file, self._results, self.dataset, self.split)

    def outcomes(self, episodes: Sequence[Episode], convention: str = "") -> tuple[list[Outcome], list[str]]:
        folder, results = self._folder, self._results
        paths = checked_paths(folder, self.file, episodes, results)
        outcomes = [
            Outcome(
                score_path(folder, it, path, answer, convention),
                path,
                answer,
                results.exchanges_of(it, path),
                recording=results.recording_of(folder, self.file, it, path),
            )
            for it, path, answer in zip(episodes, paths, results.answers_to(episodes), strict=True)
        ]
        walks = ((it.instruction, len(path) - 1) for it, path in zip(episodes, paths, strict=True))
        return outcomes, list(results.printed.notes(self.file, walks))


def open_results(
    folder: DataFolder, file: Path, dataset: str, split: str, repeats: str = "", sample: Sample = Sample()
) -> ResultFile:
    """Reads a user's file as of `dataset`, or as of its twin if the file is of the other task."""
    source = get_dataset(dataset_of_file(folder, file, dataset))
    if isinstance(source, Continuous):
        return ContinuousResults(folder, file, source, split, repeats, is_ordered=False)
    return GraphResults(folder, file, source.name, split, repeats, sample)


def open_ordered(folder: DataFolder, file: Path, dataset: str, split: str, repeats: str = "") -> ResultFile:
    """Reads what a program made of episodes that vlnviz wrote, whose dataset and split are known."""
    if isinstance(source := get_dataset(dataset), Continuous):
        return ContinuousResults(folder, file, source, split, repeats, is_ordered=True)
    if dataset_of_file(folder, file, dataset) != source.name:
        raise InputError(
            f"{file}: holds Habitat's results, and its episodes were {source.title}'s. {_advice(dataset)}"
        )
    return GraphResults(folder, file, source.name, split, repeats, Sample())


def dataset_of_file(folder: DataFolder, file: Path, dataset: str) -> str:
    """`dataset`, or the one that has the same instructions in the other task, if the file is of that."""
    source, heads = get_dataset(dataset), _heads(file)
    if _OF_A_GRAPH.search(heads):
        return source.graph_twin or source.name
    if source.graph_twin or not _OF_HABITAT.search(heads):
        return source.name
    if not (twin := continuous_twin(source.name)):
        raise InputError(f"{file}: holds Habitat's results, and {source.title} has none. {_advice(dataset)}")
    # R2R is the default, so a lab that has RxR-CE alone need not name it.
    rxr = get_dataset("rxr-ce")
    is_of_rxr = '"instruction_id"' in heads or (rxr.splits(folder) and not twin.splits(folder))
    return rxr.name if is_of_rxr else twin.name


def _advice(dataset: str) -> str:
    twin = continuous_twin(dataset)
    return f"Give --dataset {twin.name if twin else 'r2r-ce or rxr-ce'}."


def _heads(file: Path) -> str:
    """How a file begins, or some of those below a folder."""
    heads = []
    with suppress(InputError, OSError):  # whoever reads the whole file says what is wrong
        for part in islice(file.rglob("*.json*"), _LOOKED_AT) if file.is_dir() else [file]:
            if part.is_file():  # a pipe can be read only once
                heads.append(read_head(part))
    return "\n".join(heads)
