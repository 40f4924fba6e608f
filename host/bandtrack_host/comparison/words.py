"""The float engine's stages in the layout and the units of the core's words, unrounded."""

import numpy as np
import scipy.fft

from bandtrack.arrays import Array, Floats
from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.program import CUE, EMPHASIS, SHIFT, Readings
from bandtrack.fixed.similarity import GROUPS, PRODUCTS
from bandtrack.pipeline.engine import Measurement

# In the order in which one frame's pixels pass through them.
STAGES = (
    *("planes", "patch", "cues", "features", "spectra", "response", "rival", "shift"),
    *("centred", "moments", "similarity", "model", "template", "filter"),
)


def to_words(stage: str, values: Array, config: CoreConfig) -> Floats:
    """`FloatEngine.stages[stage]`, as `CoreModel.stages[stage]` would be without any rounding."""
    values = values.astype(np.promote_types(values.dtype, np.float64))
    sample, grid = 2.0**config.sample_fraction, config.grid
    if stage in ("features", "centred", "template"):
        return _paired(values) * sample
    if stage in ("spectra", "model"):
        return _spectra(values) * sample
    # The core's transforms are orthonormal, and the float ones are not: hence the grid's powers.
    if stage == "filter":
        return _spectra(values) * grid**2 * 2.0**config.filter_fraction
    scales = {
        "planes": 1,
        "patch": 1,
        "cues": 2**CUE.fraction,
        "response": grid * 2**config.response_fraction,
        "rival": grid * 2**config.response_fraction,
        "similarity": sample,
        "shift": 2**SHIFT.fraction,
        "moments": sample * 2**EMPHASIS.fraction,
    }
    scaled: Floats = values * scales[stage]
    return scaled


def measured(found: Measurement | Readings) -> dict[str, Array]:
    """The stages that end in a step's results."""
    products = np.array([[getattr(found, f"{g}_{name}") for name in PRODUCTS] for g in GROUPS])
    if isinstance(found, Readings):
        products = products * 2.0 ** np.array([[getattr(found, f"{g}_exponent")] for g in GROUPS])
    return {
        "rival": np.array([found.rival]),
        "similarity": products,
        "shift": np.array([found.shift_y, found.shift_x]),
        "moments": np.array([found.stretch_x, found.stretch_y, found.inertia]),
    }


def _paired(channels: Floats) -> Floats:
    return np.stack([channels[0::2], channels[1::2]])


def _spectra(halves: Array) -> Floats:
    real, imaginary = _paired(scipy.fft.irfft2(halves))
    whole = scipy.fft.fft2(real + 1j * imaginary, norm="ortho").swapaxes(1, 2)
    return np.stack([whole.real, whole.imag])
