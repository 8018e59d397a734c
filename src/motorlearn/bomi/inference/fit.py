"""`fit` for cursor recordings: each participant alone."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import xarray as xr

from motorlearn.analysis.people import attempt_each, successes
from motorlearn.bomi.inference import cautions, prose, tables
from motorlearn.bomi.inference.person import CURVES, Job, PersonFit, fit_person
from motorlearn.bomi.model import CursorModel
from motorlearn.bomi.models.baselines import baseline_scores
from motorlearn.bomi.options import FitOptions
from motorlearn.bomi.recording import CursorData
from motorlearn.core.errors import InputError
from motorlearn.core.parsing import span
from motorlearn.core.results import Fit
from motorlearn.core.space import Space
from motorlearn.core.words import who

_SHOWN_PATHS, _KEPT_DRAWS = 12, 400


def fit(data: CursorData, model: CursorModel, space: Space, options: FitOptions) -> Fit:
    """Fit paths, reaching error and straightness."""
    seed, executor, method = options["seed"], options.get("executor"), options["method"]
    window, hold_out, generations = (
        options["window"],
        options["hold_out"],
        options.get("generations"),
    )
    if method == "nsga2":
        generations = generations or 500
        # The paper's model has no onset, so it is fitted only if the user gave it bounds.
        if any(p.name == model.onset and p in model.parameters for p in space.free):
            space = Space(space.declared, {str(model.onset): 0.0, **space.fixed})
    elif generations is not None:
        raise InputError("`generations` applies only to `method='nsga2'`.")
    seconds = span("`window`", window)
    jobs = [Job(p, model, space, seed, seconds, hold_out, generations or 0) for p in data.people]
    names = [person.participant for person in data.people]
    fits, left_out = successes(names, attempt_each(fit_person, jobs, executor))

    parameters = _joined(map(tables.parameter_table, fits))
    combinations = _joined(map(tables.combination_table, fits))
    scores = _joined(map(_scores, fits))
    fitted = parameters["participant"].unique().tolist()
    intervals = prose.kind_of_intervals(fits)
    return Fit(
        kind="bomi.fit",
        title=f"{model.name} fitted to {who(fitted)}",
        finding=prose.fit_finding(jobs[0], parameters, scores),
        tables={
            "parameters": parameters,
            "combinations": combinations,
            "scores": scores,
            "trials": _joined(map(tables.trial_table, fits)),
        },
        arrays=_arrays(fits, model, space).assign_attrs(intervals=intervals),
        shown={
            "parameters": f"Parameters, with {intervals}",
            "combinations": "Combinations of parameters",
            "scores": "Scores on fresh noise, beside baselines; lower is better",
        },
        cautions=(
            *left_out,
            *prose.fit_cautions(fits, parameters),
            *cautions.of_recordings(data.people),
        ),
        methods=prose.fit_methods(fits),
        citations=prose.citations([model], method),
    )


def _joined(parts: Iterator[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(parts, ignore_index=True)


def _scores(fit: PersonFit) -> pd.DataFrame:
    own, baselines = fit.prediction.scores, baseline_scores(fit.observed, fit.fitted)
    scores = {fit.job.model.name: own} | {
        name: {score: values[score] for score in values if score in own}
        for name, values in baselines.items()
    }
    return tables.score_table(fit.job.recording.participant, scores, fit.fitted)


def _arrays(fits: Sequence[PersonFit], model: CursorModel, space: Space) -> xr.Dataset:
    people = pd.Index([fit.job.recording.participant for fit in fits], name="participant")
    arrays = xr.concat([_own_arrays(fit) for fit in fits], people, join="outer")
    free = space.free
    return arrays.assign(
        bounds=(("parameter", "end"), np.reshape([p.range for p in free], (-1, 2))),
        logarithmic=("parameter", np.array([p.scale == "log" for p in free], bool)),
        unit=("parameter", np.array([p.unit for p in free], str)),
    ).assign_attrs(pairs=";".join(",".join(powers) for powers in model.combinations.values()))


def _own_arrays(fit: PersonFit) -> xr.Dataset:
    """Keep what the figures need: a few paths, and distances over the first and last quarter."""
    observed, prediction, space = fit.observed, fit.prediction, fit.job.space
    trials, target = len(observed), observed.schedule.target
    first = np.arange(_SHOWN_PATHS) % trials
    shown = np.array([first, trials - 1 - first])
    seen = np.linalg.norm(observed.path - target[:, None], axis=-1)
    distance = xr.DataArray(
        [seen, np.where(np.isnan(seen), np.nan, prediction.distance)], dims=("of", "trial", "time")
    )
    quarter = max(1, trials // 4)
    phases = [distance[:, part].mean("trial") for part in (slice(quarter), slice(-quarter, None))]
    rows = np.linspace(0, len(fit.found.draws) - 1, _KEPT_DRAWS).astype(int)
    draws = space.values(fit.found.draws[rows])
    paths = [observed.path[shown], prediction.one_path[shown], prediction.path[shown]]
    return xr.Dataset(
        {
            "path": (("source", "phase", "shown", "time", "axis"), paths),
            "target": (("phase", "shown", "axis"), target[shown]),
            "band": (("measure", "end", "trial"), prediction.bands),
            "distance": xr.concat(phases, "phase"),
            "draws": (
                ("parameter", "draw"),
                np.reshape([draws[p.name] for p in space.free], (-1, _KEPT_DRAWS)),
            ),
            "error_floor": fit.job.model.error_floor(fit.job.recording.interface),
            "misfit": fit.found.misfit,
            "runs": fit.runs,
        },
        coords={
            "source": ["person", "one run", "mean of runs"],
            "of": ["person", "model"],
            "phase": ["early", "late"],
            "measure": list(CURVES),
            "trial": np.arange(1, trials + 1),
            "time": observed.times,
            "parameter": np.array([p.name for p in space.free], str),
        },
    )
