"""`motorlearn measure`."""

from typing import Any

import motorlearn as ml
from motorlearn.api.families import options_of
from motorlearn.cli.data import READING, read_data
from motorlearn.cli.options import DataFiles, Flags, taking
from motorlearn.cli.output import SAVING, Out, output_of

_MEASURING = Flags(options_of("measure"))


@taking(SAVING, _MEASURING, READING)
def measure(data: DataFiles, out: Out = None, **options: Any) -> None:
    """Measure without a model: raw reaches as trials, and trials as cycles, measures and tests."""
    with output_of("measure", out, options) as output:
        output.deliver(ml.measure(read_data(data, options), **_MEASURING.given(options)))
