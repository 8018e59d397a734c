"""Every way of keeping the same trials must give the same data, or a message."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

import motorlearn as ml

SCHEDULE = {
    "blocks": [
        {"trials": 10},
        {"trials": 30, "perturbation": 30},
        {"trials": 10, "feedback": "clamp"},
        {"trials": 10, "feedback": "none"},
    ]
}


def wide(t):
    people = t.pivot(index="trial", columns="participant", values="response")
    return t[["perturbation", "feedback"]][:60].join(people.reset_index(drop=True))


def flags(t, **names):
    return t.drop(columns="feedback").assign(
        **{n: t.feedback.isin(k) * 1 for n, k in names.items()}
    )


def coded(t, code):
    return flags(t, no_fb=["none"]).assign(
        perturbation=t.perturbation.mask(t.feedback == "clamp", code)
    )


def targets(t):
    return 45 + 90 * (t.trial % 4)


LAB_NAMES = ["Subject ID", "Trial Number", "Rotation (deg)", "Cursor FB", "Hand Angle"]
HABITS = {
    "lab names": (lambda t: t.set_axis(LAB_NAMES, axis=1), {}),
    "odd names": (
        lambda t: t.set_axis(list("abcde"), axis=1),
        dict(
            zip(
                ["participant", "trial", "perturbation", "feedback", "response"],
                "abcde",
                strict=True,
            )
        ),
    ),
    "sorted by trial": (lambda t: t.sort_values("trial", ascending=False, kind="stable"), {}),
    "from zero": (lambda t: t.assign(trial=t.trial - 1), {}),
    "a running count": (lambda t: t.assign(trial=t.index + 1), {}),
    "names typed loosely": (
        lambda t: t.assign(participant=t.participant.mask(t.index == 5, "Run\xa0 1")),
        {},
    ),
    "no trial column": (lambda t: t.drop(columns="trial"), {}),
    "name on the first row": (
        lambda t: t.assign(participant=t.participant.where(t.trial == 1)),
        {},
    ),
    "blocks": (lambda t: t.assign(block=(t.trial - 1) // 25, trial=(t.trial - 1) % 25 + 1), {}),
    "named blocks": (
        lambda t: t.assign(
            phase=np.where(t.trial > 10, "adapt", "base"), trial=t.trial - 10 * (t.trial > 10)
        ),
        {},
    ),
    "opposite sign": (lambda t: t.assign(perturbation=-t.perturbation), {}),
    "one flag each": (
        lambda t: flags(t, online_fb=["normal"], clamped_fb=["clamp"], no_fb=["none"]),
        {},
    ),
    "two flags": (lambda t: flags(t, fbi=["normal", "clamp"], clampi=["clamp"]), {}),
    "empty for a clamp": (lambda t: coded(t, np.nan), {}),
    "a code": (lambda t: coded(t, 360), {"codes": "360=clamp"}),
    "a word": (lambda t: coded(t.astype({"perturbation": object}), "Clamp"), {}),
    "feedback codes": (
        lambda t: t.assign(feedback=t.feedback.map({"none": 0, "normal": 1, "clamp": 2})),
        {"codes": {2: "clamp"}},
    ),
    "absolute": (
        lambda t: t.assign(target=targets(t), response=(t.response + targets(t)) % 360),
        {},
    ),
    "relative, with targets": (lambda t: t.assign(target=targets(t)), {}),
    "absolute, with targets near 0": (
        lambda t: t.assign(target=t.trial % 3 * 15 - 15).eval("response = response + target"),
        {},
    ),
    "codes that are also perturbations": (
        lambda t: t.assign(feedback=t.feedback.map({"none": 0, "normal": 1, "clamp": 30})),
        {"codes": "0=none,1=normal,30=clamp"},
    ),
    "channels in a field": (
        lambda t: flags(t, channel=["clamp"], no_fb=["none"]).assign(
            perturbation=t.perturbation.mask(t.feedback == "clamp", 30)
        ),
        {},
    ),
    "a clamp's size, or empty": (
        lambda t: flags(t, no_fb=["none"]).assign(
            error_clamp=np.where(t.feedback == "clamp", 0, np.nan)
        ),
        {},
    ),
    "endpoint feedback": (
        lambda t: flags(t, online_fb=[], endpoint_fb=["normal"], clamped_fb=["clamp"]),
        {},
    ),
    "a phase that returns, and gives the feedback": (
        lambda t: (
            t.drop(columns="feedback")
            .assign(
                phase=np.array(["null", "on", "again", "on", "clamp", "none"]).repeat(10)[
                    t.trial - 1
                ],
                trial=(t.trial - 1) % 10 + 1,
            )
            .replace("null", "start")
        ),
        {"feedback": "phase", "codes": "start=normal,again=normal"},
    ),
    "wide, with other measures": (
        lambda t: wide(t).assign(rt1=t.trial, rt2=t.trial),
        {"response": "run *"},
    ),
    "wide, in two groups": (
        lambda t: wide(t).set_axis(["rot", "fb", "a1", "a2", "a3", "b1", "b2", "b3"], axis=1),
        {},
    ),
    "0 to 360": (lambda t: t.assign(response=t.response % 360), {}),
    "wide": (wide, {}),
    "wide, by name": (lambda t: wide(t).set_axis(["schedule", "fb", *"abcdef"], axis=1), {}),
    "wide, with a mean": (lambda t: wide(t).assign(mean=lambda w: w.iloc[:, 2:].mean(axis=1)), {}),
    "no schedule": (lambda t: t[["participant", "trial", "response"]], {"schedule": SCHEDULE}),
    "a row a person": (
        lambda t: (
            t.pivot(index="participant", columns="trial", values="response")
            .add_prefix("t")
            .reset_index()
        ),
        {"schedule": SCHEDULE},
    ),
}


def assert_same(data, runs):
    numbers = ["trial", "perturbation", "response"]
    np.testing.assert_allclose(data.table[numbers], runs[numbers], atol=1e-9)
    assert list(data.table.feedback) == list(runs.feedback)
    assert len(data.participants) == 6


@pytest.mark.parametrize("habit", HABITS)
def test_a_habit_gives_the_same_data(runs, tmp_path, habit):
    change, options = HABITS[habit]
    change(runs).to_csv(tmp_path / "a.csv", index=False)
    assert_same(ml.read(tmp_path / "a.csv", **options), runs)
    assert_same(ml.read(change(runs), **options), runs)


DOUBTS = {
    "`response`": lambda t: t.assign(hand_angle=t.response + 1),
    "repeats trial 1 .*`block`": lambda t: pd.concat([t, t]),
    "codes='999=clamp'": lambda t: coded(t, 999),
    "codes='empty=0'": lambda t: t.assign(perturbation=t.perturbation.replace(0, np.nan)),
    "sign='same'": lambda t: t.assign(response=np.random.default_rng(0).normal(0, 4, len(t))),
    "sign='each'": lambda t: t.assign(response=t.response * np.where(t.index < 180, 1, -1)),
    "`schedule=": lambda t: t.drop(columns="perturbation"),
    "participant='who'": lambda t: t.drop(columns="trial").rename(columns={"participant": "who"}),
    "`baseline=": lambda t: t.assign(response=t.response + 90),
    "'maybe' in 'feedback'": lambda t: t.replace("none", "maybe"),
    "line 8: 'oops'": lambda t: t.assign(
        response=t.response.astype(object).mask(t.index == 7, "oops")
    ),
    "'type' seems to mark clamps": lambda t: t.rename(columns={"feedback": "type"}),
    "'EC' seems to mark clamps": lambda t: flags(t, EC=["clamp"], no_fb=["none"]),
    "'cursor' seems to mark trials without": lambda t: flags(
        t, clamp=["clamp"], cursor=["normal", "clamp"]
    ).assign(feedback="normal"),
    "empty=none": lambda t: t.assign(feedback=t.feedback.mask(t.feedback == "none")),
    "as absolute angles would": lambda t: t.assign(response=(t.response + targets(t)) % 360),
    "participant='group,participant'": lambda t: t.drop(columns="trial").assign(
        participant=t.index // 60 % 3, group=t.index // 180
    ),
    "line 121 names no participant": lambda t: t.replace("run 3", np.nan),
    "different measures": lambda t: wide(t).assign(rt1=t.response, rt2=t.response),
    "not the columns' names": lambda t: wide(t).rename(columns={"run 1": -1.994}),
    "alphabetical order": lambda t: t.assign(
        phase=np.where(t.trial > 10, "adapt", "baseline"), trial=t.trial - 10 * (t.trial > 10)
    ).sort_values("phase", kind="stable"),
    "skipped": lambda t: t[t.trial % 5 == 0],
}


@pytest.mark.parametrize("message", DOUBTS)
def test_a_doubt_stops_with_its_remedy(runs, message):
    with pytest.raises(ml.InputError, match=message):
        ml.read(DOUBTS[message](runs))


def test_deleted_rows_become_missing_trials_with_the_others_schedule(runs):
    gone = runs.index.isin([0, 10, 100])
    data = ml.read(runs[~gone])
    assert_same(data, runs.assign(response=runs.response.mask(gone)))
    assert "Skipped trial numbers" in data.cautions[0]


def test_a_block_that_lost_its_last_row_does_not_shift_the_next(runs):
    gone = runs.index == 84
    data = ml.read(HABITS["blocks"][0](runs)[~gone])
    assert_same(data, runs.assign(response=runs.response.mask(gone)))


def test_dataframes_with_lists_and_levels(runs):
    assert_same(ml.read(runs.drop(columns="trial").assign(path=[[0, 1]] * len(runs))), runs)
    index = ["trial", "perturbation", "feedback"]
    assert_same(ml.read(runs.pivot(index=index, columns="participant", values=["response"])), runs)


def test_a_code_in_the_responses_is_a_missing_trial(runs):
    gone = runs.index % 7 == 3
    data = ml.read(runs.assign(response=runs.response.mask(gone, -999)))
    assert_same(data, runs.assign(response=runs.response.mask(gone)))
    assert "-999" in data.cautions[0]


def test_options_that_do_not_suit_the_data_are_refused(runs):
    with pytest.raises(ml.InputError, match="changes within a person"):
        ml.read(runs.assign(session=1 + (runs.trial > 30)), only="session=1")
    with pytest.raises(ml.InputError, match="count the schedule in cycles"):
        ml.read(runs, schedule=SCHEDULE | {"repeat": 4})
    with pytest.raises(ml.InputError, match="seems to mark clamps"):
        ml.read(runs, schedule={"blocks": [*SCHEDULE["blocks"][:2], {"trials": 20}]})


def test_a_folder_or_a_dataframe_for_each_person(runs, tmp_path):
    tables = [own.drop(columns="participant") for _, own in runs.groupby("participant")]
    assert_same(ml.read(tables), runs)
    for name, table in zip("abcdef", tables, strict=True):
        (tmp_path / name).mkdir()
        table.to_csv(tmp_path / name / "trials.csv", index=False)
    data = ml.read(sorted(tmp_path.glob("*/trials.csv")))
    assert_same(data, runs)
    assert (data.participants, len(data.inputs)) == (list("abcdef"), 6)


@pytest.mark.parametrize("in_struct", [False, True])
def test_matlab_matrices_are_recognised_by_name(runs, tmp_path, in_struct):
    one = runs[:60]
    content = {
        "hand_angle": runs.response.to_numpy().reshape(6, 60).T,
        "rotation": runs.perturbation.to_numpy().reshape(6, 60).T,
        "clamp": (one.feedback == "clamp").to_numpy(float),
        "no_fb": (one.feedback == "none").to_numpy(float),
    }
    savemat(tmp_path / "a.mat", {"data": content} if in_struct else content)
    assert_same(ml.read(tmp_path / "a.mat"), runs)


def test_files_of_people_and_of_sessions(runs, tmp_path):
    for name, own in runs.groupby("participant"):
        own.drop(columns="participant").to_csv(tmp_path / f"{name}.tsv", sep="\t", index=False)
    assert_same(ml.read(sorted(tmp_path.glob("*.tsv"))), runs)
    for day, own in runs.groupby(runs.trial > 30):
        own.assign(trial=own.trial - 30 * day).to_excel(
            tmp_path / f"day{day + 1}.xlsx", index=False
        )
    assert_same(ml.read(sorted(tmp_path.glob("*.xlsx")), block="file"), runs)


@pytest.mark.parametrize("turn", [np.asarray, np.transpose])
def test_matlab_matrices(runs, tmp_path, turn):
    y, one = runs.response.to_numpy().reshape(6, 60), runs[:60]
    vectors = {
        "rot": one.perturbation.mask(one.feedback == "clamp"),
        "dark": one.feedback == "none",
    }
    content = {"young": turn(y[:2]), "old": turn(y[2:])} | {
        n: v.to_numpy(float) for n, v in vectors.items()
    }
    savemat(tmp_path / "a.mat", content)
    with pytest.raises(ml.InputError, match=r"`response`.*young \("):
        ml.read(tmp_path / "a.mat")
    data = ml.read(tmp_path / "a.mat", response="young,old", perturbation="rot", no_feedback="dark")
    assert_same(data, runs)
    assert data.table.group.value_counts().to_dict() == {"old": 240, "young": 120}


def test_a_matlab_struct_array_of_people(runs, tmp_path):
    fields = [(name, object) for name in ("subject", "hand_angle")]
    people = np.array(
        [(name, own.to_numpy()) for name, own in runs.groupby("participant").response], fields
    )
    savemat(tmp_path / "a.mat", {"people": people})
    assert_same(ml.read(tmp_path / "a.mat", schedule=SCHEDULE), runs)


def test_a_schedule_for_each_group(runs):
    sign = np.where(runs.index < 180, 1, -1)
    mirrored = runs.assign(
        group=sign, response=runs.response * sign, perturbation=runs.perturbation * sign
    )
    schedule = mirrored[["group", "trial", "perturbation", "feedback"]].drop_duplicates()
    bare = mirrored.drop(columns=["perturbation", "feedback"])
    assert_same(ml.read(bare, schedule=schedule), mirrored)
    assert_same(ml.read(bare, schedule=SCHEDULE, sign="each"), mirrored)
    assert len(ml.read(mirrored, only="group=-1", exclude="run 6").participants) == 2


def test_baselines_are_by_person_and_target_and_come_before_the_range(runs):
    table = runs.assign(target=targets(runs))
    offsets = table.groupby(["participant", "target"]).ngroup() % 5
    plain = ml.read(table, baseline="1:8", trials=(11, 50))
    shifted = ml.read(
        table.assign(response=table.response + offsets), baseline="1:8", trials="11:50"
    )
    np.testing.assert_allclose(shifted.response, plain.response, atol=1e-9)
    assert plain.response[0] == pytest.approx(runs.response[10] - runs.response[[2, 6]].mean())
    assert len(plain.table) == 6 * 40


def test_an_unusable_participant_is_named_and_left_out(runs):
    data = ml.read(runs.assign(response=runs.response.mask(runs.participant == "run 2")))
    assert "run 2" in data.cautions[0]
    assert len(data.participants) == 5


CELLS = st.sampled_from([np.nan, "", "x", -1, 0, 1.5, 360, 1e300, np.inf, "1,5", True, "clamp"])
OPTIONS = st.dictionaries(
    st.sampled_from(
        [
            "participant",
            "trial",
            "block",
            "response",
            "target",
            "clamp",
            "codes",
            "schedule",
            "sign",
            "baseline",
            "trials",
            "ignore",
            "exclude",
            "only",
            "angles",
            "feedback",
            "no_feedback",
            "break_before",
            "gap_after",
            "gain_of",
            "perturbation_scale",
            "response_is_error",
            "zeros",
            "as_read",
        ]
    ),
    st.sampled_from(
        [
            "trial",
            "response",
            "feedback",
            "participant",
            "1:9",
            "0=clamp",
            "30=1e999",
            {30: "1,5"},
            "savings",
            "each",
            "normal",
            "trial=3:9",
            "padding",
            True,
            "",
            3,
            [],
            ("a", 2),
        ]
    ),
    max_size=2,
)


@given(st.lists(st.tuples(st.integers(0, 119), st.integers(0, 4), CELLS), max_size=3), OPTIONS)
def test_any_damage_or_option_is_read_or_refused_plainly(runs, damage, options):
    table = runs[:120].astype(object)
    for row, column, value in damage:
        table.iloc[row, column] = value
    with suppress(ml.InputError):
        assert ml.inspect(ml.read(table, **options)).participants.trials.min() >= 8


def test_no_person_of_a_wide_table_is_dropped_in_silence(runs):
    table = wide(runs)
    with pytest.raises(ml.InputError, match="in column 'run 2'"):
        ml.read(table.assign(**{"run 2": table["run 2"].map("({})".format)}))
    assert "speed" in ml.read(table.assign(speed=1000 * table["run 1"])).cautions[0]


def test_a_stray_empty_perturbation_is_questioned(runs):
    table = coded(runs, np.nan)
    assert (
        "line 75"
        in ml.read(table.assign(perturbation=table.perturbation.mask(runs.index == 74))).cautions[0]
    )
