"""A study, or other work on the store, in a process of its own, which can be watched and cancelled."""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from functools import partial
from typing import Any, BinaryIO

import msgspec

from vlnviz.ablations.registry import loaded_targets, open_targets
from vlnviz.agents.answers import again_if_changed
from vlnviz.agents.spending import Allowance, OverBudget, allowed
from vlnviz.navigation.runner import Runner
from vlnviz.storage.errors import InputError
from vlnviz.storage.process import tune_process
from vlnviz.studies.planning import plan_study
from vlnviz.studies.provenance import Data
from vlnviz.studies.request import Request
from vlnviz.studies.running import run_study
from vlnviz.studies.runs.findings import Progress

# Ctrl-C in the terminal reaches this process too, and must end it quietly, even among its imports.
_START = f"import signal; signal.signal(signal.SIGINT, signal.SIG_DFL); import {__name__} as it; it.main()"


class Status(msgspec.Struct):
    done: int = 0
    total: int = 0
    doing: str = "Loading the agents"
    remarks: list[str] = []  # warnings, and what was skipped
    error: str = ""
    price: int = 0  # the calls that a costly agent must be allowed to go on
    data: Data | None = None  # the first split, once it is planned


Work = Callable[[Runner, Any, Status, Progress], None]
"""Does what a request asks, with its remarks in the status."""


def run_request(runner: Runner, request: Request, status: Status, progress: Progress) -> None:
    plan, say = plan_study(runner, request), status.remarks.append
    status.data = next(iter(plan.data), None)
    study = again_if_changed(partial(run_study, runner, plan, say=say, progress=progress), say)
    say(study.findings.account())
    status.remarks += plan.skipped_notes
    study.raise_faults()


class StudyProcess:
    def __init__(self, runner: Runner, request: Any, most_calls: int = 0, work: Work = run_request) -> None:
        """`work` does what the request asks. It is a module's function, since it is pickled."""
        self.request, self.status, self.cancelled = request, Status(), False
        command = [sys.executable, "-P", "-c", _START]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        job = pickle.dumps(
            (
                runner.folder,
                runner.tagger.name,
                runner.device.type,
                loaded_targets(),
                work,
                request,
                most_calls,
            )
        )
        self._reader = threading.Thread(target=self._follow, args=[job], daemon=True)
        self._reader.start()

    @property
    def is_running(self) -> bool:
        return self._reader.is_alive()

    def cancel(self) -> None:
        self.cancelled = True
        self._process.terminate()
        self._reader.join(5)

    def _follow(self, job: bytes) -> None:
        with self._process as process:
            assert process.stdin and process.stdout
            process.stdin.write(job)
            process.stdin.flush()
            for line in process.stdout:
                self.status = msgspec.json.decode(line, type=Status)
        if process.returncode and not self.cancelled:
            self.status.error = "The study ended unexpectedly. The terminal may say why."


def _work(channel: BinaryIO) -> None:
    folder, tagger, device, settings, work, request, most_calls = pickle.load(sys.stdin.buffer)
    status, granted = Status(), Allowance(most_calls)

    def tell(done: int, total: int, doing: str) -> None:
        status.done, status.total, status.doing = done, total, doing
        channel.write(msgspec.json.encode(status) + b"\n")

    try:
        open_targets(settings)
        runner = Runner(folder, tagger=tagger, device=device)
        with allowed(granted):
            work(runner, request, status, tell)
        if granted.calls:
            status.remarks.append(granted.account())
    except OverBudget as needed:
        status.error, status.price = str(needed), needed.calls
    except InputError as error:
        status.error = str(error)
    tell(status.done, status.total, "")


def main() -> None:
    tune_process()
    with os.fdopen(os.dup(1), "wb", buffering=0) as own_channel:
        os.dup2(2, 1)  # whatever an agent prints stays out of the channel
        _work(own_channel)
