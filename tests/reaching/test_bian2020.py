"""The reproduction of Bian, Wolpert and Jiang (2020)."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

import motorlearn as ml
from motorlearn.papers.bian2020 import matrices, step_sizes
from motorlearn.papers.bian2020.laboratory import Laboratory


@pytest.fixture(scope="module")
def paper():
    return ml.reproduce("bian2020", quick=True)


def test_verdicts(paper):
    verdicts = paper.claims.set_index("source")["verdict"]
    assert len(verdicts) == 26
    assert verdicts[verdicts != "reproduced"].to_dict() == {
        "Figures 4b, 5b": "partly",
        "Section 3.2.2, time": "partly",
        "Theorem 3.2": "partly",
        "Figure 9": "partly",  # A hundred trials cannot tell 49% of aborts from 37%.
        "Table 2": "partly",
        "Figure 11": "not reproduced",
        "Figure 12": "not reproduced",
        "Section 5.2": "not reproduced",
        "Section 6.3": "not reproduced",
        "Section 3.2, people": "no data",
        "Abstract, people": "no data",
    }
    assert "restarted at each block" in paper.methods
    assert "criteria that we chose" in paper.finding


def test_every_control_fails(paper):
    assert paper.criteria["control_gave"].str.endswith("(fails)").all()
    assert not paper.criteria["control_gave"].str.contains("nan").any()
    judged = paper.claims[paper.claims["verdict"] != "no data"]
    assert set(judged["source"]) == set(paper.criteria["source"])
    assert (judged["control"] != "").all()


def test_savings_is_found_in_the_two_rate_model_and_not_in_a_single_rate(paper):
    first, second = step_sizes.relearning(1 - paper.smith_adaptation.sel(process="Net").to_numpy())
    assert second < 0.8 * first
    state, errors = 0, []
    for target in [1] * 50 + [0] * 5 + [1] * 50:
        state += 0.1 * (target - state)
        errors.append(1 - state)
    assert np.mean(errors[55:65]) < 0.5 * np.mean(errors[:10])  # It does begin well ahead.
    first, second = step_sizes.relearning(np.array(errors))
    assert second == pytest.approx(first, rel=0.01)


def test_verdicts_follow_the_simulations(monkeypatch):
    lab = Laboratory(seed=0, runs=2, trials=5)
    assert not lab.check_convergence(
        "divergent", 0.001, parameters={"step_offset": 150}
    ).found.passed
    monkeypatch.setattr(matrices, "LEARNER", ml.ADP(mass=1.31))
    [claim] = matrices.printed_matrices(lab).claims
    assert claim.verdict == "partly"


def test_savings_have_the_reference_values(paper):
    for name, early, washed in [
        ("velocity", (0.536, 0.325), (0.71, 0.08)),
        ("divergent", (0.702, 0.471), (0.61, 0.01)),
    ]:
        error = paper.arrays[f"{name}_error"].sel(process="Net")
        assert_allclose([error[:10].mean(), error[55:65].mean()], early, atol=5e-4)
        assert_allclose(paper.arrays[f"{name}_adaptation"][1:, 54], washed, atol=5e-3)
    smith = paper.smith_adaptation.sel(process=["Net", "Fast", "Slow"], savings_trial=[50, 55]).T
    assert_allclose(
        smith, [[0.613216, 0.201910, 0.411306], [0.236113, -0.123614, 0.359727]], atol=1e-6
    )


def test_a_saved_result_draws_every_figure_and_a_table_of_verdicts(paper, tmp_path):
    page = ml.save(paper, tmp_path / "out").read_text(encoding="utf-8")
    assert page.count("<figcaption>") == 11
    assert page.count("<td>not reproduced</td>") == 4
    drawn = ml.plot(ml.load(tmp_path / "out"))
    assert list(drawn) == [f"figure-{n:02}" for n in range(1, 13) if n != 6]


def test_only_the_paper_that_is_asked_for_is_imported():
    code = """
import contextlib, sys
import motorlearn as ml
with contextlib.suppress(ml.InputError):
    ml.reproduce("bian2020", "recording.mat")
print(*sys.modules)
"""
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "motorlearn.papers.bian2020.reproduction" in loaded
    assert "motorlearn.papers.kamboj2024" not in loaded


def test_data_of_another_kind_are_refused():
    with pytest.raises(ml.InputError, match="takes raw reaches"):
        ml.reproduce("bian2020", ml.read(ml.simulate("two-rate", runs=1)))
