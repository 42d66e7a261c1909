"""Every shipped agent under every released setting, on a few episodes of each world.

When a correction is meant to change paths, record those settings again with today's code and read the diff:

    python -m tests.release.walks --data DIR mask-visible "mask-visible rate=0.5"
"""

import argparse
import hashlib
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from tests.release.stored import record, recorded, unpack
from vlnviz import Ablation, InputError, Job, Lab, open_demo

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


class Sample(NamedTuple):
    source: str  # tiny, demo or real
    dataset: str
    split: str
    episodes: slice
    agents: list[str]


SAMPLES = {
    "tiny-houses": Sample(
        "tiny", "r2r", "val_unseen", slice(0, 12, 3), [*_CAPTION_AGENTS, *_PIXEL_AGENTS, *_BLIND, "arc-mini"]
    ),
    "tiny-streets": Sample("tiny", "touchdown", "dev", slice(3), [*_STREET_AGENTS, *_BLIND, "envdrop-mini"]),
    # One episode, since every viewpoint on its ways has to be rendered.
    "demo": Sample("demo", "r2r", "val_unseen", slice(9, 10), [*_PIXEL_AGENTS, *_BLIND]),
    "real-r2r": Sample("real", "r2r", "val_unseen", slice(0, None, 400), [*_CAPTION_AGENTS, *_BLIND]),
    "real-touchdown": Sample("real", "touchdown", "dev", slice(0, None, 350), [*_STREET_AGENTS, *_BLIND]),
}


def open_lab(data):
    return Lab(data, tagger="offline", device="cpu")


def walk(lab, sample, name):
    """An agent's paths by setting. Of real data, only a digest is kept."""
    agent, episodes = lab.agent(name), lab.episodes(sample.dataset, sample.split)[sample.episodes]
    found = dict.fromkeys(SETTINGS, REFUSED)
    accepted = [key for key, ablation in SETTINGS.items() if _accepts(lab, agent, Job(episodes[0], ablation))]
    jobs = [Job(episode, SETTINGS[key]) for key in accepted for episode in episodes]
    traces = iter(lab.rollouts(agent, jobs, keep_steps=False))
    for key in accepted:
        paths = [next(traces).path for _ in episodes]
        if sample.source == "real":
            found[key] = hashlib.sha256(repr(list(map(list, paths))).encode()).hexdigest()[:12]
        else:
            found[key] = " | ".join(" ".join(viewpoint[:6] for viewpoint in path) for path in paths)
    return found


def _accepts(lab, agent, job):
    try:
        lab.rollouts(agent, [job], keep_steps=False, max_steps=1)
    except InputError:
        return False
    return True


def walk_everywhere(real_data):
    with TemporaryDirectory() as scratch:
        folders = {"tiny": unpack(Path(scratch)) / "data", "demo": open_demo(), "real": real_data}
        for world, sample in SAMPLES.items():
            lab = open_lab(folders[sample.source])
            yield f"paths-{world}", {name: walk(lab, sample, name) for name in sample.agents}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Record some settings' paths again.")
    parser.add_argument("--data", required=True, help="the real data folder")
    parser.add_argument("settings", nargs="+", choices=SETTINGS)
    asked = parser.parse_args()
    for file, today in walk_everywhere(asked.data):
        paths = recorded(file)
        for name in paths:
            paths[name] |= {key: today[name][key] for key in asked.settings}
        record(file, paths)
