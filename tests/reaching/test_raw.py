"""Raw reaches: reading them, measuring them, and handing them to trial models."""

import hashlib
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

import motorlearn as ml
from motorlearn.io.lists import listed_numbers

SIGNALS = ["time", "x", "y"]
CLOCK = np.arange(21) / 20
RADIUS = np.clip(np.arange(21) - 5, 0, 11) * 0.95  # Beyond 1 at 0.35 s, and beyond 9 at 0.75 s.


def study(people=2, trials=40, targets=(30, 90, 200, 315)):
    """Synthetic straight reaches of 10, with one row a trial, and their true hand angles."""
    rng = np.random.default_rng(1)
    trial = np.tile(np.arange(1, trials + 1), people)
    angle = -27 * (1 - 0.8 ** np.maximum(trial - 11, 0)) + rng.normal(0, 2, len(trial))
    target = np.resize(targets, len(trial))
    paths = np.outer(np.exp(1j * np.radians(target + angle)), RADIUS)
    table = pd.DataFrame(
        {
            "subject": np.repeat([f"s{one}" for one in range(people)], trials),
            "trial": trial,
            "target": target,
            "rotation": np.where(trial > 10, 30, 0),
            "time": [CLOCK] * len(trial),
            "x": list(paths.real),
            "y": list(paths.imag),
        }
    )
    return table, angle


LISTS, ANGLES = study()
ROWS = LISTS.explode(SIGNALS, ignore_index=True).astype(dict.fromkeys(SIGNALS, float))


def measured(source, **options):
    return ml.measure(ml.read(source, **{"distance": 10} | options)).data


def assert_as_made(table, sign=1):
    np.testing.assert_allclose(table["hand_angle"], sign * ANGLES, atol=1e-4)
    np.testing.assert_allclose(table[["reaction_time", "movement_time"]], [[0.35, 0.4]] * 80)


def asked(source, **options):
    return " ".join(one.asks for one in ml.read(source, **{"distance": 10} | options).questions())


@pytest.mark.parametrize(
    ("options", "columns"),
    [
        ({}, {name: name for name in ("hand_angle", "reaction_time", "movement_time")}),
        ({"interpolate": True}, {"hand_angle": "hand_angle_interpolated"}),
        ({"fraction": 0.9}, {"hand_angle": "hand_angle_at_0.9", "reaction_time": "reaction_time"}),
    ],
)
def test_damarios_reaches_match_the_oracle(shared, options, columns):
    files = sorted((shared / "data/damario2024/raw").glob("*.csv.gz"))
    oracle = pd.read_csv(shared / "oracles/library/damario2024_reaches.csv")
    table = measured(files, distance=1, drop="phase=practice", **options)
    assert list(table["original_trial"]) == list(oracle["row"])
    assert list(table["participant"]) == list(oracle["participant"])
    np.testing.assert_allclose(table[list(columns)], oracle[list(columns.values())], 0, 1e-6)


def test_damarios_aims_join_the_reaches_that_remain(shared):
    folder = shared / "data/damario2024"
    drop = ["phase=practice", "trialtype=0"]
    joined = [folder / "aiming_reaches.csv", folder / "aiming_aiming.csv"]
    table = measured(folder / "raw/p01.csv.gz", distance=1, drop=drop, join=joined)
    np.testing.assert_allclose(table["hand_angle"], table["reachdeviation_deg"], 0, 1e-6)
    aims = (table["aiming_direction"] - table["aiming_target"]).where(lambda aim: aim <= 10)
    assert (aims == table["aimingdeviation_deg"]).sum() > 100


def test_avrahams_schedule_covers_the_unrecorded_trials(shared):
    folder = shared / "data/avraham2017"
    table = measured(
        folder / "samples.csv.gz", schedule=folder / "trials.csv", only="group=ND", length_unit="cm"
    )
    assert len(table) == 4000
    samples = pd.read_csv(folder / "samples.csv.gz").query("participant.str.startswith('ND')")
    beyond = samples.query("x**2 + y**2 > 4").groupby(["participant", "trial"]).first()
    ours = table.set_index(["participant", "trial"])["hand_angle"].dropna()
    np.testing.assert_allclose(ours, -np.degrees(np.arctan2(beyond["x"], beyond["y"])), atol=1e-9)


@pytest.mark.parametrize(
    ("write", "separator"),
    [
        (lambda cell: json.dumps(cell.tolist()), ","),
        (lambda cell: str(list(cell)), "\t"),  # np.float64(0.1)
        (str, ","),  # NumPy's own, over several lines
        (lambda cell: " ".join(map(str, cell)), ","),
        (lambda cell: ";".join(map(str, cell)), ","),
        (lambda cell: ",".join(map(str, cell)), ";"),
        (lambda cell: f"[{' '.join(map(str, cell))}]".replace(".", ","), ";"),
        (lambda cell: f"c({', '.join(map(str, cell))})", ","),
    ],
)
def test_lists_in_any_style(tmp_path, write, separator):
    table = LISTS.assign(**{name: LISTS[name].map(write) for name in SIGNALS})
    table.to_csv(tmp_path / "lists.csv.gz", sep=separator, index=False)
    assert_as_made(measured(tmp_path / "lists.csv.gz"))


@pytest.mark.parametrize("layout", ["rows", "lists"])
@pytest.mark.parametrize("last", [0.5, "text", None])
def test_a_large_file_reads_as_a_small_one(tmp_path, monkeypatch, layout, last):
    lists = LISTS.assign(**{name: LISTS[name].map(np.ndarray.tolist) for name in SIGNALS})
    table = (ROWS if layout == "rows" else lists).assign(note="a, b")
    table["changing"] = np.array([1] * (len(table) - 1) + [last], dtype=object)
    table.to_csv(tmp_path / "raw.csv", index=False)
    small = measured(tmp_path / "raw.csv")
    monkeypatch.setattr("motorlearn.io.large_tables._CHUNK_BYTES", 20_000)
    pd.testing.assert_frame_equal(measured(tmp_path / "raw.csv"), small)
    assert_as_made(small)


@given(st.lists(st.lists(st.floats(-1e30, 1e30), max_size=6), min_size=1, max_size=4))
def test_lists_hold_the_numbers_that_python_wrote(cells):
    values, counts = listed_numbers(pd.Series(map(str, cells)))
    assert list(counts) == list(map(len, cells))
    np.testing.assert_allclose(values, np.concatenate(cells), rtol=1e-15, atol=1e-280)


@pytest.mark.parametrize("cell", ["[1, 2 ... 5]", "[1, two]", "[1.2.3]", "[1e]", "[1e999]"])
def test_a_list_with_anything_else_is_refused(cell):
    with pytest.raises(ml.InputError, match="line 1: the list"):
        listed_numbers(pd.Series(["[1, 2.5, nan]", cell]))


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (ROWS, {}),
        (ROWS.sample(frac=1, random_state=0).sort_values("subject", kind="stable"), {}),
        (ROWS.drop(columns="trial"), {}),
        (ROWS.drop(columns="time"), {"sample_rate": 20}),
        (ROWS.assign(time=1000 * ROWS["time"]), {}),
        (ROWS.assign(time=500 + ROWS.index / 20), {}),
        (ROWS.assign(time=ROWS["time"] + 0.5, shown=0.5), {"go": "shown"}),
        (ROWS.assign(trial=(ROWS["trial"] - 1) % 20, block=ROWS["trial"] > 20), {}),
        (ROWS.assign(target=np.radians(ROWS["target"])), {}),
        (ROWS.assign(y=-ROWS["y"]), {}),
        (ROWS.assign(x=ROWS["x"] + 960, y=540 - ROWS["y"]), {"home": "960,540"}),
        (ROWS.assign(target=90 - ROWS["target"]), {"y_axis": "up"}),
        (ROWS.assign(target=ROWS["target"].where(ROWS["time"] > 0.1, 0)), {}),
        (ROWS.drop(columns="rotation"), {"schedule": LISTS[["trial", "rotation"]].head(40)}),
    ],
)
def test_rows_of_samples_in_any_convention(table, options):
    assert_as_made(measured(table, **options))


@pytest.mark.parametrize("version", ["v5", "v7.3", "nested"])
def test_matlab_struct_arrays(tmp_path, request, version):
    def structs(table):
        return table.to_records(index=False).astype([(name, object) for name in table])

    path = tmp_path / "study.mat"
    if version == "nested":
        people = [(name, structs(own.iloc[:, 1:])) for name, own in LISTS.groupby("subject")]
        savemat(path, {"people": np.array(people, [("id", object), ("trials", object)])})
    elif version == "v5":
        savemat(path, {"trials": structs(LISTS)})
    else:
        saved = structs(
            LISTS.map(
                lambda cell: np.array([cell]) if isinstance(cell, str) else np.atleast_2d(cell)
            )
        )
        request.getfixturevalue("save_to_mat")(path, {"trials": saved[None]}, version=version)
    assert_as_made(measured(path))


def test_what_the_data_cannot_tell_is_asked():
    assert "How far" in asked(ROWS, distance=None)
    assert "How far" in asked(ROWS, distance=100)
    assert "home" in asked(ROWS.assign(y=ROWS["y"] - 8))
    assert "unit of time" in asked(ROWS.assign(time=(20 * ROWS["time"]).round()))
    assert "Where are the targets" in asked(ROWS.drop(columns="target"))
    assert "counted" in asked(ROWS.assign(target=pd.factorize(ROWS["target"])[0]))
    assert "y point" in asked(study(targets=(0, 180))[0])
    assert "cursor" in asked(ROWS.drop(columns="rotation"))
    with pytest.raises(ml.InputError, match=r"`distance=10\.4`"):
        ml.measure(ROWS)
    assert "How far" in ml.inspect(ROWS).cautions[0]


def test_targets_as_points_leave_the_sign_to_the_user():
    places = 10 * np.exp(1j * np.radians(ROWS["target"].to_numpy()))
    table = ROWS.drop(columns="target").assign(target_x=places.real, target_y=places.imag)
    assert "y point" in asked(table, distance=None)
    assert_as_made(measured(table, distance=None, y_axis="up"))
    assert_as_made(measured(table, distance=None, y_axis="down"), sign=-1)


@pytest.mark.parametrize("sense", [1, -1])
def test_a_cursor_is_asked_about_and_turned_back(sense):
    cursor = (ROWS["x"] + 1j * ROWS["y"]) * np.exp(1j * np.radians(ROWS["rotation"]))
    table = ROWS.assign(x=np.real(cursor), y=np.imag(cursor), rotation=sense * ROWS["rotation"])
    assert "cursor" in asked(table)
    assert_as_made(measured(table, positions="cursor"))


def test_peak_speed_is_read_where_the_path_is_fastest():
    share = np.linspace(0, 1, 21)
    radius = 10 * share**3 * (10 - 15 * share + 6 * share**2)
    paths = np.exp(1j * np.radians(LISTS["target"].to_numpy()[:, None] + radius)) * radius
    table = LISTS.assign(x=list(paths.real), y=list(paths.imag))
    np.testing.assert_allclose(measured(table, angle_at="peak-speed")["hand_angle"], 5)


def test_reaches_that_cannot_be_measured_are_counted():
    table = LISTS.copy()
    table.at[0, "x"] = table.at[0, "y"] = np.zeros(21)
    table.at[1, "x"] = np.zeros(5)
    table.at[2, "x"] = np.full(21, 5.0)
    table.at[3, "time"] = CLOCK[::-1]
    result = ml.measure(ml.read(table, distance=10))
    assert result.data["hand_angle"].isna().sum() == 4
    for reason, word in zip(
        result.unmeasured["reason"], ["beyond", "length", "home", "backwards"], strict=True
    ):
        assert word in reason
        assert f"1 because {reason}" in result.methods


def test_our_own_table_is_read_as_angles_from_the_target(tmp_path):
    # These hand angles come to lie on the target's own angle, as absolute ones would.
    table, angles = study(targets=(-27,))
    table["hand_angle"] = 1.0
    result = ml.measure(ml.read(table, distance=10, y_axis="up"))
    ml.save(result, tmp_path / "out")
    assert list(ml.plot(ml.load(tmp_path / "out"))) == ["trials", "paths"]
    for source in (result, tmp_path / "out", tmp_path / "out/data.csv"):
        trials = ml.read(source)
        np.testing.assert_allclose(trials.response, angles)
        assert (trials.unit, trials.questions()) == ("degrees", [])


def test_a_fit_measures_first_and_asks_at_both_stages(tmp_path):
    path = tmp_path / "raw.csv"
    ROWS.assign(dark=ROWS["trial"] % 7 == 0).to_csv(path, index=False)
    with pytest.raises(ml.InputError, match="How far"):
        ml.fit(path)
    with pytest.raises(ml.InputError, match="Which trials were seen"):
        ml.compare(ml.read(path, distance=10))
    options = {"no_feedback": "dark", "baseline": "1:10"}
    fit = ml.fit(ml.read(path, distance=10, **options), "single-rate")
    by_hand = ml.fit(ml.read(measured(path), **options), "single-rate")
    pd.testing.assert_frame_equal(fit.parameters, by_hand.parameters)
    assert fit.record["inputs"] == {"raw.csv": hashlib.sha256(path.read_bytes()).hexdigest()}
    assert fit.record["settings"]["reading"] == {"distance": 10, **options}
    assert "beyond 0.2" in fit.methods
    assert {"hand angle", "once measured: baseline"} <= set(fit.reading["what"])


def test_a_table_of_samples_is_not_taken_for_a_glove():
    assert isinstance(ml.read(ROWS), ml.Reaches)
    bare = ROWS.drop(columns="rotation")
    with pytest.raises(ml.InputError, match="cursor recordings or raw reaches"):
        ml.read(bare)
    with pytest.raises(ml.InputError, match="no column for target_x"):
        ml.read(bare.assign(q1=0.0))
    ends = ROWS.groupby(["subject", "trial"], as_index=False).last().assign(hand_angle=ANGLES)
    assert isinstance(ml.read(ends), ml.Trials)


def test_a_small_but_steady_offset_of_home_is_asked_about():
    shifted = ROWS.assign(x=ROWS["x"] + 0.2)
    assert "Where is home?" in asked(shifted)
    assert_as_made(measured(shifted, home="0.2,0"))


def test_too_long_a_distance_is_not_blamed_on_the_targets():
    data = ml.read(ROWS, distance=25)
    assert not data.questions()
    assert "Check `distance`" in " ".join(data.cautions)


def test_numbers_in_options_may_be_typeset():
    assert_as_made(measured(ROWS.assign(x=ROWS["x"] - 1), home="−1,0", go="−0,0"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "1e999"}, "1e999"),
        ({"participant": "subject,x"}, "'x' would play two roles"),
        ({"participant": "trial"}, "'trial' would play two roles"),
        ({"go": "blank"}, "holds no number"),
        ({"home": "blank,blank"}, "no reach has a home"),
    ],
)
def test_options_that_name_nothing_usable_are_refused(options, message):
    with pytest.raises(ml.InputError, match=message):
        measured(ROWS.assign(blank=np.nan), **options)


def test_the_largest_float_in_a_list_is_a_lost_sample():
    lost = [np.where(np.arange(len(x)) == 6, 3.4e38, x) for x in LISTS["x"]]
    angles = measured(LISTS.assign(x=lost))["hand_angle"]
    np.testing.assert_allclose(angles, ANGLES, atol=1e-6)


@pytest.mark.parametrize(
    ("time", "message"),
    [
        (ROWS["time"].mask(ROWS.index == 20, 1e9), "trial 1 of participant s0 lasts 1e.09 s"),
        (ROWS["time"] * 1e-12, "almost no time apart"),
    ],
)
def test_times_that_cannot_be_resampled_are_refused(time, message):
    table = ROWS.drop(columns="rotation").assign(time=time, field="curl", strength=15)
    with pytest.raises(ml.InputError, match=message):
        measured(table, length_unit="cm", positions="hand")
