"""A run's instruction on a page: words to click, and the one to keep in view."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from vlnviz.ablations.text import marked_classes
from vlnviz.figures import colours
from vlnviz.figures.episode.instruction import draw_instruction
from vlnviz.figures.episode.runs import word_attention
from vlnviz.navigation.trace import Trace
from vlnviz.session.explorer import Explorer
from vlnviz.text.english import is_english
from vlnviz.text.wording import first_few
from vlnviz.text.words import split_words

_LONG, _MOST_NAMED = 70, 5  # words


def attended_words(view: Explorer, runs: Sequence[Trace], side: int, index: int | None = None) -> Element:
    """Words that the setting has edited offer no click, since a click could not bring them back."""
    trace, edited = runs[side], runs[-1]
    attention = None if index is None else word_attention(trace, index, view.subject)
    clickable = trace.text.source == (view.chosen.text or view.episode.instruction)
    classes = marked_classes(trace.text.source, edited.ablation, view.runner.tagger)
    figure = draw_instruction(trace.text, classes, attention, colours.RUNS[side], trace.cut_words, clickable)
    marks = list(figure)
    for at in edited.text.changes.keys() - edited.ablation.masked_words if clickable else ():
        del marks[at].attrib["data-click"]
        marks[at].set(
            "data-tip", f"Edited by {edited.ablation.settings[0].label}. Turn that off to click this word."
        )
    if attention is not None:
        marks[int(attention.argmax())].set("data-follow", "")
    if len(marks) > _LONG:
        figure.set("style", f"{figure.get('style')};font-size:.9rem;line-height:1.45")
    return figure


def word_notes(trace: Trace) -> str:
    """What may lie out of view in a long instruction, and what a setting cannot find in it."""
    words, notes = split_words(trace.text.source), []
    if len(words) > _LONG and (edited := [words[at] for at in sorted(trace.text.changes)]):
        # The note keeps to one line, which it may have to share.
        named = "" if trace.cut_words else f": {first_few(list(dict.fromkeys(edited)), _MOST_NAMED)}"
        notes.append(f"Edited, {len(edited)} of {len(words)} words{named}")
    masks_a_class = any(it.word_class not in (None, "listed") for it in trace.ablation.settings)
    if masks_a_class and not is_english(trace.text.source):
        notes.append("This instruction is not English, and vlnviz's word classes find English words alone.")
    if trace.cut_words:
        notes.append(f"The length limit cuts off the {len(trace.cut_words)} grey words.")
    return " · ".join(notes)
