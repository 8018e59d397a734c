"""The HML model with two more parameters, which follow a real person's paths more closely."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar

from motorlearn.bomi.models.hml import HML
from motorlearn.core.parameters import Parameter

_SUBJECT_1 = {
    "gamma": 0.045,
    "eta": 3.5,
    "mu": 2.0,
    "k_p": 4.2,
    "sigma_u": 0.6,
    "sigma_q": 0.035,
    "bow": 0.8,
    "sigma_e": 2.9,
}
"""Round values among the good fits to subject 1 of Kamboj et al. (2024)."""


class HMLExtended(HML):
    """An `hml` learner whose reaches bow towards the centre, and who is noisier far from the aim.

    For the time t since the delay ended, and the screen's centre c, the inverse model becomes:

        aim             a = g + bow exp(-t / 0.2) (c - g), in place of the target g
        noise           sqrt(sigma_u^2 + sigma_e^2 min(|a - x|^2, 25)), in place of sigma_u

    Both are 0 by default, which is `hml`. Their forms were chosen on one person.
    """

    name: ClassVar[str] = "hml-extended"
    parameters: ClassVar[tuple[Parameter, ...]] = (
        # With sigma_e to explain the noise in flight, what is left at the target can be far less.
        *(replace(p, range=(0.02, 10)) if p.name == "sigma_u" else p for p in HML.parameters),
        Parameter("bow", 0.0, (0, 2), "linear", "", "Early pull of the aim", (0, math.inf)),
        Parameter("sigma_e", 0.0, (0.05, 10), "log", "joint units/s^1.5", "Noise a unit of error"),
    )
    # The bow is timed from the start of a movement, so a fit without the delay would mean nothing.
    tried_without_onset: ClassVar[bool] = False
    examples: ClassVar[Mapping[str, tuple[float, ...]]] = {
        name: (value,) for name, value in _SUBJECT_1.items()
    }
