"""Cases run in processes that are reused, and killed if a step stalls."""

import multiprocessing
import time
from multiprocessing.connection import wait
from typing import NamedTuple

from tests.differential.outcomes import Failure, Fault, Outcome
from tests.differential.trials import JUDGING, import_symgeo, run_case

STALL_FACTOR = 6
# For starting a process and for the judge, neither of which the time limit governs.
PATIENCE_SECONDS = 120


class Progress(NamedTuple):
    """The step that a worker is starting, or None once its case is done."""

    step: str | None
    outcome: Outcome


def run_all(cases, jobs, time_limit):
    """Yield the outcome of each (kind, seed), in the order in which they finish."""
    pending = list(reversed(cases))
    workers = [_Worker(time_limit) for _ in range(min(jobs, len(cases)))]
    try:
        while pending or any(worker.progress for worker in workers):
            for worker in workers:
                if pending and not worker.progress:
                    worker.begin(*pending.pop())
            busy = [worker for worker in workers if worker.progress]
            soonest = min(worker.deadline for worker in busy)
            wait([worker.pipe for worker in busy], max(soonest - time.monotonic(), 0))
            yield from filter(None, (worker.poll() for worker in busy))
    finally:
        for worker in workers:
            worker.stop()


class _Worker:
    def __init__(self, time_limit):
        self._time_limit = time_limit
        self._process = self.pipe = self.progress = self.deadline = None

    def begin(self, kind, seed):
        if self._process is None:
            spawning = multiprocessing.get_context("spawn")
            self.pipe, theirs = spawning.Pipe()
            self._process = spawning.Process(target=_serve, args=(theirs, self._time_limit))
            self._process.start()
            theirs.close()
        self.pipe.send((kind, seed))
        self._record(Progress(JUDGING, Outcome(kind, seed, "...")))

    def poll(self):
        """The outcome of the case, if it has ended in any way."""
        try:
            while self.pipe.poll():
                step, outcome = progress = self.pipe.recv()
                if step is None:
                    self.progress = None
                    return outcome
                self._record(progress)
        except (EOFError, ConnectionError):
            return self._abandon(Fault.CRASH, "the process died")
        if time.monotonic() < self.deadline:
            return None
        fault = Fault.JUDGE_ERROR if self.progress.step == JUDGING else Fault.STALL
        return self._abandon(fault, f"no end after {self._allowance():g} s")

    def stop(self):
        if self._process is not None:
            self._process.kill()
            self._process.join()
            self.pipe.close()
        self._process = self.progress = None

    def _record(self, progress):
        self.progress = progress
        self.deadline = time.monotonic() + self._allowance()

    def _allowance(self):
        judging = self.progress.step == JUDGING
        return PATIENCE_SECONDS if judging else STALL_FACTOR * self._time_limit

    def _abandon(self, fault, reason):
        step, outcome = self.progress
        outcome.failures.append(Failure(fault, f"{step}: {reason}"))
        self.stop()
        return outcome


def _serve(pipe, time_limit):
    def announce(step, outcome):
        pipe.send(Progress(step, outcome))

    import_symgeo()
    while True:
        try:
            kind, seed = pipe.recv()
        except EOFError:
            return
        announce(None, run_case(kind, seed, time_limit, announce))
