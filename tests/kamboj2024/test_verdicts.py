from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import motorlearn as ml
from motorlearn.papers.kamboj2024 import people, tradeoffs
from motorlearn.papers.kamboj2024.parts import part
from motorlearn.papers.kamboj2024.subjects import identify

pytestmark = pytest.mark.xdist_group("kamboj2024")


def verdicts(result):
    return result.claims.groupby("source")["verdict"].agg(list).to_dict()


def shortened(subject_file, sessions, participant):
    """Return subject 1's first sessions under another name, with only four synergies.

    A quick reproduction fits the first session, so the first ten trials are made a session alone.
    """
    [person] = ml.read(subject_file.with_name("data_save_01.mat")).people
    person = person.select(person.session <= sessions)
    session = np.where(np.arange(len(person)) < 10, 1, person.session + 1)
    return replace(person, participant=participant, session=session)


def test_the_verdicts_that_a_quick_run_can_settle(reproduced):
    expected = {
        "Figure 1": ["reproduced", "reproduced"],
        "Figure 2": ["partly"],
        "Figure 3": ["partly"],
        "Figure 4": ["partly", "partly"],
        "Figure 7": ["reproduced", "not reproduced"],
        "Figure 8": ["reproduced"],
        "Figure 9": ["no data"],
        "Theorem 1": ["partly", "not reproduced"],
        "Remark 2": ["reproduced"],
    }
    assert {source: verdicts(reproduced)[source] for source in expected} == expected
    assert any("exponential curve" in caution for caution in reproduced.cautions)


def test_every_control_fails_but_the_flat_line_that_beats_the_authors_baseline(reproduced):
    criteria = reproduced.criteria
    passed = criteria[~criteria["control_gave"].str.endswith("(fails)")]
    assert list(passed["criterion"]) == ["it beats that model as the authors fit it"]
    assert not criteria["control_gave"].str.contains("nan").any()


def test_a_verdict_turns_with_its_evidence(reproduced):
    swept = part(reproduced.arrays, "figure8")
    backwards = swept.assign_coords(sigma_u=swept["sigma_u"].data[::-1]).sortby("sigma_u")
    claim = tradeoffs.noise_claim(backwards)
    assert [check.found.passed for check in claim.checks[:2]] == [False, False]


@pytest.mark.parametrize(
    ("gamma", "verdict"), [(0.05, "reproduced"), (0.5, "partly"), (2, "not reproduced")]
)
def test_table_1_is_judged_by_the_nearest_ends_of_the_intervals(gamma, verdict):
    table = pd.DataFrame(
        [(1, "gamma", 0.01, gamma), (1, "eta", 1, 30), (1, "k_p", 0.5, 3)],
        columns=["subject", "parameter", "lower", "upper"],
    )
    assert people.timescale_claim(table).verdict == verdict


def test_a_saved_reproduction_has_every_figure(reproduced, tmp_path):
    ml.save(reproduced, tmp_path / "out", figures="svg")
    drawn = {path.stem for path in (tmp_path / "out/figures").iterdir()}
    assert drawn == {*(f"figure-{n}" for n in range(1, 10)), "table-1", "theorem-1"}
    table = pd.read_csv(tmp_path / "out/table1.csv", index_col="parameter")
    assert table["published"]["eta"] == pytest.approx(3.1742, abs=1e-4)


def test_without_data_the_interface_is_synthetic_and_people_have_no_data(command, tmp_path):
    assert "synthetic interface" in command("reproduce", "kamboj2024", "--quick").stdout
    found = verdicts(ml.load(tmp_path / "motorlearn-reproduce"))
    silent = {source for source, given in found.items() if set(given) == {"no data"}}
    assert silent == {"Figure 1", "Figure 2", "Figure 3", "Figure 9", "Table 1"}


def test_each_subject_gets_its_own_column_of_table_1(subject_file, reproduce):
    sixth = shortened(subject_file, 2, "data_save_06")
    first = shortened(subject_file, 3, "data_save_01")
    result = reproduce(ml.Recordings((sixth, first)))
    etas = result.table1.query("parameter == 'eta'")
    assert etas["subject"].tolist() == ["subject 1", "subject 6"]
    assert etas["published"].round(4).tolist() == [3.1741, 0.7131]
    assert verdicts(result)["Figure 7"] == ["no data", "no data"]
    assert verdicts(result)["Figure 9"] != ["no data"]
    assert "subject 6" in result.claims["criterion"][0]
    assert len(ml.plot(result)["figure-1"].axes) == 4


def test_only_the_authors_names_pick_a_column_of_table_1(subject_file):
    [person] = ml.read(subject_file).people
    names = {"Data_Save_03_syn (1)": 3, "p01": None, "anna": None, "data_save_07": None}
    subjects = identify(ml.Recordings(tuple(replace(person, participant=name) for name in names)))
    assert {subject.recording.participant: subject.number for subject in subjects} == names


def test_another_labs_recording_is_fitted_but_judged_by_no_published_parameters(
    subject_file, reproduce
):
    result = reproduce(ml.Recordings((shortened(subject_file, 2, "anna"),)))
    silent = {source for source, given in verdicts(result).items() if set(given) == {"no data"}}
    assert silent == {"Figure 1", "Figure 2", "Figure 3", "Figure 7", "Figure 9"}
    assert result.table1["published"].isna().all()
    assert any("no column for anna" in caution for caution in result.cautions)
    assert "table-1" in ml.plot(result)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ([{"is_synthetic": True}], "not a person's recording"),
        ([{"joints": None}], "with joint angles"),
        ([{}, {"participant": "data_save_01"}], "given twice"),
    ],
)
def test_data_that_cannot_serve_are_refused(subject_file, changes, message):
    [person] = ml.read(subject_file).people
    with pytest.raises(ml.InputError, match=message):
        identify(ml.Recordings(tuple(replace(person, **change) for change in changes)))
