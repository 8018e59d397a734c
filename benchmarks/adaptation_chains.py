"""Whether the pooled fit of Ruttle et al. (2021) converges, and agrees with a stored run of NUTS.

That run gave the spread between people another prior. So the sampler is held to it under that
prior, and then the move that our own prior causes is shown in posterior standard deviations.
"""

import numpy as np
import pandas as pd
from arviz_stats.base.array import array_stats

import motorlearn as ml
from benchmarks.adaptation_reference import NAMES
from benchmarks.measure import SHARED, show
from motorlearn.adaptation.inference.convergence import converge_pooled
from motorlearn.adaptation.inference.estimates import THINNING_POOLED
from motorlearn.adaptation.inference.pooling import PooledChains
from motorlearn.adaptation.inference.regression import Regression
from motorlearn.adaptation.inference.search import starting_points
from motorlearn.core.parallel import running
from motorlearn.core.seeds import stream

RUTTLE = SHARED / "data/ruttle2021/active_reaches.csv"
QUANTILES = {"q05": 0.05, "q50": 0.5, "q95": 0.95}


class WithTheStoredPrior(PooledChains):
    """The variance between people is scaled inverse chi-squared, with two degrees of freedom."""

    def spread_cost(self, spreads):
        scales = [
            0.7 if axis.parameter.scale == "logit" else 0.15 for axis in self.coordinates.axes
        ]
        return 2 * np.log(spreads) + (scales / spreads) ** 2


def pooled_draws(seed, kind=PooledChains):
    """Return the typical values and spreads of a `keep_wild` fit, as (chain, draw, parameter)."""
    likelihood = ml.TwoRate().likelihood(ml.read(RUTTLE))
    coordinates = likelihood.coordinates
    group = Regression.of_groups(np.zeros(len(likelihood), dtype=int), coordinates)
    with running(workers=1):
        chains = kind(likelihood, starting_points(likelihood, seed), group, stream(seed, "pooled"))
        chains.run(THINNING_POOLED)
        converge_pooled(chains)
    order = [coordinates.parameter_names.index(name) for name in NAMES]
    typical = coordinates.unbounded_to_values(chains.draws.coefficients)
    return [draws[0].swapaxes(0, 1)[..., order] for draws in (typical, chains.draws.spreads)]


def summarised(runs):
    """Return some runs' mean quantiles and their Monte Carlo errors, as (parameter, quantile)."""
    quantiles = pd.DataFrame(index=NAMES)
    errors = pd.DataFrame(index=NAMES)
    runs = [np.moveaxis(run, -1, 0) for run in runs]
    for name, share in QUANTILES.items():
        quantiles[name] = np.mean([np.quantile(run, share, axis=(1, 2)) for run in runs], axis=0)
        each = [array_stats.mcse(run, method="quantile", prob=share) for run in runs]
        errors[name] = np.linalg.norm(each, axis=0) / len(runs)
    return quantiles, errors


def show_convergence(seeds):
    data = ml.read(RUTTLE)
    rows = pd.concat([ml.fit(data, seed=seed).parameters.assign(seed=seed) for seed in seeds])
    groups = rows[rows.level == "group"].groupby("seed")
    people = rows[rows.level == "participant"].groupby("seed")
    r_hat = groups.r_hat.max()
    ess = groups.ess.min()
    converged = (r_hat <= 1.01) & (ess >= 400) & (people.r_hat.max() <= 1.05)
    show("Seeds that meet the diagnostics", f"{converged.sum()} of {len(seeds)}", "all")
    show("The group's worst R-hat", f"{r_hat.min():.3f} to {r_hat.max():.3f}", "<= 1.01")
    show("The group's least ESS", f"{ess.min():.0f} to {ess.max():.0f}", ">= 400")
    show("People's worst R-hat", f"{rows.r_hat[rows.level == 'participant'].max():.3f}", "<= 1.05")


def show_agreement(seeds):
    stored = pd.read_csv(SHARED / "oracles/adaptation/ruttle2021_nuts.csv", index_col="parameter")
    stored = stored.query("quantity == 'mean' and scale == 'natural'").loc[NAMES]
    their_errors = stored[[f"mcse_{name}" for name in QUANTILES]].to_numpy()

    def gaps(runs):
        quantiles, errors = summarised(runs)
        return (quantiles - stored[list(QUANTILES)]) / np.hypot(errors, their_errors)

    runs = {
        prior: [pooled_draws(seed, kind)[0] for seed in seeds]
        for prior, kind in (("its prior", WithTheStoredPrior), ("our prior", PooledChains))
    }
    for prior, own in runs.items():
        each = [gaps([run]).abs().max(axis=None) for run in own]
        measured = f"{min(each):.1f} to {max(each):.1f} MCSE"
        show(f"Largest gap from the stored run in one fit, with {prior}", measured, "< 4")
        together = gaps(own).abs().max(axis=None)
        show(f"The same in {len(seeds)} fits together", f"{together:.1f} MCSE")
    before, after = (summarised(own)[0] for own in runs.values())
    print("What our prior moves, in posterior standard deviations:")
    print((after - before).div(stored.posterior_sd, axis=0).round(2))


if __name__ == "__main__":
    show_convergence(range(20))
    show_agreement(range(6))
