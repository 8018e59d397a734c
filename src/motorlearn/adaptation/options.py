"""The options of each verb for tables of trials. Nothing numerical is imported here."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

from typing_extensions import TypedDict

from motorlearn.analysis import options as common
from motorlearn.analysis.options import MAX_PARTICIPANTS, Names, Span
from motorlearn.core.options import Option

if TYPE_CHECKING:
    import pandas as pd

    from motorlearn.core.parameters import Values
    from motorlearn.io.files import FilePath
    from motorlearn.io.protocols import ProtocolLike

MAX_EXPERIMENTS = 1000
MAX_PERMUTATIONS = 1_000_000
EARLY = "3:7"
LATE = 10
"""The windows of Kim, Parvin and Ivry (2019), in cycles."""

_BASELINES = ("target-mean", "target-median", "person-mean", "person-median", "nothing")
_POSITIVE = (1e-9, 1e9)
_COLUMN = Option(metavar="COLUMN")
_MARK = Option(metavar="COLUMN[=VALUES]")
_RANGE = Option(metavar="FIRST:LAST")


class ColumnOptions(TypedDict, total=False):
    """The options that name a column for a role, where its own name does not say."""

    participant: Annotated[Names, _COLUMN]
    """The column that says who did each trial, or several that do so together."""
    trial: Annotated[str, _COLUMN]
    """The column of trial numbers."""
    block: Annotated[Names, _COLUMN]
    """The column of blocks, if trial numbers restart in each."""
    response: Annotated[Names, _COLUMN]
    """The column of responses. In a wide table, one column a person; a * matches any text."""
    perturbation: Annotated[str, _COLUMN]
    """The column of rotations, field strengths or clamped errors."""
    feedback: Annotated[str, _COLUMN]
    """The column that says what was seen: normal, clamp or none; or 1 and 0. The word "normal" in
    its place says that every trial was seen."""
    clamp: Annotated[str, _MARK]
    """The column that is 1 on clamp trials; or a column with the values that mark them, as in
    kind=probe or trial=21:110."""
    clamp_value: Annotated[str, _COLUMN]
    """The column of clamped errors, if they are apart from the perturbation."""
    no_feedback: Annotated[str, _MARK]
    """The column that is 1 on trials without feedback; or a column with the values that mark them,
    as in blur=4."""
    breaks: Annotated[str, _COLUMN]
    """The column that is 1 where a break follows the trial."""
    break_before: Annotated[str, _COLUMN]
    """The column that is 1 on the first trial after a break."""
    gap_after: Annotated[str, _COLUMN]
    """The column of times from each trial to the next, by which models then forget."""
    gap_before: Annotated[str, _COLUMN]
    """The column of times since the trial before."""
    trial_time: Annotated[str, _COLUMN]
    """The column of the times at which trials began, on one running clock."""
    target: Annotated[str, _COLUMN]
    """The column of the targets' angles, in degrees."""


class ReadOptions(ColumnOptions, common.RowOptions, common.SheetOptions, total=False):
    """How to read a table of trials, where the file does not say."""

    aim: Annotated[str, _COLUMN]
    """The column of reported aims, from the target and with the responses' sign."""
    no_aim: Annotated[str, _MARK]
    """The column that is 1 where people were told to drop their strategy; or a column with the
    values that mark those trials."""
    ignore: Annotated[Names, _COLUMN]
    """Columns to leave out."""
    codes: Annotated[str | Mapping[Any, str | float], Option(metavar="CODE=MEANING")]
    """What the codes for feedback or perturbations mean, as in 360=clamp,empty=0. With
    empty=above, an empty perturbation repeats the one above it."""
    schedule: Annotated["ProtocolLike | pd.DataFrame", Option(metavar="FILE")]
    """A protocol or a table that holds the schedule, if the data do not."""
    sign: Annotated[str, Option(choices=("same", "opposite", "each"))]
    """The sign of learned responses against the perturbation's; "each" finds it person by person.
    By default one sign is found for everyone."""
    angles: Annotated[str, Option(choices=("absolute", "relative"))]
    """Whether responses are absolute angles, or relative to the target."""
    response_is_error: bool
    """The response is the error that people saw, and not their own output."""
    perturbation_scale: Annotated[float, Option(within=_POSITIVE, metavar="FACTOR")]
    """Multiply perturbations by this, to bring them to the responses' unit."""
    gain_of: Annotated[float, Option(within=_POSITIVE, metavar="DISTANCE")]
    """The perturbation is a gain, on a movement of this extent in the responses' unit."""
    clamp_error: Annotated[str, Option(choices=("zero", "perturbation"))]
    """The error in a clamp: zero whatever the perturbation's column holds, or what it holds."""
    gap_unit: Annotated[str, Option(choices=("milliseconds", "seconds", "minutes"))]
    """The unit of the times between trials. By default seconds."""
    zeros: Annotated[str, Option(choices=("padding", "missing", "responses"))]
    """What responses of exactly 0 are: missing where they come in runs or end a person's trials
    ("padding"), missing everywhere, or true responses. "padding" also covers a long run of any
    other value that ends a person's trials."""
    unit: Annotated[str, Option(metavar="TEXT")]
    """The responses' unit, for figures and text. By default what their column's name says."""
    as_read: bool
    """Take the data as they were read, though they look misread. It does not say which trials were
    seen."""
    baseline: Annotated[Span, _RANGE]
    """Subtract each person's median response over these trials."""
    trials: Annotated[Span, _RANGE]
    """Use only these trials."""
    exclude: Annotated[Names, Option(metavar="NAMES")]
    """Participants to leave out."""
    only: Annotated[str, Option(metavar="COLUMN=VALUES")]
    """Keep only the people who have one of some values, as in group=A,B."""


class MeasureOptions(common.LevelOptions, common.RunOptions, total=False):
    """The options of `measure`."""

    by: Annotated[str, _COLUMN]
    """Compare the groups of people that a column names."""
    phases: Annotated[str, _COLUMN]
    """The column that names the phases. By default they are found from the schedule."""
    bin: Annotated[int, Option(within=(1, 100_000), metavar="N")]
    """How many trials make a cycle. By default as many as the phase has targets, or else one."""
    outliers: Annotated[Span, Option(default="wild", metavar="RULE")]
    """Which responses to drop: "wild" ones, as `fit` does; those of Kim et al.'s rule, "kim"; those
    outside a window such as -60:15, with the file's signs; or "none"."""
    subtract: Annotated[str, Option(choices=_BASELINES)]
    """The baseline to take from each person's responses. By default each target's mean, unless the
    reading option `baseline` has subtracted one."""
    baseline_cycles: Annotated[Span, _RANGE]
    """The cycles of that baseline, and of variability. By default those of the last baseline with
    feedback, but for its first."""
    early: Annotated[Span, _RANGE]
    """The cycles of early learning, counted from an exposure's start. By default 3:7."""
    late: Annotated[int, Option(within=(1, 100_000), metavar="N")]
    """How many of an exposure's last cycles give late learning. By default 10."""
    t_test: Annotated[str, Option(default="welch", choices=("welch", "student"))]
    """The test between two groups. Student's assumes that they have the same variance."""
    cluster_cycles: Annotated[Span, _RANGE]
    """The cycles in which to look for clusters. By default all from the first perturbation on."""
    permutations: Annotated[int, Option(default=9999, within=(99, MAX_PERMUTATIONS))]
    """How many arrangements a cluster test draws, if there are too many to try them all."""
    start: Annotated[str, Option(choices=("zero", "free"))]
    """Where an exposure's exponential starts. By default at zero if there is only one exposure."""


class CompareOptions(common.InferenceOptions, total=False):
    """The options of `compare`."""

    keep_wild: Annotated[bool, Option(default=False)]
    """Keep the wild trials, which the likelihood would otherwise set aside."""


class FitOptions(CompareOptions, common.FitOptions, total=False):
    """The options of `fit`."""

    method: Annotated[str, Option(choices=("likelihood", "least-squares"))]
    """How to fit. By default by likelihood, or by least squares for an average curve."""
    pool: Annotated[bool, Option(negatable=True)]
    """Draw people's parameters from their group's distribution. By default, if there are enough
    people."""
    by: Annotated[str, _COLUMN]
    """Compare the groups of people, or the conditions within each person, that a column names."""
    differ: Annotated[Names, Option(metavar="NAMES")]
    """The parameters that change between a person's conditions."""
    formula: Annotated[str | Sequence[str], Option(metavar="TEXT")]
    """Covariates and crossed designs of a pooled fit, as in "rate ~ group * exposure + age". Give
    one for each parameter, or join parameters with +. With none before the ~, it is for all."""
    categorical: Annotated[Names, _COLUMN]
    """The columns of a formula whose numbers only name groups."""
    numeric: Annotated[Names, _COLUMN]
    """The columns of a formula that hold amounts, though they have only a few values."""
    average: Annotated[str, Option(choices=("mean", "median"))]
    """Fit each group's average curve, in place of its people."""
    shared: Annotated[bool, Option(default=False)]
    """Fit all groups' average curves with one set of parameters."""


class RecoverOptions(common.InferenceOptions, total=False):
    """The options of `recover`."""

    participants: Annotated[int, Option(default=20, within=(1, MAX_PARTICIPANTS))]
    """How many people there are in one experiment, in all."""
    experiments: Annotated[int, Option(within=(1, MAX_EXPERIMENTS))]
    """How often the experiment is repeated. By default 10 times, or 40 to look for an effect."""
    typical: Annotated["FilePath | Values", Option(metavar="FIT|VALUES")]
    """A pilot's fit or its folder, or the typical person's parameters, as in
    rate=0.1,motor_noise=4. By default the model's own."""
    spread: Annotated[float, Option(within=(0, 3))]
    """The standard deviation of a parameter between people, in logits. By default the pilot's, with
    its uncertainty, or else 0.5."""
    effect: Annotated[str | Mapping[str, float], Option(metavar="VALUES")]
    """The change to look for, which is added to parameters, as in rate=0.05."""
    by: Annotated[str, _COLUMN]
    """The protocol's column whose later conditions have the effect. Without it, a second group of
    people has it."""
