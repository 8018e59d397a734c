"""Whoever installs without constraints.txt is kept from the releases that are known to fail."""

import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))
WINDOWS = {"sys_platform": "win32", "platform_machine": "AMD64"}
INTEL_MAC = {"sys_platform": "darwin", "platform_machine": "x86_64"}
LINUX = {"sys_platform": "linux", "platform_machine": "x86_64"}


def is_allowed(package, version, system):
    requirements = map(Requirement, PROJECT["project"]["dependencies"])
    return all(
        version in one.specifier
        for one in requirements
        if one.name == package and (one.marker is None or one.marker.evaluate(system))
    )


@pytest.mark.parametrize(
    ("package", "version", "system"),
    [
        pytest.param("numpy", "2.5.5", WINDOWS, id="crashes on Windows"),
        pytest.param("numba", "0.63.0", INTEL_MAC, id="has no wheel for Intel Macs"),
    ],
)
def test_a_release_is_excluded_only_where_it_fails(package, version, system):
    assert not is_allowed(package, version, system)
    assert is_allowed(package, version, LINUX)
