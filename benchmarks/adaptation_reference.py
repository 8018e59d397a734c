"""The two-rate model without motorlearn: synthetic people in NumPy, a likelihood in statsmodels."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from statsmodels.tsa.statespace.mlemodel import MLEModel

RETENTIONS = ["retention_slow", "retention_fast"]
RATES = ["rate_slow", "rate_fast"]
LEARNING = [*RETENTIONS, *RATES]
NAMES = [*LEARNING, "bias", "motor_noise", "state_noise"]
WILD_SHARE = 0.02

# The schedule of Ruttle et al. 2021, with NaN for a clamp.
SCHEDULE = np.repeat([0, 30, -30, np.nan], [64, 160, 16, 48])
# A group like their participants, on the scale that `parameter_values` takes.
CENTRE = [*logit([0.998, 0.745 / 0.998, 0.028 / 0.161, 0.161]), *np.log([5.6, 0.94])]
SPREAD = [0.84, 0.59, 0.66, 0.63, 0.21, 0.36]


def parameter_values(unbounded):
    """Turn rows of four logits and two logarithms into a table of parameters, in their order.

    The fast retention is given as a share of the slow one, and the slow rate of the fast one.
    """
    retention_slow, retention_share, rate_share, rate_fast = expit(unbounded[:, :4]).T
    motor_noise, state_noise = np.exp(unbounded[:, 4:]).T
    return pd.DataFrame(
        {
            "retention_slow": retention_slow,
            "retention_fast": retention_slow * retention_share,
            "rate_slow": rate_fast * rate_share,
            "rate_fast": rate_fast,
            "bias": 0.0,
            "motor_noise": motor_noise,
            "state_noise": state_noise,
        }
    )


def draw_people(count, random):
    """Return the parameters of people from the group."""
    return parameter_values(random.normal(CENTRE, SPREAD, (count, len(CENTRE))))


def responses(people, schedule, random):
    """Simulate a table of people's parameters, with one rate or two, as (person, trial)."""
    retention = people.filter(regex="^retention").to_numpy().T
    rate = people.filter(regex="^rate").to_numpy().T
    motor_noise = people["motor_noise"].to_numpy()
    state_noise = people["state_noise"].to_numpy()
    states = np.zeros_like(rate)
    trials = []
    for rotation in schedule:
        response = states.sum(axis=0) + random.normal(0, motor_noise)
        trials.append(response)
        error = np.nan_to_num(rotation - response)
        states = retention * states + rate * error + random.normal(0, state_noise, states.shape)
    return np.transpose(trials)


def synthetic(people, seed, schedule=SCHEDULE):
    """Return a long table of synthetic people in two equal groups, and their true parameters."""
    random = np.random.default_rng(seed)
    truth = draw_people(people, random)
    person = np.arange(people).repeat(len(schedule))
    table = {
        "participant": person,
        "group": np.take(["A", "B"], person % 2),
        "rotation": np.tile(schedule, people),
        "response": responses(truth, schedule, random).ravel(),
    }
    return pd.DataFrame(table), truth


def with_wild_trials(table, random):
    """Return the table with `WILD_SHARE` of its reaches sent in any direction at all."""
    is_wild = random.random(len(table)) < WILD_SHARE
    directions = random.uniform(-180, 180, len(table))
    return table.assign(response=table.response.mask(is_wild, directions))


class TwoRateReference(MLEModel):
    """One person's likelihood. Its parameters are `NAMES` and, if there are breaks, their length.

    A recorded response makes its error a known input. A missing one leaves the error unknown, so
    there the loop is closed in the matrices.
    """

    def __init__(self, responses, perturbation, clamp, dark=False, breaks=False):
        super().__init__(
            responses,
            k_states=2,
            initialization="known",
            initial_state=np.zeros(2),
            initial_state_cov=np.zeros((2, 2)),
        )
        self["design"] = np.ones((1, 2))
        self["selection"] = np.eye(2)
        normal = ~(clamp | dark)
        self.error_is_unknown = normal & np.isnan(responses)
        self.known_error = np.where(dark, 0, perturbation - normal * np.nan_to_num(responses))
        self.breaks = np.broadcast_to(breaks, len(responses))
        self.varies_by_trial = self.error_is_unknown.any() or self.breaks.any()

    def update(self, params, **options):
        params = super().update(params, **options)
        retention, rate, (bias, motor_noise, state_noise), break_length = np.split(
            params, [2, 4, 7]
        )
        unknown = self.error_is_unknown
        self["obs_intercept", 0, 0] = bias
        self["obs_cov", 0, 0] = motor_noise**2
        self["state_intercept"] = np.outer(rate, self.known_error - unknown * bias)
        transition = np.diag(retention)
        noise = np.eye(2) * state_noise**2
        if self.varies_by_trial:  # The matrices then have the trials as a last dimension.
            power = np.where(self.breaks, break_length if len(break_length) else 1, 1)
            transition = np.eye(2)[..., None] * retention[:, None, None] ** power
            transition = transition - rate[:, None, None] * unknown
            noise = noise[..., None] + np.outer(rate, rate)[..., None] * motor_noise**2 * unknown
        self["transition"] = transition
        self["state_cov"] = noise
