"""Where runs are computed: in this process, in several, or on a Dask cluster."""

import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import (
    BrokenExecutor,
    CancelledError,
    Executor,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
    as_completed,
)
from contextlib import contextmanager
from copy import copy
from multiprocessing import active_children, get_context, parent_process
from typing import NamedTuple

import pyarrow as pa
import torch

from vlnviz.ablations.registry import loaded_targets, open_setting
from vlnviz.datasets.folder import DataFolder
from vlnviz.navigation.runner import Runner
from vlnviz.storage.errors import InputError
from vlnviz.studies.provenance import Provenance
from vlnviz.studies.sources import Task
from vlnviz.studies.work import compute
from vlnviz.vision.features.choices import settled_choices

Outcome = tuple[Provenance, pa.Table] | InputError

CONNECT_SECONDS = 10
_MOST_WORKERS = 8  # unless the user asks for more: each holds its own agents and features
_RUNS_WORTH_A_WORKER = 4
_KEPT = "Finished runs are kept: start the study again to go on."

_runners: dict[tuple[str, ...], Runner] = {}
_one_at_a_time = threading.Lock()


class Workers(NamedTuple):
    processes: int = 0  # on this machine; 0 chooses
    scheduler: str = ""
    device: str = "auto"  # each worker resolves it for itself


class _Bench(NamedTuple):
    """What a worker makes its lab of."""

    folder: DataFolder
    tagger: str
    device: str
    variables: dict[str, str]  # of the environment
    settings: list[str]  # the user's


def compute_all(
    runner: Runner, tasks: Sequence[Task], workers: Workers, say: Callable[[str], None]
) -> Iterator[tuple[Task, Outcome]]:
    """Each task with its outcome, as they finish."""
    count = min(workers.processes or _suitable_count(runner, len(tasks)), len(tasks))
    if not tasks or (count <= 1 and not workers.scheduler):
        yield from ((task, _attempt(runner, task)) for task in tasks)
        return
    folder = copy(runner.folder)
    folder.root = folder.root.resolve()  # workers may start in another folder
    bench = _Bench(
        folder, runner.tagger.name, workers.device, settled_choices(runner.device.type), loaded_targets()
    )
    with _cluster(workers.scheduler, say) if workers.scheduler else _processes(count) as executor:
        futures = {executor.submit(_compute, bench, task): task for task in tasks}
        for future in as_completed(futures):
            yield futures.pop(future), future.result()


def _suitable_count(runner: Runner, runs: int) -> int:
    cores = torch.get_num_threads() if runner.device.type == "cpu" else 1
    return min(cores, _MOST_WORKERS, runs // _RUNS_WORTH_A_WORKER)


def _attempt(runner: Runner, task: Task) -> Outcome:
    try:
        return compute(runner, task)
    except InputError as error:
        return error


def _compute(bench: _Bench, task: Task) -> Outcome:
    """Runs on a worker, which keeps its lab from task to task while the weights stay the same."""
    folder, tagger, device, variables, settings = bench
    key = (str(folder.root), tagger, device, repr(variables), task.about.data.fingerprint, task.about.weights)
    with _one_at_a_time:
        if key not in _runners:
            _runners.clear()
            os.environ.update(variables)
            _runners[key] = Runner(folder, tagger=tagger, device=device)
        try:
            for target in settings:
                open_setting(target)
        except InputError as error:
            return error
        return _attempt(_runners[key], task)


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
def _cluster(address: str, say: Callable[[str], None]) -> Iterator[Executor]:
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
