"""Runs the benchmarks, each in a process of its own, on a GPU where there is one."""

import argparse
import pkgutil
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.harness import report

TOPICS = [
    module.name
    for module in pkgutil.iter_modules([str(Path(__file__).parent)])
    if module.name not in ("__main__", "harness", "browser", "chat_server")
]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--only", nargs="+", choices=TOPICS, default=TOPICS)
    parser.add_argument(
        "--beside", type=Path, help="Another checkout, to give each figure as a ratio to its own."
    )
    arguments = parser.parse_args()
    for name in arguments.only:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            process.submit(report, name, arguments.data, arguments.device, arguments.beside).result()
