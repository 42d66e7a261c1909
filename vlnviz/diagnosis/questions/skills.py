"""What does it understand? Its score in each skill test."""

from collections.abc import Iterator

import numpy as np

from vlnviz.ablations.ablation import Ablation
from vlnviz.diagnosis.evidence import SKILLS, Evidence
from vlnviz.diagnosis.measure import Case, Measure, Observed, measured
from vlnviz.diagnosis.questions.question import Part, Question
from vlnviz.diagnosis.result import LeftOut, Section
from vlnviz.studies.provenance import Data
from vlnviz.studies.skill_scores import SkillScore, skill_scores

_SCORE_NOTE = (
    "A score is the share of episodes in which it does as told, minus the share in which it does what the "
    "twin instruction asks. An agent that ignores the text scores 0."
)


def _skills(evidence: Evidence) -> Iterator[Section | LeftOut]:
    assert evidence.skills
    found = skill_scores(evidence.folder, evidence.skills)
    scores = [_score(evidence.skills.about.data, skill) for skill in found.skills.values()]
    if scores:
        yield Section("skills", "Skill tests", scores, [_SCORE_NOTE, *found.notes])
    for key, why in found.left_out.items():
        yield LeftOut(f"skills/{key}", f"the {key} skill", why)


def _score(data: Data, skill: SkillScore) -> Measure:
    values, unchanged = skill.values.astype(float), Ablation()
    # The commoner way to miss is first: doing neither, or what the twin asks. Starts are in a seeded order.
    ways = sorted((np.flatnonzero(values == value).tolist() for value in (0, -1)), key=len, reverse=True)
    missed = [at for way in ways for at in way]
    cases = [
        Case(data.dataset, data.split, skill.episodes[at], unchanged, twin=skill.twins[at]) for at in missed
    ]
    observed = Observed(skill.episodes, np.unique(skill.starts, return_inverse=True)[1], values)
    label = f"{skill.key.capitalize()}: {skill.title}"
    shares = {f"as told for “{side}”": share for side, share in skill.shares.items()}
    missing = "in which it does not do as told"
    return measured(f"skills/{skill.key}", label, "score", observed, cases, missing, shares)


QUESTION = Question("skills", "What does it understand?", [Part(SKILLS, "the skill tests", _skills, SKILLS)])
