"""Starts and ends a study's other processes on this machine.

This module needs no torch, so a command can start them first, and they load it while the command does.
"""

import os
import signal
import threading
from concurrent.futures import Executor, ProcessPoolExecutor
from importlib import import_module
from multiprocessing import active_children, get_context, parent_process
from multiprocessing.process import BaseProcess
from typing import Self

from vlnviz.storage.process import tune_process


class Processes:
    """Each has an executor of its own, so that a job can be sent to every one."""

    def __init__(self) -> None:
        self.executors: list[Executor] = []
        self._children: set[BaseProcess] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.kill()

    def start(self, count: int) -> None:
        """Starts more, until there are `count`."""
        while len(self.executors) < count:
            others = set(active_children())
            self.executors.append(executor := ProcessPoolExecutor(1, get_context("spawn"), _begin_work))
            _hold_ctrl_c(True)  # the process inherits this, until it can ask to end quietly
            try:
                executor.submit(int)
            finally:
                self._children |= set(active_children()) - others
                _hold_ctrl_c(False)

    def finish(self) -> None:
        """Lets them end in good order, so that what users' agents print or log is written."""
        for executor in self.executors:
            executor.shutdown()
        self.executors, self._children = [], set()

    def kill(self) -> None:
        """Ends them at once. They store no runs, so no finished one is lost."""
        for child in self._children:
            child.terminate()
        self.finish()


def _hold_ctrl_c(held: bool) -> None:
    """In this thread, and in the processes that it starts. Windows has no such mask."""
    if hasattr(signal, "pthread_sigmask"):
        signal.pthread_sigmask(signal.SIG_BLOCK if held else signal.SIG_UNBLOCK, [signal.SIGINT])


def _begin_work() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    _hold_ctrl_c(False)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    tune_process()
    import_module("vlnviz.studies.runs.workers")


def _end_with_parent() -> None:
    """Ends this process when its study ends, even by a kill."""
    if parent := parent_process():
        parent.join()
        os._exit(1)
