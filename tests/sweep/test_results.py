import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

import motorlearn as ml


def test_means_and_intervals_pooled_from_chunks_are_scipys(study, draws):
    cell = ml.sweep(study()).arrays.sel(slope=2)
    heights = draws + 2 * 3
    interval = stats.ttest_1samp(heights, 0).confidence_interval(0.9)
    found = [cell[f"height{end}"] for end in ("", "_lower", "_upper", "_sd", "_scored")]
    np.testing.assert_allclose(found, [heights.mean(), *interval, heights.std(ddof=1), 70])


def test_axes_keep_the_order_of_the_grid_whoever_owns_them(study, draws):
    grid = {"slope": [3, 1], "trials": [1, 5, 3], "noise": [0, 1], "offset": [10, 20, 30, 40]}
    height = ml.sweep(study(grid=grid)).height
    assert height.dims == tuple(grid)
    expected = (
        height.slope * (height.trials + 1) / 2 + height.noise * draws.mean() + height.offset
    ).transpose(*grid)
    np.testing.assert_allclose(height, expected)


@pytest.mark.parametrize(
    ("trials", "trial"), [("mean", 3), ("Last", 5), ("2:3", 2.5), ("4:", 4.5), (":2", 1.5)]
)
def test_trials_are_reduced_as_asked(study, trials, trial):
    assert ml.sweep(study(trials=trials, set={"noise": 0})).height.sel(slope=2) == 2 * trial


def test_an_open_range_ends_with_each_cells_own_last_trial(study):
    result = ml.sweep(study(grid={"trials": [3, 7]}, trials="3:", set={"noise": 0}))
    assert result.height.values.tolist() == [3, 5]
    assert "mean over trials 3 to the last" in result.finding


def test_channel_trials_are_in_no_mean_of_movements():
    protocol = {"blocks": [{"field": "curl", "trials": 4, "channel_every": 2}]}
    swept = ml.sweep({"model": "adp", "protocol": protocol, "runs": 2, "grid": {"memory": [0]}})
    free = ml.simulate("adp", protocol, runs=2).deviation.sel(trial=[1, 3])
    assert swept.deviation.item() == pytest.approx(free.mean().item())


def test_a_measure_that_only_some_cells_give_is_unscored_in_the_others():
    protocol = {"blocks": [{"field": "curl", "trials": 2, "channel_every": 2}]}
    study = {"model": "adp", "protocol": protocol, "runs": 2, "measures": ["adaptation_index"]}
    swept = ml.sweep(study | {"grid": {"field_scale": [0, 1]}})
    assert swept.adaptation_index_scored.values.tolist() == [0, 2]


def test_each_measure_can_have_its_own_reduction_and_keeps_extra_dimensions(study):
    result = ml.sweep(study(measures={"height": "curve", "power": "last"}, set={"noise": 0}))
    assert result.height.sel(slope=2).values.tolist() == [2, 4, 6, 8, 10]
    assert result.power.sel(slope=2, exponent=2) == 100
    assert set(result.sweep["measure"]) == {"height", "power"}
    row = result.sweep.query("measure == 'power' and slope == 2 and exponent == 2")
    assert row[["mean", "sd", "scored", "unscored"]].values.tolist() == [[100, 0, 70, 0]]


def test_curves_of_different_lengths_are_padded_with_no_score(study):
    result = ml.sweep(study(grid={"trials": [2, 4, 3]}, trials="curve", set={"noise": 0}))
    np.testing.assert_equal(result.height.sel(trials=3).values, [1, 2, 3, np.nan])
    assert result.height_scored.sel(trial=3).values.tolist() == [0, 70, 70]


def test_unscored_runs_are_counted_and_never_zero(study, draws):
    result = ml.sweep(study())
    np.testing.assert_allclose(result.positive_draw, draws[draws > 0].mean())
    assert set(result.sweep.query("measure == 'positive_draw'")["unscored"]) == {sum(draws <= 0)}
    assert any("no score for positive_draw" in caution for caution in result.cautions)


def test_diverged_runs_are_counted_and_left_out_of_every_mean(study, draws):
    result = ml.sweep(study(grid={"ceiling": [-9, 0.5, 9]}))
    assert result.diverged.values.tolist() == [70, sum(draws > 0.5), 0]
    expected = [np.nan, 3 + draws[draws <= 0.5].mean(), 3 + draws.mean()]
    np.testing.assert_allclose(result.height, expected)
    assert any(caution.startswith("Diverged") for caution in result.cautions)


def test_outcomes_of_trials_are_counted_in_runs_and_in_trials(study, draws):
    late = draws[:, None] + np.arange(1, 6) > 5
    row = ml.sweep(study()).outcomes.query("outcome == 'late' and slope == 1")
    assert row[["runs_with", "trials_with"]].values.tolist() == [[late.any(1).sum(), late.sum()]]


def test_a_synthetic_interface_is_called_synthetic(study):
    assert any("synthetic" in caution for caution in ml.sweep(study()).cautions)


def test_the_seed_decides_the_numbers_and_the_workers_do_not(study):
    one, three = (ml.sweep(study(seed=4), workers=n).arrays for n in (1, 3))
    xr.testing.assert_identical(one, three)
    xr.testing.assert_identical(one, ml.sweep(study(seed=9), seed=4).arrays)
    assert not one.equals(ml.sweep(study()).arrays)


@pytest.mark.parametrize(
    ("model", "protocol", "name", "values", "measure"),
    [
        ("hml", {"sessions": 1, "trials": 6}, "k_p", [1.0, 2.0], "speed"),
        ("pierella", {"sessions": 1}, "exploration", [0.05, 0.1], "reaching_error"),
        ("two-rate", "savings", "retention_fast", [0.5, 0.6], "response"),
        (
            "adp",
            {"blocks": [{"field": "curl", "trials": 3}]},
            "noise_across",
            [0.01, 0.05],
            "deviation",
        ),
    ],
)
def test_every_family_gives_what_simulate_gives(model, protocol, name, values, measure):
    swept = ml.sweep({"model": model, "protocol": protocol, "runs": 40, "grid": {name: values}})
    runs = ml.simulate(model, protocol, parameters={name: values}, runs=40)
    expected = runs.arrays[measure].astype(float).mean("trial").mean("run")
    np.testing.assert_allclose(swept.arrays[measure], expected, rtol=1e-9)


@pytest.mark.parametrize(
    ("grid", "trials", "names"),
    [
        ({"slope": [1]}, "mean", {"measures", "measures-2", "outcomes"}),
        ({"colour": ["$red$", "=blue"]}, "mean", {"measures", "measures-2", "outcomes"}),
        ({"slope": range(9), "noise": range(8)}, "last", {"measures", "power", "outcomes"}),
        ({"slope": [1, 2], "noise": [1, 2]}, "curve", {"measures", "height", "power", "outcomes"}),
    ],
)
def test_a_saved_sweep_loads_and_draws(study, tmp_path, grid, trials, names):
    result = ml.sweep(study(grid=grid, trials=trials, runs=4))
    ml.save(result, tmp_path / "out")
    loaded = ml.load(tmp_path / "out")
    xr.testing.assert_equal(loaded.arrays, result.arrays)
    assert set(ml.plot(loaded)) == names
    table = pd.read_csv(tmp_path / "out" / "sweep.csv")
    np.testing.assert_allclose(table["upper"], result.sweep["upper"])
