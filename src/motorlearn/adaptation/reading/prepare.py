"""The usual preparation of responses: angles from the target, baselines, a range of trials."""

from typing import Any

import numpy as np
import pandas as pd

from motorlearn.adaptation.reading.schedule import usual_codes
from motorlearn.adaptation.reading.sources import TARGET, Notes
from motorlearn.adaptation.trials import Trials, as_text
from motorlearn.adaptation.wild import scatter
from motorlearn.core.errors import InputError
from motorlearn.core.parsing import trial_span
from motorlearn.core.words import listed

FEWEST_RESPONSES = 8
_SMALLEST_TARGET_STEP, _WIDEST_SCATTER = 5, 30  # Degrees.
_DOUBTFUL_RATIO, _IMPOSSIBLE_RATIO = 8, 15
_LARGEST_RESPONSE, _SMALLEST_SCALE = 1e12, 1e-12


def without_codes(responses: pd.Series, notes: Notes) -> pd.Series:
    """Return the responses, with codes such as 999 as missing."""
    if (coded := usual_codes(responses.to_numpy())).any():
        codes = listed([as_text(float(code)) for code in responses[coded].unique()])
        notes.cautions.append(f"Responses of {codes} were taken for missing: {coded.sum():,}.")
    return responses.mask(coded)


def from_target(table: pd.DataFrame, angles: str | None, notes: Notes) -> pd.Series:
    """Return the responses, taken from the target's angle and wrapped if they are absolute."""
    y, target = table["response"], table.get(TARGET, 0.0)
    if angles is None and y.abs().max() <= 360:
        nearer = np.cos(np.radians(y - target)).mean() - np.cos(np.radians(y)).mean()
        wrapped = y.min() >= 0 and (y > 270).mean() > 0.02 and y.between(120, 240).mean() < 0.03
        if TARGET in table and _moves_with_target(table):
            angles = "absolute"
        elif TARGET in table and nearer > 0.05:
            _check_unwrapped(table, y - target)
            angles = "absolute"
        elif wrapped:
            target, angles = 0.0, "absolute"
    if angles != "absolute":
        return y
    origin = "taken from the target's and " * isinstance(target, pd.Series)
    notes.said["angles"] = f"absolute: {origin}wrapped to -180..180"
    return _wrapped(y - target)


def _wrapped(angles: pd.Series) -> pd.Series:
    return (angles + 180) % 360 - 180


def _moves_with_target(table: pd.DataFrame) -> bool:
    """Return whether the response clearly jumps with the target from one trial to the next."""
    steps = table[["response", TARGET]].diff().dropna()
    steps = steps[_wrapped(steps[TARGET]).abs() >= _SMALLEST_TARGET_STEP]
    follows = _wrapped(steps["response"] - steps[TARGET]).abs() < _wrapped(steps["response"]).abs()
    return bool(2 * follows.sum() - len(follows) > 3 * np.sqrt(len(follows)))


def _check_unwrapped(table: pd.DataFrame, deviations: pd.Series) -> None:
    """Stop if responses lie near the target only because learning took them there."""
    before = _before_learning(table)
    own, taken = (np.cos(np.radians(y[before])).mean() for y in (table["response"], deviations))
    if own > taken:
        raise InputError(
            "the responses could be angles from the target, or absolute ones. Say which with "
            "`angles='relative'` or `angles='absolute'`."
        )


def _before_learning(table: pd.DataFrame) -> pd.Series:
    """Mark the trials up to each person's first perturbation."""
    perturbed = (table["perturbation"] != 0).astype(int)
    return perturbed.groupby(table["participant"], observed=True).cumsum() == perturbed


def without_baseline(table: pd.DataFrame, baseline: Any, notes: Notes) -> pd.Series:
    """Subtract each person's median over the baseline trials, target by target if there are any."""
    first, last = trial_span("`baseline`", baseline)
    early = table["response"].where(table["trial"].between(first, last))
    if early.isna().all():
        raise InputError(f"`baseline='{first}:{last}'` holds no responses. Choose other trials.")
    level = early.groupby(table["participant"], observed=True).transform("median")
    notes.said["baseline"] = f"each person's median of trials {first} to {last} was subtracted"
    if TARGET in table:
        own = early.groupby([table["participant"], table[TARGET]], observed=True).transform(
            "median"
        )
        notes.said["baseline"] += ", for each target"
        if (lacking := own.isna() & level.notna() & table["response"].notna()).any():
            notes.cautions.append(
                f"{lacking.sum():,} trials have a target that the baseline lacks. The person's "
                "baseline over all targets was subtracted there."
            )
        level = own.fillna(level)
    return table["response"] - level


def usable(table: pd.DataFrame, notes: Notes) -> pd.DataFrame:
    """Leave out, and name, the people whose responses cannot be fitted."""
    people = table.groupby("participant", observed=False)["response"].agg(["count", "min", "max"])
    few = people["count"] < FEWEST_RESPONSES
    reasons = {
        f"fewer than {FEWEST_RESPONSES} responses": few,
        "responses that never change": ~few & (people["max"] - people["min"] < _SMALLEST_SCALE),
        "impossibly large responses": np.maximum(people["max"], -people["min"]) > _LARGEST_RESPONSE,
    }
    left_out = [
        f"Left out, with {why}: {listed(list(people.index[who]), 20)}."
        for why, who in reasons.items()
        if who.any()
    ]
    kept = people.index[~np.logical_or.reduce(list(reasons.values()))]
    if not len(kept):
        raise InputError(
            f"no participant can be fitted. {' '.join(left_out)} Check `participant` and "
            "`response`."
        )
    notes.cautions += left_out
    table = table[table["participant"].isin(kept)] if left_out else table
    return table.assign(
        participant=table["participant"].cat.remove_unused_categories()
    ).reset_index(drop=True)


def check_start(data: Trials) -> None:
    """Stop at responses that do not start from about 0, as absolute angles do not."""
    early = data.response[_before_learning(data.table).to_numpy() & np.isfinite(data.response)]
    if len(early) < 5:
        return
    level, noise = float(np.median(early)), scatter(early)
    size = data.table["perturbation"].abs().max()
    if noise > max(_WIDEST_SCATTER, size):
        raise InputError(
            f"responses jump by about {noise:.3g} from trial to trial before any perturbation, as "
            "absolute angles would. Name a column with the targets' angles in degrees with "
            "`target`, or keep them as they are with `angles='relative'`."
        )
    if abs(level) > max(0.5 * data.scale, 3 * noise, 0.3 * size):
        raise InputError(
            f"responses lie near {level:.3g} before any perturbation, where models start from "
            "0. Subtract that with `baseline='FIRST:LAST'`, name the targets' angles with "
            "`target`, or keep them as they are with `angles='relative'`."
        )


def check_units(data: Trials, trusted: bool, notes: Notes) -> None:
    """Stop at responses that are plainly not in the perturbation's unit, or question them."""
    felt = data.table["perturbation"].where(data.table["feedback"] == "normal").abs().max()
    if not felt > 0 or (ratio := max(felt / data.scale, data.scale / felt)) < _DOUBTFUL_RATIO:
        return
    doubt = (
        f"reach about {data.scale:.3g}, but perturbations {felt:.3g}. The error is their "
        "difference, so the rates are wrong unless both are in the same unit."
    )
    if ratio > _IMPOSSIBLE_RATIO and not trusted:
        raise InputError(
            f"responses {doubt} Convert one, say which response would cancel each perturbation "
            f"(`codes='{felt:g}=1'` for an adaptation index), or keep them as they are with "
            "`angles='relative'`."
        )
    notes.cautions.append(f"Responses {doubt}")
