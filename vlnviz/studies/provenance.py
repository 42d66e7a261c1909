"""What a run's numbers depend on: its episodes, its agent and its setting."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Self

import msgspec

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.registry import stored_setting
from vlnviz.ablations.setting import VANILLA, Setting
from vlnviz.datasets.catalogue import get_dataset
from vlnviz.datasets.dataset import WorldKind
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.sample import split_episodes
from vlnviz.storage.cache import content_key
from vlnviz.storage.errors import InputError
from vlnviz.storage.memo import kept
from vlnviz.text.words import has_number
from vlnviz.vision.opening import method_version

REVISION = 1
"""Raise this when a change to the code changes a run's numbers, so that stored runs are made again."""

MAX_LABEL = 60

Place = tuple[str, str, "Condition", int]
"""A run's agent, the fingerprint of its episodes, its condition and its seed."""


class Condition(msgspec.Struct, frozen=True):
    """A row of a table: an ablation without its seed."""

    setting: str = VANILLA
    rate: float = 1.0
    mask_style: str = "token"

    @classmethod
    def named(cls, setting: str, rate: float = 1.0, mask_style: str = "token") -> Self:
        """Checks the names, and drops what makes no difference, so that equal work has one spelling."""
        ablation = Ablation.named(setting, rate, mask_style=mask_style)
        if not (ablation.settings and rate):
            return cls()
        return cls(ablation.setting.name, float(rate), mask_style if ablation.edits_words else "token")

    @classmethod
    def of(cls, ablation: Ablation) -> Self | None:
        """The row that an ablation belongs to. Retyping and clicks edit one episode, and belong to none."""
        if (
            ablation.text is not None
            or ablation.masked_words
            or ablation.masked_objects
            or ablation.blank_views
            or ablation.forced
        ):
            return None
        return cls.named(ablation.setting.name, ablation.rate, ablation.mask_style)

    @classmethod
    def labelled(cls, label: str) -> Self:
        """For result files, which may come from an ablation that vlnviz does not know."""
        if not (0 < len(label.strip()) <= MAX_LABEL and label.isprintable()):
            raise InputError(f"{label[:80]!r} is no label. Give 1 to {MAX_LABEL} printable characters.")
        return cls(stored_setting(label.strip()).name)

    @property
    def kind(self) -> Setting:
        return stored_setting(self.setting)

    @property
    def control(self) -> "Condition | None":
        """The condition that takes as much away at random, if its setting has one."""
        return Condition(self.kind.control, self.rate, self.mask_style) if self.kind.control else None

    def ablation(self, seed: int = 0) -> Ablation:
        sides = self.kind.sides._asdict()
        return Ablation(**sides, rate=self.rate, seed=seed, mask_style=self.mask_style)  # type: ignore[arg-type]

    @property
    def is_random(self) -> bool:
        return self.rate < 1 or self.kind.is_random

    def covers(self, episode: Episode) -> bool:
        return not self.kind.numbers_only or has_number(episode.instruction)

    def seeds(self, count: int) -> range:
        return range(count if self.is_random else 1)

    def why_empty(self, episodes: Iterable[Episode]) -> str:
        return "" if any(map(self.covers, episodes)) else "No instruction there has a number."

    def covered(self, episodes: Sequence[Episode]) -> list[Episode]:
        """The episodes that a run under this condition takes."""
        if why := self.why_empty(episodes):
            raise InputError(f"{self.setting} has no episode in {episodes[0].split}. {why}")
        return list(filter(self.covers, episodes))

    @property
    def label(self) -> str:
        details = [f"{self.rate:.0%}"] if self.rate < 1 else []
        if self.mask_style == "literal":
            details.append("literal")
        return f"{self.kind.label} ({', '.join(details)})" if details else self.kind.label


class Data(msgspec.Struct, frozen=True):
    """A split, or a sample of one or of several. The fingerprint tells the demo's r2r from the real one."""

    dataset: str
    title: str
    split: str
    world: WorldKind
    episodes: int
    fingerprint: str
    stand_in: str = ""
    sample: tuple[tuple[str, str], ...] = ()  # each episode's split and id; empty for a whole split
    whole: str = ""  # the fingerprint of what a sample is drawn from

    @property
    def split_label(self) -> str:
        return f"{get_dataset(self.dataset).demo_title if self.stand_in else self.title} {self.split}"

    @property
    def label(self) -> str:
        return f"{self.split_label}, sample of {self.episodes:,}" if self.sample else self.split_label

    @property
    def notes(self) -> list[str]:
        """The sentences that name a sample, a part of the training split, and a generated dataset."""
        sample = f"A sample: only {self.episodes:,} of the episodes of {self.split_label}."
        notes = [sample] if self.sample else []
        if self.split == "val_train_seen":  # whose name passes for a validation split's
            notes.append(
                f"{self.split} is part of train: an agent may have learnt from it, or been chosen on it."
            )
        return list(filter(None, [*notes, get_dataset(self.dataset).stand_in]))

    def is_within(self, other: "Data") -> bool:
        """Whether `other` has every episode of this."""
        if self.sample and other.sample:
            return self.whole == other.whole and set(self.sample) <= set(other.sample)
        return other.fingerprint in (self.fingerprint, self.whole)


class Provenance(msgspec.Struct, frozen=True, kw_only=True):
    """Where a run came from. Fingerprints are empty where the run does not depend on them."""

    data: Data
    agent: str
    condition: Condition
    seed: int = 0
    weights: str = ""  # the agent's version
    series: str = ""  # shared by the runs of one state of an agent, where its version cannot tell
    graphs: str = ""
    goals: str = ""  # what scores depend on beside the reference paths
    encoder: str = ""  # "captions" or an encoder's name
    features: str = ""  # the encoder's weights or the feature file
    scenes: str = ""  # captions and boxes
    imagery: str = ""  # photos, or where and which way the street's were taken
    tagger: str = ""
    revision: int = REVISION
    method: int = 0  # the version of what the setting does to these views
    edits: str = ""  # the texts and the view edits that the setting yielded
    setting_code: str = ""  # shared by the seeds of one version of a user's function
    convention: str = ""  # the scorer, if not the dataset's official one
    # The rest describes the run, and is no part of its key.
    was_held: bool = False  # the agent was a program's object, and may have differed from its files
    looked: bool | None = None  # whether an agent that gets views on request asked for any, if known
    text_method: int = 0  # the version of how its instructions were tagged and edited
    architecture: str = ""
    result_file: str = ""  # the name of the user's file, if the run was imported
    stand_in: str = ""  # as in the agent's traits; this and the next two must show with its numbers
    sees: str = ""  # the views' description
    notes: tuple[str, ...] = ()  # sentences that hold for any agent
    code: str = ""
    device: str = ""
    created: str = ""

    @property
    def key(self) -> str:
        """Names the run's file. Two runs with one key are the same work."""
        work = (self.data.fingerprint, self.agent, self.condition, self.seed, self.revision, self.series)
        agent = (self.weights, self.encoder, self.features)
        data = (self.graphs, self.goals, self.scenes, self.imagery, self.convention)
        setting = (self.tagger, self.method, self.edits, self.setting_code)
        return content_key([msgspec.json.encode((work, agent, data, setting))])

    @property
    def place(self) -> Place:
        """Where it stands in its agent's tables. Of the runs for one place, only one is current."""
        return self.agent, self.data.fingerprint, self.condition, self.seed

    @property
    def date(self) -> str:
        """When it was made, to the minute, in local time."""
        if not self.created:
            return "an unknown date"
        return datetime.fromisoformat(self.created).astimezone().strftime("%Y-%m-%d %H:%M")

    @property
    def is_of_earlier_method(self) -> bool:
        return self.method < method_version(self.encoder, self.condition.kind)

    @property
    def label(self) -> str:
        return run_label(self.agent, self.data, self.condition, self.seed)

    def scored_by(self, convention: str) -> Self:
        dataset = get_dataset(self.data.dataset)
        if not (name := dataset.convention_named(convention)):
            return self
        note = f"Scored by the {name} convention, not the official rule: {dataset.conventions[name]}."
        return msgspec.structs.replace(self, convention=name, notes=(*self.notes, note))

    def stamped(self, device: str = "") -> Self:
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        return msgspec.structs.replace(self, code=f"vlnviz {version('vlnviz')}", device=device, created=now)


def run_label(agent: str, data: Data, condition: Condition, seed: int) -> str:
    label = f"{agent} on {data.label}: {condition.label}"
    return f"{label}, seed {seed}" if seed or condition.is_random else label


def _describe_whole(folder: DataFolder, episodes: Sequence[Episode]) -> Data:
    """Describes a whole split. Neither their order nor the layout of their file matters."""
    dataset = get_dataset(episodes[0].dataset)
    content = sorted(it.identity for it in episodes)
    fingerprint = content_key([dataset.name, repr(content)])
    split = episodes[0].split
    return Data(dataset.name, dataset.title, split, dataset.world, len(content), fingerprint, folder.stand_in)


@kept(32)
def describe_split(folder: DataFolder, dataset: str, split: str) -> Data:
    return _describe_whole(folder, split_episodes(folder, dataset, split))


def describe_episodes(folder: DataFolder, episodes: Sequence[Episode]) -> Data:
    """Any of a dataset's episodes. The same ones are the same sample, however they were chosen."""
    wholes = [describe_split(folder, *key) for key in sorted({(it.dataset, it.split) for it in episodes})]
    if len(wholes) == 1 and wholes[0].episodes == len(episodes):
        return wholes[0]
    sample = tuple(sorted((episode.split, episode.id) for episode in episodes))
    whole = "+".join(it.fingerprint for it in wholes)
    return msgspec.structs.replace(
        wholes[0],
        split="+".join(it.split for it in wholes),
        episodes=len(sample),
        fingerprint=content_key([whole, repr(sample)]),
        sample=sample,
        whole=whole,
    )


@kept(64)
def is_at_hand(folder: DataFolder, data: Data) -> bool:
    """Whether this folder holds those very episodes."""
    try:
        return describe_episodes(folder, episodes_of(folder, data)).fingerprint == data.fingerprint
    except InputError:
        return False


def episodes_of(folder: DataFolder, data: Data) -> list[Episode]:
    """Those of a split or sample, sorted by id."""
    wanted = set(data.sample)
    splits = sorted({split for split, _ in wanted}) or [data.split]
    held = (episode for split in splits for episode in split_episodes(folder, data.dataset, split))
    if not (episodes := [it for it in held if not wanted or (it.split, it.id) in wanted]):
        raise InputError(f"{folder.root}: lacks the episodes of {data.label}. Give the same --data.")
    return sorted(episodes, key=lambda episode: episode.id)
