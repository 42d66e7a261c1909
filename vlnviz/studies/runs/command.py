"""An outside program as an agent: it is given ablated annotations and features, and writes a result file.

A `Request` cannot hold one, so neither a page, a link nor a study's file can name a command.
"""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.export import why_not_written, write_ablated
from vlnviz.ablations.inputs import ablate_episodes
from vlnviz.ablations.setting import VANILLA
from vlnviz.agents.spec import AgentSpec
from vlnviz.datasets.catalogue import get_dataset
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.result_files import open_ordered
from vlnviz.storage.cache import user_dir
from vlnviz.storage.errors import InputError
from vlnviz.studies.provenance import Provenance, episodes_of
from vlnviz.studies.runs.importing import as_imported, imported_rows
from vlnviz.studies.scoring import score_episodes
from vlnviz.text.taggers import Tagger

_PLACEHOLDER = re.compile(r"\{(in|out|in_dir|features|features_dir|data|adapters|split|setting|seed)\}")
_OF_A_SHELL = {"|", "||", "&", "&&", ";", ">", ">>", "<", "2>", "2>&1"}
_ADAPTERS = Path(__file__).parents[2] / "adapters"
_LOG = "log.txt"
_TAIL_LINES, _TAIL_BYTES = 15, 4096
_NO_FEATURES = (
    "It edits views. Put {features} in the command, and give --features your own feature file and --encoder "
    "what made it."
)


def split_command(line: str, has_features: bool = False) -> tuple[str, ...]:
    try:
        words = shlex.split(line.replace("\\", "\\\\") if os.name == "nt" else line)
    except ValueError as error:
        raise InputError(f"--command: {error}. Mend its quotes.") from error
    if "{out}" not in line or not ("{in}" in line or "{in_dir}" in line):
        raise InputError(
            "--command needs {in}, the annotations to read, and {out}, the result file to write."
        )
    if has_features != ("{features}" in line or "{features_dir}" in line):
        raise InputError(
            "{features} and --features go together: the file that the command is to read, and your own "
            "feature file, whose name and format it gets."
        )
    if shell := _OF_A_SHELL.intersection(words):
        raise InputError(f"--command runs without a shell, so `{min(shell)}` would not work. Use a script.")
    if not shutil.which(words[0]):
        advice = "Put `env` before variables." if "=" in words[0] else "Check its name and your PATH."
        raise InputError(f"--command: no program {words[0].partition('=')[0]!r} is found. {advice}")
    return tuple(words)


def why_not_given(agent: AgentSpec, episodes: Sequence[Episode], ablation: Ablation) -> str:
    """Why a program's files cannot hold an ablation of these episodes, or nothing."""
    if why := why_not_written(_of_words(ablation)):
        return why
    if agent.features:
        return agent.features.why_not(ablation, episodes)
    return _NO_FEATURES if ablation.edits_views else ""


def run_program(
    folder: DataFolder,
    tagger: Tagger,
    agent: AgentSpec,
    episodes: Sequence[Episode],
    ablation: Ablation,
    place: Path,
    say: Callable[[str], None] = lambda _: None,
) -> tuple[Path, list[str]]:
    """Has a program walk episodes of one split. Gives its result file, and the notes on its annotations.

    `place` is a folder for this run alone. It keeps the annotations, the results and `log.txt`. The features
    are large, and are deleted again.
    """
    if why := why_not_given(agent, episodes, ablation):
        raise InputError(why)
    split, place = episodes[0].split, place.absolute()
    given = place / "in" / get_dataset(episodes[0].dataset).ablated_name(folder, split)
    out, log, features_dir = place / "out" / "results.json", place / _LOG, place / "features"
    shutil.rmtree(given.parent, ignore_errors=True)  # which may hold another episode's, or another split's
    for note in (notes := write_ablated(folder, episodes, _of_words(ablation), tagger, given)):
        say(note)
    values: dict[str, object] = {"in": given, "in_dir": given.parent, "out": out, "split": split}
    values |= {"data": folder.root.absolute(), "adapters": _ADAPTERS}
    values |= {"setting": ablation.setting.name, "seed": ablation.seed}
    try:
        if agent.features:
            features = features_dir / agent.features.name
            agent.features.write(ablate_episodes(folder, tagger, episodes, ablation), features, say)
            values |= {"features": features, "features_dir": features_dir}
        words = [_PLACEHOLDER.sub(lambda found: str(values[found[1]]), word) for word in agent.command]
        # Windows finds conda.bat, but starts it by no bare name.
        words[0] = shutil.which(words[0]) or words[0]
        status = _run(words, out, log)
    finally:
        shutil.rmtree(features_dir, ignore_errors=True)
    if status:
        raise _failure(f"The command ended with exit status {status}.", log)
    # Some programs add their experiment's name to the path that they are given.
    if not (written := out if out.exists() else next(out.parent.glob(f"{out.name}*/"), None)):
        raise _failure("The command ended with exit status 0, but wrote nothing to {out}.", log)
    return written, notes


def run_command(
    folder: DataFolder, tagger: Tagger, agent: AgentSpec, about: Provenance, say: Callable[[str], None]
) -> tuple[Provenance, pa.Table]:
    """Has the program make one run of a study, and scores what it wrote."""
    episodes = episodes_of(folder, about.data)
    place = workplace(about.agent, f"{about.condition.setting}_{about.seed}.{about.key[:8]}")
    say(f"Running {about.label}. Its log: {place / _LOG}")
    try:
        written, _ = run_program(
            folder, tagger, agent, episodes, about.condition.ablation(about.seed), place, say
        )
        try:
            results = open_ordered(folder, written, about.data.dataset, episodes[0].split, agent.repeats)
            scored = score_episodes(folder, results, episodes, about)
        except InputError as error:
            raise _failure(str(error), place / _LOG) from error
    except InputError as error:
        raise InputError(f"{about.label} failed, and finished runs are kept. {error}") from error
    for note in scored.file_notes:
        say(note)
    return as_imported(about, about.agent, "an outside command"), imported_rows(scored)


def _of_words(ablation: Ablation) -> Ablation:
    return replace(ablation, vision=VANILLA, masked_objects=frozenset(), blank_views=frozenset())


def _failure(cause: str, log: Path) -> InputError:
    return InputError(f"{cause} The end of {log}:\n{_tail(log)}")


def workplace(agent: str, run: str) -> Path:
    """The folder for a run's input, output and log."""
    return user_dir().absolute() / "commands" / re.sub(r"[^\w-]", "_", agent) / run


def _run(words: Sequence[str], out: Path, log: Path) -> int:
    try:
        shutil.rmtree(out.parent, ignore_errors=True)  # an earlier try's file must not pass for this one's
        out.parent.mkdir()
        with log.open("wb") as file:
            ended = subprocess.run(
                words,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=subprocess.STDOUT,
                env={"PYTHONUNBUFFERED": "1", **os.environ},
                check=False,
            )
    except OSError as error:
        raise InputError(f"The command cannot be started ({error.strerror}). Check the program.") from error
    return ended.returncode


def _tail(log: Path) -> str:
    try:
        with log.open("rb") as file:
            file.seek(max(0, log.stat().st_size - _TAIL_BYTES))
            lines = file.read().decode(errors="replace").strip().splitlines()
    except OSError:
        lines = []
    return "\n".join(f"  {line}" for line in lines[-_TAIL_LINES:] or ["(empty)"])
