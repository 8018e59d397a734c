"""Formulas: what is refused, what the coefficients mean, and what a fit with one reports."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logit

import motorlearn as ml
from benchmarks.adaptation_formula import KNOWN, aged, crossed
from motorlearn.adaptation.figures.coefficients import draw_trends
from motorlearn.adaptation.inference import contrasts, terms
from motorlearn.adaptation.inference.design import Design
from motorlearn.adaptation.inference.formulas import design_of_formulas
from motorlearn.adaptation.likelihood.coordinates import Coordinates
from motorlearn.core.formulas import parsed
from motorlearn.core.space import Space

SPACE = Space.of(ml.SingleRate().parameters)
CROSSED = "rate ~ group * exposure + age"
INTERACTION = "(patient - control) x (second - first)"


@pytest.fixture(scope="module")
def table():
    """Twelve synthetic people, of whom only the patients relearn faster."""
    rows = crossed(np.random.default_rng(0), sizes=(6, 6), savings=(0, 1.2))
    who = rows.participant
    return rows.assign(
        age=20 + 7 * who % 53,
        months=12 * (20 + 7 * who % 53),
        code=1 + who % 3,
        sex=who % 2,
        site=np.where(who < 6, "north", "south"),
        rare=np.where(who < 2, "few", "many"),
        gap=(1.5 * who).mask(who == 4),
        typed=who.astype(str).mask(who == 4, "unknown"),
        slip=rows.group.mask(rows.index == 50, "patient"),
        fatigue=rows.index % 130,
        same=1,
        **{f"x{n}": np.random.default_rng(n).normal(size=12)[who] for n in range(8)},
    )


@pytest.fixture(scope="module")
def data(table):
    return ml.read(table, feedback="normal")


def design_of(data, formula, **options):
    return design_of_formulas(data, Coordinates(SPACE), parsed(formula), options)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("rate ~ age + (1|participant)", {}, "already has values of their own"),
        ("rate ~ log(age)", {}, "runs no functions"),
        ("rate ~ C(code)", {}, "`categorical`"),
        ("rate ~ {age + 1}", {}, "alone"),
        ("rate ~ age - 1", {}, "always an intercept"),
        ("group * age", {}, "one ~"),
        (3, {}, "as text"),
        ("rate ~ " + "*".join("abcde"), {}, "At most 4"),
        ("rate ~ agee", {}, "agee"),
        ("speed ~ age", {}, "speed"),
        (["rate ~ age", "rate ~ group"], {}, "twice for rate"),
        ("rate ~ group:age", {}, r"Write group \* age"),
        ("rate ~ gap", {}, "4 has no value in 'gap'"),
        ("rate ~ typed", {}, "also holds 'unknown'"),
        ("rate ~ same", {}, "throughout"),
        ("rate ~ age + months", {}, "months follows from age"),
        ("rate ~ group + site", {}, r"'control, south' \(0 participants\)"),
        ("rate ~ rare", {}, r"'few' \(2 participants\)"),
        ("rate ~ fatigue", {}, "changes within a person, and has 130 values"),
        ("rate ~ slip", {}, "changes within 0, but not within most"),
        ("rate ~ " + "+".join(f"x{n}" for n in range(8)), {}, "at least 13 people"),
        ("rate ~ code", {}, "Is 'code' a group or an amount"),
        ("rate ~ code", {"categorical": "code", "numeric": "code"}, "both"),
        ("rate ~ age", {"categorical": "code"}, "no `formula` uses"),
        (None, {"categorical": "code"}, "columns of a `formula`"),
        ("rate ~ age", {"by": "group"}, "takes the place of `by`"),
        ("rate ~ exposure", {"differ": "rate"}, "takes the place of `by`"),
        ("rate ~ age", {"average": "mean"}, "Leave out `average`"),
        ("rate ~ age", {"pool": False}, "Leave out `pool=False`"),
        ("rate ~ age", {"method": "least-squares"}, "Leave out `method"),
        ("rate ~ age", {"fix": {"rate": 0.1}}, "rate is fixed"),
        ("break_length ~ age", {}, "plays no part"),
    ],
)
def test_what_cannot_be_fitted_is_refused(data, formula, options, message):
    with pytest.raises(ml.InputError, match=message):
        ml.fit(data, "single-rate", formula=formula, **options)


def test_a_condition_that_one_group_lacks_is_refused(table):
    rows = table[(table.group == "control") | (table.exposure != "second")]
    with pytest.raises(ml.InputError, match="'patient, second' has 0 participants"):
        design_of(ml.read(rows, feedback="normal"), "rate ~ group + exposure")


def test_numbers_are_groups_or_amounts_as_they_are_said_to_be(data):
    assert design_of(data, "rate ~ code", categorical="CODE").group_names == ("1", "2", "3")
    assert list(design_of(data, "rate ~ code", numeric="code").covariates) == ["code"]
    design = design_of(data, ["Retention + rate ~ sex + Group", "bias ~ age"])
    assert design.group_names[:2] == ("sex=0, control", "sex=0, patient")
    assert list(design.terms) == ["retention", "rate", "bias"]


@pytest.mark.parametrize("factor", [1e-300, 1e300])
def test_a_covariate_that_cannot_be_standardised_is_refused(table, factor):
    with pytest.raises(ml.InputError, match="another unit"):
        design_of(ml.read(table.assign(age=table.age * factor), feedback="normal"), "rate ~ age")


def test_no_two_groups_or_differences_have_one_name():
    nobody = np.zeros(0, dtype=int)
    crossed = Design(nobody, {"first": ("a", "a, b"), "second": ("b, c", "c")})
    assert len(set(crossed.group_names)) == 4
    plain = Design(nobody, {"group": ("c", "b - c", "a - b", "a")})
    assert len({one.name for one in plain.comparisons(("group",), ())}) == 6


def test_each_difference_is_drawn_beside_its_own_name(data):
    fit = ml.fit(data, "single-rate", formula=["rate ~ group", "bias ~ sex"])
    first, second = ml.plot(fit)["differences"].axes
    names = {tick.get_position()[1]: tick.get_text() for tick in first.get_yticklabels()}
    rows = fit.parameters.query("level == 'difference'").set_index("parameter")
    for panel in (first, second):
        [(_, height)] = panel.collections[-1].get_offsets()
        assert names[height] == rows.at[panel.get_title("left"), "group"]


def test_no_name_or_cell_is_run(table, tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')"
    rows = table.assign(**{code: table.age}, group=table.group.replace("patient", code))
    data = ml.read(rows, feedback="normal")
    with pytest.raises(ml.InputError):
        design_of(data, f"rate ~ {code}")
    design = design_of(data, f"rate ~ group * `{code}`")
    assert terms.regression_of(design, Coordinates(SPACE)).reported.shape[1] == 4
    assert not list(tmp_path.iterdir())


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from([*"n1+*:~`(){}|-.'\" \n", "age", "`a ~ b`"]), max_size=8))
def test_any_text_is_refused_or_leaves_only_operators_between_its_names(pieces):
    try:
        [formula] = parsed("rate ~ age" + "".join(pieces))
    except ml.InputError:
        return
    assert set(formula.right_side(["x"] * len(formula.columns))) <= set("x+*: ")


@settings(derandomize=True, max_examples=8, deadline=None)
@given(st.integers(0, 1000), st.integers(2, 4), st.integers(2, 3), st.integers(0, 2))
def test_coefficients_are_those_that_statsmodels_finds_in_the_logits(seed, groups, compared, more):
    random = np.random.default_rng(seed)
    ages = random.normal(50, 15, 20)
    design = Design(
        np.arange(20) % groups,
        between={"group": tuple("ABCD"[:groups])},
        within={"day": tuple("xyz"[:compared])},
        uncompared=tuple("vw"[:more]),
        differ=("rate",),
        covariates={"age": ages},
        terms={"rate": terms.expanded(*parsed("~ a*b + c*a"), ["group", "day", "age", "group"])},
    )
    coordinates = Coordinates(SPACE, design.differ, compared + more)
    regression = terms.regression_of(design, coordinates)
    drawn = random.normal(0, 0.4, len(regression.prior_sds))
    values = coordinates.unbounded_to_values(drawn @ regression.of_people)
    rates = [logit(values[:, coordinates.axes_in(day)["rate"]]) for day in range(compared)]
    people = pd.DataFrame({"group": design.groups, "age": ages - ages.mean()})
    rows = pd.concat(people.assign(day=day, rate=rate) for day, rate in enumerate(rates))
    crossing = smf.ols("rate ~ C(group) * C(day) + age * C(group)", rows).fit()
    averaged = smf.ols("rate ~ C(group) * C(day, Sum) + age * C(group)", rows).fit()
    sums = smf.ols("rate ~ C(group, Sum) * (C(day, Sum) + age)", rows).fit()

    names = [one.name for one in terms.coefficients(design, coordinates)]
    ours = dict(zip(names, drawn @ regression.reported, strict=True))
    assert crossing.ssr < 1e-15
    expected = {
        "intercept": sums.params["Intercept"],
        "age": sums.params["age"],
        "group: B - A": averaged.params["C(group)[T.1]"],
        "group x day: (B - A) x (y - x)": crossing.params["C(group)[T.1]:C(day)[T.1]"],
        "group x age: B - A": crossing.params["age:C(group)[T.1]"],
    }
    assert {name: ours[name] for name in expected} == pytest.approx(expected)
    # Each uncompared condition is free to depart from the others, in each group and with age.
    assert np.linalg.matrix_rank(np.vstack(regression.of_people.mT)) == len(drawn)


@pytest.fixture(scope="module")
def fit(table):
    # The unused columns raise no question, since the formula uses them.
    rows = table[["participant", "rotation", "response", "group", "exposure", "age"]]
    return ml.fit(rows, "single-rate", formula=CROSSED, fix=KNOWN, level=0.95)


def test_a_crossed_design_finds_who_relearns_faster(fit):
    coefficients = fit.coefficients.set_index("term")
    found = coefficients.loc[f"group x exposure: {INTERACTION}"]
    assert 0 < found.lower < 1.2 < found.upper
    assert (found.note, found.scale) == ("excludes zero", "logit of rate")
    assert (coefficients.r_hat <= 1.01).all()
    assert (coefficients.ess >= 400).all()

    rates = fit.parameters.query("parameter == 'rate' and level != 'participant'")
    rates = rates.set_index("group").estimate
    control, patient = (
        rates[f"{group}, second"] - rates[f"{group}, first"] for group in ("control", "patient")
    )
    assert rates[INTERACTION] == pytest.approx(patient - control)
    assert "patient, neither" in rates
    assert not any("neither -" in name or "- neither" in name for name in rates.index)
    assert set(fit.population.group) == {"control", "patient"}
    assert "'age' as a number (20 to 69" in fit.finding
    assert "group + exposure + age + group:exposure" in fit.methods
    refitted = fit.checks.query("check == 'refit with two rates'").group
    assert {INTERACTION, found.name} <= set(refitted)


def test_it_saves_draws_and_serves_for_further_work(fit, tmp_path):
    ml.save(fit, tmp_path / "fit")
    loaded = ml.load(tmp_path / "fit")
    pd.testing.assert_frame_equal(loaded.coefficients, fit.coefficients)
    [trends] = draw_trends(loaded)
    assert [panel.get_xlabel() for panel in trends.figure.axes] == ["age", "age", "exposure"]
    assert "Dots are people" in (tmp_path / "fit/report.html").read_text(encoding="utf-8")
    assert len(ml.simulate("single-rate", parameters=loaded).parameter_sets) == 12 * 3
    planned = ml.recover("single-rate", "gradual", typical=loaded, participants=1, experiments=1)
    assert any("left unexplained" in caution for caution in planned.cautions)


def test_a_change_that_one_group_does_not_reproduce_is_withdrawn_wherever_it_counts(data):
    design = design_of(data, ["rate ~ code * exposure", "bias ~ exposure"], categorical="code")
    coordinates = Coordinates(SPACE, design.differ, 3)
    change = next(design.comparisons(("exposure",), design.factors))
    reported = [one for one, _ in design.compared(coordinates)]
    reported += terms.coefficients(design, coordinates)
    assert {one.name for one in reported if contrasts._rests_on(one, change)} == {
        "second - first in code=1",
        "second - first",
        "exposure: second - first",
        *(
            f"{term}(code={later} - code=1) x (second - first)"
            for term in ("", "code x exposure: ")
            for later in (2, 3)
        ),
    }


def test_a_slope_is_per_original_unit_and_its_interval_follows_the_level():
    table = aged(1.2, np.random.default_rng(1), count=24)
    in_years, in_months = (
        ml.fit(rows, "single-rate", formula="rate ~ age", fix=KNOWN, level=level).coefficients
        for rows, level in ((table, 0.95), (table.assign(age=12 * table.age), 0.5))
    )
    years, months = in_years.iloc[1], in_months.iloc[1]
    assert 0 < years.lower < 1.2 / 15 < years.upper
    assert 12 * months.estimate == pytest.approx(years.estimate, rel=0.05)
    widths = 12 * (months.upper - months.lower) / (years.upper - years.lower)
    assert widths == pytest.approx(0.674 / 1.96, rel=0.2)
