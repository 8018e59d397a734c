"""Cursor tables without C and Phi, and recordings that are not in grid units."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.io import savemat

import motorlearn as ml
from motorlearn.bomi.reading.played import GameFolder, Outcome, Phase, Segment, Stage

POSITIONS = ["cursor_x", "cursor_y", "target_x", "target_y", "start_x", "start_y"]
JOINTS = [f"q{n}" for n in range(1, 7)]
FIXED = {p.name: p.default for p in ml.HML.parameters}


def long_table(person):
    trial = person.sample_trial
    points = np.hstack([person.cursor, person.target[trial], person.start[trial]])
    columns = {"session": person.session[trial], "trial": trial + 1, "time": person.time}
    columns |= dict(zip(POSITIONS, points.T, strict=True))
    joints = {f"q{n}": angles for n, angles in enumerate(person.joints.T, 1)}
    return pd.DataFrame(columns | joints).astype(float)


def in_unit(table, factor):
    return table.assign(**factor * table[POSITIONS])


@pytest.fixture(scope="module")
def truth(small_run):
    return ml.read(small_run).people[0]


@pytest.fixture(scope="module")
def table(truth):
    return long_table(truth)


@pytest.fixture(scope="module")
def bare(table):
    return table.drop(columns=JOINTS)


def test_a_synthetic_interface_is_found_again(table, truth):
    found = ml.read(table).interface
    assert_allclose(found.cursor_map, truth.interface.cursor_map, atol=1e-4)
    assert_allclose(found.basis()[:2], truth.interface.basis()[:2], atol=1e-4)
    # The rest are principal components beside C, of which one standard deviation is half a screen.
    further = found.synergies[2:]
    assert_allclose(further @ found.cursor_map.T, 0, atol=1e-9)
    covariance = np.cov(further @ truth.joints.T)
    assert_allclose(covariance, np.diag(covariance.diagonal()), atol=1e-3)
    assert covariance[0, 0] == pytest.approx(2.5**2, abs=1e-3)


def test_the_real_map_is_found_from_all_sessions_but_not_from_a_late_one(subject):
    whole = long_table(subject.people[0])
    real = subject.interface.cursor_map
    found = ml.read(whole).interface.cursor_map
    assert np.linalg.norm(found - real) < 0.15 * np.linalg.norm(real)
    with pytest.raises(ml.InputError, match=r"do not determine C.*`cursor_map`"):
        ml.fit(whole[whole["session"] == 4])


@settings(max_examples=10, deadline=None)
@given(gain=st.floats(1e-2, 1e4), offset=st.floats(-1e3, 1e3), screen=st.floats(0.1, 4000))
def test_no_unit_of_joints_or_screen_changes_what_is_derived(table, gain, offset, screen):
    other = in_unit(table, screen / 5).assign(**gain * table[JOINTS] + offset)
    found, clean = ml.read(other, screen=screen).interface, ml.read(table).interface
    assert_allclose(found.cursor_map, clean.cursor_map, atol=1e-6)
    assert_allclose(found.synergies, clean.synergies, atol=1e-6)


@pytest.mark.parametrize("gain", [1, 180 / np.pi])
def test_either_matrix_may_be_given_in_the_unit_of_the_joints(table, truth, gain):
    c, phi = truth.interface.cursor_map, truth.interface.basis()
    table = table.assign(**gain * table[JOINTS])
    with_c = ml.read(table, cursor_map=c / gain).interface
    assert_allclose(with_c.cursor_map, c)
    assert [sentence[:15] for sentence in with_c.origin] == ["Phi was derived"]
    for given_phi in (phi, phi / gain):
        with_phi = ml.read(table, synergies=given_phi).interface
        assert_allclose(with_phi.cursor_map, c, atol=1e-4)
        assert_allclose(with_phi.basis(), phi, atol=1e-4)
        assert [sentence[:13] for sentence in with_phi.origin] == ["C was derived"]


def test_glitches_and_empty_cells_do_not_move_the_map(table, truth):
    damaged = table.copy()
    damaged.loc[[50, 4000], "q2"] = 65535
    damaged.loc[100:140, "q5"] = np.nan
    assert_allclose(ml.read(damaged).interface.cursor_map, truth.interface.cursor_map, atol=1e-4)


def test_every_result_says_what_was_derived(table):
    data = ml.read(table)
    for result in (ml.inspect(data), ml.fit(data, fix=FIXED), ml.simulate("hml", data)):
        said = " ".join(result.cautions)
        assert "C was derived" in said
        assert "Phi was derived" in said


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda t: t.assign(cursor_y=2.5 + np.sin(2 * t["cursor_y"])), "not a linear function"),
        (lambda t: t.drop(columns=JOINTS[3:]), "not a linear function"),
        (lambda t: t.assign(q7=t["q1"]), "7 of them move in only 6"),
        (lambda t: t.assign(q7=0.3), "7 of them move in only 6"),
        (lambda t: t.assign(q1=np.nan), "0 whole postures"),
        (lambda t: t.drop(columns=JOINTS), "no joints"),
    ],
)
def test_without_a_trustworthy_map_trials_are_measured_but_not_fitted(table, truth, change, reason):
    data = pickle.loads(pickle.dumps(ml.read(change(table))))
    assert len(ml.measure(data).trials) == len(truth)
    assert reason in " ".join(ml.inspect(data).cautions)
    with pytest.raises(ml.InputError, match=f"{reason}.*`cursor_map`"):
        ml.fit(data)


VERBS = {
    "fit": ml.fit,
    "compare": ml.compare,
    "simulate": lambda data: ml.simulate("hml", data),
    "pierella": lambda data: ml.simulate("pierella", data),
    "recover": lambda data: ml.recover("hml", data),
    "sweep": lambda data: ml.sweep({"model": "hml", "like": data, "grid": {"mu": [1, 2]}}),
}


@pytest.mark.parametrize("verb", VERBS.values(), ids=VERBS)
def test_models_say_what_to_supply(bare, table, verb):
    with pytest.raises(ml.InputError, match="Give C with `cursor_map` and Phi with `synergies`"):
        verb(ml.read(bare))
    with pytest.raises(ml.InputError, match="How wide is the screen"):
        verb(ml.read(in_unit(table, 6)))


def test_a_bare_table_is_measured_and_drawn(bare, small_run, tmp_path):
    expected = ml.measure(small_run).trials.drop(columns="participant")
    pd.testing.assert_frame_equal(ml.measure(bare).trials[list(expected)], expected, atol=1e-6)
    ml.save(ml.inspect(bare), tmp_path)
    assert ml.load(tmp_path).interfaces.empty
    with pytest.raises(ml.InputError, match=r"Give Phi with `synergies`\."):
        ml.fit(ml.read(bare, cursor_map=np.eye(2, 3)))


def test_only_a_named_cursor_or_an_option_tells_a_bare_table_from_reaches(bare):
    unnamed = bare.rename(columns={"cursor_x": "x", "cursor_y": "y"})
    for open_table in (unnamed, bare.assign(hand_x=0.0, hand_y=0.0)):
        with pytest.raises(ml.InputError, match="`screen` for cursor recordings"):
            ml.read(open_table)
    assert isinstance(ml.read(unnamed, screen=5), ml.Recordings)


@pytest.mark.parametrize("screen", [0.3, 1, 7, 30, 300, 1080])
@pytest.mark.parametrize("origin", [0, 2.5])
def test_other_units_are_asked_about_and_then_give_the_same_measures(bare, screen, origin):
    other = in_unit(bare.assign(**bare[POSITIONS] - origin), screen / 5)
    with pytest.raises(ml.InputError, match="How wide is the screen"):
        ml.measure(other)
    found = ml.measure(ml.read(other, screen=screen))
    pd.testing.assert_frame_equal(found.trials, ml.measure(bare).trials)


@pytest.mark.parametrize(("factor", "shift"), [(1.25, -0.625), (1, -2.5), (0.25, 1.875), (0.5, 0)])
def test_other_layouts_on_the_grid_pass(bare, factor, shift):
    assert not ml.read(bare.assign(**factor * bare[POSITIONS] + shift)).questions()


@pytest.mark.parametrize("name", ["cursor_x_cm", "Cursor X (in)", "cursor_x [m]"])
def test_a_named_unit_is_asked_about_whatever_the_numbers(bare, name):
    assert ml.read(bare.rename(columns={"cursor_x": name})).questions()


def test_a_screen_in_the_wrong_unit_is_not_fitted(table):
    with pytest.raises(ml.InputError, match=r"longest reach is 44\.72"):
        ml.fit(ml.read(in_unit(table, 60), screen=30))


def test_a_game_with_a_screen_of_its_own_passes(tmp_path):
    game = ml.protocol("hml", screen=20, start=(10, 10), targets=((2, 18), (18, 2)))
    folder = GameFolder(tmp_path, game, seed=0)
    folder.keep_interface(game.interface)
    stage = Stage(Phase.TRIAL, trial=1, session=1, limit=50, start=(10, 10), target=(2, 18))
    samples = (np.arange(3.0), np.zeros((3, 19)), np.full((3, 2), 10.0))
    folder.add(Segment(stage, Outcome.TIME_UP, 0, 0, *samples))
    assert ml.measure(tmp_path).trials["reaching_error"][0] == pytest.approx(8 * np.sqrt(2))
    assert not ml.read(tmp_path).people[0].unit_fault()


def test_a_matlab_file_in_centimetres(truth, tmp_path):
    for name, factor in (("grid", 1), ("cm", 6)):
        trials = np.empty((1, 12), object)
        for n in range(12):
            own = truth.sample_trial == n
            points = {"x": truth.cursor[own], "startPt": truth.start[n], "endPt": truth.target[n]}
            trials[0, n] = {key: factor * value.astype(float) for key, value in points.items()}
            trials[0, n]["time"] = truth.time[own]
        matrices = {"C": factor * truth.interface.cursor_map, "Phi": truth.interface.basis()}
        savemat(tmp_path / f"{name}.mat", {"data_save": {"data_all": trials, **matrices}})
    path = tmp_path / "cm.mat"
    assert "How wide is the screen" in ml.inspect(path).cautions[0]
    with pytest.raises(ml.InputError, match="How wide is the screen"):
        ml.fit(path, fix=FIXED)
    with pytest.raises(ml.InputError, match="do not look like grid units"):
        ml.simulate("hml", interface=path)
    scaled, clean = ml.read(path, screen=30), ml.read(tmp_path / "grid.mat")
    assert scaled.interface.centre == clean.interface.centre
    scores = [ml.fit(data, fix=FIXED).scores["value"] for data in (scaled, clean)]
    assert_allclose(*scores, rtol=1e-4)
