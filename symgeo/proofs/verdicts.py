"""Verdicts, and how they read in a terminal, a notebook and LaTeX."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import sympy as sp

from symgeo.symbolic.algebra.stand_ins import reveal
from symgeo.symbolic.printing.notation import latex, text
from symgeo.symbolic.printing.prose import latex_prose

Decision = Literal["proved", "refuted", "undecided"]
Support = Literal["computed", "standard argument", "evidence", "note"]


class Prose(str):
    """A sentence with formulas in it. As a string it is the plain text.

    The template is always ours. Whatever comes from a user is in the formulas.
    """

    template: str
    formulas: tuple[Any, ...]

    def __new__(cls, template: str, *formulas: Any) -> Self:
        prose = super().__new__(cls, template.format(*map(_plain, formulas)))
        prose.template, prose.formulas = template, formulas
        return prose

    def __getnewargs__(self) -> tuple[Any, ...]:
        return (self.template, *self.formulas)

    def markdown(self) -> str:
        """The sentence with its formulas between dollars."""
        return self._typeset(lambda words: re.sub(r"([*_\[\]<>])", r"\\\1", words))

    def latex(self) -> str:
        """The sentence for a LaTeX document."""
        return self._typeset(latex_prose)

    def _typeset(self, escape: Callable[[str], str]) -> str:
        first, *rest = map(escape, self.template.split("{}"))
        return first + "".join(f"${_math(f)}${words}" for f, words in zip(self.formulas, rest))


class Step(Prose):
    """One step of a proof, and what kind of support it has."""

    kind: Support = "note"

    @classmethod
    def of(cls, kind: Support, template: str, *formulas: Any) -> Step:
        """Make a step, which opens with its kind."""
        step = cls(f"{kind.capitalize()}: {template}", *formulas)
        step.kind = kind
        return step

    @property
    def sentence(self) -> str:
        """The template without its opening."""
        return self.template.partition(": ")[2]


def computed(template: str, *formulas: Any) -> Step:
    """A step that was checked in exact arithmetic."""
    return Step.of("computed", template, *formulas)


def argued(template: str, *formulas: Any) -> Step:
    """A step that is a standard argument, and not a computation."""
    return Step.of("standard argument", template, *formulas)


def observed(template: str, *formulas: Any) -> Step:
    """Something seen numerically, which proves nothing."""
    return Step.of("evidence", template, *formulas)


def noted(template: str, *formulas: Any) -> Step:
    """A remark."""
    return Step.of("note", template, *formulas)


def _plain(formula: Any) -> str:
    if isinstance(formula, Mapping):
        return ", ".join(f"{text(key)} = {text(value)}" for key, value in formula.items())
    return ", ".join(map(text, formula)) if isinstance(formula, list) else text(formula)


def _math(formula: Any) -> str:
    if isinstance(formula, Mapping):
        return r",\ ".join(f"{latex(key)} = {latex(value)}" for key, value in formula.items())
    return r",\ ".join(map(latex, formula)) if isinstance(formula, list) else latex(formula)


@dataclass(frozen=True, repr=False)
class Verdict:
    """The outcome for one statement. It is true in a condition only if proved.

    Attributes:
        status: "proved" after an exact computation, "refuted" with a confirmed point, or
            "undecided".
        statement: What was claimed.
        steps: What was computed, and what was argued.
        counterexample: For a refutation, the exact value of each symbol.
        hypotheses: What the statement assumes, each with its own status.
        rests_on: The names of those hypotheses that are not proved. If there are any, the
            statement is undecided, even where its steps derive it from them.
    """

    status: Decision
    statement: Prose
    steps: tuple[Step, ...] = ()
    counterexample: dict[sp.Expr, Any] | None = None
    hypotheses: tuple[Prose, ...] = ()
    rests_on: tuple[str, ...] = ()
    name: str = field(default="claim", compare=False)

    def __bool__(self) -> bool:
        return self.status == "proved"

    @property
    def summary(self) -> str:
        """The status, with the open hypotheses that it is due to."""
        return self.status + f" (rests on {', '.join(self.rests_on)})" * bool(self.rests_on)

    def assuming(self, hypotheses: Sequence[Verdict]) -> Verdict:
        """This verdict as one that needs some hypotheses, and is proved only if they all are."""
        assumed = tuple(Prose(f"{h.name} ({h.status})") for h in hypotheses)
        unproved = tuple(h.name for h in hypotheses if not h)
        if self.status == "refuted" or not unproved:
            return replace(self, hypotheses=assumed)
        return replace(self, status="undecided", hypotheses=assumed, rests_on=unproved)

    def revealed(self, constants: Mapping[sp.Symbol, Any]) -> Verdict:
        """Show the numbers that symbols stood in for."""

        def show(formula: Any) -> Any:
            if isinstance(formula, list):
                return list(map(show, formula))
            return reveal(formula, constants) if isinstance(formula, sp.Expr) else formula

        if not constants:
            return self
        statement = Prose(self.statement.template, *map(show, self.statement.formulas))
        steps = (Step.of(s.kind, s.sentence, *map(show, s.formulas)) for s in self.steps)
        return replace(self, statement=statement, steps=tuple(steps))

    def __repr__(self) -> str:
        lines = [f"{self.name}: {self.summary}", f"  {self.statement}"]
        lines += [f"  {line}" for line in self._context()]
        return "\n".join([*lines, *(f"  {n}. {step}" for n, step in enumerate(self.steps, 1))])

    def _repr_markdown_(self) -> str:
        head = f"**`{self.name}`: {Prose(self.summary).markdown()}.** {self.statement.markdown()}"
        steps = "\n".join(f"{n}. {step.markdown()}" for n, step in enumerate(self.steps, 1))
        return "\n\n".join([head, *(line.markdown() for line in self._context()), steps])

    def latex(self) -> str:
        """The verdict as paragraphs of a LaTeX document."""
        title = latex_prose(f"{self.name}: {self.summary}")
        head = rf"\paragraph{{{title}.}} {self.statement.latex()}"
        items = "".join(f"\\item {step.latex()}\n" for step in self.steps)
        proof = [f"\\begin{{enumerate}}\n{items}\\end{{enumerate}}"] * bool(items)
        return "\n\n".join([head, *(line.latex() for line in self._context()), *proof])

    _repr_latex_ = latex

    def as_dict(self) -> dict[str, Any]:
        """The verdict in types that JSON has."""
        point = self.counterexample
        return {
            "status": self.status,
            "rests_on": list(self.rests_on),
            "statement": str(self.statement),
            "hypotheses": list(map(str, self.hypotheses)),
            "steps": list(map(str, self.steps)),
            "counterexample": point and {text(key): text(value) for key, value in point.items()},
        }

    def _context(self) -> list[Prose]:
        lines = [Prose(f"Assuming {h.template}.", *h.formulas) for h in self.hypotheses]
        return lines + [Prose("Counterexample: {}.", self.counterexample)] * bool(
            self.counterexample
        )


class Report(Mapping[str, Verdict]):
    """Verdicts by name."""

    def __init__(self, verdicts: Mapping[str, Verdict]) -> None:
        self._verdicts = dict(verdicts)

    def __getitem__(self, name: str) -> Verdict:
        return self._verdicts[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._verdicts)

    def __len__(self) -> int:
        return len(self._verdicts)

    def __bool__(self) -> bool:
        return self.ok

    @property
    def ok(self) -> bool:
        """Whether everything was proved, with all that it assumes."""
        return all(self.values())

    def __repr__(self) -> str:
        return "\n\n".join(map(repr, self.values()))

    def _repr_markdown_(self) -> str:
        if len(self) == 1:
            return next(iter(self.values()))._repr_markdown_()
        rows = (
            f"| `{n}` | {Prose(v.summary).markdown()} | {v.statement.markdown()} |"
            for n, v in self.items()
        )
        failures = (
            verdict._repr_markdown_() for verdict in self.values() if verdict.status == "refuted"
        )
        return "\n\n".join(
            ["\n".join(["| | Verdict | Statement |", "|:--|:--|:--|", *rows]), *failures]
        )

    def latex(self) -> str:
        """The verdicts as paragraphs of a LaTeX document."""
        return "\n\n".join(verdict.latex() for verdict in self.values())

    _repr_latex_ = latex
