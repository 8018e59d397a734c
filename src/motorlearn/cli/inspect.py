"""`motorlearn inspect`."""

import sys
from typing import Any

import motorlearn as ml
from motorlearn.cli.data import READING, read_data
from motorlearn.cli.options import DataFiles, taking
from motorlearn.cli.output import SAVING, Out, Output, for_the_shell, print_summary


@taking(SAVING, READING)
def inspect(data: DataFiles, out: Out = None, **options: Any) -> None:
    """Show what was read, how it was understood, and what looks wrong."""
    output = Output("inspect", out, options, data) if out else None
    result = ml.inspect(read_data(data, options))
    if output:
        output.deliver(result)
    else:
        print_summary(for_the_shell(result))
        print("Add --out DIR for a report with figures.", file=sys.stderr)
