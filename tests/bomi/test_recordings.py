"""Reading recordings in each format, and what their irregularities mean."""

import contextlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat

import motorlearn as ml
from motorlearn.bomi.metrics import paths, reaching_error, smoothed, straightness

MATRICES = {"cursor_map": np.eye(2, 3), "synergies": np.eye(3)}


@pytest.fixture(scope="module")
def person(small_run):
    return ml.read(small_run).people[0].select(np.isin(np.arange(40), [0, 1, 2, 20, 21]))


def long_table(person):
    trial = person.sample_trial
    columns = {"session": person.session[trial], "trial": trial + 1, "time": person.time}
    for name, points in (("cursor", person.cursor), ("target", person.target[trial])):
        columns |= {f"{name}_x": points[:, 0], f"{name}_y": points[:, 1]}
    return pd.DataFrame(columns | {f"q{j + 1}": q for j, q in enumerate(person.joints.T)})


def matlab_struct(person):
    trials = np.empty((2, 3), object)
    trials[1, 2] = np.zeros((0, 0))
    for n, place in enumerate([(0, 0), (0, 1), (0, 2), (1, 0), (1, 1)]):
        own = person.sample_trial == n
        trials[place] = {
            "time": person.time[own],
            "x": person.cursor[own].T,
            "q": person.joints[own].T,
        }
        trials[place] |= {"startPt": person.start[n], "endPt": person.target[n]}
    return {"data_all": trials, "C": person.interface.cursor_map, "Phi": person.interface.basis()}


def assert_same(found, person):
    for name in ("session", "start", "target", "counts", "time", "cursor", "joints"):
        assert_allclose(getattr(found, name), getattr(person, name), atol=1e-6, err_msg=name)
    assert_allclose(found.interface.basis(), person.interface.basis())


def one_trial(time, x, **options):
    table = pd.DataFrame({"trial": 1, "time": time, "cursor_x": x, "cursor_y": 0.0})
    table = table.assign(target_x=4.0, target_y=0.0, start_x=0.0, start_y=0.0)
    return ml.read(table, **MATRICES, **options).people[0]


def test_the_real_recording(subject, shared):
    [person], folder = subject.people, shared / "oracles" / "hml"
    schedule, human = pd.read_csv(folder / "schedule.csv"), pd.read_csv(folder / "human.csv")
    assert len(person.time) == 144_387
    assert_array_equal(person.schedule.error_time, schedule["t_eval"])
    assert_array_equal(np.flatnonzero(person.schedule.resets), np.arange(0, 480, 60))
    assert_allclose(smoothed(reaching_error(person)), human["RE_smooth"].dropna(), atol=1e-9)
    assert person.interface.error_floor() == pytest.approx(0.5265, abs=1e-4)


def test_matlab_with_unequal_sessions(person, tmp_path):
    savemat(tmp_path / "anna.mat", {"data_save": matlab_struct(person)})
    [found] = ml.read(tmp_path / "anna.mat").people
    assert found.participant == "anna"
    assert_same(found, person)


@pytest.mark.parametrize(
    "saved",
    [
        lambda table: table.to_csv(index=False),
        lambda table: table.to_csv(index=False, sep=";", decimal=","),
        lambda table: "Glove study\n\n" + table.to_csv(index=False, sep="\t"),
        lambda table: table.rename(columns=lambda c: c.title().replace("_", " ")).to_csv(),
        lambda table: table.sort_values("trial", ascending=False, kind="stable").to_csv(
            index=False
        ),
        lambda table: table.assign(time=table["time"] + 10 * table["trial"]).to_csv(index=False),
        lambda table: (
            table.assign(time=table["time"] * 1000)
            .rename(columns={"time": "Time (ms)"})
            .to_csv(index=False)
        ),
    ],
)
def test_long_tables_as_people_save_them(person, tmp_path, saved):
    (tmp_path / "long.csv").write_text(saved(long_table(person)), newline="")
    np.savetxt(tmp_path / "C.csv", person.interface.cursor_map, delimiter=",")
    np.savetxt(tmp_path / "Phi.txt", person.interface.basis())
    files = {"cursor_map": tmp_path / "C.csv", "synergies": tmp_path / "Phi.txt"}
    data = ml.read(tmp_path / "long.csv", **files)
    assert_same(data.people[0], person)
    assert set(data.inputs) == {"long.csv", "C.csv", "Phi.txt"}


def test_saved_runs_are_read_whole_and_files_are_participants(small_run, tmp_path):
    for folder in "ab":
        ml.save(small_run, tmp_path / folder)
    data = ml.read([tmp_path / "a" / "data.nc", tmp_path / "b" / "data.nc"])
    assert [p.participant for p in data.people] == ["a/synthetic 1", "b/synthetic 1"]
    assert_same(data.people[1], ml.read(small_run).people[0])
    assert len(ml.read(tmp_path / "a", sessions="2:2").people[0]) == 20


def test_a_cursor_put_back_between_trials_starts_where_it_was_put():
    table = pd.DataFrame(
        {"trial": [1, 1, 2, 2], "time": [0, 1] * 2, "x": [0, 2, 0, 0], "y": [0, 0, 0, 2]}
    ).assign(target_x=[2, 2, 0, 0], target_y=[0, 0, 2, 2])
    schedule = ml.read(table, **MATRICES).people[0].schedule
    assert schedule.start.tolist() == [[0, 0], [0, 0]]
    assert schedule.resets.all()


def test_of_repeated_stamps_the_first_gives_the_error():
    person = one_trial([0, 1.9, 2, 2, 2.2], [0, 1, 2, 3, 4])
    assert reaching_error(person) == [2]
    assert_allclose(paths(person, np.array([1.95, 2.1]))[0, :, 0], [1.5, 3.5])


def test_a_short_trial_gives_its_last_sample_and_no_path_after_it():
    person = one_trial([0, 0.5, 1], [0, 1, 3])
    assert reaching_error(person) == [1]
    assert_allclose(paths(person, np.array([0.75, 1, 1.1]))[0, :, 0], [2, 3, np.nan])
    assert reaching_error(one_trial([0, 0.5, 1], [0, 1, 3], error_time=0.4)) == [3]


def test_long_gaps_are_unknown_and_short_ones_bridged():
    person = one_trial([0, 0.2, 0.4, 1.5, 3], [0, np.nan, 1, 2, 4])
    assert_allclose(paths(person, np.array([0.2, 1, 2]))[0, :, 0], [0.5, np.nan, np.nan])
    assert np.isnan(reaching_error(person)).all()
    assert "1 sample without a time or position" in person.remarks[0]


@given(angle=st.floats(0, 6.3), shift=st.floats(-9, 9), bulge=st.floats(-2, 2))
def test_straightness_is_the_bulge_over_the_length_wherever_the_reach_lies(angle, shift, bulge):
    points = np.array([0, 2 + bulge * 1j, 4]) * np.exp(1j * angle) + shift
    table = pd.DataFrame({"trial": 1, "time": [0, 1, 2], "x": points.real, "y": points.imag})
    table = table.assign(target_x=points[2].real, target_y=points[2].imag)
    assert_allclose(straightness(ml.read(table, **MATRICES).people[0]), abs(bulge) / 4, atol=1e-9)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda saved: saved.pop("Phi"), "the field Phi is missing"),
        (lambda saved: saved.update(Phi=np.eye(4, 5)), "C and Phi do not match"),
        (lambda saved: saved["data_all"][1, 0].pop("x"), "session 2, trial 1: the field x"),
        (lambda saved: saved.update(C=np.eye(2, 7), Phi=np.eye(7)), "q is 6 x 301"),
        (lambda saved: saved["data_all"][0, 1].update(time=np.arange(301.0)[::-1]), "backwards"),
    ],
)
def test_a_faulty_matlab_file_is_explained(person, tmp_path, damage, message):
    saved = matlab_struct(person)
    damage(saved)
    savemat(tmp_path / "bad.mat", {"data_save": saved})
    with pytest.raises(ml.InputError, match=f"bad.mat: .*{message}"):
        ml.read(tmp_path / "bad.mat")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.drop(columns="target_y"), "no column for target_y"),
        (lambda table: table.assign(trial=1), "the target changes within a trial"),
        (lambda table: table.assign(time=table["time"] * 1000), "Give time in seconds"),
        (lambda table: table.drop(columns="q6"), "5 joints, but C has 6"),
    ],
)
def test_a_faulty_table_is_explained(person, change, message):
    matrices = {"cursor_map": person.interface.cursor_map, "synergies": person.interface.basis()}
    with pytest.raises(ml.InputError, match=message):
        ml.read(change(long_table(person)), **matrices)


@pytest.mark.parametrize("kept", [0.001, 0.02, 0.5, 0.98])
def test_truncated_files_are_refused(person, small_run, tmp_path, kept):
    savemat(tmp_path / "a.mat", {"data_save": matlab_struct(person)}, do_compression=True)
    for path in (tmp_path / "a.mat", ml.save(small_run, tmp_path / "run").with_name("data.nc")):
        path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
        with pytest.raises(ml.InputError, match=f"{path.name}: cannot be read"):
            ml.read(path)


CELLS = st.sampled_from([0, 1, 2, 2.5, -1, 1e300, np.nan, np.inf, "", "x", "1,5"])


@given(rows=st.lists(st.lists(CELLS | st.integers(0, 3), min_size=7, max_size=7), max_size=5))
def test_any_table_is_read_or_refused_plainly(rows):
    names = ["session", "trial", "time", "x", "y", "target_x", "target_y"]
    with contextlib.suppress(ml.InputError):
        described = ml.inspect(ml.read(pd.DataFrame(rows, columns=names), **MATRICES))
        assert 0 < described.recordings["samples"].sum() <= len(rows)
