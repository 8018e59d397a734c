"""Measures of synthetic studies whose design could mislead, with known answers."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import motorlearn as ml
from motorlearn.adaptation.figures.measure import draw_measurement

RATE = 0.15
ABRUPT = np.repeat([0, 30, 0], [10, 40, 20])
THEN_UNSEEN = np.repeat(["normal", "none"], [50, 20])


def person(name, perturbation, feedback="normal", gain=1, **columns):
    """Someone who never forgets, and has next to no noise."""
    table = pd.DataFrame({"perturbation": perturbation, "feedback": feedback, **columns})
    state = [0.0]
    for size, kind in zip(table["perturbation"], table["feedback"], strict=True):
        state.append(state[-1] + RATE * {"normal": size - state[-1], "clamp": size}.get(kind, 0))
    noise = np.random.default_rng(list(name.encode())).normal(0, 0.01, len(table))
    response = gain * np.array(state[:-1]) + noise
    return table.assign(participant=name, trial=table.index + 1, response=response)


def group(name, *schedule, **columns):
    return [person(f"{name}{n}", *schedule, group=name, **columns) for n in range(3)]


def measured(people, **options):
    data = ml.read(pd.concat(people, ignore_index=True), sign="same", as_read=True)
    return ml.measure(data, permutations=99, **options)


def values(result, measure):
    return result.measures.loc[result.measures["measure"] == measure, "value"].to_numpy()


def cautions(result):
    return " ".join(result.cautions)


def test_generalisation_is_neither_forgetting_nor_wild():
    around = np.tile(np.arange(0, 360, 45), 4)
    target = np.concatenate([around, [90] * 60, around])
    perturbation = np.repeat([0, 30, 0], [32, 60, 32])
    feedback = np.repeat(["normal", "none"], [92, 32])
    people = group("a", perturbation, feedback, target == 90, target=target)
    assert not ml.inspect(pd.concat(people)).trials["wild"].any()
    result = measured(people)
    assert_allclose(values(result, "aftereffect"), [30] * 3, atol=0.1)
    assert_allclose(values(result, "retention"), [1] * 3, atol=0.01)
    assert not result.exclusions["outliers"].any()
    assert "never perturbed" in cautions(result)


@pytest.mark.parametrize(("sizes", "triplets"), [([-15, 15], 36), ([4, 15], 30), ([-15, 15], 16)])
def test_short_random_orders_are_random_for_everyone(sizes, triplets):
    people = []
    for number, order in enumerate(np.random.default_rng(0).choice(sizes, (12, triplets))):
        perturbation = np.append(np.zeros(10), np.outer(order, [0, 1, 0]))
        feedback = ["normal"] * 10 + ["none", "clamp", "none"] * triplets
        people.append(person(f"p{number}", perturbation, feedback))
    result = measured(people, outliers="none")
    assert list(result.phases["kind"]) == ["baseline", "random"]
    assert_allclose(values(result, "single_trial_15"), [RATE * 15] * 12, atol=0.05)
    assert "biased" not in cautions(result)


def test_a_random_walk_biases_single_trial_learning():
    walk = np.random.default_rng(0).choice([-2, 2], 100).cumsum()
    assert "Single-trial learning is biased" in cautions(measured(group("a", walk)))


@pytest.mark.parametrize(
    "other",
    [
        (0 * ABRUPT,),
        (ABRUPT, np.where(ABRUPT, "clamp", "normal")),
        (ABRUPT.cumsum() / 40 * (ABRUPT > 0),),
    ],
    ids=["control", "clamp", "gradual"],
)
def test_unlike_exposures_are_not_averaged_in_silence(other):
    people = group("a", ABRUPT) + group("b", *other)
    assert "were averaged in exposure 1" in cautions(measured(people))
    assert "were averaged" not in cautions(measured(people, by="group"))


def test_named_phases_line_up_a_shorter_control_group():
    stage = np.repeat([1, 2, 3], [10, 40, 20])
    people = group("a", ABRUPT, stage=stage) + group("b", np.zeros(65), stage=stage[:65])
    assert "No learning was measured for b0" in cautions(measured(people, by="group"))
    result = measured(people, by="group", phases="stage")
    assert_allclose(values(result, "late"), [30] * 3 + [0] * 3, atol=0.2)
    assert "Late learning in stage 2" in result.finding
    assert "begins or ends" not in cautions(result)


def test_named_phases_that_straddle_the_perturbation_are_named():
    result = measured(group("a", ABRUPT, stage=np.arange(70) // 25), phases="stage")
    assert "begins or ends within stage 0," in cautions(result)


def test_a_dropout_from_retention_is_named():
    dropout = person("d", ABRUPT[:55], THEN_UNSEEN[:55])
    result = measured([*group("a", ABRUPT, THEN_UNSEEN), dropout])
    assert "A retention phase was cut short for d," in cautions(result)


@pytest.mark.parametrize(("between", "trials", "is_unlike"), [(-30, 10, True), (0, 40, False)])
def test_savings_from_another_level_are_doubted(between, trials, is_unlike):
    result = measured(group("a", np.repeat([0, 30, between, 30], [10, 40, trials, 40])))
    assert (abs(values(result, "savings").mean()) > 0.3) == is_unlike  # Nobody here learns faster.
    assert ("from another level" in cautions(result)) == is_unlike


def test_spaces_make_no_group_and_letter_case_is_refused():
    people = group("old", ABRUPT) + group("young", ABRUPT)
    result = measured(people + group("old ", ABRUPT), by="group")
    assert set(result.measures["group"]) == {"old", "young"}
    with pytest.raises(ml.InputError, match="both 'old' and 'Old'"):
        measured([*people, person("x", ABRUPT, group="Old")], by="group")


def test_a_group_named_with_an_underscore_is_in_the_legend():
    result = measured(group("_a", ABRUPT) + group("b", ABRUPT), by="group")
    [legend] = next(draw_measurement(result)).figure.legends
    assert "_a" in [text.get_text().strip() for text in legend.get_texts()]
