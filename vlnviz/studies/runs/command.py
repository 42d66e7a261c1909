"""An outside program as an agent: it is given each ablated file, and writes a result file.

A `Request` cannot hold one, so neither a page, a link nor a study's file can start a command.
"""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

import pyarrow as pa

from vlnviz.ablations.export import write_ablated
from vlnviz.agents.spec import AgentSpec
from vlnviz.datasets.catalogue import get_dataset
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.result_files import open_ordered
from vlnviz.storage.cache import user_dir
from vlnviz.storage.errors import InputError
from vlnviz.studies.provenance import Provenance, episodes_of
from vlnviz.studies.runs.importing import as_imported, imported_rows
from vlnviz.studies.scoring import score_episodes
from vlnviz.text.taggers import Tagger

_PLACEHOLDER = re.compile(r"\{(in|out|in_dir|split|setting|seed)\}")
_OF_A_SHELL = {"|", "||", "&", "&&", ";", ">", ">>", "<", "2>", "2>&1"}
_TAIL_LINES, _TAIL_BYTES = 15, 4096


def split_command(line: str) -> tuple[str, ...]:
    try:
        words = shlex.split(line.replace("\\", "\\\\") if os.name == "nt" else line)
    except ValueError as error:
        raise InputError(f"--command: {error}. Mend its quotes.") from error
    if "{out}" not in line or not ("{in}" in line or "{in_dir}" in line):
        raise InputError(
            "--command needs {in}, the annotations to read, and {out}, the result file to write."
        )
    if shell := _OF_A_SHELL.intersection(words):
        raise InputError(f"--command runs without a shell, so `{min(shell)}` would not work. Use a script.")
    if not shutil.which(words[0]):
        advice = "Put `env` before variables." if "=" in words[0] else "Check its name and your PATH."
        raise InputError(f"--command: no program {words[0].partition('=')[0]!r} is found. {advice}")
    return tuple(words)


def run_command(
    folder: DataFolder, tagger: Tagger, agent: AgentSpec, about: Provenance, say: Callable[[str], None]
) -> tuple[Provenance, pa.Table]:
    """Writes the run's ablated file, has the program walk it, and scores what it wrote."""
    episodes, place = episodes_of(folder, about.data), _workplace(about)
    given = place / "in" / get_dataset(about.data.dataset).ablated_name(folder, episodes[0].split)
    out, log = place / "out" / "results.json", place / "log.txt"
    for note in write_ablated(folder, episodes, about.condition.ablation(about.seed), tagger, given):
        say(note)
    say(f"Running {about.label}. Its log: {log}")
    values = {"in": given, "in_dir": given.parent, "out": out, "split": episodes[0].split}
    values |= {"setting": about.condition.setting, "seed": about.seed}
    words = [_PLACEHOLDER.sub(lambda found: str(values[found[1]]), word) for word in agent.command]
    words[0] = shutil.which(words[0]) or words[0]  # Windows finds conda.bat, but starts it by no bare name
    try:
        if status := _run(words, out, log):
            raise InputError(f"The command ended with exit status {status}.")
        # Some programs add their experiment's name to the path that they are given.
        if not (written := out if out.exists() else next(out.parent.glob(f"{out.name}*/"), None)):
            raise InputError("The command ended with exit status 0, but wrote nothing to {out}.")
        results = open_ordered(folder, written, about.data.dataset, episodes[0].split, agent.repeats)
        scored = score_episodes(folder, results, episodes, about)
    except InputError as error:
        raise InputError(
            f"{about.label}: {error} Finished runs are kept. The end of {log}:\n{_tail(log)}"
        ) from error
    for note in scored.file_notes:
        say(note)
    return as_imported(about, about.agent, "an outside command"), imported_rows(scored)


def _workplace(about: Provenance) -> Path:
    agent = re.sub(r"[^\w-]", "_", about.agent)
    return (
        user_dir().absolute() / "commands" / agent / f"{about.condition.setting}_{about.seed}.{about.key[:8]}"
    )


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
