"""From a sweep's totals to its result: arrays, tables, sentences and the record."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
import xarray as xr

from motorlearn.analysis.ranking import standard_errors_to_an_end
from motorlearn.analysis.sweep.designs import Ranking
from motorlearn.analysis.sweep.plan import Plan
from motorlearn.analysis.sweep.scoring import with_role
from motorlearn.analysis.sweep.totals import DRAW, Totals, pooled, range_over_draws, unfolded
from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.intervals import percent
from motorlearn.core.model import citations
from motorlearn.core.record import recorded
from motorlearn.core.results import Sweep
from motorlearn.core.words import capitalised, counted, listed

_STATISTICS = ("lower", "upper", "sd", "scored")
"""What goes with a measure's mean: as columns of the table, and as the arrays NAME_lower, etc."""
_MEASURES_IN_FINDING = 2


def summarise(
    plan: Plan, totals: xr.Dataset, ranking: Ranking | None, inputs: Mapping[str, str], level: float
) -> Sweep:
    """Return the result of a finished sweep.

    Args:
        plan: What was run.
        totals: The totals of every cell.
        ranking: That of its training designs, if it has any.
        inputs: The SHA-256 of each file that was read, by file name.
        level: The level of the intervals.
    """
    arrays = _arrays(plan, totals, level)
    tables = {"sweep": _measure_table(plan, arrays)}
    if with_role(arrays, "runs"):
        tables["outcomes"] = _outcome_table(plan, arrays)
    names = listed([model.name for model in plan.models])
    axes = [axis.name for axis in plan.axes if axis.name != "model"] or ["its models"]
    result = Sweep(
        kind="sweep",
        title=f"Sweep of {names} over {', '.join(axes)}",
        finding=_finding(plan, arrays, names),
        tables=tables,
        arrays=arrays,
        shown={"sweep": f"Means over runs, with {percent(level)} intervals"},
        cautions=tuple(_cautions(plan, arrays, ranking)),
        methods=_methods(plan, names, level),
        citations=citations(plan.models),
    )
    if ranking:
        result = replace(
            result,
            finding=ranking.finding,
            tables={"ranking": ranking.table, **tables},
            shown={"ranking": f"Designs by their saving (%), with {percent(level)} intervals"},
            cautions=(*ranking.cautions, *result.cautions),
            methods=f"{result.methods} {ranking.methods}",
        )
    return _with_record(result, plan, inputs, level)


def title_of(array: xr.DataArray) -> str:
    """Return the name of a measure or an outcome, as it would begin a sentence."""
    return capitalised(str(array.attrs.get("long_name", array.name)))


def _arrays(plan: Plan, totals: xr.Dataset, level: float) -> xr.Dataset:
    """Unfold the cells into the axes of the grid, and turn their totals into statistics."""
    variables: dict[Hashable, xr.Variable] = {}
    for name, flat in totals.data_vars.variables.items():
        by_draw = unfolded(plan, totals, str(name))
        of_all = pooled(by_draw).transpose(*(dim for dim in by_draw["mean"].dims if dim != DRAW))
        own = Totals(*(of_all[part].to_numpy() for part in Totals._fields))
        dims = of_all["mean"].dims
        if flat.attrs["role"] == "measure":
            variables[name] = xr.Variable(dims, own.mean, flat.attrs)
            statistics = _statistics(own, level)
            if plan.draws > 1:
                _, *ends = range_over_draws(by_draw["mean"].where(by_draw["scored"] > 0), level)
                statistics["lower"], statistics["upper"] = (end.to_numpy() for end in ends)
            for statistic, values in statistics.items():
                variables[f"{name}_{statistic}"] = xr.Variable(dims, values)
        else:
            count = np.rint(np.nan_to_num(own.scored * own.mean)).astype(int)
            variables[name] = xr.Variable(dims, count, flat.attrs | {"units": flat.attrs["role"]})
    grid = {
        axis.name: (axis.name, np.asarray(axis.labels), {"units": axis.unit}) for axis in plan.axes
    }
    attrs = {"runs": plan.runs, "draws": plan.draws, "designs": ",".join(plan.design_axes)}
    arrays = xr.Dataset(variables, coords={**grid, **totals.coords}, attrs=attrs)
    return arrays.transpose(*grid, ...)


def _methods(plan: Plan, names: str, level: float) -> str:
    interval = f"a {percent(level)} Student's t interval for that mean"
    if plan.draws > 1:
        interval = f"an interval that holds {percent(level)} of the means of the fit's draws"
    return (
        f"We simulated {names} over {plan.size_in_words}. All cells shared their random numbers, "
        "run for run. Each measure was summarised within a run, then averaged over the runs that "
        f"scored it, with {interval}. Runs that diverged were counted, and left out of every mean."
    )


def _statistics(totals: Totals, level: float) -> dict[str, Floats | Integers]:
    """Return `_STATISTICS`. The interval is Student's t for the mean, which needs two runs."""
    runs = np.where(totals.scored > 1, totals.scored, np.nan)
    sd = np.sqrt(totals.squares / (runs - 1))
    # Quantiles are slow, and most cells have the same number of runs.
    distinct, which = np.unique(runs, return_inverse=True)
    half_width = standard_errors_to_an_end(distinct, level)[which] * sd / np.sqrt(runs)
    return {
        "lower": totals.mean - half_width,
        "upper": totals.mean + half_width,
        "sd": sd,
        "scored": totals.scored.astype(int),
    }


def _measure_table(plan: Plan, arrays: xr.Dataset) -> pd.DataFrame:
    parts = []
    for name, mean in with_role(arrays, "measure").items():
        statistics = {statistic: arrays[f"{name}_{statistic}"] for statistic in _STATISTICS}
        part = xr.Dataset({"mean": mean, **statistics}).to_dataframe(mean.dims).reset_index()
        parts.append(part.assign(measure=name, unscored=plan.runs - part["scored"]))
    table = pd.concat(parts, ignore_index=True)
    leading = ["measure", *(axis.name for axis in plan.axes)]
    trailing = ["mean", *_STATISTICS, "unscored"]
    own_dims = table.columns.drop([*leading, *trailing])
    return table[[*leading, *own_dims, *trailing]]


def _outcome_table(plan: Plan, arrays: xr.Dataset) -> pd.DataFrame:
    parts = []
    for name, runs in with_role(arrays, "runs").items():
        columns = {"runs_with": runs, "runs_without": plan.runs - runs}
        if f"{name}_trials" in arrays:
            columns["trials_with"] = arrays[f"{name}_trials"]
        part = xr.Dataset(columns).to_dataframe(runs.dims).reset_index()
        part.insert(0, "outcome", name)
        parts.append(part)
    return pd.concat(parts, ignore_index=True)


def _finding(plan: Plan, arrays: xr.Dataset, names: str) -> str:
    scored = [mean for mean in with_role(arrays, "measure").values() if mean.notnull().any()]
    sentences = [_range_sentence(mean) for mean in scored[:_MEASURES_IN_FINDING]]
    return " ".join([*sentences, f"We ran {names} over {plan.size_in_words}."])


def _range_sentence(mean: xr.DataArray) -> str:
    """Say where a measure is lowest and highest."""
    subject = title_of(mean)
    details = [mean.attrs[key] for key in ("units", "trials") if mean.attrs.get(key)]
    if details:
        subject += f" ({'; '.join(details)})"
    if mean.min() == mean.max():
        where = "throughout" if mean.notnull().all() else "wherever it has a score"
        return f"{subject} is {float(mean.min()):.3g} {where}."
    lowest = _value_and_place(mean, np.nanargmin(mean.data))
    highest = _value_and_place(mean, np.nanargmax(mean.data))
    return f"{subject} ranges from {lowest} to {highest}."


def _value_and_place(mean: xr.DataArray, flat_position: np.intp) -> str:
    """Return such as "0.25 (x 2, y 0.5)", leaving out the dimensions that do not vary."""
    cell = mean[np.unravel_index(flat_position, mean.shape)]
    place = []
    for dim, size in mean.sizes.items():
        if size > 1:
            label = cell[dim].item()
            place.append(f"{dim} {label:.4g}" if isinstance(label, float) else f"{dim} {label}")
    return f"{float(cell):.3g} ({', '.join(place)})"


def _cautions(plan: Plan, arrays: xr.Dataset, ranking: Ranking | None) -> Iterator[str]:
    protocol = plan.protocols[0]
    if plan.baseline and not ranking and not plan.scoring.measures and protocol.why_unranked():
        yield f"These designs are not ranked. {protocol.why_unranked()}"
    for name, runs in with_role(arrays, "runs").items():
        # The ranking has its own column for its cap, which means nothing to other measures.
        is_moot = name == protocol.capped_outcome and (ranking or protocol.ranked_by not in arrays)
        if runs.any() and not is_moot:
            yield _outcome_caution(plan, runs, arrays.get(f"{name}_trials"))
    measures = with_role(arrays, "measure")
    finite_runs = plan.runs - arrays.get("diverged", 0)  # Divergence has a caution of its own.
    incomplete = [name for name in measures if (arrays[f"{name}_scored"] < finite_runs).any()]
    if incomplete:
        yield (
            f"Some runs have no score for {listed(incomplete)}. They are counted as unscored, "
            "not as zero, so those means describe only the runs that have one."
        )
    of_protocols = (caution for protocol in plan.protocols for caution in protocol.cautions())
    yield from dict.fromkeys(of_protocols)
    if plan.runs == 1:
        yield "With one run in each cell there are no intervals."


def _outcome_caution(plan: Plan, runs: xr.DataArray, trials: xr.DataArray | None) -> str:
    counts = [
        f"{int(runs.sum()):,} of {counted(plan.total_runs, 'run')}",
        f"{int((runs > 0).sum()):,} of {counted(plan.cells, 'cell')}",
    ]
    if trials is not None:
        counts.insert(0, counted(int(trials.sum()), "trial"))
    return f"{title_of(runs)}: {', in '.join(counts)}. See outcomes.csv."


def _with_record(result: Sweep, plan: Plan, inputs: Mapping[str, str], level: float) -> Sweep:
    """Record the grid, and the settings and parameters that all of its cells share."""
    swept = {axis.name.removeprefix(f"{axis.owner}.") for axis in plan.axes}

    def unswept(values: Iterable[tuple[Hashable, object]]) -> dict[Hashable, object]:
        return {name: value for name, value in values if name not in swept}

    first = plan.learners[0]
    described = [{"name": model.name} | unswept(model) for model in plan.models]
    return recorded(
        result,
        seed=plan.seed,
        inputs=inputs,
        grid={axis.name: axis.labels for axis in plan.axes},
        runs=plan.runs,
        draws=plan.draws,
        level=level,
        measures=plan.scoring.measures,
        trials=plan.scoring.trials,
        model=described if len(described) > 1 else described[0],
        protocol=unswept(plan.protocols[0]),
        parameters=unswept(first.sets.iloc[0].items()) if len(described) == 1 else None,
    )
