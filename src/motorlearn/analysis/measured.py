"""A table of trials that one family measured, and that another reads.

It travels as a plain table, in memory or as a file, so it has to say by itself what it holds.
"""

from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

HAND_ANGLE = "hand_angle"
TIMES = ("reaction_time", "movement_time")
ADAPTATION_INDEX = "adaptation_index"
IN_A_FIELD = (
    *(ADAPTATION_INDEX, "channel_force", "peak_velocity", "lateral_deviation"),
    *("deviation_at_peak_velocity", "onset", "perturbation", "feedback"),
)
"""The further columns of reaches in force fields. The last two are a trial model's schedule."""
MEASURED_AS = "measured_as"
"""A column of text that says how hand angles were found. It begins with `FROM_THE_TARGET`."""
FROM_THE_TARGET = "degrees from the target"


class Measured(NamedTuple):
    """What a family hands on.

    Attributes:
        table: One row a trial.
        options: The reading options that the table needs.
        reading: How it was read and measured, by topic.
        cautions: What looked wrong on the way.
        methods: The sentences for a paper that say how it was measured.
    """

    table: pd.DataFrame
    options: Mapping[str, object]
    reading: Mapping[str, str]
    cautions: tuple[str, ...]
    methods: str


def is_measured(table: pd.DataFrame) -> bool:
    """Return whether a table says that its hand angles are in degrees from the target."""
    if MEASURED_AS not in table or table.empty:
        return False
    return all(str(text).startswith(FROM_THE_TARGET) for text in table[MEASURED_AS].unique())
