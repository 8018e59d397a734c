"""C and Phi from a recording's own joints, where they were not given.

C is the regression of the cursor on the joints. Phi follows the rule of `calibrate`, under which
C's rows are the first two synergies, and the further principal components are the rest.

The components of the task's movements cannot stand in for all of Phi, as those of free movement do:
whatever drifts without moving the cursor comes first among them. For a synthetic learner they left
all of C outside Phi, and a fit put k_p at 22 where it was 1.3.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from motorlearn.bomi.calibration import FIRST_SYNERGY_LENGTH, synergies_around, usable_postures
from motorlearn.bomi.interface import MAX_JOINTS, USUAL_SYNERGIES, Interface, UnknownInterface
from motorlearn.bomi.protocol import SCREEN
from motorlearn.bomi.recording import Recording
from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.errors import InputError
from motorlearn.core.words import listed

_LEAST_EXPLAINED = 0.98
"""The share of the cursor's variance, along each axis, that a linear map must explain.

For subject 1 of Kamboj et al. (2024) it is 0.999, and 0.99 if the joints lag by two samples.
"""
_LARGEST_ERROR = 0.2
"""The standard error of C, as a share of its size, beyond which the joints do not determine it.

Of that subject's single sessions, those below it gave C within 20%, and the rest were 40% off.
"""
_BLOCKS = 10
"""That error is a jackknife's over stretches of the recording, since neighbouring samples agree."""
_LEAST_SPREAD = 1e-3
"""A direction is still if its standard deviation is under this share of the widest one's.

That subject's stillest has 0.025.
"""
_UNIT_TOLERANCE = 3
"""A row of C or Phi this many times longer or shorter than `calibrate` makes it is in another unit
of the joints. It is a judgement: degrees are 57 times off."""

_WITHOUT_JOINTS = "a model needs {}, and the table has no joints (q1, q2, ...) to derive that from."
_ABOUT_C = "C was derived from the joints, by regression of the cursor on them."
_ABOUT_PHI = (
    "Phi was derived from the task's movements, not from a calibration: it is C's two rows and the "
    "principal components of the rest. That assumes a floor of 0 for forward model error, and the "
    "estimates, gamma above all, hold only for this Phi. Give the calibration's with `synergies`."
)


def with_interface(
    person: Recording, cursor_map: Floats | None, synergies: Floats | None
) -> Recording:
    """Give a recording in grid units its interface, and derive whichever matrix is None.

    If that cannot be done, its interface is an `UnknownInterface` that says why.
    """
    if cursor_map is not None and synergies is not None:
        return replace(person, interface=Interface(cursor_map, synergies))
    if person.joints is None:
        return replace(person, interface=_lacking(cursor_map, synergies))
    for name, given in (("C", cursor_map), ("Phi", synergies)):
        if given is not None:
            person.check_columns(name, given)
    try:
        return _derived(person, person.joints, cursor_map, synergies)
    except InputError as error:
        return replace(person, interface=UnknownInterface(str(error)))


def _lacking(cursor_map: Floats | None, synergies: Floats | None) -> UnknownInterface:
    matrices = (("C", "cursor_map", cursor_map), ("Phi", "synergies", synergies))
    missing = {name: option for name, option, given in matrices if given is None}
    remedy = listed([f"{name} with `{option}`" for name, option in missing.items()])
    return UnknownInterface(f"{_WITHOUT_JOINTS.format(listed(list(missing)))} Give {remedy}.")


def _derived(
    person: Recording, joints: Floats, cursor_map: Floats | None, synergies: Floats | None
) -> Recording:
    """Return the recording with what it lacked, and with its joints in the models' unit."""
    is_usable = usable_postures(joints)
    postures = joints[is_usable]
    count = joints.shape[1]
    if not 2 <= count <= MAX_JOINTS or len(postures) < 2 * max(count, _BLOCKS):
        raise InputError(
            f"{len(postures):,} whole postures of {count:,} joints cannot give an interface. "
            "Give C with `cursor_map` and Phi with `synergies`."
        )
    neither_is_given = cursor_map is None and synergies is None
    remarks = []
    origin = []
    if cursor_map is None:
        trial = person.sample_trial[is_usable]
        cursor_map, quality = _regressed(person.cursor[is_usable], postures, trial)
        origin.append(_ABOUT_C)
        remarks.append(quality)

    # As in `calibrate`, a joint unit is what gives the first row its usual length. The scale of a
    # matrix that was given is kept, unless it is plainly that of degrees or a sensor's counts.
    unit = 1.0
    if neither_is_given or not _has_usual_length(cursor_map):
        unit = FIRST_SYNERGY_LENGTH / float(np.linalg.norm(cursor_map[0]))
        remarks.append(
            f"Joints are measured in units of {unit:.3g} of the file's, which gives C's first row "
            f"a length of {FIRST_SYNERGY_LENGTH:g}, as `calibrate` does."
        )
    cursor_map = unit * cursor_map

    if synergies is None:
        synergies = synergies_around(cursor_map, postures / unit, SCREEN)
        used = min(USUAL_SYNERGIES, len(synergies))
        origin.append(_ABOUT_PHI)
    else:
        used = len(synergies)
        if not _has_usual_length(synergies):  # It is then in the file's unit, as C was.
            synergies = unit * synergies
    return replace(
        person,
        interface=Interface(cursor_map, synergies, used, joint_unit=unit, origin=tuple(origin)),
        joints=joints / unit,
        remarks=(*person.remarks, *remarks),
    )


def _has_usual_length(matrix: Floats) -> bool:
    ratio = np.linalg.norm(matrix[0]) / FIRST_SYNERGY_LENGTH
    return bool(1 / _UNIT_TOLERANCE <= ratio <= _UNIT_TOLERANCE)


def _regressed(cursor: Floats, postures: Floats, trial: Integers) -> tuple[Floats, str]:
    """Return C, and a sentence on how good it is. Stop if it is not good enough to fit with."""
    # Both are taken about each trial's own mean, since the cursor may be put back between trials.
    both = pd.DataFrame(np.hstack([cursor, postures]))
    centred = (both - both.groupby(trial).transform("mean")).to_numpy()
    by_block = np.array([block.T @ block for block in np.array_split(centred, _BLOCKS)])
    products = by_block.sum(axis=0)
    _check_all_directions_move(products[2:, 2:])

    cursor_map = _least_squares(products)
    variance = products.diagonal()[:2]
    explained_variance = (cursor_map * products[:2, 2:]).sum(axis=1)
    explained = float((explained_variance / variance).min()) if variance.all() else 0.0
    if explained < _LEAST_EXPLAINED:
        raise InputError(
            "the cursor is not a linear function of the joints, which explain only "
            f"{explained:.1%} of its variance along one axis. Give C with `cursor_map`."
        )
    without_each = np.array([_least_squares(products - block) for block in by_block])
    error = np.sqrt((_BLOCKS - 1) * without_each.var(axis=0).sum()) / np.linalg.norm(cursor_map)
    if error > _LARGEST_ERROR:
        raise InputError(
            f"the joints do not determine C, whose standard error is {error:.0%} of its size. "
            "Give C with `cursor_map`."
        )
    return cursor_map, (
        f"The derived C explains {explained:.1%} or more of the cursor's variance along each axis, "
        f"and its standard error is {error:.0%} of its size."
    )


def _least_squares(products: Floats) -> Floats:
    """Return C from the sums of products of the columns x, y and then the joints."""
    return np.asarray(products[:2, 2:] @ np.linalg.pinv(products[2:, 2:], hermitian=True))


def _check_all_directions_move(products: Floats) -> None:
    """Stop if some mix of joints is still, since nothing then shows what it does to the cursor."""
    variances = np.linalg.eigvalsh(products)
    least = _LEAST_SPREAD**2 * variances[-1]
    moving = np.count_nonzero(variances > least)
    if moving < len(variances):
        raise InputError(
            f"the joints do not determine C, since the {len(variances)} of them move in only "
            f"{moving} independent ways. Give C with `cursor_map`, or remove any dead or repeated "
            "channel."
        )
