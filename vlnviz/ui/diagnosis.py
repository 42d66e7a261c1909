"""The parts of the Diagnosis page."""

from contextlib import suppress
from functools import partial

import streamlit as st
from msgspec.structs import asdict

from vlnviz.diagnosis import wording
from vlnviz.diagnosis.measure import Case, Measure
from vlnviz.diagnosis.request import Diagnosed, DiagnosisRequest, NothingStored
from vlnviz.diagnosis.result import Answer, Diagnosis
from vlnviz.export.diagnoses import FINDINGS, export_choice
from vlnviz.export.diagnosis_report import diagnosis_report
from vlnviz.export.examples import example_of
from vlnviz.export.files import STILL_FORMATS
from vlnviz.export.tables import TEXT_FORMATS, table_file
from vlnviz.figures.diagnosis.findings import draw_finding_list
from vlnviz.figures.diagnosis.measures import draw_finding
from vlnviz.figures.diagnosis.tables import draw_section_tables
from vlnviz.session.diagnosis_choice import DiagnosisChoice
from vlnviz.storage.errors import InputError
from vlnviz.text.wording import listing, plural
from vlnviz.ui import study_runner
from vlnviz.ui.episode_list import episode_list
from vlnviz.ui.export_menu import file_choices
from vlnviz.ui.menus import lazy_menu
from vlnviz.ui.notices import advice, plain
from vlnviz.ui.picture import picture
from vlnviz.ui.results import cluster_control, listed_notes
from vlnviz.ui.selection import bound, open_page, select

_QUESTIONS = {
    "findings": "Findings",
    "quality": "Scores",
    "mistakes": "Mistakes",
    "gains": "Gains",
    "uses": "Inputs",
    "skills": "Skills",
    "method": "Method",
}
_PLOT_WIDTH = 400
_FREE_HEIGHT = "calc(100vh - 15.5rem)"


def _choose(key: str) -> None:
    select(number=key)


def stored(choice: DiagnosisChoice) -> tuple[Diagnosed | None, str]:
    """As much as is stored, and why that is not what was asked for."""
    why = ""
    for attempt in (choice, choice.alone):
        try:
            return attempt.stored(), why
        except InputError as error:
            if attempt is not choice and not isinstance(error, NothingStored):
                raise
            why = str(error)
    return None, why


def question_control() -> None:
    st.segmented_control(
        "Question",
        list(_QUESTIONS),
        required=True,
        format_func=_QUESTIONS.__getitem__,
        label_visibility="collapsed",
        key=bound("question")["key"],
        on_change=lambda: select(question=st.session_state["selection.question"], number=""),
    )


def against_control(choice: DiagnosisChoice) -> None:
    chosen = choice.view.chosen
    others = [name for name in choice.view.agent_names if name != chosen.agent]
    st.selectbox(
        "Against",
        dict.fromkeys(filter(None, [*others, chosen.against])),
        index=None,
        format_func="against {}".format,
        placeholder="Set against another agent",
        label_visibility="collapsed",
        **bound("against", ""),
    )


def file_controls(choice: DiagnosisChoice, diagnosed: Diagnosed) -> None:
    st.download_button(
        "Report",
        partial(diagnosis_report, choice.view.runner, diagnosed),
        "diagnosis.html",
        "text/html",
        help="All of this as one file that works offline, with an episode for each finding.",
        on_click="ignore",
        icon=":material/description:",
    )
    options = lazy_menu("", "diagnosis_options", icon=":material/tune:", help="Options")
    if options.open:
        with options:
            cluster_control()
    menu = lazy_menu("", "export_diagnosis", icon=":material/download:", help="Export")
    if menu.open:
        with menu:
            titles = {FINDINGS: "Findings"} | {it.key: it.title for it in diagnosed.diagnosis.sections}
            part = st.selectbox("Part", list(titles), format_func=titles.__getitem__)
            table = export_choice(choice if diagnosed.diagnosis.against else choice.alone, part)
            file_choices(table.name, TEXT_FORMATS + STILL_FORMATS, partial(table_file, table))


def run_control(choice: DiagnosisChoice, diagnosis: Diagnosis | None, why: str) -> None:
    """Offers to run what is missing, and then shows how that goes."""
    if study := study_runner.ended(DiagnosisRequest):
        lines = [" ".join(["The diagnosis is finished.", *study.status.remarks])]
        with st.container(horizontal=True, vertical_alignment="center"):
            study_runner.say_how_it_ended(choice.view, study, lines)
            study_runner.dismiss_button()
        if study.status.price:
            return
    missing = [it.title for it in diagnosis.left_out if it.can_run] if diagnosis else []
    if study_runner.is_busy() or not (why or (diagnosis and diagnosis.can_be_completed)):
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        if why:
            st.info(advice(why))
        else:
            if len(missing) > 4:
                missing[3:] = [f"{len(missing) - 3} more parts"]
            unrun = listing(missing or ["parts of the other agent's diagnosis"])
            st.caption(plain(f"Not run yet: {unrun}. The findings may change."), width="stretch")
        with suppress(InputError):  # `why` has said that an agent is not at hand
            if any(agent.can_rerun for agent in choice.agents):
                job = (choice.view, choice.to_run(diagnosis.data if diagnosis else None))
                st.button("Run what is missing", type="primary", on_click=study_runner.start, args=job)


def findings(choice: DiagnosisChoice, diagnosis: Diagnosis) -> None:
    if diagnosis.findings or diagnosis.further:
        listed = draw_finding_list(diagnosis, choice.finding_in(diagnosis))
        picture(listed, "diagnosis_findings", _choose)
    mended = [f"{finding.text} {finding.versus}" for finding in diagnosis.mended]
    listed_notes({plain(f"Findings of {diagnosis.against}, where {diagnosis.agent} is better"): mended})
    if diagnosis.not_shown:
        st.caption(f"**Looked for, and not shown:** that it {plain('; '.join(diagnosis.not_shown))}.")


def finding_plot(choice: DiagnosisChoice, diagnosis: Diagnosis, measure: Measure) -> None:
    if finding := choice.finding_in(diagnosis):
        picture(draw_finding(diagnosis, finding, _PLOT_WIDTH, measure.key), "diagnosis_plot", _choose)


def answer(diagnosis: Diagnosis, shown: Answer, measure: Measure) -> None:
    st.markdown(f"**{shown.question}**")
    if shown.sections:
        tables = draw_section_tables(diagnosis, shown.sections, measure.key)
        picture(tables, f"diagnosis_{shown.key}", _choose, tallest=_FREE_HEIGHT)
    for sentence in wording.left_out_sentences(shown.left_out):
        st.caption(advice(sentence))


def method(diagnosis: Diagnosis) -> None:
    listed_notes({"Method": diagnosis.method, "What it rests on": diagnosis.caveats})
    for sentence in wording.left_out_sentences(diagnosis.left_out):
        st.caption(advice(sentence))


def _remark(case: Case) -> str:
    if case.mistake:
        return case.mistake
    return f"seed {case.ablation.seed}" if case.ablation.is_random else ""


def listed_episodes(
    choice: DiagnosisChoice, diagnosed: Diagnosed, measure: Measure, is_under_plot: bool
) -> None:
    """The episodes behind a number, with the typical one first."""
    runner, cases = choice.view.runner, {case.episode: case for case in measure.cases}
    counted = f"{len(cases):,} {plural('episode', len(cases))} {measure.cases_are}"
    st.markdown(f"**{plain(measure.label)}:** {plain(counted)}")
    remarks, texts = {key: _remark(case) for key, case in cases.items()}, {}
    if typical := measure.example:
        cases[typical.episode] = typical
        del remarks[typical.episode]
        remarks = {typical.episode: "typical"} | remarks
        texts = {it.id: it.instruction for it in runner.episodes(typical.dataset, typical.split)}
    hint = "Click any number for its episodes, and one of those to walk through it."
    tallest = "max(9.6rem, 100vh - 38rem)" if is_under_plot else "calc(100vh - 18rem)"
    if key := episode_list("diagnosis_episodes", remarks, texts, can_open=True, hint=hint, tallest=tallest):
        step = example_of(runner, diagnosed, cases[key]).step
        open_page("walkthrough", **asdict(choice.opening(cases[key], step)))
