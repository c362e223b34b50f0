"""Which definitions some functions reach, following the imports that the modules really have."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator

from symgeo.codegen.sources import Definition, LibraryImport, LinkError, ParsedModule, source_of

# Only the runtime calls these, and always by attribute. So a method or a field of one is needed
# just if some code that is kept has an attribute of that name.
_TRIMMED_CLASSES = frozenset(
    {"Formulas", "Kernels", "Side", "ImplicitSide", "NumpyBackend", "NumbaBackend", "JaxBackend"}
)
# A file has one back end, whose class says as much as this protocol would. An alias stands in.
ALIASED = "Backend"


class Reach:
    """What is kept.

    Attributes:
        sources: All the modules that Python would run, each after those that it imports.
        definitions: Their statements that are needed.
        libraries: The imports that those need, by the name that each binds.
    """

    def __init__(self, generated: ParsedModule, roots: Iterable[Definition]) -> None:
        roots = list(roots)
        self.sources: dict[ParsedModule, None] = {}
        for source in (generated, *(root.source for root in roots)):
            self._load(source)
        self.definitions: set[Definition] = set()
        self.libraries: dict[str, LibraryImport] = {}
        self._attributes: set[str] = set()
        self._waiting: dict[str, list[tuple[ParsedModule, ast.AST]]] = defaultdict(list)
        self._registrations: dict[Definition, list[Definition]] = defaultdict(list)
        for definition in (d for source in self.sources for d in source.definitions):
            if subject := _registered(definition):
                self._registrations[subject].append(definition)
            elif not definition.names:
                roots.append(definition)
        self._pending: list[tuple[ParsedModule, ast.AST]] = []
        for root in roots:
            self._keep(root)
        while self._pending:
            self._visit(*self._pending.pop())
        self._require_distinct_names()

    def dropped(self, definition: Definition) -> Iterator[ast.AST]:
        """The members and keyword arguments of a definition that nothing needs."""
        for node in ast.walk(definition.node):
            yield from (
                part for part, name in _optional_parts(node).items() if name not in self._attributes
            )

    def _load(self, source: ParsedModule) -> None:
        if source not in self.sources:
            for module in source.imported:
                self._load(source_of(module))
            self.sources[source] = None

    def _keep(self, definition: Definition) -> None:
        if definition not in self.definitions:
            self.definitions.add(definition)
            if ALIASED not in definition.names:
                self._pending.append((definition.source, definition.node))
            for registration in self._registrations[definition]:
                self._keep(registration)

    def _visit(self, source: ParsedModule, node: ast.AST) -> None:
        if isinstance(node, ast.Name):
            target = source.resolve(node.id)
            if isinstance(target, Definition):
                self._keep(target)
            elif target and self.libraries.setdefault(node.id, target) != target:
                raise LinkError(f"{node.id} is imported from two libraries")
        elif isinstance(node, ast.Attribute):
            self._attributes.add(node.attr)
            self._pending += self._waiting.pop(node.attr, [])
        optional = _optional_parts(node)
        for child in ast.iter_child_nodes(node):
            is_needed = child not in optional or optional[child] in self._attributes
            (self._pending if is_needed else self._waiting[optional[child]]).append((source, child))

    def _require_distinct_names(self) -> None:
        homes = dict.fromkeys(self.libraries, "a library")
        homes |= {name: "Python" for source in self.sources for name in source.builtins_used}
        for definition in self.definitions:
            for name in definition.names:
                if homes.setdefault(name, definition.source.name) != definition.source.name:
                    raise LinkError(
                        f"both {homes[name]} and {definition.source.name} define {name}"
                    )


def _optional_parts(node: ast.AST) -> dict[ast.AST, str]:
    """The members of a trimmed class, or the keywords of a call of one, with their names."""
    if isinstance(node, ast.Call) and getattr(node.func, "id", None) in _TRIMMED_CLASSES:
        return {keyword: keyword.arg for keyword in node.keywords if keyword.arg}
    if not (isinstance(node, ast.ClassDef) and node.name in _TRIMMED_CLASSES):
        return {}
    parts: dict[ast.AST, str] = {}
    for member in node.body:
        if isinstance(member, ast.FunctionDef) and not member.name.startswith("__"):
            parts[member] = member.name
        elif isinstance(member, ast.AnnAssign) and isinstance(member.target, ast.Name):
            parts[member] = member.target.id
    return parts


def _registered(definition: Definition) -> Definition | None:
    """The f of a statement `register(f)` or a decorator `@register(f)`, needed just when f is."""
    node = definition.node
    calls = [node.value] if isinstance(node, ast.Expr) else getattr(node, "decorator_list", [])
    for call in calls:
        if isinstance(call, ast.Call) and call.args and isinstance(call.args[0], ast.Name):
            subject = definition.source.resolve(call.args[0].id)
            return subject if isinstance(subject, Definition) else None
    return None
