"""Skill tests as datasets, one for each world. They have no files: a split is generated when it is read.

A start has a number of four digits: its split, its skill, and two that count. An episode's id goes on with
its side, 0 or 1, and ends in its wording. Ids are numbers because the field's programs read them as such.
"""

import math
import os
import re
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from vlnviz.datasets.dataset import Answer, Dataset, Fields, Record
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.r2r import R2R, LikeR2R
from vlnviz.datasets.skills.indoor import INDOOR_SKILLS
from vlnviz.datasets.skills.skill import WORDINGS, Side, Skill, Start
from vlnviz.datasets.skills.street import STREET_SKILLS
from vlnviz.datasets.streets import Map2Seq, Touchdown
from vlnviz.metrics.indoor import length_of
from vlnviz.metrics.names import Scores
from vlnviz.storage.errors import InputError
from vlnviz.storage.memo import kept
from vlnviz.text.wording import plural

FEWEST_STARTS, MOST_STARTS = 5, 80
"""Of one skill. With the most, the indoor tests have about 1.5 times the episodes of R2R's val_unseen."""

_SPLIT_DIGITS = {"val_unseen": 1, "val_seen": 2, "test": 3, "dev": 4, "unseen_dev": 5, "seen_dev": 6}
_OTHER_SPLITS = 9
_ID = re.compile(r"(\d{4})([01])(_?\d)")
_GENERATED = (
    "The skill tests' instructions are generated and short, so a skill may still fail in long human ones."
)


class Test(NamedTuple):
    """What is asked at one start."""

    skill: Skill
    start: Start


class Generated(NamedTuple):
    tests: dict[str, Test]  # by the start's number, which its episodes have as their `path_id`
    left_out: dict[str, str]  # why, by the skill's key


class SkillTests(Dataset):
    """The episodes of one start share their `path_id`, so that every interval is clustered by start."""

    skills: Sequence[Skill]
    sources: Sequence[Dataset]  # whose splits give the houses or streets
    source = ""
    is_studied_unasked = False

    def splits(self, folder: DataFolder) -> dict[str, Path]:
        """The sources' files, without those to train on."""
        found: dict[str, Path] = {}
        for source in self.sources:
            for split, file in source.splits(folder).items():
                found.setdefault(split, file)
        return {split: file for split, file in found.items() if "train" not in split}

    def file(self, folder: DataFolder, split: str) -> Path:
        if not self.splits(folder):
            raise InputError(
                f"{folder.root}: skill tests are generated from a validation split of "
                f"{self.sources[0].title}, and none is here. `vlnviz doctor` says how to get it."
            )
        return super().file(folder, split)

    def generated(self, folder: DataFolder, split: str) -> Generated:
        return _generate(folder, self, split)

    def records(self, folder: DataFolder, split: str, file: Path) -> Iterator[Record]:
        tests, left_out = self.generated(folder, split)
        if not tests:
            key, why = next(iter(left_out.items()))
            raise InputError(f"{file}: allows no skill test. As for `{key}`: {why} Choose another split.")
        for number, test in tests.items():
            for digit, side in enumerate(test.start.sides):
                yield from self._side_records(folder, split, f"{number}{digit}", test, side)

    @abstractmethod
    def _side_records(
        self, folder: DataFolder, split: str, key: str, test: Test, side: Side
    ) -> Iterator[Record]:
        """One side's wordings, in the source's format. Their ids begin with `key`."""

    def _episode(self, split: str, key: str, start: Start, side: Side, text: str) -> Episode:
        # As its `goal_region`, the right outcomes are part of what a stored run is known by.
        return Episode(
            start.scan, side.path, start.heading, key, key[:4], text, self.name, split, goal_region=side.marks
        )

    def test_of(self, folder: DataFolder, episode: Episode) -> Test:
        return self.generated(folder, episode.split).tests[episode.path_id]

    def side_of(self, episode: Episode) -> int:
        return int(episode.id[4])

    def twin_id(self, key: str) -> str:
        parts = _ID.fullmatch(key)
        return f"{parts[1]}{1 - int(parts[2])}{parts[3]}" if parts else ""

    def spread(self, episodes: Sequence[Episode], limit: int) -> list[Episode]:
        """Whole pairs, of each skill in turn. Every start gives one wording before any gives a second."""
        pairs = sorted((it.id[-1], it.path_id, it.split) for it in episodes if not self.side_of(it))
        taken: Counter[str] = Counter()
        ranked = []
        for wording, number, split in pairs:
            skill = number[1]
            ranked.append((taken[skill], skill, (wording, number, split)))
            taken[skill] += 1
        chosen = {pair for _, _, pair in sorted(ranked)[: max(limit // 2, 1)]}
        return [it for it in episodes if (it.id[-1], it.path_id, it.split) in chosen]

    def score(
        self, folder: DataFolder, episode: Episode, path: Sequence[str], answer: Answer, convention: str
    ) -> Scores:
        skill, start = self.test_of(folder, episode)
        met, side = skill.judge(folder, start, path), self.side_of(episode)
        return {"told": float(met == side), "twin": float(met == 1 - side)}

    def at_goal(self, folder: DataFolder, episode: Episode, path: Sequence[str]) -> list[bool]:
        return [
            bool(self.score(folder, episode, path[: at + 1], None, "")["told"]) for at in range(len(path))
        ]

    def goal_viewpoints(self, folder: DataFolder, episode: Episode) -> tuple[str, ...]:
        return episode.goal_region or episode.path[-1:]

    def ending(self, folder: DataFolder, episode: Episode, path: Sequence[str], answer: Answer) -> str:
        scores = self.score(folder, episode, path, answer, "")
        when = " in its first move" if self.test_of(folder, episode).skill.is_of_first_move else ""
        if scores["told"]:
            return f"having done as told{when}"
        if scores["twin"]:
            return f"having done what the twin instruction asks{when}"
        return f"having done neither as told nor what the twin instruction asks{when}"


@kept(16)
def _generate(folder: DataFolder, dataset: SkillTests, split: str) -> Generated:
    dataset.file(folder, split)  # refuses a split that it lacks
    source = next(source for source in dataset.sources if split in source.splits(folder))
    routes, found = source.episodes(folder, split, needs_text=False), Generated({}, {})
    for digit, skill in enumerate(dataset.skills, start=1):
        try:
            starts = list(islice(skill.find(folder, routes), MOST_STARTS))
        except InputError as error:  # reports repeat the reason, and must not hold a path of the machine
            found.left_out[skill.key] = str(error).replace(f"{folder.root}{os.sep}", "")
            continue
        if (count := len(starts)) < FEWEST_STARTS:
            found.left_out[skill.key] = (
                f"This split has {count or 'no'} {plural('start', count or 1)} where {skill.needs}, "
                f"and a score needs {FEWEST_STARTS}."
            )
            continue
        for at, start in enumerate(starts):
            number = f"{_SPLIT_DIGITS.get(split, _OTHER_SPLITS)}{digit}{at:02}"
            found.tests[number] = Test(skill, _rotated(start, at % WORDINGS))
    return found


def _rotated(start: Start, by: int) -> Start:
    """Samples take each start's first wording, so that must not be the same one everywhere."""
    first, second = (side._replace(texts=side.texts[by:] + side.texts[:by]) for side in start.sides)
    return start._replace(sides=(first, second))


class IndoorSkills(SkillTests, LikeR2R):
    name, title = "skills", "Skills"
    demo_title = "Demo skills"
    skills, sources = INDOOR_SKILLS, (R2R(),)
    places, file_name = R2R.places, R2R.file_name
    stand_in = f"{_GENERATED} In real houses their rooms are model-labelled, from captions."

    def source_records(self, folder: DataFolder, split: str, file: Path) -> Iterator[Record]:
        return R2R().records(folder, split, file)

    def _side_records(
        self, folder: DataFolder, split: str, key: str, test: Test, side: Side
    ) -> Iterator[Record]:
        start = test.start
        fields: Fields = {
            "path_id": int(key),
            "scan": start.scan,
            "heading": start.heading,
            "path": list(side.path),
            "distance": round(length_of(folder.house(start.scan), side.path), 2),
            "instructions": list(side.texts),
        }
        texts = enumerate(side.texts)
        yield Record(fields, [self._episode(split, f"{key}_{at}", start, side, text) for at, text in texts])


class StreetSkills(SkillTests, Touchdown):
    name, title = "street-skills", "Street skills"
    skills, sources = STREET_SKILLS, (Touchdown(), Map2Seq())
    stand_in = _GENERATED

    def _side_records(
        self, folder: DataFolder, split: str, key: str, test: Test, side: Side
    ) -> Iterator[Record]:
        for at, text in enumerate(side.texts):
            fields: Fields = {
                "route_id": int(f"{key}{at}"),
                "navigation_text": text,
                "route_panoids": list(side.path),
                "start_heading": round(math.degrees(test.start.heading)),
            }
            yield Record(fields, [self._episode(split, f"{key}{at}", test.start, side, text)])
