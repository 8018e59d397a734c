"""The order of targets, test error, and the ranking of training designs."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import motorlearn as ml
from motorlearn.bomi.criterion import TestReaches as Reaches
from motorlearn.bomi.metrics import reaching_error, straightness
from motorlearn.bomi.order import cycles
from motorlearn.core.draws import spread_out
from tests.bomi.reference import worst_first
from tests.bomi.test_own_models import Aimer, Glider

SHORT = {"sessions": 2, "trials": 9, "trial_duration": 3, "interface": {"joints": 6}}
STUDY = {
    "model": "hml",
    "protocol": SHORT | {"trials": 30},
    "set": {"gamma": 0.5},
    "measures": ["trials_to_criterion"],
}


def test_a_list_repeats_across_sessions_and_passes_over_the_start():
    protocol = ml.protocol("hml", order=[1, 4, 3], sessions=2, trials=5)
    numbers = [protocol.targets.index(tuple(point)) + 1 for point in protocol.schedule().target]
    assert numbers == [1, 4, 3, 1, 4, 1, 4, 3, 1, 4]


@pytest.mark.parametrize(
    ("order", "message"),
    [
        ([1, 1, 2], "target 1 twice in a row"),
        ([1, 2, 1], "target 1 twice in a row"),
        ([0, 1], "counted from 1 to 4"),
        ([2], "2 to 20,000 targets"),
        ([1.5, 2], "whole numbers"),
        ("wrost", "worst"),
    ],
)
def test_an_order_that_cannot_be_played_is_refused(order, message):
    with pytest.raises(ml.InputError, match=message):
        ml.protocol("hml", order=order)


@given(st.integers(2, 5), st.integers(2, 5))
def test_cycles_are_all_the_closed_walks_once_each(count, longest):
    def rotations(walk):
        return frozenset(walk[n:] + walk[:n] for n in range(len(walk)))

    expected = {
        rotations(walk)
        for length in range(2, longest + 1)
        for walk in product(range(count), repeat=length)
        if all(walk[n] != walk[n - 1] for n in range(length)) and len(rotations(walk)) == length
    }
    found = [rotations(cycle) for cycle in cycles(count, longest)]
    assert len(found) == len(expected)
    assert set(found) == expected


@pytest.mark.parametrize(
    ("model", "values", "duration"),
    [
        ("hml", {"gamma": 0.5}, 3),
        ("hml", {"gamma": 0.5}, None),
        ("pierella", {"forward_rate": 0.01}, 3),
        (Aimer, {"scatter": 0.3}, 3),
        (Glider, {}, 3),
    ],
)
def test_every_kind_of_model_meets_its_own_worst_target(model, values, duration):
    protocol = SHORT | {"order": "worst", "trial_duration": duration}
    runs = ml.simulate(model, protocol, parameters=values, runs=5, trajectories=True)
    targets = runs.arrays["target"][0].to_numpy()
    assert len(np.unique(targets, axis=0)) > 1
    for run, person in enumerate(ml.read(runs).people):
        errors = runs.reaching_error[0, run].to_numpy()
        assert (targets[run] - 1).tolist() == worst_first(errors, session_trials=9)
        assert_allclose(reaching_error(person), errors, atol=1e-4)
        if "straightness" in runs.arrays:
            assert_allclose(straightness(person), runs.straightness[0, run], atol=1e-4)


def test_a_model_cannot_look_ahead_to_targets_that_are_not_chosen_yet():
    class Planner(Aimer):
        def move(self, interface, trials, p, noise):
            yield from super().move(interface, list(trials), p, noise)

    with pytest.raises(ml.InputError, match="known only once the one before"):
        ml.simulate(Planner, SHORT | {"order": "worst"})


def test_test_error_is_what_a_frozen_learner_leaves_of_every_reach():
    weights = ((0.7, 0.2, 0.1, 0.0), (-0.3, 0.6, 0.0, 0.1))
    model = ml.HML(initial_weights=weights)
    values = {"gamma": 0, "sigma_u": 0, "sigma_q": 0, "delay": [0.0, 0.73]}
    protocol = ml.protocol("hml", **SHORT)
    tested = ml.simulate(model, protocol, parameters=values).test_error[:, 0, -1]
    left = []
    for start, target in product(protocol.targets, repeat=2):
        if start != target:
            # The position after n steps is at time (n + 1) dt, so this reads it after 2 s.
            one = protocol.replace(
                targets=(target, start), start=start, sessions=1, trials=1, error_time=2.01
            )
            left.append(ml.simulate(model, one, parameters=values).reaching_error[:, 0, 0])
    assert_allclose(tested, np.mean(left, axis=0), rtol=1e-4)


@given(st.integers(0, 2**16), st.integers(1, 400))
def test_merging_parallel_reaches_keeps_the_mean_error(seed, count):
    random = np.random.default_rng(seed)
    reaches, matrix = random.normal(size=(count, 2)), np.eye(2) + random.normal(0, 0.2, (2, 2))
    exact = np.linalg.norm(reaches @ matrix.T, axis=1).mean()
    assert Reaches(reaches).error(matrix[None, :, :, None]).item() == pytest.approx(exact, rel=2e-3)


def test_the_published_learner_needs_the_trials_that_an_independent_prototype_found(subject):
    original = subject.interface
    # A trial stops two steps short, so this one has 3 s of movement.
    protocol = {"interface": original, "sessions": 1, "trials": 300, "trial_duration": 3.02}
    study = {"model": "hml", "protocol": protocol, "measures": "trials_to_criterion", "runs": 128}
    orders = ml.sweep(study | {"grid": {"order": ["worst", [1, 4, 2]]}}).ranking.set_index("order")
    assert orders["baseline"].tolist() == pytest.approx([203, 203], abs=1.5)
    assert orders.loc[["worst", "[1, 4, 2]"], "saving"].tolist() == pytest.approx([1, 7], abs=1.5)

    maps = [original.on_synergies(1, 2), original.on_synergies(3, 4)]
    result = ml.sweep(study | {"grid": {"interface": maps}})
    assert result.ranking["saving"].tolist() == pytest.approx([74, 20], abs=1.5)
    assert "squared length" in " ".join(result.cautions)
    assert "differ in gain" not in " ".join(result.cautions)


def test_with_synergies_of_equal_length_no_pair_teaches_faster():
    interface = ml.Interface(2 * np.eye(2, 6), 2 * np.eye(4, 6))
    protocol = STUDY["protocol"] | {"interface": interface}
    louder = ml.Interface(3 * np.eye(2, 6), 2 * np.eye(4, 6))
    maps = [interface, interface.on_synergies(3, 4), louder]
    result = ml.sweep(STUDY | {"protocol": protocol, "grid": {"interface": maps}, "runs": 256})
    rows = result.ranking.set_index("interface").loc[["entry 1", "entry 2", "entry 3"]]
    assert rows["verdict"].tolist() == ["the baseline", "cannot tell", "faster"]
    assert "differ in gain" in " ".join(result.cautions)


@pytest.fixture(scope="module")
def fit(small_run):
    fixed = {p.name: p.default for p in ml.HML.parameters if p.name not in ("gamma", "k_p")}
    return ml.fit(small_run, fix=fixed | {"delay": 0.4})


def test_savings_are_found_draw_by_draw(fit, tmp_path):
    study = STUDY | {"fit": fit, "set": {}, "grid": {"order": [[1, 4]]}, "runs": 4, "draws": 20}
    result = ml.sweep(study)

    # Run n has draw n % 20, so simulate all draws with all runs, and pick those out.
    sets = fit.draws.isel(participant=0, draw=spread_out(20, 400)).to_pandas().T.assign(delay=0.4)
    means = []
    for order in ([1, 4], "random"):
        runs = ml.simulate("hml", study["protocol"] | {"order": order}, parameters=sets, runs=80)
        trials = runs.trials_to_criterion.to_numpy()
        means.append(np.array([trials[draw, draw::20].mean() for draw in range(20)]))
    savings = 100 * (1 - means[0] / means[1])
    [row] = result.ranking.itertuples()
    assert [row.mean, row.baseline] == pytest.approx(np.mean(means, axis=1))
    assert row.saving == pytest.approx(np.median(savings))
    assert [row.lower, row.upper] == pytest.approx(
        np.quantile(savings, [0.05, 0.95], method="weibull")
    )
    assert row.agree == np.mean(np.sign(savings) == np.sign(row.saving))
    assert result.trials_to_criterion_upper.item() == pytest.approx(
        np.quantile(means[0], 0.95, method="weibull")
    )
    ml.save(result, tmp_path / "out")
    assert next(iter(ml.plot(ml.load(tmp_path / "out")))) == "ranking"


def test_several_models_are_ranked_together_and_alike_on_any_workers():
    study = STUDY | {"model": ["hml", "pierella"], "set": {}, "grid": {"order": {"cycles": 2}}}
    one, three = (ml.sweep(study, workers=workers) for workers in (1, 3))
    pd.testing.assert_frame_equal(one.ranking, three.ranking)
    assert one.ranking["rank"].tolist() == np.repeat(range(1, 7), 2).tolist()
    alone = ml.sweep(study | {"model": "pierella"}).trials_to_criterion
    assert_allclose(one.trials_to_criterion.sel(model="pierella"), alone)


def test_a_gain_does_not_survive_for_a_model_that_could_not_be_ranked():
    study = STUDY | {"model": ["hml", "pierella"], "set": {}, "grid": {"order": ["worst"]}}
    result = ml.sweep(study | {"protocol": {"sessions": 2}})
    assert "an unknown share for hml" in result.finding
    assert "gain survives" not in result.finding
    assert any("trial_duration" in caution for caution in result.cautions)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"protocol": {"sessions": 1}}, "need the protocol's trial_duration"),
        ({"model": Aimer, "set": {}}, "Aimer takes no test"),
        ({"model": ["hml", "pierella"]}, "for pierella"),
        ({"model": ["hml", "two-rate"]}, "not of cursor recordings"),
        ({"grid": {"order": [{"cycles": 40}]}}, "too many cycles"),
        ({"grid": {"order": [{"cycle": 4}]}}, "cycles = 5"),
        ({"draws": 3}, "at least 20"),
    ],
)
def test_a_study_that_cannot_be_ranked_says_why(changes, message):
    with pytest.raises(ml.InputError, match=message):
        ml.sweep(STUDY | {"grid": {"order": ["worst"]}} | changes)
