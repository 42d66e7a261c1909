"""The words and objects that matter over a whole split: causal maps of a sample, averaged by name.

The agent walks each episode once. Then it is led along the same walk under one mask at a time. A mask's
effect is the fall in the probability of the agent's own choice, at the step where that changes most.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from statistics import fmean
from typing import NamedTuple

import numpy as np

from vlnviz.ablations.ablation import Ablation
from vlnviz.agents.plain import AnyAgent, as_agent
from vlnviz.attribution.effects import falls
from vlnviz.attribution.importances import Example, Importance, Importances
from vlnviz.datasets.catalogue import dataset_of
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.navigation import progress
from vlnviz.navigation.rollout import Job
from vlnviz.navigation.runner import Runner
from vlnviz.navigation.trace import Items, Trace
from vlnviz.storage.errors import InputError
from vlnviz.storage.process import without_collections
from vlnviz.text.lemmas import lemmas
from vlnviz.text.nouns import head_concept
from vlnviz.world.views import Floats

LEAST_EPISODES = 20
WORD_SAMPLE = 300  # episodes, at most
OBJECT_SAMPLE = 200
_PIXEL_SAMPLE = 40  # for objects, where each mask has views encoded again
_LEAST_WORD_SAMPLE = 80
_WORD_DECISIONS = 60_000  # about what the words' masks may take: R2R's whole sample just fits
MOST_KINDS = 20  # of objects: the commonest
_MASKS_AT_ONCE = 1024  # whose traces are held in memory
_DIGITS = 4


class CannotMeasure(InputError):
    """Says why, and what would make it possible."""


class _Mask(NamedTuple):
    """One word of an episode, or all its objects of one kind."""

    name: str
    trace: Trace  # the walk without it
    attention: float | None  # its share, as a mean over the steps
    word: int | None = None
    objects: tuple[str, ...] = ()

    @property
    def job(self) -> Job:
        """The same walk, under the mask."""
        words = frozenset(() if self.word is None else (self.word,))
        led = self.trace.retracing(len(self.trace.steps))
        ablation = Ablation(masked_words=words, masked_objects=frozenset(self.objects), forced=led)
        return Job(self.trace.episode, ablation)


class _Measured(NamedTuple):
    mask: _Mask
    effect: float
    step: int  # from 1


def words_that_matter(
    runner: Runner, agent: AnyAgent, episodes: Sequence[Episode], limit: int = WORD_SAMPLE
) -> Importances:
    """Measures each lemma that is common enough in a seeded sample of at most `limit` of the episodes."""
    sample = _word_sample(episodes, limit)
    common = _common_lemmas(sample)
    if not common:
        raise _too_few("word", sample)

    def masks_of(traces: Sequence[Trace]) -> Iterator[_Mask]:
        for trace in traces:
            attention = _attention(trace, "words")
            shares = None if attention is None else attention.mean(0)
            for at, name in lemmas(trace.episode.instruction).items():
                if name in common:
                    yield _Mask(name, trace, None if shares is None else shares.item(at), word=at)

    return _measure(runner, agent, sample, masks_of, _walks_of(sample, common))


def objects_that_matter(
    runner: Runner, agent: AnyAgent, episodes: Sequence[Episode], limit: int = OBJECT_SAMPLE
) -> Importances:
    """Measures the commonest kinds of object along the agent's walks, in such a sample."""
    agent = as_agent(agent)
    traits, views = agent.traits, runner.views(agent)
    sample = _sample(episodes, min(limit, _PIXEL_SAMPLE) if views and views.has_pixels else limit)
    if len(sample) < LEAST_EPISODES:
        raise _too_few("object", sample)
    if not dataset_of(sample[0]).world_traits.has_boxes:
        raise CannotMeasure(
            f"No object has a box in {dataset_of(sample[0]).title}. Choose an indoor dataset."
        )
    if traits.sees is None:
        raise CannotMeasure(f"{traits.name} is blind, so no object can matter. It takes an agent that sees.")
    masks_of = partial(_object_masks, runner.folder)
    return _measure(runner, agent, sample, masks_of, object_walks(sample, limit))


def word_walks(episodes: Sequence[Episode], limit: int = WORD_SAMPLE) -> int:
    """How many walks `words_that_matter` takes."""
    sample = _word_sample(episodes, limit)
    return _walks_of(sample, _common_lemmas(sample))


def _walks_of(sample: Sequence[Episode], common: set[str]) -> int:
    masks = sum(name in common for episode in sample for name in lemmas(episode.instruction).values())
    return len(sample) + masks if masks else 0


def object_walks(episodes: Sequence[Episode], limit: int = OBJECT_SAMPLE) -> int:
    """How many walks `objects_that_matter` takes at most."""
    sampled = min(len(episodes), limit)
    return sampled * (1 + MOST_KINDS) if sampled >= LEAST_EPISODES else 0


def _sample(episodes: Sequence[Episode], limit: int) -> list[Episode]:
    """The one that `--limit` takes, and so the same for every agent."""
    return dataset_of(episodes[0]).spread(episodes, limit) if episodes else []


def _word_sample(episodes: Sequence[Episode], limit: int) -> list[Episode]:
    """It is smaller where instructions and routes are long, as on the street: each word takes a walk."""
    sample = _sample(episodes, limit)
    decisions = sum(len(lemmas(episode.instruction)) * len(episode.path) for episode in sample)
    affordable = len(sample) * _WORD_DECISIONS // max(decisions, 1)
    return _sample(episodes, min(limit, max(affordable, _LEAST_WORD_SAMPLE)))


def _common_lemmas(sample: Sequence[Episode]) -> set[str]:
    counts = Counter(name for episode in sample for name in set(lemmas(episode.instruction).values()))
    return {name for name, count in counts.items() if count >= LEAST_EPISODES}


def _too_few(item: str, sample: Sequence[object]) -> CannotMeasure:
    return CannotMeasure(
        f"No {item} occurs in {LEAST_EPISODES} episodes of a sample of {len(sample):,}. Take more episodes."
    )


def _attention(trace: Trace, items: Items) -> Floats | None:
    """[step, item]: shares by the agent's own last layer and the mean of its heads, as figures show them."""
    found = [step.attention_on(items) for step in trace.steps]
    given = [attention for attention in found if attention is not None]
    if len(given) < len(found) or not given:
        return None
    layer = trace.own_layers(items)[-1]
    weights = np.array([attention[min(layer, len(attention) - 1)].mean(0) for attention in given])
    shares: Floats = weights / weights.sum(1, keepdims=True).clip(min=1e-9)
    return shares


def _object_masks(folder: DataFolder, traces: Sequence[Trace]) -> list[_Mask]:
    masks = [mask for trace in traces for mask in _kinds_in_sight(folder, trace)]
    if not masks:
        raise CannotMeasure("No object has a box along these walks. Run `vlnviz fetch reverie`.")
    counts = Counter(sorted(mask.name for mask in masks))
    common = {name for name, count in counts.most_common(MOST_KINDS) if count >= LEAST_EPISODES}
    if not common:
        raise _too_few("object", traces)
    return [mask for mask in masks if mask.name in common]


def _kinds_in_sight(folder: DataFolder, trace: Trace) -> Iterator[_Mask]:
    """A mask for each kind of object at the walk's steps. Its attention is that on the views that show it."""
    ids: dict[str, set[str]] = defaultdict(set)
    views: dict[str, set[tuple[int, int]]] = defaultdict(set)  # each with its step
    for index, step in enumerate(trace.steps):
        for thing in folder.scene(trace.episode.scan, step.viewpoint).objects:
            if kind := head_concept(thing.name):
                ids[kind].add(thing.id)
                views[kind].update((index, box.view) for box in thing.boxes)
    attention = _attention(trace, "views")
    for kind, keys in ids.items():
        share = None if attention is None else sum(map(attention.item, sorted(views[kind]))) / len(attention)
        yield _Mask(kind, trace, share, objects=tuple(sorted(keys)))


def _measure(
    runner: Runner,
    agent: AnyAgent,
    sample: Sequence[Episode],
    masks_of: Callable[[Sequence[Trace]], Iterable[_Mask]],
    walks: int,
) -> Importances:
    agent = as_agent(agent)
    with progress.part(0, walks, len(sample)):
        traces = runner.rollouts(agent, [Job(episode) for episode in sample])
    if all(step.is_hard for trace in traces for step in trace.steps):
        raise CannotMeasure(
            f"{agent.traits.name} gives only its choices. It takes an agent that gives the probability "
            "of each move."
        )
    # Instructions of like length waste the least padding.
    masks = sorted(masks_of(traces), key=lambda mask: len(mask.trace.episode.instruction))
    chunks = [masks[first : first + _MASKS_AT_ONCE] for first in range(0, len(masks), _MASKS_AT_ONCE)]
    with progress.part(len(sample), walks, walks - len(sample)):
        measured = progress.in_turn(partial(_effects, runner, agent), chunks)

    by_name: dict[str, list[_Measured]] = defaultdict(list)
    for found in (it for chunk in measured for it in chunk):
        by_name[found.mask.name].append(found)
    items = [_averaged(name, found) for name, found in by_name.items()]
    items.sort(key=lambda it: (-fmean(it.effects), it.name))
    return Importances(len(sample), len(sample) + len(masks), tuple(items))


@without_collections()
def _effects(runner: Runner, agent: AnyAgent, masks: Sequence[_Mask]) -> list[_Measured]:
    runs = runner.rollouts(agent, [mask.job for mask in masks])
    measured = []
    for mask, run in zip(masks, runs, strict=True):
        step, effect = max(enumerate(falls(mask.trace, run), start=1), key=lambda it: abs(it[1]))
        measured.append(_Measured(mask, effect, step))
    return measured


def _averaged(name: str, measured: Sequence[_Measured]) -> Importance:
    """Each episode counts once, with the mean of its masks. The example is the mask nearest to the mean."""
    by_episode: dict[Episode, list[_Measured]] = defaultdict(list)
    for found in sorted(measured, key=lambda it: it.mask.trace.episode.id):
        by_episode[found.mask.trace.episode].append(found)
    effects = [fmean(it.effect for it in found) for found in by_episode.values()]
    shares = [
        [it.mask.attention for it in found if it.mask.attention is not None] for found in by_episode.values()
    ]
    attention = [sum(found) for found in shares if found]
    mean = fmean(effects)
    mask, _, step = min(measured, key=lambda it: abs(it.effect - mean))
    return Importance(
        name=name,
        episodes=tuple(episode.id for episode in by_episode),
        clusters=tuple(episode.path_id for episode in by_episode),
        effects=tuple(round(effect, _DIGITS) for effect in effects),
        occurrences=round(len(measured) / len(by_episode), 2),
        attention=round(fmean(attention), _DIGITS) if attention else None,
        example=Example(mask.trace.episode.id, step, mask.word, mask.objects),
    )
