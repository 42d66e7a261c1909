"""The one training loop: imitation of the teacher, on its path and on the agent's own in turn."""

import random
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from itertools import count
from pathlib import Path
from statistics import median

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from vlnviz.ablations.visual import ViewPlan
from vlnviz.agents.header import read_header
from vlnviz.agents.interface import Instruction
from vlnviz.agents.network import Network, load_tensors, save_agent
from vlnviz.datasets.episode import Episode
from vlnviz.navigation.walkers import Walkers, allowed_logits
from vlnviz.training.mirror import mirror_observation, mirror_text
from vlnviz.vision.sources import Views
from vlnviz.world.moves import World

_BATCHES_SORTED_TOGETHER = 16


@dataclass(frozen=True, kw_only=True)
class Schedule:
    updates: int
    batch_size: int = 64
    learning_rate: float = 3e-3
    weight_decay: float = 0.05
    own_steps: int = 9  # the most steps of a walk on which the agent samples its own actions; 0: none
    mirror: bool = True  # indoors only
    feature_dropout: float = 0.0  # EnvDrop's environmental dropout: the same channels in all a walk's views
    progress_weight: float = 1.0
    averaging: float = 0.998  # the decay of the weights' running mean, which is what gets checked and saved
    checks: int = 12
    seed: int = 0


@dataclass(frozen=True)
class Course:
    """What an agent learns from. `check` scores an agent on episodes that it never trains on."""

    episodes: Sequence[Episode]
    world: World
    views: Views | None
    check: Callable[[Network], float]
    description: str
    impatiences: tuple[float, ...] = ()  # the values of `Traits.impatience` to choose among with `check`


@dataclass(frozen=True)
class Report:
    update: int
    loss: float
    score: float
    cpu_minutes: float


def batches(episodes: Sequence[Episode], size: int, draws: random.Random) -> Iterator[list[Episode]]:
    """Endless shuffled batches, each of instructions of like length."""
    while True:
        shuffled = draws.sample(episodes, len(episodes))
        for first in range(0, len(shuffled), size * _BATCHES_SORTED_TOGETHER):
            pool = shuffled[first : first + size * _BATCHES_SORTED_TOGETHER]
            pool.sort(key=lambda episode: len(episode.instruction))
            batches = [pool[start : start + size] for start in range(0, len(pool), size)]
            yield from draws.sample(batches, len(batches))


def _walk_loss(
    agent: Network, course: Course, batch: list[Episode], schedule: Schedule, own: bool, mirrored: bool
) -> Tensor:
    texts = [mirror_text(episode.instruction) if mirrored else episode.instruction for episode in batch]
    instructions = [Instruction(text) for text in texts]
    walkers = Walkers(agent, course.world, course.views, batch, instructions, [ViewPlan()] * len(batch))
    loss, channels = torch.zeros((), device=agent.device), None
    while walkers.rows and walkers.step < (schedule.own_steps if own else agent.traits.max_steps):
        observation = mirror_observation(walkers.observe()) if mirrored else walkers.observe()
        if schedule.feature_dropout:
            if channels is None:
                ones = observation.views.new_ones(len(batch), 1, observation.views.shape[-1])
                channels = nn.functional.dropout(ones, schedule.feature_dropout)
            observation = replace(observation, views=observation.views * channels[walkers.rows])
        decision = agent.decide(walkers.state, observation)
        logits, teacher = allowed_logits(agent, decision, observation), walkers.teacher()
        loss = loss + nn.functional.cross_entropy(logits, teacher, reduction="sum")
        if decision.progress is not None:
            progress = 1 - course.world.remaining(walkers.pose, walkers.routes).clamp(max=2)
            loss = loss + schedule.progress_weight * (decision.progress - progress).square().sum()
        action = logits.detach().softmax(1).multinomial(1)[:, 0] if own else teacher
        walkers.move(decision, observation, action)
    return loss / len(batch)


@contextmanager
def flushing_denormals() -> Iterator[None]:
    """Tiny gradients slow a CPU. The switch changes all of the thread's arithmetic, so it is put back."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


def train(agent: Network, course: Course, schedule: Schedule, out: Path) -> Iterator[Report]:
    """Trains, reporting at each check. `out` always holds the best checked weights so far."""
    torch.manual_seed(schedule.seed)
    draws, started = random.Random(schedule.seed), time.process_time()
    trained = [parameter for parameter in agent.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(trained, weight_decay=schedule.weight_decay, betas=(0.9, 0.98), fused=True)
    pace = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, schedule.learning_rate, schedule.updates + 1, pct_start=0.05, cycle_momentum=False,
        final_div_factor=2,
    )  # fmt: skip
    averaged = [parameter.detach().clone() for parameter in trained]
    best, losses = -1.0, []
    if course.impatiences:
        agent.traits = replace(agent.traits, impatience=median(course.impatiences))
    for update, batch in zip(count(1), batches(course.episodes, schedule.batch_size, draws)):
        own, mirrored = bool(schedule.own_steps) and update % 2 == 0, schedule.mirror and draws.random() < 0.5
        with flushing_denormals():
            loss = _walk_loss(agent.train(), course, batch, schedule, own, mirrored)
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(trained, 5.0)
            optimizer.step()
        pace.step()
        losses.append(loss.item())
        for mean, parameter in zip(averaged, trained, strict=True):
            mean.lerp_(parameter.detach(), max(1 - schedule.averaging, 8 / (update + 8)))
        if update % max(1, schedule.updates // schedule.checks) and update < schedule.updates:
            continue
        _swap(trained, averaged)
        score = course.check(agent.eval())
        report = Report(update, sum(losses) / len(losses), score, (time.process_time() - started) / 60)
        if score > best:
            best = score
            save_agent(
                agent, out, {"data": course.description, "schedule": asdict(schedule), **asdict(report)}
            )
        _swap(trained, averaged)
        losses.clear()
        yield report
        if update == schedule.updates:
            break
    if course.impatiences:
        calibrate(agent, course, out)


def calibrate(agent: Network, course: Course, file: Path) -> None:
    """Gives the weights in `file` the impatience that checks best.

    The teacher knows where the goal is, so it tells a lost agent to walk on. An agent that imitates it stops
    too late.
    """
    load_tensors(agent.eval(), load_file(file), file)
    scores = {}
    for impatience in course.impatiences:
        agent.traits = replace(agent.traits, impatience=impatience)
        scores[impatience] = course.check(agent)
    chosen = max(scores, key=scores.__getitem__)
    agent.traits = replace(agent.traits, impatience=chosen)
    save_agent(agent, file, read_header(file).training | {"score": scores[chosen], "by_impatience": scores})


def _swap(parameters: Sequence[nn.Parameter], values: Sequence[Tensor]) -> None:
    for parameter, value in zip(parameters, values, strict=True):
        parameter.data, value.data = value.data, parameter.data
