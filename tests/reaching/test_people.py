"""Measures and fits of the real reaches of Avraham et al. (2017), against the oracles."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import motorlearn as ml
from motorlearn.reaching.inference.compare import jobs_for
from motorlearn.reaching.inference.observed import observed_people
from motorlearn.reaching.protocol import ReachingProtocol


@pytest.fixture(scope="module")
def read(shared):
    folder = shared / "data/avraham2017"
    usual = {"schedule": folder / "trials.csv", "length_unit": "cm", "distance": 10}
    return lambda **options: ml.read(folder / "samples.csv.gz", **usual | options)


@pytest.fixture(scope="module")
def ten(read):
    """Those whose field had no delay, with the authors' onset."""
    return read(only="group=ND", onset=0.1)


@pytest.fixture(scope="module")
def measured(read):
    return ml.measure(read()).data


def test_everyones_measures_are_the_oracles(shared, measured):
    oracle = pd.read_csv(shared / "oracles/reaching/avraham2017_measures.csv")
    trials = measured.set_index(["participant", "trial"])
    channel = trials.loc[list(zip(oracle["participant"], oracle["channel_trial"], strict=True))]
    before = trials.loc[list(zip(oracle["participant"], oracle["channel_trial"] - 1, strict=True))]
    assert oracle["participant"].nunique() == 20
    for ours, theirs in [
        (channel["adaptation_index"], "adaptation_index"),
        (before["lateral_deviation"], "previous_peak_deviation_cm"),
        (before["peak_velocity"], "previous_peak_vy_cm_s"),
        (before["deviation_at_peak_velocity"], "previous_x_at_peak_vy_cm"),
    ]:
        assert_allclose(ours, oracle[theirs], rtol=0, atol=0.001)
    assert ((measured["onset"].dropna() - 0.1).abs() <= 0.02 + 1e-9).mean() > 0.99


def test_losses_are_within_two_per_cent_of_the_prototypes(shared, ten):
    oracle = pd.read_csv(shared / "oracles/reaching/avraham2017_prototype_fits.csv")
    losses = oracle.set_index(["participant", "model"])["loss"]
    for person in observed_people(ten):
        for job in jobs_for(person, [ml.ADP(), ml.InternalModel()], seed=0):
            _, loss = job.best_fit(np.ones(len(person.trials), dtype=bool))
            assert loss == pytest.approx(losses[person.participant, job.model.name], rel=0.02)


def test_fitted_gains_are_the_full_simulators(ten):
    for person in observed_people(ten):
        [job] = jobs_for(person, [ml.ADP()], seed=0)
        point, _ = job.best_fit(np.ones(len(person.trials), dtype=bool))
        values = job.space.values(point[None])
        gains = job.model.gains(values, person.fields, person.trials)[0]
        protocol = ReachingProtocol.of(person.fields, 0.1)
        run = ml.simulate(
            job.model, protocol, parameters=pd.DataFrame(values), runs=1, trajectories=True
        )
        simulated = run.arrays["gain"].to_numpy()[0, 0, person.trials - 1]
        errors = np.linalg.norm(gains - simulated, axis=(1, 2)) / np.linalg.norm(gains, axis=(1, 2))
        assert errors.max() < 1e-4


def test_the_claims_about_people_rest_on_the_prototypes_errors(ten):
    paper = ml.reproduce("bian2020", ten, quick=True)
    errors = paper.people.set_index("model")
    assert (errors.loc["adp", ["fitted", "held_out", "after_effect"]] <= [1.6, 1.65, 2.1]).all()
    assert errors.loc["adp, the paper's values", "held_out"] == pytest.approx(2.41, abs=0.01)
    assert errors.loc["baseline: block mean", "after_effect"] == pytest.approx(2.92, abs=0.01)
    assert errors.loc["baseline: minimum jerk", "held_out"] == pytest.approx(1.97, abs=0.01)
    claims = paper.claims[paper.claims["source"].str.contains("people")]
    assert list(claims["verdict"]) == ["partly", "not reproduced"]
    # An arm that never learns is deflected too, and so beats a straight line.
    criteria = paper.criteria[paper.criteria["source"].str.contains("people")]
    assert list(criteria["outcome"]) == ["fails", "control passes too", "passes", "passes", "fails"]


def test_a_recorder_that_stalled_is_noticed(ten):
    people = {person.participant: person for person in observed_people(ten)}
    assert 101 in people["ND-02"].numbers[people["ND-02"].jumps]
    assert [name for name, person in people.items() if person.jumps.any()] == ["ND-02", "ND-09"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"length_unit": "m"}, "10 m from home.*length_unit='cm'"),
        ({"length_unit": "mm"}, "10 mm from home.*length_unit='cm'"),
        ({"distance": 25}, "Check `distance`"),
        ({"only": "group=D70"}, "field is delayed"),
    ],
)
def test_what_cannot_be_fitted_is_named(read, options, message):
    with pytest.raises(ml.InputError, match=message):
        ml.fit(read(**{"only": "group=ND"} | options))


@pytest.mark.parametrize("shift", [-1, 1, 3])
def test_a_shifted_schedule_is_noticed(shared, read, shift):
    schedule = pd.read_csv(shared / "data/avraham2017/trials.csv", keep_default_na=False)
    columns = schedule.columns.drop(["participant", "trial"])
    schedule[columns] = schedule[columns].apply(np.roll, shift=shift)
    with pytest.raises(ml.InputError, match="numbered alike"):
        ml.fit(read(schedule=schedule, only="participant=ND-02,ND-03"))
