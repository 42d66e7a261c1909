"""No output replaces a file of another kind."""

import gzip
import io
import json

import pytest
from pypdf import PdfWriter
from typer.main import get_command

from tests.landmark_world import write_fine_grained
from tests.outside import result_file
from tests.photo_world import SCAN, register_pooled, write_photos
from vlnviz import Lab
from vlnviz.cli.main import app
from vlnviz.storage.errors import InputError
from vlnviz.storage.outputs import check_output, kind_in

PAPER = "% My paper\n\\documentclass{article}\n\\begin{document}\n\\begin{table}\\end{table}\n"
OUTPUTS = [
    ("score run.json --per-episode", "each.csv"),
    ("compare run.json lost.json --per-episode", "each.csv"),
    ("compare run.json lost.json --out", "table.tex"),
    ("diagnose run.json --against lost.json --out", "report.html"),
    ("diagnose run.json --part scores --out", "scores.tex"),
    ("submit run.json --out", "upload.json"),
    ("run --agent shortest --out", "walked.json"),
    ("ablate --setting mask-direction --out", "masked.json"),
    ("landmarks export --cut annotated --out", "pairs.json"),
    ("export map --results run.json --out", "map.svg"),
    ("features --encoder pooled --device cpu --out", "views.tsv"),
    ("features --encoder pooled --device cpu --out", "views.hdf5"),
]
TESTED_APART = {"train --out", "views --out", "landmarks compare --out"}


@pytest.fixture
def run(cli, tiny_data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    register_pooled(monkeypatch, tmp_path)
    write_fine_grained(tiny_data, "val_unseen")
    result_file(tmp_path / "run.json")
    result_file(tmp_path / "lost.json", lost=[1])
    return lambda line: cli(*line.split(), "--data", tiny_data)


@pytest.mark.parametrize(("line", "name"), OUTPUTS)
def test_an_output_replaces_its_own_kind_alone(run, tiny_data, tmp_path, line, name):
    if line.startswith("features"):
        write_photos(tiny_data)
    is_result = line.startswith(("submit", "run"))
    other = (tiny_data / "R2R/R2R_train.json" if is_result else tmp_path / "lost.json").read_bytes()
    out = tmp_path / name
    for content in (other, PAPER.encode()):
        out.write_bytes(content)
        refused = run(f"{line} {name}")
        assert refused.code == 2 and f"{name}: holds " in refused.err and out.read_bytes() == content
    out.unlink()
    for _ in range(2):
        assert (done := run(f"{line} {name}")).code == 0, done.err
    assert kind_in(out)


def test_every_command_that_writes_is_tested():
    def outputs(command, words):
        names = {"out", "per_episode"}
        yield from (" ".join([*words, it.opts[0]]) for it in command.params if it.name in names)
        for name, under in getattr(command, "commands", {}).items():
            yield from outputs(under, [*words, name])

    for output in set(outputs(get_command(app), [])) - TESTED_APART:
        command, _, option = output.rpartition(" ")
        assert any(line.startswith(command) and line.endswith(option) for line, _ in OUTPUTS), output


def test_an_option_that_is_taken_for_a_flag_loses_no_result_file(run, tmp_path):
    refused = run("score --per-episode lost.json run.json")
    assert "lost.json: holds results, and would be replaced by each episode's scores" in refused.err
    assert len(json.loads((tmp_path / "lost.json").read_text())) == 12


@pytest.mark.parametrize(
    "line",
    [
        "submit run.json --out ./run.json",
        "run --agent shortest --episodes run.json --out run.json",
        "ablate --setting mask-direction --episodes subset.json --out subset.json",
        "ablate --setting mask-direction --out data/R2R/R2R_val_unseen.json",
        "compare run.json lost.json --out new.csv --per-episode new.csv",
    ],
)
def test_no_output_replaces_another_of_the_commands_files(run, tiny_data, tmp_path, line):
    (tmp_path / "subset.json").write_bytes((tiny_data / "R2R/R2R_val_unseen.json").read_bytes())
    refused = run(line)
    assert refused.code == 2 and "another of the command's files" in refused.err


def test_weights_and_views_are_refused_before_any_work(run, tmp_path):
    for name in ("envdrop-mini", "demo-cnn"):
        assert "run.json: holds results" in run(f"train {name} --updates 1 --out run.json").err
    result_file(tmp_path / "views/35.png")
    assert "35.png: holds results" in run(f"views {SCAN} e --out views").err
    assert not (tmp_path / "views/00.png").exists()


@pytest.mark.parametrize("form", ["csv", "md", "tex", "pdf", "png"])
def test_python_saves_by_the_same_rule(run, tiny_data, tmp_path, form):
    table, out = Lab(tiny_data).compare("run.json", "lost.json"), tmp_path / f"paper.{form}"
    paper = PdfWriter()
    paper.add_blank_page(100, 100)
    paper.write(pdf := io.BytesIO())
    out.write_bytes(content := pdf.getvalue() if form == "pdf" else PAPER.encode())
    with pytest.raises(InputError, match="holds something else"):
        table.save(out)
    assert out.read_bytes() == content
    out.unlink()
    table.save(out)
    table.save(out)
    assert kind_in(out) == form


def test_kinds_are_told_whatever_the_name_and_the_encoding(tmp_path):
    lines = '\ufeff{"instruction_id": 1, "path": ["a"]}\r\n'
    (tmp_path / "a.gz").write_bytes(gzip.compress(lines.encode()))
    (tmp_path / "b.txt").write_text(lines.replace('"path"', '"scan": "x", "path"'), "utf-8")
    assert (kind_in(tmp_path / "a.gz"), kind_in(tmp_path / "b.txt")) == ("results", "annotations")
    (tmp_path / "empty").touch()
    check_output(tmp_path / "empty", "results")
    (tmp_path / "cut.gz").write_bytes(b"no gzip")
    for name, cause in (("cut.gz", "cannot be read"), (".", "is a folder")):
        with pytest.raises(InputError, match=cause):
            check_output(tmp_path / name, "results")
