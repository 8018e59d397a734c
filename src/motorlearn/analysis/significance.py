"""Tests of one measure within and between groups, with effect sizes. The tests are SciPy's."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from motorlearn.core.arrays import Floats

SIGNIFICANCE = 0.05
"""A finding calls a corrected p below this significant, whatever the level of its intervals."""
MEAN = "mean"
ONE_SAMPLE = "one-sample t"
PAIRED = "paired t"
WELCH = "Welch's t"
STUDENT = "Student's t"
ANOVA = "one-way ANOVA"


class Tested(NamedTuple):
    """A row of tests.csv, but for what was measured.

    Attributes:
        test: The test's name, or `MEAN` for a mean that nothing is tested against.
        group: A group's name, a difference such as "B - A", or "" for all groups.
        n: How many people it rests on.
        estimate: Their mean, or the difference between two means.
        lower: The lower end of its interval.
        upper: The upper end.
        statistic: t, or F.
        df: The degrees of freedom. For F, those between the groups.
        df_error: For F, those within the groups.
        p: The two-sided p.
        p_holm: For a pair of groups, p after Holm's correction for all pairs.
        effect: The name of the effect size: "d", "dz" or "eta squared".
        effect_size: Its value.
    """

    test: str
    group: str
    n: int
    estimate: float = np.nan
    lower: float = np.nan
    upper: float = np.nan
    statistic: float = np.nan
    df: float = np.nan
    df_error: float = np.nan
    p: float = np.nan
    p_holm: float = np.nan
    effect: str = ""
    effect_size: float = np.nan


def within_group(group: str, values: Floats, level: float, test: str = ONE_SAMPLE) -> Tested:
    """Test a group's values against zero, as `ONE_SAMPLE` or `PAIRED`, or give only a `MEAN`."""
    mean = float(values.mean())
    if len(values) < 2 or not np.ptp(values):
        return Tested(MEAN, group, len(values), mean)
    with warnings.catch_warnings(action="ignore"):  # Of values that are nearly all alike.
        found = stats.ttest_1samp(values, 0)
    effect = "dz" if test == PAIRED else "d"
    row = _of_t_test(test, group, len(values), mean, found, level, effect, values.std(ddof=1))
    return Tested(MEAN, group, row.n, mean, row.lower, row.upper) if test == MEAN else row


def between_groups(
    groups: Mapping[str, Floats], level: float, *, equal_variances: bool
) -> Iterator[Tested]:
    """Yield an ANOVA of three or more groups, and then each later group minus each earlier one."""
    groups = {name: values for name, values in groups.items() if len(values) > 1}
    if len(groups) > 2 and any(np.ptp(values) for values in groups.values()):
        yield _anova(list(groups.values()))
    pairs = [
        _pair(f"{later} - {earlier}", groups[earlier], groups[later], level, equal_variances)
        for earlier, later in combinations(groups, 2)
        if np.ptp(groups[earlier]) or np.ptp(groups[later])
    ]
    for pair, corrected in zip(pairs, holm([pair.p for pair in pairs]), strict=True):
        yield pair._replace(p_holm=corrected)


def holm(p: Sequence[float]) -> Floats:
    """Correct p-values by the method of Holm (1979), Scand J Stat 6:65."""
    order = np.argsort(p)
    corrected = np.empty(len(p))
    corrected[order] = np.maximum.accumulate(np.sort(p) * np.arange(len(p), 0, -1))
    return corrected.clip(max=1)


def _pair(name: str, earlier: Floats, later: Floats, level: float, equal_variances: bool) -> Tested:
    with warnings.catch_warnings(action="ignore"):
        found = stats.ttest_ind(later, earlier, equal_var=equal_variances)
    people = len(earlier) + len(later)
    pooled_sd = np.sqrt(sum(len(own) * own.var() for own in (earlier, later)) / (people - 2))
    test = STUDENT if equal_variances else WELCH
    difference = float(later.mean() - earlier.mean())
    return _of_t_test(test, name, people, difference, found, level, "d", pooled_sd)


def _of_t_test(
    test: str, group: str, n: int, estimate: float, found: Any, level: float, effect: str, sd: float
) -> Tested:
    lower, upper = found.confidence_interval(level)
    return Tested(
        test,
        group,
        n,
        estimate,
        lower,
        upper,
        found.statistic,
        found.df,
        p=found.pvalue,
        effect=effect,
        effect_size=estimate / sd,
    )


def _anova(groups: Sequence[Floats]) -> Tested:
    with warnings.catch_warnings(action="ignore"):
        found = stats.f_oneway(*groups)
    people = sum(map(len, groups))
    between = len(groups) - 1
    within = people - len(groups)
    explained = found.statistic * between
    return Tested(
        ANOVA,
        "",
        people,
        statistic=found.statistic,
        df=between,
        df_error=within,
        p=found.pvalue,
        effect="eta squared",
        effect_size=explained / (explained + within),
    )
