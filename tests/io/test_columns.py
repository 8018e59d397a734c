"""Finding columns by their names and cells."""

import numpy as np
import pandas as pd
import pytest

from motorlearn import InputError
from motorlearn.io import columns


@pytest.mark.parametrize(
    ("name", "unit", "reduced"),
    [
        (" Hand_Angle. ", None, "handangle"),
        ("Time (ms)", None, "timems"),
        ("Hand angle (0-360)", columns.ANGLE_UNIT, "handangle"),
        ("RotationDegrees [CW]", columns.ANGLE_UNIT, "rotation"),
        ("degraded", columns.ANGLE_UNIT, "degraded"),
        ("target_cm", columns.ANGLE_UNIT, "targetcm"),
        ("target_x_cm", columns.POSITION_UNIT, "targetx"),
        ("X (a.u.)", columns.POSITION_UNIT, "x"),
        ("q[12]", columns.POSITION_UNIT, "q12"),
    ],
)
def test_a_name_is_reduced_without_its_unit(name, unit, reduced):
    assert columns.normal_name(name, unit) == reduced


def test_a_later_pattern_counts_only_if_no_earlier_one_matches():
    patterns = (columns.PARTICIPANT, columns.LAST_RESORT_PARTICIPANT)
    names = ["ID", "Subject ID", "subjective", "subj"]
    assert columns.matching_columns(names, patterns) == ["Subject ID", "subj"]
    assert columns.matching_columns(["ID", "subjective", 7], patterns) == ["ID"]
    assert columns.matching_columns(["subjective"], patterns) == []


def test_columns_that_could_play_one_role_must_say_the_same():
    table = pd.DataFrame({"a": [1, 1, 2], "copy": [1, 1, 2], "initials": ["x", "x", "y"]})
    assert columns.only_column(table, "trial", ["a", "copy"], "") == "a"
    assert columns.only_column(table, "participant", ["initials", "a"], "") == "initials"
    with pytest.raises(InputError, match=r"'a' and 'initials' could each be the trial\. Choose"):
        columns.only_column(table, "trial", ["a", "initials"], "Choose.")
    with pytest.raises(InputError, match="could each be the participant"):
        columns.only_column(table.assign(a=[1, 2, 2]), "participant", ["a", "initials"], "")
    with pytest.raises(InputError, match="'a' and 'a'"):
        columns.only_column(table[["a", "a"]], "trial", ["a", "a"], "")


def test_a_users_name_for_a_column_is_taken_exactly_or_else_loosely():
    table = pd.DataFrame(columns=["Hand Angle", "rt", "RT"])
    assert columns.column_named(table, " hand_angle", "`by`") == "Hand Angle"
    assert columns.column_named(table, "rt", "`by`") == "rt"
    with pytest.raises(InputError, match=r"`by`: unknown column .* Did you mean 'Hand Angle'"):
        columns.column_named(table, "hand angel", "`by`")


def test_a_times_unit_comes_from_its_name():
    known = {"Times": 1, "timestamp": 1, "t [msec]": 1e3, "ms": 1e3, "elapsed_us": 1e6}
    names = [*known, "time (min)", "reaction time"]
    times = [
        name
        for name in names
        if columns.matching_columns([name], (columns.TIME, columns.SENSOR_TIME))
    ]
    assert {name: columns.units_per_second(name) for name in times} == known


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,5", " 2", "oops"], True),
        (["1", "left"], False),
        ([None, np.nan], True),
        (["(1.5)", "2.5-", "left"], True),
        (["#REF!", "#NAME?", "3"], True),
    ],
)
def test_a_column_holds_numbers_if_most_of_its_cells_do(cells, expected):
    assert columns.holds_numbers(pd.Series(cells, dtype=object)) is expected


def test_a_full_stop_tells_names_apart_unless_they_are_folded_loosely():
    assert columns.folded_name("Zoë") == columns.folded_name("zoe\u0308")
    assert columns.folded_name(101.0) == "101"
    assert columns.folded_name("A.B.") != columns.folded_name("a.b")
    assert columns.folded_name("A.B.", loosely=True) == "a.b"
