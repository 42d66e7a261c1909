"""The short forms in which a report, a page and a paper's table tell of a diagnosis."""

import math
from collections import defaultdict
from collections.abc import Iterable

from vlnviz.diagnosis.result import Diagnosis, Finding, LeftOut
from vlnviz.text.wording import listing, plural


def title_of(finding: Finding) -> str:
    """Its sentence without the numbers, such as "It stops too early"."""
    return finding.text.partition(": ")[0]


def _as_clause(finding: Finding) -> str:
    title = title_of(finding)
    return title[0].lower() + title[1:]


def stake_text(finding: Finding) -> str:
    """In whole points, since most stakes are estimates."""
    points = round(100 * finding.stake)
    return f"{points} {plural('point', points)}" if points else "< 1 point"


def verdict(diagnosis: Diagnosis) -> str:
    """What is wrong with the agent, and what to fix first, in one sentence."""
    if not diagnosis.findings:
        return diagnosis.no_finding
    first = diagnosis.findings[0]
    stake = f", with about {stake_text(first)} of success at stake" if first.stake >= 0.005 else ""
    opening = "From what has been run, the" if diagnosis.can_be_completed else "The"
    return f"{opening} first thing to fix in {diagnosis.agent} is that {_as_clause(first)}{stake}."


def standing(finding: Finding) -> str:
    """How the agent stands to the other in a finding, or nothing if there is no other to stand to."""
    versus = finding.measure.versus
    if not versus or math.isnan(versus.difference.p):
        return ""
    if not versus.difference.is_significant:
        return "no difference shown"
    return "worse" if (versus.difference.value > 0) == finding.higher_is_worse else "better"


def further_sentences(diagnosis: Diagnosis) -> list[str]:
    """The findings beyond the ranked ones, each with the cause of which it may be a symptom."""
    by_topic = {it.topic: it for it in (*diagnosis.findings, *diagnosis.further)}
    sentences = []
    for finding in diagnosis.further:
        cause = by_topic.get(finding.follows_from)
        because = f"This may be because {_as_clause(cause)}." if cause else ""
        sentences.append(" ".join(filter(None, [finding.text, because, finding.versus])))
    return sentences


def left_out_sentences(parts: Iterable[LeftOut]) -> list[str]:
    """Parts that are missing for one reason share a sentence."""
    titles = defaultdict(list)
    for part in parts:
        titles[part.why].append(part.title)
    return [f"Not measured: {listing(listed)}. {why}" for why, listed in titles.items()]
