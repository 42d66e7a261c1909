"""A table that shows in a notebook, and turns into pandas, LaTeX and files."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element, tostring

from vlnviz.api.figure import Figure, save_as
from vlnviz.export.files import STILL_FORMATS
from vlnviz.export.tables import TEXT_FORMATS, table_file
from vlnviz.figures.layout import stacked
from vlnviz.figures.svg import element
from vlnviz.storage.errors import InputError
from vlnviz.studies.tables.table import ResultTable

if TYPE_CHECKING:
    import pandas as pd

_FAINT = "opacity: 0.7; font-size: 0.85em"


def _cell(tag: str, text: str, is_first: bool) -> Element:
    value, bracket, interval = text.partition(" [") if tag == "td" else (text, "", "")
    spans = [element("span", text=bracket + interval, style=_FAINT)] if bracket else []
    return element(tag, *spans, text=value, style=f"text-align: {'left' if is_first else 'right'}")


def _as_html(table: ResultTable) -> str:
    def row(tag: str, texts: Sequence[str]) -> Element:
        return element("tr", *(_cell(tag, text, not at) for at, text in enumerate(texts)))

    body = element("tbody", *(row("td", texts) for texts in table.rows))
    parts = [
        element("p", element("b", text=table.title)),
        element("table", element("thead", row("th", table.header)), body, style="margin: 0"),
        element("p", text=" ".join(table.notes), style=f"{_FAINT}; max-width: 60em; margin: 0.6em 0"),
    ]
    # Jupyter would read the text between two dollar signs as mathematics.
    return tostring(element("div", *parts, class_="tex2jax_ignore mathjax_ignore"), "unicode", method="html")


class Table:
    """What `Lab` returns: one or more result tables that show and save together."""

    def __init__(
        self,
        parts: Sequence[ResultTable],
        figure: Callable[[], Figure] | None = None,
        notes: Iterable[str] = (),
    ) -> None:
        """Several parts are of different episodes, such as all and those with a number."""
        *others, last = parts
        self._parts = [*others, replace(last, notes=[*last.notes, *notes])]
        self._figure = figure
        self.title = "; ".join(part.title for part in parts)
        self.notes = list(dict.fromkeys(note for part in self._parts for note in part.notes))

    def to_pandas(self, episodes: bool = False) -> "pd.DataFrame":
        """Unrounded, with a row for each number or, with `episodes`, for each episode of each run."""
        import pandas as pd

        frames = []
        for part in self._parts:
            if not episodes:
                frames.append(pd.DataFrame(part.records))
            elif part.episode_records:
                frames.append(pd.DataFrame(part.episode_records()))
            else:
                raise InputError("This table has no rows for episodes. Leave out `episodes`.")
        frame = pd.concat(frames, ignore_index=True)
        if episodes and len(frames) > 1:
            frame = frame.drop_duplicates(ignore_index=True)  # the parts share their vanilla runs
        frame.attrs["notes"] = self.notes
        return frame

    def to_latex(self) -> str:
        return self._file("tex", "").decode()

    def figure(self) -> Figure:
        if self._figure:
            return self._figure()
        if not any(part.plot for part in self._parts):
            raise InputError("This table has no plot.")
        return Figure(self.title, self._file)

    def save(self, path: str | Path, size: str = "two-column") -> None:
        """As tex, csv or md, or its plot as pdf, svg or png."""
        if self._figure and Path(path).suffix.lower().lstrip(".") in STILL_FORMATS:
            self._figure().save(path, size)
        else:
            save_as(path, size, "a table", TEXT_FORMATS + STILL_FORMATS, self._file)

    def _file(self, form: str, size: str) -> bytes:
        if form in ("tex", "md"):
            return b"\n".join(table_file(part, form, size) for part in self._parts)
        plots = [part.plot for part in self._parts if part.plot]
        whole = replace(
            self._parts[0],
            notes=self.notes,
            records=[record for part in self._parts for record in part.records],
            plot=(lambda width: stacked([plot(width) for plot in plots])) if plots else None,
        )
        return table_file(whole, form, size)

    def __repr__(self) -> str:
        return f"<Table: {' '.join(self.title.split())}>"

    def __str__(self) -> str:
        return self._file("md", "").decode()

    def _repr_html_(self) -> str:
        drawn = self._figure()._repr_html_() if self._figure else ""
        return drawn + "".join(_as_html(part.tall()) for part in self._parts)
