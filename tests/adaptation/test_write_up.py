"""What a fit gives a paper: its methods, its axes, and states that add up to its curve."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

import motorlearn as ml
from motorlearn.adaptation.compiler.printing import written_out
from motorlearn.adaptation.compiler.recording import record
from motorlearn.adaptation.compiler.traversal import evaluate


class Knotty(ml.TrialModel):
    """Its equations need brackets, and its response is no sum."""

    states = ("a", "b")
    parameters = (ml.Parameter("k", 0.3, (0, 1)),)

    def response(self, state, p, trial):
        return state.a * (1 + state.b)

    def update(self, state, p, trial):
        return {
            "a": state.a - (p.k * state.a - 0.2 * trial.error) / (2 / (1 + p.k)),
            "b": -(np.exp(-abs(state.b)) ** (p.k**3)) * (0.1 - p.k) / -2,
        }


def test_printed_equations_compute_what_the_model_does():
    equations = record(Knotty())
    response, updates = written_out(equations)
    values = {"a": 0.7, "b": -0.4, "k": 0.3}
    names = {f"{'p' if name == 'k' else 'state'}.{name}": value for name, value in values.items()}
    in_a_clamp = {"trial.feedback": 1, "trial.perturbation": 5.0, "produced response": 0.0}
    expected = evaluate([equations.response, *equations.next_values], names | in_a_clamp)
    as_python = str.maketrans({"−": "-", "×": "*", "^": "**"})
    texts = [response, *(line.partition(" = ")[2] for line in updates)]
    scope = values | {"error": 5.0, "exp": np.exp}
    assert_allclose([eval(text.translate(as_python), scope) for text in texts], expected)


@pytest.fixture(scope="module")
def fit(runs):
    table = runs.rename(columns={"response": "Hand angle (°)"})
    table["target"] = table["trial"] % 2 * 90
    table.loc[3, "Hand angle (°)"] = np.nan
    table.loc[25, "Hand angle (°)"] = 170
    data = ml.read(table, exclude="run 6", angles="relative")
    return ml.fit(data, "two-rate", bound={"rate_fast": (0.05, 0.8)}, fix={"state_noise": 0.5})


@pytest.mark.parametrize(
    "part",
    [
        r"5 participants with 60 trials each \(300 in all\)",
        "missing on 1 trial",
        "Excluded by name: run 6",
        "responses around it: 1 in all",
        r"response = slow \+ fast \+ bias \+ motor noise",
        r"next slow = retention_slow × slow \+ rate_slow × error",
        r"rate_fast from 0\.05 to 0\.8",
        r"fixed state_noise at 0\.5",
        r"8 Markov chains.*[\d,]+ draws were kept",
        r"R-hat.* at most 1\.\d+.*effective sample sizes",
    ],
)
def test_the_methods_say_it(fit, part):
    assert re.search(part, fit.methods)


def test_the_lines_beside_the_curve_add_up_to_it(fit):
    figures = ml.plot(fit)
    panel = figures["responses"].axes[0]
    lines = {line.get_label(): line.get_ydata() for line in panel.lines}
    assert_allclose(lines["slow"] + lines["fast"] + lines["bias"], lines["model, running free"])
    assert panel.get_ylabel() == figures["cycles"].axes[0].get_ylabel() == "Hand angle (degrees)"


def test_states_that_do_not_add_up_are_drawn_apart(runs):
    for result in (
        ml.fit(runs, Knotty(), method="least-squares"),
        ml.simulate(Knotty(), trajectories=True),
    ):
        figures = ml.plot(result)
        assert "a" not in [line.get_label() for line in figures["responses"].axes[0].lines]
        assert [line.get_label() for line in figures["states"].axes[0].lines] == ["a", "b"]
