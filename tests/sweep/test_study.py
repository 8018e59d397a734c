import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import motorlearn as ml
from motorlearn.analysis.sweep.plan import KERNEL_WIDTH, Axis, Learner, Plan, Scoring
from motorlearn.core.lanes import WIDTH


@pytest.mark.parametrize(
    ("given", "values"),
    [
        ({"first": 0.1, "last": 0.5, "step": 0.1}, [0.1, 0.2, 0.3, 0.4, 0.5]),
        ({"first": 0.3, "last": -0.15, "step": -0.1}, [0.3, 0.2, 0.1, 0, -0.1]),
        ({"first": 0, "last": 1, "count": 3}, [0, 0.5, 1]),
        ({"first": 0.01, "last": 1, "count": 3, "scale": "log"}, [0.01, 0.1, 1]),
        (np.array([2, 1]), [2, 1]),
    ],
)
def test_ranges_give_values_that_can_be_looked_up(study, given, values):
    assert ml.sweep(study(grid={"slope": given}, runs=1)).slope.values.tolist() == values


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rnus": 3}, "Did you mean 'runs'"),
        ({"grid": {"slop": [1]}}, "grid: .* Did you mean 'slope'"),
        ({"grid": {"protocol.session": [1]}}, "Did you mean 'sessions'"),
        ({"set": {"ofset": 1}}, "set: .* Did you mean 'offset'"),
        ({"protocol": {"trails": 1}}, "protocol: .* Did you mean 'trials'"),
        ({"measures": ["hight"]}, "Did you mean 'height'"),
        ({"trials": "lats"}, "Did you mean 'last'"),
        ({"model": "hlm"}, "Did you mean 'hml'"),
        ({"grid": {"slope": {"first": 1, "last": 2, "steps": 1}}}, "Did you mean 'step'"),
        ({"grid": {"slope": {"first": 1, "last": 2, "step": -1}}}, "step must lead"),
        ({"grid": {"slope": 2}}, r"belongs in \[set\]"),
        ({"grid": {"slope": [1, 1.0]}}, "listed twice"),
        ({"grid": {"start": [0]}}, "parameter.start or protocol.start"),
        ({"grid": {"targets.9": [[0, 0]]}}, "Valid: 1, 2, 3, 4"),
        ({"grid": {"trials": [3, 0]}}, "trials: .* greater than or equal to 1"),
        ({"set": {"slope": 1}}, "given twice"),
        ({"set": {"noise": [1, 2]}}, "one number in set"),
        ({"trials": "2:6"}, "only 5"),
        ({"trials": "6:"}, "only 5"),
        ({"trials": 4}, "belongs in the protocol"),
        ({"measures": ["diverged"]}, "always counted"),
        ({"grid": {"slope": [1], "runs": 5}}, "Move it above"),
        ({"runs": True}, "runs"),
        ({"runs": 10**9}, "2,000,000,000 runs"),
        ({"grid": {"slope": range(2000), "noise": range(2000)}, "runs": 1}, "4,000,000 cells"),
        ({"grid": {"slope": {"first": 0, "last": 1e9, "step": 1e-3}}}, "under 1,000,000"),
        ({"grid": {"slope": range(10**30)}}, "1 to 1,000,000 values"),
        ({"grid": {"offset": range(200), "trials": range(1, 200)}}, "39,800 combinations"),
        ({"grid": {"slope": range(1000)}, "set": {"trials": 999}, "trials": "curve"}, "rows"),
    ],
)
def test_mistakes_and_excess_are_refused_in_plain_words(study, changes, message):
    with pytest.raises(ml.InputError, match=message):
        ml.sweep(study(**changes))


@pytest.mark.parametrize("options", [{"seed": -1}, {"workers": 0}, {"executor": 1}, {"partial": 1}])
def test_bad_options_are_refused(study, options):
    with pytest.raises(ml.InputError, match=next(iter(options))):
        ml.sweep(study(), **options)


def test_a_setting_inside_a_block_can_be_swept(tmp_path):
    (tmp_path / "study.toml").write_text("""
        model = "single-rate"
        runs = 1
        trials = "last"
        protocol.blocks = [{ trials = 5 }, { trials = 50, perturbation = 1 }]
        [grid]
        blocks.2.trials = [3, 9]
        protocol.blocks.2.perturbation = [10, 30]
    """)
    swept = ml.sweep(tmp_path / "study.toml").response
    alone = ml.simulate(
        "single-rate", {"blocks": [{"trials": 5}, {"trials": 9, "perturbation": 10}]}
    )
    assert swept[1, 0] == alone.response[0, 0, -1] != swept[0, 0]


def test_a_part_of_a_setting_is_swept_even_where_the_whole_is_set(tmp_path):
    (tmp_path / "study.toml").write_text("""
        model = "adp"
        runs = 1
        set.blocks = [{ trials = 1, learning = false }]
        set.adapted_to = "divergent"
        grid.adapted_to.strength = [0, 150]
    """)
    lateral = ml.sweep(tmp_path / "study.toml").final_gain.sel(axis="x", state="px")
    np.testing.assert_allclose(lateral, [54.7722557505, 426.4826661296])


def test_files_are_found_beside_the_study_and_hashed(tmp_path, shared):
    folder = tmp_path / "elsewhere"
    folder.mkdir()
    (folder / "one.mat").write_bytes((shared / "data/hml-subject-1/data_save_01.mat").read_bytes())
    (folder / "short.toml").write_text('sessions = 1\ntrials = 2\ninterface = "one.mat"')
    recording = ml.read(folder / "one.mat")
    short = ml.protocol("hml", sessions=1, trials=2, interface=recording.interface)
    for line, protocol in {
        'protocol = "short.toml"': short,
        'protocol = { sessions = 1, trials = 2, interface = "one.mat" }': short,
        'like = "one.mat"': recording.protocol,
    }.items():
        (folder / "study.toml").write_text(f'model = "hml"\nruns = 1\n{line}\ngrid.eta = [3]')
        result = ml.sweep(folder / "study.toml")
        expected = ml.simulate("hml", protocol, parameters={"eta": 3}).reaching_error.mean()
        assert result.reaching_error.item() == pytest.approx(float(expected), rel=1e-5)
        assert not any("synthetic" in caution for caution in result.cautions)
        assert set(result.record["inputs"]) == {"study.toml", line.split('"')[1]}


def test_a_fits_estimates_fill_in_what_the_grid_leaves():
    fit = ml.fit(ml.simulate("single-rate", seed=1), "single-rate")
    name = fit.parameters["parameter"][0]
    values = dict(zip(fit.parameters["parameter"], fit.parameters["estimate"], strict=True))
    study = {"model": "single-rate", "grid": {name: [0.9]}}
    del values[name]
    from_fit = ml.sweep(study | {"fit": fit}).response
    assert from_fit == ml.sweep(study | {"set": values}).response != ml.sweep(study).response


def test_the_sweeps_copy_of_the_kernel_width_is_right():
    assert KERNEL_WIDTH == WIDTH


@given(
    st.integers(1, 300),
    st.integers(1, 3000),
    st.integers(1, 10**6),
    st.integers(1, 3),
    st.sampled_from([1, 1, 23, 40]),
)
def test_chunks_cover_every_run_once_and_start_on_whole_lanes(sets, runs, values, variants, draws):
    runs = -(-runs // draws) * draws
    axes = (Axis("a", "parameter", range(sets)), Axis("b", "model", range(variants)))
    table = pd.DataFrame({"a": range(sets)})
    covered = np.zeros((variants * sets, runs), int)
    plan = Plan(axes, (Learner(None, table, {}),) * variants, (None,), runs, draws, 0, Scoring())
    for chunk in plan.chunks(values // 100 + 1):
        assert chunk.runs.start % (WIDTH if draws == 1 else draws) == len(chunk.runs) % draws == 0
        assert chunk.sets["a"][0] == chunk.first_cell % sets
        cells = slice(chunk.first_cell, chunk.first_cell + len(chunk.sets))
        covered[cells, chunk.runs.start : chunk.runs.stop] += 1
    assert (covered == 1).all()


NAMES = st.sampled_from(
    [
        *("slope", "offset", "colour", "trials", "protocol", "targets.1", "interface", "first"),
        *("last", "step", "count", "scale", "file", "height", "mean", "curve", "1:2", "1"),
        *("parameter.start", "slope.x", "joints"),
    ]
)
VALUES = st.recursive(
    st.integers(-2, 4)
    | st.sampled_from([0.5, np.nan, np.inf, 10**400, True, None, "", "\0"])
    | NAMES,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=4),
    max_leaves=6,
)
KEYS = st.sampled_from(
    ["model", "grid", "runs", "seed", "set", "fit", "protocol", "like", "measures", "trials"]
)


@settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(KEYS, VALUES | st.dictionaries(NAMES, VALUES | st.lists(VALUES, max_size=2), max_size=2))
def test_any_study_runs_or_is_refused(study, key, value):
    try:
        result = ml.sweep(study(**{"runs": 2, key: value}))
    except ml.InputError:
        return
    assert len(result.sweep)
