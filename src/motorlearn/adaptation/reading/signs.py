"""Whether responses are counted with the perturbation or against it."""

import numpy as np

from motorlearn.adaptation.reading.sources import Notes
from motorlearn.adaptation.trials import Trials
from motorlearn.core.arrays import Floats
from motorlearn.core.errors import InputError
from motorlearn.core.words import listed

_CLEAR = 3.0
_RATES = (0.03, 0.15, 0.6)


def signs(data: Trials, given: str | None, notes: Notes) -> Floats:
    """Return, for each person, 1 if learning moves their response the perturbation's way, or -1."""
    felt = data.table["perturbation"].where(data.table["feedback"] != "none", 0).to_numpy()
    evidence = np.array(list(map(_evidence, data.each(felt), data.each(data.response))))
    together = evidence.clip(-8, 8).sum() / np.sqrt(np.count_nonzero(evidence) or 1)
    if given == "each":
        notes.said["sign"] = (
            f"found for each person: opposite to the perturbation in {(evidence < 0).sum()} of "
            f"{len(evidence)}"
        )
        if unclear := [data.participants[i] for i in np.flatnonzero(np.abs(evidence) < _CLEAR)]:
            notes.cautions.append(
                f"The sign is a guess for {listed(unclear)}, which overstates their learning."
            )
        return np.where(evidence < 0, -1.0, 1.0)
    sign = {"same": 1.0, "opposite": -1.0}.get(given or "", 1.0 if together >= 0 else -1.0)
    contrary = [data.participants[i] for i in np.flatnonzero(sign * evidence < -_CLEAR)]
    if given is None and len(contrary) >= len(evidence) / 5:
        raise InputError(
            f"{listed(contrary)} moved the other way from the rest. If the schedule or the "
            "response was mirrored for them, use `sign='each'`; otherwise `sign='same'` or "
            "`sign='opposite'`."
        )
    if given is None and abs(together) < _CLEAR:
        raise InputError(
            "the responses do not clearly follow the perturbation, so their sign is unknown. Check "
            "the columns and the schedule. Then use `sign='same'` if learning moves the response "
            "towards the perturbation's own sign, or `sign='opposite'` if against it."
        )
    if contrary:
        notes.cautions.append(
            f"Responses go clearly against the sign convention in {listed(contrary)}."
        )
    how = "the same sign as" if sign > 0 else "the opposite sign to"
    source = "as given" if given else "found from the data"
    notes.said["sign"] = (
        f"learned responses have {how} the perturbation ({source})"
        + "; it is shown negated" * (sign < 0)
    )
    return np.full(len(evidence), sign)


def _evidence(perturbations: Floats, responses: Floats) -> float:
    """Return a t statistic for how responses follow the smoothed perturbation before them."""
    seen = np.isfinite(responses)
    y = responses[seen].clip(*np.quantile(responses[seen], (0.03, 0.97)))
    y, best = y - y.mean(), 0.0
    for rate in _RATES:
        memory = np.append(0, (1 - rate) ** np.arange(round(4 / rate)))
        x = np.convolve(perturbations, memory)[: len(seen)][seen]
        x -= x.mean()
        if x @ x > 1e-12 * (perturbations @ perturbations) and y @ y > 0:
            residuals = y - x * (x @ y) / (x @ x)
            unexplained = residuals @ residuals + 1e-12 * (y @ y)
            # Residuals that wander hold fewer independent trials.
            wander = np.clip(residuals[1:] @ residuals[:-1] / unexplained, 0, 0.9)
            trials = max((len(y) - 2) * (1 - wander) / (1 + wander), 1)
            best = max(best, (x @ y) / np.sqrt((x @ x) * unexplained / trials), key=abs)
    return best
