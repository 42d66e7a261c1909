"""Puts the five questions to the evidence. A part that lacks something, or that fails, is left out."""

from collections.abc import Iterator

from vlnviz.diagnosis.evidence import Evidence
from vlnviz.diagnosis.questions import gains, mistakes, quality, skills, uses
from vlnviz.diagnosis.questions.question import Part, Question
from vlnviz.diagnosis.result import Answer, LeftOut, Section
from vlnviz.diagnosis.sharing import shareable
from vlnviz.studies.runs.findings import Say

QUESTIONS = (quality.QUESTION, mistakes.QUESTION, gains.QUESTION, uses.QUESTION, skills.QUESTION)
PARTS = tuple(part for question in QUESTIONS for part in question.parts)

FAILED = "It failed, and `vlnviz diagnose` prints why. Mend that and run it again: finished runs are kept."
"""An error's own words may hold a key or a command line, so a diagnosis does not repeat them."""


def answer(question: Question, evidence: Evidence, say: Say) -> Answer:
    sections: dict[str, Section] = {}
    left_out = []
    for part in question.parts:
        for found in _measured(part, evidence, say):
            if isinstance(found, LeftOut):
                left_out.append(found._replace(why=shareable(found.why, evidence.folder)))
            else:
                sections[found.key] = _joined(sections[found.key], found) if found.key in sections else found
    return Answer(question.key, question.text, list(sections.values()), left_out)


def _measured(part: Part, evidence: Evidence, say: Say) -> Iterator[Section | LeftOut]:
    if lack := evidence.lacks.get(part.needs):
        yield LeftOut(part.key, part.title, *lack)
        return
    try:
        yield from part.measure(evidence)
    except Exception as error:
        say(f"Left out {part.title}: {error}")
        yield LeftOut(part.key, part.title, FAILED)


def _joined(first: Section, second: Section) -> Section:
    notes = list(dict.fromkeys([*first.notes, *second.notes]))
    return first._replace(measures=[*first.measures, *second.measures], notes=notes)
