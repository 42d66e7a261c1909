"""The indoor pages under Streamlit's test runner, on the made-up houses."""

import re
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import fromstring

import pytest
from streamlit.testing.v1 import AppTest

from tests.tiny_world import write
from vlnviz import Ablation, Job, score_path
from vlnviz.session.saved_views import saved_views
from vlnviz.text.words import split_words
from vlnviz.ui import causes, episodes, panorama, walkthrough
from vlnviz.ui.notices import advice, plain

APP = Path(__file__).parents[2] / "app.py"
HOSTILE = "<b>*x*</b> :red[y] $z$"


@pytest.fixture(autouse=True)
def pictures(pictures_of, tiny_data, tmp_path, monkeypatch):
    monkeypatch.setenv("VLNVIZ_DATA", str(tiny_data))
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path / "home"))
    return pictures_of(causes, episodes, panorama, walkthrough)


def open_page(page, **parameters):
    app = AppTest.from_file(APP, default_timeout=120)
    app.query_params.update({"episode": "3_0"} | parameters)
    if page != "walkthrough":
        app.run().switch_page(f"pages/{page}.py")
    return checked(app.run())


def checked(app):
    assert not app.exception
    return app


def words(elements):
    return " ".join(element.value for element in elements).replace("\\", "").replace("\u2060", "")


def button(app, label):
    return next(it for it in app.button if it.label == label)


def test_a_stale_link_says_what_is_missing_and_runs_no_code():
    app = open_page(
        "walkthrough", episode="9_9", agent="os:getcwd", versus="recbert", seed="x", dataset="rxr"
    )
    for missing in ("episode “9_9”", "agent “os:getcwd”", "agent “recbert”", "“seed”", "dataset “rxr”"):
        assert missing in words(app.warning)
    assert not app.error and app.session_state["selection"].agent == "duet-mini"


def test_two_agents_are_compared_and_a_head_is_chosen(pictures):
    open_page("walkthrough", agent="recbert-mini", versus="hamt-mini")
    assert "recbert-mini" in pictures["title0"] and "hamt-mini" in pictures["title1"]
    averaged = pictures["words0"]
    open_page("walkthrough", agent="recbert-mini", versus="hamt-mini", layer="1", head="2")
    assert pictures["words0"] != averaged


def test_a_search_shows_its_backtracks(pictures):
    open_page("walkthrough", agent="fast-mini")
    assert any('d="M' in tag and "backtrack" in tag for tag in pictures["map0"].split("<"))


def test_retyping_reruns_and_an_empty_text_is_refused(pictures):
    app = open_page("walkthrough")

    def retype(text):
        app.text_area[0].set_value(text)
        return checked(button(app, "Run").click().run())

    assert (
        "instruction retyped" in words(retype("Turn <i>left</i>.").markdown)
        and "<i>" not in pictures["words1"]
    )
    assert "is empty" in words(retype(" ").toast)


@pytest.fixture
def original(tiny_runner):
    """envdrop-mini's run of 3_0, which passes the sofa and the chair."""
    episode = next(it for it in tiny_runner.episodes("r2r", "val_unseen") if it.id == "3_0")
    return tiny_runner.rollout(tiny_runner.agent("envdrop-mini"), episode)


@pytest.mark.parametrize("analysis", ["words", "views", "objects"])
def test_a_causal_map_gives_the_largest_fall_of_masking_each_in_turn(
    tiny_runner, original, pictures, analysis
):
    at = original.path.index("e")
    step, forced = original.steps[at], tuple(step.choice for step in original.steps)
    masks = {
        "words": [Ablation(masked_words=frozenset({word})) for word in range(step.word_attention.shape[-1])],
        "views": [Ablation(blank_views=frozenset({("e", view)})) for view in range(36)],
        "objects": [
            Ablation(masked_objects=frozenset({it.id}))
            for it in tiny_runner.folder.scene("house3", "e").objects
        ],
    }[analysis]
    jobs = [Job(original.episode, mask, forced) for mask in masks]
    runs = tiny_runner.rollouts(tiny_runner.agent("envdrop-mini"), jobs)
    falls = [step.chosen.probability - run.steps[at].chosen.probability for run in runs]
    app = open_page("walkthrough", agent="envdrop-mini", step=str(at + 1), cause=analysis)
    assert f"Largest fall at this step: {max(falls) * 100:z.0f} points" in words(app.markdown)
    assert f"over the {len(masks)} {analysis}" in words(app.markdown)
    assert pictures["cause0"] != pictures["cause1"]
    if analysis == "objects":  # their effects are small here, and only the bars show tenths
        assert all(f"{fall:z.1%}".replace("-", "−") in pictures["cause1"] for fall in falls)


def test_a_viewpoint_without_objects_has_no_causal_map_of_them(pictures):
    app = open_page("walkthrough", agent="envdrop-mini", step="1", cause="objects")
    assert "No object has a box" in words(app.caption) and "cause0" not in pictures


def test_the_smallest_edit_names_words_that_do_send_the_agent_elsewhere(tiny_runner, original):
    app = open_page("walkthrough", agent="envdrop-mini", cause="edit")
    claim = words(app.markdown)
    masked = checked(button(app, "Show that run").click().run()).session_state["selection"].masked
    named = ".*".join(f"“{re.escape(split_words(original.episode.instruction)[at])}”" for at in masked)
    assert re.search(f"Masking {named}.* is enough", claim)

    def strays(positions):
        run = tiny_runner.rollout(
            tiny_runner.agent("envdrop-mini"), original.episode, Ablation(masked_words=frozenset(positions))
        )
        return not score_path(tiny_runner.folder, replace(original.episode, path=original.path), run.path)[
            "sr"
        ]

    assert strays(masked) and not any(strays(set(masked) - {at}) for at in masked)


def test_a_masked_object_leaves_the_words_that_the_agent_gets(pictures):
    shown = []
    for vision in ("vanilla", "mask-foreground"):
        open_page("panorama", agent="envdrop-mini", vision=vision, episode="3_0", step="2")
        shown.append(pictures["grid"])
    assert "caption views" in pictures["grid"]
    assert ("couch" in shown[0], "couch" in shown[1]) == (True, False)


def column_of(pictures, column):
    heads, *rows = fromstring(pictures["episode_list"])
    at = [head.text.split()[0] for head in heads].index(column)
    return [row[at].text for row in rows]


def test_episodes_are_searched_and_get_their_outcomes(pictures):
    app = open_page("episodes", agent="shortest")
    checked(button(app, "Find outcomes").click().run())
    assert set(column_of(pictures, "Outcome")) == {"succeeds in both"}
    checked(app.text_input[0].set_value("COUCH now").run())
    assert column_of(pictures, "Episode") == ["2_2"]
    checked(app.text_input[0].set_value("house3").run())
    assert set(column_of(pictures, "House")) == {"house3"}
    assert "No episode matches" in words(app.text_input[0].set_value("(").run().info)
    assert checked(app.toggle(key="selection.zoom").set_value(True).run()).get("plotly_chart")


def test_an_imported_result_file_becomes_an_agent(tiny_data, tiny_runner, pictures):
    listed = [{"instr_id": it.id, "path": it.path[:2]} for it in tiny_runner.episodes("r2r", "val_unseen")]
    write(tiny_data / "results/good.json", listed)
    write(tiny_data / "results/short.json", listed[1:])
    app = open_page("data")
    app.text_input[0].set_value(HOSTILE)

    def submit(file):
        next(it for it in app.selectbox if it.label.startswith("Or one")).set_value(file)
        return checked(button(app, "Score and store").click().run())

    assert "no result for 1 of the 12" in words(submit("short.json").error)
    assert HOSTILE in words(submit("good.json").success)
    app = open_page("walkthrough", agent=HOSTILE)
    assert "5.0 m from the goal" in words(app.markdown)
    assert "neither probabilities nor attention" in pictures["heatmap_notes"]
    open_page("episodes", agent=HOSTILE)
    assert set(column_of(pictures, "Outcome")) == {"fails in both"}
    assert "no result file has this" in words(open_page("walkthrough", agent=HOSTILE, vision="flip").error)


def test_a_view_is_saved_and_opened_again():
    app = open_page("present", words="mask-object", step="2")
    app.text_input(key="view_name").set_value(HOSTILE)
    checked(button(app, "Save").click().run())
    assert [view.name for view in saved_views()] == [HOSTILE]
    app = open_page("present", episode="1_0")
    chosen = checked(button(app, "Open").click().run()).session_state["selection"]
    assert (chosen.episode, chosen.words, chosen.step) == ("3_0", "mask-object", 2)


def test_an_empty_folder_leads_to_the_data_page(tmp_path, monkeypatch):
    (tmp_path / "empty").mkdir()
    monkeypatch.setenv("VLNVIZ_DATA", str(tmp_path / "empty"))
    assert "holds no dataset" in words(open_page("walkthrough").error)
    files, agents = (" ".join(it.value.to_numpy().flat) for it in open_page("data").table)
    assert f"`vlnviz fetch r2r --data {tmp_path / 'empty'}`" in files
    assert f"`vlnviz fetch captions --data {tmp_path / 'empty'}`" in agents


def test_markdown_shows_users_text_as_it_is():
    assert plain("*a* <b> `c`") == r"\*a\* \<b\> \`c\`"
    assert advice("<b>: run `vlnviz doctor`.").endswith(r" run `vlnviz doctor`\.")
    assert ":smile:" not in plain(":smile:").replace("\\", "")


def test_an_agent_that_lacks_the_ablated_run_keeps_the_original_and_the_controls(
    cli, tiny_data, tmp_path, pictures
):
    cli("run", "--agent", "shortest", "--data", tiny_data, "--out", tmp_path / "run.json")
    assert cli("score", tmp_path / "run.json", "--save-as", "mine", "--data", tiny_data).code == 0
    app = open_page("walkthrough", agent="mine", masked="1")
    assert "no result file has this" in words(app.error)
    assert "panorama0" in pictures and "panorama1" not in pictures
    assert not checked(app.button(key="undo").click().run()).error and "panorama1" in pictures


def test_words_that_the_setting_masked_offer_no_click(pictures):
    open_page("walkthrough", words="mask-direction")
    marks = list(fromstring(pictures["words1"]))
    struck = ["line-through" in mark[0].get("style", "") for mark in marks]
    assert any(struck) and struck == ["data-click" not in mark.attrib for mark in marks]


def test_a_second_agent_is_named_with_its_ablation_and_can_be_cleared_in_the_sidebar(pictures):
    app = open_page("walkthrough", agent="prevalent-mini", words="mask-direction", head="2")
    assert re.search("prevalent-mini.s attention on words", pictures["heatmap_notes"])
    app.session_state["compare_menu"] = True
    checked(app.run().selectbox(key="selection.versus").set_value("recbert-mini").run())
    assert "recbert-mini is a small" in words(app.sidebar.caption)
    assert "prevalent-mini, nothing changed" in pictures["title0"]
    assert "recbert-mini, direction words masked" in pictures["title1"]
    assert not checked(app.button(key="clear_versus").click().run()).session_state["selection"].versus
    app = open_page("episodes", agent="shortest", versus="random")
    checked(button(app, "Find outcomes").click().run())
    assert "compare shortest unchanged and random with nothing changed" in words(app.caption)


def test_showing_the_smallest_edit_gives_it_to_the_first_agent_and_keeps_the_head():
    app = open_page("walkthrough", agent="recbert-mini", versus="envdrop-mini", head="2", cause="edit")
    chosen = checked(button(app, "Show that run").click().run()).session_state["selection"]
    assert chosen.masked and (chosen.versus, chosen.head) == ("", 2)


@pytest.mark.parametrize("forcing", [{"moves": "wrong-step"}, {"forced": "1:stop"}])
def test_showing_the_smallest_edit_leaves_no_move_forced(forcing):
    app = open_page("walkthrough", agent="recbert-mini", cause="edit", **forcing)
    assert app.session_state["selection"].ablation != Ablation()
    chosen = checked(button(app, "Show that run").click().run()).session_state["selection"]
    assert chosen.masked and chosen.ablation == Ablation(masked_words=frozenset(chosen.masked))


def test_a_word_that_occurs_twice_is_named_by_its_place():
    text = split_words("Turn right, go on and turn right again")
    assert causes._name_word(text, 3) == "“go”"
    assert causes._name_word(text, 7) == "“right” (word 8, in “and turn right again”)"


def test_the_flip_joins_a_mask_and_leaves_it_again():
    app = open_page("panorama", vision="mask-mentioned")
    for flipped, vision in ((True, "mask-mentioned+flip"), (False, "mask-mentioned")):
        assert app.toggle(key="flipped").set_value(flipped).run().session_state["selection"].vision == vision


def test_a_word_class_says_that_it_finds_nothing_in_another_language(pictures):
    open_page("walkthrough", agent="shortest", words="mask-direction", text="सीढ़ियों के पास बाएँ मुड़ें")
    assert "is not English" in pictures["word_notes1"] and "word_notes0" not in pictures
