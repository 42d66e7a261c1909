"""The manual's examples run, and its commands and links exist."""

import re
import shlex
from pathlib import Path

import pytest
import typer

import vlnviz
from docs.pictures.make import MAKERS
from vlnviz.cli.main import app

CHECKOUT = Path(__file__).resolve().parents[1]
PAGES = [CHECKOUT / "README.md", CHECKOUT / "CHANGELOG.md", *sorted((CHECKOUT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (CHECKOUT / "docs" / page).read_text("utf-8"), re.DOTALL)


def test_the_export_examples_run(cli, tiny_data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path / "home"))
    for line in "".join(blocks("export.md", "sh")).splitlines():
        arguments = [tiny_data if word == "DIR" else word for word in shlex.split(line)[1:]]
        assert cli(*arguments).code == 0, line
        assert "--out" not in arguments or Path(arguments[-1]).stat().st_size


def test_the_example_of_steps_runs(cli, tiny_data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path / "home"))
    for line in "".join(blocks("steps.md", "sh")).splitlines():
        done = cli(*shlex.split(line.replace("DIR", tiny_data.as_posix()))[1:])
        assert done.code == 0, done.err
    assert "of the attention" in Path("heatmap.svg").read_text("utf-8")


def test_the_library_examples_run(tiny_data, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for script in blocks("api.md", "python"):
        exec(script.replace('"DIR"', repr(str(tiny_data))), {})
    assert 0 <= float(capsys.readouterr().out.split()[-1]) <= 1


def test_the_guides_figures_are_made(cli, tiny_data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path / "home"))
    _, of_table = blocks("guides/make-figures.md", "sh")
    for line in of_table.replace("DIR", tiny_data.as_posix()).splitlines():
        assert cli(*shlex.split(line)[1:]).code == 0, line
    (script,) = blocks("guides/make-figures.md", "python")
    exec(script.replace('"DIR"', repr(str(tiny_data))), {})
    assert all(Path(name).stat().st_size for name in ("table-6.tex", "table-6.png", "map.pdf"))


def test_the_guides_shortest_agent_walks_five_moves(tiny_data):
    names = {}
    exec(*blocks("guides/bring-your-agent.md", "python"), names)
    lab = vlnviz.Lab(tiny_data)
    assert len(lab.rollout(names["act"], lab.episodes()[0]).path) == 6


def test_the_pictures_are_small_described_and_all_made_by_the_script():
    shown = [it for page in PAGES for it in re.findall(r"!\[([^]]*)\]\(([^)]*)\)", page.read_text("utf-8"))]
    files = [file for file in (CHECKOUT / "docs" / "pictures").glob("*.*") if file.suffix != ".py"]
    assert all(description for description, _ in shown)
    assert {Path(file).name for _, file in shown} == {file.name for file in files} == set(MAKERS)
    assert sum(file.stat().st_size for file in files) < 3_000_000


def test_the_entrance_leads_to_every_page():
    entrance = (CHECKOUT / "docs" / "README.md").read_text("utf-8")
    linked = {CHECKOUT / "docs" / file for file in re.findall(r"\]\(([^)#]*)", entrance)}
    pages = {*(CHECKOUT / "docs").glob("*.md"), *(CHECKOUT / "docs" / "guides").glob("*.md")}
    assert pages - linked == {CHECKOUT / "docs" / "README.md"}


def test_the_api_page_lists_exactly_the_public_names():
    headings = re.findall(r"^### `(\w+)`", (CHECKOUT / "docs" / "api.md").read_text("utf-8"), re.MULTILINE)
    assert sorted(headings) == sorted(vlnviz.__all__)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_and_option_exists(page):
    for line in re.findall(r"(?:^ {4}|^|`)vlnviz( [^`#\n]*)", page.read_text("utf-8"), re.MULTILINE):
        command, words = typer.main.get_command(app), line.partition(" '")[0].split()  # not a --command's own
        if len(words) > 1 and not any(word.startswith("--") for word in words):
            continue  # prose that starts with the name
        while words and words[0] in getattr(command, "commands", {}):
            command = command.commands[words.pop(0)]
        known = {name for option in command.params for name in option.opts + option.secondary_opts}
        assert {word for word in words if re.fullmatch(r"--[\w-]+", word)} <= known | {"--help"}, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in headings]
