"""What `measure` found and how, in words."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from motorlearn.adaptation.as_read import sample_in_words, schedule_in_words
from motorlearn.adaptation.measuring.phases import EXPOSURE
from motorlearn.adaptation.measuring.study import Study
from motorlearn.adaptation.measuring.tables import SINGLE_TRIAL
from motorlearn.adaptation.measuring.testing import BETWEEN_GROUPS, searched_cycles
from motorlearn.adaptation.measuring.timecourse import (
    LARGE_GROUP,
    has_free_start,
)
from motorlearn.adaptation.measuring.windows import CYCLES_BEFORE, Windows
from motorlearn.analysis.clusters import MOST_ENUMERATED, THRESHOLD
from motorlearn.analysis.estimates import with_interval
from motorlearn.analysis.resampling import RESAMPLES
from motorlearn.analysis.significance import ANOVA, MEAN, SIGNIFICANCE
from motorlearn.core.intervals import percent
from motorlearn.core.words import capitalised, counted, listed

_MOST_QUOTED = 4
_FIGURES = 3
_DEFINITIONS = {
    "aftereffect": "The aftereffect was the first cycle after the perturbation.",
    "decay": "Decay was an exposure's last cycle minus the last cycle of the retention phase, and "
    "retention the latter over the former.",
    "rebound": "Rebound was the last cycle of the retention phase minus that of the reversal.",
    "savings": "Savings were early learning in a later exposure minus that in the first, each less "
    f"the mean of the {CYCLES_BEFORE} cycles before it.",
    "variability": "Variability was the standard deviation within targets over the baseline's "
    "cycles, averaged over targets.",
}


def in_short(tests: pd.DataFrame) -> pd.DataFrame:
    """Return some of the tests as a results section gives them."""
    rows = [
        (row.phase, row.measure, row.group, row.n, _estimate(row), _statistic(row), _effect(row))
        for row in tests.itertuples()
    ]
    short = pd.DataFrame(
        rows, columns=[*tests.columns[:2], "group", "n", "estimate", "test", "effect"]
    )
    for name in ("p", "p_holm"):
        short.insert(len(short.columns) - 1, name, tests[name].map(_p_in_words).to_numpy())
    return short


def finding(study: Study, tests: pd.DataFrame, clusters: pd.DataFrame) -> str:
    """Give the schedule as it was read, the headline measure, and any differences."""
    data = study.data
    sentences = [schedule_in_words(data)]
    is_of_a_group = tests["group"].isin(list(study.groups)) & (tests["test"] != ANOVA)
    own = tests[is_of_a_group]
    unit = f", in {data.unit}" if data.unit else ""
    intervals = f" ({percent(study.options['level'])} intervals)" if own["lower"].count() else ""
    late = own[own["measure"] == "late"]
    single = own[own["measure"].str.fullmatch(f"{SINGLE_TRIAL}[^ ]+")]
    if len(late):
        late = late[late["phase"] == late["phase"].iloc[0]]
        subject = f"Late learning in {late['phase'].iloc[0]}"
        sentences.append(f"{subject}{unit}{intervals}: {_quoted(late, '')}.")
    elif len(single):
        sizes = single["measure"].str.removeprefix(SINGLE_TRIAL).str.replace("_", " ")
        names = "after " + sizes
        sentences.append(f"Single-trial learning{unit}{intervals}: {_quoted(single, names)}.")
    if len(savings := own[own["measure"] == "savings"]):
        savings = savings[savings["phase"] == savings["phase"].iloc[0]]
        sentences.append(f"Savings in {savings['phase'].iloc[0]}: {_quoted(savings, '')}.")
    if len(study.groups) > 1:
        sentences += _on_groups(tests[tests["p_holm"].notna()], clusters)
    return " ".join(sentences)


def _on_groups(pairs: pd.DataFrame, clusters: pd.DataFrame) -> Iterator[str]:
    corrected = f"p < {SIGNIFICANCE:g}, corrected for pairs of groups only"
    differing = pairs[pairs["p_holm"] < SIGNIFICANCE].sort_values("p_holm")
    if len(differing):
        first = next(differing.itertuples())
        yield (
            f"Groups differ in {len(differing)} of {len(pairs)} comparisons ({corrected}), most "
            f"clearly in {first.measure} of {first.phase}: {with_interval(first, _FIGURES)} "
            f"({first.group})."
        )
    elif len(pairs):
        yield f"None of {len(pairs)} comparisons shows that groups differ ({corrected})."
    between = clusters[clusters["test"] == BETWEEN_GROUPS]
    if phases := list(between.loc[between["p_holm"] < SIGNIFICANCE, "phase"].unique()):
        yield f"Clusters show that groups' curves differ in {listed(phases, _MOST_QUOTED)}."


def _quoted(rows: pd.DataFrame, what: "pd.Series[str] | str") -> str:
    """List the first estimates, each followed by what it is of and by any group."""
    whose = ("(" + rows["group"] + ")").where(rows["group"] != "", "")
    pairs = zip(rows.itertuples(), (what + (" " + whose)).str.strip(), strict=True)
    entries = [f"{with_interval(row, _FIGURES)} {name}".strip() for row, name in pairs]
    return listed(entries, _MOST_QUOTED)


def _estimate(row: Any) -> str:
    return "" if row.test == ANOVA else with_interval(row, _FIGURES)


def _statistic(row: Any) -> str:
    if row.test == ANOVA:
        return f"F({row.df:g}, {row.df_error:g}) = {row.statistic:.2f}"
    return "" if row.test == MEAN else f"t({round(row.df, 1):g}) = {row.statistic:.2f}"


def _effect(row: Any) -> str:
    return f"{row.effect} = {row.effect_size:.2f}" if row.effect else ""


def _p_in_words(p: float) -> str:
    if np.isnan(p):
        return ""
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def methods(study: Study, tables: dict[str, pd.DataFrame]) -> str:
    """Return a paragraph for a paper."""
    sentences = [
        f"The data were analysed with motorlearn. {sample_in_words(study.data)}",
        *study.prepared.steps.values(),
        _on_cycles(study),
        *_on_measures(study, set(tables["measures"]["measure"])),
    ]
    if tables["tests"]["p"].notna().any():
        sentences.append(_on_tests(study))
        sentences += _on_clusters(study)
    if len(tables["exponentials"]):
        sentences.append(_on_exponentials(study))
    return " ".join([*sentences, f"All intervals are {percent(study.options['level'])}."])


def _on_cycles(study: Study) -> str:
    main, *others = study.layout.series
    sizes = [f"{size:,}" for size in np.unique(main.sizes[main.lengths.any(axis=0)])]
    sentence = (
        f"Responses were averaged in cycles of {' or '.join(sizes)} trials within each phase."
    )
    if sizes == ["1"]:
        sentence = "Each trial counted as one cycle."
    if others:
        kinds = capitalised(listed([series.name for series in others]))
        sentence += (
            f" {kinds} that interrupted a phase were analysed apart, in cycles of their own."
        )
    return sentence


def _on_measures(study: Study, measured: set[str]) -> Iterator[str]:
    phases: dict[Windows, list[str]] = {}
    for curves in study.curves:
        for name, windows in curves.windows.items():
            phases.setdefault(windows, []).append(curves.series.label(name))
    for windows, names in phases.items():
        yield (
            f"In {listed(names)}, early learning was the mean of cycles {windows.first} to "
            f"{windows.last}, and late learning that of the last {counted(windows.late, 'cycle')}."
        )
    if phases and not study.data.is_trained.all():
        yield "Learning was measured only at the targets at which a person met a perturbation."
    yield from (sentence for name, sentence in _DEFINITIONS.items() if name in measured)
    if any(name.startswith(SINGLE_TRIAL) for name in measured):
        yield (
            "Single-trial learning was the response after a trial minus that before it, signed "
            "towards correction, and averaged for each size of the imposed error. In blocks, only "
            "the first trial counted, and a rotation's error was its jump from the block before."
        )


def _on_tests(study: Study) -> str:
    sentence = "Measures were tested against zero with one-sample or paired t-tests."
    if len(study.groups) > 1:
        test = "Student's" if study.options["t_test"] == "student" else "Welch's"
        sentence += f" Groups were compared with {test} t-test"
        if len(study.groups) > 2:
            sentence += ", corrected over pairs by Holm's method, and with a one-way ANOVA"
        sentence += "."
    return (
        f"{sentence} All tests were two-sided, and none was corrected for the number of measures."
    )


def _on_clusters(study: Study) -> Iterator[str]:
    cycles = searched_cycles(study, study.curves[0]) + 1
    if len(cycles):
        yield (
            f"Curves were tested over cycles {cycles[0]} to {cycles[-1]} by cluster permutation "
            "(Maris and Oostenveld 2007, J Neurosci Methods 164:177). Neighbouring cycles of one "
            f"phase whose t had one sign and p < {THRESHOLD:g} were joined, and the sum of their t "
            "was judged against the largest absolute sum under flips of whole people's signs, or "
            "shuffles of their groups: all arrangements if there were at most "
            f"{MOST_ENUMERATED:,}, and otherwise {study.options['permutations']:,} random ones."
        )
        if len(set(map(len, study.groups.values()))) > 1 and study.options["t_test"] == "welch":
            yield (
                "Between groups of different sizes, p was the larger of that and the p under sign "
                "flips of people's residuals from their group's mean, which allows for unequal "
                "variances."
            )


def _on_exponentials(study: Study) -> str:
    is_fixed = any(not has_free_start(study, n) for n in study.layout.of_kind(EXPOSURE))
    start = "fixed at 0 in an exposure and otherwise free" if is_fixed else "free"
    sentence = (
        "Each group's mean in each steady phase was fitted by least squares with y(n) = asymptote "
        "+ (start − asymptote)(1 − rate)^n, where n counts the phase's earlier trials. The start "
        f"was {start}, the rate between 0 and 1, and the asymptote within twice the largest mean "
        f"response. Percentile intervals come from {RESAMPLES:,} resamples of people"
    )
    if min(map(len, study.groups.values())) < LARGE_GROUP:
        sentence += (
            f", and for fewer than {LARGE_GROUP} were stretched by the ratio of Student's interval "
            "for a mean to the bootstrap's"
        )
    return f"{sentence}."
