"""Spares a short-lived process the garbage collector's passes over its imports."""

import atexit
import gc

_YOUNG_OBJECTS = 50_000  # between collections; Python's own 700 suits programs that import little


def collect_seldom() -> None:
    """Numba and matplotlib load so many objects that this saves a quarter of a second a process."""
    gc.set_threshold(_YOUNG_OBJECTS)
    atexit.register(gc.freeze)
