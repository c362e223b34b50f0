"""One standalone file, from a geometry's formulas and what some public functions reach.

It reads from the top: the formulas, the public functions, the rest of the runtime, and last the
record that ties them together. Definitions are copied as they are written, but that a public
function loses its first parameter: it has the file's own record in its place.
"""

from __future__ import annotations

import ast
import difflib
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from symgeo.codegen.functions import wrapped
from symgeo.codegen.reach import ALIASED, Reach
from symgeo.codegen.rendering import render
from symgeo.codegen.sources import Definition, LibraryImport, LinkError, ParsedModule, source_of
from symgeo.errors import InputError
from symgeo.runtime import api

_RECORD, _FIRST_PARAMETER = "FORMULAS", "formulas"
_MOST_LINES_UNDER_A_HEADING = 300
_BROKEN_SIGNATURE = re.compile(r"^(def \w+\()\n +(.*[^,])\n(\) -> .*)$", re.MULTILINE)
_BLANK_LINE_IN_CODE = re.compile(r"(?<=\n)\n(?= +[^ A-Z])")  # A paragraph of prose has a capital.
_PublicFunction = Callable[..., Any]


class _Section(NamedTuple):
    heading: str
    text: str


def requested(names: Iterable[str] | None) -> list[_PublicFunction]:
    """The public functions with these names, or all of them."""
    if names is None:
        return list(api.FUNCTIONS)
    names, known = (
        [names] if isinstance(names, str) else list(names),
        [f.__name__ for f in api.FUNCTIONS],
    )
    for name in names:
        if name not in known:
            close = difflib.get_close_matches(str(name), known, 1)
            advice = f"did you mean {close[0]}?" if close else f"it has {', '.join(known)}"
            raise InputError(f"a module has no function {name!r}; {advice}")
    if not names:
        raise InputError("name at least one function, or none at all to get every one")
    return [function for function in api.FUNCTIONS if function.__name__ in names]


def link(formulas_text: str, functions: Sequence[_PublicFunction]) -> str:
    """The text of the file."""
    generated = ParsedModule("the formulas", formulas_text)
    record = generated.resolve(_RECORD)
    if not isinstance(record, Definition):
        raise LinkError(f"the formulas define no {_RECORD}")
    reach = Reach(generated, [*map(_definition_of, functions), record])
    public = [d for d in map(_definition_of, api.FUNCTIONS) if d in reach.definitions]
    classes = [d for d in map(_definition_of, api.CLASSES) if d in reach.definitions]
    writer = _Writer(reach, public)
    formulas = [d for d in generated.definitions if not any(_needed_at_import(d))]
    library = [source for source in reach.sources if source is not generated]
    sections = [
        writer.section("The formulas. Points are columns, of shape (d, n).", formulas),
        writer.section("The public functions.", public),
        *_machinery([writer.section(s.docstring, s.definitions) for s in library]),
        writer.section("The formulas, as the functions above take them.", generated.definitions),
    ]
    names = sorted(definition.names[0] for definition in (*public, *classes))
    return render(
        "module.py.jinja",
        docstring=generated.docstring,
        imports=_import_lines(reach.libraries.values()),
        exported=wrapped((f'"{name}"' for name in names), "__all__ = [", "]", 0),
        sections=[section for section in sections if section.text],
    )


def _machinery(sections: list[_Section]) -> list[_Section]:
    """A few short definitions from each module read better close together, under one heading."""
    texts = [section.text for section in sections if section.text]
    if sum(text.count("\n") for text in texts) > _MOST_LINES_UNDER_A_HEADING:
        return sections
    compact = _BLANK_LINE_IN_CODE.sub("", "\n\n".join(texts))
    return [_Section("The machinery: checks, rounding, and blocks of rows.", compact)]


def _definition_of(member: Any) -> Definition:
    definition = source_of(member.__module__).resolve(member.__name__)
    if not isinstance(definition, Definition):
        raise LinkError(f"{member.__module__} does not define {member.__name__}")
    return definition


def _needed_at_import(definition: Definition) -> Iterator[Definition]:
    """What must be defined before a function or a constant: for its decorators and defaults."""
    node = definition.node
    parts: list[Any] = [node]
    if isinstance(node, ast.FunctionDef):
        parts = [*node.decorator_list, *node.args.defaults, *filter(None, node.args.kw_defaults)]
    for name in (n for part in parts for n in ast.walk(part) if isinstance(n, ast.Name)):
        target = definition.source.resolve(name.id)
        if isinstance(target, Definition) and target is not definition:
            yield target


class _Writer:
    """Writes each definition that is kept once, in the first section that asks for it."""

    def __init__(self, reach: Reach, public: list[Definition]) -> None:
        self._reach, self._public = reach, public
        self._unwritten = set(reach.definitions)

    def section(self, heading: str, definitions: Iterable[Definition]) -> _Section:
        """Constants stand together, and a blank line sets off each function and class."""
        text, follows_block = "", False
        for definition in (each for d in definitions for each in self._with_prerequisites(d)):
            is_block = isinstance(definition.node, ast.FunctionDef | ast.ClassDef)
            is_block &= ALIASED not in definition.names
            text += "\n" * (is_block or follows_block) + self._text(definition).strip("\n") + "\n"
            follows_block = is_block
        return _Section(heading, text.strip("\n"))

    def _with_prerequisites(self, definition: Definition) -> Iterator[Definition]:
        """Public functions come before the constants that are their defaults, which move up."""
        if definition in self._unwritten:
            self._unwritten.remove(definition)
            if definition in self._public:
                for constant in _needed_at_import(definition):
                    yield from self._with_prerequisites(constant)
            yield definition

    def _text(self, definition: Definition) -> str:
        if ALIASED in definition.names:
            return f"{ALIASED} = Any  # An instance of the class further down."
        source, node = definition.source, definition.node
        lines = {
            n: source.lines[n - 1].encode() for n in range(definition.first_line, _end(node) + 1)
        }
        for start, end, replacement in sorted(self._edits(definition), reverse=True):
            joined = lines[start[0]][: start[1]] + replacement.encode() + lines[end[0]][end[1] :]
            for number in range(start[0], end[0] + 1):
                del lines[number]
            lines[start[0]] = joined
        for part in self._reach.dropped(definition):
            for number in _lines_of(part, source):
                lines.pop(number, None)
        text = "\n".join(lines[number].decode() for number in sorted(lines))
        return _BROKEN_SIGNATURE.sub(_rejoined, text)

    def _edits(
        self, definition: Definition
    ) -> Iterator[tuple[tuple[int, int], tuple[int, int], str]]:
        """Take the first argument from public functions and from calls of them."""
        function, removed = definition.node, set()
        for call in ast.walk(function):
            if isinstance(call, ast.Call) and self._is_public(definition.source, call.func):
                removed.add(call.args[0])
                yield _start(call.args[0]), _start(call.args[1]), ""
        if isinstance(function, ast.FunctionDef) and definition in self._public:
            yield _start(function.args.args[0]), _start(function.args.args[1]), ""
            for name in ast.walk(function):
                if (
                    isinstance(name, ast.Name)
                    and name.id == _FIRST_PARAMETER
                    and name not in removed
                ):
                    yield _start(name), (name.lineno, name.end_col_offset or 0), _RECORD

    def _is_public(self, source: ParsedModule, callee: ast.expr) -> bool:
        if isinstance(callee, ast.IfExp):
            return self._is_public(source, callee.body)
        return isinstance(callee, ast.Name) and source.resolve(callee.id) in self._public


def _rejoined(signature: re.Match[str]) -> str:
    """A signature that has lost a parameter may now fit on one line."""
    line = "".join(signature.groups())
    return line if len(line) <= 100 else signature[0]


def _start(node: ast.expr | ast.arg) -> tuple[int, int]:
    return node.lineno, node.col_offset


def _end(node: Any) -> int:
    return node.end_lineno


def _lines_of(part: Any, source: ParsedModule) -> range:
    """Those of a member or a keyword argument, with its decorators and the blank line above."""
    first = min(node.lineno for node in (part, *getattr(part, "decorator_list", ())))
    is_set_off = isinstance(part, ast.FunctionDef) and not source.lines[first - 2].strip()
    return range(first - is_set_off, _end(part) + 1)


def _import_lines(imports: Iterable[LibraryImport]) -> str:
    """Standard modules first, each group in the order that isort gives."""
    modules = defaultdict(list)
    for module, item in imports:
        modules[module, bool(item)].append(item)
    groups: tuple[list[str], list[str]] = [], []
    for module, named in sorted(modules, key=lambda key: (key[1], key[0])):
        items = sorted(
            modules[module, named], key=lambda n: (not n.isupper(), n[:1].islower(), n.lower())
        )
        line = f"from {module} import {', '.join(items)}" if named else f"import {module}"
        if len(line) > 100:
            line = (
                "\n    ".join([f"from {module} import (", *(f"{item}," for item in items)]) + "\n)"
            )
        groups[module.split()[0].split(".")[0] not in sys.stdlib_module_names].append(line)
    return "\n\n".join("\n".join(group) for group in groups)
