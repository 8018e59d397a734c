"""Gather the evidence on all of the paper's claims into one result."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd
import xarray as xr

import motorlearn as ml
from motorlearn.api.reading import DataLike
from motorlearn.core.record import recorded
from motorlearn.core.words import counted, listed
from motorlearn.papers.claims import HEADINGS, HOW_JUDGED, claim_tables, tally
from motorlearn.papers.kamboj2024 import people, theorem, tradeoffs
from motorlearn.papers.kamboj2024.parts import joined
from motorlearn.papers.kamboj2024.replays import replay
from motorlearn.papers.kamboj2024.studies import MOST_SYNERGIES, Studies
from motorlearn.papers.kamboj2024.subjects import Subject, identify, synthetic_interface

_WHICH_TEXT = "The verdicts judge the preprint's text."
_METHODS = (
    "The claims, and the numbers of figures, table and theorem, are those of the preprint "
    "(arXiv:2404.13258); the text in PLoS Computational Biology was not checked against it. "
    "The HML model was run with the published parameters. For Figures 1 to 3 and 9 it replayed "
    "each subject's targets and trial durations. For Figures 4 to 8 it reached freely, with "
    "subject 1's parameters; a trial ended within 0.15 units of its target or after 50 s (an hour "
    "in Figure 7), and kept its learning. Runs that diverged or never reached a threshold were "
    "left out of the means. The Pierella model was fitted as in the authors' code, and again on "
    "Figure 3's own score. The intervals beside Table 1 come from motorlearn's default fit, which "
    f"adds a delay before each movement. {HOW_JUDGED}"
)


def reproduce(data: DataLike | None, *, quick: bool, seed: int) -> ml.Reproduction:
    """Redraw the paper from its subjects' recordings, or its studies on a synthetic interface."""
    recordings = None if data is None else ml.read(data)
    subjects = [] if recordings is None else identify(recordings)
    # Only the authors' own subjects have published parameters to be replayed with.
    authors = {subject.number: subject.recording for subject in subjects if subject.number}
    replays = [replay(number, person, quick, seed) for number, person in authors.items()]

    tables: dict[str, pd.DataFrame] = {}
    shown = dict(HEADINGS)
    people_cautions = list(people.cautions(replays))
    if subjects:
        fit = _fit(subjects, quick, seed)
        tables["table1"] = people.estimates_table(subjects, fit)
        shown["table1"] = "Table 1, beside our estimates and their intervals"
        people_cautions += [f"Table 1: {caution}" for caution in fit.cautions]

    interface = subjects[0].recording.interface if subjects else synthetic_interface()
    studies = Studies(interface, quick, seed)
    sweeps = studies.by_figure()
    theorem_runs = theorem.simulate(interface, quick, seed)
    claims = [
        *people.replay_claims(replays),
        *tradeoffs.effort_claims(sweeps[4], studies.inverse_rate_nudged()),
        tradeoffs.speed_claim(sweeps[5]),
        *tradeoffs.satisficing_claims(sweeps[6]),
        *tradeoffs.flexibility_claims(sweeps.get(7)),
        tradeoffs.noise_claim(sweeps[8]),
        people.skill_claim(replays),
        people.timescale_claim(tables.get("table1")),
        theorem.convergence_claim(theorem_runs),
        theorem.resting_error_claim(theorem_runs),
        theorem.coverage_claim(authors),
    ]

    parts = {f"figure{number}": sweep for number, sweep in sweeps.items()}
    parts["theorem"] = theorem_runs
    if replays:
        parts["people"] = xr.concat(replays, "subject", join="outer")
    basis = listed([subject.name for subject in subjects]) or "a synthetic interface"
    result = ml.Reproduction(
        kind="kamboj2024",
        title="Kamboj et al. (2024), reproduced",
        finding=f"Kamboj et al. (2024), on {basis}. {tally(claims)} {_WHICH_TEXT}",
        tables=claim_tables(claims) | tables,
        arrays=joined(parts),
        shown=shown,
        cautions=(*_input_cautions(subjects, quick), *_sweep_cautions(sweeps), *people_cautions),
        methods=_METHODS,
        citations=(ml.HML.citation, ml.Pierella.citation),
    )
    inputs = None if recordings is None else recordings.inputs
    return recorded(result, seed=seed, inputs=inputs, quick=quick)


def _fit(subjects: Sequence[Subject], quick: bool, seed: int) -> ml.Fit:
    """Fit everyone for Table 1, on their first session alone if `quick`."""
    recordings = [subject.recording for subject in subjects]
    if quick:
        recordings = [person.select(person.session == person.session[0]) for person in recordings]
    return ml.fit(ml.Recordings(tuple(recordings)), ml.HML(), seed=seed)


def _input_cautions(subjects: Sequence[Subject], quick: bool) -> Iterator[str]:
    """Say how what was given falls short of the paper's own data and runs."""
    if quick:
        yield (
            "This is a quick run: coarse grids, few runs, and any fit for Table 1 on the first "
            "session alone. A close verdict may be luck."
        )
    if not subjects:
        yield (
            "No data were given, so the interface is synthetic, and claims about people have no "
            "data. The other verdicts describe the model on this interface, and some would differ "
            "on subject 1's. To judge the paper, give `data='data_save_01_syn.mat'`."
        )
    elif subjects[0].number != 1:
        yield (
            "The paper's Figures 4 to 8 concern subject 1. Here they have subject 1's parameters, "
            f"but the interface of {subjects[0].name}."
        )
    others = [subject.name for subject in subjects if not subject.number]
    if others:
        yield (
            f"Table 1 has no column for {listed(others)}, so the claims that need published "
            "parameters (Figures 1 to 3 and 9, and Theorem 1's cover) leave that out. If a file "
            "is the authors', give it its own name again, such as data_save_01_syn.mat."
        )


def _sweep_cautions(sweeps: Mapping[int, xr.Dataset]) -> Iterator[str]:
    """Say which sweeps and runs are missing from the figures."""
    if 7 not in sweeps:
        yield f"Figure 7 needs {MOST_SYNERGIES} synergies, which the authors' _syn.mat file has."
    for number, sweep in sweeps.items():
        for outcome, words in (("diverged", "diverged"), ("never_froze", "never froze")):
            count = int(sweep[outcome].sum()) if outcome in sweep else 0
            if count:
                yield f"Figure {number}: {counted(count, 'run')} {words}, left out of every mean."
