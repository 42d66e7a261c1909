"""A diagnosis as a program or a notebook holds it."""

from collections.abc import Sequence
from typing import Any
from xml.etree.ElementTree import tostring

from vlnviz.api.table import Table
from vlnviz.diagnosis.request import Diagnosed
from vlnviz.diagnosis.result import Finding
from vlnviz.diagnosis.tables import findings_table, section_table
from vlnviz.figures.svg import element
from vlnviz.storage.errors import unknown_name


class Diagnosis:
    """What `Lab.diagnose` returns. It shows as its findings."""

    def __init__(self, diagnosed: Diagnosed) -> None:
        self._found = found = diagnosed.diagnosis
        self.agent, self.n = found.agent, found.n
        self.findings: Sequence[Finding] = found.findings
        self.left_out = {part.key: part.why for part in found.left_out}

    def to_dict(self) -> dict[str, Any]:
        """What `vlnviz diagnose --json` prints."""
        return self._found.summary()

    def table(self, name: str = "findings") -> Table:
        """The findings, or the numbers of one section, such as "skills"."""
        sections = {section.key: section for section in self._found.sections}
        if name == "findings":
            return Table([findings_table(self._found)])
        if name not in sections:
            raise unknown_name("table", name, ["findings", *sections])
        return Table([section_table(self._found, sections[name])])

    def __repr__(self) -> str:
        return f"<Diagnosis of {self.agent}: {', '.join(it.topic for it in self.findings) or 'no finding'}>"

    def __str__(self) -> str:
        return "\n".join([*self._found.lines(), *self._found.caveats])

    def _repr_html_(self) -> str:
        headline, *lines = self._found.lines()
        notes = element("p", text=" ".join(self._found.caveats), style="opacity: 0.7; font-size: 0.85em")
        parts = [element("p", element("b", text=headline)), *(element("p", text=it) for it in lines), notes]
        # Jupyter would read the text between two dollar signs as mathematics.
        shown = element("div", *parts, class_="tex2jax_ignore mathjax_ignore", style="max-width: 60em")
        return tostring(shown, "unicode", method="html")
