"""What the benchmarks share."""

import os
import subprocess
import sys
import time
from pathlib import Path

SHARED = Path(os.environ.get("MOTORLEARN_SHARED", Path(__file__).parents[2] / "shared")).resolve()


def best_seconds(function, repeats=3, clock=time.perf_counter):
    """Time the fastest of several calls, after one that compiles and warms caches."""
    function()
    times = []
    for _ in range(repeats):
        start = clock()
        function()
        times.append(clock() - start)
    return min(times)


def core_seconds(function, repeats=3):
    """Time a call in processor seconds, which other programs disturb less than the clock."""
    return best_seconds(function, repeats, time.process_time)


# A child's peak memory starts from its parent's, so a small process stands in between.
_WATCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def in_new_process(*arguments, **options):
    """Run Python with these arguments; return its seconds and peak megabytes (Linux, macOS)."""
    command = [sys.executable, "-c", _WATCHER, sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, **options)
    if done.returncode:
        raise RuntimeError(f"{arguments} failed: {done.stderr}")
    seconds, peak = map(float, done.stdout.split())
    return seconds, peak / (2**20 if sys.platform == "darwin" else 2**10)


def show(what, measured, target=""):
    print(f"{what:<68} {measured:>14}  {target}", flush=True)
