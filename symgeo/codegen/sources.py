"""Python modules as the linker sees them: their statements, and what each name refers to."""

from __future__ import annotations

import ast
import builtins
import importlib.util
import symtable
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple


class LinkError(Exception):
    """The runtime or a template is not fit to be copied into one file. That is a fault of ours."""


class LibraryImport(NamedTuple):
    """`import module`, or `from module import item`. Either may end in `as name`."""

    module: str
    item: str


class _OwnImport(NamedTuple):
    module: str
    name: str


@dataclass(frozen=True, eq=False)
class Definition:
    """A top-level statement. Its text begins at `first_line`, with the comments above it."""

    source: ParsedModule
    node: ast.stmt
    first_line: int
    names: tuple[str, ...]


class ParsedModule:
    """One module of symgeo, or one that was generated."""

    def __init__(self, name: str, text: str) -> None:
        tree = ast.parse(text)
        self.name, self.lines, self.docstring = (
            name,
            text.split("\n"),
            ast.get_docstring(tree) or "",
        )
        self.definitions: list[Definition] = []
        self.imported: list[str] = []
        self._scope: dict[str, Definition | LibraryImport | _OwnImport] = {}
        for before, node in zip(tree.body, tree.body[1:]):
            if isinstance(node, ast.Import | ast.ImportFrom):
                self._read_import(node)
            else:
                definition = Definition(self, node, (before.end_lineno or 0) + 1, _defined(node))
                self.definitions.append(definition)
                self._scope |= dict.fromkeys(definition.names, definition)
        self.builtins_used = set(_global_names(symtable.symtable(text, name, "exec"))) - set(
            self._scope
        )
        if unknown := sorted(self.builtins_used - set(dir(builtins))):
            raise LinkError(
                f"{name} uses {', '.join(unknown)}, which it neither defines nor imports"
            )

    def resolve(self, name: str) -> Definition | LibraryImport | None:
        """What a top-level name refers to. It is None for a builtin, or a local variable."""
        found = self._scope.get(name)
        if not isinstance(found, _OwnImport):
            return found
        if (target := source_of(found.module).resolve(found.name)) is None:
            raise LinkError(f"{self.name} imports {name}, which {found.module} does not have")
        return target

    def _read_import(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias in node.names:
            name = alias.asname or alias.name
            if isinstance(node, ast.Import):
                self._scope[name] = LibraryImport(ast.unparse(alias), "")
            elif (module := node.module or "").partition(".")[0] != "symgeo":
                self._scope[name] = LibraryImport(module, ast.unparse(alias))
            elif alias.asname:
                raise LinkError(f"{self.name} renames {alias.name}, which one file cannot do")
            elif _is_package(module) and importlib.util.find_spec(f"{module}.{name}"):
                self.imported.append(f"{module}.{name}")  # It is there for its side effects.
            else:
                self.imported.append(module)
                self._scope[name] = _OwnImport(module, name)


@cache
def source_of(module: str) -> ParsedModule:
    """A module of symgeo, read but not imported."""
    return ParsedModule(module, _file_of(module).read_text(encoding="utf-8"))


def _file_of(module: str) -> Path:
    spec = importlib.util.find_spec(module)
    if spec is None or spec.origin is None:
        raise LinkError(f"there is no module {module}")
    return Path(spec.origin)


def _is_package(module: str) -> bool:
    return _file_of(module).stem == "__init__"


def _defined(node: ast.stmt) -> tuple[str, ...]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return (node.name,)
    if isinstance(node, ast.Assign | ast.AnnAssign):
        target = node.targets[0] if isinstance(node, ast.Assign) else node.target
        return tuple(name.id for name in ast.walk(target) if isinstance(name, ast.Name))
    return ()


def _global_names(table: symtable.SymbolTable) -> Iterator[str]:
    yield from (s.get_name() for s in table.get_symbols() if s.is_global() and s.is_referenced())
    for child in table.get_children():
        yield from _global_names(child)
