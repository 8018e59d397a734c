"""From a sweep's moments to its arrays, tables and sentences."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from motorlearn.analysis.ranking import standard_errors_to_an_end
from motorlearn.analysis.sweep.plan import OWNERS, Plan
from motorlearn.core.errors import InputError, unknown
from motorlearn.core.result import LEVEL
from motorlearn.core.results import Sweep
from motorlearn.core.words import counted, listed

MAX_ROWS = 2_000_000
_STATISTICS = ("lower", "upper", "sd", "scored")
_MEASURES_IN_FINDING = 2


def check_layout(plan: Plan, samples: Sequence[xr.Dataset]) -> None:
    """Stop before the work if a result with these measures could not be made."""
    offered = {name: None for sample in samples for name in sample.attrs["offered"]}
    for name in plan.scoring.measures or ():
        if name not in offered:
            raise unknown("measure", name, offered, "measures")
    rows = plan.cells * max(sum(v[0].size for v in _having(s, "measure").values()) for s in samples)
    if not rows:
        raise InputError(f"{plan.models[0].name} measures nothing in this protocol.")
    if rows > MAX_ROWS:
        raise InputError(
            f"the result would have {rows:,} rows, above the limit of {MAX_ROWS:,}. "
            "Name fewer measures, keep no curve over trials, or split the grid."
        )
    for axis in plan.axes:
        if any(axis.name in sample.variables for sample in samples):
            raise InputError(
                f"grid: {axis.name} is also the name of one of the model's outputs. "
                f"Write it as {axis.owner}.{axis.name}."
            )


def summarise(plan: Plan, moments: xr.Dataset) -> Sweep:
    """Return the result of a finished sweep."""
    arrays = _arrays(plan, moments)
    measures, outcomes = _having(arrays, "measure"), _having(arrays, "runs")
    tables = {"sweep": _measure_table(plan, arrays)}
    if outcomes:
        tables["outcomes"] = _outcome_table(plan, arrays)
    model, design = plan.models[0], plan.design
    spans = [_span(name, mean) for name, mean in measures.items() if mean.notnull().any()]
    return Sweep(
        kind="sweep",
        title=f"Sweep of {model.name} over {', '.join(axis.name for axis in plan.axes)}",
        finding=" ".join([*spans[:_MEASURES_IN_FINDING], f"{model.name} was run over {design}."]),
        tables=tables,
        arrays=arrays,
        shown={"sweep": f"Means over runs, with {LEVEL:.0%} intervals"},
        cautions=tuple(_cautions(plan, arrays)),
        methods=(
            f"The {model.name} model was simulated over {design}. All cells shared their random "
            "draws, run for run. Each measure was summarised within a run, then averaged over the "
            f"runs that scored it, with a {LEVEL:.0%} Student's t interval for that mean. "
            "Runs that diverged were counted, and left out of every mean."
        ),
        citations=(model.citation,) if model.citation else (),
    )


def _having(arrays: xr.Dataset, role: str) -> dict[str, xr.DataArray]:
    return {str(name): array for name, array in arrays.items() if array.attrs.get("role") == role}


def _arrays(plan: Plan, moments: xr.Dataset) -> xr.Dataset:
    nested = sorted(plan.axes, key=lambda axis: OWNERS.index(axis.owner))
    shape, dims = [len(axis.labels) for axis in nested], [axis.name for axis in nested]
    variables: dict[str, Any] = {}
    for name, variable in moments.data_vars.variables.items():
        count, mean, squares = variable.data.reshape(3, *shape, *variable.shape[2:])
        own = (*dims, *variable.dims[2:])
        if variable.attrs["role"] != "measure":
            attrs = variable.attrs | {"units": variable.attrs["role"]}
            variables[str(name)] = (own, np.rint(count * mean).astype(int), attrs)
            continue
        freedom = np.where(count > 1, count - 1, np.nan)
        mean, sd = np.where(count, mean, np.nan), np.sqrt(squares / freedom)
        counts, which = np.unique(freedom, return_inverse=True)  # Quantiles are slow.
        half = standard_errors_to_an_end(counts + 1)[which] * sd / np.sqrt(freedom + 1)
        variables[str(name)] = (own, mean, variable.attrs)
        statistics = (mean - half, mean + half, sd, count.astype(int))
        variables |= {f"{name}_{s}": (own, v) for s, v in zip(_STATISTICS, statistics, strict=True)}
    coords = {a.name: (a.name, np.asarray(a.labels), {"units": a.unit}) for a in plan.axes}
    arrays = xr.Dataset(variables, coords={**coords, **moments.coords}, attrs={"runs": plan.runs})
    return arrays.transpose(*coords, ...)


def _measure_table(plan: Plan, arrays: xr.Dataset) -> pd.DataFrame:
    parts = []
    for name, mean in _having(arrays, "measure").items():
        columns = {"mean": mean} | {s: arrays[f"{name}_{s}"] for s in _STATISTICS}
        part = xr.Dataset(columns).to_dataframe(mean.dims).reset_index()
        parts.append(part.assign(measure=name, unscored=plan.runs - part["scored"]))
    table = pd.concat(parts, ignore_index=True)
    first, last = ["measure", *(a.name for a in plan.axes)], ["mean", *_STATISTICS, "unscored"]
    return table[[*first, *table.columns.drop([*first, *last]), *last]]


def _outcome_table(plan: Plan, arrays: xr.Dataset) -> pd.DataFrame:
    parts = []
    for name, runs in _having(arrays, "runs").items():
        columns = {"runs_with": runs, "runs_without": plan.runs - runs}
        if f"{name}_trials" in arrays:
            columns["trials_with"] = arrays[f"{name}_trials"]
        part = xr.Dataset(columns).to_dataframe(runs.dims).reset_index()
        part.insert(0, "outcome", name)
        parts.append(part)
    return pd.concat(parts, ignore_index=True)


def _label(name: str, array: xr.DataArray) -> str:
    label = str(array.attrs.get("long_name", name))
    return label[:1].upper() + label[1:]


def _span(name: str, mean: xr.DataArray) -> str:
    """Say where a measure is lowest and highest."""
    label = _label(name, mean)
    if notes := "; ".join(filter(None, (mean.attrs.get(key) for key in ("units", "trials")))):
        label += f" ({notes})"
    if mean.min() == mean.max():
        where = "throughout" if mean.notnull().all() else "wherever it has a score"
        return f"{label} is {float(mean.min()):.3g} {where}."
    ends = []
    for position in (np.nanargmin(mean.data), np.nanargmax(mean.data)):
        cell = mean[np.unravel_index(position, mean.shape)]
        values = {dim: cell[dim].item() for dim, size in mean.sizes.items() if size > 1}
        place = (f"{d} {v:.4g}" if isinstance(v, float) else f"{d} {v}" for d, v in values.items())
        ends.append(f"{float(cell):.3g} ({', '.join(place)})")
    return f"{label} ranges from {ends[0]} to {ends[1]}."


def _cautions(plan: Plan, arrays: xr.Dataset) -> Iterator[str]:
    total, cells = counted(plan.cells * plan.runs, "run"), counted(plan.cells, "cell")
    for name, runs in _having(arrays, "runs").items():
        if runs.any():
            trials = arrays.get(f"{name}_trials")
            events = "" if trials is None else f"{counted(int(trials.sum()), 'trial')}, in "
            yield (
                f"{_label(name, runs)}: {events}{int(runs.sum()):,} of {total}, in "
                f"{int((runs > 0).sum()):,} of {cells}. See outcomes.csv."
            )
    partial = [n for n in _having(arrays, "measure") if (arrays[f"{n}_scored"] < plan.runs).any()]
    if partial:
        yield (
            f"Some runs have no score for {listed(partial)}. They are counted as unscored, "
            "not as zero, so those means describe only the runs that have one."
        )
    yield from dict.fromkeys(c for protocol in plan.protocols for c in protocol.cautions())
    if plan.runs == 1:
        yield "With one run in each cell there are no intervals."
