"""Seeded simulations of the intervals and tests. docs/statistics.md gives their figures."""

import math
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from vlnviz.metrics.statistics import Clusters, holm
from vlnviz.studies.tables.formatting import change_text

MANUAL = Path(__file__).resolve().parents[2] / "docs" / "statistics.md"
RATES = (0.01, 0.03, 0.1, 0.3, 0.5, 0.9, 0.99)
HOUSES = (18, 141, 177, 192, 207, 216, 243, 255, 300, 300, 300)
DESIGNS = {  # the clusters' sizes, and how alike the episodes of one are
    "20 independent episodes": ((1,) * 20, 0),
    "50 independent episodes": ((1,) * 50, 0),
    "7 paths of 3 that succeed or fail together": ((3,) * 7, 0.999),
    "200 paths of 3": ((3,) * 200, 0.5),
    "40 paths of 12": ((12,) * 40, 0.5),
    "3 houses of 20": ((20,) * 3, 0.1),
    "11 houses of 18 to 300": (HOUSES, 0.05),
}
KEPT = (0.97, 0.7, 0.1)  # the share of the successes that an ablation leaves
TRIALS = 150


def successes(draws, rate, labels, likeness):
    """Each cluster has a rate of its own, drawn so that two of its episodes correlate by `likeness`."""
    own = np.full(labels.max() + 1, rate)
    if likeness:
        own = draws.beta(rate * (1 / likeness - 1), (1 - rate) * (1 / likeness - 1), len(own))
    return draws.random(len(labels)) < own[labels]


def simulate(draws, sizes, likeness, rate=0.5, kept=0.7):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    before = successes(draws, rate, labels, likeness)
    return before & successes(draws, kept, labels, likeness), before, labels


@cache
def coverage(design, rate):
    """Of a score, a gap and a relative change. A sample whose vanilla score is 0 has no relative change."""
    draws, hits = np.random.default_rng(0), []
    for kept in KEPT * TRIALS:
        after, before, labels = simulate(draws, *DESIGNS[design], rate, kept)
        by = Clusters(labels)
        found = by.mean(before), by.difference(after, before), by.change(after, before)
        truths = rate, rate * (kept - 1), kept - 1
        hits.append(
            [
                math.nan if math.isnan(it.value) else it.low <= truth <= it.high
                for it, truth in zip(found, truths, strict=True)
            ]
        )
    return np.nanmean(hits, axis=0)


@pytest.mark.parametrize("design", DESIGNS)
def test_scores_gaps_and_changes_cover_the_truth_at_every_rate(design):
    lowest = np.min([coverage(design, rate) for rate in RATES], axis=0)
    assert lowest.min() >= 0.9
    assert f"| {design} | {' | '.join(f'{it:.0%}' for it in lowest)} |" in MANUAL.read_text("utf-8")


@pytest.mark.parametrize("design", ["200 paths of 3", "11 houses of 18 to 300"])
def test_they_are_no_wider_than_they_must_be_where_there_is_much_to_go_on(design):
    assert coverage(design, 0.5) == pytest.approx(0.955, abs=0.03)


def test_ignoring_the_clusters_would_not_cover_it():
    draws, hits = np.random.default_rng(0), []
    for _ in range(100):
        _, values, labels = simulate(draws, *DESIGNS["11 houses of 18 to 300"])
        found = Clusters(np.arange(len(labels))).mean(values)
        hits.append(found.low <= 0.5 <= found.high)
    assert np.mean(hits) < 0.7


@pytest.mark.parametrize("rate", [0.02, 0.5, 0.98])
def test_distances_and_weighted_rates_are_covered_too(rate):
    draws, by, hits = np.random.default_rng(0), Clusters(np.arange(20)), []
    for _ in range(400):
        solved = draws.random(20) < rate
        spl = solved * draws.beta(9, 1, 20)
        error = np.where(solved, draws.uniform(0, 3, 20), 3 + draws.exponential(6, 20))
        worse = error + (draws.random(20) < 0.1) * draws.exponential(6, 20)
        found = by.mean(spl), by.mean(error, is_rate=False), by.difference(worse, error, is_rate=False)
        truths = 0.9 * rate, 1.5 * rate + 9 * (1 - rate), 0.6
        hits.append([it.low <= truth <= it.high for it, truth in zip(found, truths, strict=True)])
    assert np.mean(hits, axis=0).min() >= 0.9


@pytest.mark.parametrize("solved", [0, 1, 10, 20])
def test_independent_episodes_get_scipys_exact_interval(solved):
    exact = stats.binomtest(solved, 20).proportion_ci(method="exact")
    assert Clusters(range(20)).mean(np.arange(20) < solved)[1:] == pytest.approx(exact)


def test_no_success_in_20_leaves_room_up_to_17_percent():
    assert Clusters(range(20)).mean(np.zeros(20)) == pytest.approx((0, 0, 0.168), abs=0.001)


def test_distances_that_never_vary_still_leave_room():
    _, low, high = Clusters(range(20)).mean(np.full(20, 7.5), is_rate=False)
    assert low < 7.3 and high > 7.7
    assert Clusters(range(20)).mean(np.zeros(20), is_rate=False) == pytest.approx((0, 0, 0.5), abs=0.01)


def test_two_paths_that_agree_tell_almost_nothing():
    half = Clusters(["a", "a", "b", "b"]).mean([1, 0, 1, 0])
    assert half.value == 0.5 and half.low < 0.15 and half.high > 0.85
    assert Clusters(["a", "b"]).paired([1, 1], [0, 0]).p > 0.3


def test_large_samples_get_what_scipys_bootstrap_and_t_test_give():
    after, before, labels = simulate(np.random.default_rng(1), (3,) * 800, 0.5, kept=0.95)
    by, paths = Clusters(labels), [it.reshape(-1, 3).mean(1) for it in (after, before)]
    for ours, statistic in (
        (by.mean(before), lambda _, b, axis: b.mean(axis)),
        (by.difference(after, before), lambda a, b, axis: (a - b).mean(axis)),
        (by.change(after, before), lambda a, b, axis: a.mean(axis) / b.mean(axis) - 1),
    ):
        theirs = stats.bootstrap(paths, statistic, paired=True, method="percentile", n_resamples=2000, rng=0)
        assert ours[1:] == pytest.approx(theirs.confidence_interval, abs=0.003)
    rolled = np.roll(before, 3 * 7)
    rolled[:60] = True
    theirs = stats.ttest_rel(rolled.reshape(-1, 3).mean(1), paths[1]).pvalue
    assert by.paired(rolled, before).p == pytest.approx(theirs, rel=0.02)


def test_a_test_a_gap_and_a_change_never_disagree():
    draws, verdicts = np.random.default_rng(2), set()
    for _ in range(300):
        after, before, labels = simulate(draws, (2,) * 15, 0.3, kept=0.5)
        gap, change = Clusters(labels).paired(after, before), Clusters(labels).change(after, before)
        assert gap.is_significant == (gap.high < 0) == (change.high < 0)
        verdicts.add(gap.is_significant)
    assert verdicts == {True, False}


def trained(draws, ease, seeds, spread, gain=0.0):
    """[seed, episode]. Seeds mostly agree on an episode, and their true scores lie `spread` apart."""
    levels = gain + spread * draws.standard_normal((seeds, 1))
    return draws.random((seeds, len(ease))) < 0.1 + 0.8 * ease + levels


def significant_share(seeds, spread, gain=0.0, trials=1000):
    draws, labels, found = np.random.default_rng(0), np.arange(2349) // 3, []
    by = Clusters(labels)
    for _ in range(trials):
        ease = successes(draws, 0.5, labels, 0.4)
        a, b = trained(draws, ease, seeds[0], spread, gain), trained(draws, ease, seeds[1], spread)
        found.append(by.paired(a, b).is_significant)
    return np.mean(found)


@pytest.mark.parametrize("seeds", [(2, 2), (3, 3), (5, 5), (3, 1)], ids=str)
def test_one_recipe_is_seldom_found_to_differ_from_itself(seeds):
    shares = [significant_share(seeds, spread) for spread in (0, 0.01, 0.03)]
    assert max(shares) <= 0.08
    row = f"| {seeds[0]} against {seeds[1]} | {' | '.join(f'{it:.1%}' for it in shares)} |"
    assert row in MANUAL.read_text("utf-8")


def test_a_real_gain_still_shows_through_the_seeds_spread():
    assert significant_share((3, 3), 0.01, gain=0.05, trials=100) > 0.85


def test_the_spread_cancels_between_two_settings_of_the_same_seeds():
    draws, labels = np.random.default_rng(0), np.arange(600) // 3
    before = trained(draws, successes(draws, 0.5, labels, 0.4), 5, 0.1)
    after = before & (draws.random(before.shape) < 0.92)
    assert Clusters(labels).paired(after, before, share_seeds=True).is_significant
    assert not Clusters(labels).paired(after, before).is_significant


def test_the_order_of_episodes_does_not_matter():
    _, values, labels = simulate(np.random.default_rng(3), (3,) * 50, 0.5)
    order = np.random.default_rng(4).permutation(len(values))
    assert Clusters(labels[order]).mean(values[order]) == Clusters(labels).mean(values)


def test_what_the_data_cannot_tell_is_nan():
    assert Clusters(["a", "a"]).mean([1, 0]).value == 0.5
    assert math.isnan(Clusters(["a", "a"]).mean([1, 0]).low)
    assert math.isnan(Clusters(["a", "b"]).change([1, 1], [0, 0]).value)
    assert math.isnan(Clusters(["a", "b"]).change([-1, -2], [-3, -4], is_rate=False).value)


def test_holm_steps_down_and_never_reorders():
    corrected = holm([0.01, 0.04, math.nan, 0.03, 0.005])
    assert corrected == pytest.approx([0.03, 0.06, math.nan, 0.06, 0.02], nan_ok=True)


def test_a_change_on_two_clusters_prints_no_astronomic_end():
    change = Clusters([0, 0, 1, 1]).change([1, 0, 1, 0], [1, 0, 1, 0])
    assert change_text(change) == ("0%", "[−100, ∞]")
