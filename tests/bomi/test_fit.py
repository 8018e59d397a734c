"""Fitting, comparing and recovering on cursor recordings."""

import threading
import time
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import motorlearn as ml
from motorlearn.analysis.people import attempt_each
from motorlearn.bomi.recording import Recordings
from motorlearn.core.draws import FittedValues, spread_out
from motorlearn.core.parallel import using_workers
from tests.pages import OF_A_REAL_PERSON, run_page

PUBLISHED = {p.name: p.default for p in ml.HML.parameters}
TRUTH = PUBLISHED | {"delay": 0.4, "gamma": 0.3}
MOSTLY_FIXED = {name: value for name, value in TRUTH.items() if name not in ("k_p", "sigma_u")}


def scores(result, model="hml", split="fitted"):
    return result.scores.query("model == @model and split == @split").set_index("score")["value"]


@pytest.fixture(scope="module")
def small_fit(small_run):
    return ml.fit(small_run, seed=1)


def test_a_real_person_is_followed_twice_as_closely_as_by_the_published_fit(subject, request):
    run_page(OF_A_REAL_PERSON, request)
    published, fit = scores(ml.fit(subject, fix=PUBLISHED)), ml.load("fit")
    assert published.tolist() == pytest.approx([1.077, 0.463, 0.299, 0.082], rel=0.012)
    ours, rows = scores(fit), fit.parameters.set_index("parameter")
    assert ours["path_error"] <= 0.54
    assert (ours / published)[["crps_reaching_error", "crps_straightness"]].max() < 1.08
    assert 1.3 < rows.loc["delay", "estimate"] < 1.5
    assert rows["note"].str.contains("range of good fits").all()
    assert fit.runs.item() <= 50_000
    # Noise alone leaves forward model error within about 0.05. Some good fits barely learn.
    middle = fit.trials.iloc[100]
    assert middle["upper_forward_model_error"] - middle["lower_forward_model_error"] > 0.15


def test_the_extended_model_predicts_a_real_persons_later_sessions(subject):
    fit = ml.fit(subject, "hml-extended", hold_out=2)
    held_out = scores(fit, "hml-extended", "held_out")
    assert held_out["path_error"] <= 0.335
    assert held_out["crps_path"] <= 0.092
    assert fit.distance.sel(phase="late", of="model")[0, -1] < 0.08


def test_runs_from_a_fit_carry_its_uncertainty(small_fit, small_protocol, tmp_path):
    drawn, fixed = (
        ml.simulate("hml", small_protocol, parameters=small_fit, runs=64, draws=draws)
        for draws in (True, False)
    )
    late, late_fixed = drawn.weight_error[0, :, -1], fixed.weight_error[0, :, -1]
    assert late[0] == late_fixed[0]
    values = small_fit.draws.isel(participant=0, draw=spread_out(9, 400)[-1]).to_series()
    alone = ml.simulate("hml", small_protocol, parameters=values, runs=10)
    assert alone.weight_error[0, 9, -1] == late[9] != late_fixed[9]

    changed = FittedValues(ml.HML.parameters, small_fit, {"gamma": 1e-4, "sigma_q": 1e-3})
    unlearned = ml.simulate("hml", small_protocol, parameters=changed, runs=64)
    assert unlearned.weight_error.min() > 0.99


def test_a_synthetic_participant_is_recovered(small_fit):
    rows = small_fit.parameters.set_index("parameter").assign(true=pd.Series(TRUTH))
    assert rows["true"].between(rows["lower"], rows["upper"]).sum() >= 5
    assert rows.loc["delay", "estimate"] == pytest.approx(0.4, abs=0.05)
    assert rows.loc["sigma_u", "estimate"] == pytest.approx(TRUTH["sigma_u"], rel=0.2)
    assert rows.loc["sigma_q", "note"] == "not determined"
    assert not rows["note"].str.contains("range").any()


def test_a_fit_is_saved_whole_and_its_estimates_simulate(small_fit, small_protocol, tmp_path):
    ml.save(small_fit, tmp_path / "out")
    loaded = ml.load(tmp_path / "out")
    pd.testing.assert_frame_equal(loaded.parameters, small_fit.parameters)
    assert list(ml.plot(loaded)) == ["learning", "paths", "distance", "combinations", "intervals"]
    used = ml.simulate("hml", small_protocol, parameters=loaded).record["settings"]["parameters"]
    assert used["k_p"] == loaded.parameters.query("parameter == 'k_p'")["estimate"].tolist()


def test_fixing_and_bounding_give_the_same_numbers_on_any_workers(small_run):
    limits = {"fix": MOSTLY_FIXED, "bound": {"sigma_u": (0.1, 0.6)}}
    one, three = (ml.fit(small_run, **limits, workers=n).parameters for n in (1, 3))
    pd.testing.assert_frame_equal(one, three, check_exact=True)
    rows = one.set_index("parameter")
    assert rows.loc["mu", ["estimate", "note"]].tolist() == [TRUTH["mu"], "fixed"]
    assert rows.loc["sigma_u", "upper"] <= 0.6
    assert "on its upper bound" in rows.loc["sigma_u", "note"]


def test_trials_that_end_on_the_target_are_fitted_by_the_same_rule():
    protocol = {"sessions": 1, "trials": 30, "time_limit": 5, "interface": {"joints": 4}}
    runs = ml.simulate("hml", protocol, parameters=TRUTH | {"k_p": 4}, trajectories=True)
    rows = ml.fit(runs, fix=MOSTLY_FIXED).parameters.set_index("parameter")
    assert rows.loc["k_p", "estimate"] == pytest.approx(4, rel=0.15)


def test_held_out_sessions_do_not_reach_the_fit(small_run):
    [person] = ml.read(small_run).people
    later = (person.session[person.sample_trial] == 2)[:, None]
    changed = Recordings((replace(person, cursor=person.cursor + later),))
    one, other = (ml.fit(data, fix=MOSTLY_FIXED, hold_out=1) for data in (small_run, changed))
    pd.testing.assert_frame_equal(one.parameters, other.parameters)
    assert (
        scores(other, split="held_out")["path_error"]
        > 1.3
        > scores(one, split="held_out")["path_error"]
    )


def test_nsga2_has_no_delay_and_finds_the_gain(small_protocol):
    values = TRUTH | {"delay": 0, "sigma_u": 0.2, "sigma_q": 2}
    runs = ml.simulate("hml", small_protocol, parameters=values, trajectories=True)
    fixed = {name: values[name] for name in ("gamma", "eta", "mu", "sigma_q")}
    rows = ml.fit(runs, fix=fixed, method="nsga2", generations=8).parameters.set_index("parameter")
    assert rows.loc["delay", ["estimate", "note"]].tolist() == [0, "fixed"]
    assert rows.loc["k_p", "estimate"] == pytest.approx(values["k_p"], rel=0.25)
    assert "range of good fits" in rows.loc["k_p", "note"]


def test_an_unusable_participant_does_not_stop_the_rest(small_run):
    [person] = ml.read(small_run).people
    brief = replace(person.select(np.arange(40) < 3), participant="brief")
    fit = ml.fit(Recordings((brief, person)), fix=MOSTLY_FIXED)
    assert fit.parameters["participant"].unique().tolist() == ["synthetic 1"]
    assert fit.cautions[0].startswith("Left out brief: a fit needs at least 10 trials")


def test_values_that_always_diverge_are_explained(small_run):
    [person] = ml.read(small_run).people
    with pytest.raises(ml.InputError, match="diverges for nearly all"):
        ml.fit(Recordings((person,)), fix={"eta": 30, "mu": 30})


def test_compare_prefers_the_model_that_made_the_data(small_run, tmp_path):
    compared = ml.compare(small_run)
    paths = compared.ranking.query("score == 'crps_path'").set_index("model")
    assert paths["fitted"].idxmin() in ("hml", "hml-extended")
    assert paths.loc["hml", "verdict"] != "worse"
    assert set(compared.scores["model"]) == {
        *("hml", "hml without delay", "hml-extended", "pierella"),
        *("minimum-jerk", "bowed line", "exponential", "constant"),
    }
    assert compared.scores.query("model == 'pierella'")["score"].unique() == ["crps_reaching_error"]
    assert set(compared.scores["split"]) == {"fitted", "held_out"}
    assert ml.save(compared, tmp_path / "out").exists()


def test_recover_sets_estimates_beside_the_truth(tmp_path):
    recovered = ml.recover("pierella", {"sessions": 2}, participants=6)
    rows = recovered.recovered.query("parameter == 'inverse_rate'")
    assert np.abs(np.log(rows["estimate"] / rows["true"])).median() < np.log(4)
    assert rows["true"].between(rows["lower"], rows["upper"]).all()
    assert ml.save(recovered, tmp_path / "out").exists()


def test_a_delay_of_zero_is_not_held_back_by_its_bound(small_protocol):
    runs = ml.simulate("hml", small_protocol, parameters={"gamma": 1, "k_p": 5}, trajectories=True)
    fixed = {name: value for name, value in PUBLISHED.items() if name != "delay"}
    fit = ml.fit(runs, fix=fixed | {"gamma": 1, "k_p": 5})
    assert fit.parameters["note"].iloc[-1] == "on its lower bound"
    assert not any("`bound`" in caution for caution in fit.cautions)


def test_nsga2_fits_a_delay_that_was_bounded_and_claims_no_coverage(small_run):
    fixed = {name: value for name, value in TRUTH.items() if name != "delay"}
    fit = ml.fit(small_run, fix=fixed, bound={"delay": (0.2, 1)}, method="nsga2", generations=1)
    assert 0.2 <= fit.parameters["estimate"].iloc[-1] <= 1
    assert "90%" not in fit.shown["parameters"]


def test_people_with_other_trials_and_interfaces_are_fitted_but_not_replayed_as_one(small_run):
    protocol = {"sessions": 1, "trials": 7, "trial_duration": 9.0, "interface": {"joints": 3}}
    data = ml.read([small_run, ml.simulate("hml", protocol, trajectories=True)])
    fit = ml.fit(data, fix=TRUTH, window="0:20")
    assert fit.trials.groupby("participant", sort=False).size().tolist() == [40, 7]
    assert np.diff(fit.arrays["time"]).min() == pytest.approx(0.1)
    assert list(ml.plot(fit))[:2] == ["learning", "learning-1"]
    with pytest.raises(ml.InputError, match="different interfaces"):
        ml.simulate("hml", data)


def test_a_fit_says_when_c_does_not_belong_to_the_joints(small_run):
    [person] = ml.read(small_run).people
    for joints, expected in ((person.joints, False), (person.joints[:, ::-1], True)):
        fit = ml.fit(Recordings((replace(person, joints=joints),)), fix=TRUTH)
        assert any("does not follow C" in caution for caution in fit.cautions) == expected


def test_a_failure_stops_the_fits_that_are_still_running():
    started, ended = threading.Event(), []

    def work(job, report):
        if job == 0:
            started.wait(5)
            raise KeyboardInterrupt
        started.set()
        for step in range(1000):
            report(step / 1000)
            time.sleep(0.002)
        ended.append(job)

    with using_workers(2), pytest.raises(KeyboardInterrupt):
        attempt_each(work, range(4), None)
    assert not ended


def test_recover_tells_models_apart_in_sample_and_held_out():
    protocol = {"sessions": 2, "trials": 15, "trial_duration": 3.0, "interface": {"joints": 4}}
    confusion = ml.recover(["hml", "pierella"], protocol, participants=1).confusion
    rows = confusion.set_index(["true model", "share of"]).sort_index()
    assert (rows.sum(axis=1) == 1).all()
    assert rows.filter(like="hml").loc[("hml", "people, by path_error, held_out")].sum() == 1
    assert rows.loc["pierella"].index.tolist() == [
        "people, by crps_reaching_error, fitted",
        "people, by crps_reaching_error, held_out",
    ]


def test_the_band_holds_a_synthetic_learners_curve(small_run):
    fit = ml.fit(small_run, fix=TRUTH)
    lower, upper = fit.band.sel(measure="reaching_error")[0].to_numpy()
    curve = fit.trials["observed"].rolling(10, center=True, min_periods=1).mean()
    assert curve.between(lower, upper).mean() > 0.7
    assert np.mean(upper - lower) < 0.7 * (fit.trials["upper"] - fit.trials["lower"]).mean()


def test_a_fits_settings_travel_with_its_estimates(small_run, small_protocol, command, tmp_path):
    fit = ml.fit(small_run, ml.HML(synergies=2, dt=0.02), fix=TRUTH)
    ml.save(fit, tmp_path / "fit")
    command(
        "simulate",
        "hml",
        "--parameters",
        "fit",
        "--set",
        "dt=0.01",
        "--no-trajectories",
        "--out",
        "runs",
    )
    study = {"model": ml.HML(dt=0.01), "fit": tmp_path / "fit", "protocol": small_protocol}
    for result in (
        ml.load(tmp_path / "runs"),
        ml.simulate(ml.HML(dt=0.01), small_protocol, parameters=fit),
        ml.sweep(study | {"grid": {"k_p": [1, 2]}}),
    ):
        used = result.record["settings"]["model"]
        assert (used["synergies"], used["dt"]) == (2, 0.01)
