"""The kernel with its own noise and single precision, against the plain model and mathematics."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import ks_2samp, norm

import motorlearn as ml
from motorlearn.bomi.kernels.noise import POOL_SIZE, noise_for
from motorlearn.bomi.metrics import reaching_error, smoothed, straightness
from motorlearn.core.parameters import parameter_sets
from motorlearn.core.seeds import stream
from tests.bomi.reference import reference_run

DEFAULTS = {p.name: p.default for p in ml.HML.parameters}


def skewed_interface():
    """Synergies that are neither orthogonal nor of unit length, with C partly outside them."""
    random = np.random.default_rng(3)
    phi = random.normal(0, 0.6, (4, 19))
    cursor_map = random.normal(0, 0.5, (2, 4)) @ phi + random.normal(0, 0.2, (2, 19))
    return ml.Interface(cursor_map, phi, mean_posture=np.zeros(19))


@pytest.mark.parametrize(
    ("synergies", "changes", "duration"),
    [
        (None, {}, 3.0),
        (None, {"delay": 0.7, "sigma_q": 1.0}, 3.0),
        ("joints", {}, 3.0),
        (3, {}, None),
        (None, {"delay": 0.5, "bow": 1.5, "sigma_e": 0.6}, 3.0),
    ],
)
def test_agrees_in_distribution_with_the_plain_model(synergies, changes, duration):
    interface, values = skewed_interface(), DEFAULTS | {"gamma": 0.4} | changes
    protocol = ml.protocol(
        "hml", interface=interface, sessions=2, trials=6, trial_duration=duration, time_limit=12
    )
    model = (ml.HMLExtended if "bow" in changes else ml.HML)(synergies=synergies)
    ours = ml.simulate(model, protocol, parameters=values, runs=1024, seed=1)
    random, phi = np.random.default_rng(1), interface.basis(synergies)
    plain = [
        reference_run(interface, protocol.schedule(2, run), values, random, phi, effort=True)
        for run in range(300)
    ]
    for name in plain[0]:
        theirs = np.array([run[name] for run in plain])
        for trials in (slice(1), slice(-1, None), slice(None)):
            samples = ours.arrays[name][0, :, trials].mean("trial"), theirs[:, trials].mean(axis=1)
            assert ks_2samp(*samples).pvalue > 1e-3, name


def test_the_extended_model_is_hml_until_its_parameters_are_set(small_protocol):
    plain, extended = (
        ml.simulate(name, small_protocol, runs=3) for name in ("hml", "hml-extended")
    )
    xr.testing.assert_identical(plain.arrays, extended.arrays)


def test_skipping_the_rest_before_a_movement_changes_no_number(small_protocol):
    values = {"delay": [0.83, 0.4], "bow": 1, "sigma_e": 1}
    skipped, traced = (
        ml.simulate("hml-extended", small_protocol, parameters=values, runs=3, trajectories=kept)
        for kept in (False, True)
    )
    # Trajectories come from a second pass through every step, which skips nothing.
    errors = [reaching_error(person) for person in ml.read(traced).people]
    assert_allclose(np.reshape(errors, (2, 3, -1)), skipped.reaching_error, atol=1e-5)


def test_sessions_agree_with_the_authors_noisy_runs(subject, shared):
    theirs = pd.read_csv(shared / "oracles" / "hml" / "model_noisy_sessions.csv")
    runs = ml.simulate("hml", subject, runs=256)
    for column, name in (("RE", "reaching_error"), ("SoT", "straightness")):
        ours = runs.arrays[name][0].to_numpy().reshape(256, 8, 60).mean(axis=2)
        away = theirs.groupby("session")[column].mean() - ours.mean(axis=0)
        assert (away.abs() < 3.5 * ours.std(axis=0) / np.sqrt(8)).all()


def test_pool_is_white_and_near_normal():
    pool = noise_for(5, 0, 1, np.float64).pool[:POOL_SIZE]
    covariance = [pool @ np.roll(pool, lag) / POOL_SIZE for lag in range(64)]
    assert_allclose([pool.mean(), *covariance], [0, 1] + [0] * 63, atol=1e-3)
    assert ks_2samp(pool, norm.ppf(np.arange(1, 5000) / 5000)).pvalue > 0.05


def test_runs_are_uncorrelated():
    protocol = ml.protocol("hml", sessions=2000, trials=1, trial_duration=1.0, error_time=0.9)
    replay = ml.protocol("hml", recorded=protocol.schedule())
    runs = ml.simulate("hml", replay, parameters={"gamma": 0}, runs=64)
    errors = runs.reaching_error[0].to_numpy()
    pairs = np.corrcoef(errors - replay.schedule().distance)[np.triu_indices(64, 1)]
    assert abs(pairs.mean()) < 0.002
    assert pairs.std() == pytest.approx(1 / np.sqrt(2000), rel=0.1)


def test_a_perfect_model_leaves_the_error_that_theory_gives():
    """Along each of C's axes the loop is a damped oscillator with variance known exactly."""
    interface = ml.Interface.synthetic(6, 2)
    protocol = ml.protocol(
        "hml", interface=interface, sessions=1, trial_duration=20.0, error_time=19
    )
    model = ml.HML(initial_weights=1.0, dt=0.002)
    errors = ml.simulate(model, protocol, runs=64).reaching_error.to_numpy()
    c2, v = (interface.cursor_map**2).sum(axis=1), DEFAULTS
    variance = v["sigma_u"] ** 2 / (2 * v["eta"] ** 2 * (c2 + v["mu"]) * v["k_p"])
    assert np.mean(errors**2) == pytest.approx(variance.sum(), rel=0.06)


@pytest.mark.parametrize("name", ["hml", "pierella"])
@settings(max_examples=15)
@given(first=st.integers(0, 69), count=st.integers(1, 40), sets=st.integers(1, 5))
def test_a_run_is_the_same_in_any_batch(name, first, count, sets):
    model, protocol = ml.model(name), ml.protocol(name, sessions=1, trials=3, time_limit=4)
    varied = model.parameters[0]
    table = parameter_sets(model.parameters, {varied.name: varied.default * np.arange(1, 6)})
    whole = model.simulate(protocol, table, range(110), 7, trajectories=False)
    runs = range(first, first + count)
    part = model.simulate(protocol, table[:sets], runs, 7, trajectories=False)
    xr.testing.assert_equal(part, whole.sel(parameter_set=range(sets), run=runs))


def test_workers_and_trajectories_change_no_number(small_protocol):
    replay = ml.protocol(
        "hml", interface=small_protocol.interface, recorded=small_protocol.schedule()
    )
    one = ml.simulate("hml", replay, runs=70, workers=1)
    other = ml.simulate("hml", replay, runs=70, workers=3, joints=True)
    xr.testing.assert_equal(one.reaching_error, other.reaching_error)


@pytest.mark.parametrize("duration", [2.5, None])
def test_a_run_read_as_a_recording_has_the_measures_of_the_run(duration):
    protocol = ml.protocol("hml", sessions=2, trials=8, trial_duration=duration)
    runs = ml.simulate("hml", protocol, parameters={"delay": 0.3}, runs=3, joints=True)
    for person, (_, run) in zip(ml.read(runs).people, runs.arrays.groupby("run"), strict=True):
        assert_allclose(reaching_error(person), run["reaching_error"].squeeze(), atol=1e-5)
        assert_allclose(straightness(person), run["straightness"].squeeze(), atol=1e-5)
        assert_allclose(
            person.joints @ person.interface.cursor_map.T + 2.5, person.cursor, atol=1e-4
        )
        assert np.ptp(person.cursor[:32], axis=0).max() == 0 < np.ptp(person.cursor[:35])


def test_free_trials_end_at_the_target_or_are_marked():
    runs = ml.simulate("hml", {"sessions": 1, "trials": 20, "time_limit": 6}, trajectories=True)
    [person], late = ml.read(runs).people, runs.timed_out[0, 0].to_numpy()
    arrived = np.linalg.norm(person.cursor[person.edges[1:] - 1] - person.target, axis=1) <= 0.15
    assert late.any()
    assert (arrived == ~late).all()
    assert_allclose(person.duration[late], 6)


@pytest.mark.parametrize("duration", [3.0, None])
def test_diverged_runs_are_counted_and_never_averaged(duration):
    protocol = {"sessions": 1, "trials": 10, "trial_duration": duration}
    runs = ml.simulate("hml", protocol, parameters={"eta": [3, 100]}, runs=4, trajectories=True)
    assert runs.summary["diverged"].tolist() == [0, 4]
    assert runs.reaching_error[1].isnull().all()
    assert runs.reaching_error[0].notnull().all()
    assert "4 of 8 runs diverged" in runs.cautions[0]
    assert len(ml.read(runs).people) == 4


def test_freezing_stops_learning_and_runs_that_never_get_there_are_not_scored():
    protocol = {"sessions": 1, "trials": 30, "checkpoints": [1.0], "success_radii": [0.1, 9.0]}
    runs = ml.simulate(ml.HML(freeze_at=0.8), protocol, parameters={"gamma": [0.5, 1e-6]}, runs=4)
    assert_allclose(runs.weight_error[0, :, -1], 0.8, atol=0.01)
    assert runs.never_froze.sum("run").to_numpy().tolist() == [0, 4]
    assert runs.success[1].isnull().all()
    assert runs.success[0].mean(("run", "trial")).to_numpy().tolist() == [[0, 1]]


def test_pierella_matches_an_independent_implementation(subject):
    """Its error on the paper's score was 0.41 (SD 0.09), and FME 0.93 and 0.78."""
    runs, person = (
        ml.simulate("pierella", subject, runs=500),
        smoothed(reaching_error(subject.people[0])),
    )
    misses = smoothed(runs.reaching_error[0].to_numpy().T) - person[:, None]
    error = np.linalg.norm(misses, axis=0) / np.linalg.norm(person)
    assert (error.mean(), error.std()) == pytest.approx((0.41, 0.09), abs=0.02)
    assert_allclose(runs.forward_model_error[0, :, [59, 479]].mean("run"), [0.93, 0.78], atol=0.02)


def test_pierella_without_noise_follows_its_equations():
    protocol = ml.protocol("pierella", sessions=1, trials=40, interface={"joints": 5})
    values = {"forward_rate": 0.02, "inverse_rate": 0.002, "exploration": 0}

    c, h = protocol.interface.cursor_map, 1e-3 * stream(0, "start", 0).random((2, 5))
    g, errors = 1e-3 * np.linalg.pinv(h), []
    for target in protocol.schedule().target:
        q = g @ target
        h = h + 0.02 * np.outer(c @ q - h @ q, q)
        g = g - 0.002 * np.outer(h.T @ (c @ q - target), target)
        errors.append(np.linalg.norm(c @ q - target))
    assert_allclose(
        ml.simulate("pierella", protocol, parameters=values).reaching_error[0, 0], errors, rtol=1e-6
    )


@given(seed=st.integers(0, 99), start=st.sampled_from([(2.5, 2.5), (1.0, 1.0)]))
def test_drawn_targets_never_repeat_and_sessions_restart(seed, start):
    schedule = ml.protocol("hml", sessions=3, trials=9, start=start).schedule(seed)
    assert (schedule.distance > 0).all()
    assert np.flatnonzero(schedule.resets).tolist() == [0, 9, 18]
    assert (schedule.start[::9] == start).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"parameters": {"kp": 1}}, "Did you mean 'k_p'"),
        ({"parameters": {"eta": -1}}, "eta must be a finite number of at least 0"),
        ({"parameters": {"eta": [1, 2], "mu": [1, 2, 3]}}, "equally long"),
        ({"runs": 900_000}, "more than the limit"),
        ({"runs": 2000, "trajectories": True}, "trajectories are more than the limit"),
        ({"protocol": {"sesions": 2}}, "Did you mean 'sessions'"),
        ({"model": ml.HML(synergies=30)}, "30 synergies were asked for"),
        ({"model": ml.HML(initial_weights=((1, 0), (0, 1)))}, "2 rows of 4"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(ml.InputError, match=message):
        ml.simulate(**{"model": "hml"} | arguments)


def test_a_replay_refuses_settings_that_it_would_ignore(small_run):
    replay = ml.read(small_run).protocol
    with pytest.raises(ml.InputError, match="sessions cannot change"):
        ml.protocol("hml", replay, sessions=3)
    other = replace(replay.interface, used=2)
    assert ml.protocol("hml", replay, interface=other).interface is other


@pytest.mark.parametrize("wrong", [{"used": 1.5}, {"centre": 0}, {"mean_posture": [1, 2, 3]}])
def test_an_interface_built_by_hand_is_checked(wrong):
    with pytest.raises(ml.InputError, match=f"{next(iter(wrong))} must be"):
        ml.Interface(np.eye(2), np.eye(2), **wrong)
