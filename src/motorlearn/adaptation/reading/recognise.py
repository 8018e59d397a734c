"""Whether a file is a table of trials."""

from collections.abc import Mapping

from motorlearn.analysis.family import Recognition
from motorlearn.io.sources import Source


def recognise(source: Source, options: Mapping[str, object]) -> Recognition:
    """Take whatever no other family is sure of, since labs' tables of trials have every shape."""
    return Recognition.POSSIBLY
