"""A paper's figure as we draw it, with the verdicts on its claims in the caption."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from motorlearn.report.style import ReportFigure


class Redrawn(NamedTuple):
    """One of a paper's figures, from our own simulations.

    Attributes:
        source: Its place in the paper, such as "Figure 3".
        description: How to read it.
        figure: The drawing.
        other_sources: Any other places whose claims it shows.
    """

    source: str
    description: str
    figure: Figure
    other_sources: Sequence[str] = ()

    def with_verdicts(self, claims: pd.DataFrame, name: str) -> ReportFigure:
        """Caption it with its rows of the table of claims, and give its file a name."""
        sentences = [f"{self.source}.", self.description]
        own = claims[claims["source"].isin([self.source, *self.other_sources])]
        for row in own.to_dict("records"):
            sentences.append(f"Claim: {row['claim'].rstrip('.')}.")
            if row["criterion"]:
                sentences.append(f"Criterion: {row['criterion']}. Measured: {row['measured']}.")
            sentences.append(f"Verdict: {row['verdict']}.")
        return ReportFigure(name, " ".join(sentences), self.figure)
