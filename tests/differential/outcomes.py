"""What came of one case, and what symgeo answered, in types that hold nothing of sympy's."""

import enum
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple


class Fault(enum.StrEnum):
    WRONG_VERDICT = "wrong verdict"
    WRONG_FORMULA = "wrong formula"
    WRONG_REFUSAL = "wrong refusal"
    DISAGREEMENT = "disagreement"
    CRASH = "crash"
    STALL = "stall"
    JUDGE_ERROR = "error in the judge"


class Failure(NamedTuple):
    fault: Fault
    detail: str


class Answer(NamedTuple):
    """A verdict, whose counterexample is in fractions and keyed by name."""

    status: str
    counterexample: dict | None = None

    @classmethod
    def of(cls, verdict):
        point = verdict.counterexample
        return cls(verdict.status, point and {str(k): _exact(v) for k, v in point.items()})


@dataclass
class Outcome:
    """One case, as the judge and symgeo saw it.

    Attributes:
        truth: The judge's view of the claim, or of concavity. None if it found no point to judge.
        status: symgeo's verdict on the same, or "refused", or "unfinished".
        seconds: The time that each of symgeo's steps took.
    """

    kind: str
    seed: int
    call: str
    truth: bool | None = None
    status: str = "unfinished"
    refusal: str = ""
    failures: list[Failure] = field(default_factory=list)
    seconds: dict[str, float] = field(default_factory=dict)

    @property
    def is_undecided_truth(self):
        return bool(self.truth) and self.status == "undecided"

    def line(self, remark):
        """The case as Python, with a remark in its comment."""
        return f"{self.call}  # {self.kind} {self.seed}: {' '.join(remark.split())}"

    def failure_lines(self):
        return [self.line(f"{fault.upper()}: {detail}") for fault, detail in self.failures]


def _exact(value):
    if hasattr(value, "__len__"):
        return tuple(map(_exact, value))
    return Fraction(value) if isinstance(value, int) else Fraction(int(value.p), int(value.q))
