"""The options `drop` and `join`, on tables of trials."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import motorlearn as ml
from motorlearn.cli import app

COLUMNS = ["participant", "trial", "perturbation", "response"]
TRIAL = np.tile(np.arange(1, 41), 2)
CLEAN = pd.DataFrame(
    {
        "participant": np.repeat(["007", "Ann"], 40),
        "trial": TRIAL,
        "perturbation": np.where(TRIAL > 10, 30.0, 0),
        "response": 27 * (1 - 0.8 ** np.maximum(TRIAL - 11, 0))
        + np.random.default_rng(0).normal(size=80),
        "kind": "main",
    }
)
AIMS = pd.DataFrame({"Subject": np.repeat(["7", "ANN"], 40), "TN": TRIAL, "aim": np.arange(80.0)})


def with_practice(table, numbers):
    practice = pd.DataFrame({"trial": numbers, "perturbation": 999, "kind": "Practice"})
    people = table.groupby("participant")
    parts = [part for name, own in people for part in (practice.assign(participant=name), own)]
    return pd.concat(parts, ignore_index=True)


def interleaved(table, *, own_count=False):
    probes = table.assign(kind="probe", perturbation=0.0, response=5.0)
    both = pd.concat([table, probes]).sort_index(kind="stable").reset_index(drop=True)
    return both if own_count else both.assign(trial=both.groupby("participant").cumcount() + 1)


def in_blocks(table):
    return table.assign(block=(table["trial"] - 1) // 20, trial=(table["trial"] - 1) % 20 + 1)


def assert_as_clean(data):
    pd.testing.assert_frame_equal(data.table[COLUMNS], ml.read(CLEAN).table[COLUMNS])
    assert not data.cautions


@pytest.mark.parametrize(
    ("table", "drop"),
    [
        (with_practice(CLEAN, range(1, 6)), "kind=practice"),
        (with_practice(CLEAN, range(1, 60)), {"kind": ["PRACTICE"]}),
        (with_practice(CLEAN, ["P1", "P2"]), "kind=practice"),
        (with_practice(CLEAN, [-2, -1, 0]), "kind=practice"),
        (with_practice(CLEAN.assign(trial=TRIAL + 5), range(1, 6)), "trial=1:5"),
        (with_practice(CLEAN, range(1, 6)).drop(columns="trial"), "trial=:5"),
        (interleaved(CLEAN), "kind=probe"),
        (
            interleaved(CLEAN).sample(frac=1, random_state=1).sort_values("participant"),
            "kind=probe",
        ),
        (interleaved(CLEAN, own_count=True), "kind=probe"),
        (in_blocks(interleaved(CLEAN)), "kind=probe"),
        (with_practice(interleaved(CLEAN), range(1, 6)), ["kind=probe", "kind=practice"]),
    ],
)
def test_dropped_rows_leave_no_trace(table, drop):
    assert_as_clean(ml.read(table, drop=drop))


@settings(max_examples=10)
@given(st.sets(st.integers(2, 39), max_size=10), st.integers(1, 39))
def test_a_number_that_the_file_skips_stays_skipped(dropped, skipped):
    skipped = min({skipped + 1, *range(skipped + 1, 40)} - dropped - {40}, default=0)
    table = CLEAN[CLEAN["trial"] != skipped]
    table = table.assign(kind=np.where(table["trial"].isin(dropped), "practice", "main"))
    data = ml.read(with_practice(table, range(1, 9)), drop="kind=practice", sign="same")
    expected = CLEAN["response"].mask(skipped == TRIAL)[~CLEAN["trial"].isin(dropped)]
    np.testing.assert_array_equal(data.response, expected)


def test_a_schedule_may_have_the_dropped_trials_or_not():
    table = with_practice(CLEAN, range(1, 6))
    schedule = table[["perturbation"]].head(45).replace(999, 0)
    bare = table.drop(columns="perturbation")
    for own in (schedule, schedule.tail(40)):
        assert_as_clean(ml.read(bare, drop="kind=practice", schedule=own))
    with pytest.raises(ml.InputError, match="45 before `drop` and 40 after"):
        ml.read(bare, drop="kind=practice", schedule=schedule.tail(42))


def test_a_break_after_a_dropped_trial_is_kept():
    table = interleaved(CLEAN)
    data = ml.read(table.assign(break_follows=table["trial"] == 40), drop="kind=probe")
    assert list(data.table.query("break_follows > 0")["trial"]) == [20, 20]


def test_dropping_outliers_gets_a_caution():
    data = ml.read(CLEAN.assign(valid=CLEAN.index != 20), drop="valid=false")
    assert "no longer line up" in data.cautions[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"drop": "kind"}, "COLUMN=VALUES"),
        ({"drop": "kind=mian"}, "Did you mean 'main'"),
        ({"drop": "kind=main"}, "leaves no rows"),
        ({"join": pd.concat([AIMS, AIMS.tail(1)])}, "line 81 has the same participant and trial"),
        ({"join": AIMS.drop(columns="TN")}, "line 2 has the same participant"),
        ({"join": AIMS.assign(Subject=AIMS["Subject"] + "x")}, "no row for participant 007"),
    ],
)
def test_mistakes_are_refused(options, message):
    with pytest.raises(ml.InputError, match=message):
        ml.read(CLEAN, **options)


def test_join_matches_keys_however_they_are_typed_and_says_what_it_could_not():
    data = ml.read(CLEAN, join=AIMS.drop(index=3).sample(frac=1, random_state=0))
    np.testing.assert_array_equal(data.table["aim"], AIMS["aim"].mask(AIMS.index == 3))
    assert "no row for 1 trial of the data, first for participant 007, trial 4" in data.cautions[0]
    assert "match 40 rows" in ml.read(CLEAN.head(40), join=AIMS).cautions[0]


def test_a_joined_column_can_play_a_role_or_choose_rows():
    table = interleaved(CLEAN)
    second = table.drop(columns="response")
    assert_as_clean(
        ml.read(table[["participant", "trial", "response"]], join=second, drop="kind=probe")
    )


def test_a_table_of_people_joins_long_and_wide_tables():
    people = pd.DataFrame({"who": ["ann", "007"], "age": [30, 40]})
    wide = CLEAN.pivot_table("response", ["trial", "perturbation"], "participant").reset_index()
    for data in (ml.read(CLEAN, join=people), ml.read(wide, response="007,Ann", join=people)):
        assert list(data.table["age"]) == [40] * 40 + [30] * 40


def test_the_shell_repeats_both_flags_and_records_the_joined_file(shared, tmp_path):
    folder = shared / "data/damario2024"
    flags = [
        "--join",
        folder / "aiming_aiming.csv",
        "--drop",
        "trialno=1:4",
        "--drop",
        "trialno=120",
    ]
    arguments = ["inspect", folder / "aiming_reaches.csv", *flags, "--out", tmp_path / "out"]
    assert (
        CliRunner()
        .invoke(app, list(map(str, arguments)))
        .stdout.startswith("37 participants with 115")
    )
    assert set(ml.load(tmp_path / "out").record["inputs"]) == {
        "aiming_reaches.csv",
        "aiming_aiming.csv",
    }


@pytest.mark.parametrize(
    ("dropped", "kept"),
    [("rot-30", "rot+30"), ("A-", "A+"), ("x1.5", "x15"), ("1_1", "11"), (10**17 + 1, 10**17)],
)
def test_labels_that_differ_in_a_sign_or_a_digit_are_told_apart(dropped, kept):
    table = interleaved(CLEAN)
    table["kind"] = table["kind"].map({"probe": dropped, "main": kept})
    assert_as_clean(ml.read(table, drop=f"kind={dropped}"))


@pytest.mark.parametrize("dashes", ["-", "---", "−"])
def test_dashes_name_the_cells_that_hold_them(dashes):
    table = interleaved(CLEAN)
    table["kind"] = table["kind"].map({"probe": dashes, "main": "x"})
    assert_as_clean(ml.read(table, drop=f"kind={dashes}"))


def test_a_dropped_row_that_comes_first_among_shuffled_blocks_frees_its_number():
    table = in_blocks(interleaved(CLEAN))
    assert_as_clean(ml.read(table.loc[[5, *table.index.drop(5)]], drop="kind=probe"))


@pytest.mark.parametrize("name", ["original_trial", "rows dropped before"])
def test_a_file_may_have_the_columns_that_drop_adds(name):
    assert_as_clean(ml.read(interleaved(CLEAN).assign(**{name: 1}), drop="kind=probe"))
    wide = CLEAN.pivot(index="participant", columns="trial", values="response").assign(**{name: 1})
    assert_as_clean(ml.read(wide, schedule=CLEAN[["perturbation"]][:40]))


@pytest.mark.parametrize("column", ["response", "perturbation"])
def test_the_largest_float_is_refused_by_its_line(column):
    table = CLEAN.assign(**{column: CLEAN[column].mask(CLEAN.index == 4, 3.4e38)})
    with pytest.raises(ml.InputError, match=r"line 5: .* not a plain number"):
        ml.read(table)


def test_a_schedule_without_trial_numbers_on_some_rows_is_refused():
    schedule = CLEAN[["trial", "perturbation"]][:40].replace({"trial": {7: np.nan}})
    with pytest.raises(ml.InputError, match="whole trial number"):
        ml.read(CLEAN, schedule=schedule)


def test_a_file_that_lacks_the_others_feedback_is_named():
    first, second = CLEAN[:40].assign(lit=1), CLEAN[40:].assign(feedback=1)
    assert "`feedback` in 1, though" in ml.read([first, second]).cautions[0]


def test_a_fixed_break_length_is_refused_only_where_times_replace_it():
    table = CLEAN[:40].assign(rest=np.where(TRIAL[:40] == 25, 60, 2))
    with pytest.raises(ml.InputError, match="forgets by time"):
        ml.fit(ml.read(table, gap_after="rest"), "single-rate", fix={"break_length": 5})
    flagged = ml.read(table.assign(rest=table["rest"] > 2), breaks="rest")
    fit = ml.fit(flagged, "single-rate", fix={"break_length": 5}, method="least-squares")
    assert list(fit.summary.query("parameter == 'break_length'")["estimate"]) == [5]
