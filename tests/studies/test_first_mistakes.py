"""First mistakes of one agent's runs and files, and the step of a trace that they open."""

import numpy as np
import pytest

from tests.route_world import write_routes
from tests.street_world import way, write_street_folder
from vlnviz import Choice
from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.inputs import ablate_episodes
from vlnviz.agents.plain import as_agent
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.sample import Sample, split_episodes
from vlnviz.metrics.mistakes import ENDINGS, MISTAKES
from vlnviz.navigation.mistakes import decision_of
from vlnviz.navigation.replay import replay
from vlnviz.navigation.rollout import Job
from vlnviz.navigation.runner import Runner
from vlnviz.studies.mistakes import kinds_among, with_mistakes
from vlnviz.studies.provenance import Condition
from vlnviz.studies.rows import score_rows
from vlnviz.studies.runs.producing import walk_and_score
from vlnviz.studies.tables.scores import EpisodeScores


def of_rows(folder, episodes, rows):
    return with_mistakes(folder, EpisodeScores("agent", Condition(), [rows], {it.id: it for it in episodes}))


def of_paths(folder, episodes, paths, answers=()):
    return of_rows(folder, episodes, score_rows(folder, episodes, paths, answers=answers))


def of_agent(runner, agent, episodes, known=None):
    ablated = ablate_episodes(runner.folder, runner.tagger, episodes, Ablation())
    return of_rows(runner.folder, episodes, walk_and_score(runner, as_agent(agent), ablated, known=known))


def first_episode(runner):
    return runner.episodes("r2r", "val_unseen")[:1]  # along abcf


def test_a_run_knows_what_ended_each_walk_and_a_run_that_borrows_the_walk_does_too(tiny_runner):
    def dawdles(seen):
        return "b" if seen.step == 14 else {"a": "d", "d": "a"}[seen.viewpoint]

    def falls_silent(seen):
        return Choice(None, is_valid=False) if seen.step else "b"

    def stops(seen):
        return None if seen.step else "b"

    episodes = first_episode(tiny_runner)
    for agent, kind in (
        (dawdles, "out of steps"),
        (falls_silent, "no valid answer"),
        (stops, "stopped early"),
    ):
        found = of_agent(tiny_runner, agent, episodes)
        assert found.mistakes[0][0].kind == kind and found.ran_out.item() == (agent is dawdles)
        assert ("no valid answer" in kinds_among(found)) == (agent is falls_silent)
        assert of_agent(tiny_runner, stops, episodes, known=found.seeds[0]).mistakes == found.mistakes


def test_a_result_files_step_limit_is_where_its_walks_pile_up(tiny_runner):
    folder, episodes = tiny_runner.folder, tiny_runner.episodes("r2r", "val_unseen")[:3]
    slow = "ad" * 5 + "ab"
    assert of_paths(folder, episodes, [slow] * 3).ends_in("out of steps").all()
    for paths in ([slow, "ab", "ab"], ["ab"] * 3):
        assert of_paths(folder, episodes, paths).ends_in("stopped early").all()


@pytest.mark.parametrize(
    ("path", "midstop", "expected"),
    [
        ("adgda", None, ("wrong first step", 1)),
        ("aba", None, ("stopped early", 2)),  # it ends at the goal, and turned back too soon
        ("abcfihgda", "g", ("passed the goal", 5)),
        ("abcfc", "f", ("stopped early", 5)),
        ("abcfi", "f", ("later wrong turn", 4)),
    ],
)
def test_a_round_trip_is_judged_on_the_leg_that_failed(tiny_data, path, midstop, expected):
    folder = DataFolder(write_routes(tiny_data))
    episodes = split_episodes(folder, "r2r-back", "val_unseen")
    assert of_paths(folder, episodes, [path], [midstop]).mistakes[0][0][:2] == expected


def test_a_mistake_opens_at_its_decision_after_a_jump(tiny_runner):
    def jumps(seen):
        return ["d", "g", "b", "a", None][seen.step]  # from g to b it walks back through d and a

    episodes = first_episode(tiny_runner)
    ((mistake,),) = of_agent(tiny_runner, jumps, episodes).mistakes
    assert mistake == ("later wrong turn", 6, "b")
    assert decision_of(tiny_runner.rollout(jumps, episodes[0]), mistake) == 4


def test_on_the_street_a_turn_is_a_step_and_no_move(tmp_path):
    runner = Runner(write_street_folder(tmp_path), device="cpu")
    episode = runner.episodes("map2seq", "unseen_dev")[0]  # north to (5, 5), and east to (8, 5)
    for path, kind, action, step in (
        (way((5, 2), (5, 5), (3, 5)), "later wrong turn", "left", 4),
        (way((5, 2), (5, 5), (6, 5)), "stopped early", "stop", 6),
        (way((5, 2), (5, 5), (10, 5)), "passed the goal", "forward", 9),
    ):
        ((mistake,),) = of_paths(runner.folder, [episode], [path]).mistakes
        trace = replay(runner, "file", episode, Ablation(), path)
        assert (mistake.kind, decision_of(trace, mistake)) == (kind, step)
        assert trace.steps[step - 1].chosen.action == action


@pytest.mark.parametrize("name", ["envdrop-mini", "duet-mini", "fast-mini"])
def test_real_mistakes_add_up_and_open_at_the_decision_that_makes_them(real_runner, name):
    folder = real_runner.folder
    episodes = sorted(Sample(30).episodes(folder, "r2r", "val_unseen"), key=lambda it: it.id)
    traces = real_runner.rollouts(real_runner.agent(name), [Job(it) for it in episodes])
    found = of_paths(folder, episodes, [trace.path for trace in traces])
    assert np.array_equal(sum(map(found.ends_in, MISTAKES)), ~found.solved)
    assert np.array_equal(found.ends_in("passed the goal"), found.by_seed("osr") > found.by_seed("sr"))
    for trace, mistake in zip(traces, found.mistakes[0], strict=True):
        if mistake and mistake.kind in ENDINGS:
            assert decision_of(trace, mistake) == len(trace.steps)
        elif mistake:
            step = trace.steps[decision_of(trace, mistake) - 1]
            assert trace.path[mistake.step] in (step.chosen.viewpoint, *step.jump)
