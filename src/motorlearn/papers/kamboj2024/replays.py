"""The evidence of Figures 1, 2, 3 and 9: both models in a subject's own trials."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

import motorlearn as ml
from motorlearn.bomi.baselines.curves import exponential
from motorlearn.bomi.baselines.lines import minimum_jerk
from motorlearn.bomi.metrics import Observed, paths, smoothed
from motorlearn.bomi.scores import path_error
from motorlearn.core.arrays import Floats
from motorlearn.core.intervals import DEFAULT_LEVEL, tails
from motorlearn.papers.kamboj2024.baseline import authors_fit, curve_error, tuned_fit
from motorlearn.papers.kamboj2024.subjects import published_parameters

TRIAL_ERRORS = ("reaching_error", "straightness")
"""The paper's two measures of a trial."""


class _Budget(NamedTuple):
    """How much work a replay takes.

    Attributes:
        runs: Runs of the HML model, for its learning curves.
        runs_with_paths: Those that keep their movements, which take far more memory.
        starts: Searches in the authors' fit of the baseline.
        generations: Generations in our own fit of it.
    """

    runs: int
    runs_with_paths: int
    starts: int
    generations: int


_FULL = _Budget(runs=128, runs_with_paths=32, starts=128, generations=30)
_QUICK = _Budget(runs=32, runs_with_paths=8, starts=32, generations=8)
# The baseline's runs are cheap and differ widely, so even a quick replay makes this many.
_BASELINE_RUNS = 500

# Figure 2 draws this many trials at each end of the recording, at these seconds into each.
_DRAWN_TRIALS = 20
_DRAWN_TIMES = np.arange(0, 10, 0.05)


def replay(number: int, person: ml.Recording, quick: bool, seed: int) -> xr.Dataset:
    """Run both models through a subject's trials, and set them beside the subject.

    Args:
        number: The subject's number in Table 1, which gives the HML model's parameters.
        person: Their recording.
        quick: Whether to make fewer runs and shorter searches.
        seed: The seed of all noise.

    Returns:
        Learning curves, movements and scores. The dimension `who` is the person and then the HML
        model, `model` is that and the baseline, and `window` counts the smoothed trials.
    """
    budget = _QUICK if quick else _FULL
    published = published_parameters(number)
    baseline_fits = {
        "pierella": authors_fit(person, budget.starts, seed),
        "tuned": tuned_fit(person, budget.generations, seed),
    }

    def run(model: ml.Model, parameters: Mapping[str, float], count: int) -> xr.Dataset:
        result = ml.simulate(model, person.protocol, parameters=parameters, runs=count, seed=seed)
        return result.arrays.isel(parameter_set=0)

    runs = {"hml": run(ml.HML(), published, budget.runs)}
    unlearning = run(ml.HML(), published | {"gamma": 0}, budget.runs_with_paths)
    for name, fit in baseline_fits.items():
        runs[name] = run(ml.Pierella(), fit, _BASELINE_RUNS)
    movements = _simulated_recordings(person, published, budget.runs_with_paths, seed)

    observed = Observed.of(person)
    models = ["hml", "pierella"]
    map_errors = np.array([runs[name]["forward_model_error"].mean("run") for name in models])
    return xr.Dataset(
        {
            **_learning_curves(observed, runs["hml"]),
            **_path_errors(observed, person, movements),
            **_drawn_paths(person, movements[0]),
            **_curve_errors(observed, person, runs),
            "map_error": (("model", "trial"), map_errors),
            "map_error_without_learning": (
                "trial",
                unlearning["forward_model_error"].mean("run").to_numpy(),
            ),
            "baseline_parameters": xr.DataArray(
                pd.DataFrame(baseline_fits), dims=("baseline_parameter", "baseline_fit")
            ),
        },
        coords={
            "subject": number,
            "who": ["person", "hml"],
            "model": models,
            "trial": np.arange(1, len(person) + 1),
            "window": np.arange(1, len(smoothed(observed.reaching_error)) + 1),
            "session": np.unique(person.session),
            "time": observed.times,
        },
    )


def _simulated_recordings(
    person: ml.Recording, parameters: Mapping[str, float], runs: int, seed: int
) -> Sequence[ml.Recording]:
    """Return runs of the HML model in a person's trials, in the form of that person's recording."""
    result = ml.simulate(
        ml.HML(), person.protocol, parameters=parameters, runs=runs, trajectories=True, seed=seed
    )
    recordings = ml.read(result)
    assert isinstance(recordings, ml.Recordings)
    return recordings.people


def _learning_curves(observed: Observed, hml: xr.Dataset) -> dict[str, xr.Variable]:
    """Return each measure's smoothed curves, the band of the model's runs, and session means."""
    arrays = {}
    for name in TRIAL_ERRORS:
        runs = hml[name].transpose("trial", "run").to_numpy()
        person_and_model = np.column_stack([getattr(observed, name), np.nanmean(runs, axis=1)])
        band = np.nanquantile(smoothed(runs), tails(DEFAULT_LEVEL), axis=1)
        sessions = pd.DataFrame(person_and_model).groupby(observed.schedule.session).mean()
        arrays[name] = xr.Variable(("window", "who"), smoothed(person_and_model))
        arrays[f"{name}_runs"] = xr.Variable(("tail", "window"), band)
        arrays[f"session_{name}"] = xr.Variable(("session", "who"), sessions.to_numpy())
    return arrays


def _path_errors(
    observed: Observed, person: ml.Recording, runs: Sequence[ml.Recording]
) -> dict[str, xr.Variable]:
    """Score the model's mean path, a line and a still cursor, and follow the way to targets."""
    every_trial = np.ones(len(person), dtype=bool)
    in_last_session = person.session == person.session[-1]

    def score(predicted: Floats) -> xr.Variable:
        error, _ = path_error(observed, np.nan_to_num(predicted)).over(every_trial)
        return xr.Variable((), error)

    def distance_to_target(path: Floats) -> Floats:
        """Average paths (..., trial, time, axis) over the last session, passing over gaps."""
        distances = np.linalg.norm(path - person.target[:, None], axis=-1)[..., in_last_session, :]
        return np.asarray(pd.DataFrame(distances.reshape(-1, len(observed.times))).mean())

    simulated = np.array([paths(run, observed.times) for run in runs])
    distances = [distance_to_target(observed.path), distance_to_target(simulated)]
    return {
        "path_error": score(simulated.mean(axis=0)),
        "line_path_error": score(minimum_jerk(observed, every_trial)),
        "still_path_error": score(np.broadcast_to(observed.path[:, :1], observed.path.shape)),
        "distance": xr.Variable(("who", "time"), distances),
    }


def _drawn_paths(person: ml.Recording, run: ml.Recording) -> dict[str, xr.Variable]:
    """Return the first and the last trials' paths, of the person and of one run of the model."""
    ends = []
    for recording in (person, run):
        every_path = paths(recording, _DRAWN_TIMES)
        ends.append([every_path[:_DRAWN_TRIALS], every_path[-_DRAWN_TRIALS:]])
    return {
        "paths": xr.Variable(("who", "stage", "drawn_trial", "drawn_time", "axis"), np.array(ends)),
        "targets": xr.Variable(("target", "axis"), np.unique(person.target, axis=0)),
    }


def _curve_errors(
    observed: Observed, person: ml.Recording, runs: Mapping[str, xr.Dataset]
) -> dict[str, xr.DataArray]:
    """Return Figure 3's score for each model, and for two curves that have no theory."""
    curves = {
        name: smoothed(arrays["reaching_error"].transpose("trial", "run").to_numpy())
        for name, arrays in runs.items()
    }
    own_curve = smoothed(observed.reaching_error)
    size, rate, floor = exponential(own_curve)
    curves["exponential"] = size * np.exp(-rate * np.arange(len(own_curve)))[:, None] + floor
    curves["constant"] = np.full((len(own_curve), 1), own_curve.mean())

    # A run that diverged has no score.
    errors = {name: pd.Series(curve_error(person, curve)) for name, curve in curves.items()}
    diverged = pd.Series({name: scores.isna().sum() for name, scores in errors.items()})
    by_run = pd.DataFrame(errors)
    return {
        "curve_error": xr.DataArray(by_run.mean(), dims="candidate"),
        "curve_error_sd": xr.DataArray(by_run.std(), dims="candidate"),
        "curve_diverged": xr.DataArray(diverged, dims="candidate"),
    }
