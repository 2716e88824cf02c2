"""Timing calls and whole processes, for the benchmarks."""

import subprocess
import sys
import time

WHYREC = [sys.executable, "-m", "whyrec"]
# A child's peak memory starts at its parent's, so a small process starts and measures each one.
MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20)
"""


def process(*command, repeats=1):
    """The least seconds, and the peak memory in GB, of a whole process."""
    measured = [sys.executable, "-c", MEASURE, *map(str, command)]
    return min(tuple(map(float, subprocess.check_output(measured).split())) for _ in range(repeats))


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def show(name, took, memory=None, note=""):
    print(
        f"{name:58}{took:9.4g} s" + (f"{memory:6.2f} GB" if memory else " " * 9), note, flush=True
    )
