"""Tables as CSV, Markdown and booktabs LaTeX. Users' text stays text in each."""

import csv
import io
import re
from collections.abc import Sequence

from vlnviz.evaluation.sheets import Record, Sheet

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": "$<$", ">": "$>$", "|": "$|$", "−": "$-$", "–": "--", "⟳": r"$\circ$", "[": "{[}", "]": "{]}"}
_LATEX |= {"*": "{*}"} | {character: "\\" + character for character in "&%$#_{}"}


def as_csv(records: Sequence[Record], notes: Sequence[str] = ()) -> str:
    """The notes fill a last column, so that they travel with any row."""

    def as_text(value: object) -> object:
        is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{value}" if is_formula else value

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*records[0], "notes"])
    writer.writerows(map(as_text, (*record.values(), " ".join(notes))) for record in records)
    return text.getvalue()


def _markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|#~$&!]|:(?=\S))", r"\\\1", " ".join(text.split()))


def as_markdown(sheet: Sheet) -> str:
    header, *rows = (f"| {' | '.join(map(_markdown_text, row))} |" for row in (sheet.header, *sheet.rows))
    rule = "|---|" + "--:|" * (len(sheet.header) - 1)
    notes = " ".join(map(_markdown_text, sheet.notes))
    return "\n".join([f"**{_markdown_text(sheet.title)}**", "", header, rule, *rows, "", notes, ""])


def as_latex(sheet: Sheet) -> str:
    def escape(text: str) -> str:
        return "".join(_LATEX.get(character, character) for character in text)

    def stack(text: str) -> str:
        """Long headings and intervals go on a second line, so that the table fits a page."""
        lines = map(escape, re.split(r" (?=\[|− )|, (?=\w+ on |published$)", text))
        return r"\shortstack[r]{" + r"\\".join(lines) + "}"

    header, *rows = (
        " & ".join([escape(label), *map(stack, cells)]) + r" \\"
        for label, *cells in (sheet.header, *sheet.rows)
    )
    caption = escape(" ".join([f"{sheet.title.split(': ')[-1].capitalize()}.", *sheet.notes]))
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs,graphicx}",
            r"\begin{table*}\centering\small",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{l{'r' * (len(sheet.header) - 1)}}}",
            *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
            r"\end{tabular}}",
            rf"\caption{{{caption}}}",
            "\\end{table*}\n",
        ]
    )
