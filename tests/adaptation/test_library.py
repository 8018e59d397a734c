"""The built-in models beyond single-rate and two-rate, against their oracles."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import motorlearn as ml
from motorlearn.adaptation.compiler.codegen import Program
from motorlearn.adaptation.compiler.expressions import variable
from motorlearn.adaptation.compiler.loops import Loop
from motorlearn.adaptation.trials import Trials
from motorlearn.core.space import Space
from tests.adaptation.differences import by_finite_differences

NO_NOISE = {"motor_noise": 0, "state_noise": 0}
AIMED = {"blocks": [{"trials": 10}, {"trials": 70, "perturbation": 45}, {"trials": 30}]}
AROUND = tuple(range(0, 360, 30))
PROBED = {
    "blocks": [
        {"trials": 12, "columns": {"target": AROUND}},
        {"trials": 40, "perturbation": 30, "columns": {"target": 90}},
        {"trials": 24, "feedback": "none", "columns": {"target": AROUND}},
    ],
    "repeat": 2,
}


@pytest.fixture(scope="module")
def oracle(shared):
    return lambda name: pd.read_csv(shared / "oracles/library" / f"{name}.csv")


def as_trials(table):
    """Return trials exactly as they are, with nothing found or cleaned."""
    kinds = pd.Categorical(table["feedback"], ["normal", "clamp", "none"])
    table = table.assign(feedback=kinds, break_follows=0).reset_index(drop=True)
    return Trials(table.astype({"participant": "category"}))


def at_values(model, data, values):
    """Return the likelihood with only the bias free, and the point of that."""
    held = {name: value for name, value in values.items() if name != "bias"}
    likelihood = model.likelihood(data, Space.of(model.parameters, held))
    cube = likelihood.coordinates.named_to_cube({"bias": np.full(len(likelihood), values["bias"])})
    return likelihood, cube


def log_likelihoods(model, data, values):
    likelihood, cube = at_values(model, data, values)
    by_cost = -likelihood.cost(cube[:, None])[:, 0]
    assert_allclose(data.total(likelihood.predict(cube).log_density), by_cost)
    return by_cost


def estimates(fit):
    return fit.summary.set_index("parameter")["estimate"]


@pytest.fixture(scope="module")
def exponential():
    loop = Loop(Program(["p"], [["x"]], {}, outputs=[variable("x").exp()]))
    return lambda x: loop([np.c_[x]], np.array([[0, len(x)]]), np.zeros((1, 1, 1))).outputs.ravel()


@given(x=st.lists(st.floats(-707, 708), min_size=1))
def test_the_compiled_exponential_is_numpys(exponential, x):
    assert_allclose(exponential(x), np.exp(x), rtol=2e-13)


def test_the_compiled_exponential_at_the_extremes(exponential):
    extremes = [-np.inf, -1e300, -800, 800, 1e300, np.inf, np.nan]
    assert_allclose(exponential(extremes), [0, 0, 0, np.inf, np.inf, np.inf, np.nan])


@pytest.mark.parametrize(
    ("name", "changes"), [("pea", {}), ("premo", {"retention": 0.9987, "shift_retention": 0})]
)
def test_clamp_curves_are_the_authors(oracle, name, changes):
    for size, curve in oracle("zhang2024_clamp_curves").groupby("clamp"):
        clamp = {"trials": 80, "perturbation": size, "feedback": "clamp"}
        protocol = {"blocks": [clamp, {"trials": 10, "feedback": "none"}]}
        run = ml.simulate(name, protocol, parameters=NO_NOISE | changes, runs=1)
        assert_allclose(run.response.squeeze(), curve[name], atol=0.005)


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("relevance_zhang", (0.1242795669, 17.6013, 0.00072092284)),
        ("relevance_kim", (0.3814852492, 7, 0.1017293998)),
    ],
)
def test_relevance_learns_as_the_authors_programs_do(oracle, column, values):
    table = oracle("relevance_single_trial")
    clamps = {"trials": len(table) + 1, "perturbation": tuple(table["error"]), "feedback": "clamp"}
    changes = dict(zip(("rate", "width", "relevance"), values, strict=True), retention=0)
    run = ml.simulate("relevance", {"blocks": [clamps]}, parameters=NO_NOISE | changes, runs=1)
    assert_allclose(run.response.squeeze()[1:], table[column], atol=1e-6)


def test_piece_is_the_authors_grid(oracle):
    names = ["perturbation_sd", "felt_sd", "bias", "motor_noise"]
    for values, rows in oracle("kim2025_piece").groupby(names):
        table = pd.concat([rows, rows[:1]]).assign(participant="p", trial=1, feedback="normal")
        values = dict(zip(names, values, strict=True), state_noise=0)
        likelihood, cube = at_values(ml.PIECE(), as_trials(table), values)
        assert_allclose(likelihood.predict(cube).states["state"][1:], rows["next_state"], atol=5e-4)


def test_generalisations_likelihood_is_a_dense_normals(shared, oracle):
    file = pd.read_csv(shared / "data/kim2019-exp1/exp1.csv.gz").query("SN == 1 and TN <= 800")
    table = pd.DataFrame(
        {
            "participant": "1",
            "trial": file["TN"],
            "target": file["ti"],
            "perturbation": -file["ri"],
            "feedback": np.select(
                [file["fbi"] == 0, file["clampi"] == 1], ["none", "clamp"], "normal"
            ),
            "response": file["hand_theta_maxradv"],
        }
    )
    usual = {"retention": 0.99, "rate": 0.2, "bias": 0.5, "motor_noise": 4, "state_noise": 0.5}
    for row in oracle("kim2019_exp1_generalisation_loglik").itertuples():
        values = usual | {"width": row.width, "floor": row.floor}
        [ours] = log_likelihoods(ml.Generalisation(), as_trials(table), values)
        assert ours == pytest.approx(row.log_likelihood_shared, abs=0.05)


@pytest.fixture(scope="module")
def damario(shared):
    folder = shared / "data/damario2024"
    reaches = pd.read_csv(folder / "aiming_reaches.csv")
    aims = reaches.merge(pd.read_csv(folder / "aiming_aiming.csv"), on=["participant", "trialno"])
    return pd.DataFrame(
        {
            "participant": reaches["participant"],
            "trial": reaches["trialno"],
            "perturbation": reaches["rotation_deg"],
            "feedback": "normal",
            "response": -reaches["reachdeviation_deg"],
            "aim": -aims["aimingdeviation_deg"],
        }
    )


def test_the_likelihood_of_hand_and_aim_is_statsmodels(oracle, damario):
    usual = {p.name: p.default for p in ml.ExplicitImplicit.parameters}
    usual |= {"explicit_noise": 2, "state_noise": 1, "bias": 1, "motor_noise": 8}
    for share, rows in oracle("damario2024_two_output_loglik").groupby("prediction_share"):
        data = as_trials(damario[damario["participant"].isin(rows["participant"])])
        ours = log_likelihoods(ml.ExplicitImplicit(), data, usual | {"prediction_share": share})
        assert_allclose(ours, rows["log_likelihood"], atol=0.05)


def test_mean_hand_and_aim_are_fitted_together(oracle, damario):
    hand = damario["response"].where(damario["response"].between(-15, 60))
    baseline = hand.where(damario["trial"].between(5, 20)).groupby(damario["participant"])
    data = as_trials(damario.assign(response=hand - baseline.transform("median")))
    row = oracle("damario2024_two_output_means").iloc[0]
    found = estimates(ml.fit(data, "explicit-implicit", average="mean"))
    names = row.filter(regex="^(rate|retention)").index
    assert_allclose(found[names], row[names], atol=5e-4)


@pytest.fixture(scope="module")
def aimed():
    table = ml.simulate("explicit-implicit", AIMED, runs=6).data
    lost = np.random.default_rng(0).random((2, len(table))) < 0.2
    return table.assign(response=table["response"].mask(lost[0]), aim=table["aim"].mask(lost[1]))


def test_derivatives_hold_with_either_output_missing(aimed):
    likelihood = ml.ExplicitImplicit().likelihood(ml.read(aimed))
    cube = np.tile(likelihood.coordinates.named_to_cube({}), (len(likelihood), 1, 1))
    numerical = by_finite_differences(likelihood, cube).gradient
    assert_allclose(likelihood.derivatives(cube).gradient, numerical, rtol=0.01, atol=0.01)


def test_aims_under_another_name_are_fitted_checked_and_drawn(aimed):
    data = ml.read(aimed.rename(columns={"aim": "Said (deg)"}), aim="said (deg)")
    fit = ml.fit(data, "explicit-implicit", pool=False)
    assert estimates(fit)["rate_explicit"] == pytest.approx(0.15, abs=0.03)
    assert fit.checks.set_index("check").loc["aim over trials", "verdict"] == "passes"
    assert "report-aim" in ml.plot(fit)


def test_models_are_compared_on_the_outputs_that_all_predict(aimed):
    data = ml.read(aimed)
    alone = ml.compare(data, ["explicit-implicit"]).ranking.set_index("model")
    beside = ml.compare(data, ["explicit-implicit", "single-rate"])
    assert any("responses alone" in caution for caution in beside.cautions)
    scores = beside.ranking.set_index("model")["held_out"]
    assert scores["explicit-implicit"] == pytest.approx(scores["single-rate"], rel=0.05)
    assert (alone["held_out"] < 1.6 * scores[alone.index]).all()
    assert list(alone["verdict"]) == ["best", "worse", "worse"]


def test_without_a_strategy_the_hand_shows_the_implicit_state():
    block = {"trials": 30, "perturbation": 45, "columns": {"no_aim": (0, 0, 1)}}
    quiet = NO_NOISE | {"explicit_noise": 0}
    run = ml.simulate("explicit-implicit", {"blocks": [block]}, parameters=quiet, trajectories=True)
    assert_allclose(run.response[..., 2::3], run.implicit[..., 2::3])
    kinds = run.data["no_aim"].map({0: "aim", 1: "Exclude"})
    data = ml.read(run.data.drop(columns="no_aim").assign(kind=kinds), no_aim="kind=exclude")
    assert list(data.table["no_aim"]) == list(run.data["no_aim"])


def test_probes_are_fitted_as_generalisation_and_not_as_forgetting():
    data = ml.read(ml.simulate("generalisation", PROBED, runs=6))
    assert estimates(ml.fit(data, "generalisation"))["width"] == pytest.approx(30, rel=0.15)
    assert "try `model='generalisation'`" in ml.fit(data, "single-rate").finding
    comparison = ml.compare(data)
    assert comparison.ranking.set_index("verdict").loc["best", "model"] == "generalisation"
    assert "reached to 12 targets" in comparison.cautions[0]


def test_full_generalisation_is_the_single_rate_model():
    everywhere = ml.simulate("generalisation", PROBED, parameters={"floor": 1}, runs=2)
    assert_allclose(everywhere.response, ml.simulate("single-rate", PROBED, runs=2).response)


def test_forgetting_by_time_follows_its_formula_and_is_found():
    gaps = np.resize([4, 4, 5, 30, 4, 6, 90, 4, 4, 5, 4], 160)
    block = {"trials": 160, "perturbation": (30,) * 60 + (0,) * 20}
    protocol = {"blocks": [block | {"columns": {"seconds_after": tuple(gaps.tolist())}}]}
    run = ml.simulate("two-rate", protocol, parameters=NO_NOISE, runs=1, trajectories=True)
    fast, error = run.fast.squeeze().values, run.error.squeeze().values
    assert_allclose(fast[1:], ((0.6 * fast + 0.2 * error) * np.exp(-gaps / 60))[:-1])

    table = ml.simulate("single-rate", protocol, runs=4).data.drop(columns="seconds_after")
    clock = np.tile(1000 * (gaps.cumsum() - gaps), 4)
    data = ml.read(table.assign(clock=clock), trial_time="clock", gap_unit="milliseconds")
    found = estimates(ml.fit(data, "single-rate"))
    assert found["time_constant"] == pytest.approx(60, rel=0.2)
    assert "break_length" not in found
    with pytest.raises(ml.InputError, match="nearly all the same"):
        ml.read(table.assign(wait=15), gap_after="wait")


def test_a_held_parameter_is_freed_by_its_bounds():
    assert "relevance" in Space.of(ml.Relevance.parameters).fixed
    assert not Space.of(ml.Relevance.parameters, bound={"relevance": (0.1, 0.9)}).fixed


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("pea", {"unit": "cm"}, "errors in degrees, and these are in cm"),
        ("generalisation", {}, "needs each trial's target"),
        ("explicit-implicit", {"ignore": "aim"}, "needs aim reports"),
    ],
)
def test_data_that_a_model_cannot_describe_are_refused(aimed, model, options, message):
    with pytest.raises(ml.InputError, match=message):
        ml.fit(ml.read(aimed, **options), model)


def test_aims_of_the_other_sign_are_refused(aimed):
    flipped = aimed["aim"].mask(aimed["participant"] == "run 2", -aimed["aim"])
    with pytest.raises(ml.InputError, match="of run 2 run against their hands"):
        ml.fit(ml.read(aimed.assign(aim=flipped)), "explicit-implicit")


def test_codes_and_slips_among_the_aims_change_nothing(aimed):
    dirty = aimed["aim"].mask(aimed.index % 37 == 0, 999).mask(aimed.index % 100 == 50, 170)
    tables = (aimed, aimed.drop(columns="aim").assign(Aim=dirty))
    clean, found = (estimates(ml.fit(one, "explicit-implicit", pool=False)) for one in tables)
    names = ["rate_explicit", "report_noise"]
    assert_allclose(found[names], clean[names], rtol=0.1)


def test_units_that_would_mislead_are_refused(aimed):
    with pytest.raises(ml.InputError, match="numbered or in radians"):
        ml.fit(aimed.assign(target=aimed["trial"] % 12), "generalisation")
    with pytest.raises(ml.InputError, match="gap_unit='milliseconds'"):
        ml.read(aimed.assign(wait=np.where(aimed["trial"] == 40, 9e4, 4e3)), gap_after="wait")
    with pytest.raises(ml.InputError, match="depends on motor_noise"):
        ml.fit(aimed, "piece", method="least-squares")


def test_a_formula_and_a_freed_parameter(aimed):
    ages = aimed.assign(age=20 + 7.3 * aimed["participant"].cat.codes)
    options = {"formula": "rate_explicit ~ age", "numeric": "age"}
    fit = ml.fit(ages, "explicit-implicit", bound={"prediction_share": (0, 1)}, **options)
    assert estimates(fit)["prediction_share"] < 0.3
    slope = fit.coefficients.set_index("term").loc["age"]
    assert slope["lower"] - 0.01 < 0 < slope["upper"] + 0.01


def test_tabs_and_capitals_change_nothing(aimed, tmp_path):
    timed = aimed.assign(seconds_after=np.where(aimed["trial"] == 40, 90, 4))
    timed.rename(columns=str.upper).to_csv(tmp_path / "a.txt", sep="\t", index=False)
    columns = ["response", "aim", "seconds_after"]
    assert_allclose(ml.read(tmp_path / "a.txt").table[columns], timed[columns])
