"""What the learner achieves, and what is reported when it fails."""

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import motorlearn as ml
from motorlearn.core.parameters import parameter_sets
from motorlearn.reaching.metrics import gain_error
from tests.reaching import reference


def blocks(*pairs, **settings):
    return {"blocks": [{"field": field, "trials": n} for field, n in pairs], **settings}


def test_gains_after_50_trials_have_the_reference_values():
    divergent = ml.simulate("adp", "divergent").final_gain[0, 0, 0, ::2]
    assert_allclose(divergent, [426.43821897, 28.11282645, 0.77841566], rtol=1e-5)
    velocity = ml.simulate("adp", "velocity").final_gain[0, 0, 0]
    expected = [38.36210005, 58.78212844, 13.53488667, -1.03538819, 0.42833852, 0.04924740]
    assert_allclose(velocity, expected, rtol=1e-5)


@pytest.mark.parametrize(("field", "within"), [("divergent", 0.001), ("velocity", 0.02)])
def test_nearly_all_of_500_seeds_converge(field, within):
    errors = ml.simulate("adp", field, runs=500, seed=11).gain_error.sel(trial=50)
    assert (errors < within).mean() >= 0.99


def test_by_default_the_learner_is_told_nothing_of_the_schedule():
    whole = ml.simulate("adp", blocks(("null", 50), ("divergent", 50)), runs=20)
    split = ml.simulate("adp", blocks(("null", 50), ("divergent", 9), ("divergent", 41)), runs=20)
    assert_allclose(whole.gain_error.sel(trial=100), 0.0159, atol=1e-4)
    assert_array_equal(whole.gain_error, split.gain_error)


@pytest.mark.parametrize("gamma", [None, 2])
def test_learning_equals_model_based_value_iteration(gamma):
    model = ml.ADP(robustness_gain=gamma)
    values = {"step_scale": 0.7, "step_offset": 40, "step_power": 0.6, "uncertainty_gain": 0.1}
    found = ml.simulate(model, blocks(("curl", 12)), parameters=values).final_gain[0, 0].values
    expected = model.problem("curl").iterate(reference.P0, 0.7 / (np.arange(1, 13) ** 0.6 + 40))
    assert gain_error(found, expected.gain) < 1e-6


def test_the_multirate_gain_mixes_two_single_rate_learners():
    values = {"step_offset": [100, 100, 30], "fast_share": [0.3, 0, 0]}
    mixed, slow, fast = ml.simulate("adp", blocks(("velocity", 9)), parameters=values).final_gain
    assert gain_error(mixed.values, (0.3 * fast + 0.7 * slow).values) < 1e-6


def test_old_data_mislead_unless_they_fade_or_are_cleared():
    protocol, values = blocks(("null", 50), ("divergent", 50)), {"memory": [0.3, 1]}
    fading, kept = ml.simulate("adp", protocol, parameters=values).gain_error[:, 0, -1]
    assert fading < 0.05 < 0.1 < kept
    told = ml.simulate(ml.ADP(restart_each_block=True), protocol, parameters=values)
    assert_allclose(told.gain_error[:, 0, -1], 1.042e-4, rtol=0.01)


def test_updates_at_each_interval_converge_within_a_trial():
    assert ml.simulate(ml.ADP(updates="interval"), blocks(("divergent", 1)), runs=5).converged.all()


def test_the_reset_rescues_long_steps():
    assert ml.simulate(ml.ADP(), parameters={"step_offset": 1}).diverged.all()
    assert ml.simulate(ml.ADP(reset_norm=1e5), parameters={"step_offset": 1}).converged.all()


def test_steps_diverge_up_to_the_known_offsets():
    offsets = np.arange(5, 30)
    for field, power, last in [("divergent", 1, 14), ("divergent", 0.5, 16), ("velocity", 1, 20)]:
        result = ml.simulate("adp", field, parameters={"step_offset": offsets, "step_power": power})
        assert offsets[result.diverged[:, 0]].max() == last


def test_in_random_fields_a_run_converges_or_has_a_remedy_that_works():
    rng, outcomes = np.random.default_rng(4), set()
    remedies = {
        "diverged": {"step_offset": 200},
        "not converged": {"step_offset": 200},
        "too little data": {"memory": 1},
    }
    for _ in range(50):
        stiffness, viscosity = (rng.uniform(-size, size, (2, 2)).tolist() for size in (200, 20))
        block = {"field": "linear", "stiffness": stiffness, "viscosity": viscosity, "trials": 50}
        result = ml.simulate("adp", {"blocks": [block]}, runs=4)
        a = reference.dynamics(stiffness, viscosity)
        value = reference.solve_continuous_are(a, reference.B, reference.Q, reference.R)
        near = gain_error(result.final_gain[0].values, reference.B.T @ value) < 0.02
        assert_array_equal(result.converged[0], near)
        assert near.sum() + result.failures["runs"].sum() == 4
        for outcome in result.failures["outcome"]:
            outcomes.add(outcome)
            longer = {"blocks": [block | {"trials": 500}]}
            assert ml.simulate("adp", longer, parameters=remedies[outcome]).converged.all()
    assert outcomes == set(remedies)


def test_divergence_is_the_finding_and_leaves_only_finite_numbers():
    result = ml.simulate("adp", parameters={"step_offset": [5, 50]}, runs=2)
    assert "2 of 4 runs (diverged)" in result.finding
    assert "Raise step_offset" in result.finding
    assert all(np.isfinite(array).all() for array in result.arrays.data_vars.values())
    assert "nan" not in repr(result).lower().split()
    assert result.failures[["parameter_set", "outcome"]].values.tolist() == [[0, "diverged"]]


def test_divergence_leaves_no_gap_in_the_tables_or_the_channel_trials():
    result = ml.simulate("adp", "curl", parameters={"step_offset": [1, 50]})
    assert result.diverged.values.tolist() == [[True], [False]]
    assert np.isfinite(result.adaptation_index.isel(trial=result.arrays["channel"].values)).all()
    assert result.blocks["gain_error"].notna().all()
    assert result.blocks.groupby("parameter_set").size().tolist() == [1, 3]
    assert_array_equal(result.data["response"].notna(), result.data["feedback"] == "clamp")
    assert len(result.data) == (~result.after_divergence).sum()


def test_without_noise_nothing_is_learned_and_it_says_so():
    result = ml.simulate("adp", parameters={"noise_along": 0, "noise_across": 0})
    assert_array_equal(result.final_gain[0, 0], result.initial_gain)
    assert "rank gate" in result.finding


def test_any_split_of_sets_runs_and_workers_gives_the_same_numbers():
    values, protocol = {"uncertainty_gain": [0, 0.1]}, ml.protocol("adp")
    one, two = (ml.simulate("adp", parameters=values, runs=20, workers=n) for n in (1, 2))
    xr.testing.assert_identical(one.arrays, two.arrays)
    sets = parameter_sets(ml.ADP.parameters, values)[1:]
    part = ml.ADP().simulate(protocol, sets, range(13, 18), 0, trajectories=False)
    assert_array_equal(part.deviation[0], one.deviation[1, 13:18])
    assert len(np.unique(one.deviation[0, :, -1])) == 20
    assert not np.isin(ml.simulate("adp", seed=1).deviation, one.deviation).any()


def test_parameter_sets_meet_the_same_noise_after_trials_of_different_lengths():
    result = ml.simulate("adp", parameters={"step_offset": [30, 50]})
    fast, slow = result.arrays.isel(run=0).signed_deviation
    assert result.duration[0].sum() != result.duration[1].sum()
    assert_allclose(fast[-5:], slow[-5:], rtol=0.01)
