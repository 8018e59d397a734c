"""Whether a file holds raw reaches."""

from collections.abc import Mapping

from motorlearn.analysis.family import Recognition
from motorlearn.analysis.measured import MEASURED_AS
from motorlearn.core.options import declarations
from motorlearn.io.lists import holds_lists
from motorlearn.io.rows.keys import key_columns
from motorlearn.io.sources import Source
from motorlearn.reaching.options import PathOptions
from motorlearn.reaching.reading.columns import recognised


def recognise(source: Source, options: Mapping[str, object]) -> Recognition:
    """Be sure of samples that have a perturbation or a field, or come with an option of ours."""
    names = source.column_names
    if MEASURED_AS in names or source.is_folder or source.suffix == ".nc":
        return Recognition.NO
    if options.keys() & declarations(PathOptions).keys():
        return Recognition.YES
    if not _holds_samples(source):
        return Recognition.NO
    has_schedule = recognised(names, "perturbation") or recognised(names, "field")
    return Recognition.YES if has_schedule else Recognition.LIKELY


def _holds_samples(source: Source) -> bool:
    """Tell samples from a table of trials that has each reach's end point and duration."""
    head = source.head.loc[:, ~source.head.columns.duplicated()]
    x = recognised(head.columns, "x")
    if not x or not recognised(head.columns, "y"):
        return False
    if holds_lists(head[x[0]]):  # Unless each list is of one person's trials.
        return not any(holds_lists(head[name]) for name in recognised(head.columns, "hand_angle"))
    if source.has_a_row_a_trial or not recognised(head.columns, "time"):
        return False
    return bool(key_columns(head, "trial")) or not recognised(head.columns, "hand_angle")
