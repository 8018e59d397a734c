"""`motorlearn demo`."""

from typing import Any

from motorlearn.analysis.options import RunOptions
from motorlearn.cli.options import Flags, taking
from motorlearn.cli.output import SAVING, Out, output_of
from motorlearn.core.options import declarations

_RUNNING = Flags(declarations(RunOptions).values())


@taking(SAVING, _RUNNING)
def demo(out: Out = None, **options: Any) -> None:
    """Simulate a participant, fit them, and write the report."""
    from motorlearn.api.demo import demo

    with output_of("demo", out, options) as output:
        output.deliver(demo(**_RUNNING.given(options)))
