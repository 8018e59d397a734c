"""What each format version saved still opens, whole. The files in stored/ are synthetic."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose

import motorlearn as ml

FIRST = Path(__file__).parent / "stored" / "version-1"


def test_a_result(tmp_path):
    fit = ml.load(FIRST / "result.nc")
    assert fit.finding.startswith("The single-rate model was fitted by likelihood to 2")
    rate = fit.parameters.loc[1, ["parameter", "estimate", "lower", "upper"]].tolist()
    assert rate == pytest.approx(["rate", 0.102426, 0.045748, 0.159105], abs=1e-6)
    assert (len(fit.trials), fit.record["seed"]) == (60, 0)
    assert ml.save(fit, tmp_path / "again").exists()


@pytest.mark.parametrize("path", sorted(FIRST.glob("results/*.nc")), ids=lambda path: path.stem)
def test_every_kind_of_result_opens_and_makes_its_report(path, tmp_path):
    result = ml.load(path)
    assert result.kind == path.stem
    assert type(result) is not ml.Reproduction
    with h5py.File(path) as file:
        tables = {name.removeprefix("table_") for name in file if name.startswith("table_")}
    assert set(result.tables) >= tables
    assert "<img" in ml.save(result, tmp_path / "again").read_text(encoding="utf-8")


def test_a_recording():
    [person] = ml.read(FIRST / "data.nc").people
    assert (person.participant, len(person), len(person.time)) == ("synthetic 1", 12, 612)
    assert_allclose(person.cursor[-1], [3.8904366, 3.12982], atol=1e-6)
    assert_allclose(person.joints[-1], [-1.5982003, 0.6080484, -0.2937504], atol=1e-6)


def test_an_interface():
    interface = ml.read(FIRST / "interface.nc").interface
    assert_allclose(interface.cursor_map[0], [1.99925147, 0.0528082, -0.01431316], atol=1e-8)
    assert interface.channels == ("a", "b", "c")


def test_a_played_experiment():
    [person] = ml.read(FIRST / "played").people
    assert person.target.tolist() == [[0.5, 4.5], [4.5, 4.5]]
    assert person.counts.tolist() == [35, 36]
    assert_allclose(person.cursor[-1], [4.49334376, 4.49967359])


def test_a_later_version_is_refused(tmp_path):
    path = shutil.copyfile(FIRST / "result.nc", tmp_path / "result.nc")
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = 99
    with pytest.raises(ml.InputError, match="Upgrade"):
        ml.load(path)


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("start", [0, 60, 200, 500])
def test_a_damaged_header_gets_one_plain_error(tmp_path, start):
    content = np.fromfile(FIRST / "result.nc", np.uint8)
    content[start : start + 40] ^= 255
    content.tofile(tmp_path / "result.nc")
    with pytest.raises(ml.InputError, match="cannot be read"):
        ml.load(tmp_path)
