"""People's fits as the tables and arrays of a result."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import xarray as xr

from motorlearn.analysis.estimates import (
    FIXED,
    PARAMETER_COLUMNS,
    UNDETERMINED,
    bound_note,
    is_undetermined,
    joined,
    noted,
)
from motorlearn.analysis.ranking import FEWEST_PEOPLE
from motorlearn.analysis.resampling import RESAMPLES, widened_bootstrap
from motorlearn.core.arrays import Floats
from motorlearn.core.intervals import tails
from motorlearn.core.seeds import stream
from motorlearn.reaching.inference.observed import Paths
from motorlearn.reaching.inference.person import NOISE, PersonFit
from motorlearn.reaching.inference.stages import STAGES, Course
from motorlearn.reaching.metrics import CM_A_METRE

_ON_A_BOUND = 1e-6
"""The search stops exactly on a bound, so this allows only for rounding."""


def person_rows(fit: PersonFit) -> pd.DataFrame:
    """Return one person's rows of parameters.csv."""
    space = fit.job.space
    values = space.values(np.vstack([fit.point, fit.interval]))
    positions = {
        parameter.name: share for parameter, share in zip(space.free, fit.point, strict=True)
    }
    rows = []
    for parameter in space.declared:
        if parameter.name in NOISE:
            continue
        estimate, lower, upper = values[parameter.name]
        note = FIXED
        if parameter.name in positions:
            width = UNDETERMINED if is_undetermined(parameter, lower, upper) else ""
            note = joined([width, bound_note(positions[parameter.name], _ON_A_BOUND)])
        who = ("participant", "", fit.job.person.participant, fit.job.model.name)
        rows.append((*who, parameter.name, estimate, lower, upper, note))
    return pd.DataFrame(rows, columns=list(PARAMETER_COLUMNS))


def parameter_table(fits: Sequence[PersonFit], level: float) -> pd.DataFrame:
    """Return parameters.csv: the median person if there are enough people, and then each one."""
    people = pd.concat(map(person_rows, fits), ignore_index=True)
    if len(fits) < FEWEST_PEOPLE:
        return people
    job = fits[0].job
    declared = {parameter.name: parameter for parameter in job.space.declared}
    drawn = stream(job.seed, "people").integers(len(fits), size=(RESAMPLES, len(fits)))
    rows = []
    for name, own in people.groupby("parameter", sort=False):
        parameter = declared[str(name)]
        estimates = own["estimate"].to_numpy()
        lower = upper = estimate = np.median(estimates)
        note = FIXED if noted(own, FIXED).all() else ""
        if not note:
            there, back = (np.log, np.exp) if parameter.scale == "log" else (np.asarray, np.asarray)
            medians = widened_bootstrap(
                np.median(there(estimates)[drawn], axis=1), len(fits), level
            )
            lower, upper = back(np.quantile(medians, tails(level))).clip(*parameter.range)
            # People of whom the data say nothing may all sit at one value, and so seem to agree.
            if noted(own, UNDETERMINED).mean() >= 0.5:
                lower, upper = min(lower, own["lower"].median()), max(upper, own["upper"].median())
            note = UNDETERMINED if is_undetermined(parameter, lower, upper) else ""
        rows.append(("group", "", "", job.model.name, name, estimate, lower, upper, note))
    return pd.concat([pd.DataFrame(rows, columns=people.columns), people], ignore_index=True)


def trial_table(fit: PersonFit) -> pd.DataFrame:
    """Return one row a recorded trial, with its adaptation index and its mean lateral place."""
    person = fit.job.person
    is_known = np.isfinite(person.paths.lateral) & ~person.channel

    def mean_deviation(paths: Paths) -> Floats:
        return pd.DataFrame(np.where(is_known, paths.lateral, np.nan)).mean().to_numpy()

    return pd.DataFrame(
        {
            "participant": person.participant,
            "trial": person.numbers,
            "channel": person.channel,
            "in_field": Course.of(person).field > 0,
            "mirrored": person.fields.side < 0,
            "observed": person.paths.index,
            "predicted": fit.paths.index,
            "observed_deviation": mean_deviation(person.paths),
            "predicted_deviation": mean_deviation(fit.paths),
        }
    )


def learning_curves(trials: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return those of the index and the unmirrored deviation (cm) that trials.csv has any of."""
    columns = ["observed", "predicted"]
    deviations = trials[[f"{name}_deviation" for name in columns]].set_axis(columns, axis=1)
    side = CM_A_METRE * np.where(trials["mirrored"], -1, 1)
    curves = {
        "adaptation index": trials[columns],
        "lateral deviation": deviations.mul(side, axis=0),
    }
    return {name: curve.dropna() for name, curve in curves.items() if len(curve.dropna())}


def stage_arrays(fits: Sequence[PersonFit]) -> xr.Dataset:
    """Return each person's and the model's mean reach in each stage, with any mirror undone."""
    signals = np.array([list(_stage_means(fit)) for fit in fits])
    dimensions = ("participant", "stage", "source", "sample")
    return xr.Dataset(
        {
            "x": (dimensions, signals[:, :, :, 0], {"units": "m"}),
            "y": (dimensions, signals[:, :, :, 1], {"units": "m"}),
            "force": (dimensions, signals[:, :, :, 2], {"units": "N"}),
            "time": (("participant", "sample"), [fit.job.person.times for fit in fits]),
            "loss": ("participant", [fit.loss for fit in fits]),
        },
        coords={
            "participant": [fit.job.person.participant for fit in fits],
            "stage": list(STAGES),
            "source": ["people", "model"],
        },
    )


def _stage_means(fit: PersonFit) -> Iterator[Floats]:
    """Yield (source, signal, time) for each stage, at the times that all of its trials have."""
    person = fit.job.person
    side = person.fields.side
    for stage in Course.of(person).stages():
        means = np.full((2, 3, len(person.times)), np.nan)
        for own, paths in zip(means, (person.paths, fit.paths), strict=True):
            if (free := stage & ~person.channel & ~person.jumps).any():
                own[0] = side * paths.lateral[:, free].mean(axis=1)
                own[1] = paths.forward[:, free].mean(axis=1)
            if (walled := stage & person.channel).any():
                own[2] = side * paths.lateral[:, walled].mean(axis=1)
        yield np.where(np.isnan(means[0]), np.nan, means)
