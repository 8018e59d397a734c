"""The papers that can be reproduced.

Each is a package with `reproduction.reproduce` and `figures.draw`. Only the one that is asked for
is imported, because a paper loads its family's kernels.
"""

from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING, Unpack

from motorlearn.analysis.options import ReproduceOptions
from motorlearn.api.reading import DataLike
from motorlearn.core.options import checked, declarations, documented
from motorlearn.core.parallel import using_workers
from motorlearn.core.parsing import choice
from motorlearn.core.results import Reproduction

if TYPE_CHECKING:
    from motorlearn.report.style import ReportFigure

_PAPERS = ("bian2020", "kamboj2024")


@documented(declarations(ReproduceOptions).values())
def reproduce(
    paper: str, data: DataLike | None = None, **options: Unpack[ReproduceOptions]
) -> Reproduction:
    """Redraw a paper from our own simulations, and give each of its claims a verdict.

    Args:
        paper: "bian2020" or "kamboj2024".
        data: People's reaches in a force field for bian2020, or their recordings for kamboj2024.

    Returns:
        The `claims`, each with its criterion, what was measured and the verdict.

    Example:
        ```python
        ml.reproduce("bian2020", quick=True).claims
        ```
    """
    paper = choice("paper", paper, _PAPERS)
    options = checked(ReproduceOptions, options)
    reproduction = import_module(f"motorlearn.papers.{paper}.reproduction")
    with using_workers(options.get("workers")):
        result: Reproduction = reproduction.reproduce(
            data, quick=options["quick"], seed=options["seed"]
        )
    return result


def draw_reproduction(result: Reproduction) -> Iterable["ReportFigure"]:
    """Draw the figures of whichever paper a result reproduces."""
    paper = choice("kind of result", result.kind, _PAPERS)
    figures = import_module(f"motorlearn.papers.{paper}.figures")
    drawn: Iterable[ReportFigure] = figures.draw(result)
    return drawn
