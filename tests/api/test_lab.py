"""The library as a notebook uses it."""

import gc
import importlib
import json
import pickle
import re
import subprocess
import sys
import weakref
from dataclasses import fields, replace
from html import unescape
from types import SimpleNamespace

import pytest
import torch

import vlnviz
from vlnviz import Ablation, InputError, Job
from vlnviz.export.figures import FIGURES

SMALL = {"limit": 12, "seeds": 1}


@pytest.fixture
def lab(tmp_path, monkeypatch):
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path / "home"))
    return vlnviz.Lab(vlnviz.open_demo(), tagger="offline", device="cpu")


def stay(observation):
    return None


def wander(observation):
    return observation.candidates[0].viewpoint if observation.step < 2 else None


def first_half(text):
    return " ".join(text.split()[: len(text.split()) // 2])


def test_importing_lists_the_public_names_and_loads_nothing_heavy():
    script = "import sys, vlnviz; print(*dir(vlnviz)); print({'torch', 'numpy'} & set(sys.modules))"
    names, heavy = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()
    assert (names.split(), heavy) == (sorted(vlnviz.__all__), "set()")


def test_a_study_of_a_notebooks_agent_and_setting_has_the_scores_of_their_rollouts(lab):
    table = lab.study(["demo-mini", wander], [first_half], **SMALL)
    cells, rows = table.to_pandas().set_index(["agent", "setting"]), table.to_pandas(episodes=True)
    assert len(rows) == 4 * 12
    for agent, name in (("demo-mini", "demo-mini"), (wander, "wander")):
        own = rows[(rows.agent == name) & (rows.setting == "first_half")]
        traces = [lab.rollout(agent, lab.episode(key), first_half) for key in own.episode]
        assert [vlnviz.score_path(lab.folder, it.episode, it.path)["ne"] for it in traces] == pytest.approx(
            list(own["ne"])
        )
        assert cells.score[name, "first_half"] == pytest.approx(own.sr.mean())
    assert cells.score_low["demo-mini", "first_half"] < cells.score["demo-mini", "first_half"]
    assert r"first\_half" in table.to_latex()
    assert "demo" in " ".join(table.notes).lower()


def test_an_agent_that_the_program_holds_is_run_anew_unless_vouched_for(lab):
    def study(act, resume=False):
        table = lab.study({"mine": act}, "no-instruction", metric="tl", resume=resume, **SMALL)
        return table.to_pandas().score[0], table.notes[-1][:16]

    walked = study(wander)[0]
    assert study(stay) == (0, "Runs: 2 computed")
    assert study(wander) == (walked, "Runs: 2 computed")
    assert study(wander, resume=True) == (walked, "Runs: 0 computed")
    assert walked > 0


def test_agents_of_one_name_get_a_column_each_and_hide_no_shipped_agent(lab):
    def random(observation):
        return None

    table = lab.study(
        [lambda _: None, lambda it: wander(it), random, "random"], "no-instruction", metric="tl", **SMALL
    )
    lengths = table.to_pandas().groupby("agent").score.first()
    assert dict(lengths > 0) == {
        "<lambda>": False,
        "<lambda> (2)": True,
        "my-random": False,
        "random": True,
    }
    assert "&lt;lambda&gt;" in table._repr_html_()


def test_an_agent_that_was_trained_further_does_not_get_the_shipped_scores(lab):
    agent = lab.agent("demo-mini")
    assert set(lab.study(agent, "no-instruction", **SMALL).to_pandas().agent) == {"demo-mini"}
    with torch.no_grad():
        for weights in agent.parameters():
            weights.zero_()
    changed = lab.study(agent, "no-instruction", **SMALL).to_pandas()
    assert set(changed.agent) == {"my-demo-mini"}
    assert changed.score[0] < 0.5


def test_a_file_is_scored_compared_and_replayed(lab, tmp_path):
    episodes, file = lab.episodes(), tmp_path / "best.json"
    traces = lab.rollouts("shortest", [Job(it) for it in episodes], keep_steps=False)
    records = [{"instr_id": it.episode.id, "trajectory": [[at] for at in it.path]} for it in traces]
    file.write_text(json.dumps(records))
    scores = lab.score(file, save_as="best")
    assert scores.to_pandas().set_index("metric").score["sr"] == 1
    assert len(scores.to_pandas(episodes=True)) == len(episodes)
    compared = lab.compare(file, stay, by="length")
    assert "best" in compared.title
    assert len(compared.to_pandas(episodes=True)) == len(episodes)
    replayed = lab.rollout("best", episodes[0])
    assert replayed.path == episodes[0].path
    assert "<iframe" in replayed._repr_html_()
    with pytest.raises(InputError, match="run outside"):
        lab.causes(replayed)


def test_every_figure_of_the_pages_can_be_saved(lab, tmp_path):
    traces = [lab.rollout("demo-mini", lab.episodes()[0], it) for it in ("vanilla", "mask-direction")]
    for name in FIGURES.keys() - {"reasoning"}:
        lab.figure(name, *traces, step=2).save(tmp_path / "figure.svg")
        assert lab.episodes()[0].id in (tmp_path / "figure.svg").read_text(), name
    with pytest.raises(InputError, match="pdf, svg, png"):
        lab.figure("map", *traces).save(tmp_path / "map.gif")


def test_a_figure_shows_the_traces_that_it_is_given(lab):
    """An agent with a will of its own would walk otherwise if it were run again."""
    calls = []

    def act(observation):
        calls.append(observation.step)
        return wander(observation)

    trace = lab.rollout(act, replace(lab.episodes()[0], instruction="Walk to the <b>purple</b> gong."))
    page = unescape(re.search(r'srcdoc="([^"]*)"', trace._repr_html_())[1])
    assert calls == [0, 1, 2]
    assert page.count("<section") == 3
    assert "gong" in page
    assert "<b>" not in page
    assert not re.search(r'(src|href)="http', page)


def test_an_unpickled_trace_is_drawn_and_its_agent_is_run_only_if_it_has_a_known_name(lab):
    held, named = (lab.rollout(agent, lab.episodes()[0]) for agent in (wander, "demo-mini"))
    lost, found = pickle.loads(pickle.dumps([held, named]))
    assert lab.causes(found).to_pandas().equals(lab.causes(named).to_pandas())
    assert set(lab.causes(held).to_pandas().effect) == {0}
    assert "wander" in repr(lab.figure("map", lost))
    for ask in (lab.causes, lab.smallest_edit, lambda trace: lab.figure("landmarks-in-turn", trace)):
        with pytest.raises(InputError, match="needs to run wander"):
            ask(lost)


def test_a_trace_keeps_no_lab_alive_and_still_plays_without_it():
    lab = vlnviz.Lab(vlnviz.open_demo(), tagger="offline", device="cpu")
    trace = lab.rollout(wander, lab.episodes()[0])
    lab.causes(trace)  # the runner now keeps the trace among its results
    runner = weakref.ref(lab.runner)
    del lab
    gc.collect()
    assert runner() is None
    assert vars(trace).keys() == {field.name for field in fields(trace)}
    assert "<iframe" in trace._repr_html_()


def test_the_caption_of_landmarks_in_turn_names_the_runs_that_are_drawn(lab, tmp_path):
    ablated = lab.rollout("demo-mini", lab.episodes()[0], "mask-object")
    lab.figure("landmarks-in-turn", ablated).save(tmp_path / "figure.svg")
    assert "demo-mini with no ablation; demo-mini with object" in (tmp_path / "figure.svg").read_text()


def test_causes_hold_the_effect_of_masking_each_word(lab):
    trace = lab.rollout("demo-mini", lab.episodes()[0])
    table = lab.causes(trace)
    strongest = table.to_pandas().query("step == 1").sort_values("effect").iloc[-1]
    masked = lab.rollout("demo-mini", trace.episode, Ablation(masked_words=frozenset({strongest.position})))
    first = trace.steps[0]
    fall = first.chosen.probability - masked.steps[0].candidates[first.choice].probability
    assert strongest.effect == pytest.approx(fall, abs=1e-5)
    assert len(lab.causes(trace, "views", step=2).to_pandas()) == 36
    assert lab.smallest_edit(trace).path != trace.path


def test_a_stored_table_is_the_one_that_the_command_exports(lab, cli, tmp_path):
    lab.table("table-6", "demo-mini", metric="spl").save(tmp_path / "own.csv")
    assert (
        cli("export", "table-6", "--agent=demo-mini", "--metric=spl", "--out", tmp_path / "cli.csv").code == 0
    )
    assert (tmp_path / "own.csv").read_text() == (tmp_path / "cli.csv").read_text()
    with pytest.raises(InputError, match="Did you mean 'metric'"):
        lab.table("table-6", metrik="spl")


def test_a_costly_agent_spends_on_one_rollout_and_otherwise_only_when_told(lab):
    class Costly:
        costly, max_steps = True, 3

        def act(self, observation):
            return None

    with pytest.raises(InputError, match=r"max_calls=72\b"):
        lab.study(Costly, "no-instruction", **SMALL)
    assert len(lab.rollout(Costly, lab.episodes()[0]).steps) == 1
    assert len(lab.study(Costly, "no-instruction", max_calls=72, **SMALL).to_pandas()) == 2


def test_reprs_are_one_line_and_traces_stay_plain_data(lab):
    episode = replace(lab.episodes()[0], instruction="Go.\nStop.")
    trace, table = lab.rollout("demo-mini", episode), lab.table("table-6")
    things = [lab, episode, trace, trace.steps[0], lab.agent("demo-mini"), table, table.figure(), Ablation()]
    assert [text for text in map(repr, things) if "\n" in text or len(text) > 200] == []
    again = pickle.loads(pickle.dumps(trace))
    assert again.path == trace.path
    assert "demo-mini" in repr(lab.figure("map", again))


def test_long_work_shows_a_bar_in_a_notebook_alone(lab, capsys, monkeypatch):
    monkeypatch.setattr("vlnviz.api.work._QUIET_SECONDS", 0)
    importlib.import_module("ipykernel")  # as some libraries do in any script
    lab.study(stay, "no-instruction", **SMALL)
    assert "%" not in "".join(capsys.readouterr())
    monkeypatch.setattr("IPython.get_ipython", lambda: SimpleNamespace(kernel=object()))
    lab.study(wander, "no-instruction", **SMALL)
    assert "% |" in capsys.readouterr().out
