"""The short forms in which a report, a page and a paper's table tell of a diagnosis."""

import math
from collections import defaultdict
from collections.abc import Iterable

from vlnviz.diagnosis.result import Diagnosis, Finding, LeftOut, better_or_worse
from vlnviz.text.wording import listing, plural

_A_POINT = 0.01


def title_of(finding: Finding) -> str:
    """Its sentence without the numbers, such as "It stops too early"."""
    return finding.text.partition(": ")[0]


def _as_clause(finding: Finding) -> str:
    title = title_of(finding)
    return title[0].lower() + title[1:]


def stake_text(finding: Finding) -> str:
    """An estimate or a bound is in whole points, and is named as one."""
    if finding.stake < _A_POINT:
        return "under 1 point"
    if finding.stake_is == "measured":
        return f"{100 * finding.stake:.1f} points"
    points = round(100 * finding.stake)
    return f"{'about' if finding.stake_is == 'estimated' else 'up to'} {points} {plural('point', points)}"


def verdict(diagnosis: Diagnosis) -> str:
    """What is wrong with the agent, and what to fix first, in one sentence."""
    if not diagnosis.findings:
        return diagnosis.no_finding
    first = diagnosis.findings[0]
    cost = f"with {stake_text(first)} of success at stake"
    if first.stake < _A_POINT:
        cost = "though that costs it hardly any success here"
    opening = "From what has been run, the" if diagnosis.can_be_completed else "The"
    return f"{opening} first thing to fix in {diagnosis.agent} is that {_as_clause(first)}, {cost}."


def standing(finding: Finding) -> str:
    """How the agent stands to the other in a finding, or nothing if there is no other to stand to."""
    versus = finding.measure.versus
    if not versus or math.isnan(versus.difference.p):
        return ""
    if not versus.difference.is_significant:
        return "no difference shown"
    return better_or_worse(versus.difference, finding.higher_is_worse)


def because(diagnosis: Diagnosis, finding: Finding) -> str:
    """Names the finding of which this one may be a symptom, if there is one."""
    causes = (it for it in (*diagnosis.findings, *diagnosis.further) if it.topic == finding.follows_from)
    return next((f"This may be because {_as_clause(cause)}." for cause in causes), "")


def left_out_sentences(parts: Iterable[LeftOut]) -> list[str]:
    """Parts that are missing for one reason share a sentence."""
    titles = defaultdict(list)
    for part in parts:
        titles[part.why].append(part.title)
    return [f"Not measured: {listing(listed)}. {why}" for why, listed in titles.items()]
