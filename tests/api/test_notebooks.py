"""Notebooks, run by a real kernel."""

import os
import re
from pathlib import Path

import nbformat
import pandas as pd
from nbclient import NotebookClient

CHECKOUT = Path(__file__).parents[2]


def run(notebook, folder, monkeypatch):
    """Each cell's result by its media type."""
    monkeypatch.setenv("VLNVIZ_HOME", str(folder / "home"))
    monkeypatch.setenv("PYTHONPATH", str(CHECKOUT), prepend=os.pathsep)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": folder}}).execute()
    outputs = (output for cell in notebook.cells for output in cell.get("outputs", ()))
    return [output.get("data") or {"text/plain": output.text} for output in outputs]


def test_the_tutorial_stores_no_outputs_and_runs(tmp_path, monkeypatch):
    notebook = nbformat.read(CHECKOUT / "docs" / "tutorial.ipynb", 4)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)
    shown = run(notebook, tmp_path, monkeypatch)
    tags = [re.match(r"<(\w+)", it["text/html"])[1] for it in shown if "text/html" in it]
    assert tags == ["p", "iframe", "img", "iframe", "div", "img", "div", "img"]
    assert not any("Traceback" in it["text/plain"] for it in shown)
    assert (tmp_path / "heatmap.pdf").read_bytes().startswith(b"%PDF")
    assert "straight\\_on" in (tmp_path / "table.tex").read_text()


def test_a_few_lines_ask_a_new_question_of_real_r2r(real_data, tmp_path, monkeypatch):
    page = (CHECKOUT / "docs" / "api.md").read_text("utf-8")
    script = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1].replace('"DIR"', repr(str(real_data)))
    assert len([line for line in script.splitlines() if line]) < 15
    cells = [nbformat.v4.new_code_cell(it) for it in (script, "table", "table.to_pandas().to_csv('t.csv')")]
    shown = run(nbformat.v4.new_notebook(cells=cells), tmp_path, monkeypatch)
    assert "without_last_sentence" in shown[-1]["text/html"]
    assert "Ablated" in (tmp_path / "walk.html").read_text("utf-8")
    cell = (
        pd.read_csv(tmp_path / "t.csv")
        .set_index(["agent", "setting"])
        .loc["envdrop-mini", "without_last_sentence"]
    )
    assert cell.gap_low < -0.049 < cell.gap_high < 0  # −4.9 points is what a script apart from vlnviz gave
