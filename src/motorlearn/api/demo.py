"""A whole job with nothing to download: a synthetic participant, fitted blind."""

from dataclasses import replace
from typing import Unpack

from motorlearn.analysis.options import RunOptions
from motorlearn.api import catalogue
from motorlearn.api.verbs import fit, simulate
from motorlearn.core.intervals import percent
from motorlearn.core.options import checked
from motorlearn.core.parameters import parameter_sets
from motorlearn.core.results import Fit
from motorlearn.core.seeds import child_seed

_TRUTH = {"gamma": 0.1, "k_p": 2.0, "delay": 0.5}


def demo(**options: Unpack[RunOptions]) -> Fit:
    """Simulate one HML learner, fit them, and set the true values beside the estimates."""
    options = checked(RunOptions, options)
    seed = options["seed"]
    model = catalogue.model("hml")
    protocol = catalogue.protocol(model, sessions=4, trial_duration=3.6)
    runs = simulate(model, protocol, parameters=_TRUTH, trajectories=True, seed=seed)
    options["seed"] = child_seed(seed, "demo")  # The fit must not meet the participant's own noise.
    result = fit(runs, model, **options)

    truth = result.parameters[["parameter", "estimate", "lower", "upper", "note"]]
    truth.insert(1, "true", parameter_sets(model.parameters, _TRUTH).iloc[0].to_numpy())
    held = truth["true"].between(truth["lower"], truth["upper"]).sum()
    shown = {name: heading for name, heading in result.shown.items() if name != "parameters"}
    level = percent(result.interval_level)
    return replace(
        result,
        title="Demo: hml fitted to a synthetic participant",
        finding=f"{result.finding} {held} of the {len(truth)} intervals hold the true value.",
        tables={**result.tables, "truth": truth},
        shown={"truth": f"True values beside the estimates and their {level} intervals", **shown},
        data=runs.data,
        record={**result.record, "seed": seed},
    )
