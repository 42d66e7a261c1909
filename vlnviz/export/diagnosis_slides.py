"""A diagnosis as slides: its findings together, and then each with its figure and its example."""

from contextlib import suppress
from xml.etree.ElementTree import Element

from vlnviz.diagnosis.request import Diagnosed
from vlnviz.diagnosis.result import Finding
from vlnviz.diagnosis.wording import verdict
from vlnviz.export.diagnoses import export_part
from vlnviz.export.examples import example_of
from vlnviz.export.player import Stop
from vlnviz.figures.diagnosis.findings import draw_stakes
from vlnviz.figures.diagnosis.measures import draw_finding
from vlnviz.figures.layout import abreast, stacked
from vlnviz.figures.slide import draw_slide
from vlnviz.figures.typeset import draw_paragraph
from vlnviz.navigation.runner import Runner
from vlnviz.session.diagnosis_choice import DiagnosisChoice
from vlnviz.storage.errors import InputError

_NARROW = 560  # drawn at this width and enlarged, a figure can be read from the back of a room
_PANEL = 400


def _of_a_finding(runner: Runner, diagnosed: Diagnosed, finding: Finding, title: str) -> list[Element]:
    diagnosis = diagnosed.diagnosis
    body = stacked([draw_finding(diagnosis, finding, _NARROW), draw_paragraph(finding.versus, _NARROW)])
    slides = [draw_slide(title, finding.text, body, diagnosis.caveats)]
    if finding.example:
        with suppress(InputError):  # the finding stands without it
            example = example_of(runner, diagnosed, finding.example)
            runs = stacked(example.draw_runs(example.step - 1, _PANEL))
            body = abreast([runs, example.draw_map(example.step - 1, 300, 150 + 90 * len(example.traces))])
            notes = [example.caption, *diagnosis.caveats]
            slides.append(draw_slide(title, f"A typical episode. {example.story}", body, notes))
    return slides


def diagnosis_slides(choice: DiagnosisChoice, title: str) -> Stop:
    """A view of one of the five questions gives a slide for each of its tables."""
    diagnosed, runner = choice.stored(), choice.view.runner
    diagnosis, chosen = diagnosed.diagnosis, choice.view.chosen
    asked = [section for it in diagnosis.answers if it.key == chosen.question for section in it.sections]
    if asked:
        plots = filter(None, (export_part(diagnosis, section.key).plot for section in asked))
        return Stop(
            [draw_slide(title, diagnosis.headline, plot(_NARROW), diagnosis.caveats) for plot in plots]
        )
    overview = draw_stakes(diagnosis, _NARROW)
    slides, first = [draw_slide(title, verdict(diagnosis), overview, diagnosis.caveats)], 0
    for finding in diagnosis.findings:
        if finding.measure.key == chosen.number:
            first = len(slides)
        slides += _of_a_finding(runner, diagnosed, finding, title)
    return Stop(slides, first)
