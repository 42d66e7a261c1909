"""How every shipped agent walks, on a few episodes of each world: under every setting, and when forced.

A release's record of paths holds only the agents that no earlier one does.
"""

import hashlib
from typing import NamedTuple

from tests.release.stored import FIRST, NEWEST, RELEASES
from vlnviz import Ablation, Choice, InputError, Job, Lab, open_demo

REFUSED = "refused"

_WORDS = [
    f"{edit}-{kind}" for kind in ("object", "direction", "numeric") for edit in ("mask", "replace", "control")
]
_VISION = "mask-visible mask-foreground control-foreground mask-mentioned control-mentioned flip no-vision"
SETTINGS = {name: Ablation.named(name) for name in ["vanilla", *_WORDS, "no-instruction", *_VISION.split()]}
SETTINGS |= {
    f"{name} rate=0.5": Ablation.named(name, rate=0.5, seed=1)
    for name in ("mask-object", "replace-direction", "mask-visible", "flip")
}
SETTINGS |= {
    "mask-direction literal": Ablation.named("mask-direction", mask_style="literal"),
    "mask-direction and flip": Ablation(words="mask-direction", vision="flip"),
    "retyped": Ablation(text="Turn right, walk past the table and stop."),
    "chosen words": Ablation(masked_words=frozenset(range(4))),
}

_CAPTION_AGENTS = ["envdrop-mini", "fast-mini", "hamt-mini", "prevalent-mini", "rcm-mini", "recbert-mini"]
_PIXEL_AGENTS = ["demo-mini", "demo-colour-mini"]
_STREET_AGENTS = ["arc-mini", "rconcat-mini", "vlntrans-mini", "straight"]
_BLIND = ["shortest", "random"]
_LATER = ["duet-mini", "objects-mini", "jumper"]
_OF_EACH_KIND = ["envdrop-mini", "fast-mini", "duet-mini", "jumper", *_BLIND]


class Jumper:
    """A plain agent. It takes two steps, jumps to the first place that it passed by, and stops."""

    max_steps = 6

    def __init__(self):
        self.frontier = {}

    def act(self, observation):
        words = set(observation.instruction.lower().split())
        self.frontier.pop(observation.viewpoint, None)
        near = {
            it.viewpoint: 1 + len(words & set(it.caption.split())) + 1 / (2 + at)
            for at, it in enumerate(observation.candidates)
            if it.viewpoint not in observation.history
        }
        self.frontier |= near
        passed = [viewpoint for viewpoint in self.frontier if viewpoint not in near]
        if observation.step == 2 and passed:
            return Choice(passed[0], self.frontier, reasoning="Back to what I passed by.")
        if observation.step > 2 or not near:
            return None
        return Choice(max(near, key=near.get), self.frontier)


class Sample(NamedTuple):
    source: str  # demo, real, or the commit of a release for its made-up data
    dataset: str
    split: str
    episodes: slice
    agents: list[str]


SAMPLES = {
    "tiny-houses": Sample(
        FIRST.commit,
        "r2r",
        "val_unseen",
        slice(0, 12, 3),
        [*_CAPTION_AGENTS, *_PIXEL_AGENTS, *_BLIND, "arc-mini", *_LATER],
    ),
    "tiny-streets": Sample(
        FIRST.commit, "touchdown", "dev", slice(3), [*_STREET_AGENTS, *_BLIND, "envdrop-mini", "jumper"]
    ),
    "tiny-reverie": Sample(
        NEWEST.commit, "reverie", "val_unseen", slice(4), ["objects-mini", *_OF_EACH_KIND]
    ),
    "tiny-ndh": Sample(NEWEST.commit, "ndh", "val_unseen", slice(2), _OF_EACH_KIND),
    "tiny-r2r-back": Sample(NEWEST.commit, "r2r-back", "val_unseen", slice(1), _OF_EACH_KIND),
    # One episode, since every viewpoint on its ways has to be rendered.
    "demo": Sample("demo", "r2r", "val_unseen", slice(9, 10), [*_PIXEL_AGENTS, *_BLIND]),
    "real-r2r": Sample(
        "real", "r2r", "val_unseen", slice(0, None, 400), [*_CAPTION_AGENTS, *_BLIND, "duet-mini"]
    ),
    "real-reverie": Sample("real", "reverie", "val_unseen", slice(0, 300, 100), ["objects-mini"]),
    "real-touchdown": Sample("real", "touchdown", "dev", slice(0, None, 350), [*_STREET_AGENTS, *_BLIND]),
}
PATHS = [(world, agent) for world, sample in SAMPLES.items() for agent in sample.agents]
"""Whose paths are recorded under every setting."""
STEPS = [
    *(("tiny-houses", agent) for agent in [*_CAPTION_AGENTS, "demo-colour-mini", *_BLIND, *_LATER]),
    *(("tiny-streets", agent) for agent in [*_STREET_AGENTS, *_BLIND, "jumper"]),
    *(("tiny-reverie", agent) for agent in ["objects-mini", "duet-mini", "shortest"]),
    ("tiny-r2r-back", "shortest"),
    *(("real-r2r", agent) for agent in ["envdrop-mini", "fast-mini", "duet-mini"]),
]
"""Whose steps are recorded, free and forced."""


def open_lab(source, scratch, real_data):
    """Opens a sample's source. `real_data` is called for that folder only where it is needed."""
    if source == "demo":
        data = open_demo()
    elif source == "real":
        data = real_data()
    else:
        release = next(it for it in RELEASES if it.commit == source)
        data = release.unpack(scratch / source) / "data"
    return Lab(data, tagger="offline", device="cpu")


def released_paths(world, releases=RELEASES):
    """By agent and setting."""
    paths = {}
    for release in releases:
        if release.has_record(f"paths-{world}"):
            paths |= release.recorded(f"paths-{world}")
    return paths


def paths_by_setting(lab, sample, name, doubtful=SETTINGS):
    """An agent's paths. Only the `doubtful` settings may be refused. Of real data, a digest is kept."""
    agent, episodes = _agent(lab, name), _episodes(lab, sample)
    refused = [key for key in doubtful if not _accepts(lab, agent, Job(episodes[0], SETTINGS[key]))]
    accepted = [key for key in SETTINGS if key not in refused]
    jobs = [Job(episode, SETTINGS[key]) for key in accepted for episode in episodes]
    traces = iter(lab.rollouts(agent, jobs, keep_steps=False))
    found = dict.fromkeys(SETTINGS, REFUSED)
    for key in accepted:
        walked = [next(traces) for _ in episodes]
        if sample.source == "real":
            found[key] = _digest([[*trace.path, *_chosen_object(trace)] for trace in walked])
        else:
            found[key] = " | ".join(map(_describe_path, walked))
    return found


def steps_by_job(lab, sample, name):
    """An agent's full traces: left free, cut short, and forced off its way at each of its first steps."""
    agent, episodes = _agent(lab, name), _episodes(lab, sample)
    free = lab.rollouts(agent, [Job(episode) for episode in episodes])
    short = lab.rollouts(agent, [Job(episode) for episode in episodes], max_steps=2)
    traces = {f"{at} free": trace for at, trace in enumerate(free)}
    traces |= {f"{at} short": trace for at, trace in enumerate(short)}
    jobs = {
        f"{at} forced {list(forced)}": Job(trace.episode, forced=forced)
        for at, trace in enumerate(free[:2])
        for forced in _deviations(trace)
    }
    traces |= zip(jobs, lab.rollouts(agent, list(jobs.values())), strict=True)
    found = {}
    for key, trace in traces.items():
        moves = f"{_describe_path(trace)}: {', '.join(map(_describe_step, trace.steps))}"
        found[key] = {
            "moves": _digest(moves) if sample.source == "real" else moves,
            "options": _digest([_options(step) for step in trace.steps]),
            "probability": round(sum(float(step.chosen.probability) for step in trace.steps), 5),
            "poses": round(sum(heading + 2 * elevation for heading, elevation in trace.poses), 5),
        }
    return found


def _deviations(trace):
    """The agent's own choices up to a step, and then another: the first move, the stop, or the last jump."""
    choices = [step.choice for step in trace.steps]
    for at, step in enumerate(trace.steps[:3]):
        others = {0, len(step.candidates) - 1, len(step.actions) - 1} - {step.choice}
        for other in sorted(others):
            yield (*choices[:at], other)


def _agent(lab, name):
    return Jumper if name == "jumper" else lab.agent(name)


def _episodes(lab, sample):
    return lab.episodes(sample.dataset, sample.split)[sample.episodes]


def _accepts(lab, agent, job):
    try:
        lab.rollouts(agent, [job], keep_steps=False, max_steps=1)
    except InputError:
        return False
    return True


def _chosen_object(trace):
    return [f"object={trace.chosen_object}"] if trace.chosen_object else []


def _short(viewpoints):
    return " ".join(viewpoint[:6] for viewpoint in viewpoints)


def _describe_path(trace):
    return " ".join([_short(trace.path), *_chosen_object(trace)])


def _describe_step(step):
    words = [f"{step.viewpoint[:6]} takes {step.choice}"]
    if step.backtrack:
        words.append(f"after backtrack {_short(step.backtrack)}")
    if step.jump:
        words.append(f"and jumps {_short(step.jump)}")
    return " ".join(words)


def _options(step):
    """What a step offers and shows, without the numbers that depend on a machine's rounding."""
    near = [(it.viewpoint, it.action, int(it.view), bool(it.allowed)) for it in step.candidates]
    far = [it.viewpoint for it in step.elsewhere]
    shapes = [None if it is None else tuple(it.shape) for it in (step.word_attention, step.view_attention)]
    return near, far, shapes, step.reasoning


def _digest(value):
    return hashlib.sha256(repr(value).encode()).hexdigest()[:12]
