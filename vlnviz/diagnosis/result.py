"""A diagnosis as plain data: its findings, and the numbers of the five questions that they rest on."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from vlnviz.diagnosis.measure import Case, Measure, written_gap
from vlnviz.metrics.statistics import SIGNIFICANT, Difference
from vlnviz.studies.provenance import Data
from vlnviz.text.wording import listing, plural

StakeKind = Literal["measured", "estimated", "an upper bound"]

_MOST_NAMED = 4  # parts that are left out of one question


class Section(NamedTuple):
    """Numbers that make one table."""

    key: str  # such as "gains"
    title: str
    measures: Sequence[Measure]
    notes: Sequence[str] = ()  # those that change how it reads


class LeftOut(NamedTuple):
    """A part that is missing from the diagnosis."""

    key: str  # such as "recovery", "flip" or "skills/stairs"
    title: str  # as it stands within a sentence
    why: str  # and what would unlock it
    can_run: bool = False  # nothing is lacking but the running


class Answer(NamedTuple):
    """One of the five questions, with what was measured for it."""

    key: str
    question: str
    sections: Sequence[Section]
    left_out: Sequence[LeftOut]


@dataclass(frozen=True, kw_only=True)
class Finding:
    """Something that is wrong with the agent, and that holds after correction for all that was tested."""

    topic: str  # such as "first_step"
    text: str  # one sentence, with the measure's number and interval
    measure: Measure
    stake: float  # the success that mending it may add, from 0 to 1
    stake_is: StakeKind
    p_holm: float
    higher_is_worse: bool  # of its measure
    related: Sequence[str] = ()  # the keys of the measures that a figure of it should show
    follows_from: str = ""  # the topic of the finding of which it is a symptom
    versus: str = ""  # a sentence on whether the other agent differs
    mended_to: Measure | None = None  # if it is the other agent's finding: the same number for this agent

    @property
    def example(self) -> Case | None:
        return self.measure.example

    def record(self) -> dict[str, object]:
        record = {"topic": self.topic, "text": self.text, **self.measure.record()}
        del record["p"]  # the finding's own test may be against a margin
        record |= {"p_holm": self.p_holm, "stake": self.stake, "stake_is": self.stake_is}
        record["example"] = self.example and _case_record(self.example)
        if self.follows_from:
            record["follows_from"] = self.follows_from
        if self.versus:
            record["against"] = self.versus
            versus = (self.mended_to or self.measure).versus
            record["differs"] = versus.difference.is_significant if versus else None
        return record


def better_or_worse(difference: Difference, higher_is_worse: bool) -> str:
    """Which way an agent's difference from another points, be it significant or not."""
    return "worse" if (difference.value > 0) == higher_is_worse else "better"


def verdict_on(agent: str, difference: Difference, higher_is_worse: bool) -> str:
    """Says what an agent's difference from another shows, as a clause."""
    if difference.is_significant:
        return f"{agent} is {better_or_worse(difference, higher_is_worse)}"
    if difference.p < SIGNIFICANT:  # and so its interval leaves out 0
        return "after correction, no difference is shown"
    return "no difference is shown"


def _titles(answer: Answer) -> list[str]:
    """Names what is left out of a question, in few words."""
    if len(answer.left_out) <= _MOST_NAMED:
        return [part.title for part in answer.left_out]
    share = f"{len(answer.left_out)} parts" if answer.sections else "all"
    return [f"{share} of “{answer.question}”"]


def _case_record(case: Case) -> dict[str, object]:
    where = {"dataset": case.dataset, "split": case.split, "episode": case.episode, "step": case.step or None}
    return where | {"setting": case.ablation.setting.name, "seed": case.ablation.seed}


@dataclass(frozen=True, kw_only=True)
class Diagnosis:
    """It holds no key, command line or path of the machine, so that all of it can be shared."""

    agent: str
    data: Data
    success: Measure
    findings: Sequence[Finding]  # at most five, ranked
    further: Sequence[Finding]  # these hold too, but rank lower or are symptoms of another
    not_shown: Sequence[str]  # what was tested and is not shown, each completing "that it …"
    tests: int  # how many the correction covers
    no_finding: str  # why there is none, if there is none
    answers: Sequence[Answer]
    method: Sequence[str]
    caveats: Sequence[str]  # the stand-ins, and what else must show wherever its numbers do
    against: str = ""  # the other agent
    mended: Sequence[Finding] = ()  # the other agent's findings, where this one is shown to be better
    other_left_out: Sequence[LeftOut] = ()  # of the other agent's diagnosis

    @property
    def n(self) -> int:
        return self.data.episodes

    @property
    def left_out(self) -> list[LeftOut]:
        return [part for answer in self.answers for part in answer.left_out]

    @property
    def can_be_completed(self) -> bool:
        """Whether running the agents would add to it."""
        return any(part.can_run for part in (*self.left_out, *self.other_left_out))

    @property
    def sections(self) -> list[Section]:
        return [section for answer in self.answers for section in answer.sections]

    @property
    def measures(self) -> dict[str, Measure]:
        """Every number, by its key."""
        led = [finding.measure for finding in (*self.findings, *self.further)]
        return {it.key: it for it in (*led, *(it for section in self.sections for it in section.measures))}

    @property
    def headline(self) -> str:
        episodes = f"{self.n:,} {plural('episode', self.n)} of {self.data.split_label}"
        where = f"a sample of {episodes}" if self.data.sample else f"the {episodes}"
        share = f"an estimated {self.success.text}" if self.success.estimate else self.success.text
        sentence = f"{self.agent} solves {share} of {where}."
        if not self.success.versus or math.isnan(self.success.versus.difference.value):
            return sentence
        other, difference = self.success.versus
        verdict = verdict_on(self.agent, difference, higher_is_worse=False)
        gap = written_gap(difference, "rate")
        return f"{sentence} {self.against} solves {other.value:.1%}: {verdict} ({gap})."

    def lines(self) -> Iterator[str]:
        """The findings alone, as the terminal shows them."""
        yield self.headline
        for rank, finding in enumerate(self.findings, start=1):
            yield f"{rank}. {finding.text} {finding.versus}".strip()
        if self.no_finding:
            yield self.no_finding
        for finding in self.mended:
            yield f"A finding of {self.against}: {finding.text} {finding.versus}"
        if self.left_out:
            titles = [title for answer in self.answers for title in _titles(answer)]
            yield f"Left out: {listing(titles)}. The report and --json say why."

    def summary(self) -> dict[str, object]:
        """What `--json` prints."""
        summary: dict[str, object] = {
            "agent": self.agent,
            "n": self.n,
            "data": self.data.label,
            "success": self.success.record(),
            "findings": [finding.record() for finding in self.findings],
            "no_finding": self.no_finding or None,
            "further": [finding.record() for finding in self.further],
            "not_shown": list(self.not_shown),
            "skills": {},
            "gains": {},
        }
        for section in self.sections:
            summary[section.key] = {
                it.key.removeprefix(f"{section.key}/"): it.record() | {"details": dict(it.details)}
                for it in section.measures
            }
        if self.against:
            summary |= {"against": self.against, "mended": [finding.record() for finding in self.mended]}
        return summary | {
            "left_out": [part.key for part in self.left_out],
            "why_left_out": {part.key: part.why for part in self.left_out},
            "notes": [*self.method, *self.caveats],
        }
