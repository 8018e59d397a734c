"""Every verb on synthetic reaches in force fields."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import least_squares

import motorlearn as ml
from motorlearn.reaching.inference.compare import jobs_for
from motorlearn.reaching.inference.observed import observed_people

BLOCKS = [
    {"field": "null", "trials": 4, "channel_every": 4},
    {"field": "curl", "strength": 6, "trials": 24, "channel_every": 4},
    {"field": "null", "trials": 8, "channel_every": 4},
]
PROTOCOL = ml.protocol("adp", {"blocks": BLOCKS, "distance": 0.1})
TRUTH = {"step": 0.012, "mass": 0.3, "lateral_cost": 5e4}
MEASURES = ["adaptation_index", "channel_force", "peak_velocity", "lateral_deviation"]


@pytest.fixture(scope="module")
def simulation():
    return ml.simulate("adp", PROTOCOL, parameters=TRUTH, runs=1, trajectories=True)


@pytest.fixture(scope="module")
def samples(simulation):
    return simulation.reaches


@pytest.fixture(scope="module")
def fit(simulation):
    return ml.fit(simulation, "adp")


def measures_of(table, **options):
    return ml.measure(ml.read(table, **options)).data[MEASURES]


def test_a_fit_finds_the_truth(fit):
    estimates = fit.parameters.set_index("parameter")
    for name, truth in TRUTH.items():
        lower, estimate, upper = estimates.loc[name, ["lower", "estimate", "upper"]]
        assert estimate == pytest.approx(truth, rel=0.3)
        assert truth / 4 < lower < truth < upper < truth * 4
    assert estimates.loc["time_constant", "note"] == "fixed"
    assert "fails" not in set(fit.checks["verdict"])


def test_the_search_does_as_well_as_scipys(samples):
    [person] = observed_people(ml.read(samples))
    for job in jobs_for(person, [ml.ADP(), ml.InternalModel()], seed=0):
        _, loss = job.best_fit(np.ones(len(person.trials), dtype=bool))
        theirs = least_squares(
            lambda point, job=job: job.objective.residuals(point[None]).ravel(),
            job.objective.place({}),
            bounds=(0, 1),
            loss="soft_l1",
            f_scale=2,
        )
        assert loss == pytest.approx(2 * theirs.cost, rel=1e-4)


def test_the_report_says_what_a_fit_does_not_show(fit, tmp_path):
    page = ml.save(fit, tmp_path / "fit").read_text(encoding="utf-8")
    assert "no evidence of model-free learning" in page
    assert "not physiological" in page
    assert ml.plot(ml.load(tmp_path / "fit")).keys() == ml.plot(fit).keys()


def test_estimates_go_back_into_simulate_and_sweep(fit):
    step = fit.parameters.set_index("parameter").loc["step", "estimate"]
    assert (
        ml.simulate("adp", PROTOCOL, parameters=fit, runs=1).parameter_sets["step"].item() == step
    )
    study = {"model": "adp", "protocol": PROTOCOL, "fit": fit, "runs": 2}
    slow, fast = ml.sweep(study | {"grid": {"step": [step / 4, step]}}).gain_error
    assert fast < slow


def test_the_shell_fits_what_it_simulated(command, tmp_path):
    (tmp_path / "p.toml").write_text(
        'distance = 0.1\n[[blocks]]\nfield = "lateral"\ntrials = 24\nchannel_every = 4\n'
    )
    command("simulate", "internal-model", "--protocol", "p.toml", "--runs", 1, "--out", "sim")
    command("fit", "sim/reaches.csv", "--model", "internal-model", "--out", "fit")
    estimates = ml.load(tmp_path / "fit").parameters.set_index("parameter")["estimate"]
    assert estimates["rate"] == pytest.approx(0.1, rel=0.3)


def test_compare_prefers_the_true_model_to_every_other(samples):
    ranking = ml.compare(ml.read(samples)).ranking.set_index(["score", "split", "model"])
    verdicts = ranking["verdict"].sort_index()["path_error", "held_out"]
    assert len(verdicts) == 5
    assert verdicts["adp"] == "best"
    assert set(verdicts.filter(like="baseline")) == {"worse"}


def test_a_model_that_cannot_learn_fails_its_check(samples):
    fit = ml.fit(ml.read(samples), fix={"step": 0})
    assert "fails" in set(fit.checks["verdict"])


def test_a_divergent_fit_is_refused(samples):
    with pytest.raises(ml.InputError, match="diverges on this schedule"):
        ml.fit(ml.read(samples), fix={"step": 5})


def test_a_divergent_field_says_nothing_of_lateral_learning():
    protocol = {"blocks": [{"field": "divergent", "trials": 16}], "distance": 0.1}
    papers_noise = {"noise_along": 0.075, "noise_across": 0.025}
    recovered = ml.recover("adp", protocol, participants=2, typical=papers_noise)
    accuracy = recovered.accuracy.set_index("parameter")
    # With no force to feel, a heavier arm with higher costs also makes the same path.
    assert accuracy.loc[["step", "lateral_cost", "mass", "forward_cost"], "determined"].eq(0).all()
    assert accuracy.loc["latency", "determined"] == 1


def test_a_fit_on_the_brink_of_diverging_claims_no_precision(monkeypatch):
    monkeypatch.setattr("motorlearn.reaching.inference.person.RESAMPLES", 2)
    noisy = "noise_along=0.15,noise_across=0.125"
    rows = ml.recover("adp", "curl", participants=2, typical=noisy, workers=1).recovered
    undetermined = rows["note"].str.contains("not determined").groupby(rows["participant"]).all()
    assert undetermined.to_dict() == {"adp 1": False, "adp 2": True}


def test_a_simulation_with_samples_is_compared_on_them(simulation):
    assert ml.compare(simulation).kind == "reaching.compare"


def test_a_run_of_channel_trials_frees_the_retention():
    protocol = {"blocks": [*BLOCKS[:2], {"field": "channel", "trials": 10}], "distance": 0.1}
    simulated = ml.simulate(
        "internal-model", protocol, parameters={"retention": 0.95}, runs=1, trajectories=True
    )
    fit = ml.fit(simulated, "internal-model")
    estimates = fit.parameters.set_index("parameter")["estimate"]
    assert estimates["retention"] == pytest.approx(0.95, abs=0.01)


def test_the_index_is_the_simulators(simulation, samples):
    simulated = simulation.arrays["adaptation_index"].squeeze()
    assert_allclose(measures_of(samples)["adaptation_index"], simulated, atol=0.03)


def test_measures_are_the_same_for_any_target_direction(samples):
    angle = 45 * (samples["trial"] % 8)
    turn = np.exp(1j * np.radians(angle - 90))
    place, force = (samples["x_m"] + 1j * samples["y_m"]) * turn, samples["force_x"] * turn
    place, force = place.to_numpy(), force.to_numpy()
    turned = samples.assign(
        x_m=place.real, y_m=place.imag, force_x=force.real, force_y=force.imag, target=angle
    )
    assert_allclose(measures_of(turned), measures_of(samples), atol=1e-6)


def test_the_unit_of_length_changes_only_lengths(samples):
    in_mm = samples.rename(columns={"x_m": "x_mm", "y_m": "y_mm"})
    in_mm[["x_mm", "y_mm", "target_distance"]] *= 1000
    assert_allclose(measures_of(in_mm), measures_of(samples) * [1, 1, 1000, 1000], atol=1e-6)


def test_a_force_on_the_robot_is_turned_round(samples):
    opposite = samples.assign(force_x=-samples["force_x"])
    pd.testing.assert_frame_equal(measures_of(opposite), measures_of(samples))


def test_a_protocol_can_be_the_schedule(samples):
    columns = ["participant", "trial", "time", "x_m", "y_m", "force_x", "onset_s"]
    given = measures_of(samples[columns], schedule=PROTOCOL, distance=0.1, target=90)
    assert_allclose(given, measures_of(samples))


def test_a_field_of_the_wrong_sign_is_noticed(samples):
    with pytest.raises(ml.InputError, match="against the way that it should push"):
        ml.fit(ml.read(samples.assign(viscosity_xy=-samples["viscosity_xy"])))


def test_unrecorded_trials_must_be_in_the_schedule(samples):
    some = samples[samples["trial"] % 3 > 0]
    with pytest.raises(ml.InputError, match="still teaches"):
        ml.fit(ml.read(some))


def test_a_ramped_field_counts_at_its_full_strength():
    ramp = [{"field": "lateral", "strength": strength, "trials": 2} for strength in (0.5, 2, 4)]
    full = {"field": "lateral", "trials": 30, "channel_at": [30]}
    protocol = {"blocks": [*ramp, full], "distance": 0.1}
    simulated = ml.simulate("internal-model", protocol, runs=1, trajectories=True)
    assert 0.6 < measures_of(simulated.reaches)["adaptation_index"].iloc[-1] < 1.1
    assert 0.6 < simulated.adaptation_index.squeeze()[-1] < 1.1


def test_a_persons_schedule_is_replayed_block_by_block(samples):
    replayed = ml.read(samples).protocol
    assert [block.trials for block in replayed.blocks] == [4, 24, 8]
    pd.testing.assert_frame_equal(replayed.table(), PROTOCOL.table())


def test_every_parameter_can_be_held(samples):
    values = {"viscosity_per_mass": 19, "forward_cost": 1.9e5, "latency": 0, **TRUTH}
    assert set(ml.fit(ml.read(samples), fix=values).parameters["note"]) == {"fixed"}


def test_a_latency_is_simulated_and_found():
    late = ml.simulate("adp", PROTOCOL, parameters={"latency": 0.04}, runs=1, trajectories=True)
    estimates = ml.fit(late, "adp").parameters.set_index("parameter")["estimate"]
    assert estimates["latency"] == pytest.approx(0.04, abs=0.01)


def test_a_gap_is_not_bridged(samples):
    is_lost = samples["time"].between(0.05, 0.15) & (samples["trial"] == 9)
    [person] = observed_people(ml.read(samples[~is_lost]))
    is_missing = np.isnan(person.paths.forward[:18])
    assert list(np.flatnonzero(is_missing.any(axis=0))) == [8]
    assert 10 <= is_missing.sum() <= 12


def test_other_columns_are_not_taken_for_the_fields(samples):
    is_on = samples["field"] == "linear"
    crowded = samples.assign(learning=1 * is_on, gain=1, go_delay=0.5)
    assert observed_people(ml.read(crowded))[0].fields.learning.all()
    pd.testing.assert_frame_equal(measures_of(crowded), measures_of(samples))
    with pytest.raises(ml.InputError, match="a delay of the field"):
        measures_of(samples.assign(delay=0.07))


def test_a_trial_model_takes_the_index(samples):
    fit = ml.fit(ml.read(samples), "single-rate")
    assert fit.trials["observed"].count() == 9
    assert fit.trials["observed"].max() == measures_of(samples)["adaptation_index"].max()


def test_a_model_that_runs_away_on_held_out_trials_loses_there():
    curl = {"trials": 90, "field": "curl", "strength": 15, "channel_every": 10}
    protocol = {"blocks": [{"trials": 10}, curl], "distance": 0.1}
    compared = ml.compare(ml.simulate("internal-model", protocol, trajectories=True, seed=1))
    assert "adp runs away on some held-out trials" in compared.cautions[0]
    later = compared.ranking.query("score == 'path_error' and split == 'later'").set_index("model")
    assert later.loc["adp", "value"] > 2 * later.loc["internal-model", "value"]
