"""Claims as lists of checks, with verdicts that are computed from them.

The papers state most claims in words. The criteria, and so the thresholds in them, are our reading
of those words, and were chosen with simulations in view.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

VERDICTS = ("reproduced", "partly", "not reproduced", "no data")


@dataclass(frozen=True)
class Check:
    """One test of a claim.

    Attributes:
        criterion: What must hold, in words.
        measured: What was found, with its unit.
        passed: Whether that meets the criterion.
    """

    criterion: str
    measured: str
    passed: bool


@dataclass(frozen=True)
class Claim:
    """Something that a paper says.

    Attributes:
        source: Where it says so, such as "Figure 3". Captions find their claims by it.
        statement: What it says, in our words.
        checks: Our tests of it. With none, there were no data to test it on.
    """

    source: str
    statement: str
    checks: Sequence[Check] = ()

    @property
    def verdict(self) -> str:
        """One of `VERDICTS`, by whether all, some or none of the checks passed."""
        if not self.checks:
            return "no data"
        if all(check.passed for check in self.checks):
            return "reproduced"
        if any(check.passed for check in self.checks):
            return "partly"
        return "not reproduced"


def claims_table(claims: Iterable[Claim]) -> pd.DataFrame:
    """Return the rows of `claims.csv`, one a claim."""
    return pd.DataFrame(
        {
            "source": claim.source,
            "claim": claim.statement,
            "criterion": "; ".join(check.criterion for check in claim.checks),
            "measured": "; ".join(
                check.measured if check.passed else f"{check.measured} (fails)"
                for check in claim.checks
            ),
            "verdict": claim.verdict,
        }
        for claim in claims
    )


def tally(claims: pd.DataFrame) -> str:
    """Count the verdicts in a table of claims, and name the claims that were not reproduced."""
    counts = claims["verdict"].value_counts()
    parts = ", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS if verdict in counts)
    text = f"Of {len(claims)} claims: {parts}."
    missed = claims[claims["verdict"] == "not reproduced"]
    if len(missed):
        named = "; ".join(f'"{row.claim}" ({row.source})' for row in missed.itertuples())
        text += f" Not reproduced: {named}."
    return text
