"""Whether responses are counted with the perturbation or against it.

Labs do either, and the wrong reading fits a rate of 0 without complaint. So each person's responses
are regressed on a fading memory of the perturbations before them, which is roughly what any learner
produces. The slope's t statistic gives the sign, and how sure it is.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from motorlearn.adaptation.options import ReadOptions
from motorlearn.adaptation.reading.notes import IS_SYNTHETIC, Notes
from motorlearn.adaptation.trials import Trials
from motorlearn.core.arrays import Booleans, Floats
from motorlearn.core.words import listed

_STATED_SIGNS = {"same": 1.0, "opposite": -1.0}

# These are judgements, between asking for `sign` needlessly and guessing it wrongly.
_CLEAR_T = 3.0
"""A t statistic beyond this is taken as no accident."""
_LARGEST_T = 8
"""One person counts for no more than this in the group's sign, so that none decides it alone."""
_RATES = (0.03, 0.15, 0.6)
"""The memories that are tried: those of a slow, a typical and a fast learner."""
_TIME_CONSTANTS = 4
"""A memory is cut off after this many, where it has faded to under 2%."""
_WEIGHTS = {
    rate: np.append(0, (1 - rate) ** np.arange(round(_TIME_CONSTANTS / rate))) for rate in _RATES
}
"""Each memory's. The first is 0, since a trial's own perturbation comes after its response."""
_CLIPPED_QUANTILES = (0.03, 0.97)
"""Responses are clipped to these, so that a few wild reaches do not set the slope."""
_LARGEST_AUTOCORRELATION = 0.9
"""Residuals count as no more correlated than this, so that a poor memory still gives evidence."""
_ROUNDING = 1e-12
"""A sum of squares below this share of its whole is rounding error."""


class Signs(NamedTuple):
    """What was found of the sign convention.

    Attributes:
        of_people: 1 for each person whose response moves the perturbation's way, and otherwise -1.
        contrary: The people whose responses go clearly against that.
        doubt: Why it is only a guess, with the remedy; or "" if it is not.
    """

    of_people: Floats
    contrary: list[str]
    doubt: str = ""


def find_signs(data: Trials, options: ReadOptions, notes: Notes) -> Signs:
    """Find the sign for everyone together, or for each person. Synthetic people's is known."""
    perturbations = data.table["perturbation"].to_numpy()
    seen = np.where(data.table["feedback"] != "none", perturbations, 0)
    is_synthetic = data.table[IS_SYNTHETIC].to_numpy()
    of_errors = options.get("response_is_error", False)
    people = zip(data.each(seen), data.each(data.response), data.each(is_synthetic), strict=True)
    evidence = np.array(
        [
            _LARGEST_T if known[0] else _evidence(own, responses, of_errors=of_errors)
            for own, responses, known in people
        ],
        dtype=float,
    )
    if options.get("sign") == "each":
        return Signs(_sign_of_each(data, evidence, notes), [])
    return _common_sign(data, evidence, options, notes)


def with_signs(data: Trials, signs: Signs, options: ReadOptions, notes: Notes) -> pd.DataFrame:
    """Give each perturbation the sign of the response that cancels it, and make errors outputs."""
    table = data.table
    perturbation = table["perturbation"] * signs.of_people[data.person] + 0.0  # Turns -0 into 0.
    table = table.assign(perturbation=perturbation)
    if options.get("response_is_error"):
        outputs = (perturbation - table["response"]).mask(table["feedback"] == "clamp")
        table = table.assign(response=outputs)
        notes.reading["errors"] = (
            "each response is the perturbation minus the recorded error; in a clamp, whose error "
            "says nothing of the movement, it is missing"
        )
    return table


def _sign_of_each(data: Trials, evidence: Floats, notes: Notes) -> Floats:
    notes.reading["sign"] = (
        f"found for each person: opposite to the perturbation in {(evidence < 0).sum()} of "
        f"{len(evidence)}"
    )
    if unclear := _names(data, np.abs(evidence) < _CLEAR_T):
        notes.cautions.append(
            f"The sign is a guess for {listed(unclear)}, which overstates their learning."
        )
    return np.where(evidence < 0, -1.0, 1.0)


def _common_sign(data: Trials, evidence: Floats, options: ReadOptions, notes: Notes) -> Signs:
    """Take the sign as it was stated, or else combine people's evidence by Stouffer's method."""
    informative = max(int(np.count_nonzero(evidence)), 1)
    combined = evidence.clip(-_LARGEST_T, _LARGEST_T).sum() / np.sqrt(informative)
    stated = options.get("sign")
    sign = _STATED_SIGNS[stated] if stated else np.copysign(1.0, combined)
    contrary = _names(data, sign * evidence < -_CLEAR_T)

    what = "errors" if options.get("response_is_error") else "learned responses"
    relation = "the same sign as" if sign > 0 else "the opposite sign to"
    basis = "as given" if stated else "found from the data"
    notes.reading["sign"] = f"{what} have {relation} the perturbation ({basis})"
    if sign < 0:
        notes.reading["sign"] += "; it is shown negated"
    doubt = "" if stated or abs(combined) >= _CLEAR_T else _why_unclear(contrary)
    return Signs(np.full(len(evidence), sign), contrary, doubt)


def _why_unclear(contrary: list[str]) -> str:
    if contrary:
        return (
            f"{listed(contrary)} moved the other way from the rest. If the schedule or the "
            "response was mirrored for them, use `sign='each'`; otherwise `sign='same'` or "
            "`sign='opposite'`, with `as_read=True`."
        )
    return (
        "the responses do not clearly follow the perturbation, so their sign is unknown. Check "
        "the columns and the schedule. Then use `sign='same'` if learning moves the response "
        "towards the perturbation's own sign, or `sign='opposite'` if against it."
    )


def _names(data: Trials, marked: Booleans) -> list[str]:
    return [data.participants[person] for person in np.flatnonzero(marked)]


def _evidence(perturbations: Floats, responses: Floats, *, of_errors: bool) -> float:
    """Return one person's t statistic for the memory that fits best, or 0 if nothing varies."""
    is_recorded = np.isfinite(responses)
    recorded = responses[is_recorded]
    clipped = recorded.clip(*np.quantile(recorded, _CLIPPED_QUANTILES))
    centred = clipped - clipped.mean()
    best = 0.0
    for rate, weights in _WEIGHTS.items():
        memory = np.convolve(perturbations, weights)[: len(responses)][is_recorded]
        if of_errors:  # An error is what learning has not yet cancelled.
            memory = perturbations[is_recorded] - rate * memory
        memory -= memory.mean()
        if memory @ memory > _ROUNDING * (perturbations @ perturbations) and centred @ centred > 0:
            best = max(best, _t_of_slope(memory, centred), key=abs)
    return best


def _t_of_slope(x: Floats, y: Floats) -> float:
    """Return the t statistic of the slope of y on x, both centred.

    Residuals with a lag-one autocorrelation r hold the evidence of fewer independent trials, so the
    degrees of freedom are (n - 2) (1 - r) / (1 + r).
    """
    residuals = y - x * (x @ y) / (x @ x)
    unexplained = residuals @ residuals + _ROUNDING * (y @ y)
    r = float(np.clip(residuals[1:] @ residuals[:-1] / unexplained, 0, _LARGEST_AUTOCORRELATION))
    freedom = max((len(y) - 2) * (1 - r) / (1 + r), 1)
    return float((x @ y) / np.sqrt((x @ x) * unexplained / freedom))
