"""The matrices that section 3.2.1 prints."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

import motorlearn as ml
from motorlearn.core.arrays import Floats
from motorlearn.papers.bian2020.laboratory import LEARNER, TRIALS, Laboratory, Study
from motorlearn.papers.claims import Check, Claim, Contrast
from motorlearn.reaching.kernels.arm import STATES
from motorlearn.reaching.metrics import gain_error


def _uncoupled(x: list[list[float]], y: list[list[float]]) -> Floats:
    """Interleave a matrix for each axis into one for the whole state, with zeros between them."""
    whole: Floats = np.kron(np.array(x), np.diag([1, 0])) + np.kron(np.array(y), np.diag([0, 1]))
    return whole


# As printed in section 3.2.1, to two decimals.
_PRINTED = {
    "P0": _uncoupled(
        x=[[1039.23, 87.60, 2.74], [87.60, 10.44, 0.33], [2.74, 0.33, 0.01]],
        y=[[1949.88, 144.70, 4.18], [144.70, 16.86, 0.50], [4.18, 0.50, 0.02]],
    ),
    "K0": _uncoupled(x=[[54.77, 6.67, 0.23]], y=[[83.67, 10.00, 0.33]]),
    "K*": _uncoupled(x=[[426.48, 28.12, 0.78]], y=[[83.67, 10.00, 0.33]]),
    "K50": _uncoupled(x=[[426.43, 28.11, 0.78]], y=[[83.67, 10.00, 0.33]]),
}
_ROUNDING = 0.005


def printed_matrices(lab: Laboratory) -> Study:
    """Compare the printed matrices with ours, and with those of a slightly different arm."""

    def matrices_of(model: ml.ADP) -> dict[str, Floats]:
        baseline = model.baseline()
        return {
            "P0": baseline.value,
            "K0": baseline.gain,
            "K*": model.problem("divergent").solve().gain,
            "K50": lab.learn(("divergent", TRIALS), model=model)["final_gain"].to_numpy(),
        }

    heavier = LEARNER.replace(mass=1.1 * LEARNER.mass)
    matrices = Contrast(LEARNER, "a hand 10% heavier", heavier).map(matrices_of)

    def within_rounding(name: str) -> Check:
        gaps = matrices.map(lambda ours: np.abs(ours[name] - _PRINTED[name]).max())
        criterion = f"{name} within rounding"
        return gaps.check(criterion, lambda gap: gap <= _ROUNDING, "off by {:.4f}".format)

    # K50 depends on step sizes that the paper omits, so it need not agree to the last digit.
    errors = matrices.map(lambda ours: float(gain_error(ours["K50"], _PRINTED["K50"])))
    checks = [
        *map(within_rounding, ("P0", "K0", "K*")),
        errors.check("K50 within 0.1%", lambda error: error < 0.001, "off by {:.3%}".format),
    ]
    claim = Claim("Section 3.2.1, matrices", "P0, K0, K* and K50 are as printed", checks)
    return Study([claim], tables={"matrices": _matrices_table(matrices.own)})


def _matrices_table(ours: Mapping[str, Floats]) -> pd.DataFrame:
    """List each printed entry that is not zero, and each of P0's only once, beside ours."""
    rows = []
    for name, printed in _PRINTED.items():
        row_names = STATES if name == "P0" else ["x", "y"]
        for row, column in np.argwhere(np.triu(printed)):
            rows.append(
                {
                    "matrix": name,
                    "row": row_names[row],
                    "column": STATES[column],
                    "printed": f"{printed[row, column]:.2f}",
                    "ours": f"{ours[name][row, column]:.4f}",
                }
            )
    return pd.DataFrame(rows)
