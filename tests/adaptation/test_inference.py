"""Fits, comparisons and recovery on synthetic people."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from scipy.stats import norm

import motorlearn as ml
from benchmarks.adaptation_reference import LEARNING, synthetic, with_wild_trials
from motorlearn.adaptation.wild import wild_trials


def row(fit, level, parameter):
    return fit.parameters.query("level == @level and parameter == @parameter").iloc[0]


class Level(ml.TrialModel):
    """Normal responses about a mean, whose posterior can be integrated on a grid."""

    states = ()
    parameters = (ml.Parameter("level", 0.5, (0, 1), "logit"),)

    def update(self, state, p, trial):
        return {}

    def response(self, state, p, trial):
        return p.level


def fit_levels(people):
    """Return a fit of `Level`, a grid of logits, and each person's likelihood on that grid."""
    random = np.random.default_rng(1)
    y = expit(random.normal(1, 0.5, (people, 1))) + random.normal(0, 0.6, (people, 10))
    table = pd.DataFrame({"id": np.arange(people).repeat(10), "rotation": 1, "response": y.ravel()})
    z = np.linspace(-12, 14, 521)
    likelihood = norm.pdf(y.mean(axis=1, keepdims=True), expit(z), 0.6 / np.sqrt(10))
    data = ml.read(table, sign="same")
    fit = ml.fit(data, Level(), fix={"bias": 0, "motor_noise": 0.6}, keep_wild=True)
    return fit, z, likelihood


def assert_interval(found, z, density):
    upper_edges = z + (z[1] - z[0]) / 2
    cumulative = density.cumsum() / density.sum()
    shares = np.interp(logit([found.lower, found.upper]), upper_edges, cumulative)
    np.testing.assert_allclose(shares, [0.05, 0.95], atol=0.03)


def test_one_persons_interval_equals_quadrature():
    fit, z, likelihood = fit_levels(1)
    assert_interval(row(fit, "participant", "level"), z, likelihood[0] * norm.pdf(z, 0, 2.5))


def test_pooled_intervals_equal_quadrature():
    fit, z, likelihood = fit_levels(8)
    group, first = np.zeros((2, len(z)))
    for spread in np.geomspace(0.05, 8, 60):
        people = norm.pdf(z[:, None], z, spread)
        each = likelihood @ people  # Each person's likelihood of the group's mean.
        prior = norm.pdf(z, 0, 2.5) * norm.pdf(np.log(spread / 0.6), 0, 0.75)
        rest = each[1:].prod(axis=0) * prior
        group += rest * each[0]
        first += likelihood[0] * (people @ rest)
    assert_interval(row(fit, "group", "level"), z, group)
    assert_interval(row(fit, "participant", "level"), z, first)


def test_pooling_beats_least_squares_and_survives_wild_trials():
    table, truth = synthetic(32, 0)
    wild = with_wild_trials(table, np.random.default_rng(0))

    def error(data, **options):
        rows = ml.fit(data, **options).parameters.query("level == 'participant'")
        found = rows.astype({"participant": int}).pivot(
            index="participant", columns="parameter", values="estimate"
        )
        return ((found - truth)[LEARNING] ** 2).mean() ** 0.5

    assert (error(wild) < error(table, method="least-squares")).all()
    assert wild_trials(ml.read(table)).sum() <= 3


def test_a_quick_noise_free_learner_has_no_wild_trials():
    blocks = [{"trials": 20, "perturbation": 30}, {"trials": 3, "perturbation": -30}]
    values = {"rate": 0.95, "motor_noise": 0.01, "state_noise": 0}
    runs = ml.simulate("single-rate", {"blocks": blocks, "repeat": 3}, parameters=values)
    assert not wild_trials(ml.read(runs)).any()


@pytest.mark.parametrize(
    "options", [{}, {"pool": False}, {"method": "least-squares"}, {"average": "mean"}]
)
def test_a_difference_between_groups_is_found(options):
    parts = []
    for seed, (name, rate) in enumerate({"A": 0.05, "B": 0.15}.items()):
        values = {"rate": rate, "retention": 0.95}
        runs = ml.simulate("single-rate", "savings", parameters=values, runs=10, seed=seed)
        parts.append(runs.data.assign(group=name))
    data = ml.read(parts, participant="group,participant")
    found = row(ml.fit(data, "single-rate", by="group", **options), "difference", "rate")
    assert found.group == "B - A"
    assert 0.06 < found.lower < found.estimate < found.upper < 0.14


class Saving(ml.SingleRate):
    def update(self, state, p, trial):
        rate = p.rate + 0.05 * (trial.trial > 200)
        return {"state": p.retention * state.state + rate * trial.error}


@pytest.mark.parametrize("options", [{}, {"pool": False}, {"average": "mean"}])
def test_savings_are_paired_within_people(options):
    parts = [
        ml.simulate(Saving(), "savings", parameters={"rate": rate}, seed=seed).data.assign(
            participant=seed
        )
        for seed, rate in enumerate(np.linspace(0.04, 0.3, 10))
    ]
    fit = ml.fit(pd.concat(parts), "single-rate", by="exposure", differ="rate", **options)
    [found] = fit.parameters.query("level == 'difference'").itertuples()
    assert (found.group, found.parameter) == ("second - first", "rate")
    assert 0.02 < found.lower < found.upper < 0.09  # Unpaired, it would be 0.12 wide.


def test_mirrored_people_average_like_the_rest(runs):
    sign = np.where(runs.index < 240, 1, -1)
    mirrored = runs.assign(response=runs.response * sign, perturbation=runs.perturbation * sign)
    fits = (ml.fit(table, "single-rate", average="mean").parameters for table in (runs, mirrored))
    pd.testing.assert_frame_equal(*fits)


@pytest.mark.parametrize("people", [1, 6])
@pytest.mark.parametrize("noise", [0, 0.03])
def test_an_adaptation_index_from_sparse_channel_trials(people, noise):
    field = [{"trials": 5, "perturbation": 1}, {"trials": 1, "feedback": "clamp"}]
    blocks = [{"trials": 6, "feedback": "clamp"}, *field * 15, {"trials": 10, "feedback": "clamp"}]
    values = {"retention": 0.97, "rate": 0.08, "motor_noise": noise, "state_noise": noise / 10}
    table = ml.simulate("single-rate", {"blocks": blocks}, parameters=values, runs=people).data
    fit = ml.fit(
        table.assign(response=table.response.where(table.feedback == "clamp")), "single-rate"
    )
    assert row(fit, "participant", "rate").estimate == pytest.approx(
        0.08, rel=0.2 if noise else 0.002
    )


def test_order_holds_with_fixed_and_bounded_parameters(runs):
    fit = ml.fit(runs, fix={"rate_slow": 0.15}, bound={"retention_fast": (0.7, 0.99)}, pool=False)
    people = fit.parameters.query("level == 'participant'").pivot(
        index="participant", columns="parameter"
    )
    assert (people.lower.rate_fast >= 0.15).all()
    assert (people.estimate.retention_slow >= people.estimate.retention_fast).all()
    assert len(ml.simulate("two-rate", parameters=fit).parameter_sets) == 6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "nsga2"}, "Unknown `method`"),
        ({"pool": "yes"}, "True or False"),
        ({"by": "feedback"}, "`differ`"),
        ({"by": "participant", "differ": "rate_fast"}, "Leave out `differ`"),
        ({"by": "nothing"}, "unknown column"),
        ({"by": "trial"}, "2 to 6 different"),
        ({"differ": 3}, "Unknown parameter"),
        ({"shared": True}, "`average`"),
        ({"average": "mean", "method": "likelihood"}, "least squares"),
        ({"fix": {"rate_slow": 0.5, "rate_fast": 0.1}}, "may not exceed"),
        ({"fix": {"rate_fast": 0.1}, "bound": {"rate_slow": (0.2, 0.3)}}, "No room"),
        ({"fix": {"motor_noise": 0}}, "above 0"),
    ],
)
def test_contradictory_options_are_refused(runs, options, message):
    with pytest.raises(ml.InputError, match=message):
        ml.fit(runs, **options)


def test_compare_finds_two_states_only_where_there_are_two():
    two = ml.compare(synthetic(12, 1)[0])
    assert "two-rate predicts held-out trials best" in two.finding
    assert "beats both" in two.finding
    one = ml.compare(ml.simulate("single-rate", runs=8, seed=1))
    assert "two-rate predicts" not in one.finding
    assert one.ranking.set_index("model").bic.idxmin() == "single-rate"


def test_compare_says_when_nothing_was_learned():
    table = ml.simulate("single-rate", parameters={"rate": 0, "state_noise": 0}).data
    result = ml.compare(ml.read(table, sign="same"))
    assert "not clearly better than a trivial baseline" in result.finding
    scores = result.scores.query("participant != '' and model == 'baseline: constant'")
    likelihoods = scores.query("score == 'log_likelihood'").set_index("split").value
    expected = norm.logpdf(table.response, table.response.mean(), table.response.std(ddof=0)).sum()
    assert likelihoods["fitted"] == pytest.approx(expected, abs=1e-5)
    assert likelihoods["held_out"] < expected


def test_recover_reports_power_coverage_and_confusion():
    design = {"participants": 8, "experiments": 2, "by": "exposure", "effect": "rate=0.1"}
    result = ml.recover(["single-rate", "two-rate"], "savings", **design)
    [power] = result.power.itertuples()
    assert (power.true, power.power) == (pytest.approx(0.1), 1)
    assert 0.75 < result.accuracy.coverage.mean() <= 1
    assert result.accuracy.set_index("parameter").correlation["rate"] > 0.8
    np.testing.assert_allclose(result.confusion.iloc[:, 2:].sum(axis=1), 1)
    assert {"effect", "confusion"} <= set(ml.plot(result))


def test_the_same_numbers_on_any_workers(documented):
    model = ml.model(f"{documented}/saturating.py:Saturating")
    data = ml.read(ml.simulate(model, {"blocks": [{"trials": 40, "perturbation": 30}]}, runs=34))
    options = {"pool": False, "fix": {"limit": 10, "bias": 0}}
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        places = ({"workers": 1}, {"workers": 2}, {"executor": executor})
        fits = [ml.fit(data, model, **options, **where).parameters for where in places]
    for other in fits[1:]:
        pd.testing.assert_frame_equal(fits[0], other, check_exact=True)


def test_one_persons_savings_get_their_own_interval():
    fit = ml.fit(ml.simulate(Saving(), "savings"), "single-rate", by="exposure", differ="rate")
    found = row(fit, "difference", "rate")
    assert 0.02 < found.lower < found.upper < 0.08


def test_a_fit_without_motor_noise_is_not_judged_by_its_first_trial():
    table = ml.simulate("single-rate", parameters={"motor_noise": 0, "state_noise": 2}).data
    table.loc[0, "response"] = 3
    scores = ml.compare(table, ["single-rate"]).scores.query("score == 'log_likelihood'")
    fitted, held_out = scores.query("model == 'single-rate' and participant != ''").value
    assert fitted - held_out < 30


def test_ten_responses_among_many_trials_leave_every_fold_something_to_fit():
    blocks = [{"trials": 40, "perturbation": 30}]
    table = ml.simulate("single-rate", {"blocks": blocks}, parameters={"rate": 0.04}, runs=4).data
    table.loc[table["trial"] % 4 != 0, "response"] = np.nan
    ranking = ml.compare(ml.read(table, as_read=True), ["single-rate"]).ranking
    assert ranking["held_out"].min() > -100
