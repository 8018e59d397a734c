"""What the steps of reading pass on to each other, and finally to the user."""

from dataclasses import dataclass, field

import pandas as pd

from motorlearn.adaptation.reading.roles import Roles
from motorlearn.io.columns import column_named
from motorlearn.io.rows.arranging import ReadingNotes

MAX_ROWS = 20_000_000
"""The most trials in all, so that a mistake such as a wrong trial column cannot fill the memory."""

LINE = "line in the file"
"""A column of where each row came from, for messages."""
TARGET = "angle of the target"
"""A column of the targets as numbers. The user's own column is kept as it was."""
UNSTATED = "unstated"
"""A column that marks the trials whose perturbation was empty."""
SKIPPED = "skipped in the file"
"""A column that marks the rows which were added for skipped trial numbers."""
AS_WRITTEN = "response in the file"
"""A column of the responses before any preparation, for questions about them."""
WRITTEN_PERTURBATION = "perturbation in the file"
"""A column of the perturbations before their sign or unit is changed, for the answers to name."""
IS_SYNTHETIC = "known to be synthetic"
"""A column that marks the people whose trials are shown to be as they were simulated."""
DROPPED_BEFORE = "rows dropped before"
"""A column of how many of the person's earlier rows the option `drop` took out."""
WORKING_COLUMNS = (
    DROPPED_BEFORE,
    LINE,
    TARGET,
    UNSTATED,
    SKIPPED,
    IS_SYNTHETIC,
    AS_WRITTEN,
    WRITTEN_PERTURBATION,
)
"""The columns that are needed only while reading."""


@dataclass
class Notes(ReadingNotes):
    """What is learned while reading, to be shown with the data.

    Attributes:
        roles: The columns that played each role in the last file that was read.
        used: The columns that gave clamps, hidden cursors or breaks, and yet stay in the table.
        rows_before_drop: The most trials that anyone had, with those that `drop` took out.
    """

    roles: Roles = field(default_factory=dict)
    used: set[str] = field(default_factory=set)
    rows_before_drop: int = 0

    @property
    def aliases(self) -> dict[str, str]:
        """The standard name of each column that was renamed and still holds the file's values."""
        roles = ("participant", "perturbation")
        return {self.roles[role][0]: role for role in roles if len(self.roles[role]) == 1}

    def column(self, table: pd.DataFrame, name: str, option: str) -> str:
        """Return the column that an option names, by its standard name or by the file's own."""
        columns = {column: column for column in table.columns if column not in WORKING_COLUMNS}
        columns = {name: own for name, own in self.aliases.items() if own in table} | columns
        return columns[column_named(pd.DataFrame(columns=list(columns)), name, f"`{option}`")]
