"""The search, the samplers and the scoring, on a likelihood that has nothing to do with the filter.

It has two outputs, and its optimum and posterior are known in closed form.
"""

from itertools import product
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import multivariate_normal, norm

import motorlearn as ml
from motorlearn.adaptation.inference.design import Design
from motorlearn.adaptation.inference.pooling import LOG_SPREAD_SD, SPREAD_MEDIANS, PooledChains
from motorlearn.adaptation.inference.regression import Regression
from motorlearn.adaptation.inference.sampler import Chains
from motorlearn.adaptation.inference.scoring import score
from motorlearn.adaptation.inference.search import best_fit, starting_points
from motorlearn.adaptation.inference.terms import regression_of
from motorlearn.adaptation.likelihood.coordinates import PRIOR_SD, Coordinates
from motorlearn.adaptation.likelihood.interface import EVERY_UNIT, Likelihood, Predictions
from motorlearn.adaptation.trials import Trials
from motorlearn.core.space import Space
from tests.adaptation.differences import by_finite_differences

PEOPLE = 6
TRIALS = 10
NOISE = np.array([[1.0, 1.2], [1.2, 4.0]])  # The covariance of one trial's two outputs.
NOISE_OF_A_MEAN = NOISE / TRIALS
PRIOR = PRIOR_SD**2 * np.eye(2)  # About 0, which is the logit of both defaults.


class TwoMeans(Likelihood):
    """Two correlated normal outputs, whose means are the two axes of the unbounded scale."""

    derivatives = by_finite_differences

    def means(self, cube):
        return self.coordinates.cube_to_unbounded(cube)

    def cost(self, cube, units=EVERY_UNIT):
        responses = self.responses.reshape(len(self), 1, TRIALS, 2)[units]
        return -np.nansum(log_density(responses - self.means(cube)[:, :, None]), axis=-1)

    def noise_free_curve(self, cube):
        return self.means(cube).repeat(TRIALS, axis=0)

    def predict(self, cube):
        mean = self.noise_free_curve(cube)
        return Predictions(mean, log_density(self.responses - mean), states={})


def log_density(residuals):
    squares = (residuals @ np.linalg.inv(NOISE) * residuals).sum(axis=-1)
    return -0.5 * (squares + np.log(np.linalg.det(2 * np.pi * NOISE)))


def synthetic(kind):
    """Return a likelihood of synthetic people, and their mean responses (person, output)."""
    random = np.random.default_rng(0)
    people = random.normal([1, -1], 0.7, (PEOPLE, 1, 2))
    responses = people + random.multivariate_normal([0, 0], NOISE, (PEOPLE, TRIALS))
    parameters = [ml.Parameter(name, 0.5, (0, 1), "logit") for name in ("aim", "drift")]
    first_rows = TRIALS * np.arange(PEOPLE)
    likelihood = kind(
        coordinates=Coordinates(Space.of(parameters)),
        schedule=np.empty((PEOPLE * TRIALS, 0)),
        responses=responses.reshape(-1, 2),
        stretches=np.column_stack([first_rows, first_rows + TRIALS]),
    )
    return likelihood, responses.mean(axis=1)


def assert_standard_normal(draws, mean, covariance):
    """Check draws (..., axis) against a distribution's first two moments."""
    scores = (draws - mean).reshape(-1, 2) @ np.linalg.inv(np.linalg.cholesky(covariance)).T
    # Four standard errors of as many independent draws, since a chain's are worth somewhat fewer.
    error = 4 / np.sqrt(len(scores))
    np.testing.assert_allclose(scores.mean(axis=0), 0, atol=error)
    np.testing.assert_allclose(np.cov(scores.T), np.eye(2), atol=np.sqrt(2) * error)


def test_the_search_finds_each_persons_mean():
    likelihood, means = synthetic(TwoMeans)
    np.testing.assert_allclose(best_fit(likelihood, seed=0).best, expit(means), atol=1e-5)


def test_the_search_goes_round_a_region_where_the_model_fails():
    class Failing(TwoMeans):
        def cost(self, cube, units=EVERY_UNIT):
            return np.where(cube[..., 0] < 0.02, np.inf, super().cost(cube, units))

    likelihood, means = synthetic(Failing)
    beside_it = likelihood.derivatives(np.full((PEOPLE, 1, 2), 0.02))
    assert np.isinf(beside_it.cost).all()
    assert not beside_it.gradient.any()
    np.testing.assert_allclose(best_fit(likelihood, seed=0).best, expit(means), atol=1e-5)


def test_people_alone_have_the_conjugate_posterior():
    likelihood, means = synthetic(TwoMeans)
    chains = Chains(likelihood, starting_points(likelihood, 0), np.random.default_rng(1))
    chains.run(thinning=3)
    draws = chains.draws.people
    precision = np.linalg.inv(NOISE_OF_A_MEAN)
    covariance = np.linalg.inv(precision + np.linalg.inv(PRIOR))
    assert_standard_normal(draws, (means @ precision @ covariance)[:, None, None], covariance)


class WithoutGibbs(PooledChains):
    """Once warm, these leave the groups to the joint move, so that no exact draw hides a fault."""

    def sweep(self, *, tuning):
        if tuning:
            return super().sweep(tuning=tuning)
        placement = self.placement(self.coefficients, self.spreads)
        self.move_people(placement, tuning=tuning)
        self.axis_chances[:] = 1
        return self.move_population(placement, tuning=tuning)


@pytest.mark.parametrize(("kind", "thinning"), [(PooledChains, 4), (WithoutGibbs, 12)])
def test_each_pooled_group_has_the_posterior_that_quadrature_gives(kind, thinning):
    likelihood, means = synthetic(TwoMeans)
    groups = np.array([0, 1, 0, 0, 1, 0])
    regression = Regression.of_groups(groups, likelihood.coordinates)
    chains = kind(likelihood, starting_points(likelihood, 0), regression, np.random.default_rng(1))
    chains.run(thinning)
    for group in (0, 1):
        draws = chains.draws
        assert_pooled_posterior(
            draws.coefficients[group], draws.spreads[group], means[groups == group]
        )


def assert_pooled_posterior(drawn_means, drawn_spreads, means):
    people = len(means)
    # Given the two spreads all is normal, so only they need a grid.
    spreads = np.array(list(product(np.geomspace(0.02, 12, 20), repeat=2)))
    weights = norm.pdf(np.log(spreads / SPREAD_MEDIANS["logit"]), 0, LOG_SPREAD_SD).prod(axis=1)
    centres = np.empty((len(spreads), 2))
    covariances = np.empty((len(spreads), 2, 2))
    for index, spread in enumerate(spreads):
        between = NOISE_OF_A_MEAN + np.diag(spread**2)
        joint = np.kron(np.eye(people), between) + np.kron(np.ones((people, people)), PRIOR)
        weights[index] *= multivariate_normal(cov=joint).pdf(means.ravel())
        covariances[index] = np.linalg.inv(people * np.linalg.inv(between) + np.linalg.inv(PRIOR))
        centres[index] = covariances[index] @ np.linalg.solve(between, means.sum(axis=0))

    def moments(values):
        return np.average(values, 0, weights), np.cov(values.T, aweights=weights, ddof=0)

    centre, between_centres = moments(centres)
    covariance = between_centres + np.average(covariances, 0, weights)
    assert_standard_normal(drawn_means, centre, covariance)
    assert_standard_normal(np.log(drawn_spreads), *moments(np.log(spreads)))


@pytest.mark.parametrize(("kind", "thinning"), [(PooledChains, 4), (WithoutGibbs, 24)])
def test_a_formula_has_the_posterior_that_quadrature_gives(kind, thinning):
    likelihood, means = synthetic(TwoMeans)
    groups = np.array([0, 1, 0, 0, 1, 1])
    ages = np.array([20.0, 35, 41, 58, 66, 80])
    terms = {"aim": ((), ("group",), ("age",))}
    design = Design(groups, {"group": ("A", "B")}, covariates={"age": ages}, terms=terms)
    regression = regression_of(design, likelihood.coordinates)
    chains = kind(likelihood, starting_points(likelihood, 0), regression, np.random.default_rng(1))
    chains.run(thinning)

    # By hand: the aim's intercept, B - A and slope a year, and then the drift's intercept.
    matrix = np.zeros((PEOPLE, 2, 4))
    matrix[:, 0, :3] = np.column_stack([np.ones(PEOPLE), groups - 0.5, ages - ages.mean()])
    matrix[:, 1, 3] = 1
    matrix = matrix.reshape(-1, 4)
    prior = np.diag([PRIOR_SD, 2, 1 / ages.std(ddof=1), PRIOR_SD]) ** 2
    scores = np.array(list(product(np.linspace(-3.6, 3.6, 9), repeat=4)))
    log_spreads = (np.log(SPREAD_MEDIANS["logit"]) + LOG_SPREAD_SD * scores).reshape(-1, 2, 2)
    between = np.exp(2 * log_spreads[:, groups]).reshape(len(scores), 1, -1) * np.eye(2 * PEOPLE)
    joint = between + np.kron(np.eye(PEOPLE), NOISE_OF_A_MEAN) + matrix @ prior @ matrix.T
    inverse = np.linalg.inv(joint)
    squares = inverse @ means.ravel() @ means.ravel() + (scores**2).sum(axis=1)
    weights = np.exp(-squares / 2) / np.sqrt(np.linalg.det(joint))
    gains = prior @ matrix.T @ inverse
    centres = (gains @ means.ravel())[:, 1:3]
    covariance = np.average(prior - gains @ matrix @ prior, 0, weights)[1:3, 1:3]
    covariance += np.cov(centres.T, aweights=weights, ddof=0)

    reported = chains.draws.coefficients[0] @ regression.reported
    assert_standard_normal(reported[..., 1:], np.average(centres, 0, weights), covariance)
    for drawn, own in zip(chains.draws.spreads, log_spreads.swapaxes(0, 1), strict=True):
        moments = np.average(own, 0, weights), np.cov(own.T, aweights=weights, ddof=0)
        assert_standard_normal(np.log(drawn), *moments)


def test_scoring_uses_both_outputs():
    likelihood, means = synthetic(TwoMeans)
    people = pd.Categorical(np.arange(PEOPLE).repeat(TRIALS))
    data = Trials(pd.DataFrame({"participant": people}))
    model = SimpleNamespace(label="two means", likelihood=lambda data: likelihood)
    [scored] = score(data, [model], np.zeros(likelihood.rows, dtype=bool), seed=0)

    responses = likelihood.responses.reshape(PEOPLE, TRIALS, 2)
    fitted = multivariate_normal(cov=NOISE).logpdf(responses - means[:, None]).sum(axis=1)
    assert scored.aic == pytest.approx(2 * 2 - 2 * fitted)
    assert scored.held_out.mean.shape == (PEOPLE * TRIALS, 2)
    # Each response is a block, predicted by the mean outside its fold. The first is in none.
    trials = np.arange(TRIALS)
    others = [responses[:, (trials % 5 != n % 5) | (trials == 0)].mean(axis=1) for n in trials[1:]]
    held_out = multivariate_normal(cov=NOISE).logpdf(responses[:, 1:] - np.stack(others, axis=1))
    assert scored.held_out_by_block.sum(axis=1) == pytest.approx(held_out.sum(axis=1), rel=1e-3)
