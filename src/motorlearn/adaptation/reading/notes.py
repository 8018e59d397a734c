"""What the steps of reading pass on to each other, and finally to the user."""

from dataclasses import dataclass, field

import pandas as pd

from motorlearn.adaptation.reading.roles import Roles
from motorlearn.io.columns import column_named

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
WORKING_COLUMNS = (LINE, TARGET, UNSTATED, SKIPPED, IS_SYNTHETIC, AS_WRITTEN, WRITTEN_PERTURBATION)
"""The columns that are needed only while reading."""
CLASH = " (as read)"
"""Added to the name of a user's column that would clash with one of ours."""


@dataclass
class Notes:
    """What is learned while reading, to be shown with the data.

    Attributes:
        reading: What was taken for what, by topic, as `inspect` shows it.
        cautions: What looked wrong, and who was left out.
        inputs: Each file's SHA-256, by its name.
        roles: The columns that played each role in the last file that was read.
        used: The columns that gave clamps, hidden cursors or breaks, and yet stay in the table.
    """

    reading: dict[str, str] = field(default_factory=dict)
    cautions: list[str] = field(default_factory=list)
    inputs: dict[str, str] = field(default_factory=dict)
    roles: Roles = field(default_factory=dict)
    used: set[str] = field(default_factory=set)

    def column(self, table: pd.DataFrame, name: str, option: str) -> str:
        """Return the column that an option names, by its standard name or by the file's own."""
        columns = {column: column for column in table.columns if column not in WORKING_COLUMNS}
        # Not the trial's, whose numbers may no longer be the file's.
        for role in ("participant", "perturbation"):
            if len(self.roles[role]) == 1 and role in table:
                columns.setdefault(self.roles[role][0], role)
        return columns[column_named(pd.DataFrame(columns=list(columns)), name, f"`{option}`")]
