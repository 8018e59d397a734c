"""The map from joints to cursor, and the synergies that a learner represents it in."""

from dataclasses import dataclass, replace
from typing import Literal, NoReturn, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from motorlearn.core.arrays import Floats
from motorlearn.core.errors import InputError
from motorlearn.core.parsing import check_count
from motorlearn.core.seeds import stream

SynergyChoice: TypeAlias = int | Literal["joints"] | None
"""How many of the synergies to use; "joints" for Phi = I; None for the interface's own count."""

MAX_JOINTS = 256
USUAL_SYNERGIES = 4
"""As in Kamboj et al. (2024)."""

# The lengths of the first and the fourth synergy of that paper's subject 1.
_FIRST_LENGTH = 2.0
_FOURTH_LENGTH = 4.3
_LARGEST_ENTRY = 1e12


@dataclass(frozen=True, eq=False)
class Interface:
    """A body-machine interface: cursor = centre + cursor_map (posture - mean_posture).

    Attributes:
        cursor_map: C, with two rows and one column a joint.
        synergies: One synergy a row, most used first. Their lengths are kept, since they scale
            the learning rate.
        used: How many synergies make up Phi, unless a model says otherwise. 0 is all.
        mean_posture: The posture that puts the cursor at `centre`. Only `play` needs it.
        centre: The middle of the screen.
        channels: The joints' names, if they have any.
        is_synthetic: Whether it was made up rather than measured.
        joint_unit: How many of the sensor's units make one joint unit. `play` divides by it.
        origin: Sentences on how C or Phi was derived from a recording, if either was.
    """

    cursor_map: Floats
    synergies: Floats
    used: int = 0
    mean_posture: Floats | None = None
    centre: tuple[float, float] = (2.5, 2.5)
    channels: tuple[str, ...] = ()
    is_synthetic: bool = False
    joint_unit: float = 1.0
    origin: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        cursor_map = _matrix("C", self.cursor_map)
        synergies = _matrix("Phi", self.synergies)
        rows, joints = cursor_map.shape
        if rows != 2 or not 2 <= joints <= MAX_JOINTS:
            raise InputError(
                f"C is {rows} x {joints}, but needs 2 rows and one column a joint "
                f"(2 to {MAX_JOINTS}). Check that it is not transposed."
            )
        if synergies.shape[1] != joints:
            raise InputError(
                f"C and Phi do not match: C has {joints} columns and Phi is {len(synergies)} x "
                f"{synergies.shape[1]}. Both need one column a joint; give Phi one synergy a row."
            )
        if np.linalg.matrix_rank(cursor_map) < 2:
            raise InputError("C's rows are parallel or zero, so the cursor cannot reach a plane.")
        check_count("used", self.used, 0, MAX_JOINTS)
        # The class is frozen, so the checked values are stored past its own `__setattr__`.
        object.__setattr__(self, "cursor_map", cursor_map)
        object.__setattr__(self, "synergies", synergies)
        object.__setattr__(self, "used", int(self.used or len(synergies)))
        _check_point("centre", self.centre, 2)
        if self.mean_posture is not None:
            _check_point("mean_posture", self.mean_posture, joints)
        self.basis()  # Raises if the synergies in use are too few, or not independent.

    @classmethod
    def synthetic(
        cls, joints: int = 19, synergies: int = USUAL_SYNERGIES, seed: int = 0
    ) -> "Interface":
        """Make up an interface as calibration would give it: C is the first two synergies.

        The synergies are orthogonal and lengthen as a real hand's do, from 2 to 4.3 over four.

        Args:
            joints: How many joints drive the cursor.
            synergies: How many synergies make up Phi.
            seed: The seed of their directions.
        """
        if not 2 <= joints <= MAX_JOINTS or synergies < 1:
            raise InputError(f"An interface needs 2 to {MAX_JOINTS} joints and a synergy or more.")
        directions, _ = np.linalg.qr(stream(seed, "interface").standard_normal((joints, joints)))
        lengths = _FIRST_LENGTH + (_FOURTH_LENGTH - _FIRST_LENGTH) * np.arange(joints) / 3
        rows = lengths[:, None] * directions.T
        return cls(
            cursor_map=rows[:2],
            synergies=rows,
            used=min(synergies, joints),
            mean_posture=np.zeros(joints),
            is_synthetic=True,
        )

    @property
    def joints(self) -> int:
        """The number of joints."""
        return int(self.cursor_map.shape[1])

    def basis(self, choice: SynergyChoice = None) -> Floats:
        """Return Phi, with one synergy a row.

        Args:
            choice: How many synergies to take, or "joints" for Phi = I. By default `used`.
        """
        if choice == "joints":
            return np.eye(self.joints)
        count = choice or self.used
        if not 1 <= count <= len(self.synergies):
            raise InputError(
                f"{count} synergies were asked for, but the interface has {len(self.synergies)}."
            )
        return checked_synergies(self.synergies[:count])

    def learnable_map(self, choice: SynergyChoice = None) -> Floats:
        """Return W Phi: the part of C that the synergies can represent."""
        phi = self.basis(choice)
        return self.cursor_map @ np.linalg.pinv(phi) @ phi

    def centre_among(self, targets: Floats) -> tuple[float, float]:
        """Return the screen's centre, for a game with these targets, of (target, axis).

        A calibration fixes it. Without one, a recording's origin could be anywhere, and the middle
        of its targets stands in.
        """
        if self.mean_posture is not None:
            return self.centre
        x, y = (targets.min(axis=0) + targets.max(axis=0)) / 2
        return x, y

    def on_synergies(self, first: int, second: int) -> "Interface":
        """Return this interface with the cursor's x and y on two synergies, at the same gain.

        Each row of C keeps its length, since a longer synergy would otherwise move the cursor
        further for the same effort.

        Args:
            first: The synergy for x, counted from 1.
            second: The synergy for y.
        """
        for number in (first, second):
            check_count("A synergy's number", number, 1, len(self.synergies))
        rows = self.synergies[[first - 1, second - 1]]
        directions = rows / np.linalg.norm(rows, axis=1, keepdims=True)
        return replace(self, cursor_map=self.gains[:, None] * directions)

    @property
    def gains(self) -> Floats:
        """How far a joint unit can move the cursor in x and in y: the lengths of C's rows."""
        return np.asarray(np.linalg.norm(self.cursor_map, axis=1))

    def error_floor(self, choice: SynergyChoice = None) -> float:
        """Return the lowest forward model error, |C - Chat| / |C|, that the synergies allow."""
        outside = self.cursor_map - self.learnable_map(choice)
        return float(np.linalg.norm(outside, 2) / np.linalg.norm(self.cursor_map, 2))

    def scaled(self, factor: float) -> "Interface":
        """Return the interface for a cursor in another unit of length. Phi stays."""
        x, y = self.centre
        # Without a mean posture, the centre is no measurement but the middle of the grid.
        centre = self.centre if self.mean_posture is None else (factor * x, factor * y)
        return replace(self, cursor_map=factor * self.cursor_map, centre=centre)

    def __repr__(self) -> str:
        kind = "synthetic " if self.is_synthetic else ""
        return f"<{kind}interface: {self.joints} joints, {self.used} synergies>"


class UnknownInterface(Interface):
    """Stands in for the interface of a recording that came without one.

    Such a recording can be inspected and measured. Whatever asks for C or Phi gets an `InputError`
    with the `reason`, which says what to supply.
    """

    reason: str

    def __init__(self, reason: str = "the recording has no interface.") -> None:
        object.__setattr__(self, "reason", reason)

    def __getattr__(self, name: str) -> NoReturn:
        if name in ("cursor_map", "synergies"):
            raise InputError(self.reason)
        raise AttributeError(name)

    def __repr__(self) -> str:
        return "<unknown interface>"


def checked_synergies(values: ArrayLike) -> Floats:
    """Return Phi as an array, if its rows are independent."""
    phi = _matrix("Phi", values)
    if np.linalg.matrix_rank(phi) < len(phi):
        raise InputError(
            f"Phi's {len(phi)} rows are not independent. Remove repeated or empty synergies."
        )
    return phi


def _check_point(name: str, values: ArrayLike, size: int) -> None:
    if _matrix(name, values).size != size or np.ndim(values) != 1:
        raise InputError(f"{name} must be a list of {size} numbers.")


def _matrix(name: str, values: ArrayLike) -> Floats:
    """Return a read-only copy with two dimensions, if the values are all finite numbers."""
    try:
        matrix = np.array(values, dtype=float, ndmin=2)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a matrix of numbers.") from None
    if matrix.ndim != 2 or matrix.size == 0 or not (np.abs(matrix) < _LARGEST_ENTRY).all():
        raise InputError(f"{name} must be a matrix with a finite number in every cell.")
    matrix.flags.writeable = False
    return matrix
