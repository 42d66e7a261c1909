"""Tables as CSV, Markdown and booktabs LaTeX. Users' text stays text in each."""

import csv
import io
import math
import re
from collections.abc import Sequence

from vlnviz.studies.tables.table import Record, ResultTable

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": "$<$", ">": "$>$", "|": "$|$", "−": "$-$", "–": "--", "⟳": r"$\circ$", "[": "{[}", "]": "{]}"}
_LATEX |= {"*": "{*}"} | {character: "\\" + character for character in "&%$#_{}"}
_LINES_A_PAGE = 34  # of a table, beside its caption and notes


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


def as_markdown(table: ResultTable) -> str:
    header, *rows = (f"| {' | '.join(map(_markdown_text, row))} |" for row in (table.header, *table.rows))
    rule = "|---|" + "--:|" * (len(table.header) - 1)
    notes = " ".join(map(_markdown_text, table.notes))
    return "\n".join([f"**{_markdown_text(table.title)}**", "", header, rule, *rows, "", notes, ""])


def _latex_text(text: str) -> str:
    escaped = "".join(_LATEX.get(character, character) for character in text)
    return re.sub(r'"([^"]*)"', r"``\1''", escaped)


def _latex_heading(text: str) -> str:
    """A long one takes two lines, so that the table fits a page."""
    lines = [_latex_text(line) for line in re.split(r" (?=− )|, (?=\w+ on |published$)", text)]
    return r"\shortstack[r]{" + r"\\".join(lines) + "}" if len(lines) > 1 else lines[0]


def _latex_row(label: str, *cells: str) -> str:
    """Intervals get a line of their own, in smaller type."""
    values, _, intervals = zip(*(cell.partition(" [") for cell in cells), strict=True)
    lines = [[_latex_text(text) for text in (label, *values)]]
    if any(intervals):
        lines.append(["", *(it and rf"\scriptsize {_latex_text('[' + it)}" for it in intervals)])
    return "\n".join(" & ".join(line) + r" \\" for line in lines)


def as_latex(table: ResultTable) -> str:
    """A table that is too long for a page is continued in another."""
    title = table.title.split(": ", 1)[-1] if table.title.startswith(("Table ", "Figure ")) else table.title
    title = title[:1].upper() + title[1:]
    rows = [_latex_row(*row) for row in table.rows]
    pages = math.ceil(sum(len(row.splitlines()) for row in rows) / _LINES_A_PAGE)
    count = math.ceil(len(rows) / pages)
    return "% Needs \\usepackage{booktabs,graphicx}\n" + "".join(
        _latex_table(table, f"{title}, continued" if first else title, rows[first : first + count])
        for first in range(0, len(rows), count)
    )


def _latex_table(table: ResultTable, title: str, rows: Sequence[str]) -> str:
    return "\n".join(
        [
            r"\begin{table*}\centering\small",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}",
            r"\toprule",
            " & ".join(map(_latex_heading, table.header)) + r" \\",
            r"\midrule",
            "\n\\addlinespace[2pt]\n".join(rows),
            r"\bottomrule",
            r"\end{tabular}}",
            rf"\caption{{{_latex_text(title)}.}}",
            rf"\smallskip\parbox{{\linewidth}}{{\scriptsize {_latex_text(' '.join(table.notes))}}}",
            "\\end{table*}\n",
        ]
    )
