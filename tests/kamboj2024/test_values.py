"""Subject 1, against an independent implementation that matches the authors' code to 1e-12."""

import numpy as np
import pandas as pd
import pytest

import motorlearn as ml
from motorlearn.papers.kamboj2024.parts import part

pytestmark = pytest.mark.xdist_group("kamboj2024")

# Means over the trials of 32 runs. Their standard errors are up to 2%, as are ours.
TRADE_OFFS = [
    ("figure4", "driving_effort", [0.87, 0.98, 1.16, 1.22, 1.28, 1.30]),
    ("figure4", "exploratory_effort", [3.13, 2.19, 1.49, 1.18, 0.89, 0.62]),
    ("figure5", "speed", [1.30, 3.10, 4.80, 5.75, 7.76, 10.27, 14.24]),
    ("figure5", "accuracy", [4.85, 5.94, 6.35, 6.36, 5.96, 5.40, 4.98]),
    ("figure8", "driving_effort", [1.08, 1.18, 1.24, 1.23, 1.19, 1.14, 1.20]),
    ("figure8", "exploratory_effort", [0.11, 0.59, 1.18, 1.51, 2.18, 3.02, 4.65]),
    ("figure8", "weight_error", [0.32, 0.30, 0.26, 0.23, 0.19, 0.15, 0.08]),
]
GRIDS = {
    "figure4": {"eta": [0.5, 1, 2, 3, 5, 10]},
    "figure5": {"k_p": [0.3, 0.8, 1.3, 1.6, 2.3, 3.3, 5]},
    "figure8": {"sigma_u": [0.1, 0.5, 0.9, 1.1, 1.5, 2, 3]},
}
SUCCESS = {
    (1.2, 0.5): [0.016, 0.020, 0.022, 0.019, 0.010, 0.002, 0.000],
    (1.2, 0.9): [0.229, 0.230, 0.208, 0.177, 0.133, 0.053, 0.005],
    (2.0, 0.9): [0.857, 0.798, 0.709, 0.596, 0.433, 0.185, 0.044],
    (3.0, 0.3): [0.547, 0.496, 0.414, 0.299, 0.173, 0.056, 0.007],
    (3.0, 0.9): [0.995, 0.995, 0.990, 0.937, 0.736, 0.456, 0.113],
}
FLEXIBILITY = {
    ("forward_model_error", 0.1): [0.617, 0.629, 0.587, 0.542, 0.500, 0.500, 0.502, 0.504, 0.510],
    ("forward_model_error", 0.9): [0.599, 0.603, 0.545, 0.496, 0.449, 0.441, 0.440, 0.442, 0.445],
    ("forward_model_error", 2.0): [0.568, 0.560, 0.455, 0.391, 0.326, 0.319, 0.323, 0.321, 0.331],
    ("weight_error", 0.9): [0.440, 0.449, 0.519, 0.537, 0.549, 0.549, 0.549, 0.553, 0.553],
}


@pytest.mark.parametrize(("figure", "measure", "expected"), TRADE_OFFS)
def test_effort_speed_and_accuracy(reproduced, figure, measure, expected):
    found = part(reproduced.arrays, figure).sel(GRIDS[figure]).mean("trial")[measure]
    np.testing.assert_allclose(found, expected, rtol=0.03, atol=0.005)


@pytest.mark.parametrize(("seconds", "radius"), SUCCESS)
def test_satisficing(reproduced, seconds, radius):
    found = part(reproduced.arrays, "figure6").sel(checkpoint=seconds, radius=radius)
    expected = np.array(SUCCESS[seconds, radius])
    their_runs = np.where(found["freeze_at"] <= 0.5, 640, 64)
    error = found["success_sd"] * np.sqrt(1 / found["success_scored"] + 1 / their_runs)
    # The authors divide by a few trials that they never score, such as the one that freezes.
    assert (abs(found["success"] - expected) <= 3 * error + 0.006 * expected + 0.0005).all()


@pytest.mark.parametrize(("measure", "noise"), FLEXIBILITY)
def test_flexibility(reproduced, measure, noise):
    found = part(reproduced.arrays, "figure7").sel(sigma_u=noise)
    # Theirs is up to 0.002, and each implementation draws its own perturbation of C.
    error = np.hypot(found[f"{measure}_sd"] / np.sqrt(10), 0.003)
    assert (abs(found[measure] - FLEXIBILITY[measure, noise]) <= 3 * error).all()


@pytest.mark.parametrize(
    ("candidate", "expected", "tolerance"),
    [
        ("hml", 0.264, 0.01),
        ("pierella", 0.41, 0.04),  # Its fitted exploration is itself a random draw.
        ("tuned", 0.33, 0.03),
        ("exponential", 0.230, 0.001),
        ("constant", 0.409, 0.001),
    ],
)
def test_errors_of_the_learning_curve(reproduced, candidate, expected, tolerance):
    errors = part(reproduced.arrays, "people")["curve_error"]
    assert errors.sel(candidate=candidate).item() == pytest.approx(expected, abs=tolerance)


def test_the_baseline_as_the_authors_fit_it(reproduced):
    people = part(reproduced.arrays, "people").sel(subject=1)
    fitted = people["baseline_parameters"].sel(baseline_fit="pierella").to_series()
    assert fitted["inverse_rate"] == pytest.approx(0.00844, abs=1e-5)
    assert 0.02 < fitted["forward_rate"] < 0.028
    assert 0.08 < fitted["exploration"] < 0.12
    errors = people["map_error"].sel(trial=[60, 480])
    np.testing.assert_allclose(errors.sel(model="hml"), [0.84, 0.56], atol=0.01)
    np.testing.assert_allclose(errors.sel(model="pierella"), [0.93, 0.78], atol=0.04)


def test_the_persons_curves_and_the_models_miss_of_the_paths(reproduced, shared):
    people = part(reproduced.arrays, "people").sel(subject=1)
    human = pd.read_csv(shared / "oracles/hml/human.csv").dropna()
    np.testing.assert_allclose(people["reaching_error"].sel(who="person"), human["RE_smooth"])
    assert float(people["path_error"]) == pytest.approx(1.077, abs=0.01)
    assert float(people["line_path_error"]) == pytest.approx(0.520, abs=0.002)


def test_the_theorems_simulations(reproduced):
    simulated = part(reproduced.arrays, "theorem")
    error = simulated["map_error"]
    rate = np.log(error[0] / error[-1]) / np.ptp(error["seconds"].data)
    assert float(rate) == pytest.approx(6.6e-5, rel=0.03)
    expected = 0.100 * simulated["sigma_u"]
    np.testing.assert_allclose(simulated["resting_error"], expected, rtol=0.05, atol=1e-4)


def test_the_late_rise_of_driving_effort_comes_from_the_time_step(subject_file):
    effort = ml.sweep(
        {
            "model": ml.HML(initial_weights=1e-3),
            "protocol": {"interface": subject_file},
            "grid": {"dt": [0.01, 0.002], "eta": [10, 28]},
            "runs": 16,
        }
    ).driving_effort
    coarse, fine = effort.sel(eta=28) / effort.sel(eta=10)
    assert coarse > 1.15
    assert 0.97 < fine < 1.03
