"""Numba's disk cache, made safe for two runs at once and optional where nothing can be written."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache


class _LockedCache(FunctionCache):  # type: ignore[misc]
    """Unlocked, two runs that compile for different types can pick the same file name.

    One's index then leads to the other's code, in every later run.
    """

    def save_overload(self, signature: Any, compiled: Any) -> None:
        from filelock import FileLock  # slow to import, and a warm start saves nothing

        with FileLock(Path(self.cache_path, "kernels.lock")):
            super().save_overload(signature, compiled)


def enable_cache(dispatcher: Any, function: Any) -> None:
    """Cache beside the source, or else in the user's cache folder, or else not at all."""
    with suppress(RuntimeError):  # how numba says that it found no folder to write in
        dispatcher._cache = _LockedCache(function)
