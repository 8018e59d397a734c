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
from motorlearn.core.arrays import Floats
from motorlearn.papers.claims import Check, Claim, Contrast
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
            partial(_hml_beats, "tuned", "it beats that model tuned on this score"),
        ),
    )


def timescale_claim(estimates: pd.DataFrame | None) -> Claim:
    """Judge Table 1's claim, by the ends of our intervals that are least favourable to it."""
    checks = []
    if estimates is not None:
        ends = estimates.pivot(index="subject", columns="parameter", values=["lower", "upper"])
        # The paper counts k_p among the fast rates, with eta.
        rates = Contrast("gamma", "k_p in gamma's place", "k_p")

        def is_above(factor: int, criterion: str, subject: str) -> Check:
            own = ends.loc[subject]
            return rates.map(lambda slow: own["lower", "eta"] / own["upper", slow]).check(
                criterion, lambda ratio: ratio > factor, "nearest ends' ratio {:.2g}".format
            )

        for factor, criterion in (
            (1, "eta's interval lies above gamma's"),
            (10, "it does so by a factor of 10 or more"),
        ):
            checks += _named({name: is_above(factor, criterion, name) for name in ends.index})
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
        found = _hml_beats("exponential", "it beats an exponential curve", replay).found
        if not found.passed:
            yield (
                f"{place}: the HML model's error is above a plain exponential curve's "
                f"({found.measured})."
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


def _session_means(measure: str, replay: xr.Dataset) -> tuple[Floats, Floats]:
    """Return the person's mean of a measure in each session, and then the HML model's."""
    means = replay[f"session_{measure}"]
    return means.sel(who="person").to_numpy(), means.sel(who="hml").to_numpy()


def _and_backwards(curve: Floats) -> Contrast[Floats]:
    """Give a curve over time the control of a learner who gets worse."""
    return Contrast(curve, "the same, backwards in time", curve[..., ::-1])


def _sessions_correlate(measure: str, replay: xr.Dataset) -> Check:
    person, model = _session_means(measure, replay)
    correlations = _and_backwards(model).map(lambda curve: np.corrcoef(person, curve)[0, 1])
    return correlations.check(
        f"session means of {_in_words(measure)} correlate above 0.8",
        lambda r: r > 0.8,
        "r = {:.2f}".format,
    )


def _sessions_agree(measure: str, replay: xr.Dataset) -> Check:
    person, model = _session_means(measure, replay)
    curves = Contrast(
        model, "the person's own mean, held flat", np.full_like(person, person.mean())
    )
    return curves.map(lambda curve: np.abs(curve - person).mean() / person.mean()).check(
        "they differ by under 25% of the mean, on average",
        lambda miss: miss < 0.25,
        "{:.0%}".format,
    )


def _both_straighten(replay: xr.Dataset) -> Check:
    return _and_backwards(np.array(_session_means("straightness", replay))).check(
        "both are straighter in the last session than in the first",
        lambda means: (means[:, -1] < means[:, 0]).all(),
        lambda means: "person {:.2f} to {:.2f}, model {:.2f} to {:.2f}".format(
            *means[:, [0, -1]].flat
        ),
    )


def _forward_model_improves(replay: xr.Dataset) -> Check:
    own = replay["map_error"].sel(model="hml")
    errors = Contrast(own, "gamma = 0", replay["map_error_without_learning"])
    return errors.map(lambda error: error.to_numpy()[[0, -1]]).check(
        "the forward model error falls by over a tenth",
        lambda ends: ends[1] < 0.9 * ends[0],
        "{0[0]:.2f} to {0[1]:.2f}".format,
    )


def _paths_match_a_line(replay: xr.Dataset) -> Check:
    line = float(replay["line_path_error"])
    paths = Contrast("path_error", "a cursor that never moves", "still_path_error")
    return paths.map(lambda name: float(replay[name])).check(
        "the mean path is as near the person's as a minimum-jerk line",
        lambda error: error <= line,
        lambda error: f"{error:.2f} against {line:.2f} units",
    )


def _hml_beats(rival: str, criterion: str, replay: xr.Dataset) -> Check:
    """Check that the HML model has a lower score in Figure 3 than a rival."""
    scores = replay["curve_error"].to_series()
    return Contrast(scores["hml"], "the person's own mean, held flat", scores["constant"]).check(
        criterion,
        lambda score: score < scores[rival],
        lambda score: f"{score:.2f} against {scores[rival]:.2f}",
    )


def _hml_follows_skill_better(replay: xr.Dataset) -> Iterator[Check]:
    """Compare the two models' forward model errors with how the person improved."""
    errors = replay["map_error"].dropna("trial")
    hml = _and_backwards(errors.sel(model="hml").to_numpy())

    def is_larger_for_hml(criterion: str, measure: Callable[[Floats], float]) -> Check:
        pierella = measure(errors.sel(model="pierella").to_numpy())
        return hml.map(measure).check(
            criterion, lambda own: own > pierella, lambda own: f"{own:.2f} against {pierella:.2f}"
        )

    def correlation(measure: str, error: Floats) -> float:
        return float(np.corrcoef(replay[measure].sel(who="person"), smoothed(error))[0, 1])

    yield is_larger_for_hml(
        f"it falls further in the first {_EARLY_TRIALS} trials",
        lambda error: error[0] - error[_EARLY_TRIALS - 1],
    )
    for measure in TRIAL_ERRORS:
        criterion = f"it correlates better with {_in_words(measure)}"
        yield is_larger_for_hml(criterion, partial(correlation, measure))
