from pathlib import Path
from types import SimpleNamespace
from xml.etree.ElementTree import fromstring

import pytest
from msgspec.structs import replace
from streamlit.testing.v1 import AppTest

from tests.stored_runs import DATA, carry_out, made_up_run, ship_in
from vlnviz.export.stored import stored_table
from vlnviz.export.tables import export_counts
from vlnviz.figures.results import effects
from vlnviz.figures.results.effects import draw_effects
from vlnviz.figures.results.grid import html_grid
from vlnviz.figures.results.heat_table import heat_grid
from vlnviz.figures.svg import element, markup
from vlnviz.navigation.trace import parting_step
from vlnviz.studies import store
from vlnviz.studies.background import Status
from vlnviz.studies.provenance import Condition
from vlnviz.studies.runs.files import imported_dir, studies_dir
from vlnviz.studies.tables.building import measure_effects
from vlnviz.studies.tables.cases import flips
from vlnviz.studies.tables.counts import COUNT_TABLES, Counts, save_counts
from vlnviz.studies.tables.layouts import LAYOUTS
from vlnviz.studies.tables.slices import STORED_SLICINGS
from vlnviz.ui import episode_list, results, study_runner

APP = Path(__file__).parents[2] / "app.py"


@pytest.fixture(autouse=True)
def folders(tiny_runner, tmp_path, monkeypatch):
    monkeypatch.setenv("VLNVIZ_DATA", str(tiny_runner.folder.root))
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path / "home"))
    ship_in(tmp_path / "shipped", monkeypatch)


@pytest.fixture
def pictures(pictures_of):
    return pictures_of(results, episode_list, keep=lambda figure: figure)


def open_results(**parameters):
    app = AppTest.from_file(APP, default_timeout=120)
    app.query_params.update({"episode": "1_0", "agent": "envdrop-mini"} | parameters)
    assert not app.run().switch_page("pages/results.py").run().exception
    return app


def clicks(figure):
    return [part.get("data-click") for part in figure.iter() if part.get("data-click")]


def test_with_nothing_stored_the_page_says_what_to_run():
    assert "vlnviz study table-6" in open_results().info[0].value


def test_every_table_metric_and_slice_draws(tiny_runner, pictures):
    carry_out(tiny_runner, "paper", "baselines", "mask-style", "dose-response", seeds=1)
    app = open_results()
    for name in LAYOUTS.keys() - {"table-11", "target", "dialogue"}:  # which need other data
        pictures.clear()
        assert not app.selectbox(key="results.table").set_value(name).run().exception
        assert pictures.keys() & {"heat_table", "counts"}, name
    app.selectbox(key="results.table").set_value("table-6").run()
    app.selectbox(key="results.metric").set_value("ne").run()
    assert not app.selectbox(key="results.columns").set_value("house").run().exception
    assert {"house3", "vanilla NE"} <= set(pictures["heat_table"].itertext())


def test_a_link_holds_the_table_and_a_stale_one_says_what_is_missing(tiny_runner, pictures):
    carry_out(tiny_runner, "table-6", "table-10", seeds=1)
    app = open_results()
    for field, value in (("table", "table-10"), ("metric", "spl"), ("columns", "house")):
        app.selectbox(key=f"results.{field}").set_value(value).run()
    shown, link = markup(pictures["heat_table"]), app.session_state["selection"].parameters()
    pictures.clear()
    assert not open_results(**link).warning and markup(pictures["heat_table"]) == shown and "flip" in shown
    stale = open_results(table="table-99", metric="tc")
    assert ["99" in it.value for it in stale.warning] == [True, False] and "tc" in stale.warning[1].value


def test_a_flipped_episode_opens_walkthrough_where_the_runs_part(tiny_runner, pictures):
    _, findings = carry_out(tiny_runner, "table-6", seeds=1)
    vanilla, *ablated = findings.runs.values()
    run = max(ablated, key=lambda run: sum(map(len, flips(vanilla, run))))
    flip = max(flips(vanilla, run), key=len)[0]
    setting = run.about.condition.setting
    app = open_results(cell=f"envdrop-mini/{setting}")
    app.segmented_control[0].set_value("lost" if flip.a.solved else "won").run()
    assert flip.episode in clicks(pictures["flips"])
    app.session_state["flips.open"] = flip.episode
    assert not app.run().exception
    episode = next(it for it in tiny_runner.episodes("r2r", "val_unseen") if it.id == flip.episode)
    agent = tiny_runner.agent("envdrop-mini")
    runs = [tiny_runner.rollout(agent, episode, row.ablation()) for row in (Condition(), Condition(setting))]
    chosen = app.session_state["selection"]
    assert (chosen.episode, chosen.words, chosen.step) == (flip.episode, setting, parting_step(*runs) + 1)
    assert (chosen.cell, chosen.listed) == (f"envdrop-mini/{setting}", "lost" if flip.a.solved else "won")


def test_an_episode_lost_to_a_wrong_step_opens_walkthrough_under_that_setting(tiny_runner, pictures):
    carry_out(tiny_runner, settings=("wrong-step",), seeds=1)
    app = open_results(
        table="custom", agents="envdrop-mini", settings="wrong-step", cell="envdrop-mini/wrong-step"
    )
    app.session_state["flips.open"] = lost = clicks(pictures["flips"])[0]
    assert not app.run().exception
    chosen = app.session_state["selection"]
    assert (chosen.episode, chosen.moves) == (lost, "wrong-step")


def test_a_rerun_draws_the_plot_once_and_says_each_note_once(tiny_runner, monkeypatch):
    carry_out(tiny_runner, "table-6", seeds=1)
    app, drawn = open_results(), []
    monkeypatch.setattr(effects, "draw_forest", lambda *given: drawn.append(1) or element("svg"))
    said = " ".join(caption.value for caption in app.run().caption)
    assert (len(drawn), said.count("small"), said.count("Offline") + said.count("offline")) == (1, 1, 1)


def test_shipped_results_show_without_their_data_and_apart_from_older_ones(tmp_path, pictures):
    for setting, succeeds in (("vanilla", lambda at: True), ("mask-object", lambda at: at > 9)):
        made_up_run(tmp_path / "shipped", setting, succeeds, "envdrop-mini", weights="installed")
        older = {"weights": "of an older release", "created": "2999-01-01T12:00"}
        made_up_run(studies_dir(), setting, lambda at: False, "envdrop-mini", **older)
    app = open_results()
    captions = " ".join(caption.value for caption in app.caption)
    assert "shipped with vlnviz" in captions
    assert "To open them" in captions
    shown = set(pictures["heat_table"].itertext())
    assert {"envdrop-mini", "100.0%"} <= shown and "0.0%" not in shown
    assert "009" in set(pictures["flips"].itertext())
    assert not clicks(pictures["flips"])
    menu = app.selectbox(key="results.earlier")
    assert menu.options[1] == "envdrop-mini, 2999-01-01 12:00, R2R val_unseen"
    assert not menu.select_index(1).run().exception
    shown = set(pictures["heat_table"].itertext())
    assert {"envdrop-mini", "0.0%"} <= shown and "100.0%" not in shown


@pytest.mark.parametrize("name", ["table-6", "figure-2", "dose-response"])
def test_figures_keep_names_as_text_and_survive_missing_intervals(tmp_path, name):
    layout, agent = LAYOUTS[name], "<b>&x"
    runs = [
        made_up_run(tmp_path, row.setting, lambda at: False, agent=agent, rate=row.rate)
        for row in (Condition(), *layout.rows)
    ]
    for table in (
        measure_effects(layout, runs),
        measure_effects(layout, runs, "sr", "house", STORED_SLICINGS["house"]),
    ):
        exported = markup(draw_effects(table))
        assert table.columns[0].title in set(fromstring(exported).itertext())
        assert "nan" not in exported
        assert agent not in markup(html_grid(heat_grid(table)))


@pytest.fixture
def started(monkeypatch):
    """The requests of Run a study, which then ends at once."""
    requests = []

    def finished(runner, request, most_calls):
        requests.append(request)
        return SimpleNamespace(request=request, status=Status(), is_running=False, cancelled=False)

    monkeypatch.setattr(study_runner, "StudyProcess", finished)
    yield requests
    study_runner._studies().clear()


def with_the_form_open(app):
    app.session_state["study.form.0"] = True
    return app.run()


def press(app, label):
    return next(it for it in app.button if it.label == label).click().run()


def test_run_a_study_takes_the_table_and_agent_that_are_on_screen(started):
    app = with_the_form_open(open_results())
    app.selectbox(key="results.table").set_value("table-10").run()
    app.session_state["selection"] = app.session_state["selection"].changed(agent="rcm-mini")
    with_the_form_open(app).session_state["study.form.0"] = True
    press(app, "Start")
    assert [(it.presets, it.agents) for it in started] == [(("table-10",), ("rcm-mini",))]


def test_after_a_study_the_table_is_the_one_asked_for_with_its_seeds(tiny_runner, started):
    carry_out(tiny_runner, "table-6", "table-10", seeds=3)
    app = with_the_form_open(open_results(table="table-10"))
    app.selectbox(key="study.preset.table-10").set_value("table-6")
    app.number_input(key="study.seeds.0").set_value(2)
    app.session_state["study.form.0"] = True
    press(app, "Start")
    chosen = app.session_state["selection"]
    assert app.selectbox(key="results.table").value == "table-6"
    assert "mean of 2 seeds" in " ".join(it.value for it in app.caption)
    assert {it["seeds"] for it in stored_table(store.Store.of(tiny_runner), chosen).records} == {
        1,
        2,
    }
    press(app.selectbox(key="results.table").set_value("table-10").run(), "Show its table")
    assert app.selectbox(key="results.table").value == "table-6"


def test_only_the_demos_column_is_called_the_demos(tmp_path):
    for data, notes in (
        (DATA, ()),
        (replace(DATA, fingerprint="demo", stand_in="demo"), ("Data: demo houses.",)),
    ):
        save_counts(studies_dir(), Counts("table-7", data, dict.fromkeys(COUNT_TABLES["table-7"], 1), notes))
    assert export_counts(LAYOUTS["table-7"], False).notes == ["Data: demo houses (only for Demo val_unseen)."]


def test_a_damaged_import_is_named_as_one_and_the_rest_of_the_table_stays(pictures):
    for setting in ("vanilla", "mask-object"):
        made_up_run(studies_dir(), setting, lambda at: at > 9)
    file = made_up_run(imported_dir(), "mask-object", bool, agent="mine", result_file="mine.json").file
    file.write_bytes(file.read_bytes()[:40] + bytes(64) + file.read_bytes()[104:])
    app = open_results()
    assert "Import its result file again" in app.warning[0].value and not app.error
    assert "agent" in set(pictures["heat_table"].itertext())


def test_a_table_that_lacks_some_seeds_of_a_random_setting_can_be_completed(tiny_runner):
    carry_out(tiny_runner, settings=("control-object",), seeds=1)
    for seeds, is_complete in (("1", True), ("2", False)):
        app = open_results(table="custom", agents="envdrop-mini", settings="control-object", seeds=seeds)
        assert next(it for it in app.button if it.label == "Run what is missing").disabled == is_complete


def test_a_result_file_enters_only_the_tables_that_it_has_a_run_for(pictures):
    for setting in ("vanilla", "mask-object"):
        made_up_run(studies_dir(), setting, lambda at: at > 9)
    made_up_run(imported_dir(), "vanilla", bool, agent="dropped", result_file="dropped.json")
    open_results()
    shown = set(pictures["heat_table"].itertext())
    assert "agent" in shown and "dropped" not in shown
    for table in ("dialogue", "target"):
        assert "No runs are stored" in open_results(table=table).info[0].value
