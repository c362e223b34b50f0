"""The long mode. Each failure is printed at once, as a line that can be pasted into Python."""

import argparse
import os
import sys
import tempfile

from tests.differential.summary import passed, summary
from tests.differential.trials import DEFAULT_TIME_LIMIT
from tests.differential.workers import STALL_FACTOR, run_all

SLOW_SECONDS = 3


def main():
    options = _options()
    counts = {
        "claim": options.claims,
        "inequality": options.inequalities,
        "potential": options.potentials,
    }
    cases = [(kind, options.seed + i) for kind, count in counts.items() for i in range(count)]
    outcomes = []
    # A fresh cache, so that no module of an earlier run stands in for this one's.
    with tempfile.TemporaryDirectory() as cache:
        os.environ["SYMGEO_CACHE_DIR"] = cache
        for outcome in run_all(cases, options.jobs, options.time_limit):
            outcomes.append(outcome)
            remarks = map(outcome.line, _remarks(outcome)) if options.verbose else ()
            for line in (*outcome.failure_lines(), *remarks):
                print(line, flush=True)
    print(summary(outcomes))
    return 0 if passed(outcomes) else 1


def _options():
    parser = argparse.ArgumentParser(prog="python -m tests.differential", description=__doc__)
    parser.add_argument("--claims", type=int, default=0, help="how many claims")
    parser.add_argument("--inequalities", type=int, default=0, help="how many inequalities")
    parser.add_argument("--potentials", type=int, default=0, help="how many potentials")
    parser.add_argument("--seed", type=int, default=0, help="of the first case; the rest count up")
    parser.add_argument("--jobs", type=int, default=1, help="how many worker processes")
    parser.add_argument(
        "--time-limit",
        type=float,
        default=DEFAULT_TIME_LIMIT,
        help=f"symgeo's, in seconds; a step that takes {STALL_FACTOR} times as long is a stall",
    )
    parser.add_argument(
        "--verbose", action="store_true", help="also list undecided, refused and slow cases"
    )
    options = parser.parse_args()
    if max(options.claims, options.inequalities, options.potentials) <= 0:
        parser.error("give a number of --claims, --inequalities or --potentials")
    if options.jobs < 1 or not options.time_limit > 0:
        parser.error("--jobs and --time-limit must be positive")
    return options


def _remarks(outcome):
    if outcome.is_undecided_truth:
        yield "undecided, though true"
    if outcome.refusal:
        yield f"refusal in {outcome.refusal}"
    if sum(outcome.seconds.values()) > SLOW_SECONDS:
        yield "slow: " + ", ".join(f"{step} {s:.1f} s" for step, s in outcome.seconds.items())


if __name__ == "__main__":
    sys.exit(main())
