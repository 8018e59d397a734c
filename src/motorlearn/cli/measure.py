"""`motorlearn measure`."""

import sys
from typing import Any

import motorlearn as ml
from motorlearn.api.families import options_of
from motorlearn.cli.data import READING, read_data
from motorlearn.cli.options import DataFiles, Flags, taking
from motorlearn.cli.output import SAVING, Out, output_of

_MEASURING = Flags(options_of("measure"))


@taking(SAVING, _MEASURING, READING)
def measure(data: DataFiles, out: Out = None, **options: Any) -> None:
    """Turn raw reaches into trials, and trials into curves and statistics, with no model."""
    with output_of("measure", out, options) as output:
        result = ml.measure(read_data(data, options), **_MEASURING.given(options))
        output.deliver(result)
        if result.data is not None and "tests" not in result.tables:
            print(f"For curves and tests: motorlearn measure {output.folder}", file=sys.stderr)
