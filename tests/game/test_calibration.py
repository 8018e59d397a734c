import contextlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.linalg import subspace_angles
from sklearn.decomposition import PCA

import motorlearn as ml
from motorlearn.bomi.calibration import calibration, cursor_at
from motorlearn.bomi.reading.protocol import read_interface
from tests.game.player import free_movement

POSTURES = free_movement().round(3)
TABLE = pd.DataFrame(POSTURES, columns=list("abcdef"))
CLEAN = calibration(POSTURES, 5).interface


def test_a_known_subspace_is_recovered():
    random = np.random.default_rng(0)
    basis, _ = np.linalg.qr(random.standard_normal((19, 4)))
    postures = 1 + random.normal(0, (8, 5, 3, 2), (5000, 4)) @ basis.T
    interface = calibration(postures + random.normal(0, 0.1, postures.shape), 5).interface
    assert np.degrees(subspace_angles(interface.basis().T, basis).max()) < 0.3
    assert np.degrees(subspace_angles(interface.cursor_map.T, basis[:, :2]).max()) < 2


def test_it_agrees_with_scikit_learn_signs_and_all():
    pca = PCA(whiten=True, svd_solver="full").fit(POSTURES)
    result = ml.calibrate(TABLE)
    interface = read_interface(result)
    whitened = pca.components_ / np.sqrt(pca.explained_variance_)[:, None]
    np.testing.assert_allclose(interface.synergies / interface.joint_unit, 2.5 * whitened, 1e-9)
    np.testing.assert_allclose(result.synergies.variance_explained, pca.explained_variance_ratio_)
    np.testing.assert_allclose(
        cursor_at(interface, POSTURES), 2.5 + 2.5 * pca.transform(POSTURES)[:, :2]
    )


@given(st.integers(0, 1000), st.sampled_from([1e-3, np.pi / 180, 1, 1023]))
def test_the_order_of_postures_and_the_unit_change_nothing(seed, unit):
    shuffled = np.random.default_rng(seed).permutation(POSTURES) * unit + 7
    interface = calibration(shuffled, 5).interface
    np.testing.assert_allclose(interface.synergies, CLEAN.synergies, atol=1e-7)
    assert np.linalg.norm(interface.cursor_map[0]) == pytest.approx(2)


def test_signs_hold_where_two_weights_tie():
    a, b = np.random.default_rng(0).normal(0, (3, 1), (100, 2)).T
    postures = np.r_[np.c_[a + b, a - b], np.c_[a - b, a + b]]
    for seed in range(20):
        shuffled = np.random.default_rng(seed).permutation(postures)
        assert (calibration(shuffled, 5).interface.cursor_map[:, 0] > 0).all()


def test_dead_duplicated_and_overscaled_channels_are_named():
    result = ml.calibrate(TABLE.assign(thumb=0.1, wrist=1 - 2 * TABLE.b))
    assert result.cautions[0].startswith("thumb is dead")
    assert result.cautions[1].startswith("wrist duplicates b")
    assert len(result.cautions) == 2
    assert len(result.synergies) == 6
    assert "check its unit" in ml.calibrate(TABLE.assign(a=TABLE.a * 20)).cautions[0]


def test_fingers_are_not_taken_for_times_or_counters():
    result = ml.calibrate(TABLE.rename(columns={"a": "T", "b": "Index"}))
    assert list(result.channels.channel) == ["T", "Index", *"cdef"]


def test_movement_of_one_kind_is_pointed_out():
    postures = pd.DataFrame(np.random.default_rng(0).normal(0, (10, 1), (4000, 2)))
    assert "y is 10 times as sensitive" in ml.calibrate(postures).cautions[0]


def test_reach_is_the_share_of_the_screen_inside_the_postures():
    # Corners at 1 and 1/2 whiten to a diamond with half-diagonals of sqrt(2) half-screens.
    corners = np.array([[1, 0], [-1, 0], [0, 0.5], [0, -0.5]])
    result = ml.calibrate(pd.DataFrame(np.tile(corners, (500, 1))))
    assert float(result.reach) == pytest.approx(1 - (2 - np.sqrt(2)) ** 2 / 2, abs=0.01)
    assert "(0.5, 4.5)" in result.cautions[0]


@pytest.mark.parametrize(
    "write",
    [
        lambda path: TABLE.to_csv(path),
        lambda path: TABLE.to_csv(path, sep=";", decimal=",", index=False),
        lambda path: np.savetxt(path, np.c_[np.arange(2000) // 2 / 30, POSTURES]),
        lambda path: TABLE.assign(Time_ms=0, Subject=4, hand="left").to_csv(path, index=False),
        lambda path: TABLE.set_index(pd.date_range("2024", periods=2000, freq="s")).to_csv(path),
        lambda path: np.savetxt(path, np.r_[POSTURES, [[np.nan] * 5 + [1], [65535] * 6]]),
    ],
    ids=["index", "decimal comma", "unnamed time", "labels", "dates", "gap and spike"],
)
def test_what_is_not_movement_is_left_out(tmp_path, write):
    write(tmp_path / "postures.csv")
    interface = read_interface(ml.calibrate(tmp_path / "postures.csv"))
    np.testing.assert_allclose(interface.synergies, CLEAN.synergies, atol=1e-9)


@pytest.mark.parametrize(
    ("postures", "options", "message"),
    [
        (TABLE[["a"]], {}, "2 to 256 channels"),
        (TABLE.T, {}, "one row a posture"),
        (TABLE.head(5), {}, "too few"),
        (TABLE * 0, {}, "fewer than two directions"),
        (TABLE[["a"]].assign(b=TABLE.a), {}, "fewer than two directions"),
        (TABLE.astype(object).replace(TABLE.c[9], "oops"), {}, "line 9: 'oops'"),
        (TABLE, {"synergies": 7}, "movement has 6"),
        (TABLE, {"synergies": 0}, "from 1 to 256"),
        (TABLE, {"synergies": "4"}, "whole number"),
        (POSTURES, {}, "file name or a DataFrame"),
    ],
)
def test_bad_postures_are_explained(postures, options, message):
    with pytest.raises(ml.InputError, match=message):
        ml.calibrate(postures, **options)


@given(arrays(float, array_shapes(min_dims=2, max_dims=2, min_side=0, max_side=30)))
def test_any_table_gives_an_interface_or_a_message(values):
    with contextlib.suppress(ml.InputError):
        assert 0 <= ml.calibrate(pd.DataFrame(np.tile(values, (3, 1)))).reach <= 1


def test_the_command_writes_an_interface_that_the_other_verbs_take(command, tmp_path):
    TABLE.to_csv(tmp_path / "postures.csv", index=False)
    assert "Phi's 3" in command("calibrate", "postures.csv", "--synergies", 3, "--out", "c").stdout
    file = tmp_path / "c" / "interface.nc"
    np.testing.assert_allclose(ml.read(file).interface.basis(), CLEAN.basis(3))
    assert list(ml.plot(ml.load(tmp_path / "c"))) == ["variance", "reach", "channels"]
    runs = ml.simulate("hml", ml.protocol("hml", interface=file, sessions=1, trials=5))
    assert np.isfinite(runs.reaching_error).all()
