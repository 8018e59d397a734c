"""Long tables and their matrices, as labs really keep them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import motorlearn as ml

C = np.array([[2.0, 0.0, 0.5], [0.0, 2.5, 0.5]])
PHI = np.array([[2.0, 0.0, 0.1], [0.2, 2.5, 0.0]])
CORNERS = np.array([[2.5, 2.5], [0.5, 4.5], [2.5, 0.5], [4.5, 4.5]])


def reaches(starts, targets, shares):
    """Straight reaches, six a session, each of which covers its share of the way."""
    time, trials = np.arange(13) / 5, []
    for n, (start, target, share) in enumerate(zip(starts, targets, shares, strict=True)):
        x, y = (start + share * time[:, None] / time[-1] * (target - start)).T
        columns = {"session": n // 6 + 1, "trial": n % 6 + 1, "time": time, "x": x, "y": y}
        trials.append(pd.DataFrame(columns | {"target_x": target[0], "target_y": target[1]}))
    return pd.concat(trials, ignore_index=True)


TABLE = reaches(CORNERS[np.arange(12) % 4], CORNERS[np.arange(1, 13) % 4], np.ones(12))


def read(table, cursor_map=C, synergies=PHI, **options):
    [person] = ml.read(table, cursor_map=cursor_map, synergies=synergies, **options).people
    return person


def assert_as_clean(found):
    clean = read(TABLE)
    for name in ("session", "start", "target", "counts", "time", "cursor"):
        assert_allclose(getattr(found, name), getattr(clean, name), atol=1e-9, err_msg=name)
    assert_allclose(found.interface.cursor_map, C)
    assert_allclose(found.interface.basis(), PHI)


def with_rests(table):
    rests = table[table["time"] == 2.4].assign(trial=np.nan, time=2.6, x=9.0)
    return pd.concat([table, rests]).sort_index(kind="stable")


def only_where_they_change(table):
    names = ["session", "trial", "target_x", "target_y"]
    return table.assign(**table[names].where(table["time"] == 0))


@pytest.mark.parametrize(
    "kept",
    [
        lambda table: table.sample(frac=1, random_state=0),
        lambda table: table[::-1],
        lambda table: table.sort_values("time"),
        lambda table: table.assign(session=table["session"].map({1: "pre", 2: "after"})),
        lambda table: table.assign(session="Day " + table["session"].astype(str))[::-1],
        lambda table: table.assign(trial="T" + (5 * table["trial"]).astype(str))[::-1],
        lambda table: table.assign(time=table["time"] * 1000).rename(columns={"time": "t [msec]"}),
        lambda table: table.rename(columns={"x": "Cursor X (a.u.)", "y": "cursor_y [a.u.]"}),
        lambda table: table.assign(ID=range(len(table))),
        lambda table: table.assign(end_x=0.0, end_y=0.0),
        lambda table: table.assign(time=table["time"] * 1e6).rename(columns={"time": "time_us"}),
        lambda table: table.rename(columns={"trial": "Trial ID"}),
        lambda table: table.assign(SN=range(len(table)), trial_name="reach", timestamp_us=0),
        with_rests,
        only_where_they_change,
    ],
)
def test_any_order_and_labels_give_the_same_recording(kept):
    assert_as_clean(read(kept(TABLE)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: pd.concat([table, table]), "time runs backwards in session 1, trial 1"),
        (lambda table: table.assign(pos_x=0.0), "'x' and 'pos_x' could each be the cursor x"),
        (lambda table: table.assign(time=(table["time"] * 5).round()), "frames or milliseconds"),
        (
            lambda table: table.assign(target_x=table["target_x"].mask(table["trial"] == 2)),
            "the trial at line 13 has no target",
        ),
    ],
)
def test_what_could_be_misread_is_refused(change, message):
    with pytest.raises(ml.InputError, match=message):
        read(change(TABLE))


def test_a_clock_that_restarts_late_is_kept():
    assert read(TABLE[TABLE["time"] >= 1]).time.min() == 1


def test_in_a_centre_out_design_even_a_poor_trial_is_followed_by_one_from_the_centre():
    starts = CORNERS[np.zeros(6, int)]
    person = read(reaches(starts, CORNERS[[1, 2, 3] * 2], [0.05, 0.1, 0.1, 0.6, 1, 1]))
    assert_allclose(person.start, starts)


def test_pixels_are_not_fitted_until_the_screen_is_given():
    pixels = TABLE.assign(**200 * TABLE[["x", "y", "target_x", "target_y"]])
    with pytest.raises(ml.InputError, match=r"(?s)longest reach is 894\.4.*`screen="):
        ml.fit(ml.read(pixels, cursor_map=200 * C, synergies=PHI))
    assert_as_clean(read(pixels, cursor_map=200 * C, screen=1000))


def test_a_workbook_is_recognised_and_its_sheet_chosen(tmp_path):
    TABLE.to_excel(tmp_path / "one.xlsx", index=False)
    with pytest.raises(ml.InputError, match="`screen` for cursor recordings"):
        ml.read(tmp_path / "one.xlsx")
    with pd.ExcelWriter(tmp_path / "two.xlsx") as book:
        TABLE[:40].to_excel(book, sheet_name="pilot")
        TABLE.to_excel(book, sheet_name="study")
    assert_as_clean(read(tmp_path / "two.xlsx", sheet="study"))


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize("header", [False, True, [1, 2, 3], ["thumb", "index", "ring"]])
@pytest.mark.parametrize("rows", [None, ["x", "y"], [0, 1]])
def test_labels_are_no_part_of_a_matrix(tmp_path, suffix, header, rows):
    if rows == [0, 1] and not header:
        rows = None  # Nothing would tell these from a joint's weights.
    for name, matrix in (("C", C), ("Phi", PHI)):
        frame = pd.DataFrame(matrix, index=rows)
        write = frame.to_csv if suffix == ".csv" else frame.to_excel
        write(tmp_path / f"{name}{suffix}", header=header, index=bool(rows))
    assert_as_clean(read(TABLE, tmp_path / f"C{suffix}", tmp_path / f"Phi{suffix}"))


def test_a_typing_error_does_not_turn_a_synergy_into_a_header(tmp_path):
    (tmp_path / "Phi.csv").write_text("2.O,0.5,0.1\n0.2,2.5,0.0\n0.1,0.3,3.0\n")
    with pytest.raises(ml.InputError, match=r"'2\.O' is not a plain number"):
        read(TABLE, synergies=tmp_path / "Phi.csv")


def test_named_joints_are_matched_by_name():
    c, phi = (pd.DataFrame(matrix, columns=["thumb", "index", "ring"]) for matrix in (C, PHI))
    assert_as_clean(read(TABLE, c, phi[["ring", "thumb", "index"]]))


def test_a_name_typed_in_two_ways_is_one_participant():
    found = read(TABLE.assign(subject=np.where(TABLE["trial"] < 3, "Zoë", "zoe\u0308.")))
    assert found.participant == "Zoë"
    assert_as_clean(found)
