"""What every benchmark shares."""

import gc
import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from statistics import median

from vlnviz.studies import rows


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str  # "s", "ms", "GB", "%" or "×"
    limit: float | None = None  # the most that the value should be


def seconds(work: Callable[[], object], repeats: int = 1, warm_up: bool = False) -> float:
    """The median wall time of `work`."""
    if warm_up:
        work()
    gc.collect()  # or a short job may pay for searching what earlier work left
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return median(times)


def cold_seconds(work: Callable[[], None]) -> float:
    """CPU time, with nothing remembered but the imports."""
    rows._text_facts.cache_clear()
    gc.collect()
    started = time.process_time()
    work()
    return time.process_time() - started


def measured_in(checkout: Path, topic: str, data: Path, device: str) -> dict[str, float]:
    """The figures of another checkout, by its own benchmarks and with its own cache."""
    command = [sys.executable, "-m", "benchmarks", f"--data={data.resolve()}", f"--device={device}"]
    environment = os.environ | {"PYTHONPATH": str(checkout.resolve()), "VLNVIZ_CACHE": ""}
    printed = subprocess.run([*command, "--only", topic], cwd=checkout, env=environment, capture_output=True)
    cells = (line.split(" | ") for line in printed.stdout.decode().splitlines() if line.startswith("| "))
    return {row[1]: float(row[2].split()[0]) for row in cells}


def report(topic: str, data: Path, device: str, beside: Path | None) -> None:
    """A topic that has `measure_beside` drives the other checkout itself, in turn with this one."""
    module, earlier = import_module(f"benchmarks.{topic}"), {}
    if beside and hasattr(module, "measure_beside"):
        figures = module.measure_beside(data, device, beside)
    else:
        earlier = measured_in(beside, topic, data, device) if beside else {}
        figures = module.measure(data, device)
    for figure in figures:
        verdicts = []
        if figure.limit is not None:
            verdicts.append(
                f"{'within' if figure.value <= figure.limit else 'OVER'} {figure.limit:g} {figure.unit}"
            )
        if before := earlier.get(figure.name):
            verdicts.append(f"{figure.value / before:.2f} of the other checkout's {before:g} {figure.unit}")
        print(
            f"| {topic} | {figure.name} | {figure.value:.3g} {figure.unit} | {'; '.join(verdicts)} |",
            flush=True,
        )
