"""What keeping a map costs: duet-mini beside prevalent-mini, which it also runs at every step."""

import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from benchmarks.harness import Figure, seconds
from vlnviz.ablations.ablation import Ablation
from vlnviz.navigation.rollout import Job
from vlnviz.navigation.runner import Runner

_ROUNDS = 2


def measure(data: Path, device: str) -> Iterator[Figure]:
    runner = Runner(data, device=device)
    episodes, masked, turns = runner.episodes("r2r", "val_unseen"), Ablation(words="mask-object"), count()
    jobs, clock = (
        list(map(Job, episodes)),
        time.process_time if runner.device.type == "cpu" else time.monotonic,
    )
    spent = {"duet-mini": 0.0, "prevalent-mini": 0.0}
    for warm in range(1 + _ROUNDS):  # the first round reads the captions, and does not count
        for name in spent:
            started = clock()
            runner.rollouts(runner.agent(name), jobs, keep_steps=False)
            spent[name] += (clock() - started) * bool(warm)
    yield Figure(
        "val_unseen, over prevalent-mini's time", spent["duet-mini"] / spent["prevalent-mini"], "×", 4
    )
    agent = runner.agent("duet-mini")
    rerun = seconds(lambda: runner.rollout(agent, episodes[next(turns)], masked), 30, warm_up=True)
    yield Figure("one episode after a toggle", 1000 * rerun, "ms", 150)
