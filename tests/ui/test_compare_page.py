from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from tests.compared import GOOD, POOR, REFERENCES, write_results
from tests.stored_runs import carry_out, save_run, ship_in
from vlnviz.export.stops import PAGE_SLIDES
from vlnviz.session.explorer import Explorer
from vlnviz.studies import store
from vlnviz.studies.compare.behind import behind
from vlnviz.studies.compare.request import CompareRequest, compare
from vlnviz.studies.tables.slices import SLICINGS
from vlnviz.ui import episode_list
from vlnviz.ui.compare import findings

APP = Path(__file__).parents[2] / "app.py"


@pytest.fixture(autouse=True)
def pictures(tiny_runner, tmp_path, monkeypatch, pictures_of):
    monkeypatch.setenv("VLNVIZ_DATA", str(tiny_runner.folder.root))
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path / "home"))
    ship_in(tmp_path / "shipped", monkeypatch)
    return pictures_of(episode_list, findings)


def open_compare(**parameters):
    app = AppTest.from_file(APP, default_timeout=120)
    app.query_params.update({"episode": "1_0", "agent": "envdrop-mini"} | parameters)
    assert not app.run().switch_page("pages/compare.py").run().exception
    return app


def test_shipped_runs_are_compared_at_once_and_run_for_their_paths_on_request(tiny_runner, pictures):
    for run in carry_out(tiny_runner, settings=("no-instruction",))[1].runs.values():
        save_run(store.SHIPPED, run.about, run.rows().drop_columns("path"))
        run.file.unlink()
    app = open_compare(a="envdrop-mini", b="envdrop-mini", a_under="no-instruction")
    metrics = pictures["compare_all"]
    assert "compare_moves" not in pictures and "no\\-instruction" in app.markdown[0].value
    assert not app.main.button[0].click().run().exception
    assert pictures["compare_all"] == metrics and "compare_moves" in pictures and not app.main.button
    for by in SLICINGS:
        assert not app.segmented_control(key="selection.by").set_value(by).run().exception
        assert f'data-click="{by}/' in pictures["compare_slices"]
    (slide,) = (
        PAGE_SLIDES["compare"].draw(Explorer(tiny_runner, app.session_state["selection"]), "Title").slides
    )
    assert {"Title", "SR by instruction length", "passed the goal"} <= set(slide.itertext())


@pytest.mark.parametrize("part", ["failure/loop", "loop/success"])
def test_a_view_that_names_a_class_of_an_earlier_release_opens_on_all_episodes(tiny_runner, part):
    app = open_compare(a="random", b="shortest", part=part)
    assert not app.main.button[0].click().run().exception
    assert any("All episodes" in it.value for it in app.markdown)
    assert PAGE_SLIDES["compare"].draw(Explorer(tiny_runner, app.session_state["selection"]), "Title").slides


def test_a_link_names_no_file_and_what_is_not_stored_waits_to_be_run(tmp_path, pictures):
    app = open_compare(a=str(write_results(tmp_path / "good.json", GOOD)), b="shortest")
    assert "nothing to compare for a" in app.warning[0].value and not pictures
    app.main.button[0].click().run()
    assert "shortest" in app.markdown[0].value and "100" in app.markdown[0].value


def test_every_number_leads_to_the_episodes_that_it_counts(tiny_runner, tmp_path):
    good, exact, poor = (
        str(write_results(tmp_path / f"{at}.json", it)) for at, it in enumerate((GOOD, REFERENCES, POOR))
    )
    found = compare(store.Store.of(tiny_runner), CompareRequest(a=[poor], b=[good], by=list(SLICINGS)))
    *counted, wandering = found.lines
    assert [len(cases) for _, cases in behind(found, wandering.name).lists.values()] == [3, 0]
    for line in counted:
        counts = [len(cases) for _, cases in behind(found, line.name).lists.values()]
        assert counts == (
            [line.group.wins, line.group.losses] if line.group else [12 * it for it in line.found[:2]]
        )
    assert list(found.moves) == found.outcomes and len(found.outcomes) == 6
    for of_b, row in found.moves.items():
        assert [len(behind(found, f"{of_b}/{of_a}").lists["a"][1]) for of_a in row] == list(row.values())
    seeds = compare(store.Store.of(tiny_runner), CompareRequest(a=[f"{good},{exact}"], b=[poor]))
    case = next(it for it in behind(seeds, "").lists["a"][1] if it.episode == "4_0")
    assert (case.a.seed, case.b.seed) == (1, 0)  # the seed that wins it
