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


def in_new_process(*arguments, **options):
    """Run Python with these arguments; return its seconds and peak megabytes (Linux, macOS)."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        **options,
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"failed: {arguments}")
    return time.perf_counter() - start, usage.ru_maxrss / (
        2**20 if sys.platform == "darwin" else 2**10
    )


def show(what, measured, target=""):
    print(f"{what:<68} {measured:>14}  {target}", flush=True)
