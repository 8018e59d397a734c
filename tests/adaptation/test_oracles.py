"""Against other people's programs and published fits."""

from runpy import run_path

import numpy as np
import pandas as pd
import pytest

import motorlearn as ml
from benchmarks.adaptation_reference import LEARNING, NAMES, TwoRateReference


def estimates(fit, level="participant"):
    rows = fit.parameters[fit.parameters.level == level]
    return rows.pivot(index="participant", columns="parameter", values="estimate")


def scores(fit, name):
    return fit.scores[fit.scores.score == name].set_index("participant").value


def test_least_squares_is_no_worse_than_either_fit_of_ruttle(shared):
    oracle = pd.read_csv(shared / "oracles/adaptation/ruttle2021_active.csv", index_col=0)
    fit = ml.fit(shared / "data/ruttle2021/active_reaches.csv", method="least-squares")
    ratio = scores(fit, "mse") / oracle[["pub_mse", "scipy_mse"]].min(axis=1)
    assert len(ratio) == 32
    np.testing.assert_allclose(ratio, 1, atol=1e-4)


def test_least_squares_matches_liddy(shared):
    oracle = pd.read_csv(
        shared / "oracles/adaptation/liddy2026.csv", dtype={"id": str}, index_col=0
    )
    file = shared / "data/liddy2026/results_model_published.mat"
    bound = {"retention": (0.1, 0.999), "rate": (0.005, 0.75), "break_length": (1, 2)}
    data = ml.read(file, response="HA_Cycle", trials="1:51", feedback="normal")
    ours = estimates(ml.fit(data, "single-rate", method="least-squares", bound=bound))
    assert len(ours) == 72
    ours = ours.loc[oracle.index, ["retention", "rate"]]
    np.testing.assert_allclose(ours, oracle[["pub_A", "pub_b"]], atol=1e-3, rtol=0)


def test_the_median_curve_of_the_stepped_rotation(shared):
    data = ml.read(
        shared / "data/stepped2rate/reachdevs_steps_30.csv", exclude="test", as_read=True
    )
    fit = ml.fit(data, average="median")
    expected = [0.994311, 0.468412, 0.045104, 0.122979]
    np.testing.assert_allclose(estimates(fit, "group")[LEARNING].iloc[0], expected, atol=1e-3)
    assert scores(fit, "mse").item() == pytest.approx(4.662809, rel=1e-5)


def test_the_documented_models_get_kims_parameters(shared, documented):
    assert len((documented / "kim.py").read_text().splitlines()) < 50
    fit_both = run_path(str(documented / "kim.py"))["fit_both"]
    dual, modulation = fit_both(shared / "data/kim2019/tgtSwitch_data.mat")
    for fit, authors in (
        (dual, {"A_s": 0.942765, "A_t": 0.986173, "U_s": 0.713930, "U_t": 0.201827}),
        (modulation, {"A_miss": 0.956255, "A_hit": 0.981185, "U_miss": 0.969337, "U_hit": 0.299}),
    ):
        assert estimates(fit, "group").iloc[0].to_dict() == pytest.approx(authors, abs=1e-3)
        assert (fit.summary.lower < fit.summary.estimate).all()


def assert_likelihoods_agree(data):
    fit = ml.fit(data, pool=False, keep_wild=True)
    names = [*NAMES, "break_length"] if data.table.break_follows.any() else NAMES
    values = estimates(fit)[names]
    for name, own in data.table.groupby("participant", observed=True):
        reference = TwoRateReference(
            own.response.to_numpy(),
            own.perturbation.to_numpy(),
            clamp=(own.feedback == "clamp").to_numpy(),
            dark=(own.feedback == "none").to_numpy(),
            breaks=own.break_follows.to_numpy(bool),
        )
        reference.ssm.tolerance = 0  # Its steady-state shortcut is an approximation.
        filtered = reference.filter(values.loc[name].to_numpy(), return_ssm=True)
        assert scores(fit, "log_likelihood")[name] == pytest.approx(filtered.llf, abs=1e-8)
        ours = fit.trials[fit.trials.participant == name][["slow", "fast"]]
        np.testing.assert_allclose(ours.T, filtered.predicted_state[:, :-1], atol=1e-8)


def test_the_likelihood_and_states_equal_statsmodels_on_real_data(shared):
    assert_likelihoods_agree(ml.read(shared / "data/ruttle2021/active_reaches.csv"))


def test_they_also_do_with_breaks_gaps_unequal_lengths_and_every_feedback():
    blocks = [
        {"trials": 30, "perturbation": 20, "break_follows": True},
        {"trials": 10, "feedback": "none"},
        {"trials": 20, "perturbation": -5, "feedback": "clamp"},
    ]
    protocol = {"blocks": blocks, "repeat": 2}
    table = ml.simulate("two-rate", protocol, parameters={"break_length": 9}, runs=3).data[:-17]
    table.loc[np.random.default_rng(0).random(len(table)) < 0.3, "response"] = np.nan
    assert_likelihoods_agree(ml.read(table))
