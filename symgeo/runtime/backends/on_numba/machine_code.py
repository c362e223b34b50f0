"""Compiling with Numba, and keeping the machine code on disk for later processes."""

import contextlib
import hashlib
import pickle
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import serialize
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

# Kernels allocate nothing, so they need no reference counts, which threads would contend for. Numba
# has no public switch for those. A wrapper for C callers would double the code that LLVM compiles.
JIT_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
inlined = register_jitable(forceinline=True, **JIT_OPTIONS)
# For a large function with one caller. Its text is then compiled once, as part of the caller.
spliced = numba.njit(inline="always", **JIT_OPTIONS)
# Lanes exist only in compiled code, so under NUMBA_DISABLE_JIT the formulas run on NumPy.
CAN_COMPILE = not numba.config.DISABLE_JIT
# Hex digits that tell apart the few variants of one function, yet keep paths short for Windows.
_VARIANT_DIGITS = 16


class _CheckedFiles:
    """One file for each variant of a function: a checksum, and then the pickled machine code.

    Numba's own files have no checksum, so it runs damaged code. It also writes an index before
    the code that the index names, so a failed write can bring back the code of an older source.
    """

    def __init__(self, stem: Path, module_name: str, source_stamp: Any) -> None:
        self._stem, self._module_name, self._source_stamp = stem, module_name, source_stamp

    def load(self, key: Any) -> Any:
        content, size = self._path(key).read_bytes(), hashlib.sha256().digest_size
        checksum, code = content[:size], content[size:]
        return pickle.loads(code) if checksum == self._checksum(key, code) else None

    def save(self, key: Any, compiled: Any) -> None:
        code, path = serialize.dumps(compiled), self._path(key)
        draft = path.with_name(f".{uuid.uuid4().hex}")
        try:
            draft.write_bytes(self._checksum(key, code) + code)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def _path(self, key: Any) -> Path:
        # Loading the code imports its module by name, and one file can be `geo` or `pkg.geo`.
        variant = repr((self._module_name, numba.__version__, key))
        digest = hashlib.sha256(variant.encode()).hexdigest()
        return Path(f"{self._stem}.{digest[:_VARIANT_DIGITS]}.nbc")

    def _checksum(self, key: Any, code: bytes) -> bytes:
        """It also fails for intact code of another source, function or variant."""
        origin = ascii((self._source_stamp, self._path(key).name))
        return hashlib.sha256(origin.encode() + code).digest()


class _DiskCache(FunctionCache):
    """Numba's cache, made so that no fault of the disk costs more than compiling again."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stem = Path(self.cache_path, self._impl.filename_base)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(stem, function.__module__, stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        # A module that was run from its path, and not imported, cannot be found by its name.
        with contextlib.suppress(OSError, ImportError):
            return super().load_overload(signature, context)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(OSError):
            super().save_overload(signature, compiled)


def entry_point(function: Callable[..., Any]) -> Any:
    """Compile on first call. The machine code is kept on disk if there is a folder to write in."""
    compiled = numba.njit(nogil=True, **JIT_OPTIONS)(function)
    with contextlib.suppress(RuntimeError, OSError):
        compiled._cache = _DiskCache(function)  # What `cache=True` does with Numba's own class.
    return compiled
