"""`motorlearn inspect`."""

import sys
from typing import Any

import motorlearn as ml
from motorlearn.cli.data import READING, read_data
from motorlearn.cli.options import DataFiles, taking
from motorlearn.cli.output import SAVING, Out, for_the_shell, output_of, print_summary
from motorlearn.cli.terminal import waiting


@taking(SAVING, READING)
def inspect(data: DataFiles, out: Out = None, **options: Any) -> None:
    """Show what was read, how it was understood, and what looks wrong."""
    if out or SAVING.given(options):
        with output_of("inspect", out, options) as output:
            output.deliver(ml.inspect(read_data(data, options)))
    else:
        with waiting("Working..."):
            result = ml.inspect(read_data(data, options))
        print_summary(for_the_shell(result))
        print("Add --out DIR for a report with figures.", file=sys.stderr)
