"""Sections 5 and 6.3: step sizes, savings and variability (Figures 10 to 12)."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from motorlearn.api.verbs import simulate
from motorlearn.papers.bian2020.laboratory import LEARNER, TRIALS, Laboratory, Study
from motorlearn.papers.claims import Check, Claim
from motorlearn.reaching.metrics import CONVERGED, adaptation, gain_norm

WASHOUT = 5
PROCESSES = {"Net": "gain", "Slow": "slow_gain", "Fast": "fast_gain"}

_OFFSETS, _POWERS = [200.0, 30.0, 15.0, 10.0], [1.0, 0.5]
_MULTIRATE = {"fast_share": 0.5, "fast_step_offset": 30, "step_offset": 100}
_SMITH = {"retention_fast": 0.59, "retention_slow": 0.992, "rate_fast": 0.21, "rate_slow": 0.02}
_FIGURES = {"velocity": "Figure 11", "divergent": "Figure 12"}
_EARLY = 10


def single_rate(lab: Laboratory) -> Study:
    """Figure 10."""
    runs = xr.concat(
        [
            lab.learn(("divergent", TRIALS), step_offset=_OFFSETS, step_power=power)[
                ["gain_error", "after_divergence", "diverged"]
            ].drop_vars(["block", "channel"])
            for power in _POWERS
        ],
        pd.Index(_POWERS, name="step_power"),
    )
    runs = runs.rename(parameter_set="step_offset").assign_coords(step_offset=_OFFSETS)
    slow, steady, rough, _ = runs["gain_error"][0].to_numpy()
    diverged = bool(runs["diverged"][0, -1])
    checks = (
        Check(
            "b = 200 falls steadily but ends above 2%",
            f"ends at {slow[-1]:.0%}",
            np.diff(slow).max() <= 0 and slow[-1] > CONVERGED,
        ),
        Check(
            "b = 30 falls steadily to below 2%",
            f"ends at {100 * steady[-1]:.1g}%",
            np.diff(steady).max() <= 0 and steady[-1] < CONVERGED,
        ),
        Check(
            "b = 15 rises on the way to below 2%",
            f"largest rise {np.diff(rough).max():.0%}",
            np.diff(rough).max() > 0 and rough[-1] < CONVERGED,
        ),
        Check("b = 10 diverges", "diverges" if diverged else "stays finite", diverged),
    )
    claim = Claim("Figure 10", "Longer steps are faster, then rough, then unstable (c = 1)", checks)
    curves = runs["gain_error"].where(~runs["after_divergence"]).rename(trial="learning_trial")
    return Study([claim], {"step_size_errors": curves})


def multirate(lab: Laboratory) -> Study:
    """Figures 11 and 12."""
    claims, washed, arrays = [], {}, {"smith_adaptation": _smith()}
    for name, figure in _FIGURES.items():
        error, share = _savings(lab, name, _MULTIRATE)
        first, again = _early_errors(error)
        check = Check(
            f"mean error of the first {_EARLY} trials at least 20% lower on re-exposure",
            f"{first:.3f}, then {again:.3f}",
            again <= 0.8 * first,
        )
        claims.append(Claim(figure, f"The multirate learner shows savings, {name} field", (check,)))
        arrays |= {f"{name}_error": error, f"{name}_adaptation": share}
        washed[name] = share[:, TRIALS + WASHOUT - 1].to_numpy()
    retained = tuple(
        Check(
            f"after washout, slow above 0.5 and fast below 0.15, {name} field",
            f"{slow:.2f} and {fast:.2f}",
            slow > 0.5 and fast < 0.15,
        )
        for name, (_, slow, fast) in washed.items()
    )
    overshoots = tuple(
        Check(f"fast adaptation below 0 after washout, {name} field", f"{fast:+.2f}", fast < 0)
        for name, (_, _, fast) in washed.items()
    )
    claims += [
        Claim("Figures 11, 12", "The slow process keeps the memory through washout", retained),
        Claim("Section 5.2", "The fast process overshoots in washout", overshoots),
    ]
    first, again = _early_errors(_savings(lab, "divergent", {})[0])
    caution = (
        "Savings here is adaptation left over after a short washout. A single-rate learner's "
        f"early error in the divergent field goes from {first:.3f} to {again:.3f} as well."
    )
    return Study(claims, arrays, cautions=[caution])


def variability(lab: Laboratory) -> Study:
    """Whether noise is needed (section 4.1), and whether more of it helps (section 6.3)."""
    scales, usual = np.array([0, 0.1, 2]), LEARNER.arm()
    noise = {"noise_along": scales * usual.noise_along, "noise_across": scales * usual.noise_across}
    runs = lab.learn(("divergent", TRIALS), runs=min(lab.runs, 100), **noise)
    fits = int((~runs["rejected"][0]).sum())
    _, little, much = runs["gain_error"].median("run").mean("trial").to_numpy()
    needed = Check("no trial passes the rank gate without noise", f"{fits} passed", fits == 0)
    faster = Check(
        "mean gain error over 50 trials at least 10% lower at 2 than at 0.1 times the noise",
        f"{much:.3f} against {little:.3f}",
        much <= 0.9 * little,
    )
    return Study(
        [
            Claim("Section 4.1", "Without variability there is nothing to learn from", (needed,)),
            Claim("Section 6.3", "More motor variability speeds learning", (faster,)),
        ]
    )


def _savings(
    lab: Laboratory, name: str, values: dict[str, Any]
) -> tuple[xr.DataArray, xr.DataArray]:
    """Return each process's error, as a share of the baseline's, and its adaptation."""
    run = lab.learn((name, TRIALS), ("null", WASHOUT), (name, TRIALS), **values)
    gains = np.array([run[variable] for variable in PROCESSES.values()])
    baseline, optimum = run["initial_gain"].to_numpy(), run["optimal_gain"][0].to_numpy()
    error = gain_norm(gains - optimum) / gain_norm(baseline - optimum)
    return _by_process(error), _by_process(adaptation(gains, baseline, optimum))


def _early_errors(error: xr.DataArray) -> list[float]:
    """Return the mean net error at the start of each exposure."""
    net = error.sel(process="Net")
    return [float(net[start:][:_EARLY].mean()) for start in (0, TRIALS + WASHOUT)]


def _smith() -> xr.DataArray:
    """Return the two-rate model's states after each trial of the same schedule."""
    lengths = (TRIALS, WASHOUT, TRIALS + 1)
    blocks = [{"trials": n, "perturbation": p} for n, p in zip(lengths, (1, 0, 1), strict=True)]
    values = _SMITH | {"motor_noise": 0, "state_noise": 0}
    run = simulate("two-rate", {"blocks": blocks}, parameters=values, trajectories=True)
    slow, fast = (run.arrays[state].to_numpy()[0, 0, 1:] for state in ("slow", "fast"))
    return _by_process(np.array([slow + fast, slow, fast]))


def _by_process(values: np.ndarray) -> xr.DataArray:
    trials = np.arange(1, values.shape[1] + 1)
    return xr.DataArray(values, {"process": list(PROCESSES), "savings_trial": trials})
