"""Simulation, protocols, and the route that users' models take."""

import pickle
import subprocess
import sys
from contextlib import suppress
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import motorlearn as ml
from motorlearn.adaptation.compiler.codegen import Program
from motorlearn.adaptation.compiler.expressions import apply, variable
from motorlearn.adaptation.compiler.loops import Loop
from motorlearn.core.parameters import parameter_sets

QUIET = {"motor_noise": 0, "state_noise": 0}


def curve(model, protocol, **values):
    return ml.simulate(model, protocol, parameters=QUIET | values).response.to_numpy().ravel()


def test_a_step_is_learned_along_the_geometric_series():
    y = curve(
        "single-rate", {"blocks": [{"trials": 50, "perturbation": 30}]}, retention=0.9, rate=0.2
    )
    np.testing.assert_allclose(y, 20 * (1 - 0.7 ** np.arange(50)))


def test_clamps_darkness_and_breaks():
    blocks = [
        {"trials": 1, "perturbation": 10, "feedback": "clamp"},
        {"trials": 1, "perturbation": 10, "feedback": "none", "break_follows": True},
        {"trials": 1},
    ]
    y = curve("single-rate", {"blocks": blocks}, retention=0.5, rate=0.4, break_length=3, bias=1)
    np.testing.assert_allclose(y, [1, 5, 1.5])


def test_only_two_states_recover_spontaneously():
    assert np.diff(curve("two-rate", None)[216:225]).min() > 0
    assert np.diff(np.abs(curve("single-rate", None)[216:])).max() < 0


def test_noise_has_the_stationary_variance():
    protocol = {"blocks": [{"trials": 200, "feedback": "none"}]}
    values = {"retention": 0.8, "state_noise": 1.2, "motor_noise": 1}
    y = ml.simulate("single-rate", protocol, parameters=values, runs=300).response[..., 50:]
    assert float(y.var()) == pytest.approx(1 + 1.2**2 / (1 - 0.8**2), rel=0.05)


def test_any_split_of_sets_and_runs_gives_the_same_numbers():
    model = ml.TwoRate()
    protocol = ml.protocol(model, "gradual")
    sets = parameter_sets(model.parameters, {"rate_fast": [0.1, 0.2, 0.3]})
    whole = model.simulate(protocol, sets, range(5), 1, trajectories=False).response
    part = model.simulate(protocol, sets[1:], range(3, 5), 1, trajectories=True).response
    np.testing.assert_array_equal(whole[1:, 3:], part)


def test_the_memory_of_errors_equals_a_plain_loop_and_shows_savings(documented):
    model = ml.model(f"{documented}/memory.py:MemoryOfErrors")
    y = curve(model, "savings")
    x = last_error = 0
    weights = np.full(7, 0.05) / model.bases(0.0).sum()
    expected = []
    for perturbation in ml.protocol(model, "savings").table().perturbation:
        expected.append(x)
        error = perturbation - x
        x = 0.98 * x + weights @ model.bases(error) * error
        before = model.bases(last_error)
        weights = weights + 0.005 * np.sign(last_error * error) * before / (before @ before)
        last_error = error
    np.testing.assert_allclose(y, expected, atol=1e-9)
    assert y[205] > 1.3 * y[45]


def test_the_memory_of_errors_is_recovered(documented):
    model = f"{documented}/memory.py"
    runs = ml.simulate(model, "savings", parameters={"beta": 0.008, "motor_noise": 1}, seed=2)
    found = ml.fit(runs, model).parameters.set_index("parameter").estimate
    assert found["beta"] == pytest.approx(0.008, rel=0.35)


class Everything(ml.TrialModel):
    states = ("x", "z")
    parameters = (ml.Parameter("a", 0.8, (0.1, 1), "log"), ml.Parameter("b", 0.3, (0.1, 1)))

    def start(self, p):
        return {"x": p.b, "sum": 0}

    def response(self, state, p, trial):
        return state.x + np.sin(state.z) + 0.01 * state.sum

    def update(self, state, p, trial):
        felt = np.clip(trial.error, -8, 9) + np.tanh(p.b * trial.error) - abs(np.cos(p.a))
        felt += np.log1p(np.radians(+p.a)) * np.degrees(p.b) / 9 + trial.response // 40
        return {
            "x": p.a**p.b * state.x + max(felt, -5) * np.sqrt(p.b) / 3,
            "z": np.exp(-p.a) * state.z / (2 + np.log(p.b + 1)) + (trial.clamp & ~(felt > 0)),
            "sum": state.sum + np.where(trial.feedback, trial.response % 7, -1),
        }


def test_compiled_arithmetic_equals_numpy():
    model = Everything()
    p = SimpleNamespace(a=0.8, b=0.3)
    state = SimpleNamespace(x=0.3, z=0.0, sum=0.0)
    expected = []
    for row in ml.protocol(model).table().itertuples():
        response = model.response(state, p, None)
        expected.append(response)
        clamp = np.bool_(row.feedback == "clamp")
        error = np.float64(0 if clamp else row.perturbation - response)
        trial = SimpleNamespace(error=error, response=response, clamp=clamp, feedback=True)
        state = SimpleNamespace(**model.update(state, p, trial))
    np.testing.assert_allclose(curve(model, None), expected, atol=1e-9)


class PowerLaw(ml.TrialModel):
    """Its power is infinitely steep at an error of 0, as on every trial without feedback."""

    parameters = (ml.Parameter("power", 0.5, (0.1, 0.9)),)

    def update(self, state, p, trial):
        return {"state": 0.8 * state.state + 0.02 * trial.error * abs(trial.error) ** p.power}


@pytest.mark.parametrize("model", [Everything, PowerLaw])
@pytest.mark.parametrize("least_squares", [False, True])
def test_gradients_equal_finite_differences(runs, model, least_squares):
    gappy = runs.assign(response=runs.response.mask(runs.trial % 7 == 0))
    likelihood = model().likelihood(ml.read(gappy), least_squares=least_squares)
    point = np.full((len(likelihood), 1, likelihood.size), 0.6)
    steps = 1e-7 * np.eye(likelihood.size)
    numeric = (likelihood.cost(point + steps) - likelihood.cost(point - steps)) / 2e-7
    exact = likelihood.derivatives(point).gradient[:, 0]
    np.testing.assert_allclose(exact, numeric, rtol=1e-4, atol=1e-4)


def test_a_variance_that_overflows_has_an_infinite_cost(runs):
    class Huge(ml.TrialModel):
        def response(self, state, p, trial):
            return 1e200 * state.state

        def update(self, state, p, trial):
            return {}

    likelihood = Huge().likelihood(ml.read(runs))
    assert np.isposinf(likelihood.cost(np.full((len(likelihood), 1, likelihood.size), 0.5))).all()


@pytest.fixture(scope="module")
def exponent_loop():
    return Loop(Program([], [["x"]], {}, outputs=[apply("exponent", variable("x"))]))


def test_a_number_without_a_finite_logarithm_has_an_infinite_exponent(exponent_loop):
    table = np.array([[0.3], [1e308], [np.inf], [np.nan], [-0.3]])
    outputs = exponent_loop([table], np.array([[0, 5]]), np.empty((1, 1, 0))).outputs
    assert list(outputs.flat) == [-2, 1023, np.inf, np.inf, np.inf]


@pytest.mark.parametrize("stretch", [(-1, 2), (0, 4), (2, 1)])
def test_a_loop_refuses_a_stretch_outside_its_table(exponent_loop, stretch):
    with pytest.raises(ValueError, match="stretch"):
        exponent_loop([np.ones((3, 1))], np.array([stretch]), np.empty((1, 1, 0)))


def responding(function):
    """Return a single-rate model whose response is `function(state, trial)`."""

    class Responding(ml.SingleRate):
        def response(self, state, p, trial):
            return function(state, trial)

    return Responding()


def test_a_response_may_come_from_np_where():
    model = responding(lambda state, trial: np.where(trial.clamp, 7, state.state))
    protocol = {"blocks": [{"trials": 2, "perturbation": 10}, {"trials": 1, "feedback": "clamp"}]}
    np.testing.assert_allclose(curve(model, protocol, rate=0.2), [0, 2, 7])


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda state, trial: trial.error, "trial.error is not known until"),
        (lambda state, trial: trial.response, "trial.response is not known until"),
        (lambda state, trial: np.array([state.state, 1]), "one number"),
    ],
)
def test_a_mistake_in_a_response_is_explained(runs, function, message):
    data = ml.read(runs.assign(error=runs.perturbation - runs.response))
    with pytest.raises(ml.InputError, match=message):
        responding(function).likelihood(data)


def test_a_parameter_that_fixing_another_silences_is_not_determined(runs, documented):
    fit = ml.fit(runs[:60], f"{documented}/saturating.py", fix={"rate": 0})
    assert "not determined" in fit.parameters.set_index("parameter").note["limit"]


def test_a_model_from_a_file_is_rebuilt_where_the_file_is_not(documented, tmp_path):
    model = ml.model(f"{documented}/memory.py:MemoryOfErrors", bumps=5)
    script = "import pickle, sys; m = pickle.load(sys.stdin.buffer); print(m.name, m.bumps)"
    done = subprocess.run(
        [sys.executable, "-c", script], input=pickle.dumps(model), capture_output=True
    )
    assert done.stdout.split() == [b"memory-of-errors", b"5"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("return {'state': math.exp(p.rate)}", r"line 6.*np\.exp"),
        ("return {'state': p.rat}", "Did you mean 'rate'"),
        ("return {'stat': p.rate}", "Did you mean 'state'"),
        ("return {'state': trial.reward}", "unknown column 'reward'"),
        ("return p.rate", "dictionary"),
        ("return {'state': trial.feedback == 'clamp'}", "not text such as 'clamp'"),
        ("return {'state': __import__('random').random()}", "no random numbers"),
        ("return {'state': __import__('numpy').arctan(p.rate)}", r"np\.arctan cannot"),
        ("state.state += 1", "cannot be assigned"),
        ("while state.state < p.rate: p = type(p)('p', {'rate': p.rate * 2})", "branches"),
        ("return {", "SyntaxError"),
    ],
)
def test_a_mistake_in_a_users_model_is_explained(tmp_path, line, message):
    (tmp_path / "m.py").write_text(
        "import math\nimport motorlearn as ml\nclass M(ml.TrialModel):\n"
        "    parameters = (ml.Parameter('rate', 0.1, (0, 1)),)\n"
        f"    def update(self, state, p, trial):\n        {line}\n"
    )
    with pytest.raises(ml.InputError, match=message):
        ml.simulate(f"{tmp_path}/m.py:M")


def test_a_run_that_diverges_is_marked():
    class Unstable(ml.TrialModel):
        def update(self, state, p, trial):
            return {"state": 3 * state.state}

    runs = ml.simulate(Unstable())
    assert runs.diverged.all()
    assert runs.response[..., -1].isnull().all()


def test_data_replay_their_own_schedule(runs):
    data = ml.read(runs.assign(reward=runs.trial % 2))
    replayed = ml.protocol("two-rate", data.protocol).table()
    for column in ("trial", "perturbation", "feedback"):
        assert list(replayed[column]) == list(data.table[column][:60])
    assert list(replayed.reward[:3]) == [1, 0, 1]


VALUES = st.recursive(
    st.integers(-2, 50) | st.floats() | st.sampled_from(["clamp", "x", True, 10**30]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["a", "trial"]), inner)
    ),
    max_leaves=4,
)
KEYS = st.sampled_from(
    ["perturbation", "ramp_to", "feedback", "break_follows", "columns", "trials", "x"]
)


@given(st.lists(st.dictionaries(KEYS, VALUES, max_size=2), max_size=3))
def test_any_protocol_runs_or_is_refused_plainly(blocks):
    blocks = [{"trials": 5} | block for block in blocks]
    with suppress(ml.InputError):
        trials = ml.simulate("single-rate", {"blocks": blocks}).response.size
        assert trials == sum(int(block["trials"]) for block in blocks)
