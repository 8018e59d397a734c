"""The papers that can be reproduced."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Unpack

from motorlearn.analysis.options import ReproduceOptions
from motorlearn.api.reading import DataLike
from motorlearn.core.options import checked, declarations, documented
from motorlearn.core.parallel import using_workers
from motorlearn.core.parsing import choice
from motorlearn.core.results import Reproduction
from motorlearn.papers import bian2020, kamboj2024

if TYPE_CHECKING:
    from motorlearn.report.style import ReportFigure

_PAPERS = {"bian2020": bian2020.reproduce, "kamboj2024": kamboj2024.reproduce}


@documented(declarations(ReproduceOptions).values())
def reproduce(
    paper: str, data: DataLike | None = None, **options: Unpack[ReproduceOptions]
) -> Reproduction:
    """Redraw a paper from our own simulations, and give each of its claims a verdict.

    Args:
        paper: "bian2020" or "kamboj2024".
        data: The participants' recordings, for kamboj2024.

    Returns:
        The `claims`, each with its criterion, what was measured and the verdict.

    Example:
        ```python
        ml.reproduce("bian2020", quick=True).claims
        ```
    """
    run = _PAPERS[choice("paper", paper, _PAPERS)]
    options = checked(ReproduceOptions, options)
    with using_workers(options.get("workers")):
        return run(data, options["quick"], options["seed"])


def draw_reproduction(result: Reproduction) -> Iterable["ReportFigure"]:
    """Draw the figures of whichever paper a result reproduces."""
    from motorlearn.papers.bian2020 import figures as bian
    from motorlearn.papers.kamboj2024 import figures as kamboj

    by_paper = {"bian2020": bian.figures, "kamboj2024": kamboj.figures}
    return by_paper[choice("kind of result", result.kind, by_paper)](result)
