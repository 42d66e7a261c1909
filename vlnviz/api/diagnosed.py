"""A diagnosis as a program or a notebook holds it."""

from collections.abc import Sequence
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Any

from vlnviz.api.figure import save_as
from vlnviz.api.table import Table
from vlnviz.api.work import note
from vlnviz.diagnosis.request import Diagnosed
from vlnviz.diagnosis.result import Finding
from vlnviz.export.diagnoses import FINDINGS, FORMATS, REPORT_FORMAT, diagnosis_file, export_part
from vlnviz.studies.store import Store

_FRAME = "width: 100%; max-width: 1220px; height: 720px; border: 1px solid #8884; box-sizing: border-box"


class Diagnosis:
    """What `Lab.diagnose` returns. It prints as its findings, and a notebook shows its report."""

    def __init__(self, store: Store, diagnosed: Diagnosed) -> None:
        self._store, self._diagnosed = store, diagnosed
        self._found = found = diagnosed.diagnosis
        self.agent, self.n = found.agent, found.n
        self.findings: Sequence[Finding] = found.findings
        self.left_out = {part.key: part.why for part in found.left_out}

    def to_dict(self) -> dict[str, Any]:
        """What `vlnviz diagnose --json` prints."""
        return self._found.summary()

    def table(self, name: str = FINDINGS) -> Table:
        """The findings, or the numbers of one section, such as "skills"."""
        return Table([export_part(self._found, name)])

    def save(self, path: str | Path, size: str = "two-column") -> None:
        """The report as html. Any other ending, such as pdf or tex, saves the findings for a paper."""
        save_as(path, size, "a diagnosis", FORMATS, self._file)

    def _file(self, form: str, size: str) -> bytes:
        if form == REPORT_FORMAT:
            return self._report
        return diagnosis_file(self._store, self._diagnosed, form, size)

    @cached_property
    def _report(self) -> bytes:
        return diagnosis_file(self._store, self._diagnosed, REPORT_FORMAT, "", say=note)

    def __repr__(self) -> str:
        return f"<Diagnosis of {self.agent}: {', '.join(it.topic for it in self.findings) or 'no finding'}>"

    def __str__(self) -> str:
        return "\n".join([*self._found.lines(), *self._found.caveats])

    def _repr_html_(self) -> str:
        """A frame, so that the notebook's styles do not reach inside."""
        title, page = escape(f"Diagnosis of {self.agent}"), escape(self._report.decode())
        return f'<iframe title="{title}" srcdoc="{page}" style="{_FRAME}"></iframe>'
