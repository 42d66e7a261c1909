"""The recipes of the street minis, and of ARC at full size."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from vlnviz.agents.interface import Traits
from vlnviz.agents.minis.junctions import ArcMini, RConcatMini
from vlnviz.agents.minis.vlntrans import VlnTransformerMini, VlnTransMiniConfig
from vlnviz.agents.network import Network
from vlnviz.agents.street.arc import Arc
from vlnviz.agents.street.pilots import StreetLstmConfig
from vlnviz.agents.street.rconcat import START
from vlnviz.datasets.catalogue import get_dataset
from vlnviz.datasets.episode import Episode
from vlnviz.navigation.runner import Runner
from vlnviz.storage.errors import InputError
from vlnviz.training.courses import success_on, word_vocabulary
from vlnviz.training.loop import Course, Schedule
from vlnviz.training.rehearsal import STRIDE, Rehearsal
from vlnviz.training.street_routes import mirror_episode, with_mirror_image
from vlnviz.training.street_speaker import generate_episodes
from vlnviz.vision.opening import JUNCTIONS
from vlnviz.vision.street.junctions import JunctionViews
from vlnviz.vision.street.photos import RESNET18_MAPS
from vlnviz.world.street import MAX_ACTIONS, StreetWorld

GENERATED = 32_000
_HOLD_OUT_EVERY = 8
_LEAST_ROUTES = 2 * _HOLD_OUT_EVERY


class Lessons(NamedTuple):
    real: list[Episode]
    held_out: list[Episode]
    generated: list[Episode]


def _is_reported(dataset: str, split: str) -> bool:
    return "train" not in split and (dataset == "touchdown" or "unseen" in split)


def gather_lessons(runner: Runner, generated: int = GENERATED) -> Lessons:
    """No route here shares a node with Touchdown's dev and test routes or with map2seq's unseen ones."""
    reported: set[str] = set()
    pool: dict[tuple[str, str], Episode] = {}  # the files overlap
    for dataset in ("touchdown", "map2seq"):
        for split in get_dataset(dataset).splits(runner.folder):
            if _is_reported(dataset, split):
                reported.update(*(episode.path for episode in runner.episodes(dataset, split)))
            elif dataset == "map2seq":
                pool |= {(e.path_id, e.instruction): e for e in runner.episodes(dataset, split)}
    real = [episode for episode in pool.values() if reported.isdisjoint(episode.path)]
    routes = sorted({episode.path_id for episode in real})
    if len(routes) < _LEAST_ROUTES:
        raise InputError(
            f"{runner.folder.root}: {len(routes)} map2seq routes keep clear of the dev and test routes, and "
            f"a mini needs {_LEAST_ROUTES}. Give a folder with map2seq's seen_dev.json and seen_test.json, "
            "and Touchdown's unseen split."
        )
    held, graph = set(routes[::_HOLD_OUT_EVERY]), runner.folder.streets
    return Lessons(
        [episode for episode in real if episode.path_id not in held],
        [episode for episode in real if episode.path_id in held],
        generate_episodes(graph, set(graph.nodes(list(reported))), generated),
    )


def junction_course(runner: Runner, lessons: Lessons) -> Course:
    graph = with_mirror_image(runner.folder.streets)
    # Copies in a row leave out different steps of the same walk.
    real = [
        replace(episode, id=f"{episode.id}/{copy}")
        for episode in (*lessons.real, *map(mirror_episode, lessons.real))
        for copy in range(STRIDE)
    ]
    episodes = [*real, *lessons.generated]
    world = Rehearsal(StreetWorld(graph, runner.device), episodes)
    return Course(
        [episode for episode in episodes if episode not in world.unfinished],
        world,
        JunctionViews(graph, runner.device),
        success_on(runner, lessons.held_out),
        f"Junction views: {len(lessons.real)} map2seq instructions and their mirror images, "
        f"{len(lessons.generated)} generated ones, and {len(lessons.held_out)} held out",
    )


def _vocabulary(lessons: Lessons, also: Sequence[str] = ()) -> list[str]:
    """Rare words are mostly shops' names, by which a small agent would learn its routes by heart."""
    return word_vocabulary([*lessons.real, *lessons.generated], also, least=15)


def _mini(name: str, title: str) -> Traits:
    return Traits(
        name=name,
        world="street",
        sees=JUNCTIONS,
        max_steps=MAX_ACTIONS,
        stand_in=f"a small {title} trained on generated routes and on map2seq's seen splits, "
        "not the published agent",
    )


def _schedule(updates: int, learning_rate: float) -> Schedule:
    return Schedule(updates=updates, learning_rate=learning_rate, own_steps=0, mirror=False, averaging=0.99)


def rconcat_mini(runner: Runner) -> tuple[Network, Course, Schedule]:
    lessons, config = gather_lessons(runner), StreetLstmConfig(words=32, hidden=96, dropout=0.1)
    agent = RConcatMini(_mini("rconcat-mini", "RCONCAT"), config, _vocabulary(lessons, [START]))
    return agent.to(runner.device), junction_course(runner, lessons), _schedule(1_600, 1e-2)


def arc_mini(runner: Runner) -> tuple[Network, Course, Schedule]:
    lessons, config = gather_lessons(runner), StreetLstmConfig(words=32, hidden=64, dropout=0.1)
    agent = ArcMini(_mini("arc-mini", "ARC"), config, _vocabulary(lessons))
    return agent.to(runner.device), junction_course(runner, lessons), _schedule(2_200, 1e-2)


def vlntrans_mini(runner: Runner) -> tuple[Network, Course, Schedule]:
    lessons, traits = gather_lessons(runner), _mini("vlntrans-mini", "VLN-Transformer")
    agent = VlnTransformerMini(traits, VlnTransMiniConfig(), _vocabulary(lessons))
    return agent.to(runner.device), junction_course(runner, lessons), _schedule(1_800, 4e-3)


def arc(runner: Runner) -> tuple[Network, Course, Schedule]:
    """ARC has no published weights, so whoever has Touchdown's train split and photos trains their own."""
    episodes = list(runner.episodes("touchdown", "train"))
    held_out, lessons = episodes[::_HOLD_OUT_EVERY], episodes[:]
    del lessons[::_HOLD_OUT_EVERY]
    if not lessons:
        raise InputError("Touchdown's train split needs two routes or more: some are held out.")
    traits = Traits(
        name="arc",
        world="street",
        sees=RESNET18_MAPS.name,
        max_steps=MAX_ACTIONS,
        stand_in="built from its paper's description and trained by you; the authors released no code",
    )
    agent = Arc(traits, StreetLstmConfig(dropout=0.2), word_vocabulary(lessons)).to(runner.device)
    description = f"Touchdown train on ResNet-18 maps: {len(lessons)} routes, and {len(held_out)} held out"
    course = Course(
        lessons, runner.world(lessons), runner.views(agent), success_on(runner, held_out), description
    )
    return agent, course, _schedule(10_000, 1e-3)
