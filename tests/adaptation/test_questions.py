"""A file that could be misread raises a question, and the answers that it offers are right.

The people here are synthetic, and come from the loop in `learners`, not from the library.
"""

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

import motorlearn as ml

STEP = np.repeat([0.0, 20, 0], [16, 64, 30])
TRIAL = np.arange(1, len(STEP) + 1)
LATE = TRIAL > 80
SCATTERED = np.random.default_rng(5).random(len(STEP)) < 0.3
RESTS = np.isin(TRIAL, [30, 55, 70])


def learners(perturbation=STEP, clamp=False, unseen=False, rests=False, rate=0.2, people=6):
    """Return single-rate people in the plainest form, which is how each file should be read."""
    rng = np.random.default_rng(1)
    kinds = np.select(
        np.broadcast_arrays(unseen, clamp, TRIAL > 0), ["none", "clamp", "normal"], ""
    )
    rests = np.broadcast_to(rests, len(STEP))
    state = np.zeros(people)
    responses = []
    for size, kind, rest in zip(perturbation, kinds, rests, strict=True):
        responses.append(state + rng.normal(0, 1.5, people))
        error = {"normal": size - responses[-1], "clamp": size, "none": 0}[kind]
        state = 0.97 ** (10 if rest else 1) * state + rate * error
    schedule = {"perturbation": perturbation, "feedback": kinds, "break_follows": rests * 1}
    table = pd.DataFrame({"trial": TRIAL, **schedule}).iloc[np.tile(TRIAL - 1, people)]
    return table.assign(
        participant=np.repeat([f"s{number}" for number in range(people)], len(STEP)),
        response=np.transpose(responses).ravel(),
    ).reset_index(drop=True)


def bare(t, **columns):
    """Drop the feedback and the breaks, and add a lab's own columns."""
    return t.drop(columns=["feedback", "break_follows"]).assign(**columns)


def changed(truth, write):
    return truth, write(truth)


def as_gain(t, rest):
    return bare(t, perturbation=80 / (80 + t.perturbation), response=t.response + rest)


def flagged_late(t):
    return t.break_follows.shift(fill_value=0)


CLAMPED = learners(STEP / 4, clamp=STEP > 0, unseen=LATE, rate=0.1)
PROBED = learners(clamp=LATE)
RESTED = learners(rests=RESTS)
HIDDEN = learners(unseen=SCATTERED)
PLAIN = learners()
ERRORS = PLAIN.perturbation - PLAIN.response
STOPPED = PLAIN.participant.isin(["s1", "s4"]) & (PLAIN.trial > 60)
STOPPED |= (PLAIN.participant == "s2") & (PLAIN.trial > 108)
MIRROR = np.where(PLAIN.participant == "s3", -1, 1)

# Each kind: the truth, the file, the question, and the answer that is true of it.
KINDS = {
    "a flag for the cursor": (
        *changed(HIDDEN, lambda t: bare(t, lamp=(t.feedback == "normal") * 1)),
        "Which trials were seen",
        {"feedback": "lamp"},
    ),
    "a flag with a telling name": (
        *changed(HIDDEN, lambda t: bare(t, visible=t.feedback == "normal")),
        "Which trials were seen",
        {"feedback": "visible"},
    ),
    "one level of a code": (
        *changed(HIDDEN, lambda t: bare(t, haze=np.where(t.feedback == "none", 7, t.trial % 3))),
        "'haze' holds 0, 1, 2 and 7",
        {"no_feedback": "haze=7"},
    ),
    "a mark on some rows only": (
        *changed(HIDDEN, lambda t: bare(t, note=np.where(t.feedback == "none", "x", None))),
        "Which trials were seen",
        {"no_feedback": "note=x"},
    ),
    "clamps by another name": (
        *changed(
            PROBED, lambda t: bare(t, kind=t.feedback.map({"normal": "A", "clamp": "Test 2"}))
        ),
        "Which trials were seen",
        {"clamp": "kind=test2", "feedback": "normal"},
    ),
    "an idle code": (
        *changed(PLAIN, lambda t: bare(t, colour=t.trial % 2 + 3, tone=t.trial % 3)),
        "'colour' holds 3 and 4.*'tone'",
        {"feedback": "normal"},
    ),
    "unmarked clamps": (
        *changed(CLAMPED, bare),
        "overshoot",
        {"clamp": "perturbation=5", "no_feedback": "trial=81:110"},
    ),
    "an index": (
        PLAIN.assign(perturbation=PLAIN.perturbation / 20, response=PLAIN.response / 20),
        PLAIN.assign(perturbation=PLAIN.perturbation / 2.5, response=PLAIN.response / 20),
        "perturbation's unit",
        {"perturbation_scale": 0.125},
    ),
    "centimetres and millimetres": (
        *changed(PLAIN, lambda t: t.assign(perturbation=t.perturbation / 10)),
        "overshoot",
        {"perturbation_scale": 10},
    ),
    "a clamp that keeps its rotation": (
        *changed(PROBED, lambda t: t.assign(perturbation=t.perturbation.mask(t.trial > 80, 20))),
        "zero in the clamps",
        {"clamp_error": "zero"},
    ),
    "a clamp at the rotation": (
        *changed(learners(np.where(TRIAL > 16, 20.0, 0), clamp=LATE, rate=0.05), lambda t: t),
        "zero in the clamps",
        {"clamp_error": "perturbation"},
    ),
    "a mirrored person": (
        PLAIN.assign(perturbation=PLAIN.perturbation * MIRROR, response=PLAIN.response * MIRROR),
        PLAIN.assign(response=PLAIN.response * MIRROR),
        "mirrored.* s3",
        {"sign": "each"},
    ),
    "a gain": (PLAIN, as_gain(PLAIN, 80), "a gain", {"gain_of": pytest.approx(80, abs=0.31)}),
    "errors": (PLAIN, PLAIN.assign(response=ERRORS), "the error", {"response_is_error": True}),
    "errors of the other sign": (
        PLAIN.assign(perturbation=-PLAIN.perturbation, response=-PLAIN.response),
        PLAIN.assign(response=-ERRORS),
        "the error",
        {"response_is_error": True},
    ),
    "errors on a ramp": (
        *changed(
            learners(np.clip((TRIAL - 16) / 2, 0, 30)),
            lambda t: t.assign(response=t.perturbation - t.response),
        ),
        "perturbation's unit",
        {"response_is_error": True},
    ),
    "padding": (
        PLAIN.assign(response=PLAIN.response.mask(STOPPED)),
        PLAIN.assign(response=PLAIN.response.mask(STOPPED, 0)),
        "padding",
        {"zeros": "padding"},
    ),
    "padding with another value": (
        PLAIN.assign(response=PLAIN.response.mask(STOPPED & (PLAIN.participant != "s2"))),
        PLAIN.assign(response=PLAIN.response.mask(STOPPED & (PLAIN.participant != "s2"), -1)),
        "repeated responses",
        {"zeros": "padding"},
    ),
    "one person in another unit": (
        PLAIN[PLAIN.participant != "s2"],
        PLAIN.assign(response=PLAIN.response.mask(PLAIN.participant == "s2", np.radians)),
        "one unit.* s2 differ",
        {"exclude": "s2"},
    ),
    "probes beside a flag for the cursor": (
        *changed(
            PROBED, lambda t: bare(t, feedback=1, kind=np.where(t.trial > 80, "Probe", "no probe"))
        ),
        "probes clamps",
        {"clamp": "kind=probe"},
    ),
    "a measure of the cursor, empty where it was hidden": (
        *changed(HIDDEN, lambda t: bare(t, endpoint=t.response.where(t.feedback == "normal"))),
        "'endpoint' is empty",
        {"no_feedback": "endpoint=empty"},
    ),
    "rests, flagged before": (
        *changed(RESTED, lambda t: bare(t, rested=t.break_follows, feedback="normal")),
        "breaks",
        {"breaks": "rested"},
    ),
    "rests, flagged after": (
        *changed(RESTED, lambda t: bare(t, pause=flagged_late(t))),
        "breaks",
        {"break_before": "pause"},
    ),
    "rests in minutes": (
        *changed(RESTED, lambda t: bare(t, rest_min=t.break_follows * t.trial / 20)),
        "breaks",
        {"gap_after": "rest_min", "gap_unit": "minutes"},
    ),
    "intervals in milliseconds": (
        *changed(RESTED, lambda t: bare(t, iti_ms=1500 + 60_000 * t.break_follows)),
        "breaks",
        {"gap_after": "iti_ms", "gap_unit": "milliseconds"},
    ),
    "waits in seconds": (
        *changed(RESTED, lambda t: bare(t, wait=4 + 86 * flagged_late(t))),
        "Which trials were seen",
        {"gap_before": "wait", "gap_unit": "seconds", "feedback": "normal"},
    ),
}


def assert_same(data, truth):
    numbers = ["trial", "perturbation", "break_follows", "response"]
    np.testing.assert_allclose(data.table[numbers], truth[numbers], atol=1e-9)
    assert list(data.table.feedback) == list(truth.feedback)
    assert not data.questions()


def offered(data):
    return [dict(answer.options) for one in data.questions() for answer in one.answers]


@pytest.mark.parametrize("kind", KINDS)
def test_a_fit_stops_and_the_true_answer_gives_the_true_data(kind):
    truth, file, question, answer = KINDS[kind]
    data = ml.read(file)
    with pytest.raises(ml.InputError, match=question):
        ml.fit(data)
    assert answer in offered(data)
    assert_same(ml.read(file, **({"gain_of": 80} if "gain_of" in answer else answer)), truth)


@pytest.mark.parametrize("kind", KINDS)
def test_every_answer_ends_its_question(kind):
    _, file, _, _ = KINDS[kind]
    protocol = ml.read(CLAMPED).protocol
    for question in ml.read(file).questions():
        for _, options in question.answers:
            filled = {"FACTOR": 0.9, "FILE.toml": protocol}
            options = {name: filled.get(value, value) for name, value in options.items()}
            # A false answer may leave no sign to be found, which is another matter.
            answered = ml.read(file, **{"sign": "same"} | options)
            assert question.asks not in [one.asks for one in answered.questions()], options


def test_an_answer_keeps_the_options_that_were_given():
    file = KINDS["a mirrored person"][1]
    assert {"exclude": "s0,s3"} in offered(ml.read(file, exclude="s0"))


def test_all_questions_are_shown_together_and_as_read_leaves_the_first():
    file = bare(PLAIN, response=(PLAIN.response * MIRROR).mask(STOPPED, 0), cue=PLAIN.trial % 2)
    with pytest.raises(ml.InputError, match=r"(?s)3 questions.*were seen.*padding.*mirrored"):
        ml.compare(file)
    with pytest.raises(ml.InputError, match=r"(?s)1 question .*were seen"):
        ml.recover("single-rate", ml.read(file, as_read=True))
    data = ml.read(file, as_read=True, feedback="normal")
    assert not data.questions()
    assert "against the sign convention in s3" in data.cautions[-1]


def test_inspect_and_simulate_show_the_question_and_go_on(tmp_path, command):
    KINDS["one level of a code"][1].to_csv(tmp_path / "a.csv", index=False)
    assert "--no-feedback haze=7" in command("inspect", "a.csv").stdout
    data = ml.read(tmp_path / "a.csv")
    assert "Which trials were seen" in ml.simulate("single-rate", data).cautions[0]


class Hazy(ml.TrialModel):
    parameters = (ml.Parameter("rate", 0.2, (0, 1)),)

    def update(self, state, p, trial):
        return {"state": state.state + p.rate * trial.error * (trial.haze < 7)}


def test_a_column_that_the_analysis_uses_is_not_unused():
    file = KINDS["one level of a code"][1]
    fit = ml.fit(file, Hazy(), method="least-squares", average="mean")
    assert fit.parameters.query("parameter == 'rate'").estimate.item() == pytest.approx(
        0.2, abs=0.05
    )
    halves = ml.read(bare(PLAIN, Half=1 + (PLAIN.trial > 50)))
    assert halves.questions()
    assert len(ml.fit(halves, "single-rate", by="half", differ="rate", average="mean").parameters)


@pytest.mark.parametrize(
    "columns",
    [
        {"group": np.where(PLAIN.index < 330, "nocursor", "cursor")},
        {"group": pd.Series("No cursor", PLAIN.index).where(PLAIN.trial == 1)},
        {"phase": np.where(PLAIN.perturbation > 0, "on", "off")},
        {"target": PLAIN.trial % 4 * 90},
        {"latency": PLAIN.index % 9},
        {"slip": (PLAIN.index == 7) * 1},
    ],
    ids=["groups", "on the first row", "the schedule", "targets", "a measure", "in one person"],
)
def test_other_columns_raise_no_question(columns):
    assert_same(ml.read(bare(PLAIN, **columns)), PLAIN)


@pytest.mark.parametrize("rate", [0.1, 0.9])
@pytest.mark.parametrize("people", [1, 12])
def test_sound_data_raise_no_question(rate, people):
    signs = np.random.default_rng(2).choice([-20.0, 20], len(STEP))
    for perturbation in (STEP, signs, 20.0 * (-1) ** TRIAL, np.clip(TRIAL - 16.0, 0, 30)):
        table = learners(perturbation, rate=rate, people=people)
        assert not ml.read(bare(table), sign="same").questions()


def test_a_matrix_is_asked_about_and_every_unused_column_is_listed(tmp_path):
    matrices = {"hand_angle": HIDDEN.response, "rotation": HIDDEN.perturbation}
    matrices |= {"glow": HIDDEN.feedback == "normal"}
    matrices |= {f"measure{number}": HIDDEN.response + number for number in range(14)}
    content = {name: column.to_numpy(float).reshape(6, -1) for name, column in matrices.items()}
    savemat(tmp_path / "a.mat", content)
    data = ml.read(tmp_path / "a.mat")
    assert {"feedback": "glow"} in offered(data)
    assert all(name in data.reading["other columns"] for name in list(matrices)[2:])
    assert_same(ml.read(tmp_path / "a.mat", feedback="glow"), HIDDEN)


def test_overlooked_labels_stop_with_options_that_work_beside_a_schedule():
    truth = learners(clamp=LATE, unseen=SCATTERED)
    labels = truth.feedback.map({"normal": "go", "clamp": "EC", "none": "no cursor"})
    file = bare(truth, kind=labels)
    schedule = ml.read(PLAIN).protocol
    with pytest.raises(ml.InputError, match=r"`clamp='kind=ec'`.*`no_feedback='kind=nocursor'`"):
        ml.read(file, schedule=schedule)
    marks = {"clamp": "kind=ec", "no_feedback": "kind=nocursor"}
    assert_same(ml.read(file, schedule=schedule, **marks), truth)


def test_a_named_column_is_not_lost_under_a_schedule():
    schedule = ml.read(PLAIN).protocol
    file = bare(HIDDEN, lamp=HIDDEN.feedback == "normal", rested=0)
    assert_same(ml.read(file, schedule=schedule, feedback="lamp"), HIDDEN)
    assert_same(ml.read(HIDDEN, schedule=schedule, feedback="feedback"), HIDDEN)
    with pytest.raises(ml.InputError, match="Put the breaks in it"):
        ml.read(file, schedule=schedule, breaks="rested")


def test_an_unclear_sign_comes_with_the_other_questions():
    with pytest.raises(ml.InputError, match=r"(?s)sign is unknown.*learned that little"):
        ml.read(learners(rate=0))


def test_a_value_marks_its_trials_however_it_was_typed():
    spellings = np.resize(["Cach\u00e9", "cache\u0301 "], len(HIDDEN))
    file = bare(HIDDEN, kind=np.where(HIDDEN.feedback == "none", spellings, "vu"))
    assert_same(ml.read(file, no_feedback="kind=cach\u00e9"), HIDDEN)


def test_deleted_rows_take_the_others_marks_and_repeat_no_break():
    truth = learners(unseen=SCATTERED, rests=RESTS)
    file = bare(truth, haze=(truth.feedback == "none") + 2, wait=60 * truth.break_follows)
    gone = (truth.participant == "s1") & truth.trial.isin([*range(5, 15), 31])
    data = ml.read(file[~gone], no_feedback="haze=3", gap_after="wait")
    assert_same(data, truth.assign(response=truth.response.mask(gone)))


def test_times_are_kept_in_seconds_after_each_trial():
    file = bare(RESTED, **{"break": (2.5 * flagged_late(RESTED)).replace(0, np.nan)})
    with pytest.raises(ml.InputError, match="`gap_after` or `gap_before`"):
        ml.read(file)
    with pytest.raises(ml.InputError, match="`gap_unit='minutes'`"):
        ml.read(file, gap_before="break")
    data = ml.read(file, gap_before="break", gap_unit="minutes")
    assert_same(data, RESTED)
    assert list(data.table.seconds_after) == list(150 * RESTED.break_follows)


def test_a_gain_with_responses_from_the_target():
    file = as_gain(PLAIN, 0)
    assert {"gain_of": "DISTANCE"} in offered(ml.read(file))
    assert_same(ml.read(file, gain_of=80), PLAIN)


def test_a_gain_in_percent():
    file = as_gain(PLAIN, 80).eval("perturbation = 100 * perturbation")
    answer = {"gain_of": pytest.approx(80, abs=0.31), "perturbation_scale": 0.01}
    assert answer in offered(ml.read(file))
    assert_same(ml.read(file, gain_of=80, perturbation_scale=0.01), PLAIN)


@pytest.mark.parametrize(
    "perturbation", [STEP, 20.0 * (TRIAL // 8 % 2)], ids=["a long run", "short runs"]
)
@pytest.mark.parametrize("in_radians", ["response", "perturbation"])
def test_radians_beside_degrees_stop_a_fit_on_any_schedule(perturbation, in_radians):
    degrees = learners(perturbation)
    file = degrees.assign(**{in_radians: np.radians(degrees[in_radians])})
    factor = np.pi / 180 if in_radians == "response" else 180 / np.pi
    truth = file.assign(perturbation=factor * file.perturbation)
    data = ml.read(file)
    with pytest.raises(ml.InputError, match="radians"):
        ml.fit(data)
    assert {"perturbation_scale": pytest.approx(factor, rel=1e-3)} in offered(data)
    assert_same(ml.read(file, perturbation_scale=factor), truth)


def test_slow_learners_are_told_from_a_smaller_unit_by_their_noise():
    slow = learners(STEP / 4, rate=0.006, people=40)
    assert slow.query("48 < trial <= 80").response.median() < 0.25 * 5
    assert not ml.read(slow, sign="same").questions()
    shrunk = learners(STEP / 4).eval("response = response / 5")
    assert "perturbation's unit" in ml.read(shrunk).questions()[0].asks


def test_someone_who_does_not_learn_is_not_in_another_unit():
    idle = learners(rate=0).response
    table = PLAIN.assign(response=PLAIN.response.mask(PLAIN.participant == "s2", idle))
    assert not ml.read(table).questions()


def test_a_perturbation_that_is_written_once_a_block():
    file = bare(PLAIN, perturbation=PLAIN.perturbation.where(PLAIN.trial.isin([1, 17, 81])))
    with pytest.raises(ml.InputError, match="`codes='empty=above'`"):
        ml.read(file)
    assert_same(ml.read(file, codes="empty=above"), PLAIN)
    with pytest.raises(ml.InputError, match="no value above it"):
        ml.read(file[1:], codes="empty=above")


@pytest.mark.parametrize("save", ["to_csv", "to_excel"])
@pytest.mark.parametrize("lost", ["#N/A", "#DIV/0!"])
def test_a_failed_formula_is_no_empty_perturbation(tmp_path, save, lost):
    truth = PROBED[PROBED.participant == "s0"].assign(
        response=lambda t: t.response.mask(t.trial == 9)
    )
    file = bare(truth, perturbation=truth.perturbation.mask(LATE)).astype(object).fillna(lost)
    path = tmp_path / ("a.csv" if save == "to_csv" else "a.xlsx")
    getattr(file, save)(path, index=False)
    for codes in (None, "empty=0", "empty=above"):
        with pytest.raises(ml.InputError, match=f"line 82 has '{lost}' in 'perturbation'"):
            ml.read(path, codes=codes)
    assert_same(ml.read(path, codes="empty=clamp"), truth)


def test_an_option_takes_a_column_by_the_files_own_name():
    file = bare(CLAMPED).rename(columns={"participant": "subject", "perturbation": "rotation"})
    data = ml.read(file, only="subject=s1,s2", clamp="rotation=5", no_feedback="trial=81:110")
    assert_same(data, CLAMPED[CLAMPED.participant.isin(["s1", "s2"])])


def test_a_sweep_shows_the_questions_of_the_data_that_it_replays(tmp_path):
    KINDS["a flag for the cursor"][1].to_csv(tmp_path / "a.csv", index=False)
    study = {"model": "single-rate", "runs": 2, "grid": {"rate": [0.1]}}
    like = {"file": tmp_path / "a.csv"}
    assert "Which trials were seen" in ml.sweep(study | {"like": like}).cautions[0]
    answered = ml.sweep(study | {"like": like | {"feedback": "lamp"}})
    assert not any("will ask" in caution for caution in answered.cautions)


def test_a_simulations_folder_stands_for_its_table_but_no_other_does(tmp_path):
    runs = ml.simulate("single-rate", runs=2)
    ml.save(runs, tmp_path / "runs")
    np.testing.assert_allclose(ml.read(tmp_path / "runs").response, runs.data.response, atol=1e-4)
    (tmp_path / "runs/result.nc").unlink()
    with pytest.raises(ml.InputError):
        ml.read(tmp_path / "runs")


def test_errors_in_another_unit_are_asked_about_until_the_unit_is_given():
    file = PLAIN.assign(response=ERRORS, perturbation=PLAIN.perturbation * 4)
    answer = {"response_is_error": True, "perturbation_scale": pytest.approx(0.25, rel=0.1)}
    assert answer in offered(ml.read(file))
    assert answer in offered(ml.read(file, response_is_error=True))
    assert_same(ml.read(file, response_is_error=True, perturbation_scale=0.25), PLAIN)


def test_forces_that_were_measured_only_in_channels_show_their_unit():
    truth = learners(STEP * ~SCATTERED, clamp=SCATTERED)
    index = (truth.response / 20).where(truth.feedback == "clamp")
    file = truth.assign(response=index, perturbation=truth.perturbation / 2.5)
    assert {"perturbation_scale": 0.125} in offered(ml.read(file))


def test_a_column_called_normal_is_still_a_column():
    assert_same(
        ml.read(bare(HIDDEN, normal=HIDDEN.feedback == "normal"), feedback="normal"), HIDDEN
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"feedback": "normal"}, "says that every trial was seen, but feedback marks"),
        ({"clamp": "code=9"}, "unknown value of 'code' '9'"),
        ({"clamp": "kode=1"}, "Did you mean 'code'"),
        ({"clamp": "trial=9:3"}, "rising range"),
        ({"gain_of": 10}, "gains above 0"),
        ({"perturbation_scale": 0}, "must be a number from"),
        ({"gap_unit": "minutes"}, "is the unit of"),
        ({"gap_after": "code"}, "long enough for a break"),
        ({"break_before": "code"}, "line 2 has '2' in 'code'"),
    ],
)
def test_an_answer_that_cannot_be_true_is_refused(options, message):
    with pytest.raises(ml.InputError, match=message):
        ml.read(HIDDEN.assign(code=HIDDEN.trial % 3), **options)


KEEPS_ROTATION = [
    {"trials": 30, "perturbation": 9, "feedback": kind} for kind in ("normal", "clamp")
]
ODD_SIMULATIONS = {
    "barely learning": ({"rate": 0.0005}, "gradual"),
    "not learning": ({"rate": 0}, "savings"),
    "without noise": ({"motor_noise": 0, "state_noise": 0}, "savings"),
    "far off at the start": ({"bias": 40, "rate": 0.01}, "savings"),
    "a clamp at the rotation": ({}, {"blocks": KEEPS_ROTATION}),
    "a ramp from 1": ({}, {"blocks": [{"trials": 40, "ramp_to": 40}]}),
}


@pytest.mark.parametrize("kind", ODD_SIMULATIONS)
def test_a_simulation_raises_no_question_even_from_a_file(kind, tmp_path):
    parameters, protocol = ODD_SIMULATIONS[kind]
    runs = ml.simulate("single-rate", protocol, parameters=parameters, runs=5)
    assert "synthetic_error" in runs.data
    runs.data.round(3).to_csv(tmp_path / "data.csv", index=False)
    for source in (runs, tmp_path / "data.csv"):
        data = ml.read(source)
        assert not data.questions()
        assert list(data.table.perturbation) == list(runs.data.perturbation)


def test_simulated_reaches_raise_no_question():
    blocks = [
        {"field": "curl", "strength": strength, "trials": 50, "channel_every": 4}
        for strength in (15, 12)
    ]
    runs = ml.simulate("adp", {"blocks": blocks}, parameters={"step_offset": 1e5}, runs=2)
    assert "synthetic_error" in runs.data
    assert not ml.read(runs).questions()


class Eager(ml.TrialModel):
    parameters = (ml.Parameter("rate", 0.2, (0, 1)),)

    def update(self, state, p, trial):
        return {"state": state.state + p.rate * (trial.error + trial.perturbation)}


def test_only_unchanged_synthetic_people_are_excused():
    plain = ml.simulate("single-rate", runs=2).data
    assert "synthetic_error" not in plain
    eager = ml.simulate(Eager(), runs=5).data
    assert not ml.read(pd.concat([plain.assign(participant=plain.index // 264), eager])).questions()
    for edited in (eager.drop(columns="synthetic_error"), eager.eval("response = 1.1 * response")):
        assert [one.asks for one in ml.read(edited).questions()] == ["Why do responses overshoot?"]
