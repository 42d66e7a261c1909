"""A study in a process of its own, which can be watched and cancelled."""

import os
import pickle
import subprocess
import sys
import threading
from functools import partial
from typing import BinaryIO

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


class StudyProcess:
    def __init__(self, runner: Runner, request: Request, most_calls: int = 0) -> None:
        self.request, self.status, self.cancelled = request, Status(), False
        command = [sys.executable, "-P", "-c", _START]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        job = pickle.dumps(
            (runner.folder, runner.tagger.name, runner.device.type, loaded_targets(), request, most_calls)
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
    folder, tagger, device, settings, request, most_calls = pickle.load(sys.stdin.buffer)
    status, granted = Status(), Allowance(most_calls)

    def tell(done: int, total: int, doing: str) -> None:
        status.done, status.total, status.doing = done, total, doing
        channel.write(msgspec.json.encode(status) + b"\n")

    try:
        open_targets(settings)
        runner = Runner(folder, tagger=tagger, device=device)
        plan = plan_study(runner, request)
        status.data = next(iter(plan.data), None)
        say = status.remarks.append
        with allowed(granted):
            study = again_if_changed(partial(run_study, runner, plan, say=say, progress=tell), say)
        say(study.findings.account())
        if granted.calls:
            say(granted.account())
        status.remarks += plan.skipped_notes
        study.raise_faults()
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
