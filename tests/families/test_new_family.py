"""A new family is one package and one entry in the list: `toy`, in a copy of the source."""

import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import motorlearn as ml


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("with-toy")
    # The default way to copy makes a call that Wine lacks, from Python 3.12.
    copy_folder = partial(shutil.copytree, copy_function=shutil.copy)
    package = copy_folder(
        Path(ml.__file__).parent, folder / "motorlearn", ignore=shutil.ignore_patterns("*.nb?")
    )
    copy_folder(Path(__file__).parent / "toy", package / "toy")
    listing = package / "api" / "families.py"
    before, entry, after = listing.read_text(encoding="utf-8").partition("\nFAMILIES: ")
    registered = (
        "from motorlearn.toy.family import TOY" + entry + after.replace("= (", "= (TOY, ", 1)
    )
    listing.write_text(before + registered, encoding="utf-8")

    latency = 2 * np.arange(1, 41) ** -0.3
    latency[[0, 20]] = 4, 9
    pd.DataFrame({"trial": range(1, 41), "latency": latency}).to_csv(folder / "rt.csv", index=False)

    def run(*arguments, exits=0):
        done = subprocess.run(
            [sys.executable, *arguments],
            cwd=folder,
            capture_output=True,
            encoding="utf-8",
            env=os.environ | {"PYTHONPATH": str(folder), "PYTHONUTF8": "1", "COLUMNS": "200"},
        )
        assert done.returncode == exits, done.stderr
        return done.stdout + done.stderr

    run.folder = folder
    return run


def test_it_gains_inspect_with_its_reading_flag(python):
    assert "38 reactions" in python("-m", "motorlearn", "inspect", "rt.csv", "--slowest", "3")


def test_it_gains_fit_with_its_flag_and_a_report(python):
    printed = python("-m", "motorlearn", "fit", "rt.csv", "--warm-up", "1", "--out", "fit")
    assert "The exponent is 0.30." in printed
    assert "see --warm-up." in printed
    report = (python.folder / "fit" / "report.html").read_text(encoding="utf-8")
    assert "Latency by trial." in report
    saved = ml.load(python.folder / "fit")
    assert saved.record["settings"]["warm_up"] == 1
    assert saved.record["settings"]["reading"] == {"slowest": 5.0}


def test_its_options_are_in_the_help_of_the_shell_and_of_python(python):
    meaning = "How many of the first trials to pass over."
    assert meaning in python("-m", "motorlearn", "fit", "--help")
    assert meaning in python("-c", "import motorlearn as ml; help(ml.fit)")


def test_its_options_are_checked(python):
    printed = python("-m", "motorlearn", "fit", "rt.csv", "--warm-up", "11", exits=2)
    assert "--warm-up must be a whole number from 0 to 10" in printed
