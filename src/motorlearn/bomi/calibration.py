"""From free movement to an interface, by principal component analysis.

As in Kamboj et al. (2024), the principal components of a person's postures are their synergies.
Each is divided by its standard deviation, so that all are equally easy to move, and the first two
drive the cursor. The game calls this directly, and the verb is in `inference/calibrate.py`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from motorlearn.bomi.interface import MAX_JOINTS, USUAL_SYNERGIES, Interface
from motorlearn.core.arrays import Booleans, Floats
from motorlearn.core.errors import InputError
from motorlearn.core.parsing import check_count

MIN_POSTURES = 20
FIRST_SYNERGY_LENGTH = 2.0
"""As in the paper's first subject, on whose scale the models' parameters are stated."""

_LARGEST_VALUE = 1e15
"""No sensor gives more, and squares of less cannot overflow."""
_QUANTILE_ROWS = 2000
"""The usual range of each channel is judged from at most this many postures, for speed."""
_BLOCK_ROWS = 1024
"""The covariance is summed over this many postures at a time, which stay in the cache."""
_LEAST_VARIANCE = 1e-12
"""A component with less than this share of the first one's variance is only rounding error."""
_LEAST_SECOND_VARIANCE = 1e-4
"""With less, the cursor would be over a hundred times as sensitive in y as in x."""
_TIE_DIGITS = 6
_LONGEST_FURTHER_SYNERGY = 3 * FIRST_SYNERGY_LENGTH
"""A task may leave a direction nearly unused, and dividing by its spread would then make a model's
learning diverge. The fourth synergy of the paper's first subject has a length of 4.3."""

# When to caution the experimenter. All are judgements, set well clear of ordinary movement.
_ADVISED_POSTURES = 1000
_SPIKE_RANGES = 5.0
"""A value is a glitch if it is this many times the widest channel's range outside its own."""
_LOPSIDED = 5.0
"""The ratio of the first two components' standard deviations."""
_DEAD_SHARE = 0.01
"""A channel is dead if its standard deviation is under this share of the median one."""
_DUPLICATE_CORRELATION = 0.9999
_DOMINANT_SHARE = 0.8
"""A channel with this share of all the variance is probably in another unit."""


@dataclass(frozen=True, eq=False)
class CalibratedInterface:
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
) -> CalibratedInterface:
    """Make the interface under which one standard deviation of movement reaches the screen's edge.

    Args:
        postures: One row a posture, one column a channel.
        screen: The side of the screen, in grid units.
        synergies: How many make up Phi. By default 4, or as many as there are.
        channels: The channels' names. By default they are numbered.
    """
    _check_request(postures, synergies)
    names = tuple(channels) or tuple(f"channel {n + 1}" for n in range(postures.shape[1]))
    is_usable = usable_postures(postures)
    kept = postures if is_usable.all() else postures[is_usable]
    mean, covariance = _mean_and_covariance(kept)
    variances, directions = _principal_components(covariance)
    if len(variances) < 2 or variances[1] <= _LEAST_SECOND_VARIANCE * variances[0]:
        raise InputError(
            "the postures vary in fewer than two directions, so the cursor could not reach a "
            "plane. Check the sensor and that its channels share a unit, then move more freely."
        )
    if synergies is not None and synergies > len(variances):
        raise InputError(
            f"{synergies} synergies were asked for, but the movement has {len(variances)}."
        )
    # Screen units for each sensor unit, and then for each joint unit.
    rows = directions / np.sqrt(variances)[:, None] * screen / 2
    joint_unit = FIRST_SYNERGY_LENGTH / float(np.linalg.norm(rows[0]))
    interface = Interface(
        cursor_map=rows[:2] * joint_unit,
        synergies=rows * joint_unit,
        used=synergies or min(USUAL_SYNERGIES, len(rows)),
        mean_posture=mean,
        centre=(screen / 2, screen / 2),
        channels=names,
        joint_unit=joint_unit,
    )
    faults = _channel_faults(covariance, names)
    faulty = [f"{name} {fault}." for name, fault in zip(names, faults, strict=True) if fault]
    return CalibratedInterface(
        interface=interface,
        variances=variances,
        spreads=np.sqrt(covariance.diagonal()),
        faults=faults,
        cursor=cursor_at(interface, kept),
        cautions=(*faulty, *_movement_cautions(variances, len(postures), len(kept))),
    )


def synergies_around(cursor_map: Floats, postures: Floats, screen: float) -> Floats:
    """Return the synergies of a calibration whose first two are known, since they are C's rows.

    The rest are the principal components of what leaves the cursor still, scaled in the usual way.
    """
    _, covariance = _mean_and_covariance(postures)
    beside = np.eye(len(covariance)) - np.linalg.pinv(cursor_map) @ cursor_map
    variances, directions = _principal_components(beside @ covariance @ beside)
    varying = variances > _LEAST_VARIANCE * covariance.trace()
    lengths = np.minimum(screen / 2 / np.sqrt(variances[varying]), _LONGEST_FURTHER_SYNERGY)
    return np.vstack([cursor_map, lengths[:, None] * directions[varying]])


def cursor_at(interface: Interface, postures: Floats) -> Floats:
    """Return where a posture in the sensor's units, or each row of several, puts the cursor."""
    assert interface.mean_posture is not None
    weights = interface.cursor_map.T / interface.joint_unit
    cursor: Floats = postures @ weights + (interface.centre - interface.mean_posture @ weights)
    return cursor


def _check_request(postures: Floats, synergies: int | None) -> None:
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


def usable_postures(postures: Floats) -> Booleans:
    """Mark the postures with no empty cell, and no glitch such as 65535.

    A single glitch would become the first synergy.
    """
    thinned = postures[:: 1 + len(postures) // _QUANTILE_ROWS]
    thinned = thinned[(np.abs(thinned) < _LARGEST_VALUE).all(axis=1)]
    if not len(thinned):
        return np.zeros(len(postures), dtype=bool)
    low, high = np.quantile(thinned, (0.05, 0.95), axis=0)
    margin = _SPIKE_RANGES * (high - low).max()
    return np.asarray(((postures >= low - margin) & (postures <= high + margin)).all(axis=1))


def _mean_and_covariance(postures: Floats) -> tuple[Floats, Floats]:
    """Return the mean and covariance, summed block by block so that no large copy is made."""
    count, channels = postures.shape
    sums = np.zeros(channels)
    products = np.zeros((channels, channels))
    for first in range(0, count, _BLOCK_ROWS):
        # Measured from one posture, sums stay small and a constant channel is exactly 0.
        block = postures[first : first + _BLOCK_ROWS] - postures[0]
        sums += block.sum(axis=0)
        products += block.T @ block
    covariance = (products - np.outer(sums, sums) / count) / (count - 1)
    return postures[0] + sums / count, covariance


def _principal_components(covariance: Floats) -> tuple[Floats, Floats]:
    """Return the variances and unit directions, as rows, of the components that have any."""
    rising, columns = np.linalg.eigh(covariance)
    variances = rising[::-1]
    directions = columns.T[::-1]
    # Each direction's largest weight is made positive; of a tie within rounding, the first.
    largest = np.abs(directions).round(_TIE_DIGITS).argmax(axis=1)
    signs = np.sign(directions[np.arange(len(directions)), largest])
    varying = variances > _LEAST_VARIANCE * variances[0]
    return variances[varying], (directions * signs[:, None])[varying]


def _channel_faults(covariance: Floats, names: Sequence[str]) -> tuple[str, ...]:
    """Say for each channel what looks wrong with it, or "" if nothing does."""
    spreads = np.sqrt(covariance.diagonal())
    alive = spreads > _DEAD_SHARE * np.median(spreads[spreads > 0])
    alike = np.abs(covariance) > _DUPLICATE_CORRELATION * np.outer(spreads, spreads)
    shares = covariance.diagonal() / covariance.trace()

    def fault(channel: int) -> str:
        if not alive[channel]:
            return "is dead: it hardly moves"
        earlier_twins = np.flatnonzero((alike[channel] & alive)[:channel])
        if earlier_twins.size:
            return f"duplicates {names[earlier_twins[0]]}, so that movement counts twice"
        # Among a few channels, one may dominate without any fault.
        if shares[channel] > _DOMINANT_SHARE and alive.sum() > USUAL_SYNERGIES:
            return f"holds {shares[channel]:.0%} of the variance: check its unit"
        return ""

    return tuple(map(fault, range(len(names))))


def _movement_cautions(variances: Floats, given: int, kept: int) -> Iterator[str]:
    """Say what is amiss with the movement as a whole, of which `kept` postures had no spike."""
    ratio = np.sqrt(variances[0] / variances[1])
    if ratio > _LOPSIDED:
        yield (
            f"The movement was nearly all of one kind, so y is {ratio:.0f} times as sensitive as x."
        )
    if kept < given:
        yield f"Postures with a spike far outside all others are left out ({given - kept:,})."
    if kept < _ADVISED_POSTURES:
        yield f"There are only {kept:,} postures; the paper took 4,000 to 5,000."
