from functools import partial

import pandas as pd
import pytest

import motorlearn as ml

NAMES = ["=1+1", "<b>", "$x$", "007", "$\\oops$", "x" * 200]


@pytest.mark.parametrize(
    ("verb", "people"),
    [(ml.inspect, 6), (partial(ml.fit, model="single-rate"), 6), (ml.fit, 1), (ml.compare, 1)],
)
def test_names_stay_text_and_a_loaded_result_draws(runs, tmp_path, verb, people):
    names = dict(zip(runs.participant.unique(), NAMES, strict=True))
    result = verb(runs.replace({"participant": names})[: 60 * people])
    page = ml.save(result, tmp_path / "out").read_text(encoding="utf-8")
    assert "<b>" not in page
    assert "How the data were read" in page
    trials = pd.read_csv(tmp_path / "out/trials.csv", dtype=str)
    assert list(trials.participant.unique()) == ["'=1+1", *NAMES[1:people]]
    assert ml.plot(ml.load(tmp_path / "out"))["responses"].axes[-1].get_ylabel() == "Perturbation"


def test_the_command_fits_what_it_simulates(command, tmp_path):
    command("simulate", "single-rate", "--protocol", "savings", "--runs", 2, "--out", "runs")
    options = ["--model", "single-rate", "--by", "exposure", "--differ", "rate", "--no-pool"]
    assert "second - first" in command("fit", "runs/data.csv", *options, "--out", "fit").stdout
    assert {"predicted", "one_step", "state"} <= set(pd.read_csv(tmp_path / "fit/trials.csv"))
