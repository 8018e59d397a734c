"""The checks of a fit of trials, on synthetic people from a simulator that is not the package's."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel

import motorlearn as ml
from benchmarks.fit_checks import SCHEDULES, read, savings_schedule, schedule_of, simulate, verdict
from motorlearn.adaptation.as_read import schedule_in_words
from motorlearn.adaptation.inference import prose
from motorlearn.analysis.checks import Residuals, check_view, trial_view

QUICK = {"method": "least-squares"}
MANNERS = [{}, QUICK, {"average": "mean"}, {"average": "median"}]


def people(schedule, count, model="single-rate", seed=0, **gains):
    return simulate(model, schedule, count, np.random.default_rng(seed), **gains)


def fit(table, model="single-rate", **options):
    return ml.fit(read(table), model, **options)


def in_groups(**tables):
    return pd.concat(
        table.assign(group=name, participant=name + table.participant)
        for name, table in tables.items()
    )


def read_backwards(table):
    """Return people whose responses run against the schedule, which no learner's can."""
    return table.assign(response=table.response.to_numpy()[::-1])


def differences(result):
    return result.parameters.query("level == 'difference'")


@pytest.mark.parametrize(
    ("missed", "expected"), [(0.0, "passes"), (0.03, "passes"), (0.2, "misses"), (0.6, "fails")]
)
def test_the_share_missed_is_measured_without_the_noise(missed, expected):
    # The noise in the mean is a tenth of the curve's variance, which would otherwise add to U.
    person, trial = np.indices((40, 200)).reshape(2, -1)
    curve = np.sin(2 * np.pi * (trial // 4) / 50)
    noise = np.random.default_rng(0).normal(0, np.sqrt(8), len(trial))
    residuals = Residuals(person, curve + noise, np.sqrt(missed) * curve + noise)
    check = check_view(residuals, trial_view("trials", person, trial + 1))
    assert check.measured == pytest.approx(missed, abs=0.06)
    assert check.verdict == expected


@pytest.mark.parametrize(("offset", "expected"), [(0, None), (0.5, None), (5, "fails")])
def test_without_a_curve_only_a_gross_miss_counts(offset, expected):
    person, trial = np.indices((5, 100)).reshape(2, -1)
    noise = np.random.default_rng(0).normal(0, 1, len(trial))
    residuals = Residuals(person, noise, noise + offset)
    view = trial_view("", person, trial + 1)
    assert check_view(residuals, view) is None
    check = check_view(residuals, view._replace(needs_no_curve=True))
    assert (check and check.verdict) == expected


def test_the_worst_cell_is_named_with_its_direction_and_size():
    person, trial = np.indices((5, 100)).reshape(2, -1)
    residual = np.where(trial // 4 == 10, -7.0, 0)
    check = check_view(Residuals(person, trial / 10, residual), trial_view("", person, trial + 11))
    assert check.where == "trials 51 to 54: data 7 below the model"


@pytest.mark.parametrize("count", [1, 3, 8])
@pytest.mark.parametrize("options", MANNERS, ids=str)
def test_the_right_model_passes_though_half_are_mirrored_and_some_trials_wild(count, options):
    table = people(SCHEDULES["rebound"], count)
    table.loc[5::50, "response"] = np.nan
    if "average" not in options or count > 3:
        table.loc[100, "response"] = -170
    table.loc[table.participant.str[1:].astype(int) % 2 == 1, ["perturbation", "response"]] *= -1
    result = fit(table, **options)
    assert list(result.checks) == ["check", "group", "where", "measured", "verdict"]
    assert verdict(result) == "passes"
    assert result.finding.startswith("Schedule as read: 30 trials at 0, 100 at 30, 12 at -30, 40 c")
    assert "confirm" not in result.finding


@pytest.mark.parametrize("options", MANNERS, ids=str)
def test_a_failure_is_said_first_and_on_every_estimate(options):
    # The table says that nothing was seen after the rotation, though people saw their washout.
    table = people(schedule_of((20, 0, "normal"), (60, 25, "normal"), (60, 0, "normal")), 6)
    table["feedback"] = table.feedback.where(table.trial <= 80, "none")
    result = fit(table, fix={"retention": 0.999}, **options)
    assert result.finding.startswith("The single-rate model fails its check")
    for words in ("misread", "the model lacks", "`feedback`", "`clamp`", "`schedule`", "U = "):
        assert result.finding.index(words) < result.finding.index("Schedule as read")
    notes = result.parameters.set_index("parameter").note
    assert set(notes[["retention"]]) == {"fixed"}
    assert notes.drop("retention").str.contains("fails").all()
    assert result.summary.query("parameter == 'rate'").note.str.contains("fails").all()


def test_no_difference_is_claimed_if_one_group_fails():
    schedule = schedule_of((15, 0, "normal"), (60, 20, "normal"))
    table = in_groups(well=people(schedule, 5), odd=read_backwards(people(schedule, 5, seed=1)))
    result = fit(table, by="group", **QUICK)
    assert result.finding.startswith("The single-rate model fails its check for odd,")
    assert "passes its check for well" in result.finding
    assert differences(result).eval("lower * upper > 0").any()
    assert not result.parameters.note.str.contains("excludes zero").any()
    failing = result.parameters.groupby("group").note.agg(lambda n: n.str.contains("fails").mean())
    assert failing.to_dict() == {"well": 0, "odd": 1, "odd - well": 1}


def test_a_flat_curve_is_not_checked(tmp_path):
    table = people(SCHEDULES["short"], 5)
    table["response"] = np.random.default_rng(0).normal(size=len(table))
    result = fit(table, **QUICK)
    assert "not checked" in result.finding
    ml.save(result, tmp_path / "out")
    assert pd.read_csv(tmp_path / "out/checks.csv").shape == (0, 5)
    assert ml.load(tmp_path / "out").checks.shape == (0, 5)


def test_a_bias_for_each_target_shows_only_over_targets():
    table = people(SCHEDULES["clamp"], 6)
    table["target"] = np.random.default_rng(0).choice([45, 90, 135], len(table))
    table["response"] += table.target.map({45: 0, 90: 0, 135: 5})
    checks = fit(table, **QUICK).checks.set_index("check")
    assert checks.verdict["curve over trials"] == "passes"
    assert checks.verdict["curve over targets"] != "passes"
    assert "target 135" in checks["where"]["curve over targets"]


def test_people_with_random_schedules_of_their_own_are_checked_by_steps():
    random = np.random.default_rng(0)
    schedules = [schedule_of((300, random.choice([-9, 0, 9], 300), "clamp")) for _ in range(6)]
    table = pd.concat(
        people(schedule, 1, seed=n).assign(participant=n) for n, schedule in enumerate(schedules)
    )
    for rate, expected in [({}, "passes"), ({"rate": 0.01}, "fails")]:
        checks = fit(table, fix=rate, **QUICK).checks.set_index("check")
        assert checks.verdict["step after each trial"] == expected


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("short", "8 trials at 0, 24 at 15, 8 at 0; the cursor taken to follow the hand on all."),
        ("clamp", "20 trials at 0, 80 clamped at 4, 20 without feedback."),
        ("ramp", "110 trials at 0 to 20, 30 without feedback, with 90 changes."),
    ],
)
def test_the_schedule_is_given_in_one_line(name, words):
    data = read(people(SCHEDULES[name], 2))
    assert schedule_in_words(data) == f"Schedule as read: {words}"


SAVINGS = {"by": "exposure", "differ": "rate", **QUICK}


@pytest.mark.parametrize("between", ["first", "neither"])
def test_a_slow_memory_is_not_taken_for_savings(between):
    result = fit(people(savings_schedule(between), 12, "two-rate"), **SAVINGS)
    [difference] = differences(result).itertuples()
    assert difference.group == "second - first"
    assert difference.lower > 0
    assert "excludes zero" not in difference.note
    assert "is claimed, since a slow memory" in result.finding


def test_true_savings_are_claimed():
    result = fit(people(savings_schedule(), 12, "two-rate", gain=1.6), **SAVINGS)
    assert differences(result).note.tolist() == ["excludes zero"]
    assert result.checks.query("group == 'second - first'").verdict.tolist() == ["passes"] * 2


def test_a_difference_that_only_the_washout_makes_is_withheld():
    table = people(savings_schedule("first"), 12, washout_gain=0.3)
    result = fit(table, **SAVINGS)
    assert differences(result).lower.item() > 0
    assert differences(result).note.item() == "the difference fails its check"

    trials = result.trials.set_index("trial").groupby("participant")[["observed", "predicted"]]
    early = trials.apply(lambda own: own.loc[201:226].mean() - own.loc[41:66].mean())
    assert ttest_rel(early.observed, early.predicted).pvalue < 0.01
    row = result.checks.set_index("check").loc["observed difference"]
    assert row.measured == pytest.approx((early.observed - early.predicted).mean())
    assert row.verdict == "fails"
    assert f"{early.observed.mean():+.3g} response units in the data" in result.finding


def test_a_washout_within_an_exposure_is_set_apart_before_any_model_claims_a_change():
    class OwnModel(ml.SingleRate):
        """A user's model, which has no two-rate form."""

    result = fit(people(savings_schedule("first"), 12, washout_gain=0.6), OwnModel(), **SAVINGS)
    assert differences(result).lower.item() > 0
    assert result.checks.set_index("check").verdict["refit with the washout apart"] == "fails"
    assert "excludes zero" not in differences(result).note.item()


def test_the_built_in_protocol_keeps_baseline_and_washout_apart_from_the_exposures():
    table = ml.protocol("single-rate", "savings").table()
    perturbations = table.groupby("exposure").perturbation.agg(set).to_dict()
    assert perturbations == {"first": {30}, "second": {30}, "neither": {0}}


def test_a_washout_is_compared_with_a_single_exposure():
    schedule = schedule_of((40, 30, "normal", "learning"), (40, 0, "normal", "washout"))
    assert differences(fit(people(schedule, 3), **SAVINGS)).group.item() == "washout - learning"


def test_a_group_of_two_is_not_compared():
    table = in_groups(many=people(SCHEDULES["short"], 3), few=people(SCHEDULES["short"], 2))
    with pytest.raises(ml.InputError, match=r"at least 3 people.*'few' \(2 participants\)"):
        fit(table, by="group")
    assert differences(fit(table, by="group", average="mean", shared=True)).empty


def test_someone_alone_on_their_schedule_counts_as_one_and_leaves_the_intervals():
    usual = people(schedule_of((10, 0, "normal"), (60, 30, "normal")), 11)
    slow = people(
        schedule_of((11, 0, "normal", "second"), (60, 30, "normal", "second")), 1, gain=0.2
    )
    everyone = pd.concat([usual, slow.drop(columns="exposure").assign(participant="slow")])
    without, together = (
        fit(table, average="mean").parameters.set_index("parameter").loc["rate"]
        for table in (usual, everyone)
    )
    assert together.lower < together.estimate < together.upper
    assert 0.8 < together.estimate / without.estimate < 1


def test_an_average_of_one_person_says_why_it_has_no_intervals():
    result = fit(people(SCHEDULES["short"], 1), average="mean")
    assert "There are no intervals" in result.finding
    assert "90%" not in result.finding + result.shown["summary"]


def test_only_quoted_estimates_are_warned_of():
    rows = pd.DataFrame({"parameter": list("abcdefg"), "group": "", "r_hat": 1.0})
    rows = rows.assign(estimate=1, lower=0, upper=2)
    rows.loc[6, "r_hat"] = 2
    assert "Do not rely" not in " ".join(prose._quoted("Estimates", rows))
    rows.loc[1, "r_hat"] = 2
    assert "quite different values of b fit" in " ".join(prose._quoted("Estimates", rows))


def test_each_group_is_drawn_over_its_residuals_and_its_own_schedule():
    starts = {"soon": 10, "late": 35}
    schedules = {k: schedule_of((n, 0, "normal"), (40, 20, "normal")) for k, n in starts.items()}
    table = in_groups(**{name: people(schedule, 3) for name, schedule in schedules.items()})
    panels = ml.plot(fit(table, by="group", **QUICK))["responses"].axes
    assert [panel.get_title("left") for panel in panels[::3]] == list(starts)
    assert all(panel.get_ylabel() == "Data minus\nmodel" for panel in panels[1::3])
    drawn = [panel.patches[0].get_data().values for panel in panels[2::3]]
    assert [values.argmax() for values in drawn] == list(starts.values())
