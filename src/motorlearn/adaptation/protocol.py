"""What happens to the learner: blocks of trials."""

from itertools import pairwise
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, field_validator, model_validator

from motorlearn.core.arrays import Floats
from motorlearn.core.errors import InputError
from motorlearn.core.model import Protocol
from motorlearn.core.settings import Settings

FEEDBACK = ("normal", "clamp", "none")
"""What a learner can see: their own error, an error that the experimenter fixed, or nothing."""
STANDARD = ("participant", "trial", "perturbation", "feedback", "break_follows", "response")
"""The columns of every table of trials. Any others are the user's own."""
GAP = "seconds_after"
"""The column of seconds from each trial to the next, if they are known."""
AIM = "aim"
NO_AIM = "no_aim"
"""The columns of any aim reports, and of the trials on which people drop their strategy."""
MAX_TRIALS = 100_000
"""The most trials that one person may have. It stops a mistyped number from filling the memory."""

_Count = Annotated[int, Field(ge=1, le=MAX_TRIALS)]
_Size = Annotated[float, Field(ge=-1e9, le=1e9)]


class Block(Settings):
    """Trials with one kind of feedback."""

    trials: _Count
    """How many there are."""
    perturbation: _Size | tuple[_Size, ...] = 0.0
    """The perturbation or clamped error. A list is repeated until the block is full."""
    ramp_to: _Size | None = None
    """Change the perturbation evenly, to reach this on the last trial."""
    feedback: Literal["normal", "clamp", "none"] = "normal"
    """What the learner sees."""
    break_follows: bool = False
    """Whether a break follows the last trial."""
    columns: dict[str, float | str | tuple[float, ...] | tuple[str, ...]] = Field(default={})
    """Further columns, for `by` or for a user's model. A list is repeated."""

    @field_validator("feedback", mode="before")
    @classmethod
    def _in_any_case(cls, value: object) -> object:
        return value.strip().casefold() if isinstance(value, str) else value

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name, value in {**self.columns, "perturbation": self.perturbation}.items():
            if isinstance(value, tuple) and not 1 <= len(value) <= self.trials:
                raise InputError(f"{name} must list from 1 to {self.trials} values.")
        if self.ramp_to is not None and isinstance(self.perturbation, tuple):
            raise InputError("a ramp starts from one perturbation, not from a list.")
        if taken := set(self.columns) & set(STANDARD):
            raise InputError(f"{min(taken)} is a standard column. Choose another name.")
        return self

    def perturbations(self) -> Floats:
        """Return each trial's perturbation. A ramp has already taken one step on its first."""
        if self.ramp_to is None:
            return np.resize(self.perturbation, self.trials)
        return np.linspace(self.perturbation, self.ramp_to, self.trials + 1)[1:]


class TrialProtocol(Protocol):
    """A schedule of perturbations and feedback."""

    blocks: tuple[Block, ...] = Field(min_length=1)
    """The blocks, in order."""
    repeat: _Count = 1
    """How often the whole list of blocks is run."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.repeat * sum(block.trials for block in self.blocks) > MAX_TRIALS:
            raise InputError(f"a protocol may have at most {MAX_TRIALS:,} trials.")
        names = {name for block in self.blocks for name in block.columns}
        for number, block in enumerate(self.blocks, 1):
            if missing := names - set(block.columns):
                raise InputError(f"block {number} lacks the column {min(missing)}. Give its value.")
        return self

    def table(self) -> pd.DataFrame:
        """Return one row a trial: trial, perturbation, feedback, break_follows and any others."""
        blocks = self.blocks * self.repeat
        lengths = [block.trials for block in blocks]
        breaks = np.zeros(sum(lengths), dtype=np.int8)
        breaks[np.cumsum(lengths) - 1] = [block.break_follows for block in blocks]
        kinds = np.repeat([FEEDBACK.index(block.feedback) for block in blocks], lengths)
        columns = {
            "trial": np.arange(1, len(breaks) + 1),
            "perturbation": np.concatenate([block.perturbations() for block in blocks]),
            "feedback": pd.Categorical.from_codes(kinds, pd.Index(FEEDBACK)),
            "break_follows": breaks,
        }
        for name in blocks[0].columns:
            columns[name] = np.concatenate([np.resize(b.columns[name], b.trials) for b in blocks])
        return pd.DataFrame(columns)

    @classmethod
    def of(cls, table: pd.DataFrame) -> "TrialProtocol":
        """Return the protocol that replays one person's table, with its complete other columns."""
        others = {
            str(name): column.to_numpy(float if pd.api.types.is_numeric_dtype(column) else str)
            for name, column in table.items()
            if name not in STANDARD and column.notna().all()
        }
        perturbation = table["perturbation"].to_numpy()
        kinds = table["feedback"].to_numpy(str)
        breaks = table["break_follows"].to_numpy(bool)
        # A block ends where the feedback changes, at a break, and on the last trial.
        ends_block = np.append((kinds[1:] != kinds[:-1]) | breaks[:-1], True)
        ends = np.flatnonzero(ends_block) + 1
        blocks = [
            Block(
                trials=end - first,
                perturbation=_one_or_all(perturbation[first:end]),
                feedback=kinds[first],
                break_follows=breaks[end - 1],
                columns={name: _one_or_all(values[first:end]) for name, values in others.items()},
            )
            for first, end in pairwise([0, *ends])
        ]
        return cls(blocks=tuple(blocks))


def _one_or_all(values: np.ndarray) -> Any:
    """Return a block's values as its setting: a single one if they are all the same."""
    return values[0].item() if (values == values[0]).all() else tuple(values.tolist())


def _exposure(name: str, trials: int, perturbation: float) -> dict[str, Any]:
    return {"trials": trials, "perturbation": perturbation, "columns": {"exposure": name}}


BUILT_IN: dict[str, list[dict[str, Any]]] = {
    "spontaneous-recovery": [
        {"trials": 40},
        {"trials": 160, "perturbation": 30},
        {"trials": 16, "perturbation": -30},
        {"trials": 48, "feedback": "clamp"},
    ],
    "savings": [
        # Were baseline and washout part of an exposure, they would pull its rate towards theirs.
        _exposure("neither", 40, 0),
        _exposure("first", 80, 30),
        _exposure("neither", 80, 0),
        _exposure("second", 80, 30),
    ],
    "gradual": [
        {"trials": 40},
        {"trials": 120, "ramp_to": 30},
        {"trials": 40, "perturbation": 30},
        {"trials": 40, "feedback": "none"},
    ],
}
"""Each built-in protocol's blocks. The first is the default."""
