"""Verdicts on a paper's claims, which count a criterion only if its control fails it."""

from hypothesis import given
from hypothesis import strategies as st

from motorlearn.papers.claims import Claim, Contrast, claim_tables


def claim_of(*pairs):
    checks = [
        Contrast(own, "a control", control).check("above 0", lambda value: value > 0, str)
        for own, control in pairs
    ]
    return Claim("Figure 1", "It is positive", checks)


@given(st.lists(st.tuples(st.integers(-1, 1), st.integers(-1, 1)), min_size=1, max_size=4))
def test_only_a_criterion_that_its_control_fails_counts(pairs):
    counted = [own > 0 >= control for own, control in pairs]
    verdict = claim_of(*pairs).verdict
    assert (verdict == "reproduced") == all(counted)
    assert (verdict in ("reproduced", "partly")) == any(counted)


def test_the_table_says_what_the_control_gave():
    claims = claim_tables([claim_of((1, 2)), claim_of((-1, -2)), claim_of()])["claims"]
    assert list(claims["verdict"]) == ["inconclusive", "not reproduced", "no data"]
    assert list(claims["control_gave"]) == ["2 (passes)", "-2 (fails)", ""]
