"""Options that apply to tables of trials."""

from typing import Any

from motorlearn.cli.options import Group, option

_COLUMNS, _PANEL, _DESIGN = "Tables of trials: columns", "Tables of trials", "Experiments of trials"


def _column(text: str) -> Any:
    return option(str, text, _COLUMNS, metavar="COLUMN")


READING: Group = {
    "participant": _column("Who did the trial; several with commas."),
    "trial": _column("The trial's number."),
    "block": _column("The block, if trial numbers restart."),
    "response": _column("The response; or one column a person, with commas."),
    "perturbation": _column("The rotation, field strength or clamped error."),
    "feedback": _column("normal, clamp or none; or 1 and 0."),
    "clamp": _column("1 on clamp trials."),
    "clamp_value": _column("The clamped error, if it has its own column."),
    "no_feedback": _column("1 on trials without feedback."),
    "breaks": _column("1 where a break follows the trial."),
    "target": _column("The target's angle."),
    "ignore": _column("Columns to leave out, with commas."),
    "sheet": option(str, "The Excel sheet or MATLAB table.", _PANEL, metavar="NAME"),
    "codes": option(str, "What codes mean: 360=clamp,empty=0.", _PANEL, metavar="CODE=MEANING"),
    "schedule": option(str, "A protocol or table with the schedule.", _PANEL, metavar="FILE"),
    "sign": option(str, "Of responses to perturbations: same, opposite or each.", _PANEL),
    "angles": option(str, "absolute, or relative to the target.", _PANEL),
    "baseline": option(str, "Subtract each person's baseline.", _PANEL, metavar="FIRST:LAST"),
    "trials": option(str, "Use only these trials.", _PANEL, metavar="FIRST:LAST"),
    "exclude": option(str, "Participants to leave out, with commas.", _PANEL, metavar="NAMES"),
    "only": option(str, "Keep only some groups: group=A,B.", _PANEL, metavar="COLUMN=VALUES"),
}
COMPARING: Group = {
    "keep_wild": option(bool, "Do not set wild trials aside.", _PANEL, "--keep-wild"),
}
FITTING: Group = {
    "pool": option(bool, "Pool people (default: if there are enough).", _PANEL, "--pool/--no-pool"),
    "by": option(str, "Compare groups, or conditions within people.", _PANEL, metavar="COLUMN"),
    "differ": option(str, "Parameters that change within a person.", _PANEL, metavar="NAMES"),
    "average": option(str, "Fit each group's mean or median curve.", _PANEL, metavar="mean|median"),
    "shared": option(bool, "One set of parameters for all groups' curves.", _PANEL, "--shared"),
    **COMPARING,
}
RECOVERING: Group = {
    "typical": option(
        str, "The typical person: rate=0.1,motor_noise=4.", _DESIGN, metavar="VALUES"
    ),
    "spread": option(float, "SD between people, in logits (default 0.5).", _DESIGN),
    "effect": option(str, "The change to look for: rate=0.05.", _DESIGN, metavar="VALUES"),
    "by": option(
        str, "The protocol's column of conditions (default: two groups).", _DESIGN, metavar="COLUMN"
    ),
    "experiments": option(int, "Repeats (default 10, or 40 with --effect).", _DESIGN),
}
