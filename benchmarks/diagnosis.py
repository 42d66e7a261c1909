"""A diagnosis from a cold start: of an agent beside its Table 6, and of a result file beside its scores."""

import os
import resource
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import Figure, seconds

AGENT = "envdrop-mini"


def command(*arguments: object) -> None:
    """Runs vlnviz with nothing stored."""
    with TemporaryDirectory() as home:
        words = [sys.executable, "-m", "vlnviz", *map(str, arguments)]
        subprocess.run(words, env=os.environ | {"VLNVIZ_HOME": home}, check=True, capture_output=True)


def measure(data: Path, device: str) -> Iterator[Figure]:
    on_r2r = (f"--data={data}", "--dataset=r2r")
    anew = (*on_r2r, f"--device={device}", "--fresh", "--workers=2")
    with TemporaryDirectory() as folder:
        results, report = Path(folder, "results.json"), Path(folder, "report.html")
        command("run", *on_r2r, f"--device={device}", f"--agent={AGENT}", f"--out={results}")

        table_6 = seconds(lambda: command("study", "table-6", f"--agent={AGENT}", *anew))
        whole = seconds(lambda: command("diagnose", AGENT, *anew, f"--out={report}"))
        yield Figure(f"a whole diagnosis of {AGENT}, with its report", whole, "s")
        yield Figure("that against its Table 6", whole / table_6, "×", 4)
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (
            1 if sys.platform == "darwin" else 1024
        )
        yield Figure("peak memory of its largest process", peak / 1e9, "GB", 2)
        yield Figure("its report", report.stat().st_size / 1e6, "MB", 8)

        scoring = seconds(lambda: command("score", results, *on_r2r), repeats=3)
        diagnosing = seconds(lambda: command("diagnose", results, *on_r2r), repeats=3)
        yield Figure("a diagnosis of a result file", diagnosing, "s")
        yield Figure("that against scoring it", diagnosing / scoring, "×", 5)
