"""The command line, in real processes."""

import os
import signal
import subprocess
import sys
from collections import Counter

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import motorlearn as ml
from motorlearn.cli import app
from motorlearn.cli.terminal import print_table

NUMERICAL = {"numpy", "pandas", "scipy", "numba", "xarray", "matplotlib"}


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    runs = ml.simulate("hml", {"trial_duration": 4}, trajectories=True)
    return ml.save(runs, tmp_path_factory.mktemp("runs")).with_name("data.nc")


@pytest.mark.parametrize("arguments", [["--help"], ["fit", "--help"]])
def test_help_imports_no_numerical_library(arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "motorlearn", *arguments],
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & NUMERICAL


def test_every_public_name_exists():
    assert all(callable(getattr(ml, name)) for name in ml.__all__)


def test_a_second_call_compiles_nothing(recording, command):
    fixed = [f"--fix={p.name}={p.default}" for p in ml.HML.parameters]
    command("fit", recording, *fixed)
    again = command("fit", recording, *fixed)
    assert "Compiling" not in again.stderr
    assert "motorlearn-fit-2" in again.stderr


def test_demo_sets_the_truth_beside_the_estimates(command, tmp_path):
    done = command("demo", "--out", "out", "--figures", "pdf")
    truth = pd.read_csv(tmp_path / "out" / "truth.csv")
    assert truth["true"].between(truth["lower"], truth["upper"]).sum() >= 5
    assert "True values" in done.stdout
    assert (tmp_path / "out" / "figures" / "paths.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--fix", "etta=1"], "Did you mean 'eta'"),
        (["--bound", "eta=1"], "NAME=LOW:HIGH"),
        (["--model", "two-rate"], "not of cursor recordings"),
        (["--out", "taken/inside"], "cannot write there"),
        (["missing.mat"], "missing.mat: there is no such file"),
    ],
)
def test_a_mistake_gets_one_plain_message(recording, command, tmp_path, arguments, message):
    (tmp_path / "taken").write_text("a file")
    done = command("fit", recording, *arguments, exits=2)
    assert message in done.stderr
    assert len(done.stderr.splitlines()) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["taken"]


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_ctrl_c_leaves_nothing_behind(recording, tmp_path):
    arguments = [sys.executable, "-m", "motorlearn", "fit", recording, "--method", "nsga2"]
    with subprocess.Popen(
        arguments,
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        assert any(line.startswith("Fitting") for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130
    assert not list(tmp_path.iterdir())


def test_models_lists_what_can_be_set(command):
    assert "Exploration noise" in command("models", "hml").stdout


def test_only_inspect_explains_the_reading_options_but_the_others_name_them():
    fit, inspect = (CliRunner().invoke(app, [name, "--help"]).stdout for name in ("fit", "inspect"))
    assert "--response-is-error" in fit
    assert "--gain-of DISTANCE" in inspect
    assert "--gain-of DISTANCE" not in fit


WORDS = st.lists(st.text("abc0.-", min_size=1, max_size=12), max_size=15).map(" ".join)


@settings(max_examples=30, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    width=st.integers(40, 120),
    rows=st.integers(1, 9).flatmap(
        lambda n: st.lists(st.lists(WORDS, min_size=n, max_size=n), min_size=1, max_size=3)
    ),
)
def test_a_table_fits_the_terminal_and_loses_or_cuts_no_word(width, rows, monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", str(width))
    print_table("Heading", [f"standard_error_{n}" for n in range(len(rows[0]))], rows)
    printed = capsys.readouterr().out
    assert max(map(len, printed.splitlines())) <= width
    assert Counter(" ".join(map(" ".join, rows)).split()) <= Counter(printed.split())


def test_read_expands_a_pattern_as_the_shell_does(tmp_path):
    for name, table in ml.simulate("two-rate", runs=2).data.groupby("participant"):
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    assert len(ml.read(str(tmp_path / "*.csv")).participants) == 2
    assert len(ml.read(tmp_path / "*.csv").participants) == 2


def test_a_pilot_is_not_put_through_a_protocol_that_nobody_chose():
    pilot = ml.fit(ml.simulate("single-rate", "gradual"), "single-rate")
    with pytest.raises(ml.InputError, match="which experiment you plan"):
        ml.recover("single-rate", typical=pilot)


def test_names_with_numbers_do_not_make_a_csv_seem_separated_by_spaces(tmp_path):
    trials = ml.simulate("single-rate", parameters={"rate": [0.1, 0.2]}).data
    (tmp_path / "ages.csv").write_text("age,participant\n74,set 1 run 1\n60,set 2 run 1\n")
    assert len(ml.read(trials, join=tmp_path / "ages.csv").participants) == 2


def test_a_name_that_no_file_can_have_is_a_plain_mistake():
    with pytest.raises(ml.InputError, match="too long"):
        ml.load("x" * 300)
