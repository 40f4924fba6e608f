"""Names for the array types that pass between stages."""

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Array: TypeAlias = NDArray[Any]
    Floats: TypeAlias = NDArray[np.floating[Any]]
    Spectra: TypeAlias = NDArray[np.complexfloating[Any, Any]]
    Ints: TypeAlias = NDArray[np.int64]
else:
    Array = Floats = Spectra = Ints = np.ndarray
