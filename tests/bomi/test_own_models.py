"""Cursor models that are written with the one method `move`, as a user would."""

import inspect
import pickle
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from scipy.stats import kstest

import motorlearn as ml
from motorlearn.bomi.metrics import Observed, reaching_error, straightness
from motorlearn.bomi.model import Block, Played, Samples, by_lane
from motorlearn.core.lanes import WIDTH
from motorlearn.core.parameters import parameter_sets
from motorlearn.core.seeds import stream

SMALL = {"sessions": 2, "trials": 6, "interface": {"joints": 5}}


class Aimer(ml.CursorModel):
    """Lands beside the target. Its bias is on a linear scale, and both defaults are zero."""

    has_paths = False
    parameters = (
        ml.Parameter("bias", 0, (0, 4)),
        ml.Parameter("scatter", 0, (0.01, 1), "log"),
    )

    def move(self, interface, trials, p, noise):
        for trial in trials:
            yield ml.Movement(trial.target + p.bias + p.scatter * noise.normal(2))


class Glider(ml.CursorModel):
    """Closes on the target at a steady rate, and leaves its loop as soon as it may."""

    time_step = 0.25
    parameters = (
        ml.Parameter("gain", 1, (0.1, 3), "log"),
        ml.Parameter("wobble", 0.05, (0.01, 1), "log"),
    )

    def move(self, interface, trials, p, noise):
        for trial in trials:
            path = [trial.start]
            over = trial.is_over(trial.start)
            while len(path) < len(trial.times) and not over.all():
                pull = self.time_step * p.gain * (trial.target - path[-1])
                path.append(path[-1] + pull + p.wobble * noise.normal(2))
                over |= trial.is_over(path[-1])
            yield ml.Movement(path)


def model_with(method, **attributes):
    members = {"__module__": __name__, "parameters": Aimer.parameters, "move": method}
    return type("Faulty", (ml.CursorModel,), members | attributes)


def test_pierellas_equations_in_numpy_give_the_compiled_models_numbers():
    class InNumPy(ml.CursorModel):
        has_paths = False
        parameters = ml.Pierella.parameters

        def move(self, interface, trials, p, noise):
            first = 1e-3 * stream(0, "start", 0).random((2, interface.joints))
            h = np.dstack([first] * len(p.exploration))
            g = np.dstack([1e-3 * np.linalg.pinv(first)] * len(p.exploration))
            for trial in trials:
                q = (g * trial.target).sum(axis=1)
                cursor = interface.cursor_map @ q
                h += p.forward_rate * (cursor - (h * q).sum(axis=1))[:, None] * q
                blame = (h * (cursor - trial.target)[:, None]).sum(axis=0)
                g -= p.inverse_rate * blame[:, None] * trial.target
                yield ml.Movement(cursor, forward_model=h)

    values = {"forward_rate": 0.02, "inverse_rate": [0.002, 50], "exploration": 0}
    ours, compiled = (
        ml.simulate(model, SMALL | {"trials": 20}, parameters=values, trajectories=True).arrays
        for model in (InNumPy, "pierella")
    )
    assert compiled["diverged"].to_numpy().tolist() == [[False], [True]]
    xr.testing.assert_allclose(ours, compiled[list(ours)], rtol=1e-6)


def test_a_known_arc_has_the_measures_that_geometry_gives():
    def move(self, interface, trials, p, noise):
        for trial in trials:
            share = trial.times[:, None, None] / 4
            reach = trial.target - trial.start
            sideways = reach[::-1] * [[-1], [1]]
            yield ml.Movement(trial.start + share * reach + share * (1 - share) * p.bias * sideways)

    settings = {"trial_duration": 4, "error_time": 1.01, "checkpoints": [0.1, 4]}
    protocol = ml.protocol("hml", SMALL | settings)
    runs = ml.simulate(model_with(move), protocol, parameters={"bias": 0.8}).arrays.squeeze()
    distance = protocol.schedule().distance
    share = 1.01 / 4
    assert_allclose(runs["reaching_error"], distance * (1 - share) * np.hypot(1, 0.8 * share), 1e-4)
    assert_allclose(runs["straightness"], 0.8 / 4)
    assert_allclose(runs["accuracy"], np.sqrt(30) / (0.8 * distance), rtol=0.01)
    assert_allclose(runs["speed"], 20 / 4)
    assert (runs["success"] == [0, 1]).all()
    assert "forward_model_error" not in runs


def test_a_path_is_cut_where_it_enters_the_target():
    protocol = ml.protocol("hml", SMALL, time_limit=5)
    runs = ml.simulate(Glider, protocol, parameters={"gain": [2, 0.1, 100], "wobble": 0})
    halvings = np.ceil(np.log2(protocol.schedule().distance / protocol.entry_radius))
    assert_allclose(runs.duration[0, 0], 0.25 * halvings)
    assert_allclose(runs.reaching_error[0, 0], protocol.schedule().distance / 2**halvings)
    assert runs.timed_out.sum(("run", "trial")).to_numpy().tolist() == [0, 12, 0]
    assert runs.summary["diverged"].tolist() == [0, 0, 1]


@pytest.mark.parametrize("duration", [3, None])
def test_a_run_its_recording_and_its_replay_agree(duration):
    protocol = SMALL | {"trial_duration": duration, "time_limit": 4}
    runs = ml.simulate(Glider, protocol, runs=3, trajectories=True)
    for number, person in enumerate(ml.read(runs).people):
        assert_allclose(reaching_error(person), runs.reaching_error[0, number], atol=1e-5)
        assert_allclose(straightness(person), runs.straightness[0, number], atol=1e-5)
        seen = Observed.of(person)
        play = Glider().player(person.interface, person.schedule, seen.times)
        values = {p.name: np.full(WIDTH, p.default) for p in Glider.parameters}
        assert_allclose(play(Block(0, 0, 1, values)).path[..., number], seen.path, atol=1e-5)


@pytest.mark.parametrize("model", [Aimer(), Glider()])
@pytest.mark.parametrize(("sets", "runs"), [(1, range(1)), (3, range(29, 37)), (5, range(69, 70))])
def test_a_run_is_the_same_in_any_batch(model, sets, runs):
    protocol = ml.protocol(model, SMALL, trials=2, time_limit=6)
    first, second = model.parameters
    table = parameter_sets(model.parameters, {first.name: [3, 2, 1, 0.5, 0.1], second.name: 0.1})
    whole = model.simulate(protocol, table, range(70), 7, trajectories=False)
    part = model.simulate(protocol, table[:sets], runs, 7, trajectories=False)
    xr.testing.assert_equal(part, whole.sel(parameter_set=range(sets), run=runs))


def test_noise_is_normal_shared_by_a_runs_sets_and_independent_otherwise():
    protocol = ml.protocol(Aimer, recorded=ml.protocol(Aimer, sessions=2).schedule())
    runs = ml.simulate(Aimer, protocol, parameters={"scatter": [1, 2]}, runs=96, trajectories=True)
    noise, doubled = runs.cursor.to_numpy() - protocol.schedule().target
    assert_allclose(doubled, 2 * noise, atol=1e-12)
    assert kstest(noise.ravel(), "norm").pvalue > 0.01
    for series in (noise.reshape(96, -1), noise.swapaxes(0, 1).reshape(120, -1)):
        correlations = np.corrcoef(series)[np.triu_indices(len(series), 1)]
        assert np.abs(correlations).max() < 5 / np.sqrt(series.shape[1])


def test_a_model_of_paths_is_fitted():
    protocol = SMALL | {"trials": 10, "trial_duration": 2}
    runs = ml.simulate(Glider, protocol, parameters={"gain": 1.5}, trajectories=True)
    fit = ml.fit(runs, Glider)
    assert_allclose(fit.parameters["estimate"], [1.5, 0.05], rtol=0.15)
    assert list(ml.plot(fit)) == ["learning", "paths", "distance", "intervals"]


def test_recover_scatters_linear_parameters_and_defaults_of_zero():
    rows = ml.recover(Aimer, SMALL | {"trials": 10}, participants=2).recovered
    ranges = {p.name: p.range for p in Aimer.parameters}
    for name, own in rows.groupby("parameter"):
        assert own["true"].between(*ranges[name], inclusive="neither").all()
        assert own["true"].nunique() == 2
    bias = rows.query("parameter == 'bias'")
    assert_allclose(bias["estimate"], bias["true"], atol=0.1)


def test_a_fit_keeps_the_order_of_parameters():
    class Ordered(Aimer):
        parameters = (ml.Parameter("bias", 0, (0, 4), at_most="scatter"), Aimer.parameters[1])

    runs = ml.simulate(Aimer, SMALL, parameters={"bias": 0.8, "scatter": 0.1}, trajectories=True)
    bias, scatter = ml.fit(runs, Ordered).draws[0]
    assert (bias <= scatter).all()


def test_a_negative_product_of_parameters_can_be_determined():
    class Signed(Aimer):
        parameters = (ml.Parameter("bias", -1, (-4, -0.5)), Aimer.parameters[1])
        combinations: ClassVar = {"bias / scatter": {"bias": 1, "scatter": -1}}

    runs = ml.simulate(Signed, SMALL, parameters={"scatter": 0.1}, trajectories=True)
    [row] = ml.fit(runs, Signed).combinations.itertuples()
    assert row.estimate == pytest.approx(-10, rel=0.5)
    assert "not determined" not in row.note


def test_a_file_is_compared_swept_and_pickled(tmp_path, command):
    file = tmp_path / "mine.py"
    base = "class Base(ml.CursorModel):\n    pass\n"
    file.write_text(f"import motorlearn as ml\n{base}{inspect.getsource(Aimer)}")
    values = {"bias": 1, "scatter": 0.1}
    runs = ml.simulate(str(file), SMALL | {"trials": 12}, parameters=values, trajectories=True)
    ml.save(runs, tmp_path / "runs")
    command("compare", "runs/data.nc", "--model", "mine.py:Aimer", "--out", "compared")
    scores = pd.read_csv(tmp_path / "compared" / "ranking.csv").set_index("model")["fitted"]
    assert scores["Aimer"] == pytest.approx(scores["constant"], rel=0.2)

    model = pickle.loads(pickle.dumps(ml.model(f"{file}:Aimer")))
    swept = ml.sweep({"model": model, "protocol": SMALL, "grid": {"bias": [1, 2]}, "runs": 2})
    assert_allclose(swept.reaching_error, np.sqrt(2) * np.array([1, 2]))


def test_a_model_with_its_own_three_methods_needs_no_move():
    class Still(ml.CursorModel):
        parameters = (ml.Parameter("error", 1, (0, 2)),)

        def player(self, interface, schedule, times):
            def play(block):
                errors = np.tile(block.values["error"], (len(schedule), 1))
                return Played(np.zeros(WIDTH, bool), errors, errors)

            return play

        def measurer(self, protocol, trajectories, joints):
            def measure(block):
                played = self.player(protocol.interface, protocol.schedule(), [])(block)
                errors = by_lane(played.reaching_error, "trial")
                return {"reaching_error": errors, "diverged": by_lane(played.diverged)}

            return measure

        def samples(self, interface, schedule, run):
            cursor = schedule.target + run["reaching_error"].to_numpy()[:, None] * [1, 0]
            return Samples(np.ones(len(schedule), int), np.full(len(schedule), 2.0), cursor, None)

    runs = ml.simulate(Still, SMALL, trajectories=True)
    scores = ml.fit(runs, Still, fix={"error": 1.5}).scores.set_index("model")
    assert scores.loc["Still", "value"] == pytest.approx(0.5)


def test_a_model_with_neither_is_told_which_method_to_write():
    class Empty(ml.CursorModel):
        parameters = Aimer.parameters

    for make in (Empty, lambda: ml.model(Empty)):
        with pytest.raises(ml.InputError, match=r"Empty is not a whole model.*its method move"):
            make()
    with pytest.raises(ml.InputError, match="would never call its method move"):
        type("Ignored", (ml.HML,), {"__module__": __name__, "move": Aimer.move})


def mistyped(self, interface, trials, p, noise):
    yield ml.Movement(p.bais)


def in_place(self, interface, trials, p, noise):
    trials[0].start[0] += 1
    yield


def transposed(self, interface, trials, p, noise):
    yield ml.Movement(trials[0].target.T)


def bare(self, interface, trials, p, noise):
    yield trials[0].target


def without_its_start(self, interface, trials, p, noise):
    yield ml.Movement([trials[0].start] * (len(trials[0].times) - 1))


def one_map(self, interface, trials, p, noise):
    yield ml.Movement(trials[0].target, interface.cursor_map)


def endless(self, interface, trials, p, noise):
    yield from [ml.Movement(trials[0].target)] * 13


def once(self, interface, trials, p, noise):
    yield ml.Movement(trials[0].target)


def returning(self, interface, trials, p, noise):
    return [ml.Movement(trial.target) for trial in trials]


@pytest.mark.parametrize(
    ("move", "has_paths", "line", "message"),
    [
        (mistyped, False, 1, "Did you mean 'bias'"),
        (in_place, False, 1, "cannot change"),
        (transposed, False, 1, r"\(axis, run\), here \(2, 32\), not \(32, 2\)"),
        (bare, False, 1, "yield a Movement, not ndarray"),
        (without_its_start, True, 1, "1,000 points for 1,001 times"),
        (one_map, False, 1, r"\(axis, joint, run\), here \(2, 5, 32\), not \(2, 5\)"),
        (endless, False, 1, "more than one Movement a trial"),
        (once, True, 1, "set has_paths = False"),
        (once, False, 0, "1 Movement for 12 trials"),
        (returning, False, 0, "must `yield`"),
        (lambda self, trials: None, False, 0, "takes 2 positional arguments"),
    ],
)
def test_mistakes_in_move_are_named_with_their_line(move, has_paths, line, message):
    place = rf"In move of Faulty \(test_own_models.py, line {move.__code__.co_firstlineno + line}\)"
    with pytest.raises(ml.InputError, match=f"{place}: .*{message}"):
        ml.simulate(model_with(move, has_paths=has_paths), SMALL)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (Aimer, "no joints or checkpoints"),
        (Glider, "leave out `joints`"),
        (model_with(once, time_step=0), "time_step of Faulty must be a number from"),
    ],
)
def test_what_a_model_cannot_give_is_refused(model, message):
    with pytest.raises(ml.InputError, match=message):
        ml.simulate(model, SMALL, joints=True)
