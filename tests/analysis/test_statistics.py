"""Cluster tests against SciPy's permutations, and Holm's method against statsmodels'."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import ndimage, stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.oneway import anova_oneway

from motorlearn.analysis import clusters, significance

STRETCH = np.repeat([0, 1], [7, 5])


def masses(t, threshold):
    found = []
    for stretch in np.unique(STRETCH):
        own, limit = t[stretch == STRETCH], threshold[stretch == STRETCH]
        for passes in (own > limit, own < -limit):
            labels, count = ndimage.label(passes)
            found += [own[labels == label].sum() for label in range(1, count + 1)]
    return found


def plain_t(samples, equal):
    """Student's or Welch's t, with missing values skipped."""
    n, mean, sd = zip(
        *((np.isfinite(s).sum(0), np.nanmean(s, 0), np.nanstd(s, 0, ddof=1)) for s in samples),
        strict=True,
    )
    if len(samples) == 1:
        return mean[0] / sd[0] * np.sqrt(n[0])
    return stats.ttest_ind_from_stats(mean[1], sd[1], n[1], mean[0], sd[0], n[0], equal).statistic


@settings(max_examples=12)
@given(st.sampled_from([(6,), (7,), (4, 4), (3, 5)]), st.booleans(), st.integers(0, 999))
def test_clusters_are_those_of_every_permutation(sizes, equal, seed):
    random = np.random.default_rng(seed)
    curves = random.normal(size=(sum(sizes), 12))
    curves[-sizes[-1] :] += 2.5 * np.sin(np.arange(12) / 2)
    curves[0, seed % 12] = np.nan
    threshold = stats.t.ppf(0.975, np.isfinite(curves).sum(axis=0) - len(sizes))
    people = np.split(np.arange(1, len(curves) + 1), np.cumsum(sizes)[:-1])

    def found_in(*signed_people):
        samples = [np.sign(own)[:, None] * curves[np.abs(own) - 1] for own in signed_people]
        return masses(plain_t(samples, equal), threshold)

    null = stats.permutation_test(
        people,
        lambda *own: max(np.abs(found_in(*own)), default=0),
        permutation_type="samples" if len(sizes) == 1 else "independent",
        n_resamples=np.inf,
        vectorized=False,
    ).null_distribution
    samples = [curves[own - 1] for own in people]
    if len(sizes) == 1:
        ours = clusters.against_zero(*samples, STRETCH, 99, random)
    else:
        ours = clusters.between_groups(*samples, STRETCH, 99, random, equal_variances=equal)
    expected = [(mass, (null >= abs(mass) - 1e-9).mean()) for mass in sorted(found_in(*people))]
    assert expected
    found = np.array(sorted((one.mass, one.p) for one in ours))
    if len(set(sizes)) > 1 and not equal:  # A second null can then only raise p.
        assert (found[:, 1] >= np.array(expected)[:, 1] - 1e-12).all()
        found, expected = found[:, 0], np.array(expected)[:, 0]
    assert_allclose(found, expected)


def test_a_small_and_variable_group_is_not_found_to_differ_for_that():
    random = np.random.default_rng(0)
    rejected = 0
    for _ in range(300):
        curves = random.normal(size=(35, 12)) + 2 * random.normal(size=(35, 1))
        found = clusters.between_groups(4 * curves[:5], curves[5:], STRETCH, 99, random)
        rejected += any(cluster.p <= 0.05 for cluster in found)
    assert rejected <= 0.08 * 300


def test_drawn_permutations_never_give_a_p_of_zero():
    random = np.random.default_rng(0)
    [first, second] = clusters.against_zero(random.normal(9, 1, (30, 12)), STRETCH, 199, random)
    assert (first.first, first.last, second.first, second.last) == (0, 6, 7, 11)
    assert first.p == 1 / 200


@given(st.lists(st.floats(0, 1), min_size=1, max_size=9))
@settings(max_examples=8)  # statsmodels collects garbage on every call.
def test_holm_is_statsmodels(p):
    assert_allclose(significance.holm(p), multipletests(p, method="holm")[1])


def test_effect_sizes_follow_their_definitions():
    random = np.random.default_rng(1)
    groups = {
        name: random.normal(n / 9, n / 5, n) for name, n in zip("abc", (5, 9, 14), strict=True)
    }
    anova, pair, *_ = significance.between_groups(groups, 0.9, equal_variances=True)
    everyone = np.concatenate(list(groups.values()))
    within = sum(len(own) * own.var() for own in groups.values())
    assert anova.effect_size == pytest.approx(1 - within / (len(everyone) * everyone.var()))
    assert anova.p == pytest.approx(anova_oneway(list(groups.values()), use_var="equal").pvalue)
    assert pair.effect_size == pytest.approx(pair.statistic * np.sqrt(1 / 5 + 1 / 9))
