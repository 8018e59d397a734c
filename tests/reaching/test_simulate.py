"""Protocols, channel trials, the result and its report."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import motorlearn as ml
from motorlearn.reaching.protocol import Block, ReachingProtocol

REVERSAL = """
[[blocks]]
trials = 4
channel_every = 2

[[blocks]]
field = " Curl"
trials = 40
channel_every = 4

[[blocks]]
field = "curl"
strength = -7.5
trials = 3

[[blocks]]
field = "channel"
trials = 3
"""


def test_channel_trials_become_a_table_that_two_rate_fits(command, tmp_path):
    (tmp_path / "p.toml").write_text(REVERSAL, encoding="utf-8-sig", newline="\r\n")
    command("simulate", "adp", "--protocol", "p.toml", "--runs", 3, "--out", "out")
    data = pd.read_csv(tmp_path / "out/data.csv")
    assert list(data) == ["participant", "trial", "perturbation", "feedback", "response"]
    first = data[data["participant"] == "run-0"]
    assert first["perturbation"].tolist() == [0] * 4 + [1, 1, 1, 0] * 10 + [-0.5] * 3 + [0] * 3
    assert first.loc[first["feedback"] == "clamp", "trial"].tolist() == [
        2,
        *range(4, 45, 4),
        48,
        49,
        50,
    ]
    assert_array_equal(data["response"].notna(), data["feedback"] == "clamp")
    result = ml.load(tmp_path / "out")
    assert_allclose(data["response"], result.adaptation_index.values.ravel())
    assert list(ml.plot(result)) == ["learning", "movements", "stiffness"]
    trials = ml.fit(tmp_path / "out/data.csv", "two-rate").trials
    probes = trials.dropna(subset="observed")
    assert np.corrcoef(probes["observed"], probes["predicted"])[0, 1] > 0.8


@pytest.mark.parametrize("strength", [15, -15])
def test_the_index_is_0_at_baseline_and_near_1_at_the_optimum(strength):
    field = {"field": "curl", "strength": strength}
    protocol = {"blocks": [field | {"trials": 300, "channel_every": 1}]}
    assert ml.simulate("adp", protocol).adaptation_index.mean() == pytest.approx(0, abs=0.01)
    adapted = ml.simulate("adp", protocol | {"adapted_to": field})
    assert adapted.adaptation_index.mean() == pytest.approx(0.93, abs=0.03)


def test_channel_trials_and_held_blocks_teach_nothing_and_are_not_counted():
    curl = {"field": "curl", "trials": 6}
    probed = [curl | {"trials": 8, "channel_every": 4}, {"trials": 3, "learning": False}, curl]
    gains = [ml.simulate("adp", {"blocks": b}).final_gain for b in (probed, [curl, curl])]
    assert_allclose(*gains, atol=1e-6)


def test_field_scale_multiplies_every_field():
    scaled = ml.simulate("adp", ml.protocol("adp", "divergent", field_scale=0.5))
    weaker = ml.simulate("adp", {"blocks": [{"field": "divergent", "strength": 75, "trials": 50}]})
    assert_array_equal(scaled.deviation, weaker.deviation)


def test_the_block_table_sums_up_the_arrays():
    protocol = {"blocks": [{"field": "velocity", "trials": 50}, {"trials": 30, "channel_every": 6}]}
    result = ml.simulate("adp", protocol, parameters={"step_offset": [50, 90]}, runs=9)
    row = result.blocks.set_index(["parameter_set", "block"]).loc[1, 2]
    runs = result.arrays.isel(parameter_set=1)
    late = runs.sel(trial=range(75, 80))
    assert row["after_effect_mm"] == pytest.approx(1e3 * runs.signed_deviation.sel(trial=51).mean())
    assert row["after_effect_mm"] > 100
    assert row["late_deviation_mm"] == pytest.approx(1e3 * late.deviation.mean())
    assert row["movement_time_s"] == pytest.approx(late.duration.where(late.arrived).mean())
    assert row["endpoint_spread_mm"] == pytest.approx(1e3 * late.endpoint_x.std(ddof=1))


def test_trajectories_are_kept_only_on_request_and_for_the_first_runs():
    lean, few, many = (
        ml.simulate("adp", runs=runs, trajectories=kept)
        for runs, kept in ((60, False), (20, True), (60, True))
    )
    assert "path" not in lean.arrays
    assert lean.arrays.nbytes < 60 * 50 * 64
    assert_array_equal(few.path, many.path)


@pytest.mark.parametrize(
    ("blocks", "values", "drawn"),
    [
        ([{"field": "channel", "trials": 1}], {}, ["learning", "stiffness"]),
        ([{"field": "curl", "trials": 9}], {"step_scale": 1e6}, ["learning"]),
    ],
)
def test_odd_results_still_have_a_report(blocks, values, drawn, tmp_path):
    result = ml.simulate("adp", {"blocks": blocks}, parameters=values, trajectories=not values)
    assert list(ml.plot(result)) == drawn
    assert ">nan<" not in ml.save(result, tmp_path / "out").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[block]]\ntrials = 5", "Did you mean 'blocks'"),
        ("[[blocks]]\ntrails = 5", "entry 1.*Did you mean 'trials'"),
        ("[[blocks]]\ntrials = 5\nfield = 'divergant'", "Did you mean 'divergent'"),
        ("[[blocks]]\ntrials = 5\nstrength = 3", "null field has no strength"),
        ("[[blocks]]\ntrials = 5\nfield = 'linear'", "stiffness or viscosity"),
        ("[[blocks]]\ntrials = 5\nviscosity = [[0, 1], [1, 0]]", "stiffness or viscosity"),
        ("[[blocks]]\ntrials = 5\nchannel_every = 6", "no channel trial"),
        ("[[blocks]]\ntrials = 4000\n[[blocks]]\ntrials = 4000", "limit is 5,000"),
        ("target_radius = 1.25\n[[blocks]]\ntrials = 5", "in metres"),
        ("[[blocks]]\ntrials = 5\nfield = 'curl'\nstrength = nan", "strength"),
        ("[[blocks]\n", "cannot be read as TOML"),
    ],
)
def test_a_mistake_in_a_protocol_names_the_file_and_the_cause(text, message, tmp_path):
    (tmp_path / "p.toml").write_text(text)
    with pytest.raises(ml.InputError, match=rf"p\.toml.*{message}"):
        ml.simulate("adp", tmp_path / "p.toml")


@pytest.mark.parametrize(
    ("changes", "arguments", "message"),
    [
        ({"robustness_gain": 1}, {}, "robustness_gain must be above 1"),
        ({"robustness_gain": 1.5, "effort_cost": (1, 4)}, {}, "must be above 2"),
        ({"time_step": 0.1}, {}, "too long for the arm: .* s or less"),
        ({"time_step": 0.01}, {"protocol": "curl"}, "too long for the arm in the force channel"),
        ({"time_step": 0.01}, {"parameters": {"uncertainty_gain": 1}}, "uncertainty_time"),
        ({}, {"runs": 200_000}, "limit is 5,000,000"),
        ({}, {"protocol": "crul"}, "Did you mean 'curl'"),
    ],
)
def test_impossible_settings_are_refused(changes, arguments, message):
    with pytest.raises(ml.InputError, match=message):
        ml.simulate(ml.ADP(**changes), **arguments)


NUMBERS = st.sampled_from([-1e300, -1, 0, 1e-300, 1e-4, 0.002, 0.5, 1, 2, 9, 1e3, 1e5, 1e300])
ANYTHING = st.recursive(
    NUMBERS | st.none() | st.booleans() | st.text(max_size=3) | st.floats(),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=1)
    ),
    max_leaves=4,
)


def some(names, values):
    return st.dictionaries(st.sampled_from(list(names)), values, max_size=2)


@settings(max_examples=150)
@given(some(Block.model_fields, ANYTHING), some(ReachingProtocol.model_fields, ANYTHING), ANYTHING)
def test_reading_a_protocol_raises_only_input_errors(block, top, source):
    for given_source in ({"blocks": [{"trials": 3} | block]} | top, source):
        with suppress(ml.InputError):
            assert len(ml.protocol("adp", given_source).schedule())


@pytest.mark.filterwarnings("error")
@settings(max_examples=400)
@given(
    some(ml.ADP.model_fields, NUMBERS),
    some([parameter.name for parameter in ml.ADP.parameters], NUMBERS),
    some(ReachingProtocol.model_fields, NUMBERS),
    st.sampled_from(["divergent", "velocity", "curl"]),
    st.none() | NUMBERS,
)
def test_extreme_numbers_give_a_message_or_finite_results(changes, values, top, field, strength):
    block = {"field": field, "strength": strength, "trials": 6, "channel_every": 3}
    with suppress(ml.InputError):
        result = ml.simulate(ml.ADP(**changes), {"blocks": [block]} | top, parameters=values)
        arrays = result.arrays.drop_vars("adaptation_index", errors="ignore")
        assert all(np.isfinite(array).all() for array in arrays.data_vars.values())
        assert "nan" not in result.finding.replace("%", " ").split()
