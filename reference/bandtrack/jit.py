"""The one way in which float kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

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


def kernel(function: Function) -> Function:
    """Compile `function` on first use and cache it on disk."""
    dispatcher = numba.njit(nogil=True, fastmath=_FAST_MATH, error_model="numpy")(function)
    enable_cache(dispatcher)
    return cast(Function, dispatcher)
