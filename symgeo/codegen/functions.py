"""A kernel as the text of a function: on whole arrays, or in loops over the coordinates."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from typing import NamedTuple

import sympy as sp

from symgeo.codegen.kernels import Kernel, Output
from symgeo.codegen.lowering import Lowering
from symgeo.codegen.naming import Meaning
from symgeo.codegen.nodes import Peak
from symgeo.codegen.statements import Program, Statement, Value
from symgeo.codegen.targets import RUNTIME_NAMES, Dialect
from symgeo.symbolic.algebra.traversal import contains
from symgeo.symbolic.algebra.vectors import LENGTH, Entry, Reduction, Total, varies

# The variables of the templates, and the modules that they name.
_NAMES_IN_TEMPLATES = (
    "parameters",
    "space",
    "work",
    "count",
    "size",
    "start",
    "row",
    "i",
    "np",
    "jnp",
)
_RETURN_WIDTH = 80


class Parameter(NamedTuple):
    """A parameter that a function uses."""

    place: int
    name: str
    is_vector: bool


@dataclass
class Loop:
    """One pass over the coordinates, and the scalars that are computed before it."""

    before: list[Statement] = field(default_factory=list)
    loads: list[tuple[str, str, int]] = field(default_factory=list)  # target, array, row
    body: list[Statement] = field(default_factory=list)
    stores: list[tuple[str, int, str]] = field(default_factory=list)  # array, row, value


class Function:
    """What the templates need to write one kernel in one dialect.

    Attributes:
        inputs: For each input, the names of its entries; one name if it has any length.
        results: For each output, the name or number of each of its items' entries.
        constant_outputs: Those that do not vary as much as their shape does, and must be broadcast.
    """

    def __init__(
        self,
        kernel: Kernel,
        parameters: Mapping[sp.Symbol, str],
        constants: Mapping[sp.Symbol, sp.Expr],
        dialect: Dialect,
    ) -> None:
        self.kernel = kernel
        self.any_length = isinstance(next(iter(kernel.inputs.values()))[0], Entry)
        # On arrays a vector of any length is handled whole, and in a loop one entry at a time.
        suffix = "" if dialect.reductions else "_i"
        self.inputs = {
            name: [name + suffix]
            if self.any_length
            else [f"{name}_{i + 1}" for i in range(len(vector))]
            for name, vector in kernel.inputs.items()
        }
        variables = {
            s: Value.variable(name, name) for s, name in {LENGTH: "d", **parameters}.items()
        }
        for name, vector in kernel.inputs.items():
            for symbol, entry in zip(vector, self.inputs[name]):
                variables[symbol] = Value.variable(entry, name if self.any_length else entry)

        self._exprs = [x for output in kernel.outputs for item in output.values for x in item]
        lower = Lowering(self._exprs, constants)
        meanings = {lower(expr): meaning for expr, meaning in kernel.meanings.items()}
        for output in kernel.outputs:
            for expr in chain.from_iterable(output.values):
                meanings.setdefault(lower(expr), Meaning(output.name))
        reserved = [*_NAMES_IN_TEMPLATES, *RUNTIME_NAMES, *kernel.inputs]
        program = Program(map(lower, self._exprs), variables, meanings, dialect, reserved)
        self.results = {
            output.name: [[program.named(lower(x)) for x in item] for item in output.values]
            for output in kernel.outputs
        }
        self.statements = program.statements
        self.constant_outputs = {
            o.name for o in kernel.outputs if kernel.is_for_rows and not self._fills_its_shape(o)
        }

        self._vectors = {
            value.code for symbol, value in variables.items() if isinstance(symbol, Entry)
        }
        self._vectors |= {s.target for s in self.statements if s.varies}
        values = [value for items in self.results.values() for item in items for value in item]
        self.used = frozenset().union(
            *(v.uses for v in (*values, *(s.value for s in self.statements)))
        )
        self.parameters = [
            Parameter(place, name, varies(symbol))
            for place, (symbol, name) in enumerate(parameters.items())
            if name in self.used
        ]
        self.slots: dict[str, int] = {}
        self.loops = [] if dialect.reductions else self._schedule()

    def _fills_its_shape(self, output: Output) -> bool:
        inputs, is_vector = (
            set(chain.from_iterable(self.kernel.inputs.values())),
            output.kind == "vector",
        )

        @cache
        def depends(expr: sp.Expr) -> bool:
            is_reduced = is_vector and isinstance(expr, Reduction)
            return expr in inputs or (not is_reduced and any(map(depends, expr.args)))

        return depends(output.values[0][0])

    @property
    def returned_at_once(self) -> Statement | None:
        """The last statement, if its value is one plain result that fits in the `return`."""
        codes = [value.code for items in self.results.values() for item in items for value in item]
        is_plain = all(o.kind in ("scalar", "test") for o in self.kernel.outputs[-1:])
        if (
            not self.statements
            or not is_plain
            or self.kernel.outputs[-1].name in self.constant_outputs
        ):
            return None
        last = self.statements[-1]
        fits = len(last.value.code) + len(", ".join(codes[:-1])) <= _RETURN_WIDTH
        is_only_there = codes[-1] == last.target and codes.count(last.target) == 1
        return last if fits and is_only_there and not last.comment else None

    @property
    def entrywise(self) -> bool:
        """Whether no entry depends on another, so that the layout in memory does not matter."""
        return self.any_length and not any(contains(x, Total, Peak) for x in self._exprs)

    @property
    def tiles(self) -> list[str]:
        """The arrays that are transposed to or from lanes."""
        return [*self.inputs, *(o.name for o in self.kernel.outputs if o.kind == "vector")]

    def _schedule(self) -> list[Loop]:
        """Run each statement in the first pass in which all that it uses is complete."""
        level: dict[str, int] = {}

        def first_pass(value: Value) -> int:
            return max((level.get(name, 0) for name in value.uses), default=0)

        wanted: list[tuple[int, Value, Statement | tuple[str, int]]] = []
        for statement in self.statements:
            level[statement.target] = first_pass(statement.value) + bool(statement.reduction)
            if statement.reduction:
                wanted.append((first_pass(statement.value), statement.value, statement))
        for output in self.kernel.outputs:
            if self.any_length and output.kind in ("vector", "vectors"):
                for row, (value,) in enumerate(self.results[output.name]):
                    wanted.append((first_pass(value), value, (output.name, row)))
        loops = [Loop() for _ in range(1 + max([0, *level.values()]))]
        for statement in self.statements:
            if not (statement.varies or statement.reduction):
                loops[level[statement.target]].before.append(statement)
        computed: dict[str, Loop] = {}
        for index, loop in enumerate(loops):
            here = [(value, sink) for when, value, sink in wanted if when == index]
            self._fill(loop, (value for value, _ in here), computed)
            loop.body += [sink for _, sink in here if isinstance(sink, Statement)]
            loop.stores += [(*sink, value.code) for value, sink in here if isinstance(sink, tuple)]
        return loops

    def _fill(self, loop: Loop, values: Iterable[Value], computed: dict[str, Loop]) -> None:
        """Compute the entries that a pass needs, or load them if an earlier pass paid for them."""
        needed = {name for value in values for name in value.uses} & self._vectors
        for statement in reversed(self.statements):
            target = statement.target
            if target not in needed:
                continue
            if target in computed and statement.value.is_costly:
                if target not in self.slots:
                    self.slots[target] = len(self.slots)
                    computed[target].stores.append(("scratch", self.slots[target], target))
                loop.loads.insert(0, (target, "scratch", self.slots[target]))
            else:
                computed.setdefault(target, loop)
                loop.body.insert(0, statement)
                needed |= statement.value.uses & self._vectors
        sources = [(names[0], name, 0) for name, names in self.inputs.items()]
        sources += [(name, "parameters", place) for place, name, _ in self.parameters]
        loop.loads[:0] = [source for source in sources if source[0] in needed]


def wrapped(items: Iterable[str], opening: str, closing: str, indent: int = 4) -> str:
    """A comma-separated list in brackets, over several lines if one is too short."""
    joined = ", ".join(items)
    if indent + len(opening + joined + closing) <= 100:
        return opening + joined + closing
    margin = " " * (indent + 4)
    lines = textwrap.fill(
        f"{joined},", 100, initial_indent=margin, subsequent_indent=margin, break_on_hyphens=False
    )
    return f"{opening}\n{lines}\n{' ' * indent}{closing}"
