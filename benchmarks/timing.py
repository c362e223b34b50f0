"""Clocks, and the rows of the table."""

import os
import subprocess
import sys
import tempfile
import time


def best(function, seconds=0.6):
    """The least time of several calls, after one that is not counted."""
    function()
    times = []
    while not times or (sum(times) < seconds and len(times) < 15):
        times.append(once(function)[0])
    return min(times)


def once(function):
    """The time of one call, and its result."""
    start = time.perf_counter()
    result = function()
    return time.perf_counter() - start, result


def process(*arguments):
    """The time and the output of a new Python process with an empty cache."""
    with tempfile.TemporaryDirectory() as folder:
        environment = {**os.environ, "SYMGEO_CACHE_DIR": folder}
        command = [sys.executable, *(word.replace("{folder}", folder) for word in arguments)]
        return once(lambda: subprocess.check_output(command, env=environment, text=True))


def heading(title, *columns):
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n|{':--|' * len(columns)}", flush=True)


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def shown(seconds):
    return f"{seconds:.2f} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


def compare(work, ours, theirs, target, *extra, excused=False):
    """One row: both times, their ratio, and whether it meets the target."""
    verdict = (
        "met" if theirs / ours >= target else "met by the copy rule" if excused else "**missed**"
    )
    row(
        work, shown(ours), shown(theirs), f"{theirs / ours:.1f}×", f"{target:g}×, {verdict}", *extra
    )


COLUMNS = ("Work", "symgeo", "Baseline", "Speed-up", "Target")
