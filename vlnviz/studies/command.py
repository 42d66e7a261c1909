"""An outside program as an agent: it is given each ablated file, and writes a result file.

A `Request` cannot hold one, so neither a page, a link nor a study's file can start a command.
"""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from vlnviz.ablations.export import why_not_written, write_ablated
from vlnviz.datasets.catalogue import get_dataset
from vlnviz.navigation.runner import Runner
from vlnviz.storage.cache import content_key, user_dir
from vlnviz.storage.errors import InputError
from vlnviz.studies.imported import (
    as_imported,
    checked_name,
    imported_rows,
    keep_imported,
    refuse_to_replace,
    rivals,
)
from vlnviz.studies.provenance import Condition, Data, Provenance, episodes_of
from vlnviz.studies.scoring import score_episodes
from vlnviz.studies.sources import Say, Source
from vlnviz.studies.store import Run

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


@dataclass(frozen=True)
class Command(Source):
    name: str
    words: tuple[str, ...]  # from `split_command`
    replace: bool = False  # runs of this name that something else made

    def obstacle(self, runner: Runner, data: Data, condition: Condition) -> str:
        return why_not_written(condition.ablation())

    def describe(self, runner: Runner, data: Data, condition: Condition, seeds: int) -> list[Provenance]:
        name, needs_tagger = checked_name(runner.folder, self.name), condition.ablation().needs_tagger
        described = [
            Provenance(
                data=data,
                agent=name,
                setting_code=condition.kind.code,
                condition=condition,
                seed=seed,
                weights=content_key(self.words),  # never the words themselves, which may hold a key
                tagger=runner.tagger.fingerprint if needs_tagger else "",
                notes=(*runner.folder.notes, *data.notes, *[runner.tagger.note] * needs_tagger),
            )
            for seed in condition.seeds(seeds)
        ]
        described = [as_imported(about, name, "an outside command") for about in described]
        if not self.replace:
            refuse_to_replace([run for it in described for run in rivals(it) if run.about.key != it.key])
        return described

    def produce(self, runner: Runner, about: Provenance, say: Say) -> tuple[Provenance, pa.Table]:
        episodes, place = episodes_of(runner.folder, about.data), _workplace(about)
        given = place / "in" / get_dataset(about.data.dataset).ablated_name(runner.folder, episodes[0].split)
        out, log = place / "out" / "results.json", place / "log.txt"
        ablation = about.condition.ablation(about.seed)
        for note in write_ablated(runner.folder, episodes, ablation, runner.tagger, given):
            say(note)
        say(f"Running {about.label}. Its log: {log}")
        values = {"in": given, "in_dir": given.parent, "out": out, "split": episodes[0].split}
        values |= {"setting": about.condition.setting, "seed": about.seed}
        words = [_PLACEHOLDER.sub(lambda found: str(values[found[1]]), word) for word in self.words]
        try:
            if status := _run(words, out, log):
                raise InputError(f"The command ended with exit status {status}.")
            if not out.exists():
                raise InputError("The command ended with exit status 0, but wrote nothing to {out}.")
            scored = score_episodes(runner.folder, out, episodes, about)
        except InputError as error:
            raise InputError(
                f"{about.label}: {error} Finished runs are kept. The end of {log}:\n{_tail(log)}"
            ) from error
        if scored.left_out:
            say(scored.notes[-1])
        return about.stamped(), imported_rows(scored)

    def keep(self, about: Provenance, rows: pa.Table) -> Run:
        return keep_imported([(about, rows)], replace=True).runs[0]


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
