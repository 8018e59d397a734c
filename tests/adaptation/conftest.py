import re
from pathlib import Path

import pytest

import motorlearn as ml

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture(scope="session")
def documented(tmp_path_factory):
    """A folder with the files that the manual shows for users' models."""
    folder = tmp_path_factory.mktemp("documented")
    page = (DOCS / "how-to/own-model.md").read_text(encoding="utf-8")
    for name, text in re.findall(r'```python title="(.+?)"\n(.*?)```', page, re.DOTALL):
        (folder / name).write_text(text, encoding="utf-8")
    return folder


@pytest.fixture(scope="session")
def runs():
    """Six synthetic single-rate people, as a long table."""
    blocks = [
        {"trials": 10},
        {"trials": 30, "perturbation": 30},
        {"trials": 10, "feedback": "clamp"},
        {"trials": 10, "feedback": "none"},
    ]
    table = ml.simulate("single-rate", {"blocks": blocks}, runs=6, seed=3).data
    return table.astype({"participant": "str", "feedback": "str"}).round(3)
