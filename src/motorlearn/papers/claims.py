"""Claims as lists of checks, with verdicts that are computed from them."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

VERDICTS = ("reproduced", "partly", "not reproduced", "no data")


@dataclass(frozen=True)
class Check:
    """One criterion, what was measured, and whether that meets it."""

    criterion: str
    measured: str
    passed: bool


@dataclass(frozen=True)
class Claim:
    """Something a paper says, where it says so, and our checks. With none, there were no data."""

    source: str
    claim: str
    checks: tuple[Check, ...] = ()

    @property
    def verdict(self) -> str:
        if not self.checks:
            return "no data"
        passed = [check.passed for check in self.checks]
        return "reproduced" if all(passed) else "partly" if any(passed) else "not reproduced"


def claims_table(claims: Iterable[Claim]) -> pd.DataFrame:
    """Return the rows of `claims.csv`."""
    return pd.DataFrame(
        {
            "source": claim.source,
            "claim": claim.claim,
            "criterion": "; ".join(check.criterion for check in claim.checks),
            "measured": "; ".join(
                check.measured + ("" if check.passed else " (fails)") for check in claim.checks
            ),
            "verdict": claim.verdict,
        }
        for claim in claims
    )


def tally(claims: pd.DataFrame) -> str:
    """Count the verdicts, and name the claims that were not reproduced."""
    counts = claims["verdict"].value_counts()
    parts = ", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS if verdict in counts)
    missed = claims.query("verdict == 'not reproduced'").itertuples()
    named = "; ".join(f'"{row.claim}" ({row.source})' for row in missed)
    return f"Of {len(claims)} claims: {parts}." + (f" Not reproduced: {named}." if named else "")


def verdicts_on(claims: pd.DataFrame, *sources: str) -> str:
    """Return the claims from some sources, with criteria and verdicts, for a figure's caption."""
    rows = claims[claims["source"].isin(sources)].to_dict("records")
    return " ".join(
        f"Claim: {row['claim'].rstrip('.')}. "
        + (f"Criterion: {row['criterion']}. Measured: {row['measured']}. " * bool(row["criterion"]))
        + f"Verdict: {row['verdict']}."
        for row in rows
    )
