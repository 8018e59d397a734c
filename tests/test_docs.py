"""Every example in the docs runs, page by page, in an empty folder."""

import inspect
import textwrap

import pytest

import motorlearn as ml
from tests.pages import BLOCK, OF_A_REAL_PERSON, ROOT, run_page, steps

PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    if any(steps(page)) and page != OF_A_REAL_PERSON
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_examples_run(page, request):
    run_page(page, request)


FUNCTIONS = [name for name in ml.__all__ if inspect.isfunction(getattr(ml, name))]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_docstrings_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = textwrap.dedent(getattr(ml, name).__doc__.partition("Example:")[2])
    [(skipped, _, _, code)] = BLOCK.findall(example)
    compiled = compile(code, name, "exec")
    if not skipped:
        exec(compiled, {"ml": ml})
