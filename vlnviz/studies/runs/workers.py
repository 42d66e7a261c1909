"""Where runs are computed: in this process, in several, or on a Dask cluster."""

import os
import signal
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import (
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
    as_completed,
)
from contextlib import ExitStack, contextmanager
from copy import copy
from functools import cached_property
from multiprocessing import active_children, get_context, parent_process
from typing import NamedTuple

import pyarrow as pa
import torch
from msgspec.structs import replace

from vlnviz.ablations.registry import loaded_targets, open_targets
from vlnviz.agents.registry import find_agent
from vlnviz.datasets.folder import DataFolder
from vlnviz.navigation.runner import Runner
from vlnviz.storage.errors import InputError
from vlnviz.studies.provenance import Provenance, is_at_hand
from vlnviz.studies.run import Task
from vlnviz.studies.runs.findings import Say, Workers
from vlnviz.studies.runs.producing import Produced, describe, produce
from vlnviz.vision.features.choices import settled_choices

Outcome = Produced | InputError

CONNECT_SECONDS = 10
_MOST_WORKERS = 8  # unless the user asks for more: each holds its own agents and features
_RUNS_WORTH_A_WORKER = 4
_KEPT = "Finished runs are kept: start the study again to go on."

_runners: dict[tuple[str, ...], Runner] = {}
_one_at_a_time = threading.Lock()


class Order(NamedTuple):
    """A run to make, as it is sent to a worker."""

    source: str  # of its agent
    about: Provenance
    vanilla: pa.Table | None  # whose paths serve the episodes that the setting leaves unedited


class _Setup(NamedTuple):
    """What a worker makes its runner of."""

    folder: DataFolder
    tagger: str
    device: str
    variables: dict[str, str]  # of the environment
    settings: dict[str, str]  # the user's


class Pool(ExitStack):
    """The workers of one request. On this machine, the request's own process is one of them."""

    def __init__(self, runner: Runner, workers: Workers, say: Say) -> None:
        super().__init__()
        self._runner, self._workers, self._say = runner, workers, say
        self._others: Executor | None = None
        self._feeders: Executor | None = None

    def expect(self, runs: int) -> None:
        """Starts the other workers, if so many runs are worth it. They load while this process works."""
        if self._others or not runs:
            return
        if self._workers.scheduler:
            self._others = self.enter_context(_cluster(self._workers.scheduler, self._say))
        elif (count := self._count(runs) - 1) > 0:
            # Each thread hands one run at a time to a process, so that the rest can still be taken back.
            self._feeders = ThreadPoolExecutor(count)
            self.callback(self._feeders.shutdown, cancel_futures=True)
            self._others = self.enter_context(_processes(count))

    def compute(self, orders: Mapping[Task, Order]) -> Iterator[tuple[Task, Outcome]]:
        """Each task with its outcome, as they finish."""
        self.expect(len(orders))
        tasks = list(orders)
        if self._others is None:
            yield from ((task, self._compute_here(task, orders[task])) for task in tasks)
        elif self._feeders is None:
            futures = {self._others.submit(_compute, self._setup, orders[task]): task for task in tasks}
            yield from ((futures[future], future.result()) for future in as_completed(futures))
        elif tasks:
            futures = {self._feeders.submit(self._send, orders[task]): task for task in tasks[1:]}
            yield tasks[0], self._compute_here(tasks[0], orders[tasks[0]])
            yield from self._share(futures, orders)

    def _share(
        self, futures: dict[Future[Outcome], Task], orders: Mapping[Task, Order]
    ) -> Iterator[tuple[Task, Outcome]]:
        """Takes back and computes each run that no other process has begun, and collects the others."""
        for future in list(futures):
            for done in [it for it in futures if it.done()]:
                yield futures.pop(done), done.result()
            if future.cancel():
                task = futures.pop(future)
                yield task, self._compute_here(task, orders[task])
        yield from ((futures[future], future.result()) for future in as_completed(futures))

    def _send(self, order: Order) -> Outcome:
        assert self._others
        return self._others.submit(_compute, self._setup, order).result()

    def _compute_here(self, task: Task, order: Order) -> Outcome:
        try:
            return produce(self._runner, task.agent, order.about, order.vanilla, self._say)
        except InputError as error:
            return error

    def _count(self, runs: int) -> int:
        if self._workers.processes:
            return min(self._workers.processes, runs)
        cores = torch.get_num_threads() if self._runner.device.type == "cpu" else 1
        return min(cores, _MOST_WORKERS, runs // _RUNS_WORTH_A_WORKER)

    @cached_property
    def _setup(self) -> _Setup:
        runner, folder = self._runner, copy(self._runner.folder)
        folder.root = folder.root.resolve()  # workers may start in another folder
        variables = settled_choices(runner.device.type)
        return _Setup(folder, runner.tagger.name, self._workers.device, variables, loaded_targets())


def _compute(setup: _Setup, order: Order) -> Outcome:
    """Runs on a worker, which keeps its runner from task to task while data and agent stay the same."""
    about = order.about
    read = (about.data.fingerprint, about.graphs, about.goals, about.imagery, about.weights, about.series)
    key = (str(setup.folder.root), setup.tagger, setup.device, repr(setup.variables), *read)
    with _one_at_a_time:
        try:
            if key not in _runners:
                _runners.clear()
                os.environ.update(setup.variables)
                _runners[key] = Runner(setup.folder, tagger=setup.tagger, device=setup.device)
            open_targets(setup.settings)
            return _produce_as_ordered(_runners[key], order)
        except InputError as error:
            return error


def _produce_as_ordered(runner: Runner, order: Order) -> Produced:
    about, agent = order.about, find_agent(order.source, runner.folder)
    if is_at_hand(runner.folder, about.data):
        here = describe(runner, Task(agent, about.data, about.condition, about.seed))
        if replace(here, agent=about.agent, series=about.series).key == about.key:
            return produce(runner, agent, about, order.vanilla, lambda _: None)
    raise InputError("A worker's data, weights, tagger or vlnviz differ from the study's. Give all the same.")


def _hold_ctrl_c(held: bool) -> None:
    """In this thread, and in the processes that it starts. Windows has no such mask."""
    if hasattr(signal, "pthread_sigmask"):
        signal.pthread_sigmask(signal.SIG_BLOCK if held else signal.SIG_UNBLOCK, [signal.SIGINT])


def _follow_parent() -> None:
    """Ends this worker when its study ends, even by a kill."""

    def watch() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    _hold_ctrl_c(False)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _processes(count: int) -> Iterator[Executor]:
    pool, others = ProcessPoolExecutor(count, get_context("spawn"), _follow_parent), set(active_children())
    try:
        # A worker imports torch before it can ask to end quietly, so it starts with Ctrl-C held back.
        with ThreadPoolExecutor(1, initializer=_hold_ctrl_c, initargs=(True,)) as starter:
            starter.submit(lambda: [pool.submit(int) for _ in range(count)]).result()
        yield pool
    except BrokenExecutor as error:
        raise InputError(f"A worker died, perhaps out of memory: try fewer --workers. {_KEPT}") from error
    except KeyboardInterrupt:
        for worker in set(active_children()) - others:
            worker.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _cluster(address: str, say: Say) -> Iterator[Executor]:
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise InputError("--scheduler needs Dask. Run `pip install 'vlnviz[dask]'`.") from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}. Check the address, such as tcp://host:8786, "
            "or leave out --scheduler. Finished runs are kept."
        ) from error
    with client:
        if not client.nthreads():
            say(f"Waiting for a worker to join {address}.")
        try:
            yield client.get_executor(pure=False)
        except (CancelledError, KilledWorker) as error:
            raise InputError(f"The cluster at {address} lost the study's work. {_KEPT}") from error
