"""A diagnosis as one HTML file that works offline, and holds no key, command or path of the machine."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from xml.etree.ElementTree import Element

from vlnviz.diagnosis import wording
from vlnviz.diagnosis.request import Diagnosed
from vlnviz.diagnosis.result import Answer, Diagnosis, Finding, Section
from vlnviz.diagnosis.sharing import shareable
from vlnviz.diagnosis.tables import star_note
from vlnviz.export.example_player import PANEL, example_player
from vlnviz.export.examples import example_of
from vlnviz.export.player import export_asset
from vlnviz.figures.diagnosis import findings, tables
from vlnviz.figures.diagnosis.measures import draw_finding
from vlnviz.figures.svg import element, markup
from vlnviz.figures.typeset import draw_class_key
from vlnviz.navigation.runner import Runner
from vlnviz.storage.errors import InputError
from vlnviz.studies.runs.findings import Say

_BYTES_OF_EXAMPLES = 6_500_000  # with all else, a report then stays under 8 MB
_LONG_TABLE, _FIRST_ROWS = 16, 10
_NO_NETWORK = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'"
_EXAMPLES = (
    "In an example, letters mark the moves on offer, and shading is attention, where the agent has any. "
    "It opens at the step that matters. Words are underlined by their class:"
)


def _item(sentence: str) -> Element:
    """What stands in backticks shows as code."""
    first, *others = re.split(r"`([^`]+)`", sentence)
    item = element("li", text=first)
    for code, after in zip(others[::2], others[1::2], strict=True):
        item.append(element("code", text=code))
        item[-1].tail = after
    return item


def _listed(sentences: Iterable[str]) -> Element:
    return element("ul", *map(_item, sentences))


def _part(title: str, key: str, *content: Element) -> Element:
    return element("section", element("h2", text=title), *content, id=key)


def _opening(diagnosis: Diagnosis) -> Element:
    """What a reader with ten seconds needs."""
    title = f"Diagnosis of {diagnosis.agent}" + (
        f", against {diagnosis.against}" if diagnosis.against else ""
    )
    parts = [
        element("h1", text=title),
        element("p", text=wording.verdict(diagnosis), class_="verdict"),
        element("p", text=diagnosis.headline),
    ]
    pointer = element("a", text="The method, and any stand-ins, are at the end.", href="#method")
    parts.append(element("p", pointer, text="Brackets are 95% intervals. ", class_="aside"))
    lines, most = [], max((finding.stake for finding in diagnosis.findings), default=0)
    for rank, finding in enumerate(diagnosis.findings, start=1):
        standing = wording.standing(finding)
        versus = [element("span", text=standing, class_=f"standing {standing}")] if standing else []
        said = element("span", *versus, text=f"{wording.title_of(finding)} ")
        lines.append(findings.finding_line(str(rank), finding, most, said, "a"))
        lines[-1].set("href", f"#finding-{rank}")
    key = f"Findings, and how it does beside {diagnosis.against}" if diagnosis.against else "Findings"
    overview = [element("nav", findings.finding_list(lines, key))] if lines else []
    return element("header", element("div", *parts), *overview)


def _example(runner: Runner, diagnosed: Diagnosed, rank: int, say: Say) -> Element:
    diagnosis = diagnosed.diagnosis
    if not (case := diagnosis.findings[rank - 1].example):
        return element("p", text="No single episode shows this.", class_="aside")
    try:
        room = _BYTES_OF_EXAMPLES // len(diagnosis.findings)
        return example_player(example_of(runner, diagnosed, case), f"example-{rank}", room)
    except Exception as error:  # the findings hold without it
        say(f"Episode {case.episode} is left out of the report: {error}")
        why = shareable(str(error), runner.folder) if isinstance(error, InputError) else ""
        return element(
            "p", text=f"The example, episode {case.episode}, cannot be drawn. {why}", class_="aside"
        )


def _card(diagnosis: Diagnosis, finding: Finding, rank: str, *example: Element) -> Element:
    heading = element("h3", element("span", text=rank, class_="rank"), findings.sentence(finding))
    plot = element("figure", draw_finding(diagnosis, finding, PANEL))
    return element("article", heading, element("div", plot, *example, class_="evidence"))


def _findings(runner: Runner, diagnosed: Diagnosed, say: Say) -> Iterable[Element]:
    diagnosis = diagnosed.diagnosis
    for rank, finding in enumerate(diagnosis.findings, start=1):
        card = _card(diagnosis, finding, str(rank), _example(runner, diagnosed, rank, say))
        card.set("id", f"finding-{rank}")
        yield card
    if diagnosis.mended:
        cards = [_card(diagnosis, finding, "✓") for finding in diagnosis.mended]
        yield _part(f"Findings of {diagnosis.against}, where {diagnosis.agent} is better", "mended", *cards)


def _also_tested(diagnosis: Diagnosis) -> Iterable[Element]:
    if diagnosis.further:
        sentences = (findings.sentence(it, wording.because(diagnosis, it)) for it in diagnosis.further)
        yield _part("Also found", "further", element("ul", *(element("li", it) for it in sentences)))
    if diagnosis.not_shown:
        opening = element(
            "p",
            text="These defects were looked for. That they did not show is no proof that it is free of them.",
        )
        claims = _listed(claim[0].upper() + claim[1:] for claim in diagnosis.not_shown)
        claims.set("class", "claims")
        yield _part("Tested, and not shown", "not-shown", opening, claims)


def _table(diagnosis: Diagnosis, section: Section) -> Element:
    if len(section.measures) <= _LONG_TABLE:
        return tables.draw_section_table(diagnosis, section)
    rest = tables.draw_section_table(diagnosis, section, slice(_FIRST_ROWS, None))
    more = element("summary", text=f"{len(section.measures) - _FIRST_ROWS} more")
    first = tables.draw_section_table(diagnosis, section, slice(_FIRST_ROWS))
    return element("div", first, element("details", more, rest))


def _tables(diagnosis: Diagnosis, sections: Iterable[Section]) -> Element:
    return element("div", *(_table(diagnosis, it) for it in sections), class_="tables")


def _weakest(slicings: Sequence[Section]) -> Section:
    rows = []
    for section in slicings:
        weakest = min(section.measures, key=lambda measure: measure.value)
        rows.append(replace(weakest, label=f"{section.title.removeprefix('Success ')}: {weakest.label}"))
    note = "Each is the lowest of several, which may be so by chance."
    return Section("weakest", "Success in the weakest slices", rows, [note])


def _answer(diagnosis: Diagnosis, answer: Answer) -> Element:
    """Slices would fill two screens, so only the weakest are in view."""
    shown = [section for section in answer.sections if not section.key.startswith("by_")]
    if slicings := [section for section in answer.sections if section.key.startswith("by_")]:
        folded = element("details", element("summary", text="All slices"), _tables(diagnosis, slicings))
        parts = [_tables(diagnosis, [*shown, _weakest(slicings)]), folded]
    else:
        parts = [_tables(diagnosis, shown)]
    if answer.left_out:
        pointer = element("a", text="Some of it was left out." if answer.sections else "This was left out.")
        pointer.set("href", "#left-out")
        parts.append(element("p", pointer, class_="aside"))
    return _part(answer.question, answer.key, *parts)


def _ending(runner: Runner, diagnosis: Diagnosis) -> Iterable[Element]:
    if diagnosis.left_out:
        reasons = _listed(wording.left_out_sentences(diagnosis.left_out))
        yield _part("Left out, and what would unlock it", "left-out", reasons)
    method, caveats = [_listed(diagnosis.method)], list(diagnosis.caveats)
    if diagnosis.findings:
        method[0].append(element("li", draw_class_key(170), text=f"{_EXAMPLES} "))
        caveats.append(shareable(runner.tagger.note, runner.folder))
    if caveats:
        method += [element("h3", text="What it rests on"), _listed(dict.fromkeys(caveats))]
    yield _part("Method", "method", *method)


def _without_clicks(page: Element) -> Element:
    """Only the explorer answers them, and its tips may name files."""
    for part in page.iter():
        for name in ("data-click", "data-tip", "tabindex", "xmlns"):
            part.attrib.pop(name, None)
    return page


def diagnosis_report(runner: Runner, diagnosed: Diagnosed, say: Say = lambda _: None) -> bytes:
    """`say` hears of each example that cannot be drawn."""
    diagnosis = diagnosed.diagnosis
    content = [
        _opening(diagnosis),
        *_findings(runner, diagnosed, say),
        *_also_tested(diagnosis),
        element("p", text=f"The five questions in full. {star_note(diagnosis)}", class_="questions"),
        *(_answer(diagnosis, answer) for answer in diagnosis.answers),
        *_ending(runner, diagnosis),
    ]
    head = element(
        "head",
        element("meta", charset="utf-8"),
        element("title", text=f"vlnviz: diagnosis of {diagnosis.agent}"),
        element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        element("meta", http_equiv="Content-Security-Policy", content=_NO_NETWORK),
        element("style", text=findings.STYLE + tables.STYLE + export_asset("report.css")),
    )
    body = element("body", element("main", *content), element("script", text=export_asset("report.js")))
    return f"<!doctype html>{markup(_without_clicks(element('html', head, body, lang='en')))}".encode()
