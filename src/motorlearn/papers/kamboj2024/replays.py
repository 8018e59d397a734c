"""The evidence of Figures 1, 2, 3 and 9: both models in a subject's own trials."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from motorlearn.api.reading import read
from motorlearn.api.verbs import simulate
from motorlearn.bomi.metrics import Observed, paths, smoothed
from motorlearn.bomi.models.baselines import exponential, minimum_jerk
from motorlearn.bomi.models.hml import HML
from motorlearn.bomi.models.pierella import Pierella
from motorlearn.bomi.recording import Recording, Recordings
from motorlearn.bomi.scores import path_error
from motorlearn.core.arrays import Floats
from motorlearn.core.result import TAILS, Result
from motorlearn.papers.kamboj2024.baseline import authors_fit, curve_error, tuned_fit
from motorlearn.papers.kamboj2024.subjects import published

_DRAWN_TRIALS = 20
_DRAWN_TIMES = np.arange(0, 10, 0.05)


def replay(number: int, person: Recording, quick: bool, seed: int) -> xr.Dataset:
    """Return one subject's evidence. The dimension `who` is the person, then the HML model."""
    values, observed = published(number), Observed.of(person)
    hml = simulate(HML(), person.protocol, parameters=values, runs=32 if quick else 128, seed=seed)
    fits = {
        "pierella": authors_fit(person, 32 if quick else 128, seed),
        "tuned": tuned_fit(person, 8 if quick else 30, seed),
    }
    baselines = {
        name: simulate(Pierella(), person.protocol, parameters=fit, runs=500, seed=seed)
        for name, fit in fits.items()
    }
    kept = simulate(
        HML(),
        person.protocol,
        parameters=values,
        runs=8 if quick else 32,
        trajectories=True,
        seed=seed,
    )
    moving = read(kept)
    assert isinstance(moving, Recordings)
    models = {"hml": hml, "pierella": baselines["pierella"]}
    map_errors = [runs.forward_model_error[0].mean("run") for runs in models.values()]
    return xr.Dataset(
        {
            **_learning_curves(observed, hml),
            **_movements(person, observed, moving.people),
            **_curve_errors(person, observed, {"hml": hml, **baselines}),
            "map_error": (("model", "trial"), np.array(map_errors)),
            "baseline_parameters": xr.DataArray(
                pd.DataFrame(fits), dims=("baseline_parameter", "baseline_fit")
            ),
        },
        coords={
            "subject": number,
            "who": ["person", "hml"],
            "model": list(models),
            "trial": np.arange(1, len(person) + 1),
            "window": np.arange(1, len(smoothed(observed.reaching_error)) + 1),
            "session": np.unique(person.session),
            "time": observed.times,
        },
    )


def _learning_curves(observed: Observed, hml: Result) -> dict[str, Any]:
    arrays: dict[str, Any] = {}
    for name in ("reaching_error", "straightness"):
        human, runs = getattr(observed, name), hml.arrays[name].to_numpy()[0].T
        both = np.column_stack([human, np.nanmean(runs, axis=1)])
        sessions = pd.DataFrame(both).groupby(observed.schedule.session).mean()
        arrays[name] = (("window", "who"), smoothed(both))
        arrays[f"{name}_runs"] = (("tail", "window"), np.nanquantile(smoothed(runs), TAILS, axis=1))
        arrays[f"session_{name}"] = (("session", "who"), sessions.to_numpy())
    return arrays


def _movements(
    person: Recording, observed: Observed, runs: tuple[Recording, ...]
) -> dict[str, Any]:
    every = np.ones(len(person), dtype=bool)
    simulated = np.array([paths(run, observed.times) for run in runs])
    errors = [
        path_error(observed, np.nan_to_num(path)).over(every)[0]
        for path in (simulated.mean(axis=0), minimum_jerk(observed, every))
    ]
    last = person.session == person.session[-1]

    def distance(path: Floats) -> Floats:
        lengths = np.linalg.norm(path - person.target[:, None], axis=-1)[..., last, :]
        return np.asarray(pd.DataFrame(lengths.reshape(-1, len(observed.times))).mean())

    drawn = [paths(one, _DRAWN_TIMES) for one in (person, runs[0])]
    ends = [(path[:_DRAWN_TRIALS], path[-_DRAWN_TRIALS:]) for path in drawn]
    return {
        "path_error": errors[0],
        "line_path_error": errors[1],
        "distance": (("who", "time"), [distance(observed.path), distance(simulated)]),
        "paths": (("who", "stage", "drawn_trial", "drawn_time", "axis"), np.array(ends)),
        "targets": (("target", "axis"), np.unique(person.target, axis=0)),
    }


def _curve_errors(
    person: Recording, observed: Observed, models: dict[str, Result]
) -> dict[str, xr.DataArray]:
    human = smoothed(observed.reaching_error)
    size, rate, floor = exponential(human)
    curves = {name: smoothed(runs.reaching_error.to_numpy()[0].T) for name, runs in models.items()}
    curves["exponential"] = size * np.exp(-rate * np.arange(len(human)))[:, None] + floor
    curves["constant"] = np.full((len(human), 1), human.mean())
    errors = pd.DataFrame({name: pd.Series(curve_error(person, c)) for name, c in curves.items()})
    scored = errors.count()
    return {
        "curve_error": xr.DataArray(errors.mean(), dims="candidate"),
        "curve_error_sd": xr.DataArray(errors.std(), dims="candidate"),
        "curve_diverged": xr.DataArray(
            [c.shape[1] for c in curves.values()] - scored, dims="candidate"
        ),
    }
