"""Machine code on disk is used again only where it would be built alike."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pytest

import motorlearn as ml
from motorlearn.core import kernel_cache
from motorlearn.core.compiled import kernel

BUILD = {
    "outer.py": """
from motorlearn.core.compiled import kernel
from motorlearn.probe.helper import scaled

@kernel
def apply(x):
    return scaled(x)
""",
    "helper.py": """
from motorlearn.core.compiled import inlined
from motorlearn.probe import (
    constants,
)

@inlined
def scaled(x):
    return constants.FACTOR * x
""",
    "constants.py": "FACTOR = 2",
    "__init__.py": "",
}
RUN = "from motorlearn.probe.outer import apply; print(apply(10), len(apply.stats.cache_hits))"


def install(site, build):
    """Put a build's files over any earlier ones, and leave its cache there, as pip does."""
    package = site / "motorlearn"
    ignored = shutil.ignore_patterns("__pycache__")
    own = Path(ml.__file__).parent
    shutil.copytree(
        own / "core",
        package / "core",
        ignore=ignored,
        copy_function=shutil.copy,
        dirs_exist_ok=True,
    )
    (package / "__init__.py").write_text("")
    (package / "probe").mkdir(exist_ok=True)
    for name, text in build.items():
        (package / "probe" / name).write_text(text)


def value_and_cache_hits(site):
    environment = {name: text for name, text in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    arguments = [sys.executable, "-B", "-c", RUN]
    done = subprocess.run(arguments, cwd=site, env=environment, capture_output=True, check=True)
    return tuple(map(int, done.stdout.split()))


def test_an_upgrade_that_changes_only_a_helper_gives_the_new_numbers(tmp_path):
    install(tmp_path, BUILD)
    assert value_and_cache_hits(tmp_path) == (20, 0)
    assert value_and_cache_hits(tmp_path) == (20, 1)
    new_helper = {"helper.py": BUILD["helper.py"].replace("* x", "* x + 1")}
    install(tmp_path, BUILD | new_helper)
    assert value_and_cache_hits(tmp_path) == (21, 0)
    install(tmp_path, BUILD | new_helper | {"constants.py": "FACTOR = 3"})
    assert value_and_cache_hits(tmp_path) == (31, 0)


def twice(x):
    return 2 * x


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    return tmp_path


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_file_that_was_cut_short_is_made_again(cache, pattern):
    kernel(twice)(1)
    [file] = cache.rglob(pattern)
    file.write_bytes(file.read_bytes()[:30])
    assert kernel(twice)(1) == 2
    again = kernel(twice)
    assert again(1) == 2
    assert again.stats.cache_hits


def test_code_for_other_types_is_never_run(cache):
    compiled = kernel(twice)
    compiled(1)
    compiled(1.5)
    for_integers, for_floats = sorted(cache.rglob("*.nbc"))
    shutil.copy(for_integers, for_floats)  # As when two processes both take the first number.
    assert kernel(twice)(1.5) == 3


def test_unlike_processors_share_no_file(monkeypatch):
    here = kernel_cache.build_key([b"source"])
    monkeypatch.setattr(kernel_cache, "get_host_cpu_features", lambda: "+sse2")
    assert kernel_cache.build_key([b"source"]) != here
