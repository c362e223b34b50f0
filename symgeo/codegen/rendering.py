"""Filling in the Jinja templates."""

from __future__ import annotations

import json
import textwrap
from functools import cache
from typing import Any

import jinja2

from symgeo.codegen.functions import wrapped
from symgeo.codegen.statements import Statement
from symgeo.codegen.targets import TEMPLATES

_LINE_LENGTH = 100
_STRING_PIECE = 70  # This leaves room for what stands beside it.


def render(template: str, **values: Any) -> str:
    """Fill in one of the Jinja templates."""
    return _environment().get_template(template).render(**values)


def _literal(value: Any, indent: int = 0) -> str:
    """A Python literal that fits the line length."""
    margin = " " * (indent + 4)
    if isinstance(value, str):
        starts = range(0, len(value), _STRING_PIECE)
        pieces = [json.dumps(value[i : i + _STRING_PIECE], ensure_ascii=False) for i in starts]
        return (
            pieces[0]
            if len(pieces) == 1
            else "(\n" + "".join(f"{margin}{p}\n" for p in pieces) + margin[4:] + ")"
        )
    if not isinstance(value, dict | list | tuple):
        return repr(value)
    if isinstance(value, dict):
        items = [f"{_literal(k)}: {_literal(v, indent + 4)}" for k, v in value.items()]
    else:
        items = [_literal(item, indent + 4) for item in value]
    opening, closing = {dict: ("{", "}"), list: ("[", "]"), tuple: ("(", ")")}[type(value)]
    if len(line := ", ".join(items)) < 50 and "\n" not in line:
        return opening + line + closing
    return opening + "\n" + "".join(f"{margin}{item},\n" for item in items) + margin[4:] + closing


def _formula(text: str) -> str:
    """An expression that follows `return`, in brackets if it needs several lines."""
    lines = textwrap.wrap(text, 88, break_long_words=False, break_on_hyphens=False)
    return text if len(lines) == 1 else "\n        ".join(["(", *lines]) + "\n    )"


def _assignment(statement: Statement, margin: int) -> str:
    """The lines of a statement that will stand this far in. Its comment is beside it, or above."""
    line, room = f"{statement.target} = {statement.value.code}", _LINE_LENGTH - margin
    if len(line) > room:
        line = f"{statement.target} = (\n    {statement.value.code}\n)"
    if not statement.comment:
        return line
    beside = f"{line}  # {statement.comment}"
    return beside if len(beside) <= room else f"# {statement.comment}\n{line}"


def _heading(text: str) -> str:
    """A docstring as a comment, with a rule after its first line."""
    first, *rest = (
        line
        for paragraph in text.split("\n\n")
        for line in (*textwrap.wrap(paragraph, _LINE_LENGTH - 2, break_on_hyphens=False), "")
    )
    ruled = f"{first} ".ljust(_LINE_LENGTH - 2, "-")
    return "\n".join(f"# {line}".rstrip() for line in (ruled, *rest[:-1]))


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["literal"] = _literal
    environment.filters["formula"] = _formula
    environment.filters.update(assignment=_assignment, heading=_heading)
    environment.globals["wrapped"] = wrapped
    return environment
