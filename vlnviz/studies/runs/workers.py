"""Where runs are computed: in this process, in several, or on a Dask cluster."""

import os
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import (
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    ThreadPoolExecutor,
    as_completed,
)
from contextlib import ExitStack, contextmanager
from copy import copy
from functools import cached_property
from queue import SimpleQueue
from typing import NamedTuple

import pyarrow as pa
import torch
from msgspec.structs import replace

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.inputs import ablate_episodes
from vlnviz.ablations.registry import loaded_targets, open_targets
from vlnviz.agents.registry import find_agent
from vlnviz.datasets.folder import DataFolder
from vlnviz.navigation.runner import Runner
from vlnviz.storage.errors import InputError
from vlnviz.studies.provenance import Provenance, episodes_of, is_at_hand
from vlnviz.studies.run import Task
from vlnviz.studies.runs.findings import Say, Workers
from vlnviz.studies.runs.processes import Processes
from vlnviz.studies.runs.producing import Produced, describe, produce, walk_and_score
from vlnviz.vision.features.choices import settled_choices

Outcome = Produced | InputError

CONNECT_SECONDS = 10
_MOST_WORKERS = 8  # unless the user asks for more: each holds its own agents and features
_RUNS_WORTH_A_WORKER = 4
_WARM_UP_EPISODES = 256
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
        self._processes = workers.started or Processes()
        self._idle: SimpleQueue[Executor] = SimpleQueue()
        self._feeders: Executor | None = None
        self._cluster: Executor | None = None

    def expect(self, runs: int) -> None:
        """Starts the other workers, if so many runs are worth it. They load while this process works."""
        if self._feeders or self._cluster or not runs:
            return
        if self._workers.scheduler:
            self._cluster = self.enter_context(_cluster(self._workers.scheduler, self._say))
        elif (count := self._count(runs) - 1) > 0:
            # Each thread hands one run at a time to a process, so that the rest can still be taken back.
            self._feeders = ThreadPoolExecutor(count)
            self.callback(self._feeders.shutdown, cancel_futures=True)
            self.enter_context(_ended_afterwards(self._processes))
            self._processes.start(count)
            for executor in self._processes.executors[:count]:
                self._idle.put(executor)

    def compute(self, orders: Mapping[Task, Order]) -> Iterator[tuple[Task, Outcome]]:
        """Each task with its outcome, as they finish."""
        self.expect(len(orders))
        tasks = list(orders)
        if self._cluster:
            futures = {self._cluster.submit(_compute, self._setup, orders[task]): task for task in tasks}
            yield from ((futures[future], future.result()) for future in as_completed(futures))
        elif self._feeders and tasks:
            futures = {self._feeders.submit(self._send, orders[task]): task for task in tasks[1:]}
            if not futures and tasks[0].agent.is_pinned:
                self._warm_up_others(orders[tasks[0]])
            yield tasks[0], self._compute_here(tasks[0], orders[tasks[0]])
            yield from self._share(futures, orders)
        else:
            yield from ((task, self._compute_here(task, orders[task])) for task in tasks)

    def _warm_up_others(self, order: Order) -> None:
        """Has the other processes load what an order needs, since the next orders will be like it."""
        for executor in self._processes.executors:
            executor.submit(_warm_up, self._setup, order)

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
        executor = self._idle.get()
        try:
            return executor.submit(_compute, self._setup, order).result()
        finally:
            self._idle.put(executor)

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
    """Makes a run on a worker."""
    with _one_at_a_time:
        try:
            return _produce_as_ordered(_runner_for(setup, order.about), order)
        except InputError as error:
            return error


def _warm_up(setup: _Setup, order: Order) -> None:
    """Walks a few episodes from all over the split. Any fault will show again in the run itself."""
    runner, about = _runner_for(setup, order.about), order.about
    agent = find_agent(order.source, runner.folder)
    describe(runner, Task(agent, about.data))
    episodes = episodes_of(runner.folder, about.data)
    few = episodes[:: max(len(episodes) // _WARM_UP_EPISODES, 1)]
    walk_and_score(runner, runner.load(agent), ablate_episodes(runner.folder, runner.tagger, few, Ablation()))


def _runner_for(setup: _Setup, about: Provenance) -> Runner:
    """A worker's runner, which it keeps from run to run while data and agent stay the same."""
    read = (about.data.fingerprint, about.graphs, about.goals, about.imagery, about.weights, about.series)
    key = (str(setup.folder.root), setup.tagger, setup.device, repr(setup.variables), *read)
    if key not in _runners:
        _runners.clear()
        os.environ.update(setup.variables)
        _runners[key] = Runner(setup.folder, tagger=setup.tagger, device=setup.device)
    open_targets(setup.settings)
    return _runners[key]


def _produce_as_ordered(runner: Runner, order: Order) -> Produced:
    about, agent = order.about, find_agent(order.source, runner.folder)
    if is_at_hand(runner.folder, about.data):
        here = describe(runner, Task(agent, about.data, about.condition, about.seed))
        if replace(here, agent=about.agent, series=about.series).key == about.key:
            return produce(runner, agent, about, order.vanilla, lambda _: None)
    raise InputError("A worker's data, weights, tagger or vlnviz differ from the study's. Give all the same.")


@contextmanager
def _ended_afterwards(processes: Processes) -> Iterator[None]:
    try:
        yield
        processes.finish()
    except BrokenExecutor as error:
        raise InputError(f"A worker died, perhaps out of memory: try fewer --workers. {_KEPT}") from error
    finally:
        processes.kill()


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
