"""The street world's speed, and the minis against the baselines."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import Figure, seconds
from vlnviz.ablations.ablation import Ablation
from vlnviz.datasets.catalogue import score_path
from vlnviz.datasets.folder import DataFolder
from vlnviz.figures import colours
from vlnviz.figures.maps.ground import street_ground
from vlnviz.figures.maps.paths import draw_map, track_of
from vlnviz.figures.svg import markup
from vlnviz.metrics.statistics import Clusters
from vlnviz.navigation.rollout import Job
from vlnviz.navigation.runner import Runner
from vlnviz.navigation.trace import Trace
from vlnviz.world.street import StreetWorld

MINIS = ("rconcat-mini", "arc-mini", "vlntrans-mini")
BASELINES = ("random", "straight")
SPLITS = (("touchdown", "dev"), ("map2seq", "unseen_dev"))


def completions(runner: Runner, agent: str, split: tuple[str, str], setting: str = "vanilla") -> list[float]:
    jobs = [Job(episode, Ablation.named(setting)) for episode in runner.episodes(*split)]
    traces = runner.rollouts(runner.agent(agent), jobs, keep_steps=False)
    return [score_path(runner.folder, trace.episode, trace.path)["tc"] for trace in traces]


def _load_graph(runner: Runner) -> None:
    graph = DataFolder(runner.folder.root).streets
    StreetWorld(graph, runner.device)
    graph.hops.between([0], [1])


def _redraw(runner: Runner, trace: Trace) -> None:
    tracks = [track_of(trace, "run", colour, 3) for colour in colours.RUNS]
    ground = street_ground(runner.folder.streets, [*trace.episode.path, *trace.path])
    markup(draw_map(ground, trace.episode.path, tracks))


def speeds(runner: Runner) -> Iterator[Figure]:
    loading = seconds(partial(_load_graph, runner), 3, warm_up=True)
    yield Figure("read and index the street graph, with no cache", loading, "s", 1)
    episodes = runner.episodes(*SPLITS[0])
    for agent in MINIS:
        spent = seconds(partial(completions, runner, agent, SPLITS[0], "mask-direction"))
        yield Figure(f"{agent}: run and score {len(episodes)} routes under mask-direction", spent, "s", 20)
    longest = runner.rollout(runner.agent("shortest"), max(episodes, key=lambda episode: len(episode.path)))
    yield Figure(
        "draw the longest route's map", 1000 * seconds(partial(_redraw, runner, longest), 5), "ms", 300
    )


def margins(runner: Runner) -> Iterator[Figure]:
    for split in SPLITS:
        routes = [episode.path_id for episode in runner.episodes(*split)]
        done = {agent: completions(runner, agent, split) for agent in (*BASELINES, *MINIS)}
        for agent, scores in done.items():
            name = f"TC of {agent} on {' '.join(split)}"
            for baseline in BASELINES if agent in MINIS else ():
                gap = Clusters(routes).difference(scores, done[baseline])
                name += f"; {gap.value:+.1%} ({gap.low:+.1%} to {gap.high:+.1%}) over {baseline}"
            yield Figure(name, 100 * sum(scores) / len(scores), "%")


def measure(data: Path, device: str) -> Iterator[Figure]:
    runner = Runner(data, tagger="offline", device=device)
    yield from speeds(runner)
    yield from margins(runner)
