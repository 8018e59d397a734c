"""`fit` for cursor recordings: each participant alone."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import xarray as xr

from motorlearn.analysis.checks import CHECKS, FAILS, check_table, groups_that
from motorlearn.analysis.estimates import MODEL_FAILS, distrusted
from motorlearn.analysis.people import attempt_each, successes
from motorlearn.bomi.baselines.curves import curve_scores
from motorlearn.bomi.baselines.scoring import baseline_scores
from motorlearn.bomi.inference import cautions, checks, prose, tables
from motorlearn.bomi.inference.person import Job, PersonFit, fit_person
from motorlearn.bomi.inference.prediction import CURVES
from motorlearn.bomi.model import CursorModel
from motorlearn.bomi.options import FitOptions
from motorlearn.bomi.recording import CursorData
from motorlearn.core.errors import InputError
from motorlearn.core.parsing import span
from motorlearn.core.results import Fit
from motorlearn.core.space import Space
from motorlearn.core.words import who

_PAPERS_GENERATIONS = 500
# A result keeps only as many paths and draws as its figures can show.
_KEPT_PATHS = 12
_KEPT_DRAWS = 400


def fit(data: CursorData, model: CursorModel, space: Space, options: FitOptions) -> Fit:
    """Fit a model to each participant's paths, reaching error and straightness."""
    generations = _generations(options)
    if generations:
        space = _without_default_onset(model, space)
    window = span("`window`", options["window"])
    manner = (options["seed"], window, options["level"], options["hold_out"], generations)
    jobs = [Job(person, model, space, *manner) for person in data.people]
    attempts = attempt_each(fit_person, jobs, options.get("executor"))
    fits, left_out = successes([person.participant for person in data.people], attempts)

    parameters = pd.concat(map(tables.parameter_table, fits), ignore_index=True)
    combinations = pd.concat(map(tables.combination_table, fits), ignore_index=True)
    views = [check for fit in fits for check in checks.curve_checks(fit)]
    misfits = [check for fit in fits for check in checks.misfit_check(fit)]
    failed = groups_that(FAILS, views)
    parameters, combinations = (
        distrusted(rows, rows["participant"].isin(failed), MODEL_FAILS)
        for rows in (parameters, combinations)
    )
    scores = pd.concat(map(_scores_beside_baselines, fits), ignore_index=True)
    intervals = prose.kind_of_intervals(fits)
    return Fit(
        kind="bomi.fit",
        title=f"{model.name} fitted to {who(parameters['participant'].unique().tolist())}",
        finding=prose.fit_finding(fits, parameters, scores, views),
        tables={
            "parameters": parameters,
            "combinations": combinations,
            "checks": check_table([*views, *misfits]),
            "scores": scores,
            "trials": pd.concat(map(tables.trial_table, fits), ignore_index=True),
        },
        arrays=_arrays(fits, model, space).assign_attrs(intervals=intervals, bands="draws"),
        shown={
            "parameters": f"Parameters, with {intervals}",
            "combinations": "Combinations of parameters",
            **CHECKS,
            "scores": "Scores on fresh noise, beside baselines; lower is better",
        },
        cautions=(
            *left_out,
            *prose.fit_cautions(fits, parameters),
            *cautions.of_recordings(data.people),
        ),
        methods=prose.fit_methods(fits),
        citations=prose.fit_citations([model], options["method"]),
    )


def _generations(options: FitOptions) -> int:
    """Return how many generations NSGA-II runs for, or 0 for another method."""
    given = options.get("generations")
    if options["method"] == "nsga2":
        return given or _PAPERS_GENERATIONS
    if given is not None:
        raise InputError("`generations` applies only to `method='nsga2'`.")
    return 0


def _without_default_onset(model: CursorModel, space: Space) -> Space:
    """Fix the onset at 0, as in the paper's model, unless the user has fixed or bounded it."""
    for parameter in space.free:
        is_as_declared = parameter in model.parameters
        if parameter.name == model.onset and is_as_declared:
            return Space(space.declared, {parameter.name: 0.0, **space.fixed})
    return space


def _scores_beside_baselines(fit: PersonFit) -> pd.DataFrame:
    """Return the model's scores, and the baselines' on those same scores."""
    own = fit.prediction.scores
    scoreboard = {fit.job.model.name: own}
    if fit.job.model.has_paths:
        baselines = baseline_scores(fit.observed, fit.fitted, fit.job.recording.interface)
    else:
        baselines = curve_scores(fit.observed, fit.fitted)
    for baseline, scores in baselines.items():
        scoreboard[baseline] = {name: score for name, score in scores.items() if name in own}
    return tables.score_table(fit.participant, scoreboard, fit.fitted)


def _arrays(fits: Sequence[PersonFit], model: CursorModel, space: Space) -> xr.Dataset:
    """Return what the figures need, of all participants and of the parameters' axes."""
    people = pd.Index([fit.participant for fit in fits], name="participant")
    arrays = xr.concat([_arrays_of_one(fit) for fit in fits], people, join="outer")
    free = space.free
    return arrays.assign(
        bounds=(("parameter", "end"), np.reshape([p.range for p in free], (-1, 2))),
        logarithmic=("parameter", np.array([p.scale == "log" for p in free], bool)),
        unit=("parameter", np.array([p.unit for p in free], str)),
    ).assign_attrs(pairs=";".join(",".join(powers) for powers in model.combinations.values()))


def _arrays_of_one(fit: PersonFit) -> xr.Dataset:
    observed = fit.observed
    predicted = fit.prediction.paths
    trials = len(observed)
    first_trials = np.arange(_KEPT_PATHS) % trials
    shown = np.array([first_trials, trials - 1 - first_trials])
    paths = [observed.path[shown], predicted.example[shown], predicted.mean[shown]]
    bands = [fit.prediction.curves[measure].band for measure in CURVES]

    free = [parameter.name for parameter in fit.job.space.free]
    kept = np.linspace(0, len(fit.estimate.draws) - 1, _KEPT_DRAWS).astype(int)
    values = fit.job.space.values(fit.estimate.draws[kept])
    draws = np.reshape([values[name] for name in free], (-1, _KEPT_DRAWS))
    return xr.Dataset(
        {
            "path": (("source", "phase", "shown", "time", "axis"), paths),
            "target": (("phase", "shown", "axis"), observed.schedule.target[shown]),
            "band": (("measure", "end", "trial"), bands),
            "distance": _early_and_late_distance(fit),
            "draws": (("parameter", "draw"), draws),
            "error_floor": fit.job.model.error_floor(fit.job.recording.interface),
            "misfit": fit.estimate.misfit,
            "runs": fit.runs,
        },
        coords={
            "source": ["person", "one run", "mean of runs"],
            "of": ["person", "model"],
            "phase": ["early", "late"],
            "measure": list(CURVES),
            "trial": np.arange(1, trials + 1),
            "time": observed.times,
            "parameter": np.array(free, str),
        },
    )


def _early_and_late_distance(fit: PersonFit) -> xr.DataArray:
    """Return the mean distance to the target in the first and the last quarter of the trials.

    The model's is averaged only where the person's is known, so that the two can be compared.
    """
    observed = fit.observed
    person = np.linalg.norm(observed.path - observed.schedule.target[:, None], axis=-1)
    model = np.where(np.isnan(person), np.nan, fit.prediction.paths.distance)
    distance = xr.DataArray([person, model], dims=("of", "trial", "time"))
    quarter = max(1, len(observed) // 4)
    early = distance.isel(trial=slice(quarter)).mean("trial")
    late = distance.isel(trial=slice(-quarter, None)).mean("trial")
    return xr.concat([early, late], "phase")
