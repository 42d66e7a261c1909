"""What surrounds a call from a program or a notebook: a progress bar, and an allowance for costly agents."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

from vlnviz.agents.spending import CONCURRENCY, Allowance, OverBudget, Reuse, allowed, is_allowed
from vlnviz.navigation import progress
from vlnviz.storage.errors import InputError

_BAR = "{percentage:3.0f}% |{bar:24}| {elapsed}<{remaining} {desc}"
_QUIET_SECONDS = 1


def note(text: str) -> None:
    tqdm.write(text, sys.stderr)


def _in_notebook() -> bool:
    """Whether a kernel runs this code. A script that merely imports IPython keeps its stdout clean."""
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


@contextmanager
def _bar(title: str) -> Iterator[Callable[[int, int, str], None]]:
    in_notebook = _in_notebook()  # where a cleared bar on stderr leaves a red strip
    finished, runs = 0, 1
    with tqdm(
        desc=title,
        total=1,
        bar_format=_BAR,
        delay=_QUIET_SECONDS,
        leave=False,
        file=sys.stdout if in_notebook else sys.stderr,
        disable=not (in_notebook or sys.stderr.isatty()),
    ) as bar:

        def advance(share: float) -> None:
            bar.update(max(min((finished + share) / runs, 1) - bar.n, 0))

        def count(done: int, total: int, label: str) -> None:
            nonlocal finished, runs
            finished, runs = done, max(total, 1)
            bar.set_description_str(f"{done} of {total} runs", refresh=False)
            bar.n = done / runs
            advance(0)

        with progress.watched(advance):
            yield count


@contextmanager
def working(
    title: str, max_calls: int = 0, concurrency: int = CONCURRENCY, reuse: Reuse = Reuse.CHECKED
) -> Iterator[Callable[[int, int, str], None]]:
    """Gives what a study tells of its runs. Inside other work, the outer bar and allowance hold."""
    if is_allowed():
        yield lambda *_: None
        return
    granted = Allowance(max_calls, concurrency, reuse)
    try:
        with allowed(granted), _bar(title) as count:
            yield count
    except OverBudget as rest:
        raise InputError(
            f"{rest} To allow them, give max_calls={rest.calls}. All answers are kept."
        ) from None
    finally:
        if granted.calls:
            note(granted.account())
