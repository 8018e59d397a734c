"""What happens to a reaching learner: blocks of trials in force fields."""

from typing import Annotated, Any, Literal, Self, TypeAlias

import numpy as np
import pandas as pd
from pydantic import Field, field_validator, model_validator

from motorlearn.core.arrays import Floats
from motorlearn.core.errors import InputError, unknown
from motorlearn.core.model import Protocol
from motorlearn.core.settings import Settings

MAX_TRIALS = 5_000

_Entry: TypeAlias = Annotated[float, Field(ge=-1e5, le=1e5)]
_Matrix: TypeAlias = tuple[tuple[_Entry, _Entry], tuple[_Entry, _Entry]]

# Each named field's usual strength, and its force per unit of strength and of (px, py, vx, vy).
_NAMED: dict[str, tuple[float, Any]] = {
    "divergent": (150.0, ((1, 0, 0, 0), (0, 0, 0, 0))),
    "velocity": (0.7, ((0, 0, 13, -18), (0, 0, 18, 13))),
    "curl": (15.0, ((0, 0, 0, 1), (0, 0, -1, 0))),
}
_FIELDS = ("null", *_NAMED, "linear", "channel")
_NO_FORCE = ((0.0, 0.0), (0.0, 0.0))
_SIDEWAYS = (0, [1, 3])  # The force along x that a straight reach along y meets.


class ForceField(Settings):
    """A force on the hand that is linear in its position (from the target) and its velocity."""

    field: Literal["null", "divergent", "velocity", "curl", "linear", "channel"] = "null"
    """The kind of field."""
    strength: _Entry | None = None
    """Divergent: N/m (150). Velocity: the paper's chi (0.7). Curl: N s/m, clockwise (15)."""
    stiffness: _Matrix | None = None
    """A linear field's force per displacement, in N/m."""
    viscosity: _Matrix | None = None
    """A linear field's force per velocity, in N s/m."""

    @field_validator("field", mode="before")
    @classmethod
    def _known_field(cls, name: Any) -> str:
        if (folded := str(name).strip().casefold()) not in _FIELDS:
            raise unknown("field", name, _FIELDS)
        return folded

    @model_validator(mode="after")
    def _numbers_suit_the_field(self) -> Self:
        if self.strength is not None and self.field not in _NAMED:
            raise InputError(
                f"a {self.field} field has no strength. Remove it, or set field to one of "
                f"{', '.join(_NAMED)}."
            )
        if (self.field == "linear") != bool(self.stiffness or self.viscosity):
            raise InputError(
                'field = "linear" goes with a stiffness or viscosity matrix. Give both or neither.'
            )
        return self

    @property
    def force(self) -> Floats:
        """The 2 x 4 matrix that turns (px, py, vx, vy) into newtons."""
        if self.field in _NAMED:
            usual, pattern = _NAMED[self.field]
            strength: float = usual if self.strength is None else self.strength
            return np.array(pattern, dtype=np.float64) * strength
        return np.hstack([self.stiffness or _NO_FORCE, self.viscosity or _NO_FORCE])


class Block(ForceField):
    """Consecutive trials in one field."""

    trials: int = Field(ge=1, le=MAX_TRIALS)
    """How many trials, counting those in the channel."""
    channel_every: int | None = Field(None, ge=1, le=MAX_TRIALS)
    """Make every nth trial of the block a force-channel trial."""
    learning: bool = True
    """False holds the gain as it is, to measure it."""
    lateral_limit: float | None = Field(None, gt=0, le=10)
    """Metres to either side at which a trial is aborted: 0.03 if divergent, otherwise 0.3."""

    @model_validator(mode="after")
    def _has_its_channel_trials(self) -> Self:
        if (self.channel_every or 1) > self.trials:
            raise InputError(
                f"channel_every = {self.channel_every} puts no channel trial among "
                f"{self.trials} trials. Lower it or remove it."
            )
        return self


class ReachingProtocol(Protocol):
    """Reaches along y to a target at the origin, in a sequence of blocks."""

    blocks: tuple[Block, ...] = Field(min_length=1)
    """The blocks, in order."""
    field_scale: float = Field(1.0, ge=-100, le=100)
    """Multiplies every field."""
    adapted_to: ForceField | None = None
    """Start with the learner's optimal gain for this field, not the baseline gain."""
    distance: float = Field(0.25, ge=0.01, le=2)
    """Metres from the start to the target."""
    target_radius: float = Field(0.0125, gt=0)
    """Metres from the target within which the hand has arrived."""
    time_limit: float = Field(1.0, ge=0.01, le=20)
    """Seconds after which a trial ends."""
    stop_at_target: bool = True
    """False lets every trial that is not aborted last until the time limit."""
    channel_stiffness: float = Field(6000.0, gt=0, le=1e5)
    """The channel's lateral spring, in N/m."""
    channel_damping: float = Field(50.0, ge=0, le=1e4)
    """The channel's lateral damper, in N s/m."""

    @field_validator("adapted_to", mode="before")
    @classmethod
    def _field_by_name(cls, value: Any) -> Any:
        return {"field": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _can_be_run(self) -> Self:
        if (total := sum(block.trials for block in self.blocks)) > MAX_TRIALS:
            raise InputError(f"The blocks hold {total:,} trials; the limit is {MAX_TRIALS:,}.")
        if self.target_radius >= self.distance:
            raise InputError(
                "The hand would start inside the target. Make target_radius smaller than "
                "distance; both are in metres."
            )
        return self

    @property
    def forces(self) -> Floats:
        """Each block's field as a 2 x 4 matrix. A channel block probes the field before it."""
        forces = [self.adapted_to.force if self.adapted_to else ForceField().force]
        for block in self.blocks:
            forces.append(forces[-1] if block.field == "channel" else block.force)
        return self.field_scale * np.array(forces[1:])

    @property
    def channel_force(self) -> Floats:
        """The channel's walls as a field."""
        return np.array([[-self.channel_stiffness, 0, -self.channel_damping, 0], [0, 0, 0, 0]])

    @property
    def probed_force(self) -> Floats | None:
        """The field that an adaptation index of 1 cancels: the first that pushes sideways."""
        return next((force for force in self.forces if force[_SIDEWAYS].any()), None)

    def schedule(self) -> pd.DataFrame:
        """Return one row a trial, with `perturbation` as a signed share of the probed field."""
        counts = [block.trials for block in self.blocks]
        block = np.repeat(np.arange(len(counts)), counts)
        position = np.concatenate([np.arange(1, count + 1) for count in counts])
        every = [1 if b.field == "channel" else b.channel_every or np.inf for b in self.blocks]
        channel = position % np.array(every)[block] == 0
        limits = [b.lateral_limit or (0.03 if b.field == "divergent" else 0.3) for b in self.blocks]
        shares = np.zeros(len(counts))
        if (probed := self.probed_force) is not None:
            pushes = np.array([force[_SIDEWAYS] for force in self.forces])
            shares = np.linalg.lstsq(probed[_SIDEWAYS][:, None], pushes.T)[0][0].round(12) + 0.0
        return pd.DataFrame(
            {
                "block": block + 1,
                "field": np.array([b.field for b in self.blocks])[block],
                "channel": channel,
                "learning": np.array([b.learning for b in self.blocks])[block] & ~channel,
                "lateral_limit": np.array(limits)[block],
                "perturbation": np.where(channel, 0.0, shares[block]),
            },
            index=pd.RangeIndex(1, len(block) + 1, name="trial"),
        )
