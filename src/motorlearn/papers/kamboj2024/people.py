"""The claims about people: Figures 1, 2, 3 and 9, and Table 1."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from motorlearn.bomi.metrics import smoothed
from motorlearn.core.result import Result
from motorlearn.papers.claims import Check, Claim
from motorlearn.papers.kamboj2024.subjects import Subject, published

FIGURE_9_SUBJECT = 6
_EARLY_TRIALS = 60

Finding = tuple[str, bool]
"""What was measured of one subject, and whether it meets a criterion."""


def estimates_table(subjects: Sequence[Subject], fit: Result) -> pd.DataFrame:
    """Set our fit's estimates and intervals beside Table 1."""
    rows, parts = fit.parameters.query("level == 'participant'"), []
    for subject in subjects:
        own = rows[rows["participant"] == subject.recording.participant]
        theirs = published(subject.number) if subject.number else {}
        parts.append(own.assign(subject=subject.name, published=own["parameter"].map(theirs)))
    table: pd.DataFrame = pd.concat(parts, ignore_index=True)
    return table[["subject", "parameter", "published", "estimate", "lower", "upper", "note"]]


def replay_claims(replays: Sequence[xr.Dataset]) -> Iterator[Claim]:
    """Figures 1 to 3, from each subject's replay."""

    def check(criterion: str, measure: Callable[[xr.Dataset], Finding]) -> list[Check]:
        return _for_all(criterion, {f"subject {int(r['subject'])}": measure(r) for r in replays})

    for name, words in (("reaching_error", "reaching error"), ("straightness", "straightness")):
        yield Claim(
            "Figure 1",
            f"With the published parameters, the model follows people's {words}",
            (
                *check("session means correlate above 0.8", partial(_correlation, name)),
                *check("they differ by under 25% of the mean, on average", partial(_miss, name)),
            ),
        )
    yield Claim(
        "Figure 2",
        "The model's cursor paths are like people's, and straighten as its forward model improves",
        (
            *check("both are straighter in the last session than in the first", _straightening),
            *check("the forward model error falls", _map_learning),
            *check("the mean path is as near the person's as a minimum-jerk line", _path_error),
        ),
    )
    yield Claim(
        "Figure 3",
        "The model fits reaching error better than that of Pierella et al.",
        (
            *check("it beats that model as the authors fit it", partial(_beats, "pierella")),
            *check("and as tuned on this score", partial(_beats, "tuned")),
        ),
    )


def timescale_claim(estimates: pd.DataFrame | None) -> Claim:
    """Table 1's claim, judged by the ends of our intervals that are least favourable to it."""
    ratios: dict[Any, float] = {}
    if estimates is not None:
        ends = estimates.pivot(index="subject", columns="parameter", values=["lower", "upper"])
        ratios = (ends["lower", "eta"] / ends["upper", "gamma"]).to_dict()
    checks = [
        _for_all(
            criterion, {n: (f"nearest ends' ratio {r:.2g}", r > factor) for n, r in ratios.items()}
        )
        for criterion, factor in (
            ("eta's interval lies above gamma's", 1),
            ("by a factor of 10 or more", 10),
        )
    ]
    return Claim("Table 1", "The fits show that gamma is far below eta", (*checks[0], *checks[1]))


def skill_claim(replays: Sequence[xr.Dataset]) -> Claim:
    """Figure 9, which is about one subject."""
    checks: list[Check] = []
    for one in (one for one in replays if one["subject"] == FIGURE_9_SUBJECT):
        errors = one["map_error"].dropna("trial")
        drops = (errors[:, 0] - errors[:, _EARLY_TRIALS - 1]).data
        checks.append(_ahead(f"it falls further in the first {_EARLY_TRIALS} trials", *drops))
        for name in ("reaching_error", "straightness"):
            human = one[name].sel(who="person").data
            alike = [np.corrcoef(human, smoothed(error))[0, 1] for error in errors.data]
            checks.append(_ahead(f"it correlates better with {name.replace('_', ' ')}", *alike))
    return Claim(
        "Figure 9",
        f"The model's forward model error follows subject {FIGURE_9_SUBJECT}'s learning better "
        "than that of Pierella et al.",
        tuple(checks),
    )


def cautions(replays: Sequence[xr.Dataset]) -> Iterator[str]:
    """Say what Figure 3's verdict leaves out."""
    for one in replays:
        place = f"Figure 3, subject {int(one['subject'])}"
        text, model_wins = _beats("exponential", one)
        if not model_wins:
            yield f"{place}: the HML model's error is above a plain exponential curve's ({text})."
        if count := int(one["curve_diverged"].sum()):
            yield f"{place}: {count:,} runs diverged, and are in no mean."


def _for_all(criterion: str, findings: dict[str, Finding]) -> list[Check]:
    """Make one check a subject, so that a claim that holds for some of them holds partly."""
    return [
        Check(f"{name}: {criterion}" if len(findings) > 1 else criterion, text, bool(passed))
        for name, (text, passed) in findings.items()
    ]


def _ahead(criterion: str, ours: float, theirs: float) -> Check:
    return Check(criterion, f"{ours:.2f} against {theirs:.2f}", bool(ours > theirs))


def _correlation(name: str, replay: xr.Dataset) -> Finding:
    correlation = np.corrcoef(replay[f"session_{name}"].data.T)[0, 1]
    return f"r = {correlation:.2f}", correlation > 0.8


def _miss(name: str, replay: xr.Dataset) -> Finding:
    person, model = replay[f"session_{name}"].data.T
    miss = np.abs(model - person).mean() / person.mean()
    return f"{miss:.0%}", miss < 0.25


def _straightening(replay: xr.Dataset) -> Finding:
    first, last = replay["session_straightness"].data[[0, -1]]
    text = f"person {first[0]:.2f} to {last[0]:.2f}, model {first[1]:.2f} to {last[1]:.2f}"
    return text, (last < first).all()


def _map_learning(replay: xr.Dataset) -> Finding:
    first, last = replay["map_error"].sel(model="hml").data[[0, -1]]
    return f"{first:.2f} to {last:.2f}", last < first


def _path_error(replay: xr.Dataset) -> Finding:
    model, line = float(replay["path_error"]), float(replay["line_path_error"])
    return f"{model:.2f} against {line:.2f} units", model <= line


def _beats(other: str, replay: xr.Dataset) -> Finding:
    ours, theirs = replay["curve_error"].sel(candidate=["hml", other]).data
    return f"{ours:.2f} against {theirs:.2f}", ours < theirs
