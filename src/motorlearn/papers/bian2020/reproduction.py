"""Run all of the paper's studies, and gather them into one result."""

from collections.abc import Iterator, Sequence

import xarray as xr

import motorlearn as ml
from motorlearn.api.reading import DataLike
from motorlearn.core.intervals import DEFAULT_LEVEL, percent
from motorlearn.core.progress import progress
from motorlearn.core.record import recorded
from motorlearn.papers.bian2020 import fields, matrices, people, robustness, step_sizes
from motorlearn.papers.bian2020.laboratory import LEARNER, Laboratory, Study
from motorlearn.papers.claims import HEADINGS, HOW_JUDGED, claim_tables, tally

# Each with its rough share of the work, for the progress bar.
_STUDIES = {
    fields.divergent_field: 10,
    fields.velocity_field: 14,
    matrices.printed_matrices: 1,
    robustness.theorem: 1,
    robustness.robust_learning: 10,
    robustness.gain_trade_off: 2,
    robustness.conditioning: 1,
    step_sizes.single_rate: 1,
    step_sizes.multirate: 1,
    step_sizes.variability: 2,
}


def reproduce(data: DataLike | None, *, quick: bool, seed: int) -> ml.Reproduction:
    """Run the paper's simulations, fit any people's reaches, and judge each claim by its checks."""
    reaches = None if data is None else ml.read(data)
    of_people = people.people_in_a_field(reaches, seed)
    lab = Laboratory(seed, runs=20, trials=100) if quick else Laboratory(seed, runs=500, trials=500)
    studies = []
    with progress("Reproducing", sum(_STUDIES.values())) as advance:
        for run_study, share in _STUDIES.items():
            studies.append(run_study(lab))
            advance(share)
    studies.append(of_people)

    claims = [claim for study in studies for claim in study.claims]
    tables = {name: table for study in studies for name, table in study.tables.items()}
    arrays = {name: array for study in studies for name, array in study.arrays.items()}
    result = ml.Reproduction(
        kind="bian2020",
        title="Bian, Wolpert and Jiang (2020), reproduced",
        finding=tally(claims),
        tables=claim_tables(claims) | tables,
        arrays=xr.Dataset(arrays),
        shown={
            **HEADINGS,
            "conditioning": (
                "Table 2: condition number of the regression, as log10. Lower and upper hold "
                f"{percent(DEFAULT_LEVEL)} of our single reaches"
            ),
            "stability": "Theorem 3: the largest uncertainty gain (gamma0) that is stable",
            "matrices": "The printed matrices beside ours (entries that are not zero)",
            **dict.fromkeys(of_people.tables, "Mean error of people's paths, in cm"),
        },
        cautions=tuple(_cautions(studies, quick)),
        methods=_methods(lab) if reaches is None else f"{_methods(lab)} {people.METHODS}",
        citations=(LEARNER.citation,),
    )
    inputs, reading = ({}, {}) if reaches is None else (reaches.inputs, reaches.read_with)
    return recorded(result, seed=seed, inputs=inputs, quick=quick, model=LEARNER, reading=reading)


def _cautions(studies: Sequence[Study], quick: bool) -> Iterator[str]:
    yield (
        "Algorithm 1 diverges as printed, so these verdicts are of our corrected learner, with a "
        "time step, target and step sizes that the paper omits. See the methods."
    )
    for study in studies:
        yield from study.cautions
    if quick:
        yield "This quick run has few trials and seeds, so a verdict may be luck."


def _methods(lab: Laboratory) -> str:
    return (
        "The arm of Table 1 was simulated by Euler-Maruyama steps of 1 ms, in reaches of 25 cm "
        "to a target of radius 1.25 cm with a time limit of 1 s. The learner fitted each "
        "trial's 5 ms intervals and took one step of value iteration a trial, of size "
        "1 / (k + 50) unless stated. Unlike Algorithm 1, it took its cost on the realised input, "
        "solved its least squares in square-root form behind a rank gate, and remembered one "
        "trial. The count k restarted at each block, which tells the learner of a change that the "
        "paper's subjects are not told of. Figures were judged by the words of the text. "
        f"Convergence was counted over {lab.runs} seeds. Path "
        f"statistics are of {lab.trials} trials with the gain held at the Riccati solution. "
        "Deviation is the mean of each trial's largest lateral distance, and gain error is "
        f"|K - K*| / |K*| in the spectral norm. {HOW_JUDGED}"
    )
