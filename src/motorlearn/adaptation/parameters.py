"""The parameters that every trial-by-trial model has, and the scaling of ranges to the data."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from motorlearn.core.parameters import Parameter
from motorlearn.core.space import Space

RESPONSE_UNIT = "response units"
"""A parameter in this unit has its range stretched to the size of the data's responses."""
USUAL_SIZE = 30.0
"""The size of response that declared ranges and defaults are meant for: a usual rotation's."""

NOISE_PARAMETERS = (
    Parameter("bias", 0.0, (-30.0, 30.0), "linear", RESPONSE_UNIT, "Constant added to responses"),
    Parameter("motor_noise", 3.0, (0.003, 100.0), "log", RESPONSE_UNIT, "SD of a response"),
    Parameter("state_noise", 0.5, (0.003, 30.0), "log", RESPONSE_UNIT, "SD of a state's step"),
)
"""The parameters that every model gains, and that least squares does without."""
NOISE = tuple(parameter.name for parameter in NOISE_PARAMETERS)


def scaled_to_responses(space: Space, declared: Sequence[Parameter], size: float) -> Space:
    """Stretch the defaults and ranges in response units, so that degrees and indices fit alike.

    The factor is a power of two, so data of about the usual size keep the declared values.

    Args:
        space: The parameters, with any ranges that the user has set. Those are not stretched.
        declared: The parameters as the model declares them.
        size: The size of a large but ordinary response.
    """
    factor = float(2.0 ** np.round(np.log2(size / USUAL_SIZE)))

    def scaled(parameter: Parameter) -> Parameter:
        if parameter.unit != RESPONSE_UNIT:
            return parameter
        low, high = parameter.range
        ends = (low * factor, high * factor) if parameter in declared else (low, high)
        return replace(parameter, default=parameter.default * factor, range=ends, limits=None)

    return Space(tuple(map(scaled, space.declared)), space.fixed)
