"""Moves a sample by a fraction of a cell, as a turn of its spectrum's phases."""

import cmath
import math

import numpy as np

from bandtrack.arrays import Spectra
from bandtrack.jit import kernel


@kernel
def recentre(sample: Spectra, shift: tuple[float, float]) -> Spectra:
    """Half spectra of the sample with what was at `shift` = (y, x) brought to the centre.

    The highest frequency of each axis is dropped, because a real signal has no phase there.
    """
    _, rows, columns = sample.shape
    down, across = _turns(shift[0], rows), _turns(shift[1], rows)
    turns = np.empty((rows, columns), np.complex64)
    for y in range(rows):
        for x in range(columns):
            turns[y, x] = down[y] * across[x]
    centred = np.empty_like(sample)
    for channel in range(len(sample)):
        old, new, turn = sample[channel].ravel(), centred[channel].ravel(), turns.ravel()
        for i in range(turn.size):
            new[i] = old[i] * turn[i]
    return centred


@kernel
def _turns(shift: float, side: int) -> Spectra:
    turns = np.zeros(side, np.complex64)
    for frequency in range(1 - side // 2, side // 2):
        turns[frequency] = cmath.exp(2j * math.pi * frequency * shift / side)
    return turns
