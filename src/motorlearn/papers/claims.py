"""Claims as lists of checks, with verdicts that are computed from them.

The papers state most claims in words. The criteria, and so the thresholds in them, are our reading
of those words, and were chosen with simulations in view. A criterion that anything would meet shows
nothing, so each is also put to a control: a learner or a quantity without the claimed property.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import pandas as pd

VERDICTS = ("reproduced", "partly", "inconclusive", "not reproduced", "no data")
PASSES, FAILS, CONTROL_PASSES = "passes", "fails", "control passes too"
"""The outcomes of a check."""

HEADINGS = {"verdicts": "Verdicts", "criteria": "Each criterion, and what its control gave"}
HOW_JUDGED = (
    "We chose the criteria, with simulations in view. Each was also put to a control that lacks "
    "the claimed property, and counted as met only if that control failed it. A claim was "
    "reproduced if all of its criteria were met, and partly if some were."
)

Evidence = TypeVar("Evidence")
Measure = TypeVar("Measure")


class Found(NamedTuple):
    """What was measured, in words with its unit, and whether that meets a criterion."""

    measured: str
    passed: bool


@dataclass(frozen=True)
class Check:
    """One test of a claim. `Contrast.check` makes it.

    Attributes:
        criterion: What must hold, in words.
        found: How the paper's learner did.
        control: What else was put to the criterion, in words.
        control_found: How that did.
    """

    criterion: str
    found: Found
    control: str
    control_found: Found

    @property
    def outcome(self) -> str:
        """`PASSES` only if the learner meets the criterion and the control does not."""
        if not self.found.passed:
            return FAILS
        return CONTROL_PASSES if self.control_found.passed else PASSES


@dataclass(frozen=True)
class Contrast(Generic[Evidence]):
    """The evidence for a claim beside a control's, so that the same code measures and judges both.

    Attributes:
        own: The evidence from the paper's learner.
        control: What the control is, in words.
        of_control: The same kind of evidence from it.
    """

    own: Evidence
    control: str
    of_control: Evidence

    def map(self, measure: Callable[[Evidence], Measure]) -> "Contrast[Measure]":
        """Take one measure of both."""
        return Contrast(measure(self.own), self.control, measure(self.of_control))

    def check(
        self, criterion: str, meets: Callable[[Evidence], object], show: Callable[[Evidence], str]
    ) -> Check:
        """Put both to a criterion. `meets` says whether one does, and `show` puts it in words."""
        own, control = (Found(show(one), bool(meets(one))) for one in (self.own, self.of_control))
        return Check(criterion, own, self.control, control)


@dataclass(frozen=True)
class Claim:
    """Something that a paper says.

    Attributes:
        source: Where it says so, such as "Figure 3".
        statement: What it says, in our words.
        checks: Our tests of it. With none, there were no data to test it on.
    """

    source: str
    statement: str
    checks: Sequence[Check] = ()

    @property
    def verdict(self) -> str:
        """One of `VERDICTS`. It is inconclusive if every criterion is met by its control too."""
        outcomes = {check.outcome for check in self.checks}
        if not outcomes:
            return "no data"
        if PASSES in outcomes:
            return "reproduced" if outcomes == {PASSES} else "partly"
        return "not reproduced" if FAILS in outcomes else "inconclusive"


def claim_tables(claims: Sequence[Claim]) -> dict[str, pd.DataFrame]:
    """Return `claims`, with all on a claim in one row, and the two tables that a report prints."""
    table = pd.DataFrame(map(_claim_row, claims))
    criteria = pd.DataFrame(
        {
            "source": claim.source,
            "criterion": check.criterion,
            "outcome": check.outcome,
            "measured": check.found.measured,
            "control": check.control,
            "control_gave": _control_gave(check),
        }
        for claim in claims
        for check in claim.checks
    )
    verdicts = table[["source", "verdict", "claim"]]
    return {"claims": table, "verdicts": verdicts, "criteria": criteria}


def tally(claims: Sequence[Claim]) -> str:
    """Count the verdicts, in a sentence."""
    given = [claim.verdict for claim in claims]
    counts = ", ".join(f"{given.count(one)} {one}" for one in VERDICTS if one in given)
    return f"Of {len(claims)} claims, by criteria that we chose: {counts}."


def _claim_row(claim: Claim) -> dict[str, str]:
    def each(cell: Callable[[Check], str]) -> str:
        return "; ".join(map(cell, claim.checks))

    return {
        "source": claim.source,
        "claim": claim.statement,
        "criterion": each(lambda check: check.criterion),
        "measured": each(
            lambda check: check.found.measured + " (fails)" * (not check.found.passed)
        ),
        "control": each(lambda check: check.control),
        "control_gave": each(_control_gave),
        "verdict": claim.verdict,
    }


def _control_gave(check: Check) -> str:
    measured, passed = check.control_found
    return f"{measured} ({PASSES if passed else FAILS})"
