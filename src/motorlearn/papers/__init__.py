"""Each paper's claims and figures, computed through the public verbs."""

from pkgutil import resolve_name
from typing import Any

from motorlearn.core.options import check_flags, choice
from motorlearn.core.parallel import using_workers
from motorlearn.core.result import Result

PAPERS = ("bian2020", "kamboj2024")


def reproduce(
    paper: str, data: Any = None, *, quick: bool = False, seed: int = 0, workers: int | None = None
) -> Result:
    """Redraw a paper from our own simulations, and give each of its claims a verdict.

    Args:
        paper: "bian2020" or "kamboj2024".
        data: The participants' recordings, for kamboj2024.
        quick: Use few runs, to see that it works. Verdicts may then be luck.
        seed: The same seed gives the same numbers on any number of workers.
        workers: How many local cores to use. By default all.
    """
    paper = choice("paper", paper, PAPERS)
    check_flags(quick=quick)
    with using_workers(workers):
        result: Result = resolve_name(f"motorlearn.papers.{paper}:reproduce")(data, quick, seed)
    return result
