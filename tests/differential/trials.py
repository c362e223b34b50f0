"""One case, put to symgeo and to the judge."""

import time
import traceback
import warnings
from contextlib import contextmanager
from pathlib import Path

import symgeo as sg
from tests.differential.claim_judge import ClaimJudge
from tests.differential.formula_judge import FormulaJudge, Printed
from tests.differential.inequality_judge import InequalityJudge
from tests.differential.outcomes import Answer, Failure, Fault, Outcome
from tests.differential.potential_judge import HYPOTHESES, PotentialJudge
from tests.differential.random_claims import random_claim
from tests.differential.random_inequalities import random_inequality
from tests.differential.random_potentials import random_potential

DEFAULT_TIME_LIMIT = 5.0
JUDGING = "judging"
GENERATORS = {"claim": random_claim, "inequality": random_inequality, "potential": random_potential}


class _StoppedError(Exception):
    """A step was refused or crashed, and the outcome already says so."""


def import_symgeo():
    """symgeo imports its parts on first use, which must not count as the time of a step."""
    return sg.Geometry, sg.prove


def run_case(kind, seed, time_limit=DEFAULT_TIME_LIMIT, announce=lambda step, outcome: None):
    """Judge one case. `announce` hears of each step before it starts, in case it never ends."""
    case = GENERATORS[kind](seed)
    trial = _Trial(Outcome(kind, seed, str(case)), announce)
    with sg.time_limit(time_limit):
        try:
            announce(JUDGING, trial.outcome)
            getattr(trial, kind)(case)
        except _StoppedError:
            pass
        except Exception as error:
            trial.fail(Fault.JUDGE_ERROR, _described(error))
    return trial.outcome


class _Trial:
    def __init__(self, outcome, announce):
        self.outcome, self._announce = outcome, announce
        self._has_points = False

    def claim(self, claim):
        self._prove(claim, ClaimJudge(claim))

    def inequality(self, inequality):
        self._prove(inequality, InequalityJudge(inequality))

    def _prove(self, claim, judge):
        self.outcome.truth, self._has_points = judge.truth, judge.has_points
        with self._step("prove"):
            verdict = sg.prove(*claim.arguments, **claim.options)
        self._record(verdict.status, judge.failures(Answer.of(verdict)))

    def potential(self, potential):
        judge = PotentialJudge(potential)
        self.outcome.truth, self._has_points = judge.truth, judge.has_points
        with self._step("define"):
            geometry = sg.Geometry(potential.formula, **potential.options)
        with self._step("verify"):
            report = geometry.verify()
        answers = {name: Answer.of(verdict) for name, verdict in report.items()}
        self._record(answers["concavity"].status, judge.failures(answers))
        if any(answers[name].status == "refuted" for name in HYPOTHESES if name in answers):
            return
        with self._step("compile"):
            module = geometry.compile("numpy")
        formulas = FormulaJudge(judge)
        if formulas.length is None:
            return
        with self._step("derive"):
            printed = Printed.of(geometry if judge.is_explicit else geometry.at(formulas.length))
            has_closed_form = geometry.has_closed_form
        self.outcome.failures += formulas.text_failures(printed)
        with self._step("call the module"):
            self.outcome.failures += formulas.module_failures(module, has_closed_form)

    def fail(self, fault, detail):
        self.outcome.failures.append(Failure(fault, detail))

    def _record(self, status, failures):
        self.outcome.status = status
        self.outcome.failures += failures
        # The judge has confirmed a counterexample, which its own points may have missed.
        if status == "refuted" and not failures:
            self.outcome.truth = False

    @contextmanager
    def _step(self, name):
        """Time a call of symgeo, and record what it raises and warns of."""
        self._announce(name, self.outcome)
        start = time.perf_counter()
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                yield
            except sg.SymgeoError as error:
                self._refuse(name, error)
                raise _StoppedError from error
            except Exception as error:
                self.fail(Fault.CRASH, f"{name}: {_described(error)}")
                raise _StoppedError from error
            finally:
                self.outcome.seconds[name] = time.perf_counter() - start
                for warning in caught:
                    if warning.category.__name__ == "SoundnessWarning":
                        self.fail(Fault.DISAGREEMENT, f"{name}: {warning.message}")
                self._announce(JUDGING, self.outcome)

    def _refuse(self, step, error):
        self.outcome.refusal = f"{step}: {error}"
        if self.outcome.status == "unfinished":
            self.outcome.status = "refused"
        if "empty" in str(error) and self._has_points:
            self.fail(Fault.WRONG_REFUSAL, f"the domain has points, but: {error}")


def _described(error):
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}({error!s:.200}) at {Path(frame.filename).name}:{frame.lineno}"
