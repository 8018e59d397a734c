"""What happens to a reaching learner: blocks of trials in force fields."""

from typing import Annotated, Any, Literal, NamedTuple, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import Field, field_validator, model_validator

from motorlearn.core.arrays import Booleans, Floats
from motorlearn.core.errors import InputError, unknown
from motorlearn.core.model import Protocol
from motorlearn.core.settings import Settings
from motorlearn.reaching.fields import Fields, probed_among, shares_of

MAX_TRIALS = 5_000

BUILT_IN: dict[str, list[dict[str, str | int]]] = {
    "divergent": [{"field": "divergent", "trials": 50}],
    "velocity": [{"field": "velocity", "trials": 50}],
    "curl": [
        {"field": "null", "trials": 20, "channel_every": 4},
        {"field": "curl", "trials": 120, "channel_every": 4},
        {"field": "null", "trials": 60, "channel_every": 4},
    ],
}
"""The blocks of each protocol that has a name. The first is the default."""

_Entry: TypeAlias = Annotated[float, Field(ge=-1e5, le=1e5)]
_Matrix: TypeAlias = tuple[tuple[_Entry, _Entry], tuple[_Entry, _Entry]]
_NO_FORCE = ((0.0, 0.0), (0.0, 0.0))


class _NamedField(NamedTuple):
    """A field of a fixed shape: its usual strength, and its two matrices at a strength of 1."""

    strength: float
    stiffness: _Matrix = _NO_FORCE
    viscosity: _Matrix = _NO_FORCE


# The first two are those of Bian, Wolpert and Jiang (2020), section 3.2.
NAMED_FIELDS = {
    "divergent": _NamedField(150.0, stiffness=((1, 0), (0, 0))),
    "velocity": _NamedField(0.7, viscosity=((13, -18), (18, 13))),
    "curl": _NamedField(15.0, viscosity=((0, 1), (-1, 0))),
    "lateral": _NamedField(6.0, viscosity=((0, 1), (0, 0))),
}
MATRIX_COLUMNS = tuple(
    f"{kind}_{row}{column}"
    for row in "xy"
    for kind in ("stiffness", "viscosity")
    for column in "xy"
)
"""The columns of a table of trials that give a linear field's 2 x 4 matrix, row by row."""
_FIELDS = ("null", *NAMED_FIELDS, "linear", "channel")

# The metres to either side at which a trial is aborted, unless its block says otherwise. Both are
# our choice. A hand that strays in a divergent field runs away, so it is stopped early. Elsewhere
# there is room for a first reach in the velocity field, which strays 18 cm and comes back.
_DIVERGENT_LATERAL_LIMIT = 0.03
_USUAL_LATERAL_LIMIT = 0.3


class ForceField(Settings):
    """A force on the hand that is linear in its position (from the target) and its velocity."""

    field: Literal["null", "divergent", "velocity", "curl", "lateral", "linear", "channel"] = "null"
    """The kind of field."""
    strength: _Entry | None = None
    """Divergent: N/m (150). Velocity: the paper's chi (0.7). Curl (15) and lateral (6): N s/m."""
    stiffness: _Matrix | None = None
    """A linear field's force per displacement, in N/m."""
    viscosity: _Matrix | None = None
    """A linear field's force per velocity, in N s/m."""

    @field_validator("field", mode="before")
    @classmethod
    def _known_field(cls, name: object) -> str:
        folded = str(name).strip().casefold()
        if folded not in _FIELDS:
            raise unknown("field", name, _FIELDS)
        return folded

    @model_validator(mode="after")
    def _numbers_suit_the_field(self) -> Self:
        if self.strength is not None and self.field not in NAMED_FIELDS:
            raise InputError(
                f"a {self.field} field has no strength. Remove it, or set field to one of "
                f"{', '.join(NAMED_FIELDS)}."
            )
        has_matrix = self.stiffness is not None or self.viscosity is not None
        if has_matrix != (self.field == "linear"):
            raise InputError(
                'field = "linear" goes with a stiffness or viscosity matrix. Give both or neither.'
            )
        return self

    @property
    def force(self) -> Floats:
        """The 2 x 4 matrix that turns (px, py, vx, vy) into newtons."""
        if self.field in NAMED_FIELDS:
            named = NAMED_FIELDS[self.field]
            strength = named.strength if self.strength is None else self.strength
            return np.hstack([named.stiffness, named.viscosity], dtype=np.float64) * strength
        return np.hstack([self.stiffness or _NO_FORCE, self.viscosity or _NO_FORCE])


class Block(ForceField):
    """Consecutive trials in one field."""

    trials: int = Field(ge=1, le=MAX_TRIALS)
    """How many trials, counting those in the channel."""
    channel_every: int | None = Field(None, ge=1, le=MAX_TRIALS)
    """Make every nth trial of the block a force-channel trial."""
    channel_at: tuple[Annotated[int, Field(ge=1)], ...] = ()
    """Further channel trials, by their numbers within the block."""
    learning: bool = True
    """False holds the gain as it is, to measure it."""
    lateral_limit: float | None = Field(None, gt=0, le=10)
    """Metres to either side at which a trial is aborted: 0.03 if divergent, otherwise 0.3."""

    @model_validator(mode="after")
    def _has_its_channel_trials(self) -> Self:
        if self.channel_every and self.channel_every > self.trials:
            raise InputError(
                f"channel_every = {self.channel_every} puts no channel trial among "
                f"{self.trials} trials. Lower it or remove it."
            )
        if max(self.channel_at, default=0) > self.trials:
            raise InputError(f"channel_at names a trial beyond the block's {self.trials}.")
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
    def _field_by_name(cls, value: object) -> object:
        return {"field": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _can_be_run(self) -> Self:
        total = sum(block.trials for block in self.blocks)
        if total > MAX_TRIALS:
            raise InputError(f"The blocks hold {total:,} trials; the limit is {MAX_TRIALS:,}.")
        if self.target_radius >= self.distance:
            raise InputError(
                "The hand would start inside the target. Make target_radius smaller than "
                "distance; both are in metres."
            )
        return self

    @property
    def forces(self) -> Floats:
        """Each block's field, as (block, 2, 4). A channel block probes the field before it."""
        field = self.adapted_to or ForceField()
        forces = []
        for block in self.blocks:
            if block.field != "channel":
                field = block
            forces.append(field.force)
        return self.field_scale * np.array(forces)

    @property
    def channel_force(self) -> Floats:
        """The channel's walls as a 2 x 4 field: a lateral spring and damper."""
        return np.array([[-self.channel_stiffness, 0, -self.channel_damping, 0], [0, 0, 0, 0]])

    @property
    def probed_force(self) -> Floats | None:
        """The field that an adaptation index of 1 cancels. See `probed_among`.

        It is None if no field pushes a straight reach sideways, as a divergent field does not.
        """
        probed = probed_among(self.forces)
        return None if probed is None else self.forces[probed]

    def schedule(self) -> pd.DataFrame:
        """Return the table of trials.

        Returns:
            One row a trial, numbered from 1, with its `block`, `field` and `lateral_limit`, whether
            it is in the `channel`, and whether there is `learning` from it. Its `perturbation` is
            the field's sideways push as a signed share of the probed field's.
        """

        def for_each_trial(of_each_block: ArrayLike) -> np.ndarray:
            return np.repeat(of_each_block, [block.trials for block in self.blocks])

        channel = np.concatenate([_channel_trials(block) for block in self.blocks])
        return pd.DataFrame(
            {
                "block": for_each_trial(np.arange(len(self.blocks)) + 1),
                "field": for_each_trial([block.field for block in self.blocks]),
                "channel": channel,
                "learning": for_each_trial([block.learning for block in self.blocks]) & ~channel,
                "lateral_limit": for_each_trial([_lateral_limit(block) for block in self.blocks]),
                "perturbation": np.where(channel, 0.0, for_each_trial(self._perturbations())),
            },
            index=pd.RangeIndex(1, len(channel) + 1, name="trial"),
        )

    def _perturbations(self) -> Floats:
        """Return the multiple of the probed field's sideways push that is nearest each block's."""
        probed = self.probed_force
        return np.zeros(len(self.blocks)) if probed is None else shares_of(self.forces, probed)

    def fields(self) -> Fields:
        """Return what each trial exerts."""
        schedule = self.schedule()
        block = schedule["block"].to_numpy() - 1
        channel = schedule["channel"].to_numpy()
        return Fields(
            force=np.where(channel[:, None, None], 0, self.forces[block]),
            channel=channel,
            learning=np.array([one.learning for one in self.blocks])[block],
            walls=np.tile([self.channel_stiffness, self.channel_damping], (len(block), 1)),
            delay=np.zeros(len(block)),
        )

    def table(self) -> pd.DataFrame:
        """Return the schedule in the columns that raw reaches are read with."""
        fields = self.fields()
        has_force = fields.force.any(axis=(1, 2))
        table = pd.DataFrame(
            fields.force.reshape(len(fields), -1), columns=pd.Index(MATRIX_COLUMNS)
        )
        table = table.loc[:, table.any()]
        table.insert(0, "trial", table.index + 1)
        table.insert(
            1, "field", np.select([fields.channel, has_force], ["channel", "linear"], "none")
        )
        if fields.channel.any():
            table[["channel_stiffness", "channel_damping"]] = fields.walls
        return table if fields.learning.all() else table.assign(may_learn=fields.learning * 1)

    @classmethod
    def of(cls, fields: Fields, distance: float) -> "ReachingProtocol":
        """Return the protocol that replays someone's trials, with each recorded to its end."""
        if fields.delay.any():
            raise InputError("A protocol has no delayed fields. Choose other people with `only`.")
        described = np.column_stack([fields.context, fields.learning])
        firsts = np.flatnonzero(np.append(True, np.diff(described, axis=0).any(axis=1)))
        blocks = []
        for first, trials in zip(firsts, np.diff(firsts, append=len(fields)), strict=True):
            own = fields[first : first + trials]
            force = own.force[own.channel.argmin()]
            keys: dict[str, Any] = {"channel_at": (np.flatnonzero(own.channel) + 1).tolist()}
            if force.any():
                matrices = {"stiffness": force[:, :2].tolist(), "viscosity": force[:, 2:].tolist()}
                keys |= {"field": "linear", **matrices}
            blocks.append(Block(trials=trials, learning=own.learning[0], **keys))
        walls = fields.walls[fields.channel & np.isfinite(fields.walls[:, 0])]
        channel = dict(
            zip(("channel_stiffness", "channel_damping"), walls[:1].ravel(), strict=False)
        )
        return cls(blocks=tuple(blocks), distance=distance, stop_at_target=False, **channel)


def _channel_trials(block: Block) -> Booleans:
    """Mark those of a block's trials that are in the channel."""
    in_channel = np.full(block.trials, block.field == "channel")
    if block.channel_every:
        in_channel[block.channel_every - 1 :: block.channel_every] = True
    in_channel[[trial - 1 for trial in block.channel_at]] = True
    return in_channel


def _lateral_limit(block: Block) -> float:
    if block.lateral_limit:
        return block.lateral_limit
    return _DIVERGENT_LATERAL_LIMIT if block.field == "divergent" else _USUAL_LATERAL_LIMIT
