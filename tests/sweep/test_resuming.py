import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import xarray as xr

import motorlearn as ml
from motorlearn.analysis.sweep.chunks import discard_chunks

STUDY = """
model = "hml"
runs = 64
protocol = { sessions = 2 }
grid.eta = { first = 1, last = 8, step = 0.25 }
"""


class Counting(ThreadPoolExecutor):
    submitted = 0

    def submit(self, *arguments):
        self.submitted += 1
        return super().submit(*arguments)


def counted(study, folder):
    with Counting(1) as executor:
        return ml.sweep(study, partial=folder, executor=executor).arrays, executor.submitted


def test_a_killed_sweep_goes_on_and_gives_the_same_numbers(tmp_path, command):
    (tmp_path / "study.toml").write_text(STUDY)
    alone = ml.sweep(tmp_path / "study.toml")
    arguments = ["sweep", "study.toml", "--out", "out", "--workers", "1"]
    with subprocess.Popen([sys.executable, "-m", "motorlearn", *arguments], cwd=tmp_path) as first:
        while first.poll() is None and len(list(tmp_path.glob("out/.*/*/*.chunk"))) < 3:
            time.sleep(0.002)
        first.kill()
    assert not list((tmp_path / "out").glob("[!.]*"))

    notes = command(*arguments).stderr
    assert notes.startswith("Runs to make: 1,856")
    assert 0 < int(notes.split("Going on from ")[1].split()[0].replace(",", "")) < 1856
    xr.testing.assert_equal(ml.load(tmp_path / "out").arrays, alone.arrays)
    assert not (tmp_path / "out/.motorlearn-partial").exists()


def test_only_missing_and_damaged_chunks_are_run_again(study, tmp_path):
    whole = study(trials="curve", grid={"colour": ["red", "blue"]})
    expected, chunks = counted(whole, tmp_path)
    files = sorted(tmp_path.glob("*/*.chunk"))
    assert chunks == len(files) > 4
    files[0].unlink()
    files[1].write_bytes(files[1].read_bytes()[:-200])
    files[2].write_bytes(b"")
    content, count = files[3].read_bytes(), np.float64(32).tobytes()
    assert count in content
    files[3].write_bytes(content.replace(count, np.float64(31).tobytes()))
    again, chunks = counted(whole, tmp_path)
    assert chunks == 1
    xr.testing.assert_identical(again, expected)


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"runs": 71},
        {"trials": "last"},
        {"grid": {"slope": [1, 3]}},
        {"set": {"ceiling": 1}},
        {"set": {"colour": "blue"}},
        {"set": {"interface": {"seed": 1}}},
    ],
)
def test_a_changed_study_uses_no_old_chunk(study, tmp_path, capsys, change):
    _, chunks = counted(study(), tmp_path)
    assert counted(study(), tmp_path)[1] == 0
    assert counted(study(**change), tmp_path)[1] == chunks
    assert "another study" in capsys.readouterr().err


@pytest.mark.parametrize("edited", ["mine.py", "rules.py", "memory.py"])
def test_an_edit_to_a_model_or_its_neighbour_uses_no_old_chunk(
    users_study, tmp_path, capsys, edited
):
    assert counted(users_study, tmp_path / "chunks")[1] == 2
    assert counted(users_study, tmp_path / "chunks")[1] == 0
    with users_study.with_name(edited).open("a") as file:
        file.write("EDITED = True\n")  # No number moves, so only the source can give it away.
    assert counted(users_study, tmp_path / "chunks")[1] == 2
    assert "Starting afresh" in capsys.readouterr().err


def test_discarding_chunks_keeps_a_users_files(study, tmp_path):
    ml.sweep(study(), partial=tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    discard_chunks(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_a_folder_that_cannot_be_written_is_named(study, tmp_path):
    (tmp_path / "taken").write_text("a file")
    with pytest.raises(ml.InputError, match="taken: cannot save"):
        ml.sweep(study(), partial=tmp_path / "taken")
