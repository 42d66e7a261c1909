"""What is wrong with this agent, and what should I fix first?"""

import streamlit as st

from vlnviz.diagnosis.wording import verdict
from vlnviz.session.diagnosis_choice import DiagnosisChoice
from vlnviz.ui import diagnosis as parts
from vlnviz.ui.explorer import explorer
from vlnviz.ui.notices import plain

choice = DiagnosisChoice(explorer().in_dataset)
question = choice.view.chosen.question
with st.container():
    with st.spinner("Reading the stored runs…"):
        diagnosed, why_not = parts.stored(choice)
    if diagnosed:
        st.markdown(f"**{plain(verdict(diagnosed.diagnosis))}**  \n{plain(diagnosed.diagnosis.headline)}")
with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
    parts.question_control()
    parts.against_control(choice)
    if diagnosed:
        parts.file_controls(choice, diagnosed)
with st.container():
    parts.run_control(choice, diagnosed.diagnosis if diagnosed else None, why_not)

if diagnosed and question == "method":
    parts.method(diagnosed.diagnosis)
elif diagnosed:
    diagnosis = diagnosed.diagnosis
    measure, answers = choice.measure_in(diagnosis), {it.key: it for it in diagnosis.answers}
    left, right = st.columns([3, 2], gap="medium")
    with left:
        if question in answers:
            parts.answer(diagnosis, answers[question], measure)
        else:
            parts.findings(choice, diagnosis)
    with right:
        if question not in answers:
            parts.finding_plot(choice, diagnosis, measure)
        parts.listed_episodes(choice, diagnosed, measure, is_under_plot=question not in answers)
    st.sidebar.caption(plain(" ".join(diagnosis.caveats)))
