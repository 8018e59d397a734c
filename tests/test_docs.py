"""Every example in the docs runs, page by page, in an empty folder."""

import inspect
import re
import shlex
import sys
import textwrap
from pathlib import Path

import pytest

import motorlearn as ml
from motorlearn.cli import main

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r'(<!-- not run -->\s*)?^```(\w+)(?: title="(.+?)")?\n(.*?)^```', re.M | re.S)


def steps(page):
    """Yield (what, name or None, text) for each file to write, command and piece of Python."""
    for skipped, language, title, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if skipped:
            continue
        if title or language == "python":
            yield "file" if title else "python", title, text
        elif language == "sh":
            lines = text.replace("\\\n", " ").splitlines()
            yield from (("command", None, line) for line in lines if line.startswith("motorlearn "))


PAGES = [
    page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))] if any(steps(page))
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_examples_run(page, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for what, name, text in steps(page):
        if "../shared" in text:
            text = text.replace("../shared", request.getfixturevalue("shared").as_posix())
        if what == "file":
            Path(name).write_text(text, encoding="utf-8")
        elif what == "python":
            exec(compile(text, str(page), "exec"), namespace)
        else:
            monkeypatch.setattr(sys, "argv", shlex.split(text, comments=True))
            with pytest.raises(SystemExit) as stop:
                main()
            assert not stop.value.code, text


FUNCTIONS = [name for name in ml.__all__ if inspect.isfunction(getattr(ml, name))]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_docstrings_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = textwrap.dedent(getattr(ml, name).__doc__.partition("Example:")[2])
    [(skipped, _, _, code)] = BLOCK.findall(example)
    compiled = compile(code, name, "exec")
    if not skipped:
        exec(compiled, {"ml": ml})
