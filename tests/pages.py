"""Running the examples on a page of the docs."""

import re
import shlex
import sys
from glob import glob
from pathlib import Path

import pytest

from motorlearn.cli import main

ROOT = Path(__file__).parents[1]
OF_A_REAL_PERSON = ROOT / "docs/how-to/fit-a-recording.md"
"""This page's fit is slow, so the test that judges that fit runs the page."""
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


def run_page(page, request):
    """Run them in order, in the test's `tmp_path`."""
    monkeypatch = request.getfixturevalue("monkeypatch")
    monkeypatch.chdir(request.getfixturevalue("tmp_path"))
    namespace = {"__name__": "__main__"}
    for what, name, text in steps(page):
        if "../shared" in text:
            text = text.replace("../shared", request.getfixturevalue("shared").as_posix())
        if what == "file":
            Path(name).write_text(text, encoding="utf-8")
        elif what == "python":
            exec(compile(text, str(page), "exec"), namespace)
        else:
            words = shlex.split(text, comments=True)
            expanded = (sorted(glob(word)) if "/*" in word else [word] for word in words)  # noqa: PTH207
            monkeypatch.setattr(sys, "argv", [word for some in expanded for word in some])
            with pytest.raises(SystemExit) as stop:
                main()
            assert not stop.value.code, text
