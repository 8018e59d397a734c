"""However a lab's program saved the same synthetic trials, they read the same, or say why not."""

import sys

import numpy as np
import pandas as pd
import pytest
import rdata
from scipy.io import savemat

import motorlearn as ml
from motorlearn.adaptation.trials import numeric_columns
from motorlearn.bomi.reading.postures import read_postures

PEOPLE = 5
TRIALS = 50
ROTATION = np.repeat([0.0, 20.0, 0.0], [10, 30, 10])
SHOWN = (np.random.default_rng(1).random((PEOPLE, TRIALS)) < 0.7) * 1.0
AGES = np.array([31.0, 45, 22, 67, 58])


def learners():
    noise = np.random.default_rng(2).normal(0, 1, (PEOPLE, TRIALS))
    hand = np.empty((PEOPLE, TRIALS))
    state = np.zeros(PEOPLE)
    for trial, rotation in enumerate(ROTATION):
        hand[:, trial] = state + noise[:, trial]
        state = 0.97 * state + 0.2 * SHOWN[:, trial] * (rotation - hand[:, trial])
    return hand.round(3)


HAND = learners()
LONG = pd.DataFrame(
    {
        "subject": np.repeat(list("abcde"), TRIALS),
        "trial": np.tile(np.arange(TRIALS) + 1.0, PEOPLE),
        "hand": HAND.ravel(),
        "rotation": np.tile(ROTATION, PEOPLE),
        "lamp": SHOWN.ravel(),
        "age": AGES.repeat(TRIALS),
    }
)
MATRICES = {"hand": HAND, "rotation": ROTATION, "lamp": SHOWN, "age": AGES}
RECORDS = [
    {"hand": hand, "rotation": ROTATION, "lamp": lamp, "age": age}
    for hand, lamp, age in zip(HAND, SHOWN, AGES, strict=True)
]


def cells(values, shape=(-1, 1)):
    return np.fromiter(values, dtype=object).reshape(shape)


def structs(records, shape=(1, -1)):
    fields = [(name, object) for name in records[0]]
    array = np.empty(len(records), fields)
    for entry, record in zip(array, records, strict=True):
        for name, value in record.items():
            entry[name] = value
    return array.reshape(shape)


def without(record, *names):
    return {name: value for name, value in record.items() if name not in names}


def trial_structs(record):
    return structs(pd.DataFrame(without(record, "age")).to_dict("records"))


ROWS = LONG.drop(columns=["subject", "trial"]).to_dict("records")
LAYOUTS = {
    "matrices": MATRICES,
    "matrices with a column a person": {name: value.T for name, value in MATRICES.items()},
    "one matrix turned": MATRICES | {"lamp": SHOWN.T.astype(bool)},
    "matrices beside counters": MATRICES | {"cycle": np.arange(TRIALS) // 5, "subject": 5},
    "a struct of matrices": {"lab": MATRICES},
    "a struct in a struct": {"lab": {"data": without(MATRICES, "age"), "age": AGES}},
    "a struct beside loose variables": {"lab": {"hand": HAND}} | without(MATRICES, "hand"),
    "a struct array": {"lab": structs(RECORDS)},
    "a struct array beside leftovers": {"lab": structs(RECORDS), "rot": -ROTATION, "hand": HAND[4]},
    "a struct array with one schedule": {
        "lab": structs([without(record, "rotation") for record in RECORDS]),
        "rotation": ROTATION,
    },
    "cells of structs": {"lab": cells(RECORDS)},
    "cells of structs beside a list of others": {"lab": cells(RECORDS), "subj": np.arange(9)},
    "cells of vectors": MATRICES | {"hand": cells(HAND), "lamp": cells(SHOWN)},
    "a field a person": {"lab": {f"sub{n}": record for n, record in enumerate(RECORDS, 8)}},
    "a variable a person": {f"P{n}": record for n, record in enumerate(RECORDS)},
    "a struct a trial in each person": {
        "lab": structs([{"age": own["age"], "reach": trial_structs(own)} for own in RECORDS])
    },
    "a grid of people by trials": {"lab": structs(ROWS, (PEOPLE, TRIALS))},
    "a struct a row": {"lab": structs(LONG.to_dict("records"))},
    "long vectors": {
        name: cells(own) if name == "subject" else own.values for name, own in LONG.items()
    },
}


def assert_right(data):
    table = data.table
    assert len(data.participants) == PEOPLE
    np.testing.assert_array_equal(table["trial"], LONG["trial"])
    np.testing.assert_array_equal(table["response"], LONG["hand"])
    np.testing.assert_array_equal(table["perturbation"], LONG["rotation"])
    np.testing.assert_array_equal(table["feedback"] == "normal", LONG["lamp"] == 1)
    np.testing.assert_array_equal(table["age"], LONG["age"])


@pytest.fixture
def mat(tmp_path):
    def save(content, name="lab.mat"):
        savemat(tmp_path / name, content, do_compression=True)
        return tmp_path / name

    return save


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_matlab_layout_gives_its_columns(mat, layout):
    path = mat(LAYOUTS[layout])
    assert_right(ml.read(path, feedback="lamp"))
    assert "lamp" in [question.column for question in ml.read(path).questions()]


def as_mat_io_takes_it(value):
    if isinstance(value, dict):
        return structs([{name: as_mat_io_takes_it(inner) for name, inner in value.items()}])
    if isinstance(value, str):
        return np.array([value])
    value = np.atleast_2d(value)
    if value.dtype.names:
        records = [dict(zip(value.dtype.names, entry, strict=True)) for entry in value.flat]
        return np.concatenate([as_mat_io_takes_it(one) for one in records]).reshape(value.shape)
    return (
        cells(map(as_mat_io_takes_it, value.flat), value.shape) if value.dtype == object else value
    )


@pytest.mark.parametrize(
    "layout", ["a struct in a struct", "a struct array", "cells of structs", "long vectors"]
)
def test_version_7_3_is_read_without_mat_io(tmp_path, monkeypatch, save_to_mat, layout):
    content = {name: as_mat_io_takes_it(value) for name, value in LAYOUTS[layout].items()}
    save_to_mat(tmp_path / "lab.mat", content, version="v7.3")
    monkeypatch.setitem(sys.modules, "matio", None)
    assert_right(ml.read(tmp_path / "lab.mat", feedback="lamp"))


@pytest.mark.parametrize("version", ["v7", "v7.3"])
def test_only_objects_need_mat_io(tmp_path, monkeypatch, save_to_mat, version):
    table = LONG.astype({"subject": "category"})
    save_to_mat(tmp_path / "table.mat", {"T": table}, version=version)
    note = np.array([["a pilot"]], dtype=np.dtypes.StringDType())
    content = {name: np.atleast_2d(value) for name, value in MATRICES.items()} | {"note": note}
    save_to_mat(tmp_path / "noted.mat", content, version=version)
    assert_right(ml.read(tmp_path / "table.mat", feedback="lamp"))

    monkeypatch.setitem(sys.modules, "matio", None)
    with pytest.raises(
        ml.InputError, match=r"mat-io .* reading T needs the 'matlab' extra.*\nOn Intel Macs"
    ):
        ml.read(tmp_path / "table.mat")
    with pytest.raises(ml.InputError, match="reading note needs"):
        ml.read(tmp_path / "noted.mat")
    assert_right(ml.read(tmp_path / "noted.mat", feedback="lamp", ignore="note"))


def test_a_table_from_an_older_matlab_matches_its_export(shared):
    folder = shared / "data/kim2019-exp1"
    saved = ml.read(folder / "e1_data.mat", response="hand_theta_maxradv").table
    exported = ml.read(folder / "exp1.csv.gz").table
    labels = ["participant", "trial", "perturbation", "feedback", "target", "group"]
    pd.testing.assert_frame_equal(saved[labels], exported[labels], check_dtype=False)
    np.testing.assert_allclose(saved["response"], exported["response"], atol=5.1e-5)


def test_what_gives_no_column_is_listed(mat):
    design = np.column_stack([ROTATION, SHOWN[0]])
    data = ml.read(mat(MATRICES | {"design": design, "paths": np.ones((3, 4, 2)), "rate": 60}))
    assert data.reading["unused variables"] == "paths (3 x 4 x 2) and rate (1 x 1)"
    np.testing.assert_array_equal(data.table["design_2"], np.tile(SHOWN[0], PEOPLE))


@pytest.mark.parametrize("spelling", ["{1}_{0}", "{0}{1}", "struct"])
def test_each_group_keeps_its_own_matrices(mat, spelling):
    groups = {
        "Left": {"hand": HAND[:2], "lamp": SHOWN[:2], "age": AGES[:2]},
        "Right": {"hand": HAND[2:4], "lamp": SHOWN[2:4], "age": AGES[2:4]},
        "Both": {"hand": HAND[4:], "lamp": SHOWN[4:], "age": AGES[4:]},
    }
    loose = {
        spelling.format(name, group): value
        for group, own in groups.items()
        for name, value in own.items()
    }
    path = mat((groups if spelling == "struct" else loose) | {"rotation": ROTATION})
    data = ml.read(path, response="*hand*", feedback="lamp")
    assert_right(data)
    assert sorted(data.table["group"].value_counts()) == [50, 100, 100]


def test_another_study_in_the_file_lends_no_schedule(mat):
    path = mat({"first": MATRICES, "second": {"hand": -HAND, "clamp": SHOWN}})
    with pytest.raises(ml.InputError, match=r"first and second\. Choose one with `sheet`"):
        ml.read(path)
    data = ml.read(path, sheet="first", feedback="lamp")
    assert_right(data)
    assert "second.clamp" in data.reading["unused variables"]


def test_people_may_have_different_numbers_of_trials(mat):
    short = {name: value[:30] for name, value in without(RECORDS[1], "age").items()} | {"age": 9}
    empty = dict.fromkeys(short, np.empty(0))
    data = ml.read(mat({"lab": structs([RECORDS[0], short, empty])}), feedback="lamp")
    np.testing.assert_array_equal(data.response, [*HAND[0], *HAND[1, :30]])
    assert "with no lab.hand: 3" in data.cautions[0]


CLOCK = np.arange(TRIALS) / 200
MOVEMENTS = [{"hand": hand, "t": CLOCK} for hand in np.tile(HAND, (2, 1))]
REFUSED = {
    "holds samples within one movement, since 't'": {"lab": structs(MOVEMENTS)},
    r"\(2 x 5 cells\) holds samples": {"lab": structs(MOVEMENTS, (2, 5))},
    "may be samples within each trial, or blocks": {"lab": structs(RECORDS * 2, (2, 5))},
    r"hand \(5 x 50 x 3\) has more dimensions": {"hand": np.dstack([HAND] * 3)},
    r"`response`.* lab.near.veer \(1 x 50\)": {"lab": {"near": {"veer": HAND[0], "at": 3}}},
    r"any of lab.near.hand \(1 x 50\) and lab.far": {
        "lab": {"near": RECORDS[0], "far": RECORDS[1]}
    },
    "lab.rotation is not as long as lab.hand in entry 5": {
        "lab": structs([*RECORDS[:4], RECORDS[4] | {"rotation": ROTATION[1:]}])
    },
    "no column holds the perturbation": {"lab": {"hand": HAND, "rotation": 20}},
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_shape_that_is_not_trials_is_named(mat, message):
    with pytest.raises(ml.InputError, match=message):
        ml.read(mat(REFUSED[message]))


def test_people_stay_apart_when_their_names_are_ignored(mat):
    named = [record | {"id": 7} for record in RECORDS]
    assert_right(ml.read(mat({"lab": structs(named)}), feedback="lamp", ignore="id"))


def test_an_even_clock_of_trials_is_not_one_of_samples(mat):
    timed = [record | {"time": 4.0 * np.arange(TRIALS)} for record in RECORDS]
    assert_right(ml.read(mat({"lab": structs(timed)}), feedback="lamp"))


def wide(hand):
    people = pd.DataFrame(hand.T, columns=[f"p{n + 1}" for n in range(len(hand))])
    return people.assign(rotation=ROTATION)


def as_r_takes_it(table):
    return (
        table.astype({name: "string" for name in table if name == "subject"})
        .set_axis(pd.RangeIndex(1, len(table) + 1))
        .rename(columns=str)
        .pipe(lambda own: own.set_axis(own.columns.astype(object), axis=1))
    )


def test_data_frames_from_r(tmp_path):
    dotted = as_r_takes_it(LONG.rename(columns={"lamp": "lamp.on"}))
    rdata.write_rds(tmp_path / "a.rds", dotted)
    assert_right(ml.read(tmp_path / "a.rds", feedback="lamp.on"))
    people = [as_r_takes_it(own) for _, own in LONG.groupby("subject")]
    rdata.write_rda(tmp_path / "a.RData", {"people": people, "n": 5})
    assert_right(ml.read(tmp_path / "a.RData", feedback="lamp"))


def test_a_wide_table_takes_no_people_from_its_neighbours(tmp_path):
    content = {"reaches": as_r_takes_it(wide(HAND)), "probes": as_r_takes_it(wide(HAND / 2))}
    content["probes"].columns = content["probes"].columns.map("x{}".format).astype(object)
    rdata.write_rda(tmp_path / "a.rda", content | {"smoothed": HAND.mean(axis=0)})
    data = ml.read(tmp_path / "a.rda", sheet="reaches")
    np.testing.assert_array_equal(data.response, HAND.ravel())


def test_a_schedule_may_be_in_any_kind_of_file(tmp_path, mat):
    bare = LONG.drop(columns="rotation")
    pd.DataFrame({"rotation": ROTATION}).to_csv(tmp_path / "plan.csv.gz", index=False)
    rdata.write_rds(tmp_path / "plan.rds", as_r_takes_it(pd.DataFrame({"rotation": ROTATION})))
    for path in (tmp_path / "plan.csv.gz", tmp_path / "plan.rds", mat({"rotation": ROTATION})):
        data = ml.read(bare, schedule=path)
        np.testing.assert_array_equal(data.table["perturbation"], LONG["rotation"])


def test_a_compressed_file_names_its_person_without_either_ending(tmp_path):
    for name, own in LONG.groupby("subject"):
        own.drop(columns="subject").to_csv(tmp_path / f"{name}.csv.gz", index=False)
    data = ml.read(sorted(tmp_path.glob("*.gz")), feedback="lamp")
    assert_right(data)
    assert data.participants == list("abcde")
    assert "a.csv.gz" in data.inputs


def wide_files(folder, **hands):
    for name, hand in hands.items():
        wide(hand).to_csv(folder / f"{name}.csv", index=False)
    return [folder / f"{name}.csv" for name in hands]


def test_one_wide_file_a_group(tmp_path, mat):
    texts = wide_files(tmp_path, nocursor=HAND[:2], control=HAND[2:])
    matrices = [
        mat({"hand": hand, "rotation": ROTATION}, f"{name}.mat")
        for name, hand in [("nocursor", HAND[:2]), ("control", HAND[2:])]
    ]
    for files, second in [(texts, "nocursor p2"), (matrices, "nocursor 2")]:
        for options in ({}, {"participant": "file"}):
            data = ml.read(files, **options)
            np.testing.assert_array_equal(data.response, HAND.ravel())
            assert list(data.table["group"][::TRIALS]) == ["nocursor"] * 2 + ["control"] * 3
            assert data.participants[1] == second


@pytest.mark.parametrize(
    "hands",
    [
        {"reachDay1": HAND, "reachDay2": HAND},
        {"pre": HAND, "post": HAND},
        {"data1": HAND, "data2": HAND},
        {"reaches": HAND, "goals": 10 * SHOWN},
    ],
    ids="-".join,
)
def test_wide_files_that_may_not_be_groups_are_asked_about(tmp_path, hands):
    with pytest.raises(ml.InputError, match=r"`participant='file'`.*`block='file'`"):
        ml.read(wide_files(tmp_path, **hands))


def test_wide_files_of_the_same_people_are_joined(tmp_path):
    data = ml.read(wide_files(tmp_path, day1=HAND, day2=HAND + 1), block="file")
    np.testing.assert_array_equal(data.response, np.hstack([HAND, HAND + 1]).ravel())


def test_a_column_that_was_wrongly_taken_is_named():
    epochs = LONG.drop(columns="trial").assign(epoch=(LONG["trial"] + 1) // 2)
    with pytest.raises(ml.InputError, match=r"took 'epoch' for the trial.*`ignore='epoch'`"):
        ml.read(epochs)
    assert_right(ml.read(epochs, ignore="epoch", feedback="lamp"))
    with pytest.raises(ml.InputError, match="took 'trial_name' for the trial"):
        ml.read(LONG.drop(columns="trial").assign(trial_name="reach"))
    samples = LONG.assign(trial=LONG.index // 25 + 1, rotation=20, time_ms=LONG.index % 25 * 5)
    with pytest.raises(ml.InputError, match="rows are samples within each trial, since 'time_ms'"):
        ml.read(samples)


@pytest.mark.parametrize(("name", "option"), [("Tgt (deg)", None), ("spoke", "spoke")])
def test_a_model_gets_the_target_whatever_its_column_is_called(name, option):
    angles = 45 + LONG["trial"] % 4 * 90
    labelled = {"target": "disc"} if option else {}
    data = ml.read(LONG.assign(**{name: angles}, **labelled), target=option, feedback="lamp")
    np.testing.assert_array_equal(numeric_columns(data.table, ["target"])[:, 0], angles)
    np.testing.assert_array_equal(data.table[name], angles)


def test_a_cursor_recording_in_version_7_3(tmp_path, save_to_mat):
    time = np.arange(40) / 20
    ends = np.array([[1.0, 2], [3, 1], [0, 4]])
    reaches = [
        {"time": time, "x": np.outer(end, time / 2), "startPt": np.zeros(2), "endPt": end}
        for end in ends
    ]
    saved = {"data_all": structs(reaches), "C": np.eye(2, 3), "Phi": np.eye(3)}
    save_to_mat(tmp_path / "eve.mat", {"data_save": as_mat_io_takes_it(saved)}, version="v7.3")
    [person] = ml.read(tmp_path / "eve.mat").people
    np.testing.assert_array_equal(person.target, ends)
    np.testing.assert_array_equal(person.cursor, np.hstack([one["x"] for one in reaches]).T)
    np.testing.assert_array_equal(person.interface.cursor_map, saved["C"])


def test_cursor_tables_matrices_and_postures_may_be_in_any_kind_of_file(tmp_path, mat):
    time = np.tile(np.arange(20) / 10, 2)
    samples = pd.DataFrame({"trial": np.repeat([1.0, 2], 20), "time": time, "x": time, "y": -time})
    samples = samples.assign(target_x=2.0, target_y=-2.0)
    samples.to_csv(tmp_path / "eve.tsv.gz", sep="\t", index=False)
    rdata.write_rds(tmp_path / "eve.rds", as_r_takes_it(samples))
    cursor_map = np.array([[1.0, 0, 2], [0, 3, 1]])
    both = mat({"Phi": np.eye(3), "C": cursor_map}, "interface.mat")
    in_matlab = mat({"samples": {name: own.values for name, own in samples.items()}}, "eve.mat")
    for path in (tmp_path / "eve.tsv.gz", tmp_path / "eve.rds", in_matlab):
        [person] = ml.read(path, cursor_map=both, synergies=both).people
        assert person.participant == "eve"
        np.testing.assert_array_equal(person.cursor, samples[["x", "y"]])
        np.testing.assert_array_equal(person.interface.cursor_map, cursor_map)
    np.testing.assert_array_equal(read_postures(mat({"glove": HAND.T})).values, HAND.T)
