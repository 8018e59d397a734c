"""The claims about people: Figures 1, 2, 3 and 9, and Table 1.

A `replay` is one subject's evidence, as `replays.replay` gives it.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import xarray as xr

import motorlearn as ml
from motorlearn.bomi.metrics import smoothed
from motorlearn.papers.claims import Check, Claim
from motorlearn.papers.kamboj2024.replays import TRIAL_ERRORS
from motorlearn.papers.kamboj2024.subjects import Subject, published_parameters

FIGURE_9_SUBJECT = 6
# Early learning, in Figure 9, is the first session.
_EARLY_TRIALS = 60


def estimates_table(subjects: Sequence[Subject], fit: ml.Fit) -> pd.DataFrame:
    """Set our fit's estimates and intervals beside Table 1."""
    estimates = fit.parameters.query("level == 'participant'")
    by_subject = []
    for subject in subjects:
        rows = estimates[estimates["participant"] == subject.recording.participant]
        published = published_parameters(subject.number) if subject.number else {}
        by_subject.append(
            rows.assign(subject=subject.name, published=rows["parameter"].map(published))
        )
    table: pd.DataFrame = pd.concat(by_subject, ignore_index=True)
    return table[["subject", "parameter", "published", "estimate", "lower", "upper", "note"]]


def replay_claims(replays: Sequence[xr.Dataset]) -> Iterator[Claim]:
    """Judge Figures 1 to 3, on every subject."""

    def for_everyone(*tests: Callable[[xr.Dataset], Check]) -> list[Check]:
        checks = []
        for test in tests:
            checks += _named({f"subject {int(one['subject'])}": test(one) for one in replays})
        return checks

    for measure in TRIAL_ERRORS:
        yield Claim(
            "Figure 1",
            f"With the published parameters, the model follows people's {_in_words(measure)}",
            for_everyone(partial(_sessions_correlate, measure), partial(_sessions_agree, measure)),
        )
    yield Claim(
        "Figure 2",
        "The model's cursor paths are like people's, and straighten as its forward model improves",
        for_everyone(_both_straighten, _forward_model_improves, _paths_match_a_line),
    )
    yield Claim(
        "Figure 3",
        "The model fits reaching error better than that of Pierella et al.",
        for_everyone(
            partial(_hml_beats, "pierella", "it beats that model as the authors fit it"),
            partial(_hml_beats, "tuned", "and as tuned on this score"),
        ),
    )


def timescale_claim(estimates: pd.DataFrame | None) -> Claim:
    """Judge Table 1's claim, by the ends of our intervals that are least favourable to it."""
    checks = []
    if estimates is not None:
        ends = estimates.pivot(index="subject", columns="parameter", values=["lower", "upper"])
        ratios = ends["lower", "eta"] / ends["upper", "gamma"]
        for criterion, least_ratio in (
            ("eta's interval lies above gamma's", 1),
            ("by a factor of 10 or more", 10),
        ):
            by_subject = {
                str(name): Check(criterion, f"nearest ends' ratio {ratio:.2g}", ratio > least_ratio)
                for name, ratio in ratios.items()
            }
            checks += _named(by_subject)
    return Claim("Table 1", "The fits show that gamma is far below eta", checks)


def skill_claim(replays: Sequence[xr.Dataset]) -> Claim:
    """Judge Figure 9, which is about one subject."""
    checks: list[Check] = []
    for replay in replays:
        if replay["subject"] == FIGURE_9_SUBJECT:
            checks += _hml_follows_skill_better(replay)
    return Claim(
        "Figure 9",
        f"The model's forward model error follows subject {FIGURE_9_SUBJECT}'s learning better "
        "than that of Pierella et al.",
        checks,
    )


def cautions(replays: Sequence[xr.Dataset]) -> Iterator[str]:
    """Say what Figure 3's verdict leaves out."""
    for replay in replays:
        place = f"Figure 3, subject {int(replay['subject'])}"
        check = _hml_beats("exponential", "it beats an exponential curve", replay)
        if not check.passed:
            yield (
                f"{place}: the HML model's error is above a plain exponential curve's "
                f"({check.measured})."
            )
        diverged = int(replay["curve_diverged"].sum())
        if diverged:
            yield f"{place}: {diverged:,} runs diverged, and are in no mean."


def _named(by_subject: Mapping[str, Check]) -> list[Check]:
    """Keep one check a subject, so that a claim that holds for some of them holds partly."""
    if len(by_subject) == 1:
        return list(by_subject.values())
    return [
        replace(check, criterion=f"{name}: {check.criterion}") for name, check in by_subject.items()
    ]


def _in_words(measure: str) -> str:
    return measure.replace("_", " ")


def _session_means(measure: str, replay: xr.Dataset) -> tuple[np.ndarray, np.ndarray]:
    """Return the person's mean of a measure in each session, and then the HML model's."""
    means = replay[f"session_{measure}"]
    return means.sel(who="person").to_numpy(), means.sel(who="hml").to_numpy()


def _sessions_correlate(measure: str, replay: xr.Dataset) -> Check:
    person, model = _session_means(measure, replay)
    correlation = np.corrcoef(person, model)[0, 1]
    return Check("session means correlate above 0.8", f"r = {correlation:.2f}", correlation > 0.8)


def _sessions_agree(measure: str, replay: xr.Dataset) -> Check:
    person, model = _session_means(measure, replay)
    miss = np.abs(model - person).mean() / person.mean()
    return Check("they differ by under 25% of the mean, on average", f"{miss:.0%}", miss < 0.25)


def _both_straighten(replay: xr.Dataset) -> Check:
    person, model = _session_means("straightness", replay)
    return Check(
        "both are straighter in the last session than in the first",
        f"person {person[0]:.2f} to {person[-1]:.2f}, model {model[0]:.2f} to {model[-1]:.2f}",
        person[-1] < person[0] and model[-1] < model[0],
    )


def _forward_model_improves(replay: xr.Dataset) -> Check:
    error = replay["map_error"].sel(model="hml").to_numpy()
    measured = f"{error[0]:.2f} to {error[-1]:.2f}"
    return Check("the forward model error falls", measured, error[-1] < error[0])


def _paths_match_a_line(replay: xr.Dataset) -> Check:
    model = float(replay["path_error"])
    line = float(replay["line_path_error"])
    return Check(
        "the mean path is as near the person's as a minimum-jerk line",
        f"{model:.2f} against {line:.2f} units",
        model <= line,
    )


def _hml_beats(rival: str, criterion: str, replay: xr.Dataset) -> Check:
    """Check that the HML model has a lower score in Figure 3 than a rival."""
    own = float(replay["curve_error"].sel(candidate="hml"))
    rivals = float(replay["curve_error"].sel(candidate=rival))
    return Check(criterion, f"{own:.2f} against {rivals:.2f}", own < rivals)


def _hml_follows_skill_better(replay: xr.Dataset) -> Iterator[Check]:
    """Compare the two models' forward model errors with how the person improved."""

    def is_larger_for_hml(criterion: str, hml: float, pierella: float) -> Check:
        return Check(criterion, f"{hml:.2f} against {pierella:.2f}", hml > pierella)

    errors = replay["map_error"].dropna("trial")
    hml = errors.sel(model="hml").to_numpy()
    pierella = errors.sel(model="pierella").to_numpy()
    yield is_larger_for_hml(
        f"it falls further in the first {_EARLY_TRIALS} trials",
        hml=hml[0] - hml[_EARLY_TRIALS - 1],
        pierella=pierella[0] - pierella[_EARLY_TRIALS - 1],
    )
    for measure in TRIAL_ERRORS:
        person = replay[measure].sel(who="person").to_numpy()
        yield is_larger_for_hml(
            f"it correlates better with {_in_words(measure)}",
            hml=np.corrcoef(person, smoothed(hml))[0, 1],
            pierella=np.corrcoef(person, smoothed(pierella))[0, 1],
        )
