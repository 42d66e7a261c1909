"""What every benchmark shares."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from statistics import median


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
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return median(times)


def report(topic: str, data: Path, device: str) -> None:
    for figure in import_module(f"benchmarks.{topic}").measure(data, device):
        verdict = ""
        if figure.limit is not None:
            verdict = f"{'within' if figure.value <= figure.limit else 'OVER'} {figure.limit:g} {figure.unit}"
        print(f"| {topic} | {figure.name} | {figure.value:.3g} {figure.unit} | {verdict} |", flush=True)
