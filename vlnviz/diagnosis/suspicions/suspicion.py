"""One test for a defect, and what such tests are made from.

What is at stake follows one rule, for which docs/diagnosis.md gives the reasons:

| the defect | at stake |
|---|---|
| an oracle can mend it | the oracle's gain |
| the text is ignored, or left and right are mirrored | every failure that this touches: an upper bound |
| a kind of mistake | its episodes, solved as often as all others are |
| a weak skill, or an unused input | the same, for the share of the mistakes that it may explain |
| a weak slice | what the slice would add if it were as good as the rest |
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from vlnviz.diagnosis.evidence import Evidence
from vlnviz.diagnosis.measure import Measure, written
from vlnviz.diagnosis.result import StakeKind

MOST = 0.5
NEARLY_ALL = 0.9
NEAR_CHANCE = 0.1  # how far above chance a rate or a score may lie, and be called no better
CHANCE_MARGIN = 0.25  # what such a one must be shown to lie below


@dataclass(frozen=True, kw_only=True)
class Suspicion:
    """A topic may have several, of which the first that holds is stated."""

    topic: str
    claim: str  # completes "It …"
    text: str  # the finding's sentence: a short title, a colon, and the number
    measure: Measure
    p: float
    fits: bool  # the number lies on the defect's side, and nothing else speaks against it
    stake: float
    stake_is: StakeKind = "estimated"
    touches: float  # the share of the episodes in which the defect shows
    is_outright: bool = False  # a part of the agent does not work at all, which ranks before any weakness
    higher_is_worse: bool = True
    symptoms: Sequence[str] = ()  # topics, or how they begin
    related: Sequence[str] = ()  # keys of measures


@dataclass(frozen=True)
class Facts:
    """An agent's evidence, and the numbers that the questions have made of it."""

    evidence: Evidence
    measures: Mapping[str, Measure]

    @property
    def success(self) -> float:
        return float(self.evidence.solved.mean())

    @property
    def skills(self) -> dict[str, Measure]:
        return {key.removeprefix("skills/"): self.measures[key] for key in self.keys_of("skills")}

    def keys_of(self, section: str) -> list[str]:
        return [key for key in self.measures if key.startswith(f"{section}/")]

    def if_mended(self, share: float) -> float:
        """What is gained if a share of the episodes, all failures, were solved as often as all others are."""
        return share * self.success / (1 - share) if self.success else 0.0


def points(measure: Measure) -> str:
    """Writes a gain or a cost, of which the sentence gives the direction."""
    return written(measure.interval, measure.unit, signed=False)
