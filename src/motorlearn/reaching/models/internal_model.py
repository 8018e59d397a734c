"""The model-based rival of `adp`: a learner that estimates the field, and plans for that."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from numpy.polynomial import chebyshev

from motorlearn.core.arrays import Booleans, Floats, Integers
from motorlearn.core.compiled import kernel
from motorlearn.core.parameters import Parameter
from motorlearn.reaching.fields import Fields
from motorlearn.reaching.kernels.riccati import optimal_gains
from motorlearn.reaching.model import Changes
from motorlearn.reaching.path_model import PathModel, arms_of, costs_of
from motorlearn.reaching.protocol import ReachingProtocol

_NODES_A_SIGN = 8
"""Gains are interpolated between so many solutions on each side of no field, to about 0.1%."""
_CHANNEL_RUN = 5
"""So many channel trials in a row, after a field, show how much is forgotten. It is a judgement."""


class InternalModel(PathModel):
    """A reaching arm whose controller is optimal for its running estimate of the field.

    The estimate z starts at no field. After each trial, z <- retention z + rate (field - z), with
    no error in the channel.
    """

    name: ClassVar[str] = "internal-model"
    parameters: ClassVar[tuple[Parameter, ...]] = (
        Parameter(
            "rate", 0.1, (0.002, 0.7), "log", "", "share of an error that is learned", (0, 1)
        ),
        Parameter("retention", 1, (0.8, 1), "linear", "", "share that is kept a trial", (0, 1)),
    )
    usual: ClassVar[Mapping[str, tuple[float, float]]] = {**PathModel.usual, "rate": (0.03, 0.3)}
    noise_free_rule: ClassVar[str] = (
        "K was the Riccati gain for an estimate z of the field, which began at no field and, after "
        "each trial, z <- retention z + rate (field − z), with no error in the channel."
    )
    how_it_learns: ClassVar[str] = f"The feedback gain {noise_free_rule}"

    def gains(self, values: Mapping[str, Floats], fields: Fields, trials: Integers) -> Floats:
        """Return the gains with which some trials begin. See `PathModel.gains`."""
        forces = fields.force.reshape(len(fields), -1)
        largest = forces[np.abs(forces).sum(axis=1).argmax()]
        shares = forces @ largest / (largest @ largest or 1)
        if not np.allclose(np.outer(shares, largest), forces):
            return _optimal(values, _estimates(values, forces, fields)[:, trials])
        # All fields are multiples of one, so the gain is a smooth function of a single number.
        estimates = _estimates(values, shares[:, None], fields)[:, trials, 0]
        low = min(shares.min(), 0)
        nodes = chebyshev.chebpts2(1 + _NODES_A_SIGN * (2 if low else 1))
        at_nodes = np.outer(low + (1 - low) * (nodes + 1) / 2, largest)
        solved = _optimal(values, np.tile(at_nodes, (len(estimates), 1, 1)))
        weights = chebyshev.chebvander(2 * (estimates - low) / (1 - low) - 1, len(nodes) - 1)
        weights = weights @ np.linalg.inv(chebyshev.chebvander(nodes, len(nodes) - 1))
        gains: Floats = weights @ solved.reshape(len(estimates), len(nodes), -1)
        return gains.reshape(*estimates.shape, 2, -1)

    def learner(self, protocol: ReachingProtocol, values: Changes = None) -> Floats:
        """Return the exact gain before each trial, and after the last."""
        one_set = {name: np.array([value]) for name, value in self.with_defaults(values).items()}
        fields = protocol.fields()
        first = (
            protocol.field_scale * protocol.adapted_to.force.ravel() if protocol.adapted_to else 0
        )
        estimates = _estimates(one_set, fields.force.reshape(len(fields), -1), fields, first)
        return np.asarray(_optimal(one_set, estimates)[0])

    def held_in(self, fields: Fields) -> tuple[str, ...]:
        """Hold the retention, unless a run of channel trials follows a field."""
        after_a_field = fields.channel & np.logical_or.accumulate(fields.force.any(axis=(1, 2)))
        in_a_row = np.convolve(after_a_field, np.ones(_CHANNEL_RUN)).max()
        return () if in_a_row == _CHANNEL_RUN else ("retention",)


def _estimates(
    values: Mapping[str, Floats], signal: Floats, fields: Fields, first: Floats | float = 0
) -> Floats:
    """Return z before each trial and after the last, as (set, trial, entry of the signal)."""
    estimates = np.empty((len(values["rate"]), len(fields) + 1, signal.shape[1]))
    estimates[:, 0] = first
    schedule = (signal.copy(), fields.channel.copy(), fields.learning.copy())
    _follow(values["rate"].copy(), values["retention"].copy(), *schedule, estimates)
    return estimates


@kernel
def _follow(
    rates: Floats,
    retentions: Floats,
    signal: Floats,
    channel: Booleans,
    learning: Booleans,
    z: Floats,
) -> None:
    for one in range(len(z)):
        for trial in range(len(signal)):
            retention = retentions[one] if learning[trial] else 1.0
            rate = rates[one] if learning[trial] and not channel[trial] else 0.0
            for entry in range(signal.shape[1]):
                before = z[one, trial, entry]
                z[one, trial + 1, entry] = retention * before + rate * (
                    signal[trial, entry] - before
                )


def _optimal(values: Mapping[str, Floats], estimates: Floats) -> Floats:
    """Return each set's optimal gain for each of its estimates (set, estimate, 8)."""
    forces = np.ascontiguousarray(estimates).reshape(*estimates.shape[:2], 2, 4)
    gains = np.empty((*estimates.shape[:2], 2, 6))
    optimal_gains(arms_of(values), costs_of(values), forces, gains)
    return gains
