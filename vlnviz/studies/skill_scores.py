"""The score of each skill: how much more often an agent does as told than what the twin instruction asks.

A path is judged without a look at which of a pair's two instructions was given. So an agent that walks the
same way under both gains on one side what it loses on the other, and scores exactly 0.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from vlnviz.datasets.catalogue import get_dataset
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.skills.dataset import SkillTests
from vlnviz.metrics.names import Scores
from vlnviz.metrics.statistics import Clusters, Difference
from vlnviz.storage.errors import InputError
from vlnviz.studies.provenance import episodes_of
from vlnviz.world.views import Ints

if TYPE_CHECKING:
    from vlnviz.studies.run import Run


@dataclass(frozen=True, eq=False)
class SkillScore:
    """One skill's whole pairs. All but the key and the title run over its episodes, sorted by id."""

    key: str
    title: str  # completes "It tells … apart."
    episodes: tuple[str, ...]
    twins: tuple[str, ...]
    starts: tuple[str, ...]  # the clusters
    sides: tuple[str, ...]  # what was asked, such as "left"
    values: Ints  # 1 if it did as told, −1 if it did what the twin asks, and otherwise 0

    @cached_property
    def score(self) -> Difference:
        """From −1 to 1, and tested against 0. Its `a` and `b` are the shares of the values 1 and −1."""
        return Clusters(self.starts).paired(self.values > 0, self.values < 0)

    @property
    def shares(self) -> dict[str, float]:
        """For each side, the share of its episodes in which the agent did as told. A gap shows a bias."""
        sides = np.array(self.sides)
        return {side: float((self.values[sides == side] > 0).mean()) for side in dict.fromkeys(self.sides)}


@dataclass(frozen=True)
class SkillScores:
    skills: dict[str, SkillScore]  # by key
    left_out: dict[str, str]  # why, by key
    notes: list[str]  # what must show with the scores

    @property
    def left_out_notes(self) -> list[str]:
        return [f"Left out `{key}`. {why}" for key, why in self.left_out.items()]


def skill_scores(folder: DataFolder, run: "Run") -> SkillScores:
    """Of a stored run on skill tests. It needs no paths, so a shipped run will do."""
    rows = run.rows().select(["episode", *run.metrics]).to_pylist()
    return skill_scores_of(folder, episodes_of(folder, run.about.data), {it["episode"]: it for it in rows})


def skill_scores_of(
    folder: DataFolder, episodes: Sequence[Episode], scores: Mapping[str, Scores]
) -> SkillScores:
    """`scores` has the dataset's metrics by episode id. An episode counts only if its twin is there too."""
    dataset = get_dataset(episodes[0].dataset)
    if not isinstance(dataset, SkillTests):
        raise InputError(f"{dataset.title} has no skill tests. Run the agent with `--dataset skills`.")
    paired = defaultdict(list)
    for episode in sorted(episodes, key=lambda it: it.id):
        if episode.id in scores and dataset.twin_id(episode.id) in scores:
            paired[dataset.test_of(folder, episode).skill.key].append(episode)
    absent = dataset.generated(folder, episodes[0].split).left_out
    found = SkillScores({}, {}, [dataset.stand_in])
    for skill in dataset.skills:
        if not (own := paired[skill.key]):
            found.left_out[skill.key] = absent.get(skill.key, "These episodes hold none of its pairs.")
            continue
        found.skills[skill.key] = SkillScore(
            key=skill.key,
            title=skill.title,
            episodes=tuple(it.id for it in own),
            twins=tuple(dataset.twin_id(it.id) for it in own),
            starts=tuple(it.path_id for it in own),
            sides=tuple(skill.sides[dataset.side_of(it)] for it in own),
            values=np.array([scores[it.id]["told"] - scores[it.id]["twin"] for it in own], np.int64),
        )
    return found
