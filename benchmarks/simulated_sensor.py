"""Real colour video, as a 16-band camera might have seen it.

Each band is a broad filter over red, green and blue, with its own gain, and then an offset and
noise. There is no more in the cube than in the colour video, so a tracker can only lose by it.
"""

import numpy as np

from bandtrack.arrays import Array

BANDS = 16
WIDTH = 0.22  # of a filter, where blue is at 0 and red at 1
GAINS = (0.8, 3.2)  # counts to a level of the video
OFFSET, NOISE = 12.0, 3.0  # counts
_NOISE_FRAMES = 3  # drawn once and moved about, since drawing noise takes longer than tracking


class SimulatedSensor:
    def __init__(self, shape: tuple[int, ...], seed: int) -> None:
        self._random = random = np.random.default_rng(seed)
        distance = np.linspace(0, 1, BANDS) - np.array([[1.0], [0.5], [0.0]])
        filters = np.exp(-((distance / WIDTH) ** 2) / 2)
        self._filters = (filters / filters.sum(axis=0) * random.uniform(*GAINS, BANDS)).astype("f4")
        self._size = shape[0] * shape[1] * BANDS
        noise = random.standard_normal(_NOISE_FRAMES * self._size, np.float32)
        self._noise = np.maximum(OFFSET + 0.5 + NOISE * noise, 0)

    def __call__(self, colour: Array) -> Array:
        counts = colour.reshape(-1, 3).astype(np.float32) @ self._filters
        start = self._random.integers(len(self._noise) - self._size)
        counts += self._noise[start : start + self._size].reshape(counts.shape)
        return counts.astype(np.uint16).reshape(*colour.shape[:2], BANDS)
