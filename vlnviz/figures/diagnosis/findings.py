"""The ranked findings together: as a list for a screen, and as one figure for a paper or a slide."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from vlnviz.diagnosis.result import Diagnosis, Finding
from vlnviz.diagnosis.wording import because, stake_text, standing, title_of
from vlnviz.figures import colours
from vlnviz.figures.diagnosis.measures import draw_finding
from vlnviz.figures.layout import abreast, column_width, stacked
from vlnviz.figures.svg import canvas, element, label, rect
from vlnviz.figures.typeset import draw_paragraph

STYLE = """
.finding { display: grid; grid-template-columns: 1.3rem minmax(0, 1fr) 5.8rem; column-gap: .6rem;
  padding: .4rem .5rem; border-radius: 6px; line-height: 1.35; color: inherit; text-decoration: none; }
.finding:is([data-click], [href]):hover { background: #8882; }
.finding.chosen { background: #8883; }
.finding .rank { font-weight: 700; opacity: .55; }
.finding .versus { display: block; font-size: .9em; opacity: .8; }
.finding .stake { font-size: .8rem; white-space: nowrap; padding-top: .1rem; }
.finding .stake i { display: block; height: .4rem; min-width: 2px; border-radius: 2px; background: #0072B2; }
.findings > .headings { display: flex; justify-content: space-between; gap: 1rem; margin: 0 .5rem;
  font-size: .8rem; opacity: .7; }
.findings > .headings > :last-child { flex: none; min-width: 5.8rem; }
.findings > .further { font-weight: 700; opacity: .7; margin: .6rem .5rem 0; }
"""

_LEAST_FULL_BAR = 0.1  # so that a stake of a point does not look grave


def sentence(finding: Finding, remark: str = "") -> Element:
    """With its title in bold, and beneath it any remark, and how the other agent differs."""
    title = element("b", text=title_of(finding))
    title.tail = finding.text.removeprefix(title_of(finding))
    beneath = [element("span", text=f" {it}", class_="versus") for it in (remark, finding.versus) if it]
    return element("span", title, *beneath)


def finding_line(rank: str, finding: Finding, most: float, said: Element, tag: str = "div") -> Element:
    """A full bar is the stake `most`."""
    bar = element("i", style=f"width: {100 * finding.stake / max(most, _LEAST_FULL_BAR):.0f}%")
    stake = element("span", bar, text=stake_text(finding), class_="stake")
    return element(tag, element("span", text=rank, class_="rank"), said, stake, class_="finding")


def finding_list(lines: Sequence[Element], heading: str = "") -> Element:
    headings = element("span", text=heading), element("span", text="Success at stake")
    return element("div", element("p", *headings, class_="headings"), *lines, class_="findings")


def draw_finding_list(diagnosis: Diagnosis, chosen: Finding | None) -> Element:
    """For the explorer: the ranked findings, then the further ones. A line's click is its measure's key."""
    lines, listed = [], [*diagnosis.findings, *diagnosis.further]
    most = max(finding.stake for finding in listed)
    for rank, finding in enumerate(listed, start=1):
        if rank == len(diagnosis.findings) + 1:
            lines.append(element("p", text="Also found", class_="further"))
        said = sentence(finding, because(diagnosis, finding))
        line = finding_line(str(rank) if finding in diagnosis.findings else "", finding, most, said)
        line.attrib |= {"data-click": finding.measure.key, "tabindex": "0"}
        if finding is chosen:
            line.set("class", "finding chosen")
        lines.append(line)
    return element("div", element("style", text=STYLE), finding_list(lines), style="font-size: .92rem")


def draw_stakes(diagnosis: Diagnosis, width: float) -> Element:
    """Each finding's title, with a bar for the success at stake."""
    column, rows = width * 0.55, []
    most = max([_LEAST_FULL_BAR, *(finding.stake for finding in diagnosis.findings)])
    for rank, finding in enumerate(diagnosis.findings, start=1):
        said = [draw_paragraph(f"{rank}. {title_of(finding)}", column, 13, bold=True)]
        if stands := standing(finding):
            said.append(draw_paragraph(f"Against {diagnosis.against}: {stands}.", column, 11, opacity=0.7))
        length = max((width - column - 150) * finding.stake / most, 1)
        bar = rect(0, 3, length, 11, colours.ORIGINAL, rx=2)
        stake = label(length + 6, 8.5, f"{stake_text(finding)} at stake", font_size=11)
        rows.append(abreast([stacked(said, 0), canvas(width - column - 14, 17, "", bar, stake)]))
    return stacked([draw_paragraph(diagnosis.headline, width), *rows], 10)


def _told(rank: int, finding: Finding, width: float) -> Element:
    detail = finding.text.removeprefix(title_of(finding)).lstrip(": ")
    said = f"{detail[:1].upper()}{detail[1:]} {finding.versus} At stake: {stake_text(finding)}."
    title = draw_paragraph(f"{rank}. {title_of(finding)}", width, 13, bold=True)
    return stacked([title, draw_paragraph(said, width)], 1)


def draw_findings(diagnosis: Diagnosis, width: float) -> Element:
    """Each finding's sentence with its small figure, which a wide figure has beside it."""
    column = column_width(width)
    parts = [draw_paragraph(f"{diagnosis.headline} {diagnosis.no_finding}", width)]
    for rank, finding in enumerate(diagnosis.findings, start=1):
        pair = [_told(rank, finding, column), draw_finding(diagnosis, finding, column)]
        parts.append(abreast(pair) if column < width else stacked(pair, 3))
    return stacked(parts, 10)
