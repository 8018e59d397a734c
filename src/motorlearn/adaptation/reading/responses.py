"""The usual preparation of responses: codes for "missing", angles from the target, baselines."""

import numpy as np
import pandas as pd

from motorlearn.adaptation.options import ReadOptions
from motorlearn.adaptation.reading.codes import is_placeholder
from motorlearn.adaptation.reading.notes import IS_SYNTHETIC, TARGET, Notes
from motorlearn.adaptation.reading.selection import TrialRange
from motorlearn.core.errors import InputError
from motorlearn.core.parsing import trial_span
from motorlearn.core.words import listed
from motorlearn.io.columns import as_text

# Many labs keep the hand's direction on the screen, and not its angle from the target. These
# thresholds recognise that. They are judgements; `angles` overrides them.
_SMALLEST_TARGET_STEP = 5
"""Degrees. A smaller move of the target is lost in the scatter of reaches."""
_CLEAR_MAJORITY = 3
"""The standard deviations by which a sign test must show that responses move with the target."""
_NEARER_THE_TARGET = 0.05
"""The gain in the mean cosine that makes responses nearer to the target than to 0.

It is what a constant offset of about 18 degrees would give.
"""
_LEAST_SHARE_NEAR_360 = 0.02
"""Angles from the target that are kept from 0 to 360 have the negative ones in the last quarter."""
_MOST_SHARE_BACKWARDS = 0.03
"""They have hardly any in the third of the circle that points away from the target."""

FEWEST_PADDED = 5
"""So many exact zeros in a row are hardly measured, unless responses are coarsely rounded."""
_FEWEST_REPEATED = 10
"""Likewise for any other value at the end of a person's trials. A judgement."""


def without_padding(table: pd.DataFrame, options: ReadOptions, notes: Notes) -> pd.DataFrame:
    """Make missing what the option `zeros` says is no response."""
    meaning = options.get("zeros", "responses")
    if meaning == "responses":
        return table
    is_absent = table["response"] == 0
    if meaning == "padding":
        is_absent = is_padding(table["response"], table["participant"], at_the_end=True)
    notes.reading["zeros"] = f"{is_absent.sum():,} were taken for missing responses"
    return table.assign(response=table["response"].mask(is_absent))


def is_padding(responses: pd.Series, people: pd.Series, *, at_the_end: bool) -> pd.Series:
    """Mark long runs of exact zeros and, with `at_the_end`, any run that ends a person's trials.

    A long run of another value counts only at the end, and only if someone else has none. It may be
    a code such as -1, or zeros from which a baseline was subtracted.
    """
    recorded = responses.dropna()
    values = recorded.to_numpy()
    person = people.cat.codes[responses.notna()].to_numpy()
    starts_person = np.diff(person, prepend=-1) != 0
    run = np.cumsum(starts_person | (np.diff(values, prepend=np.nan) != 0)) - 1
    length = np.bincount(run)[run]
    last_rows = np.roll(starts_person, -1)
    is_last = np.isin(run, run[last_rows])
    is_padded = (values == 0) & ((length >= FEWEST_PADDED) | (is_last & at_the_end))
    if (length[last_rows] < _FEWEST_REPEATED).any():
        is_padded |= is_last & (length >= _FEWEST_REPEATED)
    return pd.Series(is_padded, recorded.index).reindex(responses.index, fill_value=False)


def with_prepared_responses(
    table: pd.DataFrame, options: ReadOptions, notes: Notes
) -> pd.DataFrame:
    """Turn codes into missing responses, take angles from the target, and subtract baselines."""
    table = table.assign(response=_without_placeholders(table["response"], notes))
    angles = options.get("angles", "relative" if table[IS_SYNTHETIC].all() else None)
    table = table.assign(response=relative_angles(table, angles, notes))
    baseline = options.get("baseline")
    if baseline is not None:
        span = trial_span("`baseline`", baseline)
        table = table.assign(response=table["response"] - _baselines(table, span, notes))
    return table


def before_learning(table: pd.DataFrame) -> pd.Series:
    """Mark the trials up to and including each person's first perturbation."""
    is_perturbed = (table["perturbation"] != 0).astype(int)
    so_far = is_perturbed.groupby(table["participant"], observed=True).cumsum()
    return so_far == is_perturbed


def _without_placeholders(responses: pd.Series, notes: Notes) -> pd.Series:
    """Return the responses, with codes such as 999 as missing."""
    is_code = is_placeholder(responses.to_numpy())
    if is_code.any():
        codes = listed([as_text(float(code)) for code in responses[is_code].unique()])
        notes.cautions.append(f"Responses of {codes} were taken for missing: {is_code.sum():,}.")
    return responses.mask(is_code)


def relative_angles(table: pd.DataFrame, angles: str | None, notes: Notes) -> pd.Series:
    """Return the responses, taken from the target's angle and wrapped if they are absolute."""
    responses = table["response"]
    is_stated_absolute = angles == "absolute"
    may_be_absolute = angles is None and responses.abs().max() <= 360
    if TARGET in table and (is_stated_absolute or (may_be_absolute and _includes_target(table))):
        notes.reading["angles"] = "absolute: taken from the target's and wrapped to -180..180"
        return _wrapped(responses - table[TARGET])
    if is_stated_absolute or (may_be_absolute and _runs_from_0_to_360(responses)):
        notes.reading["angles"] = "absolute: wrapped to -180..180"
        return _wrapped(responses)
    return responses


def _includes_target(table: pd.DataFrame) -> bool:
    """Return whether the responses jump with the target or, if it stays put, lie near it."""
    if _moves_with_target(table):
        return True
    if not _gain_from_target(table) > _NEARER_THE_TARGET:
        return False
    # Relative angles come near a target at 45 degrees too, but only once learning takes them there.
    if _gain_from_target(table.loc[before_learning(table), ["response", TARGET]]) < 0:
        raise InputError(
            "the responses could be angles from the target, or absolute ones. Say which with "
            "`angles='relative'` or `angles='absolute'`."
        )
    return True


def _moves_with_target(table: pd.DataFrame) -> bool:
    """Return whether the response clearly jumps with the target from one trial to the next."""
    steps = table[["response", TARGET]].diff().dropna()
    steps = steps[_wrapped(steps[TARGET]).abs() >= _SMALLEST_TARGET_STEP]
    follows = _wrapped(steps["response"] - steps[TARGET]).abs() < _wrapped(steps["response"]).abs()
    # A sign test: by chance, the majority over n steps has a standard deviation of sqrt(n).
    majority = follows.sum() - (~follows).sum()
    return bool(majority > _CLEAR_MAJORITY * np.sqrt(len(follows)))


def _gain_from_target(table: pd.DataFrame) -> float:
    """Return how much nearer the responses lie to the target than to 0, as mean cosines."""
    to_target = np.cos(np.radians(table["response"] - table[TARGET])).mean()
    to_zero = np.cos(np.radians(table["response"])).mean()
    return float(to_target - to_zero)


def _runs_from_0_to_360(responses: pd.Series) -> bool:
    """Return whether the responses lie around 0, but with -10 written as 350."""
    return bool(
        responses.min() >= 0
        and (responses > 270).mean() > _LEAST_SHARE_NEAR_360
        and responses.between(120, 240).mean() < _MOST_SHARE_BACKWARDS
    )


def _wrapped(angles: pd.Series) -> pd.Series:
    return (angles + 180) % 360 - 180


def _baselines(table: pd.DataFrame, span: TrialRange, notes: Notes) -> pd.Series:
    """Return each row's baseline: the person's median over a range, for its target if any."""
    first, last = span
    responses = table["response"].where(table["trial"].between(first, last))
    if responses.isna().all():
        raise InputError(f"`baseline='{first}:{last}'` holds no responses. Choose other trials.")
    by_person = responses.groupby(table["participant"], observed=True).transform("median")
    notes.reading["baseline"] = f"each person's median of trials {first} to {last} was subtracted"
    if TARGET not in table:
        return by_person
    notes.reading["baseline"] += ", for each target"
    person_and_target = [table["participant"], table[TARGET]]
    by_target = responses.groupby(person_and_target, observed=True).transform("median")
    has_new_target = by_target.isna() & by_person.notna() & table["response"].notna()
    if has_new_target.any():
        notes.cautions.append(
            f"{has_new_target.sum():,} trials have a target that the baseline lacks. The person's "
            "baseline over all targets was subtracted there."
        )
    return by_target.fillna(by_person)
