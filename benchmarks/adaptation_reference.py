"""The two-rate model without motorlearn: synthetic people in NumPy, a likelihood in statsmodels."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from statsmodels.tsa.statespace.mlemodel import MLEModel

LEARNING = ["retention_slow", "retention_fast", "rate_slow", "rate_fast"]
NAMES = [*LEARNING, "bias", "motor_noise", "state_noise"]
# The schedule of Ruttle et al. 2021, with NaN for a clamp, and a group like their participants.
SCHEDULE = np.repeat([0, 30, -30, np.nan], [64, 160, 16, 48])
CENTRE = [*logit([0.998, 0.745 / 0.998, 0.028 / 0.161, 0.161]), *np.log([5.6, 0.94])]
SPREAD = [0.84, 0.59, 0.66, 0.63, 0.21, 0.36]


def natural(z):
    slow, share, part, fast = expit(z[:, :4]).T
    values = (slow, slow * share, fast * part, fast, 0 * slow, *np.exp(z[:, 4:]).T)
    return pd.DataFrame(dict(zip(NAMES, values, strict=True)))


def synthetic(people, seed, schedule=SCHEDULE):
    """Return a long table of synthetic people in two equal groups, and their true parameters."""
    random = np.random.default_rng(seed)
    truth = natural(random.normal(CENTRE, SPREAD, (people, 6)))
    retention, rate = truth[LEARNING[:2]].to_numpy().T, truth[LEARNING[2:]].to_numpy().T
    motor, state = truth[NAMES[5:]].to_numpy().T
    x, responses = np.zeros((2, people)), []
    for r in schedule:
        responses.append(y := x.sum(axis=0) + random.normal(0, motor))
        x = retention * x + rate * np.nan_to_num(r - y) + random.normal(0, state, (2, people))
    person = np.arange(people).repeat(len(schedule))
    table = {
        "participant": person,
        "group": np.take(["A", "B"], person % 2),
        "rotation": np.tile(schedule, people),
        "response": np.transpose(responses).ravel(),
    }
    return pd.DataFrame(table), truth


class TwoRateReference(MLEModel):
    """A missing response leaves its error unknown, so there the loop is closed in the matrices."""

    def __init__(self, responses, perturbation, clamp, dark=False, breaks=False):
        zero = {"initial_state": np.zeros(2), "initial_state_cov": np.zeros((2, 2))}
        super().__init__(responses, k_states=2, initialization="known", **zero)
        self["design"], self["selection"] = np.ones((1, 2)), np.eye(2)
        normal = ~(clamp | dark)
        self.unknown = normal & np.isnan(responses)
        self.known = np.where(dark, 0, perturbation - normal * np.nan_to_num(responses))
        self.breaks = np.broadcast_to(breaks, len(responses))
        self.varies = self.unknown.any() or self.breaks.any()

    def update(self, params, **options):
        params = super().update(params, **options)
        retention, rate, (bias, motor, state) = params[:2], params[2:4], params[4:7]
        self["obs_intercept", 0, 0], self["obs_cov", 0, 0] = bias, motor**2
        self["state_intercept"] = np.outer(rate, self.known - self.unknown * bias)
        transition, noise = np.diag(retention), np.eye(2) * state**2
        if self.varies:
            power = np.where(self.breaks, params[7] if len(params) > 7 else 1, 1)
            transition = np.eye(2)[..., None] * retention[:, None, None] ** power
            transition = transition - rate[:, None, None] * self.unknown
            noise = noise[..., None] + np.outer(rate, rate)[..., None] * motor**2 * self.unknown
        self["transition"], self["state_cov"] = transition, noise
