"""`motorlearn demo`."""

from typing import Any

from motorlearn.cli.options import RUNNING, given, taking
from motorlearn.cli.output import OUTPUT, Output


@taking(OUTPUT, RUNNING)
def demo(**options: Any) -> None:
    """Simulate a participant, fit them, and write the report."""
    from motorlearn.api.demo import demo

    output = Output.checked("demo", options)
    output.deliver(demo(**given(options, RUNNING)))
