"""A diagnosis as a report and as tables, for every kind of agent."""

import csv
import html
import itertools
import re
import shlex
from pathlib import Path

import pytest

from tests.changing_agents import COMMAND, model, workplace  # noqa: F401
from tests.diagnosed_world import MARKS, write_diagnosed_folder, write_flawed, write_walks
from tests.photo_world import write_photos
from vlnviz import Ablation, InputError, Lab
from vlnviz.agents.spending import Allowance, allowed
from vlnviz.diagnosis.request import DiagnosisRequest, diagnose
from vlnviz.export import diagnosis_report, examples
from vlnviz.export.diagnoses import PARTS
from vlnviz.export.examples import example_of
from vlnviz.studies.store import Store


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    return Lab(write_diagnosed_folder(tmp_path_factory.mktemp("diagnosed")), tagger="offline", device="cpu")


@pytest.fixture(autouse=True)
def on_that_data(workplace, lab, monkeypatch):  # noqa: F811
    monkeypatch.setenv("VLNVIZ_DATA", str(lab.folder.root))
    write_flawed(Path("flawed.json"))


def saved(diagnosis):
    diagnosis.save("report.html")
    return Path("report.html").read_text("utf-8")


def text(page):
    shown = re.sub(r"<(style|script)>.*?</\1>", "", page, flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"</?b>", "", re.sub(r"<(?!/?b>)[^>]*>", " ", shown))).split())


def cards(page):
    return re.findall(r'<article id="finding-\d">.*?</article>', page, re.DOTALL)


def opening_step(card):
    (step,) = re.findall(r'aria-label="Step (\d+)" checked', card)
    return int(step)


def test_a_result_files_report_has_each_finding_with_its_figure_and_an_episode_at_its_mistake(lab):
    found = lab.diagnose("flawed.json")
    page = saved(found)
    assert [it.topic for it in found.findings][:2] == ["stopped_early", "later_wrong_turn"]
    for finding, card in zip(found.findings, cards(page), strict=True):
        assert finding.text in text(card) and "<figure><svg" in card
        assert f"episode {finding.example.episode}." in text(card)
    early, wrong, *_ = cards(page)
    assert "At step 2 it turns around, and after" in text(wrong) and opening_step(wrong) == 2
    assert "At step 2 it stops, while" in text(early)
    assert (early.count('class="frame"'), wrong.count('class="frame"')) == (2, 5)
    assert re.findall("<h2>(.*?)</h2>", page)[-8:] == [
        "Tested, and not shown",
        "How good is it?",
        "Where does it first go wrong?",
        "What would help most?",
        "What does it use?",
        "What does it understand?",
        "Left out, and what would unlock it",
        "Method",
    ]
    assert all(text(re.sub("</?code>", "`", page)).count(why) == 1 for why in found.left_out.values())
    assert html.unescape(found._repr_html_()).count(page) == 1


def test_against_another_agent_each_finding_says_whether_they_differ(lab):
    write_walks(Path("other.json"), abcf="abadg", ihed="ihebc")
    page = saved(lab.diagnose("flawed.json", against="other.json"))
    overview = text(re.search("<nav>.*</nav>", page)[0])
    assert "It stops too early worse" in overview and "on the way no difference shown" in overview
    assert "past the goal" in text(re.search('<section id="mended">.*?</section>', page)[0])


def test_users_text_stays_text_and_the_machine_stays_out(cli, lab):
    Path("weights.txt").write_text("1")
    arguments = ["--command", f"{COMMAND} --key=s3cret", "--save-as", "<u>mine & co", "--seeds", 1]
    against = Path("flawed.json").absolute()
    for out in ("report.html", "findings.csv"):
        done = cli("diagnose", *arguments, "--against", against, "--out", out)
        assert done.code == 0 and "left out of the report" not in done.err, done.err
        written = Path(out).read_text("utf-8")
        private = ("s3cret", "eval.py", str(Path.cwd()), str(lab.folder.root), "http:")
        assert not [it for it in private if it in written]
    page = Path("report.html").read_text("utf-8")
    assert "Diagnosis of <u>mine & co" in text(page) and MARKS.replace(" ", "") in text(page).replace(" ", "")
    assert (page.count("<script"), page.count("<u>")) == (1, 0)
    assert set(re.findall(r'(?:href|src)="(.)', page)) == {"#"}


def test_a_language_model_pays_nothing_for_the_report_which_shows_its_reasoning(lab, model):  # noqa: F811
    found = lab.diagnose("llm:small", limit=24, seeds=1, max_calls=10**6)
    paid = len(model.requests)
    page = saved(found)
    assert len(model.requests) == paid and model.endpoint not in page
    assert "<blockquote>I make 1 moves." in cards(page)[0]


@pytest.mark.parametrize("costly", [False, True])
def test_an_agent_that_walks_otherwise_or_costs_is_shown_by_its_stored_path(lab, costly):
    calls, moves = itertools.count(), 1

    def act(observation):
        next(calls)
        return observation.candidates[0].viewpoint if observation.step < moves else None

    act.costly = costly
    with allowed(Allowance(10**6)):  # which drawing must not use
        diagnosed = diagnose(Store.of(lab.runner), DiagnosisRequest(agent={"fickle": act}, seeds=1))
        made, moves = next(calls), 4
        (trace,) = example_of(lab.runner, diagnosed, diagnosed.diagnosis.success.example).traces
    assert len(trace.path) == 2 and (next(calls) == made + 1) == costly


def test_an_example_shows_both_twins_or_both_runs_and_opens_where_they_part(lab):
    diagnosed = diagnose(Store.of(lab.runner), DiagnosisRequest(agent="random", seeds=1))
    measures = diagnosed.diagnosis.measures
    assert {section.key for section in diagnosed.diagnosis.sections} <= set(PARTS)

    twins = example_of(lab.runner, diagnosed, measures["skills/turn"].example)
    sides = {re.search("left|right", trace.text.source)[0] for trace in twins.traces}
    assert sides == {"left", "right"} and len(twins.draw_runs(0, 360)) == 2 and twins.step == 1
    in_order = example_of(lab.runner, diagnosed, measures["skills/order"].example)
    assert in_order.step == len(in_order.traces[0].steps) > 1

    for case in measures["recovery/wrong_step"].cases:
        misled = example_of(lab.runner, diagnosed, case)
        assert misled.traces[0].ablation == Ablation() and misled.traces[1].steps[misled.step - 1].forced
    assert measures["recovery/wrong_step"].cases


def test_an_example_that_cannot_be_drawn_is_named_and_ends_nothing(lab, monkeypatch, capsys):
    def fail(*_):
        raise OSError("/home/me/photos is gone")

    monkeypatch.setattr(examples, "draw_run", fail)
    found = lab.diagnose("flawed.json")
    page = saved(found)
    assert text(page).count("cannot be drawn") == len(found.findings) > 0
    assert "/home/me" not in page and "/home/me/photos is gone" in capsys.readouterr().err


def test_photos_give_way_to_the_size_of_the_report_but_the_step_that_matters_stays(tmp_path, monkeypatch):
    write_photos(root := write_diagnosed_folder(tmp_path / "photos"))
    lab = Lab(root, tagger="offline", device="cpu")
    whole = saved(lab.diagnose("flawed.json"))
    monkeypatch.setattr(diagnosis_report, "_BYTES_OF_EXAMPLES", 1)
    cut = cards(saved(lab.diagnose("flawed.json")))[1]
    assert "data:image/jpeg" in cut and len(cut) < len(cards(whole)[1]) / 3
    assert "1 of its 5 steps" in text(cut) and opening_step(cut) == 2


def test_a_diagnosis_without_findings_says_why_in_every_format(lab):
    found = lab.diagnose("flawed.json", limit=3)
    for form in ("html", "tex", "csv", "md", "svg"):
        found.save(file := Path(f"none.{form}"))
        assert "too small" in text(file.read_text("utf-8").replace("< 0", ""))


@pytest.mark.parametrize(
    "line",
    ["diagnose flawed.json --part mistakes --cluster path", "export diagnosis-mistakes --view agent=mine"],
)
def test_a_table_is_made_again_by_the_command_that_it_names(cli, line):
    assert cli("score", "flawed.json", "--save-as", "mine").code == 0
    assert cli(*line.split(), "--out", "first.csv").code == 0
    rows = list(csv.DictReader(Path("first.csv").read_text("utf-8").splitlines()))
    assert {row["key"]: float(row["value"]) for row in rows}["mistakes/stopped_early"] == 0.5
    again = shlex.split(rows[0]["notes"].partition("Made by: vlnviz ")[2])
    assert cli(*again, "--out", "again.csv").code == 0
    assert Path("again.csv").read_bytes() == Path("first.csv").read_bytes()


def test_a_stored_agents_report_is_exported_and_a_missing_table_says_why(cli, lab):
    assert cli("score", "flawed.json", "--save-as", "mine").code == 0
    assert cli("export", "diagnosis", "--view", "agent=mine", "--out", "mine.html").code == 0
    assert cards(Path("mine.html").read_text("utf-8"))
    with pytest.raises(InputError, match=r"nothing for skills.*--command"):
        lab.diagnose("flawed.json").table("skills")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--out report.docx", "written as html"),
        ("--out a.pdf --part skils", "skills"),
        ("--out a.pdf --size huge", "one-column"),
        ("--out a.html --part skills", "holds every part"),
        ("--part skills", "goes with --out"),
    ],
)
def test_a_bad_output_is_refused_before_any_work(cli, arguments, message):
    done = cli("diagnose", "random", *arguments.split())
    assert done.code == 2 and message in done.err and not Path("home").exists()
