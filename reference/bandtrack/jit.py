"""The one way in which float kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

from bandtrack.errors import BandtrackError

try:
    import numba

    from bandtrack.kernel_cache import enable_cache
except ModuleNotFoundError as error:
    raise BandtrackError(
        "the float backend needs numba (pip install numba); the fixed and fpga backends do not"
    ) from error

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordering sums lets loops vectorise. NaN and infinity keep their meaning.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}

# A kernel tests each signed index for being negative, which keeps a loop from vectorising.
index = cast(Callable[[Any], int], np.uint64)


def kernel(function: Function) -> Function:
    """Compile `function` on first use and cache it on disk."""
    # Each caller holds its own build of a callee, and the builds round differently. Unless they are
    # inlined, the one that runs depends on the order in which kernels were compiled and loaded.
    dispatcher = numba.njit(
        nogil=True,
        fastmath=_FAST_MATH,
        error_model="numpy",
        forceinline=True,
        no_cfunc_wrapper=True,
    )(function)
    enable_cache(dispatcher)
    return cast(Function, dispatcher)
