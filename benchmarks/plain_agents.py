"""Plain agents: what the interface costs, and what running several episodes at once gains."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from benchmarks.chat_server import chat_server
from benchmarks.harness import Figure, seconds
from vlnviz.agents.language.naming import language_agent
from vlnviz.agents.situation import Situation
from vlnviz.agents.spending import Allowance, allowed
from vlnviz.navigation.rollout import Job
from vlnviz.navigation.runner import Runner


def five_moves(observation: Situation) -> str | None:
    """As many as `random` makes."""
    candidates = observation.candidates
    return candidates[observation.seed % len(candidates)].viewpoint if observation.step < 5 else None


def measure(data: Path, device: str) -> Iterator[Figure]:
    runner = Runner(data, device=device)
    jobs = [Job(episode) for episode in runner.episodes("r2r", "val_unseen")]
    plain, batched = (
        seconds(partial(runner.rollouts, agent, jobs, keep_steps=False), 5, warm_up=True)
        for agent in (five_moves, runner.agent("random"))
    )
    yield Figure("a trivial plain agent on val_unseen, over the batched random", plain / batched, "×", 3)
    waits = []
    with chat_server(wait=0.2) as server:
        agent = runner.load(language_agent("llm:slow", server.endpoint))
        for concurrency in (64, 16, 1):  # the first reads the captions
            with TemporaryDirectory() as home, patch.dict(os.environ, VLNVIZ_HOME=home):
                run = partial(runner.rollouts, agent, jobs[:48], keep_steps=False)
                with allowed(Allowance(10_000, concurrency)):
                    waits.append(seconds(run))
                with allowed(Allowance(10_000)) as again:
                    run()
    yield Figure("against a server that waits 200 ms, concurrency 16 over 1", waits[1] / waits[2], "×", 0.1)
    yield Figure("calls of a repeated run", again.calls, "calls", 0)
