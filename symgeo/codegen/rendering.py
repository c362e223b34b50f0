"""Filling in the Jinja templates."""

from __future__ import annotations

import json
import textwrap
from functools import cache
from typing import Any

import jinja2

from symgeo.codegen.fragments import TEMPLATES
from symgeo.codegen.functions import wrapped


def render(template: str, **values: Any) -> str:
    """Fill in one of the Jinja templates."""
    return _environment().get_template(template).render(**values)


def _literal(value: Any, indent: int = 0) -> str:
    """A Python literal that fits the line length."""
    margin = " " * (indent + 4)
    if isinstance(value, str):
        pieces = [
            json.dumps(value[i : i + 40], ensure_ascii=False) for i in range(0, len(value), 40)
        ]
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
    environment.globals["wrapped"] = wrapped
    return environment
