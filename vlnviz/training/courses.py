"""What the shipped agents learn from."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean

from vlnviz.ablations.visual import NO_EDIT
from vlnviz.agents.interface import Instruction, Traits
from vlnviz.agents.layers.tokens import BEGIN, END, PAD, UNKNOWN, split_runs
from vlnviz.agents.network import Network
from vlnviz.datasets.episode import Episode
from vlnviz.navigation.rollout import Job
from vlnviz.navigation.runner import Runner
from vlnviz.navigation.story import succeeded
from vlnviz.storage.errors import InputError
from vlnviz.text.caption_words import content_words
from vlnviz.training.loop import Course
from vlnviz.training.word_vectors import word_vectors
from vlnviz.vision.captions import CaptionViews
from vlnviz.vision.opening import CAPTIONS
from vlnviz.vision.shown import shown_views
from vlnviz.vision.word_views import WordViews

_HOLD_OUT_EVERY = 10
_IMPATIENCES = (0.0, 0.25, 0.5, 0.75, 1.0)


def hold_out_houses(episodes: Sequence[Episode]) -> tuple[list[Episode], list[Episode]]:
    """The episodes to train on, and those of every tenth house by name, to choose checkpoints on."""
    scans = sorted({episode.scan for episode in episodes})
    if len(scans) < 2:
        raise InputError("The train split needs two houses or more: one is held out to choose checkpoints.")
    held = set(scans[1::_HOLD_OUT_EVERY])
    return [e for e in episodes if e.scan not in held], [e for e in episodes if e.scan in held]


def success_on(runner: Runner, episodes: Sequence[Episode]) -> Callable[[Network], float]:
    def check(agent: Network) -> float:
        traces = runner.rollouts(agent, [Job(episode) for episode in episodes], keep_steps=False)
        return fmean(succeeded(runner.folder, trace) for trace in traces)

    return check


def word_vocabulary(episodes: Iterable[Episode], also: Iterable[str] = (), least: int = 3) -> list[str]:
    """The special tokens, the words that occur `least` times or more, and `also`."""
    counts = Counter(run for episode in episodes for run, _ in split_runs(Instruction(episode.instruction)))
    frequent = {word for word, count in counts.items() if count >= least}
    return [PAD, UNKNOWN, END, BEGIN, *sorted(frequent.union(also))]


def caption_vocabulary(
    runner: Runner, least_viewpoints: int = 8, episodes: Sequence[Episode] = ()
) -> list[str]:
    """One vocabulary for the instructions and the views of the houses trained on."""
    episodes = episodes or hold_out_houses(runner.episodes("r2r", "train"))[0]
    counts: Counter[str] = Counter()
    for scan in sorted({episode.scan for episode in episodes}):
        runner.folder.require("captions", f"{scan}.json")
        for viewpoint in runner.folder.house(scan).viewpoints:
            views = shown_views(runner.folder.scene(scan, viewpoint), NO_EDIT)
            texts = {text for view in views for text in view.texts}
            counts.update({word for text in texts for word in content_words(text)})
    return word_vocabulary(episodes, (word for word, count in counts.items() if count >= least_viewpoints))


def caption_course(
    runner: Runner, agent: Network, kind: type[WordViews] = CaptionViews, word_dropout: float = 0.2
) -> Course:
    episodes, held_out = hold_out_houses(runner.episodes("r2r", "train"))
    views = kind(runner.folder, agent.vocabulary, agent.word_embedding, word_dropout)
    description = f"R2R train on {kind.title}: {len(episodes)} instructions, and {len(held_out)} held out"
    return Course(
        episodes, runner.world(episodes), views, success_on(runner, held_out), description, _IMPATIENCES
    )


def caption_traits(name: str, title: str, views: str = "caption views") -> Traits:
    stand_in = f"a small {title} trained on {views}, not the published agent"
    return Traits(name=name, sees=CAPTIONS, revisits=False, stand_in=stand_in)


def start_on_captions(runner: Runner, agent: Network) -> Course:
    """Gives a new agent its pretrained word vectors and its device, and returns its course."""
    embedding = agent.word_embedding
    embedding.weight.data = word_vectors(agent.vocabulary, embedding.embedding_dim, length=3.0)
    agent.to(runner.device)
    return caption_course(runner, agent)
