"""The reproduction of Bian, Wolpert and Jiang (2020)."""

import subprocess
import sys

import pytest
from numpy.testing import assert_allclose

import motorlearn as ml
from motorlearn.papers.bian2020 import fields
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
        "Section 5.2": "not reproduced",
        "Section 6.3": "not reproduced",
        "Section 3.2, people": "no data",
        "Abstract, people": "no data",
    }
    assert any("restarts at each block" in caution for caution in paper.cautions)


def test_verdicts_follow_the_simulations(monkeypatch):
    lab = Laboratory(seed=0, runs=2, trials=5)
    assert not lab.check_convergence("divergent", 0.001, parameters={"step_scale": 0.5}).passed
    monkeypatch.setattr(fields, "LEARNER", ml.ADP(mass=1.31))
    [claim] = fields.printed_matrices(lab).claims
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


def test_a_saved_result_draws_every_figure_beside_its_verdict(paper, tmp_path):
    page = ml.save(paper, tmp_path / "out").read_text(encoding="utf-8")
    assert page.count("<figcaption>") == 11
    assert all(
        "Verdict: " in part.split("</figcaption>")[0] for part in page.split("<figcaption>")[1:]
    )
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
