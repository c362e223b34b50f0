"""Joining fragments of plain Python into one file that holds only what it uses."""

from __future__ import annotations

import ast
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple


class _Definition(NamedTuple):
    """A top-level statement, with the comments above it."""

    text: str
    defines: frozenset[str]
    uses: frozenset[str]
    is_block: bool


def public_names(fragments: Iterable[str]) -> list[str]:
    """The functions and classes whose names do not start with an underscore, sorted."""
    names = (re.findall(r"^(?:def|class) ([A-Za-z]\w*)", text, re.MULTILINE) for text in fragments)
    return sorted(name for found in names for name in found)


def stitch(fragments: Iterable[str], roots: Iterable[str]) -> tuple[str, str]:
    """Return the import lines and the body that the names in `roots` need.

    A fragment's docstring becomes the comment that heads its section. Relative imports are there
    for linters, and are dropped. A definition under `@_on_lanes(f)` is kept whenever `f` is.
    """
    imports: dict[str, tuple[str, str]] = {}
    sections = [_split(fragment, imports) for fragment in fragments]
    providers = defaultdict(list)
    for _, definitions in sections:
        for definition in definitions:
            for name in definition.defines or [""]:
                providers[name].append(definition)
    needed: set[str] = set()
    pending = ["", *roots]
    while pending:
        if (name := pending.pop()) not in needed:
            needed.add(name)
            pending += [used for definition in providers[name] for used in definition.uses]
    parts = []
    for heading, definitions in sections:
        kept = [d for d in definitions if not d.defines or d.defines & needed]
        if kept:
            parts.append(
                heading + "\n\n" + "\n" * kept[0].is_block + "".join(_spaced(kept)).strip()
            )
    return _import_lines(imports[name] for name in imports.keys() & needed), "\n\n\n".join(parts)


def _split(fragment: str, imports: dict[str, tuple[str, str]]) -> tuple[str, list[_Definition]]:
    tree, lines = ast.parse(fragment), fragment.splitlines()
    heading = ["-" * 98, *(ast.get_docstring(tree) or "").splitlines()]
    definitions = []
    start = tree.body[0].end_lineno or 0
    for node in tree.body[1:]:
        text, start = "\n".join(lines[start : node.end_lineno]), node.end_lineno or 0
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names if not getattr(node, "level", 0) else ():
                item = ast.unparse(alias)
                source = (
                    (node.module or "", item) if isinstance(node, ast.ImportFrom) else (item, "")
                )
                imports[alias.asname or alias.name] = source
        else:
            names = [name for name in ast.walk(node) if isinstance(name, ast.Name)]
            uses = frozenset(name.id for name in names if isinstance(name.ctx, ast.Load))
            is_block = isinstance(node, ast.FunctionDef | ast.ClassDef)
            definitions.append(_Definition(text, frozenset(_defined(node)), uses, is_block))
    return "\n".join(f"# {line}".rstrip() for line in heading), definitions


def _defined(node: ast.stmt) -> Iterator[str]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        yield node.name
        for decorator in node.decorator_list:
            if ast.unparse(decorator).startswith("_on_lanes(") and isinstance(decorator, ast.Call):
                yield ast.unparse(decorator.args[0])
    elif isinstance(node, ast.Assign | ast.AnnAssign):
        names = (name for name in ast.walk(node) if isinstance(name, ast.Name))
        yield from (name.id for name in names if isinstance(name.ctx, ast.Store))


def _spaced(definitions: list[_Definition]) -> Iterator[str]:
    after_block = False
    for definition in definitions:
        blank = 2 if definition.is_block or after_block else definition.text.startswith("\n")
        yield "\n" * (1 + blank) + definition.text.strip("\n")
        after_block = definition.is_block


def _import_lines(imports: Iterable[tuple[str, str]]) -> str:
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
