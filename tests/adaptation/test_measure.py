"""Measures of tables of trials: against published studies, and on schedules with known answers."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import least_squares

import motorlearn as ml
from motorlearn.adaptation.measuring.exponential import exponential, fit_exponentials
from motorlearn.adaptation.measuring.phases import find_course
from motorlearn.adaptation.protocol import TrialProtocol

CLAMP = {"feedback": "clamp"}
UNSEEN = {"feedback": "none"}
EXACT = {"outliers": "none", "permutations": 99}


def block(trials, perturbation=0, **more):
    return {"trials": trials, "perturbation": perturbation, **more}


def people(blocks, runs=6, seed=0, **parameters):
    """A synthetic table, as a lab would have it."""
    table = ml.simulate(
        "single-rate", {"blocks": blocks}, runs=runs, seed=seed, parameters=parameters
    ).data
    return table.drop(columns="synthetic_error", errors="ignore").astype(
        {"participant": str, "feedback": str}
    )


def measured(table, **options):
    return ml.measure(ml.read(table, sign="same", as_read=True), **EXACT | options)


def by_person(result, phase="exposure 1"):
    rows = result.measures[result.measures["phase"].isin([phase, "baseline"])]
    return rows.pivot(index="participant", columns="measure", values="value")


@pytest.fixture(scope="module")
def kim(shared):
    return ml.read(shared / "data/kim2019-exp1/exp1.csv.gz")


@pytest.fixture(scope="module")
def kim_measured(kim):
    recipe = {"outliers": "kim", "t_test": "student", "level": 0.95, "cluster_cycles": "16:95"}
    return ml.measure(kim, by="group", **recipe)


def oracle(shared, name):
    return pd.read_csv(shared / f"oracles/library/{name}.csv", dtype={"participant": str})


def test_kims_cycles_and_measures(kim_measured, shared):
    assert kim_measured.exclusions["outliers"].sum() == 281
    cycles = oracle(shared, "kim2019_exp1_cycles").set_index("participant").drop(columns="group")
    ours = kim_measured.cycles.pivot(index="participant", columns="cycle", values="response")
    assert_allclose(ours.loc[cycles.index], cycles, atol=1e-5)
    expected = (
        oracle(shared, "kim2019_exp1_measures").set_index("participant").drop(columns="group")
    )
    ours = by_person(kim_measured).rename(columns={"variability": "baseline_sd"})
    assert_allclose(ours.loc[expected.index, expected.columns], expected, atol=1e-5)


def test_kims_published_statistics(kim_measured):
    tests = kim_measured.tests.set_index(["measure", "group"])
    published = {"early": 2.67, "decay": 4.42, "retention": 2.06, "variability": 2.32}
    for measure, f in published.items():
        row = tests.loc[measure, ""]
        assert (row.statistic, row.df, row.df_error) == pytest.approx((f, 2, 45), abs=0.01)
    row = tests.loc["late", "big tgt - small tgt"]
    assert (row.statistic, row.lower, row.upper) == pytest.approx((-2.86, -16.76, -2.79), abs=0.01)


def test_kims_clusters(kim, kim_measured, shared):
    expected = oracle(shared, "kim2019_exp1_clusters")
    ours = kim_measured.clusters.query("group == 'big tgt - small tgt'")
    assert_allclose(ours[["first_cycle", "last_cycle"]], expected[["first", "last"]][:3])
    assert_allclose(-ours["mass"], expected["mass"][:3], atol=1e-3)
    assert_allclose(ours["p"], expected["p"][:3], atol=0.01)

    first_12 = kim.table.query("group == 'big tgt'")["participant"].unique()[:12]
    hit = ml.Trials(kim.table[kim.table["participant"].isin(first_12)].reset_index(drop=True))
    ours = ml.measure(hit, outliers="kim", cluster_cycles="6:25").clusters[::-1]
    columns = ["first_cycle", "last_cycle", "mass", "p"]
    assert_allclose(ours[columns], expected[["first", "last", "mass", "p"]][3:], atol=1e-4)


def test_damarios_exponentials(shared):
    recipe = {"outliers": "-60:15", "subtract": "person-median", "level": 0.95, "bin": 1}
    folder = shared / "data/damario2024"
    reaches = pd.read_csv(folder / "aiming_reaches.csv").assign(feedback="normal")
    probes = pd.read_csv(folder / "aiming_nocursors.csv").assign(feedback="none")
    both = pd.concat([reaches, probes]).sort_values(["participant", "trialno"], kind="stable")
    data = ml.read(both.drop(columns=["trialno", "points"]), trials=(1, 2 * 76))
    ours = ml.measure(data, baseline_cycles="5:20", **recipe).exponentials
    published = [
        *([0.190, 0.152, 0.242], [36.3, 34.0, 38.6]),
        *([0.158, 0.107, 0.240], [20.8, 17.7, 24.0]),
    ]
    assert list(ours["phase"].unique()) == ["exposure 1", "exposure 1, probes"]
    assert_allclose(ours["estimate"], [0.1902, 36.273, 0.1578, 20.835], rtol=1e-3)
    assert_allclose(ours[["estimate", "lower", "upper"]], published, rtol=0.04)


def test_raw_reaches_go_through_both_steps_at_once(shared):
    files = sorted((shared / "data/damario2024/raw").glob("p0[123].csv.gz"))
    raw = ml.read(files, distance=1, drop="phase=practice")
    at_once = ml.measure(raw, level=0.95)
    pd.testing.assert_frame_equal(at_once.tests, ml.measure(ml.measure(raw), level=0.95).tests)
    assert at_once.methods.index("0.2") < at_once.methods.index("cycles")
    assert len(at_once.data) == 3 * 240


def test_liddys_savings(shared, save_to_mat):
    file = shared / "data/liddy2026/results_model_published.mat"
    data = ml.read(file, response="HA_Cycle", feedback="normal")
    result = ml.measure(data, early="2:6", **EXACT)
    row = result.tests.set_index("measure").loc["savings"]
    found = (row.estimate, row.statistic, row.df, row.p, row.effect_size)
    assert found == pytest.approx((3.8157 - 3.1727, 1.4059, 71, 0.1641, 0.1657), abs=2e-4)
    assert row.test == "paired t"


def test_ruttles_single_trial_learning(shared):
    data = ml.read(shared / "data/ruttle-varied/Reaches.csv", codes="360=clamp")
    result = ml.measure(data, **EXACT)
    means = result.measures.groupby("measure")["value"].mean()
    assert list(means.index) == [f"single_trial_{size}" for size in (15, 30, 45, 60)]
    assert_allclose(means, [5.0968, 8.4003, 12.9670, 13.9463], atol=1e-4)
    assert "single-trials" in ml.plot(result)


RAMP = {"trials": 30, "ramp_to": 30}
STEPS = [block(8, size) for size in range(5, 35, 5)]
PROBED = [block(5, 30), block(1, **UNSEEN)] * 6


@pytest.mark.parametrize(
    ("blocks", "expected"),
    [
        (
            [block(20), block(30, 30), block(6, -30), block(20, **CLAMP), block(9)],
            {"baseline": 20, "exposure 1": 30, "reversal": 6, "retention": 20, "washout": 9},
        ),
        (
            [block(30, -9), block(20), block(30, 9), block(9)],
            {"exposure 1": 30, "washout": 20, "exposure 2": 30, "washout (2)": 9},
        ),
        (
            [block(9), RAMP, block(20, 30), block(9)],
            {"baseline": 9, "exposure 1": 50, "washout": 9},
        ),
        ([block(9), *STEPS], {"baseline": 9, "exposure 1": 48}),
        ([block(40, 35), *STEPS[::-1]], {"exposure 1": 40, "exposure 2": 48}),
        ([block(9), *PROBED, block(9)], {"baseline": 9, "exposure 1": 36, "washout": 9}),
        ([block(9), block(42, (30,) * 5 + (0,)), block(5, 30)], {"baseline": 9, "exposure 1": 47}),
        ([block(9), block(90, (15, -15, 0, 30, -15))], {"baseline": 9, "random": 90}),
        ([block(99, (0,) * 8 + (15,)), block(9)], {"baseline": 8, "random": 100}),
        (
            [block(9, 45, **UNSEEN), block(9), block(9, 3, **CLAMP), block(1, **UNSEEN)],
            {"baseline without feedback": 9, "baseline": 9, "exposure 1": 9, "retention": 1},
        ),
    ],
)
def test_phases_are_found_from_the_schedule(blocks, expected):
    table = TrialProtocol(blocks=blocks).table()
    course = find_course(table["perturbation"].values, table["feedback"].cat.codes.values, None)
    names = [phase.name for phase in course.phases]
    assert dict(zip(names, np.bincount(course.phase), strict=True)) == expected


@given(st.lists(st.tuples(st.integers(1, 9), st.integers(-2, 2), st.integers(0, 2)), min_size=1))
def test_any_schedule_has_phases_that_cover_it_in_order_and_mirror_with_it(runs):
    lengths, sizes, kinds = np.array(runs).T
    perturbation, feedback = sizes.repeat(lengths) * 1.0, kinds.repeat(lengths)
    course, mirrored = (find_course(s * perturbation, feedback, None) for s in (1, -1))
    assert list(np.unique(course.phase)) == list(range(len(course.phases)))
    assert (np.diff(course.phase) >= 0).all()
    assert len({phase.name for phase in course.phases}) == len(course.phases)
    assert [p._replace(perturbation=-p.perturbation) for p in mirrored.phases] == [*course.phases]


def test_windows_are_those_of_the_definitions():
    table = people([block(12), block(40, 30), block(8, **UNSEEN), block(20), block(40, 30)])
    y = table.pivot(index="participant", columns="trial", values="response")
    y = y.sub(y.loc[:, 2:12].mean(axis=1), axis=0)
    result = measured(table)
    ours = by_person(result)
    assert_allclose(ours["early"], y.loc[:, 15:19].mean(axis=1))
    assert_allclose(ours["late"], y.loc[:, 43:52].mean(axis=1))
    assert_allclose(ours["aftereffect"], y[53])
    assert_allclose(ours["retention"], y[60] / y[52])
    gains = [
        y.loc[:, n + 3 : n + 7].mean(axis=1) - y.loc[:, n - 4 : n].mean(axis=1) for n in (12, 80)
    ]
    assert_allclose(by_person(result, "exposure 2")["savings"], gains[1] - gains[0])
    assert "exposure 2 - exposure 1" in set(result.exponentials["phase"])


def test_short_phases_shrink_the_windows_and_say_so():
    result = measured(people([block(12), block(32, 30)]), bin=4)
    assert "exposure 1 (early 1 to 3, late 5)" in " ".join(result.cautions)
    assert "cycles 1 to 3" in result.methods


def test_early_learning_needs_an_end():
    with pytest.raises(ml.InputError, match="needs its last cycle"):
        measured(people([block(12), block(32, 30)]), early="5:")


def test_mirrored_people_and_shuffled_rows_change_nothing():
    table = people([block(12), block(40, 30), block(10)])
    flipped = table.copy()
    flipped.loc[table["participant"] > "run 3", ["perturbation", "response"]] *= -1
    usual, other = (by_person(measured(one)) for one in (table, flipped.sample(frac=1)))
    pd.testing.assert_frame_equal(usual, other)


def test_groups_are_lined_up_by_phase_and_a_control_group_borrows_them():
    groups = {"short": (10, 30, 30), "long": (20, 40, 30), "control": (20, 40, 0)}
    tables = [
        people([block(baseline), block(trials, size), block(10)], 3, seed).assign(group=name)
        for seed, (name, (baseline, trials, size)) in enumerate(groups.items())
    ]
    table = pd.concat(tables)
    table["participant"] += table["group"]
    result = measured(table, by="group")
    first = result.cycles.query("phase == 'exposure 1'").groupby("group")["cycle"].min()
    assert set(first) == {21}
    late = result.measures.query("measure == 'late'").groupby("group")["value"].mean()
    assert abs(late["control"]) < 3 < 15 < late["short"]
    assert "(control - long)" in result.finding
    assert "control - short" in set(result.differences["group"])


def test_a_column_names_the_phases():
    blocks = [
        block(n, size, columns={"stage": name})
        for n, size, name in [(12, 0, "a"), (30, 20, "b"), (30, 20, "c")]
    ]
    result = measured(people(blocks), phases="Stage")
    assert list(result.phases["phase"]) == ["a", "b", "c"]
    assert list(result.phases["kind"]) == ["baseline", "exposure", "exposure"]


def test_channel_trials_alone_make_the_curve():
    table = people(
        [block(4), block(1, **CLAMP)] * 4 + [block(4, 1), block(1, **CLAMP)] * 20,
        motor_noise=0.02,
        state_noise=0.003,
    )
    table.loc[table["feedback"] == "normal", "response"] = np.nan
    result = measured(table)
    assert list(result.phases["last_cycle"]) == [4, 24]
    assert by_person(result)["late"].mean() == pytest.approx(0.8, abs=0.1)


def test_probes_that_lie_far_from_their_neighbours_are_no_outliers():
    table = people([block(20), *[block(4, 30), block(1, **UNSEEN)] * 20], motor_noise=1)
    table.loc[table["feedback"] == "none", "response"] -= 28
    result = measured(table, outliers="wild")
    assert result.exclusions["outliers"].sum() == 0
    assert by_person(result, "exposure 1, probes")["late"].mean() < 3


def test_single_trial_learning_is_the_rate_and_motor_noise_adds_none():
    clamps = tuple(np.random.default_rng(0).choice([-16.0, -4, 4, 16], 600))
    for rate in (0.2, 1e-6):
        table = people([block(600, clamps, **CLAMP)], rate=rate, retention=0.5, motor_noise=2)
        means = measured(table).measures.groupby("measure", sort=False)["value"].mean()
        assert_allclose(means, rate * np.array([4, 16]), atol=0.35)


@given(st.floats(0.01, 0.6), st.floats(5, 40), st.booleans(), st.integers(0, 99))
def test_exponentials_are_scipys_least_squares(rate, asymptote, free_start, seed):
    n = np.arange(120)
    y = exponential(n, rate, asymptote, -4 * free_start) + np.random.default_rng(seed).normal(
        0, 0.5, 120
    )
    y[seed] = np.nan
    [ours] = fit_exponentials(n, y[None], 100, free_start=free_start)

    def residuals(values):
        return np.nan_to_num(exponential(n, *values[:2], values[2] * free_start) - y)

    best = least_squares(residuals, [rate, asymptote, 0], bounds=([0, -99, -99], [1, 99, 99]))
    assert (residuals(ours) ** 2).sum() <= 2 * best.cost * (1 + 1e-4)


def test_a_curve_that_is_still_rising_says_so():
    result = measured(people([block(10), block(25, 30)], rate=0.02, retention=1))
    assert set(result.exponentials["note"]) == {"has not levelled off"}


def test_two_rates_rebound_and_are_no_exponential():
    result = ml.measure(ml.simulate("two-rate", runs=30, parameters={"retention_slow": 1}), **EXACT)
    notes = result.exponentials.set_index("phase")["note"]
    assert set(notes["exposure 1"]) == {"misses the end of the curve"}
    reversal = result.tests.query("phase == 'reversal'").set_index("measure")
    assert reversal.loc["rebound", "lower"] > 0
    assert "retention" not in reversal.index


def test_one_person_has_measures_and_no_tests(tmp_path):
    result = measured(people([block(12), block(40, 30), block(10)], runs=1))
    assert result.tests["p"].isna().all()
    assert result.clusters.empty
    ml.save(result, tmp_path / "one")
    assert list(ml.plot(ml.load(tmp_path / "one"))) == ["trials"]
    assert not any("interval" in heading for heading in result.shown.values())


def test_the_seed_gives_the_same_numbers_on_any_number_of_workers():
    table = people([block(12), block(20, 30)], runs=30)
    table["group"] = table["participant"].str[-1].astype(int) % 3
    one, two = (measured(table, by="group", workers=n) for n in (1, 2))
    for name in ("clusters", "exponentials"):
        pd.testing.assert_frame_equal(one.tables[name], two.tables[name])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"outliers": "3sd"}, "must be wild, kim, none, or a window"),
        ({"outliers": "-60:5"}, "would drop most responses"),
        ({"by": "feedback"}, "use `phases='feedback'`"),
        ({"by": "participant"}, "at least 3 people"),
        ({"phases": "trial"}, "limit is 50 phases"),
        ({"early": "7:3"}, "rising range"),
        ({"baseline_cycles": "500:600"}, "after the last cycle"),
        ({"cluster_cycles": "500:600"}, "after the last cycle"),
        ({"baseline": "1:5"}, "Give it to `read`"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(ml.InputError, match=message):
        measured(people([block(8), block(60, 30), block(6, **UNSEEN)], 3), **options)


def test_it_asks_what_a_fit_would():
    table = people([block(20), block(60, 30), block(20)])
    table["response"] = table["perturbation"] - table["response"]
    with pytest.raises(ml.InputError, match="response_is_error"):
        ml.measure(table)
