from typing import Annotated

from typing_extensions import TypedDict

from motorlearn.analysis import options as common
from motorlearn.core.options import Option


class ReadOptions(TypedDict, total=False):
    slowest: Annotated[float, Option(default=5.0, within=(0, 100))]
    """Leave out the reactions that took longer than this."""


class FitOptions(common.FitOptions, total=False):
    warm_up: Annotated[int, Option(default=0, within=(0, 10))]
    """How many of the first trials to pass over."""
