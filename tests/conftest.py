import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and oracles, which are not part of the project."""
    folder = Path(os.environ.get("MOTORLEARN_SHARED", ROOT.parent / "shared")).resolve()
    if not ((folder / "oracles").is_dir() and (folder / "data").is_dir()):
        reason = f"no data and oracles in {folder}; set MOTORLEARN_SHARED"
        if os.environ.get("MOTORLEARN_REQUIRE_ALL"):
            pytest.fail(reason)
        pytest.skip(reason)
    return folder


@pytest.fixture(scope="session")
def save_to_mat():
    """mat-io's writer, for MATLAB's objects and version 7.3. Some systems have no wheel of it."""
    return pytest.importorskip("matio", reason="mat-io is not installed").save_to_mat


@pytest.fixture
def command(tmp_path):
    """Run the real command in a scratch folder, and check how it exits."""

    def run(*arguments, exits=0, **options):
        done = subprocess.run(
            [sys.executable, "-m", "motorlearn", *map(str, arguments)],
            cwd=tmp_path,
            capture_output=True,
            encoding="utf-8",
            env=os.environ | {"PYTHONUTF8": "1"},
            **options,
        )
        assert done.returncode == exits, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run
