"""`motorlearn inspect`."""

from typing import Any

import motorlearn as ml
from motorlearn.cli.data import READING, read_data
from motorlearn.cli.options import DataFiles, taking
from motorlearn.cli.output import OUTPUT, Output, print_summary
from motorlearn.core.progress import note


@taking(OUTPUT, READING)
def inspect(data: DataFiles, **options: Any) -> None:
    """Show what was read, how it was understood, and what looks wrong."""
    output = Output.checked("inspect", options, data) if options["out"] else None
    result = ml.inspect(read_data(data, options))
    if output:
        output.deliver(result)
    else:
        print_summary(result)
        note("Add --out DIR for a report with figures.")
