"""Kamboj et al. (2024): human motor learning dynamics in high-dimensional tasks."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import xarray as xr

from motorlearn.api.reading import read
from motorlearn.api.verbs import fit
from motorlearn.bomi.models.hml import HML
from motorlearn.bomi.models.pierella import Pierella
from motorlearn.bomi.recording import Recordings
from motorlearn.core.record import recorded
from motorlearn.core.result import Result
from motorlearn.core.results import Reproduction
from motorlearn.core.seeds import stream
from motorlearn.core.words import counted, listed
from motorlearn.papers.claims import claims_table, tally
from motorlearn.papers.kamboj2024 import people, theorem, tradeoffs
from motorlearn.papers.kamboj2024.replays import replay
from motorlearn.papers.kamboj2024.studies import MOST_SYNERGIES, Studies
from motorlearn.papers.kamboj2024.subjects import Subject, identify, stand_in

_METHODS = (
    "The HML model was run with the published parameters. For Figures 1 to 3 and 9 it replayed "
    "each subject's targets and trial durations. For Figures 4 to 8 it reached freely, with "
    "subject 1's parameters; a trial ended within 0.15 units of its target or after 50 s (an hour "
    "in Figure 7), and kept its learning. Runs that diverged or never reached a threshold were "
    "left out of the means. The Pierella model was fitted as in the authors' code, and again on "
    "Figure 3's own score. The intervals beside Table 1 come from motorlearn's default fit, which "
    "adds a delay before each movement. Every verdict is computed from the criteria that stand "
    "beside it."
)


def reproduce(data: Any, quick: bool, seed: int) -> Reproduction:
    """Redraw the paper from its subjects' recordings, or its studies on a synthetic interface."""
    stream(seed)
    recordings = None if data is None else read(data)
    subjects = [] if recordings is None else identify(recordings)
    interface = subjects[0].recording.interface if subjects else stand_in()

    numbered = {subject.number: subject.recording for subject in subjects if subject.number}
    replays = [replay(number, person, quick, seed) for number, person in numbered.items()]
    tables, cautions = {}, []
    if subjects:
        whole = [subject.recording for subject in subjects]
        chosen = [p.select(p.session == p.session[0]) for p in whole] if quick else whole
        fitted = fit(Recordings(tuple(chosen)), HML(), seed=seed)
        tables["table1"] = people.estimates_table(subjects, fitted)
        cautions = [*people.cautions(replays), *(f"Table 1: {c}" for c in fitted.cautions)]
    studies = Studies(interface, quick, seed)
    sweeps = {
        "figure4": studies.inverse_rate(),
        "figure5": studies.gain(),
        "figure6": studies.satisficing(),
        **(
            {"figure7": studies.flexibility()} if len(interface.synergies) >= MOST_SYNERGIES else {}
        ),
        "figure8": studies.exploration_noise(),
    }
    simulated = theorem.simulations(interface, quick, seed)

    claims = claims_table(
        [
            *people.replay_claims(replays),
            *tradeoffs.effort_claims(sweeps["figure4"], studies.inverse_rate_nudged()),
            *tradeoffs.speed_claims(sweeps["figure5"]),
            *tradeoffs.satisficing_claims(sweeps["figure6"]),
            *tradeoffs.flexibility_claims(sweeps.get("figure7")),
            *tradeoffs.noise_claims(sweeps["figure8"]),
            people.skill_claim(replays),
            people.timescale_claim(tables.get("table1")),
            *theorem.theorem_claims(simulated, {n: p.interface for n, p in numbered.items()}),
        ]
    )
    parts = {name: swept.arrays for name, swept in sweeps.items()} | {"theorem": simulated}
    if replays:
        parts["people"] = xr.concat(replays, "subject", join="outer")
    basis = listed([subject.name for subject in subjects]) or "a synthetic interface"
    result = Reproduction(
        kind="kamboj2024",
        title="Kamboj et al. (2024), reproduced",
        finding=f"Kamboj et al. (2024), on {basis}. {tally(claims)}",
        tables={"claims": claims, **tables},
        arrays=xr.merge([_prefixed(name, part) for name, part in parts.items()], join="exact"),
        shown={"claims": "Claims"}
        | dict.fromkeys(tables, "Table 1, beside our estimates and their intervals"),
        cautions=(*_cautions(subjects, sweeps, quick), *cautions),
        methods=_METHODS,
        citations=(HML.citation, Pierella.citation),
    )
    inputs = None if recordings is None else recordings.inputs
    return recorded(result, seed=seed, inputs=inputs, quick=quick)


def _prefixed(prefix: str, arrays: xr.Dataset) -> xr.Dataset:
    """Give a part's variables and dimensions names of their own, so that parts can share a file."""
    names = {name: f"{prefix}_{name}" for name in (*arrays.variables, *arrays.dims)}
    renamed = arrays.rename(names)
    renamed.attrs = {}
    return renamed


def _cautions(
    subjects: Sequence[Subject], sweeps: Mapping[str, Result], quick: bool
) -> Iterator[str]:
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
    if others := [subject.name for subject in subjects if not subject.number]:
        yield (
            f"Table 1 has no column for {listed(others)}, so the claims that need published "
            "parameters (Figures 1 to 3 and 9, and Theorem 1's cover) leave that out. If a file "
            "is the authors', give it its own name again, such as data_save_01_syn.mat."
        )
    if "figure7" not in sweeps:
        yield f"Figure 7 needs {MOST_SYNERGIES} synergies, which the authors' _syn.mat file has."
    for name, swept in sweeps.items():
        for outcome, what in (("diverged", "diverged"), ("never_froze", "never froze")):
            if outcome in swept.arrays and (count := int(swept.arrays[outcome].sum())):
                yield f"Figure {name[-1]}: {counted(count, 'run')} {what}, left out of every mean."
