"""How a fit was made, as a paragraph for a paper."""

from collections.abc import Iterator

from motorlearn.adaptation.as_read import sample_in_words
from motorlearn.adaptation.compiler.printing import written_out
from motorlearn.adaptation.inference.averages import RESAMPLES
from motorlearn.adaptation.inference.convergence import Convergence
from motorlearn.adaptation.inference.estimates import Estimates, Fitted
from motorlearn.adaptation.inference.plan import Plan
from motorlearn.adaptation.inference.pooling import LOG_SPREAD_SD, SPREAD_MEDIANS
from motorlearn.adaptation.inference.sampler import CHAINS, FEWEST_DRAWS, WARM_UP
from motorlearn.adaptation.likelihood.coordinates import PRIOR_SD
from motorlearn.adaptation.likelihood.interface import Likelihood
from motorlearn.adaptation.wild import outliers_in_words
from motorlearn.analysis.convergence import rounded_up
from motorlearn.core.arrays import Booleans
from motorlearn.core.intervals import percent
from motorlearn.core.words import listed

_PRIOR = (
    f"a normal prior (SD {PRIOR_SD:g}) about each default, on the logit of the parameter's place "
    "in its range"
)


def fit_methods(plan: Plan, fitted: Fitted, aside: Booleans) -> str:
    """Return a paragraph for a paper. `aside` marks the wild trials that were left out."""
    sentences = [
        f"The {plan.model.name} model was fitted with motorlearn.",
        sample_in_words(plan.data),
        outliers_in_words(plan.data, aside),
        _equations_in_words(plan),
        *_ranges_in_words(fitted.likelihood),
    ]
    if fitted.likelihood.least_squares:
        sentences.append(
            "The squared error of the noise-free curve was minimised from many starts, with "
            "errors taken from the model's own output and missing responses skipped."
        )
    else:
        sentences.append(
            "Motor noise on each response and state noise on each state were normal. A Kalman "
            "filter, linearised about its estimate, gave the likelihood of each response from the "
            "earlier ones."
        )
    sentences.append(_how_intervals_were_found(plan.manner))
    if fitted.estimates.convergence is not None:
        sentences.append(_how_chains_were_run(fitted.estimates))
        sentences.append(_how_far_chains_converged(fitted.estimates.convergence))
    if fitted.design.differ:
        sentences.append(
            f"Only {listed(fitted.design.differ)} differed between conditions; states carried over "
            "from one to the next, and differences are paired."
        )
    return " ".join([*sentences, f"All intervals are {percent(plan.options['level'])}."])


def _equations_in_words(plan: Plan) -> str:
    """Write out what the model's code computes. Breaks are left out if the data have none."""
    written = written_out(plan.model.equations_for(plan.data.table))
    if written is None:
        return "The model's equations are too long to give here, and are those of its code."
    response, updates = written
    if not plan.is_least_squares:
        response += " + bias + motor noise"
    return (
        f"On each trial, response = {response}; {'; '.join(updates)}. The error was the "
        "perturbation minus the response with normal feedback, the clamped error in a clamp, and 0 "
        "without feedback."
    )


def _ranges_in_words(likelihood: Likelihood) -> Iterator[str]:
    """Give the bounds that were searched, after any scaling to the data, and the fixed values."""
    space = likelihood.coordinates.space
    used = [parameter for parameter in space.declared if parameter.name not in likelihood.unused]
    bounds = [
        f"{p.name} from {p.range[0]:g} to {p.range[1]:g}"
        + (f" (and at most {p.at_most})" if p.at_most else "")
        for p in used
        if p.name not in space.fixed
    ]
    fixed = [f"{p.name} at {space.fixed[p.name]:g}" for p in used if p.name in space.fixed]
    if bounds:
        yield f"The bounds were {listed(bounds, len(bounds))}."
    if fixed:
        yield f"We fixed {listed(fixed, len(fixed))}."


def _how_chains_were_run(estimates: Estimates) -> str:
    draws = f"at least {CHAINS * FEWEST_DRAWS:,} draws a person"
    if estimates.population is not None:
        draws = f"{estimates.group_draws.shape[1]:,} draws"
    return (
        f"The posterior was sampled with {CHAINS} Markov chains. After {sum(WARM_UP)} sweeps of "
        f"warm-up, and thinning, {draws} were kept."
    )


def _how_intervals_were_found(manner: str) -> str:
    if manner == "pooled":
        return (
            "People's parameters were drawn from a normal distribution for each group. Its mean "
            f"had {_PRIOR}. Its standard deviation, which was also the group's own, had a "
            f"log-normal prior (median {SPREAD_MEDIANS['logit']:g} for rates and retentions and "
            f"{SPREAD_MEDIANS['log']:g} otherwise; SD of the logarithm {LOG_SPREAD_SD:g}). "
            "People's estimates are posterior means, which are pulled towards their group's. A "
            "group's are posterior medians for its typical person, whose logits are the group's "
            "mean logits."
        )
    if manner in ("mean", "median"):
        return (
            f"The data were the {manner} curves of people with the same schedule, mirrored where "
            f"the perturbation was. Intervals come from {RESAMPLES} resamples of people."
        )
    posterior = "the posterior"
    if manner == "least-squares":
        posterior += " of the same model with motor and state noise"
    return (
        f"Each person's estimate is their best fit. Their intervals come from {posterior}, under "
        f"{_PRIOR}, and were extended to hold the best fit. A group's values are means, with a "
        "bootstrap over people."
    )


def _how_far_chains_converged(convergence: Convergence) -> str:
    reached = f"at most {rounded_up(convergence.people.r_hat.max())} for people"
    if convergence.groups is not None:
        headline = [convergence.groups, *convergence.differences.values()]
        r_hat = max(diagnostics.r_hat.max() for diagnostics in headline)
        ess = min(diagnostics.ess.min() for diagnostics in headline)
        which = "groups and differences" if convergence.differences else "groups"
        reached += (
            f" and {rounded_up(r_hat)} for {which}, whose bulk and tail effective sample sizes "
            f"were at least {int(ess)}"
        )
    return (
        "The chains' rank-normalised R-hat (Vehtari et al. 2021, Bayesian Analysis 16:667) was "
        f"{reached}."
    )
