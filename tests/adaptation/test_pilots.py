"""Planning a study from a pilot, whose people are simulated without motorlearn."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from typer.testing import CliRunner

import motorlearn as ml
from benchmarks.adaptation_populations import ONE_RATE
from motorlearn.adaptation.inference.pilot import Spread
from motorlearn.cli import app

STEP = {"blocks": [{"trials": 5}, {"trials": 20, "perturbation": 30}]}


@pytest.fixture(scope="module")
def pilot():
    """Varied patients and alike controls, fitted in a range of the lab's own."""
    random = np.random.default_rng(0)
    parts = []
    for name, spread in (("patients", 1.2), ("controls", 0.25)):
        table, _ = ONE_RATE.with_spread(spread).draw(12, random)
        parts.append(table.assign(group=name, participant=name + table.participant.astype(str)))
    data = ml.read(pd.concat(parts), as_read=True)
    return ml.fit(data, "single-rate", by="group", fix={"bias": 0}, bound={"retention": (0.5, 1)})


def true_people(result, parameter):
    return result.recovered.query("level == 'participant' and parameter == @parameter")


def test_each_planned_group_varies_as_the_pilots_does(pilot):
    result = ml.recover(
        "single-rate", STEP, typical=pilot, effect="rate=0.02", participants=60, experiments=2
    )
    drawn = true_people(result, "rate").groupby("group")["true"].agg(lambda own: logit(own).std())
    fitted = pilot.population.query("parameter == 'rate'").set_index("group")["spread"]
    assert drawn["control"] == pytest.approx(fitted["patients"], rel=0.4)
    assert drawn["treated"] == pytest.approx(fitted["controls"], rel=0.4)
    assert drawn["control"] > 2 * drawn["treated"]
    assert true_people(result, "retention")["true"].min() > 0.5
    np.testing.assert_allclose(true_people(result, "bias")["true"], 0, atol=1e-9)
    assert not any("assumed" in caution for caution in result.cautions)


def test_spreads_are_drawn_with_the_pilots_interval():
    spread = Spread(*np.array([[0.6], [0.2], [0.9]]).repeat(100_000, axis=1))
    drawn = spread.draw(np.random.default_rng(0))
    np.testing.assert_allclose(np.quantile(drawn, [0.05, 0.5, 0.95]), [0.2, 0.6, 0.9], rtol=0.02)


def test_the_shell_takes_a_pilots_folder(pilot, tmp_path):
    ml.save(pilot, tmp_path / "pilot")
    command = "recover single-rate --protocol gradual --participants 5 --experiments 1"
    folders = ["--typical", str(tmp_path / "pilot"), "--out", str(tmp_path / "plan")]
    assert CliRunner().invoke(app, [*command.split(), *folders]).exit_code == 0
    planned = ml.load(tmp_path / "plan")
    expected = ml.recover("single-rate", "gradual", typical=pilot, participants=5, experiments=1)
    np.testing.assert_array_equal(planned.recovered["true"], expected.recovered["true"])
    assert planned.record["settings"]["typical"] == "pilot"


def test_a_given_spread_overrides_the_pilots(pilot):
    result = ml.recover("single-rate", STEP, typical=pilot, spread=0, participants=5, experiments=1)
    assert true_people(result, "rate")["true"].nunique() == 1


def test_a_spread_that_the_pilot_lacks_is_said_to_be_assumed(pilot):
    plan = {"participants": 1, "experiments": 1, "by": "exposure", "effect": "rate=0.1"}
    result = ml.recover("single-rate", "savings", typical=pilot, **plan)
    assert any("the change in rate, so that was assumed" in caution for caution in result.cautions)


def test_groups_that_a_fit_would_refuse_are_not_planned():
    with pytest.raises(ml.InputError, match="`participants` must be a whole number from 6"):
        ml.recover("single-rate", participants=5, effect="rate=0.1")
