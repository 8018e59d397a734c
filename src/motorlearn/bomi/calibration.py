"""From free movement to an interface, by principal component analysis."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from motorlearn.bomi.interface import MAX_JOINTS, USUAL_SYNERGIES, Interface
from motorlearn.core.arrays import Floats
from motorlearn.core.errors import InputError
from motorlearn.core.parsing import check_count

MIN_POSTURES = 20
FIRST_SYNERGY_LENGTH = 2.0
"""As in the paper's first subject, on whose scale the models' parameters are stated."""

_ADVISED_POSTURES = 1000
_LARGEST_VALUE = 1e15
_QUANTILE_ROWS = 2000
_BLOCK_ROWS = 1024
_SPIKE_RANGES = 5.0
_LOPSIDED = 5.0
_DEAD_SHARE = 0.01
_DUPLICATE_CORRELATION = 0.9999
_DOMINANT_SHARE = 0.8
# Shares of the first component's variance. Rounding error lies under the first.
_LEAST_VARIANCE = 1e-12
_LEAST_SECOND_VARIANCE = 1e-4


@dataclass(frozen=True, eq=False)
class Calibration:
    """An interface with the evidence of how good it is.

    Attributes:
        interface: What was made.
        variances: Each synergy's variance, in the sensor's units.
        spreads: Each channel's standard deviation.
        faults: For each channel, what looks wrong with it, or "".
        cursor: Where each posture that was used puts the cursor.
        cautions: What the experimenter should know before going on.
    """

    interface: Interface
    variances: Floats
    spreads: Floats
    faults: tuple[str, ...]
    cursor: Floats
    cautions: tuple[str, ...]


def calibration(
    postures: Floats, screen: float, synergies: int | None = None, channels: Sequence[str] = ()
) -> Calibration:
    """Make the interface under which one standard deviation of movement reaches the screen's edge.

    Args:
        postures: One row a posture, one column a channel.
        screen: The side of the screen, in grid units.
        synergies: How many make up Phi. By default 4, or as many as there are.
        channels: The channels' names. By default they are numbered.
    """
    _check(postures, synergies)
    names = tuple(channels) or tuple(f"channel {n + 1}" for n in range(postures.shape[1]))
    kept = _without_spikes(postures)
    mean, covariance = _moments(kept)
    variances, directions = _components(covariance)
    if synergies is not None and synergies > len(variances):
        raise InputError(
            f"{synergies} synergies were asked for, but the movement has {len(variances)}."
        )
    rows = directions / np.sqrt(variances)[:, None] * screen / 2
    joint_unit = FIRST_SYNERGY_LENGTH / float(np.linalg.norm(rows[0]))
    interface = Interface(
        rows[:2] * joint_unit,
        rows * joint_unit,
        used=synergies or min(USUAL_SYNERGIES, len(rows)),
        mean_posture=mean,
        centre=(screen / 2, screen / 2),
        channels=names,
        joint_unit=joint_unit,
    )
    faults = _faults(covariance, names)
    cautions = [f"{name} {fault}." for name, fault in zip(names, faults, strict=True) if fault]
    if (ratio := np.sqrt(variances[0] / variances[1])) > _LOPSIDED:
        cautions.append(
            f"The movement was nearly all of one kind, so y is {ratio:.0f} times as sensitive as x."
        )
    if spikes := len(postures) - len(kept):
        cautions.append(f"Postures with a spike far outside all others are left out ({spikes:,}).")
    if len(kept) < _ADVISED_POSTURES:
        cautions.append(f"There are only {len(kept):,} postures; the paper took 4,000 to 5,000.")
    spreads, cursor = np.sqrt(covariance.diagonal()), cursor_at(interface, kept)
    return Calibration(interface, variances, spreads, faults, cursor, tuple(cautions))


def cursor_at(interface: Interface, postures: Floats) -> Floats:
    """Return where a posture, or each of several, puts the cursor."""
    assert interface.mean_posture is not None
    weights = interface.cursor_map.T / interface.joint_unit
    cursor: Floats = postures @ weights + (interface.centre - interface.mean_posture @ weights)
    return cursor


def _check(postures: Floats, synergies: int | None) -> None:
    count, channels = postures.shape
    if not 2 <= channels <= MAX_JOINTS:
        raise InputError(
            f"calibration needs 2 to {MAX_JOINTS} channels, not {channels:,}. "
            "Give one row a posture and one column a channel."
        )
    if count < max(MIN_POSTURES, channels + 1):
        raise InputError(
            f"{count} whole postures of {channels} channels are too few. "
            "Record a minute or more of free movement, one row a posture."
        )
    if not max(postures.max(), -postures.min()) < _LARGEST_VALUE:
        raise InputError(f"a value is beyond {_LARGEST_VALUE:g}. Remove it, or rescale them all.")
    if synergies is not None:
        check_count("synergies", synergies, 1, MAX_JOINTS)


def _without_spikes(postures: Floats) -> Floats:
    """Drop glitches such as 65535, one of which would become the first synergy."""
    low, high = np.quantile(postures[:: 1 + len(postures) // _QUANTILE_ROWS], (0.05, 0.95), axis=0)
    margin = _SPIKE_RANGES * (high - low).max()
    spikes = (postures < low - margin) | (postures > high + margin)
    return postures[~spikes.any(axis=1)] if spikes.any() else postures


def _moments(postures: Floats) -> tuple[Floats, Floats]:
    """Return the mean and covariance, summed block by block so that no large copy is made."""
    count, channels = postures.shape
    sums, products = np.zeros(channels), np.zeros((channels, channels))
    for first in range(0, count, _BLOCK_ROWS):
        # Measured from one posture, sums stay small and a constant channel is exactly 0.
        block = postures[first : first + _BLOCK_ROWS] - postures[0]
        sums += block.sum(axis=0)
        products += block.T @ block
    return postures[0] + sums / count, (products - np.outer(sums, sums) / count) / (count - 1)


def _components(covariance: Floats) -> tuple[Floats, Floats]:
    """Return the variances and unit directions, as rows, of the components that have any."""
    variances, columns = np.linalg.eigh(covariance)
    variances, directions = variances[::-1], columns.T[::-1]
    if not variances[1] > _LEAST_SECOND_VARIANCE * variances[0] > 0:
        raise InputError(
            "the postures vary in fewer than two directions, so the cursor could not reach a "
            "plane. Check the sensor and that its channels share a unit, then move more freely."
        )
    # Each direction's largest weight is made positive; of a tie within rounding, the first.
    largest = np.abs(directions).round(6).argmax(axis=1)
    signs = np.sign(directions[np.arange(len(directions)), largest])
    real = variances > _LEAST_VARIANCE * variances[0]
    return variances[real], (directions * signs[:, None])[real]


def _faults(covariance: Floats, names: Sequence[str]) -> tuple[str, ...]:
    spreads = np.sqrt(covariance.diagonal())
    alive = spreads > _DEAD_SHARE * np.median(spreads[spreads > 0])
    alike = np.abs(covariance) > _DUPLICATE_CORRELATION * np.outer(spreads, spreads)
    shares = covariance.diagonal() / covariance.trace()

    def fault(channel: int) -> str:
        if not alive[channel]:
            return "is dead: it hardly moves"
        if (twins := np.flatnonzero((alike[channel] & alive)[:channel])).size:
            return f"duplicates {names[twins[0]]}, so that movement counts twice"
        if shares[channel] > _DOMINANT_SHARE and alive.sum() > USUAL_SYNERGIES:
            return f"holds {shares[channel]:.0%} of the variance: check its unit"
        return ""

    return tuple(map(fault, range(len(names))))
