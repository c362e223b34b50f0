"""Generated modules on disk, so that a second process neither derives nor compiles again.

A module's file is named by the hash of its text, so it is never rewritten and a damaged one is
seen. A small index file maps a request to that hash. Both are published atomically.
"""

from __future__ import annotations

import contextlib
import hashlib
import linecache
import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType

import platformdirs
import sympy

from symgeo import errors
from symgeo.codegen.forks import LOADING
from symgeo.codegen.targets import TEMPLATES
from symgeo.files import write_text

_LOADED: dict[str, ModuleType] = {}
_TEXTS: dict[str, str] = {}


def cache_folder() -> Path:
    """SYMGEO_CACHE_DIR, or the user's cache folder."""
    return Path(os.environ.get("SYMGEO_CACHE_DIR") or platformdirs.user_cache_path("symgeo"))


def load(request: str, write: Callable[[], str]) -> ModuleType:
    """Import the module for a request. `write` makes its text, if no process has yet."""
    key = _digest(request + generator_digest())
    with LOADING:
        if key not in _LOADED:
            index = cache_folder() / f"{key}.index"
            source = None
            with contextlib.suppress(OSError, ValueError):
                source = _intact_source(index.read_text(encoding="ascii"))
            source = source or write()
            _LOADED[key] = import_text(source)
            with contextlib.suppress(OSError):
                write_text(index, _digest(source))
        return _LOADED[key]


def import_text(source: str) -> ModuleType:
    """Import generated text, from its file if one can be written, and otherwise from memory."""
    digest = _digest(source)
    path = _path(digest)
    with LOADING:
        if path.stem in sys.modules:
            return sys.modules[path.stem]
        if _intact_source(digest) is None:
            with contextlib.suppress(OSError):
                write_text(path, source)
        module = sys.modules[path.stem] = ModuleType(path.stem)
        module.__file__, _TEXTS[path.stem] = str(path), source
        linecache.cache[str(path)] = len(source), None, source.splitlines(True), str(path)
        try:
            exec(compile(source, path, "exec"), vars(module))
        except BaseException:
            del sys.modules[path.stem]
            raise
        return module


def text_of(module: ModuleType) -> str:
    """The text that a module was imported from."""
    return _TEXTS[module.__name__]


def _path(digest: str) -> Path:
    return cache_folder() / f"symgeo_{digest}.py"


def _intact_source(digest: str) -> str | None:
    try:
        source = _path(digest).read_bytes().decode()
    except (OSError, ValueError):
        return None
    return source if _digest(source) == digest else None


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


@cache
def generator_digest() -> str:
    """Changes whenever the same request could give another text, or the same text other code."""
    package = Path(errors.__file__).parent
    layers = "syntax", "audit", "symbolic", "proofs", "codegen", "runtime"
    folders = *(package / layer for layer in layers), TEMPLATES
    found = (file for folder in folders for file in sorted(folder.rglob("*.*")))
    files = [package / "__init__.py", *(f for f in found if f.parent.name != "__pycache__")]
    return sympy.__version__ + hashlib.sha256(b"".join(f.read_bytes() for f in files)).hexdigest()
