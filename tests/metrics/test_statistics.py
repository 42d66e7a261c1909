import math

import numpy as np
import pytest
from scipy import stats

from vlnviz.metrics.statistics import RESAMPLES, Clusters, _resamples, holm


def simulate(draws, clusters, size):
    """Paired successes with true means 0.5 and 0.35, whose level and drop both vary by cluster."""
    level, kept = draws.beta(2, 2, clusters), draws.beta(2.8, 1.2, clusters)
    before = draws.random((clusters, size)) < level[:, None]
    after = before & (draws.random((clusters, size)) < kept[:, None])
    return after.ravel().astype(float), before.ravel().astype(float), np.repeat(np.arange(clusters), size)


def coverage(clusters, size, clustered=True, trials=600):
    draws, hits = np.random.default_rng(0), []
    for _ in range(trials):
        after, before, labels = simulate(draws, clusters, size)
        by = Clusters(labels if clustered else np.arange(len(labels)))
        found = by.mean(before), by.difference(after, before), by.ratio(after - before, before)
        hits.append([it.low <= truth <= it.high for it, truth in zip(found, (0.5, -0.15, -0.3), strict=True)])
    return np.mean(hits, axis=0)


@pytest.mark.parametrize(("clusters", "size"), [(200, 3), (11, 200)], ids=["paths", "houses"])
def test_intervals_cover_the_truth_about_95_times_in_100(clusters, size):
    assert coverage(clusters, size) == pytest.approx(0.95, abs=0.035)


def test_ignoring_the_clusters_would_not():
    assert coverage(11, 40, clustered=False, trials=100).max() < 0.8


def test_intervals_agree_with_scipys_bootstrap_of_the_clusters():
    after, before, labels = simulate(np.random.default_rng(1), 400, 3)
    by_cluster = (after - before).reshape(-1, 3).mean(1)
    theirs = stats.bootstrap([by_cluster], np.mean, method="percentile", rng=0).confidence_interval
    assert Clusters(labels).difference(after, before)[1:] == pytest.approx(theirs, abs=0.003)


def test_the_test_is_scipys_paired_t_test_where_clusters_are_of_one_size():
    after, before, labels = simulate(np.random.default_rng(2), 12, 3)
    theirs = stats.ttest_rel(after.reshape(-1, 3).mean(1), before.reshape(-1, 3).mean(1)).pvalue
    assert Clusters(labels).p_value(after, before) == pytest.approx(theirs)
    assert Clusters(labels).p_value(before, before) == 1


def test_the_order_of_episodes_does_not_matter():
    _, values, labels = simulate(np.random.default_rng(3), 50, 3)
    order = np.random.default_rng(4).permutation(len(values))
    assert Clusters(labels[order]).mean(values[order]) == Clusters(labels).mean(values)


def test_what_the_data_cannot_tell_is_nan():
    assert Clusters(["a", "a"]).mean([1, 0]).value == 0.5
    assert math.isnan(Clusters(["a", "a"]).mean([1, 0]).low)
    assert math.isnan(Clusters(["a", "b"]).ratio([1, 1], [0, 0]).value)


def test_holm_steps_down_and_never_reorders():
    corrected = holm([0.01, 0.04, math.nan, 0.03, 0.005])
    assert corrected == pytest.approx([0.03, 0.06, math.nan, 0.06, 0.02], nan_ok=True)


@pytest.mark.parametrize("clusters", [2, 11, 783])
def test_resamples_are_those_of_drawing_one_after_another(clusters):
    draws = np.random.RandomState(0)
    plain = [
        np.bincount(draws.randint(clusters, size=clusters), minlength=clusters) for _ in range(RESAMPLES)
    ]
    assert np.array_equal(_resamples(clusters), plain)
