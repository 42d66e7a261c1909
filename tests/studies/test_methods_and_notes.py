"""Runs of a setting's earlier method, and what tables say that their figures rest on."""

from functools import partial

import pytest
from msgspec.structs import replace

from tests.photo_world import write_photos
from tests.stored_runs import DATA, described, made_up_run
from vlnviz.datasets.folder import DataFolder
from vlnviz.navigation.runner import Runner
from vlnviz.session.selection import Selection
from vlnviz.session.table_choice import TableChoice, mark
from vlnviz.studies.provenance import Condition
from vlnviz.studies.runs.files import SHIPPED, studies_dir
from vlnviz.studies.runs.listing import list_runs
from vlnviz.studies.store import Store
from vlnviz.studies.tables.building import measure_effects
from vlnviz.studies.tables.layouts import LAYOUTS
from vlnviz.studies.tables.study_table import study_table

CONTROL = Condition("control-foreground")


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path))
    return partial(made_up_run, studies_dir(), encoder="captions", weights="its", scenes="these")


def choice_of(table, **more):
    store = Store.at(DataFolder(SHIPPED))  # a folder without data
    return TableChoice.of(store, Selection(table=table, measured=mark(DATA), **more), None)


def shown(table, **more):
    return choice_of(table, **more).effects()


def notes(runs, table="baselines"):
    return " ".join(study_table(measure_effects(LAYOUTS[table], runs)).notes)


def test_only_object_masks_on_caption_views_have_a_new_key(tiny_data):
    runner = Runner(write_photos(tiny_data), device="cpu")

    def changed(agent, setting):
        about = described(runner, agent, Condition(setting))
        return about.key != replace(about, method=0).key

    masks = ["mask-visible", "mask-foreground", "control-foreground", "mask-mentioned", "control-mentioned"]
    settings = ["vanilla", "flip", "no-vision", "mask-object", *masks]
    assert [it for it in settings if changed("envdrop-mini", it)] == masks
    assert not any(changed("demo-colour-mini", it) for it in settings)


def test_runs_of_an_earlier_method_are_shown_apart_and_share_no_cell(run):
    def changes(table):
        return [(column.agent, column.cells[CONTROL].change.value) for column in table.columns]

    run("vanilla", lambda at: True)
    for seed in (0, 1):
        run(CONTROL.setting, lambda at: at < 90, seed=seed)
    assert mark(DATA) not in choice_of("table-10").splits
    assert [column.agent for column in shown("baselines").columns] == ["agent"]

    run(CONTROL.setting, lambda at: at < 30, method=1)
    assert changes(shown("table-10")) == [("agent", -0.75)]
    (earlier,) = choice_of("table-10").earlier
    table = shown("table-10", earlier=earlier)
    assert changes(table) == [("agent", -0.25)]
    assert "no longer current: objects were masked by an earlier" in " ".join(study_table(table).notes)
    assert not choice_of("baselines").earlier


def test_masks_on_pixels_are_not_marked(run):
    run("mask-visible", lambda at: True, encoder="demo-cnn")
    assert [column.agent for column in shown("table-10").columns] == ["agent"]


def test_views_that_two_releases_describe_are_said_once(run):
    old = run("vanilla", bool, agent="a", sees="caption views, as once worded", created="2020-01-01")
    new = run("vanilla", bool, agent="b", sees="caption views, as now", created="2021-01-01")
    said = notes([old, new])
    assert said.count("caption views") == 1 and "a and b see caption views, as now" in said


def test_shipped_tables_say_once_what_they_rest_on():
    def said(dataset):
        return notes([run for run in list_runs([SHIPPED]) if run.about.data.label.startswith(dataset)])

    assert said("Touchdown").count("VELMA") == said("Touchdown").count("may have trained") == 1
    assert "VELMA" not in said("map2seq") and "may have trained" not in said("map2seq")
    indoors = {run.about.sees for run in list_runs([SHIPPED]) if run.about.data.label == "R2R val_unseen"}
    assert all("REVERIE's true object labels" in sees for sees in indoors - {""})


def test_a_mini_on_other_streets_is_suspect(run):
    streets = replace(DATA, title="Touchdown", split="dev", world="street")
    said = {it: notes([run("vanilla", bool, agent=it, data=streets)]) for it in ("arc-mini", "theirs")}
    assert "The minis may have trained on the streets of Touchdown dev." in said["arc-mini"]
    assert "may have trained" not in said["theirs"] and "VELMA" not in said["arc-mini"]


@pytest.mark.parametrize("dataset", ["r2r", "reverie", "touchdown"])
def test_without_runs_on_the_split_at_hand_results_shows_the_same_dataset(dataset):
    choice = TableChoice(list_runs([SHIPPED]), Selection(dataset=dataset), at_hand=None)
    assert (choice.data.dataset, choice.data.stand_in) == (dataset, "")


def test_a_sample_of_the_demo_is_not_called_r2r():
    sample = replace(DATA, stand_in="demo houses", sample=(("val_unseen", "1_0"),), episodes=1)
    assert sample.notes == ["A sample: only 1 of the episodes of Demo val_unseen."]
