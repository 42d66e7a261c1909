"""The recipe of long-mini: long routes made from R2R's, and RxR's train split where the user has it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import fmean

import torch
from torch import Tensor, nn

from vlnviz.agents.interface import Decision, Traits
from vlnviz.agents.minis.long import LongConfig, LongMini
from vlnviz.agents.network import Network
from vlnviz.datasets.catalogue import get_dataset
from vlnviz.datasets.episode import Episode
from vlnviz.navigation.runner import Runner
from vlnviz.navigation.stepping import Rollouts
from vlnviz.training.courses import (
    caption_vocabulary,
    hold_out_houses,
    start_on_captions,
    success_on,
)
from vlnviz.training.long_routes import LongRoutes
from vlnviz.training.loop import Course, Schedule
from vlnviz.vision.opening import CAPTIONS

_TOLD, _JOINED = 8, 4  # long routes for each of R2R's instructions
_R2R_REPEATS, _RXR_REPEATS = 3, 8
_ENOUGH_FOR_WORDS = 5_000  # told routes, which hold every word of the made-up guide
_MOST_CHECKED = 400
_IMPATIENCES = (0.0, 0.05, 0.1, 0.2, 0.3)


def _length_loss(rollouts: Rollouts, decision: Decision) -> Tensor:
    """Teaches that the moves which the phrases stand for add up to the route's."""
    if rollouts.step:
        return torch.zeros((), device=decision.logits.device)
    viewpoints = 1 + (rollouts.routes.diff(dim=1) != 0).sum(1)
    return 4 * nn.functional.smooth_l1_loss(decision.state["length"].log(), viewpoints.log(), reduction="sum")


def _rxr(runner: Runner, split: str) -> Sequence[Episode]:
    return runner.episodes("rxr", split) if split in get_dataset("rxr").splits(runner.folder) else ()


def _real_guides(runner: Runner, held_houses: set[str]) -> tuple[list[Episode], Sequence[Episode]]:
    """RxR's instructions to learn from, and those to choose checkpoints on. None is of a validation split."""
    if train := _rxr(runner, "train"):
        held_out = [it for it in train if it.scan in held_houses]
        spacing = 1 + len(held_out) // _MOST_CHECKED
        return [it for it in train if it.scan not in held_houses], held_out[::spacing]
    return [], _rxr(runner, "val_train_seen")  # a few train records, as HAMT's and DUET's files name them


def _mean_success(runner: Runner, *parts: Sequence[Episode]) -> Callable[[Network], float]:
    checks = [success_on(runner, episodes) for episodes in parts if episodes]
    return lambda agent: fmean(check(agent) for check in checks)


def recipe(runner: Runner) -> tuple[Network, Course, Schedule]:
    r2r, held_out = hold_out_houses(runner.episodes("r2r", "train"))
    rxr, real_checks = _real_guides(runner, {it.scan for it in held_out})
    routes, short = LongRoutes(runner.folder, r2r), r2r * _R2R_REPEATS
    told, joined = routes.told(_TOLD * len(r2r)), routes.joined(_JOINED * len(r2r))
    made_checks = LongRoutes(runner.folder, held_out).joined(min(len(held_out), _MOST_CHECKED))

    text = "RxR's text" if rxr else "made-up text in RxR's manner"
    stand_in = (
        f"a small agent for long instructions, trained on caption views and {text}, and no published agent"
    )
    traits = Traits(name="long-mini", sees=CAPTIONS, max_steps=25, revisits=False, stand_in=stand_in)
    words = caption_vocabulary(runner, episodes=[*short, *rxr, *told[:_ENOUGH_FOR_WORDS]])
    agent = LongMini(traits, LongConfig(dropout=0.1, misreading=0.05), words)
    course = start_on_captions(runner, agent)
    episodes = short + told + joined + rxr * _RXR_REPEATS
    course = replace(
        course,
        episodes=episodes,
        world=runner.world([*r2r, *rxr]),
        check=_mean_success(runner, real_checks, made_checks),
        description=f"{course.description}; {len(joined)} long routes that join them, {len(told)} told by a "
        f"made-up guide, and {len(rxr)} of RxR train; checked on {len(made_checks)} joined routes and "
        f"{len(real_checks)} of RxR's train records",
        impatiences=_IMPATIENCES,
        further_loss=_length_loss,
    )
    schedule = Schedule(updates=6_000, batch_size=48, own_steps=14, feature_dropout=0.1, checks=6)
    return agent, course, schedule
