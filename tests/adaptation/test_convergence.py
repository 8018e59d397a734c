"""Chains run until they converge or say that they did not, and each group has its own spread."""

import numpy as np
import pandas as pd
import pytest

import motorlearn as ml
from benchmarks.adaptation_populations import ONE_RATE
from motorlearn.adaptation.inference import convergence, estimates
from motorlearn.analysis.convergence import FOR_GROUPS, FOR_PEOPLE, diagnose


@pytest.fixture(scope="module")
def unequal_groups():
    """Synthetic people of whom the first group differ a lot, and the second hardly at all."""
    random = np.random.default_rng(0)
    parts = [
        ONE_RATE.with_spread(spread).draw(10, random)[0].assign(group=name)
        for name, spread in {"varied": 1.0, "alike": 0.1}.items()
    ]
    return ml.read(pd.concat(parts), participant="group,participant")


@pytest.fixture(scope="module")
def fit(unequal_groups):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(estimates, "THINNING_POOLED", 1)  # The first run is then far too short.
        return ml.fit(unequal_groups, "single-rate", by="group")


def work_limit_cautions(fit):
    return [caution for caution in fit.cautions if "work limit" in caution]


def test_a_varied_group_gets_a_larger_spread_and_a_wider_interval(fit):
    spreads = fit.tables["population"].query("parameter == 'rate'").set_index("group")
    assert spreads.upper["alike"] < spreads.lower["varied"]
    rates = fit.parameters.query("level == 'group' and parameter == 'rate'").set_index("group")
    widths = np.log(rates.upper / rates.lower)
    assert widths["varied"] > 2 * widths["alike"]


def test_chains_run_on_until_every_row_meets_its_standard(fit):
    rows = fit.parameters
    assert (rows.r_hat <= 1.05).all()
    headline = rows[rows.level != "participant"]
    assert set(headline.level) == {"group", "difference"}
    assert (headline.r_hat <= 1.01).all()
    assert (headline.ess >= 400).all()
    assert not work_limit_cautions(fit)


def test_pooled_chains_that_are_stopped_early_say_what_they_reached(unequal_groups, monkeypatch):
    monkeypatch.setattr(estimates, "THINNING_POOLED", 1)
    monkeypatch.setattr(convergence, "MOST_WORK", 0)
    stopped = ml.fit(unequal_groups, "single-rate", by="group")
    headline = stopped.parameters.query("level != 'participant'")
    [caution] = work_limit_cautions(stopped)
    assert f"R-hat is up to {headline.r_hat.max():.3f} (the aim is 1.01)" in caution
    assert f"down to {int(headline.ess.min())} (the aim is 400)" in caution


def test_so_do_those_of_people_alone(unequal_groups, monkeypatch):
    monkeypatch.setattr(estimates, "THINNING_ALONE", 1)
    monkeypatch.setattr(convergence, "MOST_WORK", 0)
    stopped = ml.fit(unequal_groups, "single-rate", pool=False)
    [caution] = work_limit_cautions(stopped)
    assert f"R-hat is up to {stopped.parameters.r_hat.max():.3f} (the aim is 1.05)" in caution


def test_chains_that_differ_only_in_width_or_never_move_have_not_converged():
    draws = np.random.default_rng(0).standard_normal((8, 256))
    assert diagnose(draws).meet(FOR_GROUPS)
    assert not diagnose(draws * np.repeat([1, 4], 4)[:, None]).meet(FOR_PEOPLE)
    assert not diagnose(np.ones_like(draws)).meet(FOR_PEOPLE)
