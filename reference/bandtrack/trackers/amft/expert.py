"""One ridge-regression correlation filter, on one kind of feature."""

import numpy as np

from bandtrack.arrays import Floats, Spectra
from bandtrack.pipeline import fft
from bandtrack.pipeline.admm import blend
from bandtrack.pipeline.correlate import correlate
from bandtrack.trackers.amft.features import GRID
from bandtrack.trackers.cyclic import signed_indices

RIDGE = 1e-4
LEARNING_RATE = 0.01
LABEL_SIGMA = 1.25  # cells: a tenth of the target

_WINDOW = np.outer(np.hanning(GRID), np.hanning(GRID)).astype(np.float32)
_PROFILE = np.exp(-0.5 * (signed_indices(GRID) / LABEL_SIGMA) ** 2)
_LABEL = fft.forward(np.outer(_PROFILE, _PROFILE)).real.astype(np.float32)


class Expert:
    """Answers 1 at the origin for the features that it was made from: channels x GRID x GRID."""

    def __init__(self, features: Floats) -> None:
        self._filter = _solve(features)

    def respond(self, regions: Floats) -> Floats:
        """Equation 3: a response map for the features of each region."""
        spectra = [correlate(self._filter, fft.forward(_WINDOW * each)) for each in regions]
        return fft.inverse(np.array(spectra), (GRID, GRID))

    def learn(self, features: Floats) -> None:
        """Equation 7."""
        blend(self._filter, _solve(features), LEARNING_RATE)


def _solve(features: Floats) -> Spectra:
    """Equation 2."""
    sample = fft.forward(_WINDOW * features)
    solution: Spectra = sample * (_LABEL / (correlate(sample, sample).real + RIDGE))
    return solution
